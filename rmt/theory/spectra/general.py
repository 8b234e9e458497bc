"""The limiting spectrum when Σ has several distinct positive eigenvalues."""

from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import require_size
from rmt._common.domains import LARGEST, SMALLEST
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.homotopy import Homotopy
from rmt.theory.numerics.support import refuse_on_support
from rmt.theory.spectra.edges import Gaps, find_gaps, refine_gaps
from rmt.theory.spectra.limit import LimitSpectrum
from rmt.theory.spectra.silverstein import Silverstein

# Eigenvalues times the gaps that may be open: about a minute's work.
MAX_EDGE_WORK = 4 * 10**9


class GeneralSpectrum(LimitSpectrum):
    @cached_property
    def _real_equation(self) -> Silverstein:
        return self.equation.compressed(2)

    @cached_property
    def _in_floats(self) -> "GeneralSpectrum":
        return GeneralSpectrum(FLOATS, self.population.in_floats())

    def effective_penalty(self, lam: Number) -> Number:
        ops = self.ops
        is_own_root = (lam == ops.inf) | ((lam == 0) & (self.row_nullity >= 0))
        regular = ops.where(is_own_root, lambda: lam**0, lambda: lam)
        return ops.where(is_own_root, lambda: lam, lambda: self._solve(regular))

    def _solve(self, lam: Number) -> Number:
        if self.ops.kind == Kind.FLOAT:
            start = self._real_equation.guess(lam)
        else:
            near = np.float64(min(max(lam, SMALLEST), LARGEST))
            start = max(1, lam / LARGEST) * self.ops.number(self._in_floats._solve(near))
        return self._real_equation.refine(self.ops, lam, start)

    def continued_penalty(self, lam: Number) -> Number:
        ops = self.ops
        if self.has_hard_edge:
            refuse_on_support(-lam, lam == 0)
        is_real = not (np.iscomplexobj(lam) or hasattr(lam, "_mpc_"))
        if np.all(lam.imag == 0) and np.all(lam.real >= 0):
            width = self._real_equation.masses.size
            return ops.blockwise(self.effective_penalty, width, lam.real) + lam * 0
        kappa = -self._root(-lam)
        refuse_on_support(-lam, (lam.imag == 0) & (kappa.imag != 0))
        return kappa.real if is_real else kappa

    @cached_property
    def _bound(self) -> float:
        """No eigenvalue is larger."""
        s, m = self.masses.points.astype(float), self.masses.masses.astype(float)
        return m @ s + s[-1] + 2 * np.sqrt(m @ (s * s))

    @cached_property
    def _homotopy(self) -> Homotopy:
        mean = float(self.masses.masses @ self.masses.points)

        def expand(w: Number, z: Number) -> tuple[Number, Number, Number, Number]:
            image, slope, half_second = self.curve(w)
            return image - z, slope, half_second, -1

        # The narrowest bulk is √m wide, relative to where it is.
        tolerance = min(max(1e-4 * float(self.masses.masses.min()) ** 0.5, 1e-13), 1e-8)
        radius = self._bound - mean
        return Homotopy(expand, lambda z: z - mean, radius, tolerance, cost=self.masses.size)

    def _root(self, z: Number) -> Number:
        """w = −κ anywhere; on the support, its limit from above."""
        if self.ops.kind == Kind.MPMATH:
            if z.imag < 0:
                return self._root(z.conjugate()).conjugate()
            start = complex(self._in_floats._root(np.complex128(z)))
            start = self.ops.number(start if start.imag or z.imag else start.real)
            root = self._homotopy.polish(self.ops, start, z)
            # Just past an edge, the float root may have left a trace of an imaginary part.
            return root if z.imag or root.imag > self.ops.epsilon * abs(root) else root.real
        flat = np.ravel(z)
        is_own_root = (flat == 0) & (self.row_nullity >= 0)
        roots = self._homotopy.solve(flat.real + 1j * (abs(flat.imag) + is_own_root))
        roots.imag[flat.imag < 0] *= -1
        roots[is_own_root] = 0
        return roots.reshape(np.shape(z))[()]

    def _root_at(self, x: Number) -> tuple[Number, Number]:
        """x moved to where the density and cdf are the same, and its root."""
        self.ops.require_numerical("this law's density")
        ceiling = self.ops.number(2 * self._bound)
        inside = self.ops.where((x > 1e-200) & (x < ceiling), lambda: x, lambda: x**0 * ceiling)
        return inside, self._root(inside)

    def density(self, x: Number, share: Number) -> Number:
        w = self._root_at(x)[1]
        return share / self.ops.pi * w.imag / abs(w) ** 2

    def mass_below(self, x: Number) -> Number:
        return self.mass_and_density(x)[0]

    def mass_and_density(self, x: Number) -> tuple[Number, Number]:
        ops, (inside, w) = self.ops, self._root_at(x)
        mass = min(self.masses.masses.sum(), 1) - self._angle_at(w, inside) / ops.pi
        return ops.where(x > 1e-200, lambda: mass, lambda: 0 * mass), w.imag / abs(w) ** 2 / ops.pi

    @cached_property
    def gaps(self) -> Gaps:
        self.ops.require_numerical("this law's edges")
        if self.ops.kind == Kind.MPMATH:
            return refine_gaps(self.ops, self.curve, self._in_floats.gaps)
        around, starts = self._gap_candidates()
        work = len(around) * self.masses.size
        require_size("the number of eigenvalues times possible gaps", work, MAX_EDGE_WORK)
        if self.has_hard_edge:
            starts[0, 1] = 0
        return find_gaps(self.ops, self.curve, around, starts)

    @cached_property
    def last_edge(self) -> Number:
        around, starts = self._gap_candidates()
        return find_gaps(self.ops, self.curve, around[-1:], starts[-1:]).z[0, 0]

    def _gap_candidates(self) -> tuple[Any, Any]:
        s = self.masses.points
        reach = s * np.maximum(np.sqrt(self.masses.masses), 1e-15)
        around = np.column_stack([np.append(-np.inf, s), np.append(s, np.inf)])
        starts = around + np.column_stack([np.append(0, reach), -np.append(reach, 0)])
        if starts[0, 1] == 0:  # 0 would be taken as final
            starts[0, 1] = s[0] / 2
        # The two neighbours alone keep φ above 1 in most gaps of a long population.
        pull = np.cbrt(reach) ** 2
        may_open = np.concatenate([[True], (pull[:-1] + pull[1:]) ** 1.5 < np.diff(s), [True]])
        return around[may_open], starts[may_open]
