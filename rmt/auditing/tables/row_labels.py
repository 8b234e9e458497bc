"""Columns that label the rows: no covariates, but their repeats may mark dependent rows."""

import re
from collections.abc import Collection

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import meaning
from rmt.auditing.tables.columns import Columns
from rmt.auditing.tables.meaning import Variable

# With fewer rows, a real covariate may run from 1 to n by chance.
MIN_ROWS_OF_AN_INDEX = 10

# What pandas, R and Spark call an index that they saved or read back, whatever it holds.
_SAVED_INDEX = re.compile(
    r"unnamed(: |_+|\.+)?0([._]\d+|_level_\d+|_[xy])*|__index_level_\d+__|\.\.\.1|row[_.]?names?",
    re.I,
)
# These may as well name a measurement, so the values decide.
_INDEX = re.compile(
    r"unnamed: \d+|\.\.\.\d+|index(_[xy])?|level_\d+|row([_ ]?(nr|num|number))?", re.I
)
_COUNTER = re.compile(r"X(\.\d+)?|V1|v1|_c0|_n|[Oo]bs|column_?[01]")
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?id|id[ _.].*|seqn)|.*[a-z]I[Dd]")
_GROUP = re.compile(
    r"(?i:(state|county|country|region|district|city|village|school|class|firm|hospital|clinic|"
    r"site|cent(er|re)|household|hh|family|person|subject|patient|unit|group|cluster|psu|[spfc])"
    r"[_ .]?(id|code|no|num|fips?)|state|county|country|region|district|city|village|school|firm|"
    r"hospital|clinic|site|household|family|person|subject|patient|unit|group|cluster|psu|fips)"
)
_PERIOD = re.compile(
    r"(.*[ _.])?(year|yr|quarter|qtr|month|week|wave|round|visit|period|time|date|day|t)|fyear",
    re.I,
)
_FIRST_ROWS, _MAX_PERIODS = 500, 3
# A table with more whole-number columns holds counts, and keeps its labels at one end.
_AT_EACH_END = 50
_ANY_NAME = re.compile(
    "|".join(f"(?i:{x.pattern})" for x in (_INDEX, _COUNTER, _IDENTIFIER, _GROUP))
)


def names_groups(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name) or _GROUP.fullmatch(name))


def candidates(table: Columns) -> set[int]:
    """The few numeric columns that may be empty or labels, found without a look at each."""
    head, n = table.values[:5], len(table.values)
    whole = np.flatnonzero(~(head > np.floor(head)).any(axis=0))
    with np.errstate(all="ignore"):
        totals = (np.ones(n) @ table.values)[whole]
    may_count = np.isin(totals, [n * (n - 1) / 2, n * (n + 1) / 2])
    found = {*table.index, *whole[may_count | np.isnan(head[:, whole]).all(axis=0)].tolist()}
    found.update(j for j in whole.tolist() if _ANY_NAME.fullmatch(table.names[j]))
    return found | {j for j, name in enumerate(table.names) if _SAVED_INDEX.fullmatch(name)}


def reason_to_leave_out(table: Columns, j: int, column: Variable) -> str | None:
    """Why a column that the user did not ask for by name is no covariate."""
    present = column.values[~np.isnan(column.values)]
    is_index = j in table.index or bool(_SAVED_INDEX.fullmatch(column.name))
    if j in table.categorical and not is_index:
        return None
    if not present.size:
        return "it is empty"
    if j in table.index and len(table.index) > 1:
        return "it is part of the index; name it among the covariates or as categorical to use it"
    is_whole = column.levels is None and not column.is_date and (present % 1 == 0).all()
    if is_whole and (is_index or _numbers_rows(column, present)):
        return "it numbers the rows; name it among the covariates to use it"
    if is_index:
        return "it labels the rows; name it among the covariates to use it"
    if column.is_date:
        return "it holds dates; name it among the covariates or as categorical to use it"
    if len(column.levels or ()) > max(2, 0.9 * present.size):
        return "it is an identifier or free text: nearly every row differs"
    if is_whole and _IDENTIFIER.fullmatch(column.name) and len(np.unique(present)) > 2:
        return "it is an identifier; name it among the covariates or as categorical to use it"
    return None


def _numbers_rows(column: Variable, present: Floats) -> bool:
    distinct, n = len(np.unique(present)), len(column.values)
    runs_from_start = present.min() in (0, 1) and np.ptp(present) == distinct - 1
    if distinct == n >= MIN_ROWS_OF_AN_INDEX and runs_from_start:
        return True
    # Tables that were stacked count from the start again, and may since have been shuffled.
    is_long = distinct >= MIN_ROWS_OF_AN_INDEX
    counts_up = is_long and np.mean(np.diff(present) == 1) > 0.5
    if _INDEX.fullmatch(column.name):
        is_stacked = (
            is_long and runs_from_start and np.ptp(np.bincount(present.astype(int))[1:]) < 3
        )
        return bool(distinct == present.size or counts_up or is_stacked)
    return bool(counts_up and _COUNTER.fullmatch(column.name))


def groupings(
    table: Columns, rows: np.ndarray | slice, taken: Collection[int], known: dict[int, Variable]
) -> dict[str, np.ndarray]:
    """Codes of each column of labels with repeats. A row with no label is a group by itself."""
    labels = {*table.categorical, *table.texts, *table.dates, *table.index}
    head = table.values[:5]
    whole = () if table.is_array else np.flatnonzero(~(head > np.floor(head)).any(axis=0)).tolist()
    named = {j for j in whole if names_groups(table.names[j])}
    if others := [j for j in whole if j not in labels and j not in named and j not in taken]:
        named |= _panel_units(table, rows, sorted(labels | named) + others) & set(others)
    found = {}
    for j in sorted((labels | named) - set(taken)):
        if j in known and known[j].levels is None and not (j in named or known[j].is_date):
            continue
        column = known.get(j) or (meaning.variable(table, j, True) if j in table.texts else None)
        values = (table.values[:, j] if column is None else column.values)[rows]
        distinct, codes = np.unique(values, return_inverse=True, equal_nan=False)
        if np.sum(~np.isnan(distinct)) > 1 and len(distinct) < len(codes):
            found[table.names[j]] = codes
    return found


def whole_numbers(
    table: Columns, rows: np.ndarray | slice, taken: Collection[int], known: Collection[str]
) -> dict[str, Floats]:
    """Columns that may number groups, although neither their names nor a period say so."""
    head = table.values[:20]
    whole = np.flatnonzero(~(head > np.floor(head)).any(axis=0))
    whole = whole[~np.isin(whole, [*taken, *table.texts, *table.dates])]
    # Indicators and short scales are many, and have too few values.
    spread = table.values[:: 1 + len(table.values) // _FIRST_ROWS, whole]
    whole = whole[np.fmax.reduce(spread) > np.fmin.reduce(spread) + 7]
    ends = np.union1d(whole[:_AT_EACH_END], whole[-_AT_EACH_END:]).tolist()
    return {table.names[j]: table.values[rows, j] for j in ends if table.names[j] not in known}


def _panel_units(table: Columns, rows: np.ndarray | slice, columns: list[int]) -> set[int]:
    """Whatever its name, a column whose values recur, but never within a period, marks units.

    Of those with equally many values, such as a firm's number and its size, the first is kept.
    """
    periods = {j for j, name in enumerate(table.names) if _PERIOD.fullmatch(name)} | table.dates
    found: dict[int, int] = {}
    for period in sorted(periods)[:_MAX_PERIODS]:
        times = table.values[rows, period]
        for j in (j for j in columns if j not in periods):
            cells = table.values[rows, j] + 1j * times
            if all(len(np.unique(x)) == len(x) for x in (cells[:_FIRST_ROWS], cells)):
                units, count = len(np.unique(cells.real)), len(np.unique(times))
                # Both recur, and fill a fair part of their grid, or chance would do.
                if max(units, count) <= len(cells) / 1.5 and units * count <= 10 * len(cells):
                    found.setdefault(units, j)
    return set(found.values())
