"""The bias formulas against simulated ridge fits."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from rmt._common.checks import Floats, floats
from rmt._common.variants import VARIANTS, Target
from rmt.errors import InputError
from rmt.simulation import simulate
from rmt.theory import GramLaw, naive_bias, zprior_bias
from rmt.verification.extrapolation import SimulatedMean, average, extrapolate
from rmt.verification.report import Check, Comparison
from rmt.verification.seeds import independent_seeds
from rmt.verification.sizes import Ladder, SizedLaw, ladder_for

Formula = Callable[..., Any]

BIAS_FORMULAS: dict[str, Formula] = {"naive": naive_bias, "zprior": zprior_bias}

# Where a bias is exactly zero, the simulation returns rounding error, in units of ω.
ROUNDING = 1e-12


@dataclass(frozen=True)
class BiasCheck:
    """The formulas and the model to check them in, on any law.

    With `literal`, X is drawn in full and the fits' own errors are averaged. Otherwise the
    average is of their conditional means, which have the same expectation and far less noise.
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
        checks = [self.on_ladder(ladder_for(law), name)]
        if law.n < math.inf:
            checks.append(partial(self._at_one_size, SizedLaw(law, law.n), name))
        return checks

    def on_ladder(self, ladder: Ladder, name: str) -> Check:
        return partial(self._in_the_limit, ladder, name)

    def _in_the_limit(self, ladder: Ladder, name: str, seed: int) -> list[Comparison]:
        theory = self._theory(ladder.limit)
        small, large = map(self._simulate, (ladder.small, ladder.large), independent_seeds(seed, 2))
        limits = {key: extrapolate(small[key], large[key]) for key in theory}
        name += " rounded to whole columns" if ladder.rounded else ""
        setting = self._setting(name, ladder.limit, f"{ladder.small.n} and {ladder.large.n}")
        return self._compare(theory, limits, setting, judged=True)

    def _at_one_size(self, sample: SizedLaw, name: str, seed: int) -> list[Comparison]:
        setting = self._setting(name, sample.law, f"{sample.n} alone")
        theory = self._theory(sample.law)
        return self._compare(theory, self._simulate(sample, seed), setting, judged=False)

    @property
    def _treatment_stage(self) -> dict[str, Any]:
        return {} if self.lam_treatment is None else {"lam_treatment": self.lam_treatment}

    def _theory(self, law: GramLaw) -> dict[str, Floats]:
        theory = {}
        for key, formula in self.formulas.items():
            stage = self._treatment_stage if VARIANTS[key].target is Target.FITTED_RESIDUAL else {}
            values = formula(law, self.lam, self.eta, self.omega, **stage)
            theory[key] = floats(f"the {key} formula", values)
            if theory[key].shape != self.lam.shape:
                raise InputError(f"the {key} formula must give one value for each penalty")
        return theory

    def _simulate(self, sample: SizedLaw, seed: int) -> dict[str, SimulatedMean]:
        fits = simulate(
            sample.law,
            sample.n,
            self.lam,
            self.eta,
            self.omega,
            reps=self.reps,
            seed=seed,
            engine="literal" if self.literal else "auto",
            **self._treatment_stage,
        )
        return {
            key: average(fits[key].error if self.literal else fits[key].conditional_bias)
            for key in self.formulas
        }

    def _setting(self, name: str, law: GramLaw, sizes: str) -> str:
        setting = f"{name}, r={float(law.ratio):g}, N={sizes}, η={self.eta:g}, ω={self.omega:g}"
        if self.lam_treatment is not None:
            setting += f", treatment λ={self.lam_treatment:g}"
        return setting

    def _compare(
        self, theory: dict[str, Floats], means: dict[str, SimulatedMean], setting: str, judged: bool
    ) -> list[Comparison]:
        settings, comparisons = [f"{setting}, λ={lam:g}" for lam in self.lam], []
        rounding = ROUNDING * abs(self.omega)
        for key, mean in means.items():
            comparisons += mean.compare(key, settings, theory[key], rounding, judged)
        return comparisons
