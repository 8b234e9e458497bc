from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt._common.design import Sampler
from rmt.errors import InputError, NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number, symbols_in
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import Derived
from rmt.theory.free.matrices import Rounding, eigenvalues
from rmt.theory.laws.base import Law, Ring, check_nonnegative, check_operand
from rmt.theory.laws.discrete import Discrete, merged_atoms
from rmt.theory.laws.moments import moment_series, shares
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace

MAX_COMPONENTS = 1000


@dataclass(frozen=True, eq=False)
class Mixture(Derived):
    """The spectrum of a block-diagonal matrix: each law with its share of the weights.

    A negative weight takes mass away from an atom, as a companion may need.
    """

    laws: tuple[Law, ...]
    weights: Any

    def __post_init__(self) -> None:
        require_size("the number of laws", len(self.laws), MAX_COMPONENTS)
        for law in self.laws:
            check_operand("each of laws", law)

    def _parts(self, ops: Arithmetic) -> list[tuple[Number, Law]]:
        weights = [ops.exactly(weight) for weight in self.weights]
        pairs = zip(weights, self.laws, strict=True)
        return [(ops.number(weight / sum(weights)), law) for weight, law in pairs if weight != 0]

    def _average(self, ops: Arithmetic, value: Callable[[Law], Number]) -> Number:
        return sum(value(law) * share for share, law in self._parts(ops))

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        atoms = [(law._atoms(ops), share) for share, law in self._parts(ops)]
        positions = np.concatenate([positions for (positions, _), _ in atoms])
        return merged_atoms(ops, positions, np.concatenate([m * share for (_, m), share in atoms]))

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return merged_bulks(ops, [bulk for _, law in self._parts(ops) for bulk in law._bulks(ops)])

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        return ops.hull([end for _, law in self._parts(ops) for end in law._bounds(ops)])

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return self._average(ops, lambda law: law._density(ops, x))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        return self._average(ops, lambda law: law._mass_below(ops, x))

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        return self._average(ops, lambda law: law._integrate(ops, f) if law._bulks(ops) else 0)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        rows = [(share, law._resolvents(ops, z, count)) for share, law in self._parts(ops)]
        return [sum(row[k] * share for share, row in rows) for k in range(count)]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        return self._average(ops, lambda law: law._im_log_potential(ops, z))

    def _moment_series(self, work: Workspace, count: int) -> Series:
        weights = shares(work, self.weights)
        rows = [moment_series(work, law, count) for law in self.laws]
        return [work.dot(weights, list(column)) for column in zip(*rows, strict=True)]

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        counts = rounding.counts(self.weights, order)
        blocks = zip(self.laws, counts.tolist(), strict=True)
        laws = tuple(rounding.law(law, count) if count > 0 else law for law, count in blocks)
        return Mixture(laws, np.array(counts.tolist(), dtype=object))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        counts = Rounding().counts(self.weights, size).tolist()
        blocks = enumerate(zip(self.laws, counts, strict=True))
        rows = [eigenvalues(law, sampler.stream(i), n) for i, (law, n) in blocks if n > 0]
        # A companion of lower order has lost zeros, which come first.
        return np.sort(np.hstack(rows))[:, -size:]

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        *others, last = kept = [i for i, weight in enumerate(self.weights) if weight != 0]
        if not others:
            return ring.of(self.laws[last])
        rest = self.laws[others[0]]
        if len(others) > 1:
            rest = Mixture(tuple(self.laws[i] for i in others), self.weights[others])
        share = ring.exact(self.weights[last]) / sum(map(ring.exact, self.weights[kept]))
        first, second, x = ring.of(rest), ring.of(self.laws[last]), ring.x
        both = ring.eliminated(
            ring.substituted(first, x, z),
            ring.substituted(second, (m - (1 - share) * x) / share, z),
        )
        is_linear = 1 in (first.degree(1), second.degree(1))
        return both if is_linear else ring.own_factor(self, both)


def companion_mixture(law: Law, ratio: Number) -> Law:
    """F = ratio · G + (1 − ratio) · δ₀."""
    check_nonnegative("law", law)
    if not law._symbols and not symbols_in(ratio):
        check_rank("law", law, ratio)
    ratio = law._arithmetic(ratio).exactly(ratio) if isinstance(ratio, int) else ratio
    return Mixture((Discrete([0]), law), np.array([1 - ratio, ratio], dtype=object))


def check_rank(name: str, law: Law, ratio: Number) -> None:
    null, needed = law._mass_at_zero(FLOATS), 1 - 1 / float(ratio)
    if null < needed - 1e-12:
        raise InputError(
            f"at ratio {ratio}, {name} must have an atom of at least {needed:g} at zero, because "
            f"the rank is at most N, but it has {null:g}"
        )


def merged_bulks(
    ops: Arithmetic, bulks: list[tuple[Number, Number]]
) -> list[tuple[Number, Number]]:
    if ops.kind == Kind.SYMPY and len(bulks) > 1 and any(e.free_symbols for b in bulks for e in b):
        raise NoClosedFormError("which of this law's bulks overlap")
    merged: list[tuple[Number, Number]] = []
    for low, high in sorted(bulks) if len(bulks) > 1 else bulks:
        if merged and low <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return merged
