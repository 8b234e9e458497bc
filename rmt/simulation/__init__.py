"""Sampled matrices, data drawn from the random-effects model, and replicated fits to it.

Imports run one way: `engines` and `priors`, then `models`, `ensembles`, `parallel` and `limits`.
"""

from rmt.simulation.engines.results import Replicates, Simulation
from rmt.simulation.engines.study import simulate
from rmt.simulation.ensembles.extremes import spiked_eigenpairs, wigner_largest, wishart_largest
from rmt.simulation.ensembles.spectra import (
    covariance_eigenvalues,
    manova_eigenvalues,
    wigner_eigenvalues,
)
from rmt.simulation.models.random_effects import Data, draw_data
from rmt.simulation.parallel.replication import replicate
from rmt.simulation.priors import draw_selection_bias

__all__ = [
    "Data",
    "Replicates",
    "Simulation",
    "covariance_eigenvalues",
    "draw_data",
    "draw_selection_bias",
    "manova_eigenvalues",
    "replicate",
    "simulate",
    "spiked_eigenpairs",
    "wigner_eigenvalues",
    "wigner_largest",
    "wishart_largest",
]
