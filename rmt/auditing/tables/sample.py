"""From a user's table to complete rows of numbers, with an account of what was left out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import meaning
from rmt.auditing.tables.columns import (
    Columns,
    check_size,
    declared_categorical,
    listed,
    table_columns,
    vector_column,
)
from rmt.auditing.tables.meaning import Variable
from rmt.errors import InputError
from rmt.estimators.inputs import require_aligned

MIN_ROWS = 3


@dataclass(frozen=True, eq=False)
class Observations:
    """Complete rows in the user's own units. `X` may be the user's array: never write to it."""

    X: Floats
    treatment: Floats
    outcome: Floats | None
    covariate_names: Sequence[str]
    treatment_name: str
    outcome_name: str | None
    is_binary: bool
    dropped_rows: int
    dropped_columns: dict[str, str]
    notes: list[str]
    # Such as "Intervention against Usual care" or "one more unit of dose".
    contrast: str = ""
    # For each row, its position in the user's table, from 0.
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    # Codes run from 0, and each occurs.
    cluster: np.ndarray | None = None
    cluster_name: str | None = None
    # Positive, in the user's units.
    weights: Floats | None = None
    weights_name: str | None = None
    controls: Floats | None = None
    control_names: Sequence[str] = ()
    fixed_effects: dict[str, np.ndarray] = field(default_factory=dict)
    # The columns, used or not, within whose levels the rows may be dependent.
    groupings: dict[str, np.ndarray] = field(default_factory=dict)
    # Each names a cause and a column, and rules out a recommendation.
    suspicions: list[str] = field(default_factory=list)
    source: str | None = None
    # Stata's and SPSS's descriptions of the columns, by name.
    labels: dict[str, str] = field(default_factory=dict)


def prepare(
    data: Any,
    treatment: Any,
    outcome: Any = None,
    *,
    covariates: Any = None,
    exclude: Any = (),
    categorical: Any = (),
    cluster: Any = None,
    weights: Any = None,
    controls: Any = None,
    treated: Any = None,
    missing: Any = None,
) -> Observations:
    """Choose the columns of an array, a frame or a file, and encode them as numbers.

    `treatment` and `outcome` are columns of `data` or vectors. Columns go by name, or by index
    in an array. The covariates are all the other columns unless `covariates` lists them.
    """
    if isinstance(data, str | os.PathLike):
        from rmt.auditing.tables.files import read_table

        data = read_table(data)
    table = table_columns(data)
    if treatment is None:
        raise InputError("treatment must be a column of the data or a vector, not None")
    taken: dict[int, str] = {}
    given = {"treatment": treatment} | ({} if outcome is None else {"outcome": outcome})
    roles = [_role(role, value, data, table, taken) for role, value in given.items()]
    declared = set(table.find("categorical", categorical)) - taken.keys()
    chosen = _chosen(table, covariates, exclude, taken)
    repeats = {
        j: f"it is the {role}"
        for role, column in zip(given, roles, strict=True)
        if role not in taken.values()
        for j in _sources(table, column, chosen)
    }
    chosen = chosen[~np.isin(chosen, list(repeats))]
    if not table.is_array:
        declared |= declared_categorical(data)
    encoded, left_out = _interpret(table, chosen, declared, covariates is not None)
    chosen = chosen[~np.isin(chosen, list(left_out))]
    dropped_columns = {table.names[j]: reason for j, reason in (repeats | left_out).items()}
    if not chosen.size:
        reasons = "".join(f"; {name}: {why}" for name, why in list(dropped_columns.items())[:5])
        raise InputError(f"there are no covariates to adjust for{reasons}")

    plain = chosen[~np.isin(chosen, list(encoded))]
    X = table.values if len(plain) == len(table.names) else table.values[:, plain]
    incomplete = [Variable(table.names[plain[j]], X[:, j]) for j in _not_all_finite(X)]
    notes: list[str] = []
    rows = _complete_rows([*roles, *encoded.values(), *incomplete], notes)
    vectors = [_as_numbers(meaning.on_used_rows(role, rows), notes) for role in roles]
    encoded = {j: meaning.on_used_rows(column, rows) for j, column in encoded.items()}
    X, names = _design(table, X[rows], chosen, encoded, notes)
    return Observations(
        X=X,
        treatment=vectors[0],
        outcome=None if outcome is None else vectors[1],
        covariate_names=names,
        treatment_name=roles[0].name,
        outcome_name=None if outcome is None else roles[1].name,
        is_binary=bool(((vectors[0] == vectors[0].min()) | (vectors[0] == vectors[0].max())).all()),
        dropped_rows=len(table.values) - len(X),
        dropped_columns=dropped_columns,
        notes=notes,
        row_numbers=np.arange(len(table.values))[rows],
    )


def _role(role: str, given: Any, data: Any, table: Columns, taken: dict[int, str]) -> Variable:
    """The treatment or the outcome. Its column, if it has one, is entered in `taken`."""
    if np.isscalar(given):
        j = table.position(role, given)
        if j in taken:
            raise InputError(f"column {table.names[j]!r} cannot be both treatment and outcome")
        taken[j] = role
        return meaning.variable(table, j)
    column = meaning.variable(vector_column(role, given), 0)
    if len(column.values) != len(table.values):
        raise InputError(
            f"{role} has {len(column.values):,} values, but data has {len(table.values):,} rows"
        )
    require_aligned(data=data, **{role: given})
    return column


def _sources(table: Columns, vector: Variable, chosen: np.ndarray) -> list[int]:
    """The covariates with a vector's name or values: nothing may adjust for itself."""
    same = chosen
    for row in np.flatnonzero(~np.isnan(vector.values)):
        same = same[table.values[row, same] == vector.values[row]]
        if len(same) < 2:
            break
    sources = [j for j in same.tolist() if np.array_equal(table.values[:, j], vector.values, True)]
    if not table.is_array and vector.name in table.names:
        sources += chosen[chosen == table.names.index(vector.name)].tolist()
    return sources


def _chosen(table: Columns, covariates: Any, exclude: Any, taken: dict[int, str]) -> np.ndarray:
    """Positions of the covariates, in the table's order."""
    wanted = np.full(len(table.names), covariates is None)
    if covariates is not None:
        wanted[table.find("covariates", covariates)] = True
        for j, role in taken.items():
            if wanted[j]:
                raise InputError(f"column {table.names[j]!r} is the {role}, not a covariate")
    wanted[[*taken, *table.find("exclude", exclude)]] = False
    return np.flatnonzero(wanted)


def _interpret(
    table: Columns, chosen: np.ndarray, declared: set[int], are_named: bool
) -> tuple[dict[int, Variable], dict[int, str]]:
    """The covariates that are more than plain numbers, and the reasons for leaving some out."""
    special = np.zeros(len(table.names), dtype=bool)
    special[[*declared, *table.texts, *table.dates]] = True
    suspect = special.copy()
    if not (table.is_array or are_named):
        # A column that starts with a fraction is neither empty nor an identifier.
        suspect |= ~(table.values[:5] > np.floor(table.values[:5])).any(axis=0)
    encoded, left_out = {}, {}
    for j in chosen[suspect[chosen]].tolist():
        column = meaning.variable(table, j, j in declared)
        if not (are_named or j in declared) and (reason := meaning.reason_to_leave_out(column)):
            left_out[j] = reason
        elif special[j]:
            meaning.check_levels(column, j in declared)
            encoded[j] = column
    return encoded, left_out


def _not_all_finite(X: Floats) -> np.ndarray:
    """The columns that may hold NaN or infinity, from one pass with no temporary matrix."""
    with np.errstate(all="ignore"):
        return np.flatnonzero(~np.isfinite(np.ones(len(X)) @ X))


def _complete_rows(columns: list[Variable], notes: list[str]) -> np.ndarray | slice:
    total = len(columns[0].values)
    incomplete = np.zeros(total, dtype=bool)
    gaps = []
    for column in columns:
        if (infinite := np.isinf(column.values)).any():
            fault = "a date not written as 2024-01-31" if column.is_date else "an infinite value"
            raise InputError(
                f"column {column.name!r} holds {fault} in data row {infinite.argmax() + 1}; "
                "correct it or exclude the column"
            )
        if (missing := np.isnan(column.values)).any():
            incomplete |= missing
            gaps.append((-int(missing.sum()), column.name))
    lost = int(incomplete.sum())
    causes = listed([f"{name} ({-count:,})" for count, name in sorted(gaps)])
    if 2 * lost > total:
        raise InputError(
            f"{lost:,} of {total:,} rows have missing values, in {causes}; exclude those columns, "
            "fill them in, or remove the incomplete rows first"
        )
    if total - lost < MIN_ROWS:
        raise InputError(f"the data have {total - lost} complete rows; {MIN_ROWS} is the least")
    if not lost:
        return slice(None)
    notes.append(f"Dropped {lost:,} of {total:,} rows for missing values in {causes}.")
    return ~incomplete


def _as_numbers(column: Variable, notes: list[str]) -> Floats:
    """The treatment or the outcome, which must vary and be numeric or have two levels."""
    if column.values.min() == column.values.max():
        raise InputError(f"{column.name!r} has the same value in every complete row")
    if column.levels is not None and len(column.levels) > 2:
        raise InputError(
            f"{column.name!r} must be numeric or have two levels, but it has "
            f"{len(column.levels):,}: {listed([level[:40] for level in column.levels])}"
        )
    notes += _coding(column)
    return np.ascontiguousarray(column.values)


def _coding(column: Variable) -> list[str]:
    name, levels = column.name, column.levels or []
    notes = [f"{name} is counted in days since 1970."] if column.is_date else []
    if len(levels) == 2:
        notes.append(f"{name} is 1 for {levels[1]!r} and 0 for {levels[0]!r}.")
    elif len(levels) > 2:
        notes.append(f"{name} became {len(levels):,} indicators: {listed(levels)}.")
    if column.merged_spellings:
        notes.append(f"Levels of {name} that differ only in letter case count as one.")
    return notes


def _design(
    table: Columns, plain: Floats, chosen: Any, encoded: dict[int, Variable], notes: list[str]
) -> tuple[Floats, Sequence[str]]:
    """The plain columns, with the encoded ones put back in their places."""
    if not encoded:
        return plain, [table.names[j] for j in chosen.tolist()]
    names: list[str] = []
    starts = {}
    for j in chosen.tolist():
        starts[j] = len(names)
        levels = (encoded[j].levels or []) if j in encoded else []
        shown = levels[1:] if len(levels) == 2 else levels
        names += [f"{table.names[j]}={level}" for level in shown] or [table.names[j]]
    check_size(len(plain), len(names))
    X = np.zeros((len(plain), len(names)), order="F")
    X[:, [start for j, start in starts.items() if j not in encoded]] = plain
    for j, column in encoded.items():
        if len(column.levels or ()) > 2:
            X[np.arange(len(X)), starts[j] + column.values.astype(np.intp)] = 1
        else:
            X[:, starts[j]] = column.values
        if column.levels != ["False", "True"]:
            notes += _coding(column)
    return X, names
