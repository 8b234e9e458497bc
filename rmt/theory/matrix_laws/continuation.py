"""The physical root of a resolvent's equations, followed through the upper half plane.

It is analytic there, and no cell's determinant vanishes, so the path also carries the phase of
log det (M − z), which on the real axis is the cdf. The stability matrix certifies each end.
"""

from typing import Any, NamedTuple

import numpy as np

from rmt.theory.matrix_laws.equations import Equations
from rmt.theory.numerics.homotopy import unsolved

EPSILON = 2.0**-52
# In units of the root mean square eigenvalue.
_FAR = 1e6
# A real z is solved this far above the axis, relative to its size: a pivot may vanish on it.
_LIFT, _MIN_SIZE = 1e-28, 1e-15
_MAX_STEPS, _TRIAL_CORRECTIONS, _MAX_CORRECTIONS = 150, 4, 8
# Each step multiplies the distance that is left by a ratio: at first, at least and at most.
_FIRST_RATIO, _BOLD_RATIO, _CAREFUL_RATIO, _STALLED_RATIO = 0.2, 0.01, 0.4, 0.97
# At an edge the radius is known to the square root of the rounding.
_RADIUS_SLACK = 1e-6
# Of the bound on a root's relative error, which is some hundred times the error itself.
MAX_DOUBT = 1e-7
# Points × (cells + unknowns²) solved together.
_BLOCK = 200_000


class Points(NamedTuple):
    """Roots at z. `inverse` is of 1 − ∂F/∂u, and `size` is that of the terms that make each u."""

    z: Any
    u: Any
    size: Any
    inverse: Any
    slope: Any
    transform: Any
    determinants: Any
    coupling: Any
    phases: Any

    def at(self, index: Any) -> "Points":
        return Points(*(part[index] for part in self))

    def put(self, index: Any, other: "Points") -> None:
        for part, new in zip(self, other, strict=True):
            part[index] = new

    @property
    def doubt(self) -> Any:
        """A bound on the roots' relative error."""
        spread = (abs(self.inverse) @ self.size[..., None])[..., 0] / self.size
        # One unknown may pass through zero, but if all are small beside their terms they cancel.
        cancellation = 0.1 / (abs(self.u) / self.size).max(axis=-1, initial=1e-16)
        return EPSILON * spread.max(axis=-1, initial=1) * cancellation.clip(1, 1e6)


class Continuation:
    @np.errstate(all="ignore")
    def __init__(self, equations: Equations, scale: float) -> None:
        """`scale` is the root mean square eigenvalue."""
        self.equations, self.scale = equations, scale
        z = np.array([1j * _FAR * scale])
        u = equations.far_root(z)
        far = self._corrected(u, z)[0]
        # Far away, a cell's determinant is a real multiple of −z on M's own rows, and else real.
        leading = np.where(equations.is_own, -z, 1)
        far.phases[:] = np.angle(leading) + np.angle((far.determinants / leading) ** 2) / 2
        self._anchor = far
        self._anchor = self.solve(np.array([2j * scale]))

    def blocks(self, z: Any) -> list[Any]:
        width = len(self.equations.weights) + self.equations.size**2
        return np.array_split(z, 1 + len(z) * width // _BLOCK)

    def angle(self, points: Points) -> Any:
        """Im E log(z − X), which is π times the mass above a real z."""
        return np.pi + points.phases @ self.equations.weights + points.coupling.imag

    def solve(self, z: Any) -> Points:
        """For a one-dimensional z with Im z ≥ 0."""
        points, is_found = self.attempt(z)
        if not is_found.all():
            raise unsolved(z[~is_found][0])
        return points

    @np.errstate(all="ignore")
    def attempt(self, z: Any, starts: Points | None = None) -> tuple[Points, Any]:
        """The roots, and where they were found."""
        z = z.real + 1j * np.maximum(z.imag, _LIFT * (abs(z.real) + _MIN_SIZE * self.scale))
        starts = starts or self._anchor.at(np.zeros(len(z), int))
        points, is_found = self._followed(starts.at(np.arange(len(z))), z, _BOLD_RATIO)
        if len(again := np.flatnonzero(~is_found)):
            retried, is_found[again] = self._followed(starts.at(again), z[again], _CAREFUL_RATIO)
            points.put(again, retried)
        return points, is_found

    def _followed(self, points: Points, targets: Any, least_ratio: float) -> tuple[Points, Any]:
        ratios = np.full(len(targets), max(_FIRST_RATIO, least_ratio))
        powers, may_land = np.ones(points.u.shape), np.ones(len(targets), bool)
        for _ in range(_MAX_STEPS):
            index = np.flatnonzero((points.z != targets) & (ratios < _STALLED_RATIO))
            if not len(index):
                break
            old, target, ratio = points.at(index), targets[index], ratios[index]
            # A far target is approached by first rising as high as it is far.
            rises = abs(target) > 2 * abs(old.z) + 2 * self.scale
            centre = np.where(rises, 0, target)
            lever = (old.z - centre)[:, None] * old.slope
            change = (abs(lever) / (abs(old.u) + 1e-3 * old.size)).max(axis=-1, initial=0)
            is_near = abs(old.z - target) < 2 * target.imag
            is_linear = (powers[index] > 0.7).all(axis=-1)
            is_smooth = change < np.where(is_linear, 0.03, 1e-7) / least_ratio**0.5
            lands = ~rises & may_land[index] & (is_near | is_smooth)
            z = np.where(
                rises,
                1j * np.minimum(abs(old.z) / ratio, abs(target)),
                target + np.where(lands, 0, ratio) * (old.z - target),
            )
            # u is a + b·distance^power: 1 at most points, ½ at an edge and −1 at an atom.
            shrink = ((z - centre) / (old.z - centre))[:, None]
            power = np.where(lands[:, None], 1, powers[index])
            guess = old.u + lever * (shrink**power - 1) / power
            new, is_good = self._corrected(guess, z)

            turns = np.angle(new.determinants / old.determinants)
            new.phases[:] = old.phases + turns
            noise = np.minimum(10 * new.doubt, 0.3)
            is_good &= (abs(turns) < 1.5).all(axis=-1)
            is_good &= new.transform.imag >= -noise * (abs(new.transform) + 1 / self.scale)
            points.put(index[is_good], new.at(is_good))
            seen = 1 + np.log(abs(new.slope / old.slope)) / np.log(abs(shrink))
            seen = np.round(6 * np.nan_to_num(seen, nan=1).clip(-4, 4)) / 6 + 1e-9
            powers[index[is_good]] = seen[is_good]
            slower = np.where(lands, ratio, np.sqrt(ratio))
            ratios[index] = np.where(is_good, np.maximum(ratio**1.5, least_ratio), slower)
            may_land[index] = is_good | ~lands & may_land[index]
        is_stable = self.equations.radius(points.u, points.z) < 1 + _RADIUS_SLACK
        # The radius cancels faster than the root. Such points serve only to locate an atom or edge.
        is_stable |= points.doubt > MAX_DOUBT
        return points, (points.z == targets) & is_stable

    def _corrected(self, u: Any, z: Any) -> tuple[Points, Any]:
        """Newton's method, which must contract fast and reach the rounding.

        Near a root it works in logarithms, which straighten the power laws at a hard edge.
        """
        equations, identity = self.equations, np.eye(u.shape[1])
        size, guess = equations.rounding(u, z) + 1e-300, u
        lengths, was_settled = [np.full(len(z), np.inf)], np.zeros(len(z), bool)
        for count in range(1, _MAX_CORRECTIONS + 1):
            images, slopes, at = equations.linearised(u, z)
            gap = images - u
            if count == _TRIAL_CORRECTIONS and (abs(u - guess) > 0.3 * abs(u)).any():
                size = equations.rounding(u, z) + 1e-300
            is_curved = (abs(gap) < 0.5 * abs(u)) & (abs(gap) > 1e-12 * abs(u))
            ratio = np.where(is_curved, images / u, 1)
            inverse = _inverted(identity - slopes / ratio[..., None], size)
            step = (inverse @ np.where(is_curved, u * np.log(ratio), gap)[..., None])[..., 0]
            lengths.append((abs(step) / size).max(axis=-1, initial=0))
            is_settled = (abs(gap) <= 2 * EPSILON * size).all(axis=-1)
            if count <= _TRIAL_CORRECTIONS:
                is_on_track = is_settled | (lengths[-1] < 0.02 * lengths[1])
            is_lost = ~is_on_track & (count >= _TRIAL_CORRECTIONS)
            # One more step leaves a real root no imaginary part but its lift's.
            is_final = is_settled & (was_settled | (z.imag > 1e-20 * abs(z)))
            # The bound on the rounding may be generous, so steps that still shrink are taken.
            shrinks = lengths[-1] < 0.3 * lengths[-2]
            is_final &= ~(shrinks & (abs(step) > 1e-11 * abs(u)).any(axis=-1))
            if (is_final | is_lost).all() or count == _MAX_CORRECTIONS:
                break
            # Where the Jacobian is singular, a step on rounding error alone is a leap.
            step[is_settled & ~(shrinks & (lengths[-1] < 1e-3) | (lengths[-1] < 1e-11))] = 0
            is_short = (abs(step) < abs(u)) & (abs(step) > 1e-12 * abs(u))
            u, was_settled = np.where(is_short, u * np.exp(step / u), u + step), is_settled
        is_good = is_on_track & is_settled
        reading = equations.reading(at, inverse)
        is_good &= np.isfinite(size).all(axis=-1) & np.isfinite(reading.transform)
        phases = np.zeros(reading.determinants.shape)
        return Points(z, u, size, inverse, *reading, phases), is_good


def _inverted(matrices: Any, size: Any) -> Any:
    """In each unknown's own units, and never singular, so that one point cannot stop the others."""
    units = size[:, None, :] / size[:, :, None]
    balanced = np.where(matrices == 0, 0, matrices * units)
    is_regular = np.isfinite(np.linalg.slogdet(balanced)[1])
    balanced[~is_regular] = EPSILON * np.eye(size.shape[1])
    inverse = np.linalg.inv(balanced)
    return np.where(inverse == 0, 0, inverse / units)
