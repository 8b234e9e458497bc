"""ψ_jk for 1 < k < j at high order: the one series that can lose digits gets more of them."""

import math

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.spectra.psi import PsiSeries

_MAX_DOUBLINGS = 8


def may_cancel(j: int, k: int) -> bool:
    return j > 6 and 1 < k < j


def mixed_psi_precisely(
    ops: Arithmetic, population: Masses, kappa: Number, tau: Number, j: int, k: int
) -> Number:
    """Doubles the extra precision until two results agree to the arithmetic's own."""
    import mpmath

    mp = mpmath.mp.clone()
    lift = np.frompyfunc(mp.convert, 1, 1)
    lifted = Masses(lift(population.points), lift(population.masses))

    def converged(kappa: Number, tau: Number) -> Number:
        last = math.inf
        for doubling in range(_MAX_DOUBLINGS):
            mp.prec = ops.bits + (64 << doubling)
            value = PsiSeries(lifted, mp.convert(kappa), mp.convert(tau)).psi(j, k)
            if abs(value - last) <= ops.epsilon * abs(value):
                return ops.number(value)
            last = value
        raise AccuracyError(f"psi({j}, {k}) did not converge; lower the order")

    return np.vectorize(converged)(kappa, tau) if np.ndim(kappa) else converged(kappa, tau)
