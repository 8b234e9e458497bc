"""The physical root ω(z) of f(ω, z) = 0, followed down from far above the real axis.

ω maps the upper half plane into itself and is analytic there, so it cannot jump to another branch
while each correction stays small beside Im ω. That ratio sets the step; nothing is tuned.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Number

_MAX_STEPS = 400
_CHUNK = 8192
_STRIDE = 12
_MAX_STEP_RATIO, _FIRST_STEP_RATIO, _MIN_STEP_RATIO = 0.3, 0.1, 1e-12
# Corrections, as shares of Im ω.
_EASY, _ON_TRACK = 0.03, 0.4
_NOISE = 64 * 2.0**-52
# An imaginary part this small beside the root is rounding error.
_REAL = 1e-12


@dataclass(frozen=True)
class Homotopy:
    """`expand(ω, z)` gives f, ∂f/∂ω, ½∂²f/∂ω² and ∂f/∂z, with ∂f/∂ω > 0 at a real root.

    `far_root(z)` is close to the root at heights of `radius` and more. A step below `tolerance`,
    relative to |ω| + `floor`, is the last. `cost` counts the terms in one evaluation.
    """

    expand: Callable[[Number, Number], tuple[Number, Number, Number, Number]]
    far_root: Callable[[Number], Number]
    radius: float
    tolerance: float = 1e-8
    floor: float = 0
    cost: int = 1
    # Where a density fades out, a root's imaginary part is tiny without being rounding error.
    may_be_real: Callable[[Any], Any] = np.isfinite

    def solve(self, z: Any) -> Any:
        """ω for a one-dimensional z with Im z ≥ 0. It is exactly real off the support."""
        order = np.argsort(z.real)
        roots = np.empty(len(z), complex)
        for start in range(0, len(z), _CHUNK):
            chunk = order[start : start + _CHUNK]
            roots[chunk] = self._solve_sorted(z[chunk].astype(complex))
        is_real = (z.imag == 0) & (roots.imag <= _REAL * (abs(roots) + self.floor))
        roots.imag[is_real & self.may_be_real(roots.real)] = 0
        return roots

    def _solve_sorted(self, z: Any) -> Any:
        x = z.real
        if len(z) < 4 * _STRIDE or len(z) * self.cost < 1500 or np.ptp(z.imag):
            return self._descend(z, *self._from_above(z), _FIRST_STEP_RATIO)
        # At a height of its own spacing ω is smooth, so a sparse grid gives every point a start.
        knots = np.unique(np.append(x[::_STRIDE], x[-1]))
        if len(knots) == 1:
            return self._solve_sorted(z[:1])
        spacing = np.gradient(knots)
        raised = knots + 1j * (z[0].imag + spacing)
        sparse = self._descend(raised, *self._from_above(raised), _FIRST_STEP_RATIO, slack=1e-2)
        return self._descend(z, np.interp(x, knots, sparse), np.interp(x, knots, spacing), 0.01)

    def _from_above(self, z: Any) -> tuple[Any, Any]:
        height = np.where(abs(z) < 4 * self.radius, self.radius, abs(z))
        return self.far_root(z + 1j * height), height

    def _descend(self, z: Any, omega: Any, height: Any, step_ratio: Any, slack: float = 0) -> Any:
        """Each step corrects ω and multiplies the height by `step_ratio`.

        `slack` allows an error of that share of Im ω, for roots that only serve as starts.
        """
        roots, index = np.empty_like(z), np.arange(len(z))
        step_ratio, last = np.full(len(z), step_ratio), None
        for _ in range(_MAX_STEPS):
            f, slope, half_second, df_dz = self.expand(omega, z + 1j * height)
            lift = 1j * height * df_dz
            size = abs(omega) + self.floor
            limit = slack * omega.imag + self.tolerance * size
            state = np.array([omega, f - lift, slope, half_second, lift, height, limit])
            remaining, *derivatives = abs(state[1:4])
            noise = _NOISE * ((abs(z) + self.floor) * abs(df_dz) + np.minimum(size, self.floor))
            residual = _step_size(np.maximum(abs(f) - noise, 0), *derivatives)
            residual /= omega.imag + self.tolerance * size
            is_on_track, tried = residual < _ON_TRACK, step_ratio
            step_ratio = np.where(residual < _EASY, step_ratio * step_ratio, step_ratio)
            step_ratio = step_ratio.clip(_MIN_STEP_RATIO, _MAX_STEP_RATIO)
            is_done = (_step_size(remaining, *derivatives) <= limit) | (remaining <= noise)
            is_done &= is_on_track

            if not is_on_track.all():
                lost = ~is_on_track
                if last is None:
                    roots[lost] = self._restart(z[lost], height[lost], slack)
                    rest = (index, z, step_ratio, is_done, noise)
                    index, z, step_ratio, is_done, noise = (a[is_on_track] for a in rest)
                    state = state[:, is_on_track]
                else:
                    # Retry from the last good point, more slowly, and in the end upwards.
                    state[:, lost] = last[:, lost]
                    step_ratio[lost] = np.maximum(np.sqrt(tried[lost]), 2 * tried[lost])

            omega, f, slope, half_second, lift, height, limit = last = state
            aim = np.where(is_done, 0, step_ratio)
            step = quadratic_step(f + aim * lift, slope, half_second)
            step[is_done & ~(abs(step) <= 100 * limit.real)] = 0  # a leap on rounding error alone
            omega, height = omega + step, aim * height.real
            omega.imag = abs(omega.imag)
            if is_done.any():
                if self.floor and not slack:
                    # Rounding can leave an imaginary part. At an edge, a true one sets the slope.
                    doubt = np.minimum(noise / abs(slope), 1e-3 * abs(slope / half_second))
                    omega.imag[is_done & (z.imag == 0) & (omega.imag < doubt)] = 0
                roots[index[is_done]] = omega[is_done]
                keep = np.flatnonzero(~is_done)
                index, z, omega, height, step_ratio = (
                    a[keep] for a in (index, z, omega, height, step_ratio)
                )
                last = state[:, keep]
            if not len(index):
                return roots
        raise unsolved(z[0])

    def _restart(self, z: Any, failed_height: Any, slack: float) -> Any:
        height = np.maximum(self._from_above(z)[1], 4 * failed_height)
        if not height.max() < 1e6 * (self.radius + abs(z).max()):
            raise unsolved(z[0])
        return self._descend(z, self.far_root(z + 1j * height), height, _FIRST_STEP_RATIO, slack)

    def polish(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        """One float root, carried to the precision of `ops`, which `expand` must work in."""
        for _ in range(_MAX_STEPS):
            f, slope, half_second, _ = self.expand(omega, z)
            step = quadratic_step(f, slope, half_second, ops.sqrt)
            omega = omega + step
            omega = omega.conjugate() if omega.imag < 0 else omega
            if abs(step) <= ops.epsilon**0.4 * (abs(omega) + self.floor):
                return omega
        raise unsolved(z)


def quadratic_step(f: Number, slope: Number, half_second: Number, sqrt: Any = np.sqrt) -> Number:
    """The nearer root of f + slope·h + half_second·h², which stays good at a square-root edge."""
    ratio = f / slope
    return -2 * ratio / (1 + sqrt(1 - 4 * ratio * half_second / slope))


def _step_size(f: Any, slope: Any, half_second: Any) -> Any:
    """Newton's step, where the second derivative does not cut it short. Takes magnitudes."""
    return np.fmin(f / slope, np.sqrt(f / half_second))


def unsolved(z: Number) -> AccuracyError:
    return AccuracyError(
        f"the law's equation could not be solved to full accuracy at z = {z}; "
        "move z slightly, or give it an imaginary part"
    )
