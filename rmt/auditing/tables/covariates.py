"""Which columns are adjusted for, and the matrix that they make."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import meaning, row_labels
from rmt.auditing.tables.columns import Columns, check_size
from rmt.auditing.tables.meaning import Variable
from rmt.auditing.tables.roles import Role, copies
from rmt.errors import InputError

# Past this many levels the user must say that a column is categorical.
MAX_UNDECLARED_LEVELS = 60
# Past this many, a column is absorbed as a fixed effect.
MAX_INDICATORS = 500


def choose(
    table: Columns,
    roles: list[tuple[Role, Variable]],
    covariates: Any,
    exclude: Any,
    categorical: Collection[int],
) -> tuple[np.ndarray, dict[int, Variable], dict[str, str]]:
    """The covariates' positions, those that are more than plain numbers, and those left out."""
    named = [] if covariates is None else table.find("covariates", covariates)
    wanted = np.full(len(table.names), covariates is None)
    wanted[named] = True
    wanted[table.find("exclude", exclude)] = False
    left_out, asked_for = {}, {*named, *categorical}
    for role, column in roles:
        is_inside = role.table is table
        if is_inside and role.part in ("treatment", "outcome") and role.j in named:
            raise InputError(f"column {role.name!r} is the {role.part}, not a covariate")
        for j in [role.j] if is_inside else copies(table, column, np.flatnonzero(wanted)):
            # A panel is clustered on the units that it also adjusts for.
            if role.part not in ("cluster", "weights") or j not in asked_for:
                wanted[j] = False
                if not is_inside:
                    left_out[j] = f"it is {'a' if role.part == 'control' else 'the'} {role.part}"

    special = {*table.categorical, *table.texts, *table.dates}
    may_label = set() if table.is_array or named else row_labels.candidates(table)
    encoded = {}
    for j in (j for j in sorted(special | may_label) if wanted[j]):
        is_declared = j in table.categorical
        column = meaning.variable(table, j, is_declared)
        if j not in asked_for and (reason := row_labels.reason_to_leave_out(table, j, column)):
            left_out[j], wanted[j] = reason, False
        elif j in special:
            _check_levels(column, is_declared)
            encoded[j] = column
    return np.flatnonzero(wanted), encoded, {table.names[j]: why for j, why in left_out.items()}


def _check_levels(column: Variable, is_declared: bool) -> None:
    count = len(column.levels or ())
    if not is_declared and count > min(MAX_UNDECLARED_LEVELS, max(5, len(column.values) / 2)):
        raise InputError(
            f"column {column.name!r} holds {count:,} different texts; exclude it, cluster on it, "
            "or name it as categorical or among the controls to adjust for each"
        )


def design(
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
            notes += meaning.coding(column)
    return X, names
