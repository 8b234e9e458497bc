"""Draws of the selection bias under independent BART priors: the numbers of Linero's Figure 2."""

from typing import Any

from rmt._common.output import Table
from rmt.simulation import draw_selection_bias
from rmt.simulation.parallel.replication import independent_seeds
from rmt.simulation.priors.population import MAX_COVARIATES
from rmt.verification.studies.grids import covariate_counts

# Read off the bars of the author's slides, so good to about two digits.
AUTHORS_SD = {1: 0.097, 10: 0.030, 50: 0.014}


def bart_prior_draws(covariates: Any = (1, 10, 50), reps: int = 1000, seed: int = 0) -> Table:
    """One row a draw, at BART's usual settings, since the paper states none."""
    counts = covariate_counts(covariates, 1, MAX_COVARIATES)
    return [
        {"p": p, "delta": delta, "authors_sd": AUTHORS_SD.get(p)}
        for p, own in zip(counts, independent_seeds(seed, len(counts)), strict=True)
        for delta in draw_selection_bias("bart", p, reps=reps, seed=own).tolist()
    ]
