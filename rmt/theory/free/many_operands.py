"""Sums and products of three or more laws.

Atoms, series and polynomials come from the tree of pairs. Solving pair inside pair would cost ten
times more at each level, so the transform comes from one system for all the leaves.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.free.base import self_energy
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.subordination import Subordinated
from rmt.theory.free.system import System
from rmt.theory.free.wisharts import Followers, wishart_bulk
from rmt.theory.laws.base import Law, is_nonnegative
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.jets import Jet


class Coupled(Subordinated):
    """Here ω has a row for each of the `_unknowns`."""

    _leaves: tuple[Law, ...]
    _is_signed = False

    @abstractmethod
    def _common(self, omega: Jet, energy: Jet) -> Jet: ...

    @abstractmethod
    def _combined(self, ops: Arithmetic, parts: Jet, energy: Jet) -> Jet: ...

    @abstractmethod
    def _steepness(self, omega: Number, energy: Number, slope: Number) -> Number: ...

    @cached_property
    def _unknowns(self) -> tuple[Law, ...]:
        """The leaves whose points are solved for. The last leaf is always one."""
        return self._leaves

    @cached_property
    def _solves(self) -> int:
        return 1 + max(law._solves for law in self._leaves)

    @cached_property
    def _means(self) -> Any:
        return np.array([[_mean(law)] for law in self._unknowns])

    def _off_axis(self, ops: Arithmetic, law: Law, point: Number) -> Number:
        return ops.mirrored(point, self._lifted(ops, point, law))

    def _energy(self, ops: Arithmetic, law: Law, omega: Jet) -> Jet:
        point, *rest = omega.terms
        return self_energy(law, ops, Jet([self._off_axis(ops, law, point), *rest]))

    def _system(self, ops: Arithmetic) -> System:
        self._require_shallow()
        if not 1e-250 < self._radius < 1e250:
            raise AccuracyError("this law is beyond the range of float64; rescale its operands")

        def energies(omega: Jet) -> Jet:
            points, length = omega.terms[0], len(omega.terms)
            rows = [
                self._energy(ops, law, Jet.variable(point, length)).terms
                for law, point in zip(self._unknowns, _rows(ops, points), strict=True)
            ]
            return Jet([np.reshape(term, points.shape) for term in zip(*rows, strict=True)])

        units = np.array([[self._unit(law)] for law in self._unknowns])
        sizes = 2 * self._radius, self._floor * self._radius, self._floor * units
        equations = self._common, partial(self._combined, ops), self._steepness
        count = len(self._leaves)
        return System(energies, *equations, self._far_root, *sizes, self._is_signed, count)

    def _solved(self, ops: Arithmetic, z: Number) -> Number:
        if ops.kind == Kind.FLOAT:
            roots = self._system(ops).solve(np.ravel(z)).reshape(-1, *np.shape(z))
        else:
            start = ops.numbers(self._root(FLOATS, np.complex128(z)).tolist())
            roots = self._system(ops).polish(ops, start[:, None], z)[:, 0]
        pairs = zip(self._unknowns, roots, strict=True)
        return np.array([self._off_axis(ops, law, root) for law, root in pairs])

    def _root_jet(self, ops: Arithmetic, root: Number, z: Number, count: int) -> Jet:
        jet = self._system(ops).jet(root.reshape(len(root), -1), count)
        return Jet([term.reshape(root.shape) for term in jet.terms])

    def _fold(self, ops: Arithmetic, omega: Number, z: Number) -> tuple[Number, Number, Number]:
        curve = self._system(ops).curve(omega[:, None])
        value, slope, bend = (term.real for term in curve.z[:, 0])
        moved = curve.points(np.array([-slope / (2 * bend)]))[:, 0]
        moved = ops.numbers([point.real for point in moved])
        units = np.array([self._unit(law) for law in self._unknowns])
        lag = (((moved - omega) / units) ** 2).max() * self._radius
        return moved, value - slope**2 / (4 * bend), abs(slope**2 / bend) + lag


@dataclass(frozen=True, eq=False)
class LongSum(Coupled, FreeSum):
    def _common(self, omega: Jet, energy: Jet) -> Jet:
        return omega + energy

    def _steepness(self, omega: Number, energy: Number, slope: Number) -> Number:
        return slope

    def _combined(self, ops: Arithmetic, parts: Jet, energy: Jet) -> Jet:
        return Jet([term.sum(axis=0) for term in parts.terms])

    def _far_root(self, z: Number) -> Number:
        return z - (self._means.sum() - self._means)

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return transform(self._leaves[-1], ops, _row(omega, -1))

    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        pairs = zip(self._leaves, omega, strict=True)
        turn = ops.pi - ops.angle(self._leaves[-1]._resolvent(ops, omega[-1], 1))
        return sum(law._im_log_potential(ops, at) - turn for law, at in pairs) + turn


@dataclass(frozen=True, eq=False)
class LongProduct(Coupled, FreeProduct):
    """Only `second`, the last leaf, may have negative eigenvalues."""

    @cached_property
    def _is_signed(self) -> bool:  # type: ignore[override]
        return not is_nonnegative(self.second)

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        """Errors are relative to these, and the product of the norms is exponentially too large."""
        if ops.kind == Kind.SYMPY or self._symbols or self._is_signed:
            return super()._bounds(ops)
        low, high = self._float_bounds
        return ops.number(low), ops.number(high)

    @cached_property
    def _float_bounds(self) -> tuple[float, float]:
        """A factor of mean μ up to b has 1/S(w) ≤ (μ + bw)/(1 + w), and every z(w) is a bound."""
        lows, highs, means = np.array([[*_ends(law), _mean(law)] for law in self._leaves]).T
        w = 2.0 ** np.arange(-60, 61)[:, None]
        with np.errstate(all="ignore"):
            logs = np.log((means + highs * w) / (1 + w)).sum(axis=1) + np.log1p(1 / w[:, 0])
            low, high = np.exp([np.log(lows.clip(0)).sum(), logs.min()])
        return low * (1 - 1e-9), high * (1 + 1e-9)

    @cached_property
    def _wisharts(self) -> list[Any]:
        """Their places among the leaves, with the leader's last."""
        leaves: Any = self._leaves
        places = [i for i, law in enumerate(leaves) if isinstance(law, MarchenkoPastur)]
        return sorted(places, key=lambda i: leaves[i].ratio)

    @cached_property
    def _following(self) -> set[int]:
        return set(self._wisharts[:-1]) - {len(self._leaves) - 1}

    @cached_property
    def _unknowns(self) -> tuple[Law, ...]:
        return tuple(law for i, law in enumerate(self._leaves) if i not in self._following)

    @cached_property
    def _leader_row(self) -> int:
        return self._wisharts[-1] - sum(i < self._wisharts[-1] for i in self._following)

    def _followers(self, ops: Arithmetic) -> Followers:
        def build(ops: Arithmetic) -> Followers:
            leaves: Any = self._leaves
            return Followers(ops, leaves[self._wisharts[-1]], [leaves[i] for i in self._following])

        return self._remembered(ops, "followers", build)

    def _leader_energy(self, ops: Arithmetic, omega: Jet) -> Jet:
        return self._energy(ops, self._unknowns[self._leader_row], _row(omega, self._leader_row))

    def _common(self, omega: Jet, energy: Jet) -> Jet:
        return omega / energy

    def _steepness(self, omega: Number, energy: Number, slope: Number) -> Number:
        steepness = omega * slope / energy
        if not self._is_signed:
            return steepness
        # A signed factor can be steeper than another that is at its fold, as all are near zero.
        return abs(steepness) + 0.1 / (abs(1 - steepness) + 1e-300)

    def _combined(self, ops: Arithmetic, parts: Jet, energy: Jet) -> Jet:
        z = reduce(Jet.__mul__, (_row(parts, i) for i in range(len(self._unknowns))))
        if self._following:
            z = z * self._followers(ops).product(_row(energy, self._leader_row))
        return z

    def _far_root(self, z: Number) -> Number:
        last = z / self._means[:-1].prod()
        if self._following:
            last = last / self._followers(FLOATS).scale
        common = last / self._energy(FLOATS, self._leaves[-1], Jet([last])).terms[0]
        return np.vstack([-self._means[:-1] * common, last])

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        m = transform(self._leaves[-1], ops, _row(omega, -1))
        for i, law in enumerate(self._unknowns[:-1]):
            m = -m / self._energy(ops, law, _row(omega, i))
        if self._following:
            m = m / self._followers(ops).product(self._leader_energy(ops, omega))
        return m

    def _find_bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        leaves: Any = self._leaves
        if ops.kind == Kind.FLOAT and len(self._wisharts) == len(leaves):
            return [wishart_bulk(leaves)]
        return super()._find_bulks(ops)

    def _last_point(self, omega: Number) -> Number:
        return omega[-1]

    def _first_turn(self, ops: Arithmetic, omega: Number, energy: Number, z: Number) -> Number:
        shared = ops.angle(1 + energy / omega[-1])
        pairs = zip(self._unknowns[:-1], map(ops.upper, omega[:-1]), strict=True)
        turns = [law._im_log_potential(ops, at) - ops.angle(at) - shared for law, at in pairs]
        if self._following:
            turns.append(self._followers(ops).turn(self._leader_energy(ops, Jet([omega])).terms[0]))
        return sum(turns) + shared


def _mean(law: Law) -> float:
    return law._remembered(FLOATS, "mean", lambda ops: law._moment(ops, 1))


def _ends(law: Law) -> tuple[float, float]:
    return law._remembered(FLOATS, "bounds", law._bounds)


def _row(jet: Jet, index: int) -> Jet:
    return Jet([term[index] for term in jet.terms])


def _rows(ops: Arithmetic, points: Any) -> Any:
    """As the operands take them: mpmath has no arrays."""
    return points if ops.kind == Kind.FLOAT else points[:, 0]
