"""The columns with a part of their own: treatment, outcome, cluster, weights and controls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmt._common.checks import Floats, shown
from rmt._common.labels import require_aligned
from rmt.auditing.tables import meaning, spellings
from rmt.auditing.tables.columns import Columns, listed, numeral, table_columns, vector_column
from rmt.auditing.tables.meaning import Variable
from rmt.errors import InputError


@dataclass
class Role:
    """Column j of the user's table, or of a vector or matrix given beside it."""

    part: str
    table: Columns
    j: int

    @property
    def name(self) -> str:
        return self.table.names[self.j]

    def variable(self) -> Variable:
        is_categorical = self.part == "cluster" or self.j in self.table.categorical
        return meaning.variable(self.table, self.j, is_categorical)


def find_roles(data: Any, table: Columns, controls: Any, **given: Any) -> list[Role]:
    if given["treatment"] is None:
        raise InputError("treatment must be a column of the data or a vector, not None")
    roles = [_role(part, value, table) for part, value in given.items() if value is not None]
    roles += _controls(controls, table)
    for role in roles:
        if (count := len(role.table.values)) != len(table.values):
            raise InputError(
                f"{role.part} has {count:,} values, but data has {len(table.values):,} rows"
            )
    require_aligned(data=data, **given, controls=controls)
    taken: dict[int, str] = {}
    for role in (role for role in roles if role.table is table):
        first = taken.setdefault(role.j, role.part)
        if first != role.part and first in ("treatment", "outcome"):
            raise InputError(f"column {role.name!r} cannot be both {first} and {role.part}")
    return roles


def _role(part: str, given: Any, table: Columns) -> Role:
    if isinstance(given, list | tuple) and len(given) < 3 and part == "cluster":
        if len(given) != 1:
            raise InputError(f"cluster must be one column, not {shown(given)}")
        (given,) = given
    if np.isscalar(given):
        return Role(part, table, table.position(part, given))
    return Role(part, vector_column(part, given), 0)


def _controls(given: Any, table: Columns) -> list[Role]:
    """Names or indices, a vector, a matrix or frame, or a list or dictionary of vectors."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [Role("control", vector_column(str(name), x), 0) for name, x in given.items()]
    if not np.iterable(given) or isinstance(given, str):
        given = [given]
    if len(getattr(given, "shape", ())) != 2:
        given = given if hasattr(given, "dtype") else list(given)
        if len(given) != len(table.values) and all(map(np.isscalar, given)):
            if len(given) <= len(table.names):
                return [Role("control", table, j) for j in table.find("controls", given)]
            return [Role("control", vector_column("control", given), 0)]
        if len(given) != len(table.values):
            return [
                Role("control", table, table.position("controls", x))
                if np.isscalar(x)
                else Role("control", vector_column(f"control{k}", x), 0)
                for k, x in enumerate(given)
            ]
        if np.ndim(next(iter(given))) == 0:
            if all(isinstance(x, str) and x in table.names for x in given):
                return [Role("control", table, j) for j in table.find("controls", given)]
            return [Role("control", vector_column("control", given), 0)]
    block = table_columns(given, "controls")
    if block.is_array:
        block.names = [f"control{k}" for k in range(len(block.names))]
    return [Role("control", block, k) for k in range(len(block.names)) if k not in block.index]


def copies(table: Columns, vector: Variable, chosen: np.ndarray) -> list[int]:
    """The covariates with a vector's name or values: nothing may adjust for itself."""
    same = chosen
    for row in np.flatnonzero(~np.isnan(vector.values)):
        same = same[table.values[row, same] == vector.values[row]]
        if len(same) < 2:
            break
    found = [j for j in same.tolist() if np.array_equal(table.values[:, j], vector.values, True)]
    if not table.is_array and vector.name in table.names:
        found += chosen[chosen == table.names.index(vector.name)].tolist()
    return found


def checked_weights(column: Variable) -> Floats:
    if column.levels is not None or column.is_date:
        raise InputError(f"the weights in {column.name!r} must be numbers")
    for row in np.flatnonzero(column.values < 0)[:1]:
        raise InputError(
            f"the weights in {column.name!r} must not be negative, but data row {row + 1} holds "
            f"{column.values[row]:g}"
        )
    return column.values


def require_numeric_or_binary(column: Variable) -> None:
    if column.values.min() == column.values.max():
        raise InputError(f"{column.name!r} has the same value in every complete row")
    if column.levels is not None and len(column.levels) > 2:
        blank = next(filter(spellings.NO_ANSWER.search, column.levels), None)
        raise InputError(
            f"{column.name!r} must be numeric or have two levels, but it has "
            f"{len(column.levels):,}: {listed([level[:40] for level in column.levels])}"
            + (
                f"; if {blank[:40]!r} is no answer, name it in missing= (--missing)"
                if blank
                else ""
            )
        )


def with_treated(column: Variable, treated: Any) -> Variable:
    """The treatment as 1 for the level `treated` and 0 for the other."""
    distinct, codes = np.unique(column.values, return_inverse=True)
    if len(distinct) != 2:
        raise InputError(
            f"treated= chooses between two levels, but {column.name!r} has {len(distinct):,} values"
        )
    levels = column.levels or [numeral(x) for x in distinct.tolist()]
    keys, wanted = [spellings.key(level) for level in levels], [spellings.key(str(treated))]
    if isinstance(treated, bool | np.bool_) or spellings.PLAIN_NUMBER.fullmatch(wanted[0]):
        # As text, an integer past the range of floats is infinite and no error.
        number = float(str(treated) if type(treated) is int else treated)
        wanted += [numeral(number), repr(number), {0: "false", 1: "true"}.get(number, "")]  # type: ignore[call-overload]
        wanted.append(spellings.key(column.value_labels.get(number, "")))
    for one in (keys.index(text) for text in wanted if text in keys):
        ordered = [levels[1 - one], levels[one]]
        return replace(column, values=(codes == one).astype(float), levels=ordered)
    raise InputError(
        f"treated must be {levels[0]!r} or {levels[1]!r}, the levels of {column.name!r}, "
        f"not {shown(treated)}"
    )


def contrast(treatment: Variable, is_binary: bool) -> str:
    """What the effect compares."""
    name, levels = treatment.name, treatment.levels
    if levels is None and is_binary and np.ptp(treatment.values) == 1:
        levels = [numeral(treatment.values.min()), numeral(treatment.values.max())]
    if levels is None:
        return f"one more {'day' if treatment.is_date else 'unit'} of {name}"
    # "1 against 0" and "yes against no" say nothing without the column's name.
    if any(spellings.BARE_ANSWER.fullmatch(level) for level in levels):
        levels = [f"{name} = {level}" for level in levels]
    return f"{levels[1]} against {levels[0]}"
