"""The subordination functions of any number of free operands, as one system.

Each operand has a point ω, with self-energy h there. `common(ω, h)` is the same for all of them,
and z is one ω combined with the others' −h. Newton's method eliminates all points but one, so a
step costs one evaluation of each operand. Arrays have a row for each operand, a column for each z.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt.theory.arithmetic.base import Arithmetic
from rmt.theory.numerics.homotopy import quadratic_step, unsolved
from rmt.theory.numerics.jets import Jet

_MAX_STEPS = 600
_CHUNK = 4096
_STRIDE = 12
_TOLERANCE = 1e-8
_NOISE = 64 * 2.0**-52
_STRICTEST = 0.003


class Curve(NamedTuple):
    """The points at which the operands agree, and the z that they imply, to second order in t."""

    omega: Any
    z: Any

    def points(self, t: Any) -> Any:
        return self.omega[0] + t * (self.omega[1] + t * self.omega[2])

    def step_to(self, z: Any, noise: Any = 0) -> Any:
        """The t that implies z, to within `noise`."""
        miss = self.z[0] - z
        miss = miss * np.fmax(1 - noise / abs(miss), 0)
        return quadratic_step(miss, self.z[1], self.z[2])


@dataclass(frozen=True)
class System:
    """`energies` and `common` give a jet of the shape of ω, and `combined` one of the shape of z.

    `combined(parts, h)` also brings in the operands that have no row.
    `steepness(ω, h, h′)` is 1 in size where `common` has no slope.
    `far_root(z)` is close to the root at heights of `radius` and more. Errors are relative to
    |z| + `floor`, and to |ω| + `floors`, which are in each operand's own units. The last operand's
    point is above the axis, and so are all unless `is_signed`.
    """

    energies: Callable[[Jet], Jet]
    common: Callable[[Jet, Jet], Jet]
    combined: Callable[[Jet, Jet], Jet]
    steepness: Callable[[Any, Any, Any], Any]
    far_root: Callable[[Any], Any]
    radius: float
    floor: float
    floors: Any
    is_signed: bool
    operands: int
    # The largest correction, as a share of the distance to the real axis, that is on track.
    leeway: float = 0.2

    @property
    def _noise(self) -> float:
        """The rounding error of z, to which every operand adds."""
        return _NOISE * max(1, self.operands / 8)

    def _pivot(self, omega: Any, energy: Any) -> tuple[Any, Any]:
        """The operand with the steepest energy: the one whose `common` can have a fold."""
        return np.argmax(abs(self.steepness(omega, *energy[:2])), axis=0), np.arange(omega.shape[1])

    def _implied(self, pivot: tuple[Any, Any], omega: Jet, energy: Jet) -> Jet:
        # The steepest energy has the fewest digits, so z comes from that operand's point instead.
        parts = -energy
        for part, point in zip(parts.terms, omega.terms, strict=True):
            part[pivot] = point[pivot]
        return self.combined(parts, energy)

    def curve(self, omega: Any) -> Curve:
        energy = self.energies(Jet.variable(omega, 3))
        value, slope, bend = self.common(Jet.variable(omega, 3), energy).terms
        pivot = self._pivot(omega, energy.terms)
        aims = value[pivot], slope[pivot], bend[pivot]
        slope[pivot], bend[pivot] = 1, 0
        offset = (aims[0] - value) / slope
        offset = offset - offset**2 * bend / slope
        slope = slope + 2 * offset * bend
        rate = aims[1] / slope
        turn = (aims[2] - bend * rate**2) / slope
        rate[pivot], turn[pivot] = 1, 0
        move, (h, first, second) = Jet([offset, rate, turn]), energy.terms
        moved = move + omega
        z = self._implied(pivot, moved, move * (move * second + first) + h)
        return Curve(np.array(moved.terms), np.array(z.terms))

    def solve(self, z: Any) -> Any:
        """For a one-dimensional z with Im z ≥ 0. The roots are exactly real off the support."""
        order = np.argsort(z.real)
        chunks = np.array_split(z[order].astype(complex), len(z) // _CHUNK + 1)
        roots = np.hstack([self._solve_sorted(chunk) for chunk in chunks])[:, np.argsort(order)]
        is_real = (abs(roots.imag) <= 1e-12 * (abs(roots) + self.floors)).all(axis=0)
        roots.imag[:, is_real & (z.imag == 0)] = 0
        return roots

    def _solve_sorted(self, z: Any) -> Any:
        x = z.real
        knots = np.unique(np.append(x[::_STRIDE], x[-1]))
        if len(knots) < _STRIDE or np.ptp(z.imag):
            return self._from_above(z)
        # At a height of its own spacing ω is smooth, so a sparse grid gives every point a start.
        spacing = np.gradient(knots)
        sparse = self._from_above(knots + 1j * (z[0].imag + spacing), slack=1e-2)
        starts = np.array([np.interp(x, knots, row) for row in sparse])
        return self._descend(z, starts, np.interp(x, knots, spacing), 0.01)

    def _from_above(self, z: Any, slack: float = 0, failed_height: Any = 0) -> Any:
        height = np.maximum(np.maximum(self.radius, abs(z)), 4 * failed_height)
        if self.leeway < _STRICTEST or not (height < 1e6 * (self.radius + abs(z))).all():
            raise unsolved(z[0])
        return self._descend(z, self.far_root(z + 1j * height), height, 0.1, slack)

    def _descend(self, z: Any, omega: Any, height: Any, ratio: Any, slack: float = 0) -> Any:
        """Each step corrects ω and multiplies the height by `ratio`, or tries again more slowly."""
        roots, index, ratio = np.empty_like(omega), np.arange(len(z)), np.full(len(z), ratio)
        last, last_height = None, height
        for _ in range(_MAX_STEPS):
            curve, size = self.curve(omega), abs(omega) + self.floors
            room, noise = abs(omega.imag), self._noise * (abs(z) + self.floor)
            if self.is_signed:
                room = np.maximum(room, size * room[-1] / size[-1])
            here, there = (curve.points(curve.step_to(at, noise)) for at in (z + 1j * height, z))
            moves = abs(here - curve.omega[0]) + abs(curve.omega[0] - omega)
            error = (moves / (room + _TOLERANCE * size)).max(axis=0)
            is_lost = ~(error < self.leeway)
            is_close = (abs(there - omega) <= slack * room + _TOLERANCE * size).all(axis=0)
            is_done = ~is_lost & (is_close | (height < noise / 64))
            if is_done.any():
                ends = self._landing(Curve(*(a[..., is_done] for a in curve)), z[is_done], slack)
                roots[:, index[is_done]] = ends
            if (is_stuck := is_lost & (ratio > 1)).any():
                # Even a step upwards failed, so the last point was taken too lightly.
                stricter = replace(self, leeway=self.leeway / 4)
                roots[:, index[is_stuck]] = stricter._from_above(z[is_stuck], slack)
                is_done |= is_stuck
            if last is not None:
                for now, before in zip(curve, last, strict=True):
                    now[..., is_lost] = before[..., is_lost]
                height = np.where(is_lost, last_height, height)
            elif is_lost.any():
                roots[:, is_lost] = self._from_above(z[is_lost], slack, height[is_lost])
                is_done |= is_lost
            if is_done.all():
                return roots
            faster = (ratio.clip(max=0.8) ** np.where(error < self.leeway / 6, 2, 1)).clip(1e-12)
            ratio = np.where(is_lost, np.where(ratio < 0.9, np.sqrt(ratio), 1.5), faster)
            keep = np.flatnonzero(~is_done)
            index, z, last_height, ratio = (a[keep] for a in (index, z, height, ratio))
            last, height = Curve(*(a[..., keep] for a in curve)), last_height * ratio
            omega = self._upper(last.points(last.step_to(z + 1j * height)))
        raise unsolved(z[0])

    def _landing(self, curve: Curve, z: Any, slack: float) -> Any:
        start, t = curve.omega[0], curve.step_to(z)
        limit = 100 * (slack + _TOLERANCE) * (abs(start) + self.floors)
        t[~(abs(curve.points(t) - start) <= limit).all(axis=0)] = 0  # a leap on rounding error
        omega = self._upper(curve.points(t))
        # Rounding can leave an imaginary part. At an edge, a true one sets the slope.
        slope, noise = curve.z[1] + 2 * t * curve.z[2], self._noise * (abs(z) + self.floor)
        doubt = np.fmin(noise / abs(slope), 1e-3 * abs(slope / curve.z[2]))
        is_real = (abs(omega.imag) <= doubt * abs(curve.omega[1])).all(axis=0)
        omega.imag[:, is_real & (z.imag == 0)] = 0
        return omega

    def _upper(self, omega: Any) -> Any:
        if self.is_signed:
            return np.where(omega[-1].imag < 0, omega.conj(), omega)
        return omega.real + 1j * abs(omega.imag)

    def polish(self, ops: Arithmetic, omega: Any, z: Any) -> Any:
        """One column of float roots, carried to the precision of `ops`."""
        for _ in range(_MAX_STEPS):
            curve, before = self.curve(omega), omega
            value, slope, bend = curve.z[:, 0]
            omega = curve.points(np.array([quadratic_step(value - z, slope, bend, ops.sqrt)]))
            is_done = (abs(omega - before) <= (abs(omega) + self.floors) * ops.epsilon**0.4).all()
            omega = omega.conj() if omega[-1, 0].imag < 0 else omega
            if is_done:
                return omega
        raise unsolved(z)

    def jet(self, omega: Any, length: int) -> Jet:
        """The Taylor series of the roots in z. Each pass fixes one more term."""
        terms = [omega]
        if length == 1:
            return Jet(terms)
        series = self.energies(Jet.variable(omega, length)).terms
        slope = self.common(Jet([omega, 1]), Jet(series[:2])).terms[1]
        pivot = self._pivot(omega, series)
        slope[pivot], curve = 1, self.curve(omega)

        def expanded(function: Callable[[Jet, Jet], Jet], last: Any) -> Any:
            points = Jet([*terms, last])
            return function(points, points.through(lambda *_: series)).terms[-1]

        for order in range(1, length):
            values = expanded(self.common, 0 * omega)
            offset = (values[pivot] - values) / slope
            miss = int(order == 1) - expanded(partial(self._implied, pivot), offset)
            terms.append(offset + curve.omega[1] * (miss / curve.z[1]))
        return Jet(terms)
