"""Numbers such as −99 that stand for a missing value: those declared, and those suspected."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from rmt._common.checks import Floats, shown
from rmt.auditing.tables import spellings
from rmt.auditing.tables.columns import Columns
from rmt.auditing.tables.meaning import Variable
from rmt.auditing.tables.row_labels import names_groups
from rmt.errors import InputError

_LONG = [
    *(10**k - less for k in range(2, 11) for less in (1, 2, 3, 4)),
    *(int(digit * k) for digit in "678" for k in range(2, 10)),
    *(float("9" * k + decimals) for k in range(2, 8) for decimals in (".9", ".99")),
]
# A column is looked at if it ends in one of these. Single precision rounds some of them.
_USUAL = np.array([9, -1, -8, -9, *_LONG, *(-code for code in _LONG)])
_USUAL = np.union1d(_USUAL, _USUAL.astype(np.float32))
_CODES = np.union1d(_USUAL, [7, 8, -7])
_RARE = 0.1
_HEAD_ROWS, _LONG_ROW = 2000, 4096


@dataclass
class MissingCodes:
    """What `missing=` says. The key None holds the codes of every column."""

    codes: dict[str | None, list[float | str]]
    # The columns in which a declared code occurs.
    found: set[str] = field(default_factory=set)

    @classmethod
    def parse(cls, missing: Any, table: Columns, vectors: Collection[str]) -> "MissingCodes":
        if not isinstance(missing, Mapping):
            return cls({} if missing is None else {None: _listed_codes(missing)})
        own = {None, *vectors, *table.names}
        return cls(
            {
                key if key in own else table.names[table.position("missing", key)]: _listed_codes(x)
                for key, x in missing.items()
            }
        )

    def of(self, name: str | None) -> list[float | str]:
        """A column's own codes take the place of the general ones."""
        return self.codes.get(name, self.codes.get(None, []))

    def is_settled(self, name: str) -> bool:
        """Naming −99 for the whole table says nothing of a 999, and nor does a mistyped code."""
        says_none = self.codes.get(name, self.codes.get(None)) == []
        return says_none or (name in self.codes and name in self.found)

    def blank_words(self, table: Columns) -> None:
        """Done before a column is interpreted, so that "refused" can stand among numbers."""
        for j, texts in table.texts.items():
            if words := {code for code in self.of(table.names[j]) if isinstance(code, str)}:
                table.texts[j] = ["" if spellings.key(text) in words else text for text in texts]
                if table.texts[j] != texts:
                    self.found.add(table.names[j])

    def cleared(self, column: Variable) -> Variable:
        if not (codes := _numbers(self.of(column.name))):
            return column
        if column.levels is not None:
            labels = [column.value_labels.get(code) for code in codes]
            codes = [
                i for i, text in enumerate(column.levels) if text in labels or _code(text) in codes
            ]
        if (hits := np.isin(column.values, codes)).any():
            self.found.add(column.name)
        return replace(column, values=np.where(hits, np.nan, column.values))

    def cleared_matrix(self, X: Floats, names: Sequence[str]) -> Floats:
        if not any(self.codes.values()):
            return X
        hits = np.isin(X, _numbers(self.of(None)))
        for j in (j for j, name in enumerate(names) if name in self.codes):
            hits[:, j] = np.isin(X[:, j], _numbers(self.of(names[j])))
        self.found.update(names[j] for j in np.flatnonzero(hits.any(axis=0)).tolist())
        return np.where(hits, np.nan, X) if hits.any() else X

    def suspicions(self, X: Floats, names: Sequence[str], table: Columns) -> list[str]:
        """A sentence for each column of the complete matrix X that seems to hold codes."""
        if self.codes == {None: []}:
            return []
        doubts = {
            j: (codes, "far from its other values")
            for j, codes in _outlying(X).items()
            # A district may well be number 99.
            if not (names_groups(names[j]) and codes[0] > 0 and codes[-1] < 100)
        }
        for j, name in enumerate(names if table.value_labels else ()):
            for code, label in table.value_labels.get(name, {}).items():
                if spellings.NO_ANSWER.search(label) and code in X[:, j]:
                    doubts.setdefault(j, ([code], f"labelled {label[:40]!r}"))
        return [
            _sentence(names[j], X[:, j], *doubt)
            for j, doubt in sorted(doubts.items())
            if not self.is_settled(names[j])
        ]

    def beside_two_values(self, column: Variable) -> list[str]:
        """A rare −1, 7 or 8 in a treatment or outcome of 0 and 1 would turn it into a dose."""
        if not np.isin([column.values.min(), column.values.max()], _CODES).any():
            return []
        is_odd = np.isin(column.values, _CODES)
        if self.is_settled(column.name) or not 0 < is_odd.mean() <= _RARE:
            return []
        if np.unique(column.values[~is_odd]).tolist() not in ([0, 1], [1, 2]):
            return []
        codes = np.unique(column.values[is_odd]).tolist()
        return [_sentence(column.name, column.values, codes, "beside only two other values")]


def _sentence(name: str, values: Floats, codes: list[float], why: str) -> str:
    texts = [f"{code:.{10 if code.is_integer() else 7}g}" for code in codes]
    option = f"{name}={','.join(texts)}"
    return (
        f"Column {name!r} holds {' and '.join(texts)}, {why}, in {np.isin(values, codes).sum():,} "
        f"of {len(values):,} rows. If that marks a missing value, pass "
        f"missing={{{name!r}: [{', '.join(texts)}]}} (--missing {shlex.quote(option)}); if the "
        "values are real, pass missing=[] (--missing none)."
    )


def _listed_codes(given: Any) -> list[float | str]:
    if given is False or given is None or (isinstance(given, str) and given.lower() == "none"):
        return []
    codes = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    for code in codes:
        if isinstance(code, bool) or not isinstance(code, Real | str):
            raise InputError(f"missing must hold numbers or texts, not {shown(code)}")
    return [_code(str(code)) if isinstance(code, str | int) else float(code) for code in codes]


def _code(text: str) -> float | str:
    number = text.strip().replace("−", "-")
    return float(number) if spellings.PLAIN_NUMBER.fullmatch(number) else spellings.key(text)


def _numbers(codes: list[float | str]) -> list[float]:
    """A fraction is also looked for as single precision stores it."""
    numbers = [code for code in codes if not isinstance(code, str)]
    return numbers + [float(np.float32(code)) for code in numbers if abs(code) < 1e30 and code % 1]


def _outlying(X: Floats) -> dict[int, list[float]]:
    """Two passes clear nearly every column, as a code lies at one end of the values."""
    found: dict[int, list[float]] = {}
    lows, highs = _ends(np.minimum, X), _ends(np.maximum, X)
    for sign, ends in ((-1, lows), (1, highs)):
        suspect = np.isin(ends, _USUAL) & (sign * ends > 0) & ((ends != -1) | (highs >= 3))
        columns = np.flatnonzero(suspect)
        head, ends = X[:_HEAD_ROWS, columns], ends[columns]
        reach = np.where(ends == -1, 1, np.maximum(3, np.abs(ends) / 20))
        has_neighbour = ((np.abs(head - ends) <= reach) & ~np.isin(head, _CODES)).any(axis=0)
        for j in columns[~has_neighbour].tolist():
            if codes := _codes_at_end(X[:, j], sign):
                found[j] = found.get(j, []) + codes
    return found


def _ends(extreme: np.ufunc, X: Floats) -> Floats:
    """Of each column. numpy reduces long rows twice as fast, so several are laid end to end."""
    n, p = X.shape
    count = min(_LONG_ROW // max(p, 1), n)
    if count > 1 and X.flags.c_contiguous:
        whole = n - n % count
        folded = extreme.reduce(X[:whole].reshape(n // count, count * p))
        X = np.vstack([folded.reshape(count, p), X[whole:]])
    return extreme.reduce(X)


def _codes_at_end(column: Floats, sign: int) -> list[float]:
    """The longest run of usual codes at this end that stands apart from the other values."""
    values = np.sort(sign * column)
    run: list[float] = []
    codes, end = [], len(values)
    while end and values[end - 1] > 0 and sign * values[end - 1] in _CODES:
        run.append(float(sign * values[end - 1]))
        end = int(np.searchsorted(values, values[end - 1]))
        count = int(np.sum(values[end:] < 1.3 * values[end]))
        if end >= 5 and _stands_apart(run[-1], count, values[:end]):
            codes = sorted(run)
    return codes


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    """`rest` is sorted, and mirrored if the code is negative, so that the code lies above it."""
    distinct, size = np.unique(rest), abs(code)
    if code < 0 and rest[-1] <= 0:
        # The only negative value of a quantity that is otherwise never negative.
        if size > 9:
            return True
        step = np.diff(distinct).min(initial=np.inf)
        if count > 1 and size - rest[-1] >= 2 * step and (size > 1 or rest[-1] < 0):
            return True
    if code == -1 or len(distinct) == 1:
        return False
    if 0 < code <= 9:
        # After a short scale whose top answer is common, unlike the thin tail of a count.
        is_scale = rest[0] in (0, 1) and rest[-1] <= 5 and (np.diff(distinct) == 1).all()
        return bool(is_scale and np.sum(rest == rest[-1]) >= max(10, len(rest) / 25))
    centre = np.median(rest) if np.median(rest) < rest[-1] else rest[0]
    tail = rest[rest > centre][-10:] - centre
    leap = np.log((size - centre) / tail[-1])
    # Hill's estimate of the tail's weight: under it, a leap has probability exp(−leap/weight).
    weight = max(0.1, np.log(tail / tail[0]).mean())
    # Small whole numbers hit a code by chance more often.
    is_easy_hit = size < 100 and (distinct == np.floor(distinct)).all()
    return bool(leap > np.log(1.5) and min(count, 3) * leap / weight > (6 if is_easy_hit else 2))
