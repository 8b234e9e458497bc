"""Spectral laws and the formulas built on them: no randomness but `rvs`, and no I/O."""

from rmt.theory.bias import naive_bias, zprior_bias
from rmt.theory.empirical import Empirical
from rmt.theory.families import ar1, equicorrelated, power_law
from rmt.theory.gram_law import GramLaw
from rmt.theory.largest import largest_eigenvalue
from rmt.theory.latent_factor import LatentFactor
from rmt.theory.law import Law
from rmt.theory.marchenko_pastur import MarchenkoPastur
from rmt.theory.sample_covariance import SampleCovariance
from rmt.theory.tracy_widom import TracyWidom
from rmt.theory.wachter import Wachter
from rmt.theory.wigner import Wigner

__all__ = [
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
    "equicorrelated",
    "largest_eigenvalue",
    "naive_bias",
    "power_law",
    "zprior_bias",
]
