"""Averages over F of the rational functions of x that a ridge fit's error is made of.

Two frames offer the same functions. One holds their values at nodes. The other holds polynomials
in one variable whose moments are known, which needs no density. theory/risk.md has the algebra.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, repeat, zip_longest
from typing import Any

from rmt.theory.arithmetic.base import Kind, Lazy, Number
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.series import Series, product, quotient
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.limit import LimitSpectrum

# The variance of an estimate is an average of products of this many factors.
DEGREE = 6


class Polynomial:
    __array_ufunc__ = None  # so that an array on the left defers to this class

    def __init__(self, *terms: Number) -> None:
        self.terms = list(terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial(*(a + b for a, b in zip_longest(self.terms, other.terms, fillvalue=0)))

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial(*(a - b for a, b in zip_longest(self.terms, other.terms, fillvalue=0)))

    def __mul__(self, other: Any) -> "Polynomial":
        if not isinstance(other, Polynomial):
            return Polynomial(*(term * other for term in self.terms))
        count = len(self.terms) + len(other.terms) - 1
        return Polynomial(*product(self.terms, other.terms, count))


@dataclass(frozen=True)
class Stage:
    """The shares of a vector that one ridge fit leaves and fits, as functions of the eigenvalue x.

    `residual` ∝ λ/(x + λ) and `fitted` ∝ x/(x + λ) are scaled to average 1. `tau` is the average
    of λ/(x + λ), and `mean` that of x · `residual`, which equals `mean` · `fitted`.
    `fit` is 1 − `tau`, found without the subtraction.
    """

    residual: Any
    fitted: Any
    mean: Number
    tau: Number
    fit: Number


@dataclass(frozen=True)
class Frame:
    one: Any
    outcome: Stage
    treatment: Stage
    average: Callable[[Any], Number]
    # The sum of the sizes of the terms in an average, which shows how much has cancelled.
    absolute_sum: Callable[[Any], Number]


def node_frame(spectrum: Spectrum, nodes: Masses, lam: Number, mu: Number = None) -> Frame:
    ops, x, integrate = spectrum.ops, nodes.broadcast(lam), nodes.integrate

    def stage(lam: Number) -> Stage:
        def by_penalty(zero: Lazy, finite: Lazy, infinite: Any) -> Any:
            values = ops.where(
                lam == ops.inf, lambda: infinite, lambda: ops.where(lam == 0, zero, finite)
            )
            return values / integrate(values)

        def unpenalised() -> Any:
            return (x == 0) * 1 if spectrum.row_nullity > 0 else 1 / x

        residual = by_penalty(unpenalised, lambda: 1 / (x + lam), x * 0 + 1)
        fitted = by_penalty(lambda: (x != 0) * 1, lambda: x / (x + lam), x)
        mean = integrate(residual * x)
        tau = ops.where(
            lam == 0,
            lambda: ops.clip(spectrum.row_nullity, 0, 1),
            lambda: 1 / (1 + mean / lam),
        )
        fit = ops.where(lam == 0, lambda: integrate((x != 0) * 1), lambda: mean / (mean + lam))
        return Stage(residual, fitted, mean, tau, fit)

    outcome = stage(lam)
    return Frame(x * 0 + 1, outcome, outcome if mu is None else stage(mu), integrate, integrate)


def moment_frame(spectrum: LimitSpectrum, lam: Number) -> Frame:
    """Polynomials in d, the residual share t = λ/(x + λ) less its mean τ, over τ(1 − τ)."""
    ops, masses = spectrum.ops, spectrum.compressed(DEGREE)
    kappa = spectrum.as_dummy(spectrum.effective_penalty(lam))
    s, tau = masses.broadcast(lam), spectrum.tau(lam, kappa)
    by_kappa = partial(ops.where, kappa == ops.inf)
    # u = s/(s + κ), times κ where κ is infinite.
    u = by_kappa(lambda: s + 0 * tau, lambda: s / (s + kappa))
    size = masses.integrate(u)
    fit, mean = by_kappa(lambda: 0, lambda: size), by_kappa(lambda: size, lambda: size * kappa)
    slope = tau + by_kappa(lambda: 0, lambda: masses.integrate(u / (s + kappa)) * kappa)
    share = 1 / masses.masses[0] if masses.size == 1 else u / size
    powers = list(accumulate(repeat(share, DEGREE), operator.mul))[1:]
    q = [masses.integrate(power) for power in powers]
    moments = _central_moments([-term if k % 2 else term for k, term in enumerate(q)], fit, slope)
    # The moments cancel within themselves too, which the same series without signs shows.
    sizes = _central_moments(q, fit, slope) if ops.kind == Kind.FLOAT else moments

    def parts(f: Polynomial, moments: Series) -> list[Number]:
        return [f.terms[0], *(c * m for c, m in zip(f.terms[2:], moments, strict=False))]

    stage = Stage(Polynomial(1, fit), Polynomial(1, -tau), mean, tau, fit)
    return Frame(
        Polynomial(1),
        stage,
        stage,
        average=lambda f: reduce(operator.add, parts(f, moments)),
        absolute_sum=lambda f: reduce(operator.add, map(abs, parts(f, sizes))),
    )


def _central_moments(p: Series, fit: Number, slope: Number) -> Series:
    """E d², E d³, ..., from p = ⟨(−u/⟨u⟩)^k⟩ for k ≥ 2, fit = ⟨u⟩ and slope = 1 − ⟨u²⟩."""
    h = product([fit, 1], p, len(p))
    gain = [1, *h[:-1]]
    step = quotient([gain], slope, [[0, *(fit * term for term in h[1:])]])[0]
    rest, moments = product(p, gain, len(p)), []
    while rest:
        first, *rest = product(rest, step, len(rest))
        moments.append(first)
    return moments
