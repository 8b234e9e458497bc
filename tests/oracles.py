"""The paper's formulas as printed, in very high precision. Nothing here imports rmt."""

from fractions import Fraction
from functools import cache

import mpmath

mp = mpmath.mp.clone()
mp.dps = 400


def precise(value):
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return mp.mpf(value)


class Printed:
    """Subclasses give ψ_j0; the rest is the paper's recursion and its two bias formulas."""

    def __init__(self, ratio, lam):
        self.ratio, self.lam = precise(ratio), precise(lam)
        self.psi = cache(self._psi)

    def _psi(self, j, k):
        if j == 0:
            return self.moment(k) if k else mp.mpf(1)
        if k == 0:
            return self.resolvent(j)
        return self.psi(j - 1, k - 1) - self.lam * self.psi(j, k - 1)

    def naive(self, eta):
        v = (1 - self.ratio * (1 - self.lam * self.psi(1, 0))) / self.lam
        return (1 - self.lam * v) / (1 - (self.lam - eta) * v)

    def zprior(self, eta):
        psi, r, lam = self.psi, self.ratio, self.lam
        cross, norm = psi(2, 1) + psi(2, 2) / eta, psi(3, 2) + psi(3, 3) / eta
        top = lam * (psi(1, 1) / eta - psi(2, 2) / eta * cross / norm)
        return top / ((1 - r) / r + lam * (psi(1, 0) + psi(1, 1) / eta - cross**2 / norm))


class PrintedEmpirical(Printed):
    def __init__(self, eigenvalues, n, lam):
        super().__init__(Fraction(len(eigenvalues), n), lam)
        self.points = [precise(x) for x in eigenvalues]

    def moment(self, k):
        return mp.fsum(x**k for x in self.points) / len(self.points)

    def resolvent(self, j):
        return mp.fsum((x + self.lam) ** -j for x in self.points) / len(self.points)


class PrintedLimit(Printed):
    """Derivatives and moments of F by Lagrange inversion of λ(v) = 1/v − r ∫ s/(1 + sv) dH."""

    def __init__(self, ratio, population, lam, weights=None):
        super().__init__(ratio, lam)
        weights = [precise(w) for w in ([1] * len(population) if weights is None else weights)]
        share = self.ratio / mp.fsum(weights)
        self.atoms = [(precise(s), w * share) for s, w in zip(population, weights, strict=True)]
        self.v = self._root()

    def _root(self):
        def excess(v):
            return self.lam * v + mp.fsum(m * s * v / (1 + s * v) for s, m in self.atoms) - 1

        low, high = mp.mpf("1e-80"), 1 / self.lam
        for _ in range(14):
            middle = mp.sqrt(low * high)
            low, high = (middle, high) if excess(middle) < 0 else (low, middle)
        for _ in range(12):
            low -= excess(low) / (
                self.lam + mp.fsum(m * s / (1 + s * low) ** 2 for s, m in self.atoms)
            )
        assert abs(excess(low)) < mp.mpf("1e-390")
        return low

    def resolvent(self, j):
        v, n = self.v, j - 1
        if n:
            # The fall of λ, over the rise t of v, as a series in t.
            slopes = [
                (-1) ** i
                * (v ** -(i + 2) - mp.fsum(m * (s / (1 + s * v)) ** (i + 2) for s, m in self.atoms))
                for i in range(n)
            ]
            v = series_power(slopes, -n)[n - 1] / n
        return (v - (1 - self.ratio) / self.lam**j) / self.ratio

    def moment(self, k):
        cumulants = [1] + [mp.fsum(m * s**i for s, m in self.atoms) for i in range(1, k + 1)]
        return series_power(cumulants, k + 1)[k] / (k + 1) / self.ratio


def series_power(series, exponent):
    result = [mp.mpf(series[0]) ** exponent]
    for n in range(1, len(series)):
        terms = ((exponent * i - n + i) * series[i] * result[n - i] for i in range(1, n + 1))
        result.append(mp.fsum(terms) / (n * series[0]))
    return result


def two_stage_bias(integral, lam, mu, eta):
    """The Z-prior's bias as a weighted regression; `integral(f)` is ∫ f dF."""

    def inner(f, g):
        return integral(lambda x: f(x) * g(x) * (x + eta) / (x + lam))

    def one(x):
        return 1

    def fitted(x):
        return x / (x + mu)

    def ideal(x):
        return x / (x + eta)

    top = inner(ideal, one) * inner(fitted, fitted) - inner(ideal, fitted) * inner(fitted, one)
    return top / (inner(one, one) * inner(fitted, fitted) - inner(fitted, one) ** 2)
