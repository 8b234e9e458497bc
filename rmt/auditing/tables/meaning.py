"""What a column holds: numbers, categories or dates."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import spellings
from rmt.auditing.tables.columns import Columns, listed, numeral
from rmt.errors import InputError

_LEVEL_ZERO = {
    "no",
    "n",
    "false",
    "f",
    "control",
    "placebo",
    "untreated",
    "none",
    "unexposed",
    "usual care",
    "standard care",
    "standard of care",
    "sham",
    "waitlist",
    "comparison",
    "before",
    "pre",
}
_LEVEL_ONE = {"yes", "y", "true", "t", "treated", "treatment", "exposed", "intervention"}


@dataclass
class Variable:
    name: str
    # NaN is a missing value. With `levels`, the others are positions in that list.
    values: Floats
    levels: list[str] | None = None
    is_date: bool = False
    merged_spellings: bool = False
    is_ordered: bool = False
    value_labels: dict[float, str] = field(default_factory=dict)


def variable(table: Columns, j: int, is_categorical: bool = False) -> Variable:
    name, values = table.names[j], table.values[:, j]
    if j in table.texts:
        codes, texts = values.astype(np.intp), table.texts[j]
        column = _from_text(name, codes, texts, is_categorical, j in table.ordered)
        return replace(column, value_labels=table.value_labels.get(name, {}))
    if not is_categorical:
        return Variable(name, values, is_date=j in table.dates)
    distinct, codes = np.unique(values, return_inverse=True)
    if (np.abs(distinct[np.isfinite(distinct)]) > 2**53).any():
        raise InputError(
            f"the labels in {name!r} have too many digits to tell apart as numbers; put a letter "
            "before each"
        )
    levels = [
        str(np.datetime64(round(x * 86_400), "s")).removesuffix("T00:00:00")
        if j in table.dates
        else numeral(x)
        for x in distinct[~np.isnan(distinct)].tolist()
    ]
    return Variable(name, np.where(np.isnan(values), np.nan, codes), levels)


def _from_text(
    name: str, codes: np.ndarray, texts: list[str], is_categorical: bool, is_ordered: bool
) -> Variable:
    texts = [" ".join(spellings.tidy(text).split()) for text in texts]
    keys = [spellings.key(text) for text in texts]
    filled = np.array([key not in spellings.MISSING_NUMBER for key in keys], dtype=bool)
    counts = np.bincount(codes, minlength=len(texts)) * filled

    def matches(pattern: re.Pattern[str]) -> np.ndarray:
        return filled & np.array([bool(pattern.fullmatch(text)) for text in texts], dtype=bool)

    def is_mostly(kind: np.ndarray) -> bool:
        return bool(2 * counts[kind].sum() >= counts.sum() > 0)

    if not is_categorical:
        plain = matches(spellings.PLAIN_NUMBER)
        if (plain == filled).all():
            numbers = [float(text) if ok else np.nan for text, ok in zip(texts, plain, strict=True)]
            return Variable(name, np.array(numbers)[codes])
        if is_mostly(matches(spellings.DATE)):
            days = [_days(text) if ok else np.nan for text, ok in zip(texts, filled, strict=True)]
            return Variable(name, np.array(days)[codes], is_date=True)
        numeric = plain | matches(spellings.NUMBER_IN_ANY_STYLE)
        with_units = filled.sum() > 12 and is_mostly(matches(spellings.NUMBER_WITH_UNIT))
        if is_mostly(numeric) or with_units:
            odd = filled & ~numeric if (filled & ~numeric).any() else filled & ~plain
            row = int(odd[codes].argmax())
            raise InputError(
                f"column {name!r} looks numeric, but data row {row + 1} holds "
                f"{texts[codes[row]][:40]!r}; correct it, exclude the column or name it as "
                "categorical"
            )
    spelled = {key: text for text, key in sorted(zip(texts, keys, strict=True), reverse=True)}
    present = [key for key in dict.fromkeys(keys) if key not in spellings.MISSING]
    if all(spellings.PLAIN_NUMBER.fullmatch(key) for key in present if not _is_special(key)):
        present = [key for key in present if not _is_special(key)]
    if not is_ordered:
        present.sort()
    position = {key: float(i) for i, key in enumerate(present)}
    return Variable(
        name,
        np.array([position.get(key, np.nan) for key in keys])[codes],
        [spelled[key] for key in present],
        merged_spellings=len({t for t in texts if spellings.key(t) in position}) > len(present),
        is_ordered=is_ordered,
    )


def _is_special(key: str) -> bool:
    """Stata's and SAS's missing values, which are no category among numeric codes."""
    return key.startswith(".") and key in spellings.MISSING_NUMBER


def _days(text: str) -> float:
    """Days since 1970. Infinite unless the date is ISO 8601, as 01/02/2024 has two readings."""
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return np.inf
    return (moment - datetime(1970, 1, 1)).total_seconds() / 86_400


def on_used_rows(column: Variable, rows: np.ndarray | slice) -> Variable:
    """The column on these complete rows. Of two unordered levels, "yes" comes second."""
    values, levels = column.values[rows], column.levels
    if levels is not None:
        used, codes = np.unique(values, return_inverse=True)
        values, levels = codes.astype(float), [levels[int(code)] for code in used]
        is_free = len(levels) == 2 and not column.is_ordered
        if is_free and _affirmation(levels[0]) > _affirmation(levels[1]):
            values, levels = 1 - values, levels[::-1]
    return replace(column, values=values, levels=levels)


def as_scale(column: Variable, notes: list[str]) -> Variable:
    """A complete column of more than two levels, by the codes that its file gives them."""
    codes = {spellings.key(spellings.tidy(x)): code for code, x in column.value_labels.items()}
    levels = column.levels or []
    if len(levels) <= 2 or not all(spellings.key(level) in codes for level in levels):
        return column
    numbers = [codes[spellings.key(level)] for level in levels]
    pairs = [f"{numeral(code)} = {level}" for code, level in zip(numbers, levels, strict=True)]
    notes.append(
        f"{column.name} is counted by its codes, which makes sense only if they form a scale: "
        f"{listed(pairs)}."
    )
    return replace(column, values=np.array(numbers)[column.values.astype(np.intp)], levels=None)


def _affirmation(level: str) -> int:
    key = re.sub(r"[ _-](group|arm|condition)$", "", level.casefold())
    return (key in _LEVEL_ONE) - (key in _LEVEL_ZERO or key.startswith(("no ", "not ", "non")))


def coding(column: Variable) -> list[str]:
    """Notes on how the column became numbers."""
    name, levels = column.name, column.levels or []
    notes = [f"{name} is counted in days since 1970."] if column.is_date else []
    if len(levels) == 2:
        notes.append(f"{name} is 1 for {levels[1]!r} and 0 for {levels[0]!r}.")
    elif len(levels) > 2:
        notes.append(f"{name} became {len(levels):,} indicators: {listed(levels)}.")
    if column.merged_spellings:
        notes.append(f"Levels of {name} that differ only in letter case count as one.")
    return notes
