import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rmt._common.checks import finite_floats, whole_number
from rmt._common.design import Design, MatrixSize, RandomDesign
from rmt._common.domains import LARGEST, POSITIVE, SCALE
from rmt._common.types import RealArray, Scalar
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number, is_number, kind_of, symbols_in
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.covariance.empirical import squared_singular_values
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.laws.base import Ring

_DEFAULT_FACTORS = 5


def _count(name: str, value: Any, least: int) -> Any:
    """A whole number, or an expression that may be one."""
    if is_number(value) and symbols_in(value):
        check_parameter(name, value, POSITIVE if least else SCALE)
        return value
    count = whole_number(name, value, least, int(LARGEST))
    return value if kind_of(value) == Kind.SYMPY else count


@dataclass(frozen=True, eq=False)
class LatentFactor(CovarianceLaw):
    """Spectrum of XᵀX/N for Σ = ΛΛᵀ + noise_sd² · I, where Λ is P × factors.

    Parameters
    ----------
    ratio : number
        P/N, the number of covariates for each row. Positive.
    noise_sd : number
        The standard deviation of each covariate around the factors.
    factors : int, optional
        The number of factors: 5, or the number of columns of `loadings`.
    n : int or inf, optional
        The number of rows, on which the spikes of Σ depend. Without it the law serves the calls
        that take an n, such as `risk`, and formulas in symbols, which give the limit. `math.inf`
        asks for that limit, which forgets the factors.
    loadings : array of shape (P, factors), optional
        Λ, which then fixes `factors` and `n`. Otherwise its entries are standard normal: the law
        puts each spike at its mean size P + noise_sd², and a simulation draws Λ in each replicate.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.LatentFactor(ratio=2, noise_sd=1, factors=5, n=100)
    >>> round(law.mean(), 10)
    6.0
    """

    ratio: Number
    noise_sd: Number
    factors: Any = None
    n: Any = None
    loadings: Any = None

    if TYPE_CHECKING:  # Arguments are checked; the attributes keep the caller's arithmetic.

        def __init__(
            self,
            ratio: Scalar,
            noise_sd: Scalar,
            factors: Scalar | None = None,
            n: Scalar | None = None,
            loadings: RealArray | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        check_parameter("noise_sd", self.noise_sd, SCALE)
        factors, n = _DEFAULT_FACTORS, None
        if self.loadings is not None:
            if symbols_in(self.ratio):
                raise InputError("loadings fix the number of covariates, so ratio must be a number")
            loadings = finite_floats("loadings", self.loadings, ndim=2).copy()
            check_parameter("the largest of the loadings", abs(loadings).max(initial=0), SCALE)
            loadings.flags.writeable = False
            object.__setattr__(self, "loadings", loadings)
            factors, n = loadings.shape[1], round(len(loadings) / float(self.ratio))
        for name, default in (("factors", factors), ("n", n)):
            if getattr(self, name) is None:
                object.__setattr__(self, name, default)
        object.__setattr__(self, "factors", _count("factors", self.factors, 0))
        if self.n is None and self.factors == 0:
            object.__setattr__(self, "n", math.inf)
        if self.n is None:
            return
        if not (is_number(self.n) and self.n == math.inf):
            object.__setattr__(self, "n", _count("n", self.n, 1))
        if self._kind != Kind.SYMPY:
            if self.n != math.inf:
                self._check_shape(float(self.ratio) * self.n)
            largest = self._eigenvalues(self._arithmetic())[0].max()
            check_parameter("the largest eigenvalue of Σ", largest, SCALE)

    def _check_shape(self, p: Number) -> None:
        if self.factors > p * (1 + 1e-12):
            raise InputError(f"factors is {self.factors}, more than the {float(p):g} covariates")
        wanted = (round(float(p)), self.factors)
        if self.loadings is not None and self.loadings.shape != wanted:
            raise InputError(
                f"loadings has shape {self.loadings.shape}, but ratio × n by factors is {wanted}"
            )

    def _with_rows(self, n: Number) -> "LatentFactor":
        return replace(self, n=n) if self.n is None else self

    def _require_rows(self) -> None:
        if self.n is None:
            raise InputError(
                "the factors' effect depends on the number of rows, so give the law its n, as in "
                "LatentFactor(..., n=200) or --n 200; n = inf is the limit, which forgets them"
            )

    def _arithmetic(self, *arguments: Any) -> Arithmetic:
        if not (self._symbols or symbols_in(arguments)):
            self._require_rows()
        return super()._arithmetic(*arguments)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        if not self._symbols:
            self._require_rows()
        return super()._polynomial(ring, m, z)

    def _matrix_size(self, count: int) -> MatrixSize:
        self._require_rows()
        return super()._matrix_size(count)

    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        if ops.kind != Kind.SYMPY:
            self._require_rows()
        noise = ops.exactly(self.noise_sd) ** 2
        if self.n in (None, math.inf):
            return np.array([noise], dtype=object), np.ones(1)
        p = ops.exactly(self.ratio) * ops.exactly(self.n)
        spikes, counts = [p], [self.factors]
        if self.loadings is not None:
            spikes = [ops.exactly(spike) for spike in self._given_spikes]
            counts = [1] * len(spikes)
        rest = p - self.factors if ops.kind == Kind.SYMPY else max(p - self.factors, 0)
        values = [noise, *(spike + noise for spike in spikes)]
        return np.array(values, dtype=object), np.array([rest, *counts], dtype=object)

    @cached_property
    def _given_spikes(self) -> Any:
        return squared_singular_values(self.loadings)

    def _shown(self, part: int) -> Any:
        ops = self._arithmetic()
        return ops.numbers(self._eigenvalues(ops)[part])

    @property
    def population(self) -> Any:
        """The eigenvalues of Σ: that of the noise, then the spikes.

        Examples
        --------
        >>> import rmt
        >>> rmt.LatentFactor(2, noise_sd=1, n=100).population
        array([  1., 201.])
        """
        return self._shown(0)

    @property
    def weights(self) -> Any:
        """The multiplicity of each eigenvalue in `population`.

        Examples
        --------
        >>> import rmt
        >>> rmt.LatentFactor(2, noise_sd=1, n=100).weights
        array([195.,   5.])
        """
        return self._shown(1)

    def design(self, n: int) -> Design:
        """The covariate matrix that `rmt.simulate` draws for this law.

        Parameters
        ----------
        n : int
            The number of rows. A law with a finite `n` accepts no other.

        Returns
        -------
        Design
            P = ratio · n columns of noise, plus the factors unless the law's `n` is infinite.

        Examples
        --------
        >>> import rmt
        >>> rmt.LatentFactor(2, noise_sd=1).design(50).p
        100
        """
        p = self._columns(n)
        if self.n not in (None, n, math.inf):
            raise InputError(f"n is {n}, but this latent-factor law was built for n = {self.n}")
        variances = np.full(p, float(self.noise_sd) ** 2)
        if self.n == math.inf:
            return RandomDesign(n, variances)
        self._check_shape(p)
        return RandomDesign(n, variances, self.factors, self.loadings)
