"""The formulas for error and coverage against simulated fits."""

from functools import partial
from typing import Any

import numpy as np

from rmt._common.variants import DEBIASED, VARIANTS, Target
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation import Simulation, simulate
from rmt.simulation.engines.pooled import plain_fits
from rmt.simulation.ensembles.band_models import IsotropicBands, RepeatedBands
from rmt.simulation.ensembles.lanczos_spectra import bidiagonal_links, few_levels, spectrum_of
from rmt.simulation.models.random_effects import Model
from rmt.theory import Empirical, GramLaw, MarchenkoPastur, SampleCovariance, ar1
from rmt.theory.ridge.effect_risk import risk_formulas
from rmt.verification.budget import Costly
from rmt.verification.extrapolation import average, sd_terms
from rmt.verification.report import Check, Comparison, Formula
from rmt.verification.sharp_limits import positive_levels

ROWS = 2000
PENALTIES = np.array([0.2, 2])
# Of the Gauss rule for a general Σ. Its error at these penalties is under 0.1%.
NODES = 24
# The delta method's relative error, times the number of directions.
SLACK = 4
# A fit is cheap beside its design, and a standard deviation needs about 12,000 of them to see 5%.
FITS_PER_REP, MAX_FITS = 100, 200_000


def risk_grid(
    reps: int, formula: Formula = risk_formulas, fits_per_rep: int = FITS_PER_REP
) -> list[Check]:
    check = partial(_delta_method, formula, min(fits_per_rep * reps, MAX_FITS))
    strong_outcome = {"eta": 2, "omega": -0.1, "eta_outcome": 0.5, "gamma": 0.1}
    return [
        Costly(
            partial(
                check, MarchenkoPastur(0.25), "Σ = I", {"eta": 0.4, "omega": 0.1, "gamma": -0.1}
            )
        ),
        Costly(
            partial(check, MarchenkoPastur(5), "Σ = I", {"eta": 1, "omega": 1, "lam_treatment": 1})
        ),
        Costly(partial(check, SampleCovariance(2, ar1(0.7, 100)), "AR(1), ρ=0.7", strong_outcome)),
        partial(_finite_sample, formula, 50 * reps),
    ]


def _delta_method(
    formula: Formula, reps: int, law: GramLaw, name: str, model: dict[str, Any], seed: int
) -> list[Comparison]:
    fits = _fits(law, reps, seed, **model)
    parameters = ", ".join(f"{key}={value:g}" for key, value in model.items())
    setting = f"{name}, r={law.ratio:g}, N={ROWS}, {parameters}"
    comparisons = []
    for estimator, variant in VARIANTS.items():
        is_plug_in = variant.target is Target.FITTED_RESIDUAL
        own = {key: value for key, value in model.items() if is_plug_in or key != "lam_treatment"}
        theory, fit = formula(law, estimator, ROWS, PENALTIES, **own), fits[estimator]
        slack = SLACK / theory.directions
        # Each has the quantity as its mean, to first order.
        draws = {
            "sd": sd_terms(fit.error),
            "posterior_sd": fit.posterior_sd,
            "coverage": fit.covers,
        }
        if variant is DEBIASED:
            draws["bias"] = fit.conditional_bias
        for quantity, values in draws.items():
            expected = getattr(theory, quantity)
            allowance = slack * abs(expected)
            if quantity == "coverage":
                # A share near 0 or 1 is a count, which is far from normal.
                allowance = slack + 10 / reps
            unit = {"coverage": 1, "bias": abs(model["omega"])}.get(quantity, 0)
            label = f"{quantity} of each fit" if quantity != "bias" else estimator
            settings = _at_penalties(f"{estimator}, {setting}")
            comparisons += average(values).compare(label, settings, expected, allowance, unit=unit)
    return comparisons


def _fits(
    law: Any,
    reps: int,
    seed: int,
    lam_treatment: float | None = None,
    gamma: float = 1,
    **model: Any,
) -> Simulation:
    """A general Σ has no band model, so XXᵀ/N gets the few eigenvalues of its Gauss rule."""
    penalties = Penalties.checked(PENALTIES, lam_treatment)
    bands: IsotropicBands | RepeatedBands
    if isinstance(law, MarchenkoPastur):
        bands = IsotropicBands(ROWS, round(law.ratio * ROWS), float(law.scale), PENALTIES.min())
    else:
        links = bidiagonal_links(*few_levels(*positive_levels(law)), NODES)
        nodes, masses = spectrum_of(np.ravel(list(links))[:-1])
        bands = RepeatedBands(ROWS, nodes, ROWS * masses)
    truth = Model(law, ROWS, gamma=gamma, entries="gaussian", **model)
    return plain_fits(truth, bands, penalties, reps, seed)


def _finite_sample(formula: Formula, reps: int, seed: int) -> list[Comparison]:
    law = Empirical([400, 150, 60, *np.full(27, 0.02)], n=60)
    fits = simulate(law, law.n, PENALTIES, eta=0.02, reps=reps, seed=seed)["naive"]
    theory = formula(law, "naive", law.n, PENALTIES, 0.02).bias
    settings = _at_penalties("three dominant factors, r=0.5, N=60, eta=0.02")
    return average(fits.conditional_bias).compare("finite-sample naive", settings, theory)


def _at_penalties(setting: str) -> list[str]:
    return [f"{setting}, λ={lam:g}" for lam in PENALTIES]
