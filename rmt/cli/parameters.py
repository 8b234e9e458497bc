"""Parameters of a formula as typed on the command line: exact numbers, or names of symbols."""

import re
from typing import Any

from rmt.cli.numbers import number

_NAME = re.compile(r"[A-Za-z]{1,16}(_?[0-9]{1,3})?")
_NOT_NAMES = ("inf", "infinity", "nan")


def parameter(text: str) -> Any:
    from rmt.symbolic.notation import parameter as exact

    text = text.strip()
    if _NAME.fullmatch(text) and text.lower() not in _NOT_NAMES:
        return exact("lambda" if text == "lam" else text)
    try:
        return exact(number(text))
    except ValueError as error:
        raise ValueError(f"{error}, nor a name such as s1") from None


def parameters(text: str) -> list[Any]:
    return [parameter(item) for item in text.split(",")]


def count(text: str) -> Any:
    """A whole number, or a name."""
    return parameter(text) if _NAME.fullmatch(text) else int(text)
