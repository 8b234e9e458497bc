"""Linero's Table 2: the direct, naive and shared spike-and-slab priors at N = P = 200."""

from functools import partial
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.spike_slab.fit import SparsePrior, SpikeSlab
from rmt.simulation.models.random_effects import Data
from rmt.simulation.models.sparse import SparseModel
from rmt.verification.studies import metrics
from rmt.verification.studies.metrics import Estimates, Summary, bias, coverage, rmse, width
from rmt.verification.studies.study import Method, Study

MAX_DRAWS = 2**17


class Block(NamedTuple):
    samples: list[tuple[Data, SpikeSlab]]
    truth: Floats


def draw(model: SparseModel, rng: np.random.Generator, count: int) -> Block:
    samples = []
    for seed in rng.integers(2**63, size=count):
        data = model.draw(rng)
        sampler = SpikeSlab(
            data.X,
            data.treatment,
            prior_inclusion=model.inclusion,
            slab=1,
            max_draws=MAX_DRAWS,
            seed=seed,
        )
        samples.append((data, sampler))
    return Block(samples, np.full(count, model.gamma))


def fit(prior: SparsePrior, block: Block, true_phi: bool = False) -> Estimates:
    """A run that has not converged keeps its estimate and interval, and is marked by a NaN se."""
    fits = (
        sampler.attempt(prior, data.outcome, data.phi if true_phi else None)
        for data, sampler in block.samples
    )
    rows = [(f.estimate, f.se if f.converged else np.nan, f.low, f.high) for f in fits]
    return Estimates(*np.transpose(rows))


def average_se(fits: Estimates, truth: Floats) -> Summary:
    """An unconverged run counts with the standard error that its interval implies."""
    implied = (fits.high - fits.low) / (2 * metrics.NORMAL_QUANTILE)
    se = np.where(np.isnan(fits.se), implied, fits.se)
    return metrics.average_se(fits._replace(se=se), truth)


def unconverged(fits: Estimates, truth: Floats) -> Summary:
    share = float(np.isnan(fits.se).mean())
    return Summary(share, (share * (1 - share) / len(truth)) ** 0.5)


TABLE_2 = Study(
    title="Linero's Table 2",
    settings={
        "Shared": SparseModel(shared=True, omega=0),
        "Direct": SparseModel(shared=False, omega=-1),
        "Naive": SparseModel(shared=False, omega=0),
        "Both": SparseModel(shared=True, omega=-1),
    },
    draw=draw,
    methods=[
        Method("Direct", "fitted φ", partial(fit, "direct")),
        Method("Direct", "true φ", partial(fit, "direct", true_phi=True)),
        Method("Naive", "", partial(fit, "naive")),
        Method("Shared", "fitted φ", partial(fit, "shared")),
        Method("Shared", "true φ", partial(fit, "shared", true_phi=True)),
    ],
    metrics=[coverage, width, average_se, rmse, bias, unconverged],
    published={
        "Shared": {
            "Direct": (0.95, 0.29, 0.07, 0.07, 0.00, None),
            "Naive": (0.65, 0.25, 0.07, 0.13, -0.00, None),
            "Shared": (0.94, 0.28, 0.07, 0.07, 0.00, None),
        },
        "Direct": {
            "Direct": (0.95, 0.29, 0.07, 0.08, -0.03, None),
            "Naive": (0.71, 0.30, 0.08, 0.34, -0.17, None),
            "Shared": (0.93, 0.29, 0.07, 0.08, -0.03, None),
        },
        "Naive": {
            "Direct": (0.96, 0.28, 0.07, 0.07, -0.00, None),
            "Naive": (0.94, 0.14, 0.04, 0.04, -0.00, None),
            "Shared": (0.97, 0.28, 0.07, 0.07, -0.00, None),
        },
        "Both": {
            "Direct": (0.94, 0.29, 0.07, 0.07, 0.00, None),
            "Naive": (0.77, 0.27, 0.07, 0.12, -0.01, None),
            "Shared": (0.94, 0.28, 0.07, 0.07, 0.00, None),
        },
    },
    notes=(
        "N = P = 200 and γ = 1. Each φ_j is non-zero with probability 5/200, and so is each β_j. "
        "Shared makes β_j non-zero wherever φ_j is, Direct subtracts φ from β, and Both does both. "
        "The Direct and Shared priors use the treatment model's posterior (fitted φ) or the true "
        "φ. Our own choices are Σ = I, an intercept, an unknown noise variance, and a slab whose "
        "standard deviation is the noise's. `unconverged` is the share of runs that still failed "
        f"the diagnostics at {MAX_DRAWS:,} draws. They count in every other cell too."
    ),
    block=2,
)
