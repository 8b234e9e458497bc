"""Moments and free cumulants as series, each found from the other where a law gives only one."""

from collections.abc import Callable
from typing import Any

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.numerics.cumulants import cumulants_from_moments
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import (
    Polynomials,
    Workspace,
    expression,
    in_decimals,
    rounded,
)

Rule = Callable[[Workspace, Any, int], Series]


def moment_series(work: Workspace, law: Any, count: int) -> Series:
    """E[X], ..., E[X^count]."""
    return _once(law._moment_series, work, count)


def cumulant_series(work: Workspace, law: Any, count: int) -> Series:
    """κ_1, ..., κ_count."""
    return _once(law._cumulant_series, work, count) or cumulants_from_moments(
        work.dot, moment_series(work, law, count), 1, work.unit
    )


def _once(hook: Callable[[Workspace, int], Series], work: Workspace, count: int) -> Series:
    """An operand that appears many times is worked out once."""
    if (hook, count) not in work.memory:
        work.memory[hook, count] = hook(work, count)
    return work.memory[hook, count]


def series_terms(rule: Rule, law: Any, ops: Arithmetic, count: int, skip: int = 0) -> Series:
    """As numbers of `ops`. The law remembers the longest series for each precision."""
    memory, is_exact = vars(law).setdefault("_series", {}), ops.kind == Kind.SYMPY
    key = rule, None if is_exact else ops.bits
    if len(memory.setdefault(key, [])) < count:

        def job(work: Workspace) -> Series:
            return rule(work, law, count)

        if is_exact:
            memory[key] = Polynomials(ops, law._symbols).solve(job)
        else:
            memory[key] = in_decimals(ops, job, count, law._is_float_only)
    return [(expression if is_exact else rounded)(ops, term) for term in memory[key][skip:count]]


def shares(work: Workspace, weights: Any) -> list[Number]:
    per_weight = work.lift(1 / sum(map(work.ops.exactly, weights)))
    return [work.lift(weight) * per_weight for weight in weights]
