"""The estimates as a table for a paper. It is ASCII, and needs no package."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rmt.auditing.render.sentences import number
from rmt.auditing.render.spelling import printable
from rmt.auditing.render.summary import estimate_table, headline, specification, title

if TYPE_CHECKING:
    from rmt.auditing.report import Report

_MAX_NAMES = 15
# TeX first sets a caption on one line, and stops if that is too long. The notes have it all.
_MAX_CAPTION = 250


def _paired(characters: str, commands: str, form: str) -> dict[str, str]:
    return dict(zip(characters, map(form.format, commands.split()), strict=True))


# Only what LaTeX's default fonts have: libraries that know more need packages for it.
_SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", '"': "''", "`": r"\`{}"},
    **_paired("\\^~", "textbackslash textasciicircum textasciitilde", r"\{}{{}}"),
    **_paired("ßæÆœŒøØłŁı£€°", "ss ae AE oe OE o O l L i pounds texteuro textdegree", r"\{}{{}}"),
    **_paired("<>|−×±≤≥·²³", r"< > | - \times \pm \leq \geq \cdot {}^2 {}^3", "${}$"),
    **_paired(
        "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
        "varsigma sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon "
        "Phi Psi Omega",
        r"$\{}$",
    ),
}
_ACCENTS = _paired(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
    "` ' ^ ~ = u . \" r H v d c",
    r"\{}",
)


def as_latex(report: Report) -> str:
    caption = f"{headline(report)}. {title(report)}, for {report.contrast}."
    caption = caption if len(caption) <= _MAX_CAPTION else caption[:_MAX_CAPTION] + "..."
    lines = [f"% {headline(report)}", r"\begin{table}[htbp]", r"\centering\frenchspacing"]
    lines.append(rf"\caption{{{_text(caption)}}}")
    notes = [report.conclusion]
    if table := estimate_table(report):
        lines += [r"\smallskip", r"\begin{tabular}{lrrcr}", r"\hline"]
        lines += [_line(map(_heading, table[0])), r"\hline"]
        for name, *cells in (row.values() for row in table):
            lines.append(_line([_heading(name), *map(_number, cells)]))
        lines += [r"\hline", r"\end{tabular}"]
    if report.biases:
        notes.append(f"Ridge's penalty is λ = {number(report.lam or 0)} on standardised columns.")
    facts = specification(report, _MAX_NAMES)
    notes += [f"{name}: {text}." for name, text in facts.items()]
    lines += [r"\par\smallskip", r"\begin{minipage}{0.9\linewidth}\footnotesize\raggedright"]
    lines += [re.sub(r"(?<=[ (])-(?=\d)", "$-$", _text(note)) for note in notes]
    return "\n".join([*lines, r"\end{minipage}", r"\end{table}"])


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(text: str) -> str:
    return "$p$-value" if text == "p-value" else _text(text[0].upper() + text[1:])


def _number(cell: str) -> str:
    """A cell of our own, so in mathematics, where a hyphen is a minus sign."""
    cell = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", cell.replace(",", "{,}"))
    return " to ".join(f"${part}$" for part in cell.split(" to ")) if cell else ""


def _text(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", printable(text))))


def _character(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if character.isascii():
        return character
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if not ((base.isascii() or base in _SPELLINGS) and _ACCENTS.keys() >= set(marks)):
        return f"[U+{ord(character):04X}]\\allowbreak{{}}"
    spelled = _character(base)
    for mark in marks:
        spelled = f"{_ACCENTS[mark]}{{{spelled}}}"
    return spelled
