"""Spectral laws and the formulas built on them: no randomness but `rvs`, and no I/O."""

from rmt.theory.aipw import aipw_variance
from rmt.theory.aipw_penalty import best_aipw_penalty
from rmt.theory.bias import naive_bias, zprior_bias
from rmt.theory.deconvolution import estimate_population
from rmt.theory.discrete import Discrete
from rmt.theory.empirical import Empirical
from rmt.theory.families import ar1, equicorrelated, power_law
from rmt.theory.gram_law import GramLaw
from rmt.theory.induced_priors import (
    gp_selection_bound,
    gp_selection_variance,
    kernel_selection_variance,
    selection_bias_factors,
    sparse_selection,
)
from rmt.theory.largest import largest_eigenvalue
from rmt.theory.latent_factor import LatentFactor
from rmt.theory.law import Law
from rmt.theory.marchenko_pastur import MarchenkoPastur
from rmt.theory.marginal_likelihood import likelihood_limit
from rmt.theory.operations import (
    companion,
    compress,
    free_product,
    free_sum,
    information_plus_noise,
    inverse,
    mixture,
    mobius,
    scale,
    shift,
    square,
)
from rmt.theory.ridge_risk import estimation_risk, prediction_risk
from rmt.theory.sample_covariance import SampleCovariance
from rmt.theory.selection import selection_bias, selection_bias_limit
from rmt.theory.selection_prior import SelectionBiasPrior
from rmt.theory.separation import mle_boundary
from rmt.theory.state_evolution import logistic_state_evolution, logistic_state_path
from rmt.theory.tracy_widom import TracyWidom
from rmt.theory.wachter import Wachter
from rmt.theory.wigner import Wigner

__all__ = [
    "Discrete",
    "Empirical",
    "GramLaw",
    "LatentFactor",
    "Law",
    "MarchenkoPastur",
    "SampleCovariance",
    "SelectionBiasPrior",
    "TracyWidom",
    "Wachter",
    "Wigner",
    "aipw_variance",
    "ar1",
    "best_aipw_penalty",
    "companion",
    "compress",
    "equicorrelated",
    "estimate_population",
    "estimation_risk",
    "free_product",
    "free_sum",
    "gp_selection_bound",
    "gp_selection_variance",
    "information_plus_noise",
    "inverse",
    "kernel_selection_variance",
    "largest_eigenvalue",
    "likelihood_limit",
    "logistic_state_evolution",
    "logistic_state_path",
    "mixture",
    "mle_boundary",
    "mobius",
    "naive_bias",
    "power_law",
    "prediction_risk",
    "scale",
    "selection_bias",
    "selection_bias_factors",
    "selection_bias_limit",
    "shift",
    "sparse_selection",
    "square",
    "zprior_bias",
]
