"""The physical root of a system: the one at which its stability matrix contracts.

Two such roots would differ by a fixed point of a contraction, so there is at most one. That lets
any search be tried, and its result be certified.
"""

import math
from typing import Any

import numpy as np

from rmt.theory.cavity.evaluation import Evaluation
from rmt.theory.cavity.expression import Atom, Expression, atoms_in
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Shift, System, Unknown

_TOLERANCE = 1e-10
# Closer to 1 than this, the spectral radius cannot be told from an edge of the spectrum.
_MARGIN = 1e-10
_MAX_LOG_STEP = 4
# The path's shifts have the size 10^level.
_FIRST_LEVEL, _LAST_LEVEL, _SHORTEST_STEP, _MAX_STEPS = 40.0, -60.0, 1e-2, 120
# Newton's method on a float64 Jacobian gains at least this many digits a step.
_DIGITS_A_STEP = 11


class FixedPoint:
    """Roots have the setting's shape and a last axis of unknowns. They are NaN if not found."""

    def __init__(self, system: System, evaluation: Evaluation) -> None:
        self._system, self._at = system, evaluation
        self._size = len(system.equations)
        self._unknowns = [system.graph.node(Unknown, i) for i in range(self._size)]
        self._shifts = [system.graph.node(Shift, i) for i in range(system.shifts)]
        self._for_newton = _steps([*system.equations, *(entry for _, _, entry in system.jacobian)])
        self._for_images = _steps(list(system.equations))
        known = set(self._for_newton)
        steps = _steps([entry for _, _, entry in system.stability])
        self._for_stability = [step for step in steps if step not in known]
        self._unshifted = [evaluation.numbers.constant(0)] * system.shifts

    def search(self, start: Any = None) -> tuple[Any, Any]:
        """In floats: the roots, and where they were found."""
        if start is None:
            start = self._iterated([np.float64(1)] * self._system.shifts, 2 * len(self._shifts))
        roots, found = self._newton(start, self._unshifted, 30)
        # A matrix that is not symmetric may have eigenvalues on the imaginary axis.
        for direction in (1j, 1 + 0j, -1 + 0j):
            if found.all():
                break
            followed, reached = self._from_infinity(~found, direction)
            followed = followed if np.iscomplexobj(roots) else followed.real
            roots, found = np.where(found[..., None], roots, followed), found | reached
        return np.where(found[..., None], roots, np.nan), found

    def refined(self, roots: Any) -> tuple[Any, Any, Any]:
        """From float roots: those at the working precision, their errors, and their stability."""
        at, numbers = self._at, self._at.numbers
        scale, u = np.where(abs(roots) > 0, abs(roots), 1), numbers.numbers(roots)
        self._place(u, self._unshifted)
        at.update(self._for_newton)
        slopes = (
            at.matrix(self._system.jacobian, self._size) * scale[..., None, :] / scale[..., None]
        )
        inverse = (
            np.linalg.inv(self._identity_less(slopes)) * scale[..., None] / scale[..., None, :]
        )
        chord, is_stable = numbers.numbers(inverse), self._is_stable()
        for _ in range(math.ceil((numbers.digits - 15) / _DIGITS_A_STEP)):
            u = u + (chord * (self._images(u.dtype) - u)[..., None, :]).sum(axis=-1)
            self._place(u, self._unshifted)
            at.update(self._for_images)
        rounding = self._rounding()
        residual = (self._images(u.dtype) - u) / numbers.ulp
        misfit = abs(numbers.to_floats(residual)) + rounding
        return u, (abs(inverse) * misfit[..., None, :]).sum(axis=-1), is_stable

    def _place(self, u: Any, shifts: list[Any]) -> None:
        self._at.values.update(zip(self._unknowns, np.moveaxis(u, -1, 0), strict=True))
        self._at.values.update(zip(self._shifts, shifts, strict=True))

    def _images(self, dtype: Any = None) -> Any:
        return self._at.vector(list(map(self._at.value, self._system.equations)), dtype)

    def _rounding(self) -> Any:
        """The error of the equations' right sides at the values in place."""
        for atom in (*self._unknowns, *self._shifts):
            self._at.put(atom, self._at.values[atom], 0)
        for atom in self._for_images:
            self._at.add(atom)
        return self._at.vector(list(map(self._at.error, self._system.equations)))

    def _is_stable(self) -> Any:
        self._at.update(self._for_stability)
        entries = self._system.stability
        matrix = self._at.matrix(entries, max((max(e[:2]) + 1 for e in entries), default=1))
        is_finite = np.isfinite(matrix).all(axis=(-1, -2))
        try:
            radius = abs(np.linalg.eigvals(np.where(is_finite[..., None, None], matrix, 0))).max(-1)
        except np.linalg.LinAlgError:
            # A trial that ran away has entries of wildly different sizes.
            return np.zeros_like(is_finite)
        return is_finite & (radius < 1 - _MARGIN)

    def _identity_less(self, slopes: Any) -> Any:
        """Never exactly singular, so that one point cannot stop the others."""
        return (1 + 2e-16 * math.pi) * np.eye(self._size) - np.where(np.isfinite(slopes), slopes, 0)

    def _iterated(self, shifts: list[Any], rounds: int) -> Any:
        u = np.zeros((*self._at.shape, self._size))
        for _ in range(rounds):
            self._place(u, shifts)
            self._at.update(self._for_images)
            u = self._images()
        return u

    def _newton(
        self, u: Any, shifts: list[Any], rounds: int, wanted: Any = True
    ) -> tuple[Any, Any]:
        """In the logarithms of the unknowns, which may differ by many orders of magnitude."""
        was_close = np.zeros(self._at.shape, bool)
        for left in reversed(range(rounds)):
            self._place(u, shifts)
            self._at.update(self._for_newton)
            image = self._images()
            gap = abs(image - u)
            is_close = (gap <= _TOLERANCE * abs(image)).all(axis=-1)
            is_lost = ~np.isfinite(gap).all(axis=-1)
            if not left or (is_close & was_close | is_lost | ~np.asarray(wanted)).all():
                break
            was_close, ratio = is_close, image / u
            is_usable = (ratio.real > 0) & np.isfinite(ratio)
            residual = np.log(np.where(is_usable, ratio, 1))
            slopes = (
                self._at.matrix(self._system.jacobian, self._size)
                * u[..., None, :]
                / image[..., None]
            )
            step = (
                np.linalg.solve(self._identity_less(slopes), residual[..., None])[..., 0] - residual
            )
            length = abs(step).max(axis=-1, keepdims=True, initial=_MAX_LOG_STEP)
            u = image * np.exp(step * (_MAX_LOG_STEP / length))
        if not is_close.all():
            # An unknown that is zero by cancellation settles only to its rounding error, which
            # it passes on to the others.
            noise = 10 * self._at.numbers.epsilon * self._rounding()
            reach = abs(self._at.matrix(self._system.jacobian, self._size))
            for _ in range(2):
                noise = noise + (reach @ noise[..., None])[..., 0]
            is_close |= ((gap <= _TOLERANCE * abs(image) + noise) & np.isfinite(noise)).all(axis=-1)
        return u, is_close & self._is_stable()

    def _from_infinity(self, wanted: Any, direction: complex) -> tuple[Any, Any]:
        """Follows (M + τ)⁻¹ to τ = 0. For a symmetric M, the direction i meets no singularity."""
        count = len(self._shifts)
        far = np.complex128(direction * 10**_FIRST_LEVEL)
        u = self._iterated([far] * count, self._size + 2)
        for stage in range(count):
            level, step = np.full(self._at.shape, _FIRST_LEVEL), np.ones(self._at.shape)
            trend = np.zeros_like(u)
            for _ in range(_MAX_STEPS):
                if not (
                    is_moving := wanted & (level > _LAST_LEVEL) & (step > _SHORTEST_STEP)
                ).any():
                    break
                target = np.maximum(level - step, _LAST_LEVEL)
                shift = np.where(target > _LAST_LEVEL, direction * 10**target, 0)
                shifts = [np.float64(0)] * stage + [shift] + [far] * (count - stage - 1)
                distance = (level - target)[..., None]
                trial, is_found = self._newton(u * np.exp(trend * distance), shifts, 8, is_moving)
                moves = is_moving & is_found
                rate = np.log(abs(trial / u)) / distance
                trend = np.where(moves[..., None] & np.isfinite(rate), rate, trend)
                u, level = np.where(moves[..., None], trial, u), np.where(moves, target, level)
                step = np.where(moves, 2 * step, np.where(is_moving, distance[..., 0] / 3, step))
            wanted = wanted & (level == _LAST_LEVEL)
        return u, wanted


def _steps(expressions: list[Expression]) -> list[Atom]:
    """The atoms that change with the unknowns, in order."""

    def is_step(atom: Atom) -> bool:
        return atom.is_open and not isinstance(atom, Unknown | Shift)

    return reachable((atom for atom in atoms_in(expressions) if is_step(atom)), is_step)
