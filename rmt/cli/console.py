"""Text for people, on a stream whose encoding lacks Greek letters or signs."""

import unicodedata
from typing import TextIO

_SIGNS = {
    **dict.fromkeys("−–—", "-"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”″", '"'),
    **{"±": "+/-", "∓": "-/+", "×": "x", "·": "*", "÷": "/", "★": "*", "½": "1/2", "‖": "||"},
    **{"≈": "~", "≤": "<=", "≥": ">=", "≫": ">>", "→": "->", "⟨": "<", "⟩": ">"},
    **{"∞": "inf", "√": "sqrt ", "∫": "integral", "∂": "d", "\u0302": "_hat", "\u0304": "_bar"},
    **{"λ": "lambda", "Λ": "Lambda", "ᵀ": "'"},
}


def legible(text: str, stream: TextIO) -> str:
    """The text with each character that the stream lacks spelled in ASCII."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return text.translate(
        {ord(char): _spelled(char) for char in set(text) if not char.encode(encoding, "ignore")}
    )


def _spelled(char: str) -> str:
    if char in _SIGNS:
        return _SIGNS[char]
    match unicodedata.name(char, "").split():
        case ["GREEK", case, "LETTER", name]:
            return name.lower() if case == "SMALL" else name.title()
    plain = unicodedata.normalize("NFKC", char).replace("−", "-")
    if not plain.isascii():
        return char.encode("ascii", "backslashreplace").decode()
    kind = unicodedata.decomposition(char).partition(" ")[0]
    return {"<super>": "^", "<sub>": "_"}.get(kind, "") + plain
