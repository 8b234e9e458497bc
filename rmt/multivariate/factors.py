"""How many factors a data matrix has, and how strong they are."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_float
from rmt._common.domains import between
from rmt._common.output import Table
from rmt._common.white_edge import CRITICAL_VALUE, LEVEL
from rmt.multivariate.departures import seen_spread, tail_spread
from rmt.multivariate.edge_tests import EdgeTests
from rmt.multivariate.equalising import (
    Scaled,
    column_residuals,
    equalised,
    residual_variances,
    standardised,
)
from rmt.multivariate.matrix import DataMatrix, checked_matrix, positive_part, small_gram
from rmt.theory import Discrete, Empirical, MarchenkoPastur, SampleCovariance, TracyWidom
from rmt.theory.covariance.deconvolution import estimate_population, independent_shape

_LEVELS = between(1e-12, 0.2)
# By whether the rows are weighted as well as the columns.
_NARROWING = {False: 2, True: 3.5}
_MAX_REFINEMENTS = 10
# Of count × long side/short side², about a tenth of the spread that factors add to the weights.
_MIN_LEAK = 0.1
_NO_GAP = (
    "the spectrum has no clear gap: it is wider than white noise, and no leading eigenvalues "
    "stand apart from the rest"
)


@dataclass(frozen=True)
class Component:
    """A principal component of X, once the noise of its rows and columns is equalised.

    Attributes
    ----------
    eigenvalue : float
        The sample's, in units of the noise variance.
    p_value : float
        Of the hypothesis that this component and all later ones are noise.
    strength : float or None
        The population's eigenvalue, in the same units. None unless the component is a factor.
    overlap : float or None
        The squared cosine between the sample's eigenvector and the population's.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 40)) + rng.normal(size=(200, 40))
    >>> rmt.count_factors(X).components[0].overlap > 0.9
    True
    """

    eigenvalue: float
    p_value: float
    strength: float | None
    overlap: float | None


@dataclass(frozen=True, eq=False)
class FactorCount:
    """What `count_factors` found. All but these four are computed when first read.

    Attributes
    ----------
    count : int or None
        None where the spectrum has no clear gap.
    reason : str or None
        Why there is no count.
    is_white : bool
        Whether the equalised noise agrees with Marchenko–Pastur. If not, a gap gave the count.
    level : float
        The chance of finding a factor in noise.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 40)) + rng.normal(size=(200, 40))
    >>> rmt.count_factors(X).count
    2
    """

    count: int | None
    reason: str | None
    is_white: bool
    level: float
    _scaled: Scaled = field(repr=False)
    _tests: EdgeTests = field(repr=False)
    _matrix: DataMatrix = field(repr=False)
    _rows: int = field(repr=False)

    @cached_property
    def _noises(self) -> Floats:
        count = self.count or 0
        if not count:
            return self._matrix.squares / self._rows
        if count == len(self._tests.falling):
            return np.zeros(self._matrix.columns)
        return column_residuals(self._scaled, count) / (self._rows - count)

    @property
    def noise(self) -> float:
        """The variance that the factors leave in a column, on average, in the units of X."""
        return float(self._noises.mean())

    @property
    def names(self) -> tuple[Any, ...] | None:
        """The columns' names, if X is a frame."""
        return self._matrix.names

    @property
    def noise_by_column(self) -> dict[Any, float]:
        """Each column's noise variance, under its name or position."""
        return dict(zip(self.names or range(len(self._noises)), self._noises.tolist(), strict=True))

    @cached_property
    def components(self) -> tuple[Component, ...]:
        """The factors, and then the first component that is not one."""
        tests, count = self._tests, self.count or 0
        if count == len(tests.falling):
            return (Component(np.inf, 0.0, np.inf, 1.0),) * count
        sample = tests.falling / tests.noise[count] / tests.rows
        p_values = TracyWidom(1).sf(np.clip(tests.scores[: count + 1], -20, 200)).tolist()
        spikes = [*zip(*_spikes(sample, count, tests), strict=True), (None, None)]
        return tuple(Component(float(sample[k]), p_values[k], *spikes[k]) for k in range(count + 1))

    @cached_property
    def residual(self) -> Floats:
        """The equalised eigenvalues below the factors, rising, at the scale of `bulk`."""
        rest = self._tests.falling[self.count or 0 :][::-1]
        return rest / rest.sum() * self.noise * (self._tests.columns - (self.count or 0))

    @cached_property
    def bulk(self) -> MarchenkoPastur | None:
        """White noise of variance `noise`, at the shape that the factors leave, if any."""
        tests, count = self._tests, self.count or 0
        ratio = (tests.columns - count) / (tests.rows - count)
        return MarchenkoPastur(ratio, self.noise) if self.noise else None

    @cached_property
    def empirical(self) -> Empirical:
        """The eigenvalues of the sample covariance of X as it was given."""
        X = self._matrix.centred
        falling = positive_part(np.linalg.eigvalsh(small_gram(X)), X.shape)
        return Empirical(np.pad(falling, (0, X.shape[1] - len(falling))), self._matrix.rows)

    @cached_property
    def population(self) -> Discrete:
        """The estimated spectrum of Σ, factors included. It does not rest on the count."""
        return estimate_population(self.empirical)

    @cached_property
    def law(self) -> SampleCovariance:
        """The law of covariates like these, in the units of X, for `naive_bias` and the rest."""
        return SampleCovariance(self._matrix.columns / self._matrix.rows, self.population)

    def table(self) -> Table:
        """One row for each of `components`.

        Returns
        -------
        list of dict
            The component's number, and its attributes.

        Examples
        --------
        >>> import numpy as np, rmt
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 40)) + rng.normal(size=(200, 40))
        >>> list(rmt.count_factors(X).table()[0])
        ['component', 'eigenvalue', 'p_value', 'strength', 'overlap']
        """
        return [{"component": k} | asdict(part) for k, part in enumerate(self.components, 1)]


def count_factors(X: Any, level: float = LEVEL) -> FactorCount:
    """Count the factors that the columns of X share.

    X is centred, and the noise of its rows and columns is equalised (Landa and Kluger), so the
    columns' units do not matter. If the bulk then agrees with Marchenko–Pastur, the count is that
    of a sequential Tracy–Widom test. Otherwise the noise is correlated, and the count is the
    place of the last clear gap (after Onatski), or None if there is none.

    Parameters
    ----------
    X : array or data frame
        N observations of P numeric variables, with N ≥ 4 and P ≥ 2.
    level : float
        The chance of finding a factor in noise, from 1e-12 to 0.2.

    Returns
    -------
    FactorCount
        With `count`, `reason`, `noise`, `components` and `law`.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 5)) @ rng.normal(size=(5, 100)) + rng.normal(size=(500, 100))
    >>> found = rmt.count_factors(X)
    >>> found.count, round(found.noise, 1)
    (5, 1.0)
    """
    level = one_float("level", level, _LEVELS)
    return counted(checked_matrix(X, least_rows=4, least_columns=2), level)


def counted(
    matrix: DataMatrix, level: float = LEVEL, rows: int | None = None, root: Floats | None = None
) -> FactorCount:
    """`rows` counts the dimensions left to a column, if more than its mean was taken out.

    `root` is as in `standardised`.
    """
    rows = rows or matrix.rows
    critical = CRITICAL_VALUE if level == LEVEL else float(TracyWidom(1).isf(level))
    Z, falling, vectors = standardised(matrix, root)
    if len(falling) <= min(rows, matrix.columns) / 3:
        # So few dimensions hold factors and no noise.
        tests = EdgeTests(falling, rows, matrix.columns, 0, critical)
        return FactorCount(len(falling), None, False, level, Z, tests, matrix, rows)
    Z, tests = _tested(equalised(Z, falling, vectors), rows, critical)
    reason = _NO_GAP if tests.count is None else None
    return FactorCount(tests.count, reason, tests.is_white, level, Z, tests, matrix, rows)


def _tested(Z: Scaled, rows: int, critical: float) -> tuple[Scaled, EdgeTests]:
    """Factors leak into the weights of a short side, so refit them while that matters."""
    columns = len(Z.column_weights)
    # If one factor would be enough, the vectors are taken with the values.
    least = _MIN_LEAK * len(Z.short) ** 2 / len(Z.long)
    for left in reversed(range(_MAX_REFINEMENTS)):
        pairs = Z.eigenpairs() if least <= 1 else None
        falling = pairs[0] if pairs else Z.eigenvalues()
        shape = independent_shape(len(falling), rows, columns)
        narrowing = _NARROWING[Z.has_row_weights]
        tests = EdgeTests(falling, *shape, narrowing, critical, seen_spread(Z), tail_spread(Z))
        if not left or tests.gap_count < least:
            break
        variances = residual_variances(*(pairs or Z.eigenpairs()), tests.gap_count)
        if len(Z.long) * variances.var() < max(1, tests.excess_spread(tests.gap_count) / 10):
            break
        Z = Z.reweighted(variances)
    return Z, tests


def _spikes(sample: Floats, count: int, tests: EdgeTests) -> tuple[list[float], list[float]]:
    """−1/v and −v/(xv′) at each outlier x, where v is the bulk's companion Stieltjes transform."""
    x, n = sample[:count], tests.rows
    if tests.is_white:
        ratio = (tests.columns - count) / n
        middle = x + 1 - ratio
        strengths = np.maximum(middle + np.sqrt(np.maximum(middle**2 - 4 * x, 0)), 0) / 2
        strengths = np.maximum(strengths, 1 + ratio**0.5)
        overlaps = (1 - ratio / (strengths - 1) ** 2) / (1 + ratio / (strengths - 1))
    else:
        inverses, zeros = 1 / (x[:, None] - sample[count:]), n - len(sample)
        v = (inverses.sum(axis=1) + zeros / x) / (n - count)
        slope = (np.square(inverses).sum(axis=1) + zeros / x**2) / (n - count)
        strengths, overlaps = 1 / v, v / (x * slope)
    return strengths.tolist(), np.clip(overlaps, 0, 1).tolist()
