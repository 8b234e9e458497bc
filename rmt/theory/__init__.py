"""Spectral laws and the formulas built on them: no randomness but `rvs`, and no I/O."""

from rmt.theory.bias import naive_bias, zprior_bias
from rmt.theory.discrete import Discrete
from rmt.theory.empirical import Empirical
from rmt.theory.families import ar1, equicorrelated, power_law
from rmt.theory.gram_law import GramLaw
from rmt.theory.largest import largest_eigenvalue
from rmt.theory.latent_factor import LatentFactor
from rmt.theory.law import Law
from rmt.theory.marchenko_pastur import MarchenkoPastur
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
from rmt.theory.sample_covariance import SampleCovariance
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
    "TracyWidom",
    "Wachter",
    "Wigner",
    "ar1",
    "companion",
    "compress",
    "equicorrelated",
    "free_product",
    "free_sum",
    "information_plus_noise",
    "inverse",
    "largest_eigenvalue",
    "mixture",
    "mobius",
    "naive_bias",
    "power_law",
    "scale",
    "shift",
    "square",
    "zprior_bias",
]
