"""Which spectrum serves a population of finitely many eigenvalues."""

from rmt.theory.arithmetic.base import Arithmetic, Kind
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.empirical import SampleSpectrum
from rmt.theory.spectra.general import GeneralSpectrum
from rmt.theory.spectra.isotropic import WhiteSpectrum
from rmt.theory.spectra.population import PopulationMasses


def limit_spectrum(ops: Arithmetic, population: PopulationMasses) -> Spectrum:
    if population.masses.size == 0:  # X is zero, and so is its own limit
        return SampleSpectrum(ops, population)
    if population.masses.size == 1:
        return WhiteSpectrum(ops, population)
    if ops.kind == Kind.SYMPY:
        from rmt.theory.spectra.implicit import ImplicitSpectrum

        return ImplicitSpectrum(ops, population)
    return GeneralSpectrum(ops, population)
