"""The estimates of Σ and of its spectrum, against the Σ that the data were drawn from."""

from functools import partial

import numpy as np

from rmt.multivariate.shrinkage import shrink_covariance
from rmt.theory import Empirical, estimate_population
from rmt.verification.extrapolation import average
from rmt.verification.report import Check, Comparison, Formula

_ROWS, _DRAWS = 400, 24
_POPULATION = np.repeat([1.0, 4.0], 50)
# Both estimates are consistent, not unbiased: this share is left for their bias at this size.
_BIAS = 0.01


def shrinkage_grid(
    reps: int, shrink: Formula = shrink_covariance, estimate: Formula = estimate_population
) -> list[Check]:
    return [partial(_against_the_truth, shrink, estimate)]


def _against_the_truth(shrink: Formula, estimate: Formula, seed: int) -> list[Comparison]:
    generator, shrunk, spectra = np.random.default_rng(seed), [], []
    for _ in range(_DRAWS):
        X = generator.standard_normal((_ROWS + 1, len(_POPULATION))) * np.sqrt(_POPULATION)
        values, axes = np.linalg.eigh(np.cov(X.T))
        along = (axes * (shrink(X) @ axes)).sum(axis=0) / (_POPULATION @ axes**2)
        shrunk.append(along.reshape(2, -1).mean(axis=1))
        law = estimate(Empirical(values, _ROWS))
        found = np.repeat(law.points, law.weights.astype(int)) / _POPULATION
        spectra.append(found.reshape(2, -1).mean(axis=1))
    halves = [f"{half} half over the truth, 400 × 100" for half in ("lower", "upper")]
    return [
        *average(np.array(shrunk)).compare("shrunk covariance", halves, 1, _BIAS),
        *average(np.array(spectra)).compare("population spectrum", halves, 1, _BIAS),
    ]
