"""Formulas for any population H, in a few integrals over it. theory/integrals.md derives them."""

import math
from collections.abc import Iterable
from typing import Any

import sympy
from sympy.utilities.iterables import partitions

from rmt._common.variants import Target, Variant
from rmt.symbolic.named_terms import Family, NamedLaw
from rmt.symbolic.notation import V_TREATMENT, V
from rmt.symbolic.statement import Formula
from rmt.theory.arithmetic.base import Number
from rmt.theory.ridge.averages import DEGREE
from rmt.theory.ridge.outcome_model import OutcomeModel


class Integrals:
    """Writes one formula. H has these `atoms`, or is left abstract. `taken` names are avoided."""

    def __init__(
        self, ratio: Number, lam: Number, atoms: Iterable[Any], taken: Iterable[Number]
    ) -> None:
        self.ratio, self.lam = ratio, lam
        self._taken = {part for symbol in taken for part in symbol.name.split("_")}
        self._definitions: dict[Number, Number] = {}
        j, k, s, self.y = map(self._symbol, "jksy")
        self.population = NamedLaw(self._symbol("H"), s, tuple(atoms))
        self._laws = [self.population]
        self._averaging = (
            "1/(v (x + lambda)); angle brackets average over the eigenvalues x of XX'/N"
        )
        self._unknowns: dict[Number, Number] = {}

        def integral(name: str, integrand: Number, *indices: Number) -> Family:
            return Family(self._symbol(name).name, indices, ratio * self.population.mean(integrand))

        share = sympy.Pow(s * V / (1 + s * V), k, evaluate=False)
        self.q = integral("q", share, k)
        self.mixed = integral("q", (s * V) ** j / (1 + s * V) ** (j + k), j, k)
        self.cumulant = integral("kappa", s**k, k)
        self.p = Family(self._symbol("p").name, (k,), 1 - self.q(k))
        self._families = [self.p, self.q, self.mixed, self.cumulant]
        self._unknowns[V] = sympy.Eq(lam * V + self.q(1), 1)

    def _symbol(self, name: str) -> Number:
        while name in self._taken:
            name += "tilde"
        return sympy.Symbol(name)

    def _named(self, name: str, value: Number, index: str = "") -> Number:
        self._definitions[symbol := sympy.Symbol(self._symbol(name).name + index)] = value
        return symbol

    def formula(self, name: str, title: str, value: Number, **parts: Any) -> Formula:
        legend = {
            self.population.name: "the law of the eigenvalues of the covariance matrix",
            self.y: self._averaging,
        }
        return Formula(
            name,
            title if self.population.atoms else f"{title}, for any population",
            value,
            self._unknowns,
            meanings=parts.pop("meanings", {}) | legend,
            definitions=self._definitions,
            families=tuple(self._families),
            laws=tuple(self._laws),
            **parts,
        )

    def naive_bias(self, eta: Number, omega: Number) -> Number:
        return omega * self.q(1) / (self.q(1) + eta * V)

    def zprior_bias(self, eta: Number, omega: Number) -> Number:
        lam, q, mixed = self.lam, self.q, self.mixed
        gram = self._named("E", q(3) * mixed(1, 2) - mixed(2, 1) ** 2)
        top = self._named("D", lam * V * gram + q(2) * mixed(1, 1) ** 2)
        cross = self._named("C", lam * V * q(3) + 2 * q(2) * mixed(1, 1) - gram)
        bottom = (eta * V) ** 2 * mixed(2, 1) + eta * V * cross + top
        return omega * (lam - eta) * top / lam / bottom

    def two_stage_bias(self, eta: Number, omega: Number, lam_treatment: Number) -> Number:
        """The Z-prior's, with a penalty for each stage."""
        (j, k), s, y = self.mixed.indices, self.population.variable, self.y
        u, u_treatment = (s * v / (1 + s * v) for v in (V, V_TREATMENT))
        q = Family(self.q.name, (j, k), self.ratio * self.population.mean(u**j * u_treatment**k))
        p = Family(self.p.name, (j, k), 1 - q(j, k))
        self._families = [p, q]
        self._unknowns = {
            V: sympy.Eq(self.lam * V + q(1, 0), 1),
            V_TREATMENT: sympy.Eq(lam_treatment * V_TREATMENT + q(0, 1), 1),
        }
        moments = {1: 1 / p(1, 1), 2: p(1, 2) / (p(1, 1) ** 2 * p(0, 2))}
        self._laws.insert(0, tilted := NamedLaw(self._symbol("F"), y, moments=moments))
        self._averaging = (
            "1/(v (x + lambda)) at the treatment stage; angle brackets average over the "
            "eigenvalues x of XX'/N, with weights 1/(v (x + lambda)) at the outcome stage"
        )
        g, a = [], []
        for i, plain in enumerate([1, 1, 1 / p(0, 2)]):
            mean = tilted.mean(y**i) if i else 1
            g.append(self._named("g", (plain - p(1, 0) * mean) / (eta * V), f"_{i}"))
            a.append(self._named("a", g[i] + mean, f"_{i}"))
        tau = p(0, 1)
        top = g[0] * (tau * a[2] - a[1]) + g[1] * (a[0] - tau * a[1])
        return omega * top / tau / (a[0] * a[2] - a[1] ** 2)

    def transform(self, is_companion: bool) -> Number:
        return V if is_companion else self.mixed(0, 1) / (self.ratio * self.lam)

    def prediction_risk(self, eta: Number, noise: Number) -> Number:
        both = self.mixed(1, 1)
        return noise * (eta * V + both) / (eta * V) / (self.lam * V + both)

    def estimation_risk(self, eta: Number, noise: Number) -> Number:
        tau, mixed = self.lam * V, self.mixed
        top = (mixed(0, 1) + eta * V) * mixed(1, 1) + tau * mixed(0, 2)
        return noise * top / eta / (tau + mixed(1, 1))

    def psi(self, j: int, k: int, is_companion: bool) -> Number:
        y, tau = self.y, self.p(1)
        mean = self._spectrum(range(min(j - k, 0), j + 1)).mean
        whole = mean(y ** (j - k) * (1 - tau * y) ** k)
        if is_companion:
            return V ** (j - k) * whole
        at_zero = 0 if k else (1 - self.ratio) / tau**j
        return V ** (j - k) * (whole - at_zero) / self.ratio

    def sd(self, variant: Variant, n: Number, model: OutcomeModel) -> Number:
        y, omega, named = self.y, model.omega, self._named
        mean = self._spectrum(range(DEGREE + 1)).mean
        h = named("h", 1 - self.lam * V * y)
        g = named("g", h / (model.eta * V))
        scale = model.outcome_noise / model.treatment_noise
        own = y + (g if model.eta_outcome == model.eta else h / (model.eta_outcome * V))
        if variant.target is Target.TRUE_RESIDUAL:
            left = 0 if variant.has_control else (model.gamma + omega) ** 2 * g
            return sympy.sqrt(mean(y * (scale * own + left)) / n)
        a = named("a", y + g)
        b = a if own == y + g else named("b", own)
        size, response, c = omega, g, sympy.S.One
        if variant.has_control:
            c = named("c", 1 - h * mean(a * h) / mean(a * h**2))
        elif variant.target is Target.FITTED_RESIDUAL:
            size, c = 1, named("c", 1 - h)
            response = named("f", omega * g + model.gamma * a * h)
        misfit = response - a * c * mean(response * c) / mean(a * c**2)
        if variant.has_control:
            misfit -= a * h * mean(g * h) / mean(a * h**2)
        spread = 2 * (size * named("rho", misfit)) ** 2 + omega**2 * y * g + scale * a * b
        return sympy.sqrt(mean(c**2 * spread) / n) / mean(a * c**2)

    def _spectrum(self, powers: range) -> NamedLaw:
        """F, through these moments of y."""
        moments = {k: self._moment(k) for k in powers if k} or {1: sympy.S.One}
        self._laws.insert(0, NamedLaw(self._symbol("F"), self.y, moments=moments))
        return self._laws[0]

    def _moment(self, k: int) -> Number:
        """By Lagrange's inversion: of v's equation for k > 0, and of the R-transform for k < 0."""
        p, terms = self.p, []
        if k == 1:
            return sympy.S.One

        def cumulant(i: int) -> Number:
            return V**i * self.cumulant(i) + (p(1) if i == 1 else 0)

        for parts in partitions(k - 2 if k > 0 else -k):
            size = sum(parts.values())
            if k > 0:
                count = sympy.rf(k - 1, size) / (k - 1) * (-1) ** (k + size)
                factors = [p(2) ** (k - 2 - size), *(p(i + 2) ** m for i, m in parts.items())]
            else:
                count = sympy.ff(1 - k, size) / (1 - k)
                factors = [cumulant(i) ** m for i, m in parts.items()]
            terms.append(
                sympy.Mul(count / math.prod(map(math.factorial, parts.values())), *factors)
            )
        return sympy.Add(*terms) / (p(2) ** (2 * k - 3) if k > 0 else 1)
