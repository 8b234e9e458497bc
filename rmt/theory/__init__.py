"""Spectral laws and the formulas built on them: no randomness but `rvs`, and no I/O."""

from rmt.theory.bias import naive_bias, zprior_bias
from rmt.theory.empirical import Empirical
from rmt.theory.gram_law import GramLaw
from rmt.theory.latent_factor import LatentFactor
from rmt.theory.law import Law
from rmt.theory.marchenko_pastur import MarchenkoPastur
from rmt.theory.sample_covariance import SampleCovariance

__all__ = [
    "Empirical",
    "GramLaw",
    "LatentFactor",
    "Law",
    "MarchenkoPastur",
    "SampleCovariance",
    "naive_bias",
    "zprior_bias",
]
