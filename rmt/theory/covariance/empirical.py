from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rmt._common.checks import (
    Floats,
    finite_floats,
    require_count,
    require_size,
    require_unmasked,
    whole_number,
)
from rmt._common.design import Design, FixedDesign
from rmt._common.types import NumberArray, RealArray
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import MAX_EIGENVALUES, eigenvalue_list
from rmt.theory.covariance.base import GramLaw
from rmt.theory.laws.base import Ring
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.moments import moment_series
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.empirical import SampleSpectrum
from rmt.theory.spectra.population import PopulationMasses

MAX_RANK = 20_000
# Of the largest eigenvalue: what a decomposition in float32 can leave in place of a zero.
_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class Empirical(GramLaw):
    """The P eigenvalues of XᵀX/n for one matrix X with n rows, each with mass 1/P.

    Parameters
    ----------
    eigenvalues : array of shape (P,)
        All of them, zeros too: at most n are positive. Rounding errors in place of zeros, of
        either sign, are set to zero.
    n : int
        The number of rows of X.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.Empirical([0, 0, 1, 3], n=2)
    >>> law.ratio, law.atoms()
    (2.0, {0.0: 0.5, 1.0: 0.25, 3.0: 0.25})
    """

    eigenvalues: Any
    n: int = field()  # required: it does not take `GramLaw.n` as its default

    if TYPE_CHECKING:  # Arguments are checked; the attributes keep the caller's arithmetic.

        def __init__(self, eigenvalues: NumberArray, n: int) -> None: ...

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", whole_number("n", self.n, least=1))
        eigenvalues = eigenvalue_list("eigenvalues", _without_rounding(self.eigenvalues, self.n))
        object.__setattr__(self, "eigenvalues", eigenvalues)
        if (rank := np.count_nonzero(eigenvalues != 0)) > self.n:
            raise InputError(
                f"eigenvalues has {rank} positive entries, but n = {self.n} rows allow at most "
                f"{self.n}; check n, or use Empirical.from_data"
            )

    @classmethod
    def from_data(cls, X: RealArray) -> "Empirical":
        """The spectrum of XᵀX/N for X as given: neither centred nor scaled.

        Parameters
        ----------
        X : array of shape (N, P)
            One row for each observation. Its shorter side is at most 20,000.

        Returns
        -------
        Empirical
            The P eigenvalues in rising order, with exact zeros past the numerical rank.

        Examples
        --------
        >>> import rmt
        >>> rmt.Empirical.from_data([[2, 0, 0], [0, 4, 0]]).eigenvalues
        array([0., 2., 8.])
        """
        X = finite_floats("X", X, ndim=2)
        if not X.size:
            raise InputError(f"X must have rows and columns, but its shape is {X.shape}")
        n, p = X.shape
        require_size("the shorter side of X", min(n, p), MAX_RANK)
        return cls(np.append(np.zeros(max(p - n, 0)), squared_singular_values(X)[::-1] / n), n)

    @property
    def ratio(self) -> Number:
        """P/N: the number of eigenvalues over the number of rows.

        Examples
        --------
        >>> import rmt
        >>> rmt.Empirical([1, 3], n=8).ratio
        0.25
        """
        return len(self.eigenvalues) / self.n

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        p = len(self.eigenvalues)
        return SampleSpectrum(
            ops, PopulationMasses(ops, Fraction(p, self.n), self.eigenvalues, np.ones(p))
        )

    def _exact_ratio(self, ops: Arithmetic) -> Number:
        return ops.exactly(len(self.eigenvalues)) / self.n

    @cached_property
    def _discrete(self) -> Discrete:
        return Discrete(self.eigenvalues)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        return moment_series(work, self._discrete, count)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        return ring.of(self._discrete)

    def _transposed(self, ops: Arithmetic) -> GramLaw:
        require_size("n, for the companion's eigenvalues,", self.n, MAX_EIGENVALUES)
        positive = self.eigenvalues[self.eigenvalues != 0]
        return Empirical(np.append([0] * (self.n - len(positive)), positive), len(self.eigenvalues))

    def design(self, n: int) -> Design:
        """The covariate matrix that `rmt.simulate` draws for this law.

        Parameters
        ----------
        n : int
            The number of rows, which must be the law's own.

        Returns
        -------
        Design
            A fixed matrix with these eigenvalues.

        Examples
        --------
        >>> import rmt
        >>> rmt.Empirical([1, 3], n=8).design(8).p
        2
        """
        self._require_floats("a simulation")
        if (n := whole_number("n", n)) != self.n:
            raise InputError(f"n is {n}, but this empirical law comes from {self.n} rows")
        eigenvalues = self.eigenvalues.astype(float)
        return FixedDesign(n, len(eigenvalues), eigenvalues[eigenvalues > 0])


def _without_rounding(eigenvalues: Any, n: int) -> Any:
    """Negative values, and any past the n largest, show how large the rounding errors are."""
    require_count("eigenvalues", eigenvalues, MAX_EIGENVALUES)
    require_unmasked("eigenvalues", eigenvalues)
    try:
        values = np.asarray(eigenvalues)
    except ValueError:
        return eigenvalues
    if values.dtype.kind != "f" or values.ndim != 1 or not values.size:
        return eigenvalues
    rising = np.sort(values).astype(float)
    error = max(-rising[0], rising[:-n].max(initial=0))
    if not 0 < error <= _ROUNDING * rising[-1] < np.inf:
        return eigenvalues
    return np.where(values > 4 * error, values, 0)


def squared_singular_values(matrix: Floats) -> Floats:
    """In falling order, with exact zeros past the numerical rank."""
    # Not through the Gram matrix: that would square the condition number.
    values = np.linalg.svd(matrix, compute_uv=False)
    noise = values.max(initial=0) * max(matrix.shape) * np.finfo(float).eps
    with np.errstate(over="ignore"):
        return np.where(values > noise, values**2, 0)
