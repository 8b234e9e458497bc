"""What a column holds: numbers, categories, dates, or only labels of the rows."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt.auditing.tables import spellings
from rmt.auditing.tables.columns import Columns
from rmt.errors import InputError

# Past this many levels the user must say that a column is categorical.
MAX_UNDECLARED_LEVELS = 60
MAX_LEVELS = 10_000
# With fewer rows, a real covariate may run from 1 to n by chance.
MIN_ROWS_OF_AN_INDEX = 10

_INDEX_NAME = re.compile(r"unnamed: \d+|index|level_0|__index_level_\d+__|row_?(names?)?", re.I)
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.])?id|id[ _.].*|seqn)|.*[a-z]I[Dd]")
_LEVEL_ZERO = {"no", "n", "false", "f", "control", "placebo", "untreated", "none", "unexposed"}
_LEVEL_ONE = {"yes", "y", "true", "t", "treated", "treatment", "exposed"}


@dataclass
class Variable:
    name: str
    # NaN is a missing value. With `levels`, the others are positions in that list.
    values: Floats
    levels: list[str] | None = None
    is_date: bool = False
    merged_spellings: bool = False


def variable(table: Columns, j: int, is_categorical: bool = False) -> Variable:
    name, values = table.names[j], table.values[:, j]
    if j in table.texts:
        return _from_text(name, values.astype(np.intp), table.texts[j], is_categorical)
    if not is_categorical:
        return Variable(name, values, is_date=j in table.dates)
    distinct, codes = np.unique(values, return_inverse=True)
    levels = [
        str(np.datetime64(round(x * 86_400), "s")).removesuffix("T00:00:00")
        if j in table.dates
        else repr(x).removesuffix(".0")
        for x in distinct[~np.isnan(distinct)].tolist()
    ]
    return Variable(name, np.where(np.isnan(values), np.nan, codes), levels)


def _from_text(name: str, codes: np.ndarray, texts: list[str], is_categorical: bool) -> Variable:
    texts = [" ".join(text.split()) for text in texts]
    keys = [text.casefold() for text in texts]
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
    present = sorted(spelled.keys() - spellings.MISSING)
    position = {key: float(i) for i, key in enumerate(present)}
    return Variable(
        name,
        np.array([position.get(key, np.nan) for key in keys])[codes],
        [spelled[key] for key in present],
        merged_spellings=len({t for t in texts if t.casefold() in position}) > len(present),
    )


def _days(text: str) -> float:
    """Days since 1970. Infinite unless the date is ISO 8601, as 01/02/2024 has two readings."""
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return np.inf
    return (moment - datetime(1970, 1, 1)).total_seconds() / 86_400


def reason_to_leave_out(column: Variable) -> str | None:
    """Why a column that the user did not ask for by name is no covariate."""
    present = column.values[~np.isnan(column.values)]
    if not present.size:
        return "it is empty"
    if column.is_date:
        return "it holds dates; name it among the covariates or as categorical to use it"
    if column.levels is not None:
        is_label = len(column.levels) > max(2, 0.9 * present.size)
        return "it is an identifier or free text: nearly every row differs" if is_label else None
    if (present != np.floor(present)).any():
        return None
    distinct = len(np.unique(present))
    counts_rows = (
        distinct == len(column.values) >= MIN_ROWS_OF_AN_INDEX
        and present.min() in (0, 1)
        and np.ptp(present) == distinct - 1
    )
    if counts_rows or (_INDEX_NAME.fullmatch(column.name) and distinct == present.size):
        return "it numbers the rows; name it among the covariates to use it"
    if _IDENTIFIER_NAME.fullmatch(column.name) and distinct > 2:
        return "it is an identifier; name it among the covariates or as categorical to use it"
    return None


def check_levels(column: Variable, is_declared: bool) -> None:
    count = len(column.levels or ())
    require_size(f"the number of levels of column {column.name!r}", count, MAX_LEVELS)
    if not is_declared and count > min(MAX_UNDECLARED_LEVELS, max(5, len(column.values) / 2)):
        raise InputError(
            f"column {column.name!r} holds {count:,} different texts; exclude it, or name it as "
            "categorical to get an indicator for each"
        )


def on_used_rows(column: Variable, rows: np.ndarray | slice) -> Variable:
    """The column on these complete rows. Of two levels, the one that means "yes" comes second."""
    values, levels = column.values[rows], column.levels
    if levels is not None:
        used, codes = np.unique(values, return_inverse=True)
        values, levels = codes.astype(float), [levels[int(code)] for code in used]
        if len(levels) == 2 and _affirmation(levels[0]) > _affirmation(levels[1]):
            values, levels = 1 - values, levels[::-1]
    return replace(column, values=values, levels=levels)


def _affirmation(level: str) -> int:
    key = level.casefold()
    return (key in _LEVEL_ONE) - (key in _LEVEL_ZERO or key.startswith(("no ", "not ", "non")))
