"""The integrals ψ_jk of a sample-covariance law, as coefficients of power series.

theory/psi.md derives each series, and says why it keeps its digits.
The population's masses are those of ratio · H.
"""

from rmt.theory.arithmetic.base import Number
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.series import Series, product_term, quotient


def moment_series(population: Masses, s: Number, terms: int) -> tuple[Series, Series]:
    """ω(ξ) = Σ ξ^(n+1) ∫xⁿ dF up to ξ^terms, and 1/(1 − sω) for each atom."""
    omega: Series = [0, 1]
    inflation: Series = [1, s]
    means = [population.integrate(s)]
    for n in range(2, terms + 1):
        omega.append(product_term(omega, means, n - 1, first=1))
        means.append(population.integrate(s * inflation[-1]))
        inflation.append(s * product_term(omega, inflation, n, first=1))
    return omega, inflation


class PsiSeries:
    """Series about one penalty λ, whose effective penalty is κ = 1/v(−λ) and τ = λ/κ."""

    def __init__(self, population: Masses, kappa: Number, tau: Number) -> None:
        self.population, self.integrate = population, population.integrate
        self.s = population.broadcast(kappa)
        self.kappa, self.tau = kappa, tau
        self.inverse = 1 / (self.s + kappa)
        self.u = self.s * self.inverse

    def _slope(self) -> tuple[Number, Number]:
        """uw for each atom, where w = 1 − u, and dλ/dκ = τ + Σ uw."""
        uw = self.u * self.inverse * self.kappa
        return uw, self.tau + self.integrate(uw)

    def _lowered(self, terms: int) -> tuple[Series, Series, Series]:
        """In δ, where λ falls by δ: κ's fall Δ, W = (s + κ)/(s + κ − Δ), and ΔW."""
        fall: Series = [0]
        growth: Series = [1]
        scaled: Series = [0]
        if terms > 1:
            slope, squared = self._slope()[1], self.u * self.u
        for n in range(1, terms):
            known = product_term(fall, growth, n, first=1)
            fall.append((self.integrate(squared * known) if n > 1 else 1) / slope)
            scaled.append(known + fall[n])
            growth.append(self.inverse * scaled[n])
        return fall, growth, scaled

    def _raised(self, terms: int) -> tuple[Series, Series, Series]:
        """In y, where λ rises to λ/(1 − y) and κ to κ/(1 − e).

        Returns U = 1/(1 − ue), eU, and α = 1 − (1 − y)U.
        """
        u, (uw, slope) = self.u, self._slope()
        rise: Series = [0]
        growth: Series = [1]
        scaled: Series = [0]
        alpha: Series = [0]
        lag = (self.integrate(uw) + self.tau * self.kappa * self.inverse) / slope
        for n in range(1, terms):
            known = product_term(rise, alpha, n, first=1)
            rise.append((self.integrate(uw * known) if n > 1 else self.tau) / slope)
            later = product_term(rise, growth, n, first=2)
            alpha.append(lag * growth[-1] - u * later)
            scaled.append(rise[1] * growth[-1] + later)
            growth.append(u * scaled[n])
        return growth, scaled, alpha

    def companion_resolvents(self, power: int) -> Series:
        """∫ dF/(x + λ)^k up to k = power, from v = 1/(κ − Δ)."""
        fall = self._lowered(power)[0]
        return quotient([[1] + [0] * (power - 1)], self.kappa, [fall])[0]

    def resolvents(self, power: int) -> Series:
        """ratio · ∫ dG/(x + λ)^k up to k = power, from Σ 1/(s + κ) over τ."""
        growth = self._lowered(power)[1]
        top = [self.integrate(self.inverse * g) for g in growth]
        falling = [0] + [self.integrate(self.u * g) for g in growth[1:]]
        return quotient([top], self.tau, [falling])[0]

    def psi(self, j: int, k: int) -> Number:
        return self._mixed(k, j - k) if k < j else self._polynomial(j, k - j)

    def _mixed(self, a: int, b: int) -> Number:
        """∫ h^a / (x + λ)^b dF, where h = x/(x + λ)."""
        raised, _, alphas = self._raised(a)
        _, lowered, scaled = self._lowered(b)
        uw, slope = self._slope()
        weight = self.u * self.inverse
        top = [[self.integrate(row * W) for W in lowered] for row in (weight * U for U in raised)]
        # Σ uw (1 − α)(1 − β) with β = uΔW/κ.
        betas = [self.u * term / self.kappa for term in scaled[1:]]
        falling = [[0] + [self.integrate(uw * beta) for beta in betas]]
        for row in (uw * alpha for alpha in alphas[1:]):
            falling.append([self.integrate(row)] + [-self.integrate(row * beta) for beta in betas])
        return quotient(top, slope, falling)[-1][-1]

    def _polynomial(self, a: int, n: int) -> Number:
        """∫ h^a xⁿ dF."""
        raised, scaled, _ = self._raised(a)
        inflation = moment_series(self.population, self.s, n)[1][: n + 1]
        top = [[self.integrate(row * S) for S in inflation] for row in (self.u * U for U in raised)]
        falling = [[0] + [self.kappa * term for term in row[:-1]] for row in top]
        uw = self._slope()[0]
        gain = [1] + [self.integrate(uw * term) / self.tau for term in scaled[1:]]
        return product_term(gain, [row[-1] for row in quotient(top, 1, falling)], a - 1)
