"""The bias formulas against simulated ridge fits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rmt._common.checks import Floats, floats
from rmt._common.variants import VARIANTS, Target
from rmt.errors import InputError
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation import simulate
from rmt.simulation.engines.literal import literal_errors
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import independent_seeds, replicate_each
from rmt.theory import (
    Empirical,
    GramLaw,
    LatentFactor,
    MarchenkoPastur,
    SampleCovariance,
    naive_bias,
    zprior_bias,
)
from rmt.verification.budget import Costly
from rmt.verification.extrapolation import GROWTH, SimulatedMean, average, extrapolate
from rmt.verification.limits import ROUNDING
from rmt.verification.report import Check, Comparison, Formula
from rmt.verification.sharp_limits import SharpLimits, simulable

BIAS_FORMULAS: dict[str, Formula] = {"naive": naive_bias, "zprior": zprior_bias}
LITERAL_BLOCK = 32


@dataclass(frozen=True)
class BiasCheck:
    """The formulas and the model to check them in, on any law.

    `on_law` gives the sharp rows. `plain` gives coarse ones, which average ordinary fits to real
    Gaussian data: with `literal`, X is drawn in full.
    """

    formulas: Mapping[str, Formula]
    lam: Floats
    eta: float
    omega: float
    lam_treatment: float | None
    reps: int
    literal: bool = False

    def on_law(self, law: GramLaw, name: str | None = None) -> list[Check]:
        name = name or type(law).__name__
        checks: list[Check] = [Costly(partial(self._sharp, *simulable(law), name))]
        if law.n < math.inf:
            checks.append(partial(self._at_one_size, law, name))
        return checks

    def _sharp(self, law: GramLaw, rounded: bool, name: str, seed: int) -> list[Comparison]:
        theory, penalties = self._theory(law), Penalties.checked(self.lam, self.lam_treatment)
        limits = SharpLimits(list(theory), penalties, self.eta, self.omega, self.reps)
        method, means = limits.on(law, seed)
        name += " rounded to quantiles" if rounded else ""
        return self._compare(theory, means, f"{name}, r={float(law.ratio):g}, {method}", True)

    def plain(
        self, law: GramLaw, n: int, name: str, seed: int, sampled: GramLaw | None = None
    ) -> list[Comparison]:
        """`sampled` is drawn instead of `law`, which is its limit."""
        theory, sizes = self._theory(law), (n, GROWTH * n)
        small, large = map(
            partial(self._simulate, sampled or law), sizes, independent_seeds(seed, 2)
        )
        limits = {key: extrapolate(small[key], large[key]) for key in theory}
        setting = f"{name}, r={float(law.ratio):g}, N={sizes[0]} and {sizes[1]}"
        found = self._compare(theory, limits, setting, judged=True)
        return [replace(item, formula=f"{item.formula}, coarse") for item in found]

    def _at_one_size(self, law: GramLaw, name: str, seed: int) -> list[Comparison]:
        theory, means = self._theory(law), self._simulate(law, law.n, seed)
        setting = f"{name}, r={float(law.ratio):g}, N={law.n} alone"
        return self._compare(theory, means, setting, judged=False)

    def _theory(self, law: GramLaw) -> dict[str, Floats]:
        theory = {}
        for key, formula in self.formulas.items():
            stage = {}
            if self.lam_treatment is not None and VARIANTS[key].target is Target.FITTED_RESIDUAL:
                stage["lam_treatment"] = self.lam_treatment
            values = formula(law, self.lam, self.eta, self.omega, **stage)
            theory[key] = floats(f"the {key} formula", values)
            if theory[key].shape != self.lam.shape:
                raise InputError(f"the {key} formula must give one value for each penalty")
        return theory

    def _simulate(self, law: GramLaw, n: int, seed: int) -> dict[str, SimulatedMean]:
        if self.literal:
            model = Model(law, n, self.eta, self.omega, 1, "gaussian")
            penalties = Penalties.checked(self.lam, self.lam_treatment)
            draw = partial(literal_errors, model, penalties, list(self.formulas))
            errors = replicate_each(draw, self.reps, seed, block=LITERAL_BLOCK)
            return dict(zip(self.formulas, map(average, errors.swapaxes(0, 1)), strict=True))
        arguments = law, n, self.lam, self.eta, self.omega
        fits = simulate(*arguments, lam_treatment=self.lam_treatment, reps=self.reps, seed=seed)
        return {key: average(fits[key].conditional_bias) for key in self.formulas}

    def _compare(
        self, theory: dict[str, Floats], means: dict[str, SimulatedMean], setting: str, judged: bool
    ) -> list[Comparison]:
        setting += f", η={self.eta:g}, ω={self.omega:g}"
        if self.lam_treatment is not None:
            setting += f", treatment λ={self.lam_treatment:g}"
        settings, comparisons = [f"{setting}, λ={lam:g}" for lam in self.lam], []
        # Where a bias is exactly zero, the simulation returns rounding error, in units of ω.
        rounding = ROUNDING * abs(self.omega)
        for key, mean in means.items():
            comparisons += mean.compare(
                key, settings, theory[key], rounding, judged, abs(self.omega)
            )
        return comparisons


def bias_grid(base: BiasCheck) -> list[Check]:
    """The standard grid, whose settings use multiples of the η and ω of `base`."""
    strong = replace(base, eta=base.eta * 2 / 5)
    weak = replace(base, eta=base.eta * 2)
    opposed = replace(weak, omega=base.omega * -2)
    lam_treatment = base.eta * 2 if base.lam_treatment is None else base.lam_treatment
    two_penalties = replace(strong, lam_treatment=lam_treatment)
    # Small samples can see 5% only where a strong signal makes the biases large.
    loud = replace(base, eta=base.eta / 25)
    factors = replace(loud, lam=base.eta * np.array([0.5, 2]), reps=max(base.reps // 2, 50))
    dense = replace(loud, lam=base.eta * np.array([0.1, 5]), reps=3 * base.reps // 2)
    literal = replace(factors, lam=base.eta * np.array([5]), eta=base.eta / 100, literal=True)
    literal = replace(literal, omega=10 * base.omega)
    three_levels = "Σ with eigenvalues 1, 3, 10"
    five, forgotten = LatentFactor(1, 1), LatentFactor(1, 1, n=math.inf)
    power_law = Empirical(50 / np.arange(1, 101) ** 2, n=200)
    return [
        *strong.on_law(MarchenkoPastur(0.25), "Σ = I"),
        *weak.on_law(MarchenkoPastur(0.5), "Σ = I"),
        *strong.on_law(MarchenkoPastur(1), "Σ = I"),
        *weak.on_law(MarchenkoPastur(2), "Σ = I"),
        *opposed.on_law(MarchenkoPastur(5, scale=0.5), "Σ = I/2"),
        *two_penalties.on_law(MarchenkoPastur(2), "Σ = I"),
        *strong.on_law(SampleCovariance(0.5, [1, 3, 10]), three_levels),
        *weak.on_law(SampleCovariance(2, [1, 3, 10]), three_levels),
        *two_penalties.on_law(SampleCovariance(2, [0, 1], [0.75, 0.25]), "Σ of rank P/4"),
        *strong.on_law(LatentFactor(0.5, 0.05, n=200), "5 factors per 200 rows, σ=0.05"),
        *weak.on_law(LatentFactor(2, 0.5, n=200), "5 factors per 200 rows, σ=0.5"),
        Costly(partial(factors.plain, forgotten, 1000, "5 factors at any N, σ=1", sampled=five)),
        *strong.on_law(power_law, "fixed power-law spectrum"),
        partial(strong.plain, MarchenkoPastur(2), 4000, "Σ = I"),
        Costly(partial(dense.plain, SampleCovariance(0.5, [1, 3, 10]), 80, three_levels)),
        Costly(partial(literal.plain, MarchenkoPastur(1), 40, "Σ = I, literal fits")),
    ]
