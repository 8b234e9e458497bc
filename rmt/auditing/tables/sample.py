"""From a user's table to complete rows of numbers, with an account of what was left out."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import meaning, roles
from rmt.auditing.tables.columns import Columns, listed, table_columns
from rmt.auditing.tables.covariates import MAX_INDICATORS, choose, design
from rmt.auditing.tables.leaks import restatements
from rmt.auditing.tables.meaning import Variable
from rmt.auditing.tables.missing_codes import MissingCodes
from rmt.auditing.tables.row_labels import groupings, whole_numbers
from rmt.auditing.tables.strays import stray_values
from rmt.auditing.tables.summaries import refuse_summary_rows
from rmt.errors import InputError

MIN_ROWS = 3
MAX_SUSPICIONS = 5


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
    # The other columns of whole numbers, which may be labels or measurements.
    whole_numbers: dict[str, Floats] = field(default_factory=dict)
    # Each names a cause and a column, and rules out a recommendation.
    suspicions: list[str] = field(default_factory=list)
    source: str | None = None
    # Stata's and SPSS's descriptions of the columns, and a two-level outcome's coding, by name.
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

    `treatment`, `outcome`, `cluster`, `weights` and `controls` are columns of `data` or vectors.
    Columns go by name, or by index in an array. The covariates are all the other columns unless
    `covariates` lists them. `treated` is the treatment's level that counts as 1. `missing` is a
    code, a list of codes (empty if there are none), or a dictionary of either by column.
    """
    if isinstance(data, str | os.PathLike):
        from rmt.auditing.tables.files import read_table

        data = read_table(data)
    table = table_columns(data)
    refuse_summary_rows(table)
    declared = table.find("categorical", categorical)
    table.categorical.update(declared)
    cast = roles.find_roles(
        data,
        table,
        controls,
        treatment=treatment,
        outcome=outcome,
        cluster=cluster,
        weights=weights,
    )
    beside = [role for role in cast if role.table is not table]
    codes = MissingCodes.parse(missing, table, [role.name for role in beside])
    for columns in (table, *(role.table for role in beside)):
        codes.blank_words(columns)
    played = [(role, role.variable()) for role in cast]
    chosen, encoded, dropped_columns = choose(table, played, covariates, exclude, declared)

    played = [(role, codes.cleared(column)) for role, column in played]
    encoded = {j: codes.cleared(column) for j, column in encoded.items()}
    plain = chosen[~np.isin(chosen, list(encoded))]
    plain_names = [table.names[j] for j in plain.tolist()]
    X = codes.cleared_matrix(_columns_at(table.values, plain), plain_names)
    incomplete = [Variable(plain_names[j], X[:, j]) for j in _not_all_finite(X)]
    notes: list[str] = []
    in_use = [*(column for _, column in played), *encoded.values(), *incomplete]
    weighting = [column for role, column in played if role.part == "weights"]
    rows = _used_rows(in_use, weighting, notes)
    taken = [
        role.j for role in cast if role.table is table and role.part in ("treatment", "outcome")
    ]
    groups = groupings(table, rows, taken, encoded)

    X, encoded = X[rows], {j: meaning.on_used_rows(column, rows) for j, column in encoded.items()}
    used = [(role.part, meaning.on_used_rows(column, rows)) for role, column in played]
    used = [(part, meaning.as_scale(x, notes) if part == "outcome" else x) for part, x in used]
    one, held = dict(used), [column for part, column in used if part == "control"]
    numeric = [x for x in (*(x for _, x in used), *encoded.values()) if x.levels is None]
    suspicions = _suspicions(codes, table, numeric, X, plain_names)
    A, Y, clusters = one["treatment"], one.get("outcome"), one.get("cluster")
    for column in filter(None, (A, Y)):
        roles.require_numeric_or_binary(column)
        suspicions = suspicions or codes.beside_two_values(column)
    row_numbers = np.arange(len(table.values))[rows]
    # A sentence on the treatment's missing codes has named the same values.
    is_named = any(text.startswith(f"Column {A.name!r}") for text in suspicions)
    if not (is_named or [] in (codes.codes.get(None), codes.codes.get(A.name))):
        suspicions += stray_values(A, row_numbers)
    A = A if treated is None else roles.with_treated(A, treated)
    notes += [note for column in filter(None, (A, Y)) for note in meaning.coding(column)]
    if clusters is not None and not clusters.values.any():
        raise InputError(f"cluster {clusters.name!r} has one level; clustering needs at least two")

    for j in [j for j, column in encoded.items() if len(column.levels or ()) > MAX_INDICATORS]:
        held.append(encoded.pop(j))
        chosen = chosen[chosen != j]
        notes.append(
            f"{held[-1].name} has {len(held[-1].levels or ()):,} levels, so it is absorbed as a "
            "fixed effect and not penalised."
        )
    if not chosen.size and not held:
        reasons = "".join(f"; {name}: {why}" for name, why in list(dropped_columns.items())[:5])
        raise InputError(f"there are no covariates to adjust for{reasons}")
    X, names = design(table, X, chosen, encoded, notes)
    effects = _fixed_effects(held)
    slopes = [column for column in held if column.levels is None]
    if Y is not None:
        suspicions += restatements(Y, X, names)[:MAX_SUSPICIONS]
    is_binary = bool(((A.values == A.values.min()) | (A.values == A.values.max())).all())
    is_from_file = hasattr(type(data), "variable_labels")
    labels = dict(data.variable_labels) if is_from_file else {}
    if Y is not None and Y.levels:
        # The effect's sign depends on which level is counted.
        coded = f"1 for {Y.levels[1]}, 0 for {Y.levels[0]}"
        labels[Y.name] = f"{labels[Y.name]}; {coded}" if Y.name in labels else coded
    return Observations(
        X=X,
        treatment=np.ascontiguousarray(A.values),
        outcome=None if Y is None else np.ascontiguousarray(Y.values),
        covariate_names=names,
        treatment_name=A.name,
        outcome_name=None if Y is None else Y.name,
        is_binary=is_binary,
        dropped_rows=len(table.values) - len(X),
        dropped_columns=dropped_columns,
        notes=notes,
        contrast=roles.contrast(A, is_binary),
        row_numbers=row_numbers,
        cluster=None if clusters is None else clusters.values.astype(np.intp),
        cluster_name=None if clusters is None else clusters.name,
        weights=one["weights"].values if weighting else None,
        weights_name=one["weights"].name if weighting else None,
        controls=np.column_stack([column.values for column in slopes]) if slopes else None,
        control_names=[column.name for column in slopes],
        fixed_effects=effects,
        groupings=groups | effects,
        whole_numbers=whole_numbers(table, rows, taken, groups | effects),
        suspicions=suspicions,
        source=data.source if is_from_file else None,
        labels=labels,
    )


def _columns_at(values: Floats, positions: np.ndarray) -> Floats:
    """Adjacent columns need no copy."""
    if len(positions) and positions[-1] - positions[0] == len(positions) - 1:
        block = values[:, positions[0] : positions[-1] + 1]
        if block.flags.forc or len(positions) == values.shape[1]:
            return block
    return values[:, positions]


def _fixed_effects(controls: list[Variable]) -> dict[str, np.ndarray]:
    effects: dict[str, np.ndarray] = {}
    for column in (column for column in controls if column.levels is not None):
        if len(column.levels or ()) == len(column.values):
            raise InputError(
                f"{column.name!r} differs in every row, so its fixed effects leave nothing to fit"
            )
        if column.name in effects:
            raise InputError(f"more than one control is named {column.name!r}")
        effects[column.name] = column.values.astype(np.intp)
    return effects


def _suspicions(
    codes: MissingCodes, table: Columns, vectors: list[Variable], X: Floats, names: list[str]
) -> list[str]:
    blocks = [(x.values[:, None], [x.name]) for x in vectors if not x.is_date] + [(X, names)]
    found = [text for block in blocks for text in codes.suspicions(*block, table)]
    if (more := len(found) - MAX_SUSPICIONS) > 1:
        return [*found[:MAX_SUSPICIONS], f"{more:,} more columns seem to hold such codes."]
    return found


def _not_all_finite(X: Floats) -> np.ndarray:
    """The columns that may hold NaN or infinity, from one pass with no temporary matrix."""
    with np.errstate(all="ignore"):
        return np.flatnonzero(~np.isfinite(np.ones(len(X)) @ X))


def _used_rows(
    columns: list[Variable], weighting: list[Variable], notes: list[str]
) -> np.ndarray | slice:
    """The complete rows that have some weight."""
    total = len(columns[0].values)
    incomplete = np.zeros(total, dtype=bool)
    gaps = set()
    for column in columns:
        if (infinite := np.isinf(column.values)).any():
            fault = "a date not written as 2024-01-31" if column.is_date else "an infinite value"
            raise InputError(
                f"column {column.name!r} holds {fault} in data row {infinite.argmax() + 1}; "
                "correct it or exclude the column"
            )
        if (missing := np.isnan(column.values)).any():
            incomplete |= missing
            gaps.add((-int(missing.sum()), column.name))
    lost = int(incomplete.sum())
    causes = listed([f"{name} ({-count:,})" for count, name in sorted(gaps)])
    if 2 * lost > total:
        raise InputError(
            f"{lost:,} of {total:,} rows have missing values, in {causes}; exclude those columns, "
            "fill them in, or remove the incomplete rows first"
        )
    if lost:
        notes.append(f"Dropped {lost:,} of {total:,} rows for missing values in {causes}.")
    for column in weighting:
        if (weightless := (roles.checked_weights(column) == 0) & ~incomplete).any():
            notes.append(f"Dropped {weightless.sum():,} rows whose weight, {column.name}, is 0.")
            incomplete |= weightless
    if (kept := total - int(incomplete.sum())) < MIN_ROWS:
        kind = "complete rows" + " with a positive weight" * bool(weighting)
        raise InputError(f"the data have {kept} {kind}; {MIN_ROWS} is the least")
    return slice(None) if kept == total else ~incomplete
