"""Rows of LaTeX that fit the text of an A4 article."""

import re
from collections.abc import Callable, Iterable, Iterator

from rmt.symbolic.named_terms import Mean
from rmt.theory.arithmetic.base import Number

# In points at 10 pt. The article class sets 345.
WIDTH = 330
_INDENT = r"\qquad {}"
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
# Upper estimates. Any other token is a small letter or a digit.
_WIDTHS = {
    **dict.fromkeys("+-", 12.3),
    **dict.fromkeys("=<>", 13.4),
    **dict.fromkeys("0123456789", 5),
    **dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZmw", 8.8),
    **{r"\left": 3, r"\right": 2, r"\int": 12, r"\sqrt": 10.5, r"\quad": 10, r"\qquad": 20},
    **{r"\text": 0, r"\,": 1.7, ",": 4.5, r"\cdot": 7.5, r"\omega": 6.6},
}


def width(latex: str) -> float:
    tokens = iter(_TOKEN.findall(latex))

    def item(token: str) -> float:
        if token == "{":
            return sum(map(item, iter(lambda: next(tokens, "}"), "}")))
        if token == r"\frac":
            return max(item(next(tokens)), item(next(tokens))) + 2.4
        if token in ("^", "_"):
            return 0.8 * item(next(tokens)) + 0.5
        return _WIDTHS.get(token, 5.7)

    return sum(map(item, tokens))


def packed(parts: Iterable[str], separator: str = "", indent: str = _INDENT) -> list[str]:
    """As many parts on each row as fit."""
    rows: list[str] = []
    for part in parts:
        if rows and width(rows[-1] + separator + part) <= WIDTH:
            rows[-1] += f"{separator} {part}"
        else:
            rows.append(f"{indent} {part}" if rows and indent else part)
    return rows


def signed(terms: list[str]) -> list[str]:
    return [terms[0], *(f"- {t[1:].lstrip()}" if t[0] == "-" else f"+ {t}" for t in terms[1:])]


class Breaker:
    """Breaks sums between terms. A term that is still too wide has its parts named."""

    def __init__(self, show: Callable[[Number], str], names: Iterator[Number]) -> None:
        self._show, self._names = show, names
        self._named: dict[Number, Number] = {}
        self.pending: list[tuple[Number, Number]] = []

    def rows(self, left: str, value: Number) -> list[str]:
        if width(whole := f"{left} = {self._show(value)}") <= WIDTH:
            return [whole]
        return self.sum_rows(left, value.as_ordered_terms() if value.is_Add else [value])

    def sum_rows(self, left: str, terms: Iterable[Number], *last: str) -> list[str]:
        return packed([f"{left} =", *signed([*map(self._narrow, terms), *last])])

    def _narrow(self, term: Number) -> str:
        while (
            width(text := f"({self._show(term)})" if term.is_Add else self._show(term)) > WIDTH - 35
        ):
            if not (parts := list(_parts(term))):
                break
            widest = max(parts, key=lambda part: width(self._show(part)))
            if widest not in self._named:
                self._named[widest] = next(self._names)
                self.pending.append((self._named[widest], widest))
            term = term.xreplace({widest: self._named[widest]})
        return text


def _parts(term: Number) -> Iterator[Number]:
    """The outermost sums and integrands."""
    if term.is_Add:
        yield term
    elif isinstance(term, Mean):
        yield from (part for part in term.args[:1] if not part.is_Atom)
    else:
        for argument in term.args:
            yield from _parts(argument)
