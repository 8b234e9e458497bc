"""Nonlinear shrinkage of a sample covariance. See theory/population.md."""

from typing import Any, Self

import numpy as np

from rmt._common.checks import Floats, flag, require_size
from rmt.errors import InputError
from rmt.multivariate.matrix import MAX_SIDE, DataMatrix, checked_matrix, decompose
from rmt.theory.covariance.deconvolution import independent_shape, shrunk_eigenvalues

# Of the least other eigenvalue: the variance left where collinear columns have none.
_COLLINEAR = 1e-6
# Of the largest: any less would be lost in rounding.
_VISIBLE = 1e-13


def shrink_covariance(X: Any, *, precision: bool = False) -> Any:
    """The covariance Σ of the rows of X, or its inverse, by nonlinear shrinkage.

    The sample eigenvectors u are kept. Each eigenvalue becomes the expected uᵀΣu under the
    estimate of `estimate_population`, which is the choice of least Frobenius loss.

    Parameters
    ----------
    X : array or frame, N × P
        Independent rows. The columns are centred here. They may outnumber the rows, or repeat.
    precision : bool
        Estimate Σ⁻¹, by the expected uᵀΣ⁻¹u. This is closer to Σ⁻¹ than the inverse of the
        estimate of Σ is.

    Returns
    -------
    array or frame, P × P
        Symmetric and positive definite. A frame gives a frame with its column names.

    References
    ----------
    Ledoit and Péché (2011), Eigenvectors of some large sample covariance matrix ensembles.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> X = np.random.default_rng(0).normal(size=(50, 100))
    >>> np.linalg.eigvalsh(rmt.shrink_covariance(X))[[0, -1]].round()
    array([1., 1.])
    """
    power = -1 if flag("precision", precision) else 1
    data = checked_matrix(X)
    return data.like_covariance(_assembled(*_shrunk(data, power)))


class NonlinearShrinkage:
    """`shrink_covariance` as a covariance estimator for scikit-learn, which it does not need.

    Attributes
    ----------
    location_ : array, P
        The columns' means.
    covariance_ : array, P × P
        The result of `shrink_covariance`.
    precision_ : array, P × P
        The inverse of `covariance_`, as a discriminant or a portfolio wants it.
    n_features_in_, feature_names_in_
        P, and a frame's column names.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> X = np.random.default_rng(0).normal(size=(50, 100))
    >>> fitted = rmt.NonlinearShrinkage().fit(X)
    >>> np.allclose(fitted.covariance_ @ fitted.precision_, np.eye(100))
    True
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the covariance from the rows of X.

        Parameters
        ----------
        X : array or data frame, N × P
            One observation in each row.
        y : None
            Ignored. scikit-learn's pipelines pass it.

        Returns
        -------
        NonlinearShrinkage
            This estimator, with its attributes set.

        Examples
        --------
        >>> import numpy as np, rmt
        >>> X = np.random.default_rng(0).normal(size=(50, 10))
        >>> rmt.NonlinearShrinkage().fit(X).covariance_.shape
        (10, 10)
        """
        data = checked_matrix(X)
        axes, values, rest = _shrunk(data, 1)
        self.location_, self.n_features_in_ = data.means, data.columns
        self.covariance_ = _assembled(axes, values, rest)
        self.precision_ = _assembled(axes, 1 / values, rest and 1 / rest)
        vars(self).pop("feature_names_in_", None)
        if data.names:
            self.feature_names_in_ = np.array(data.names, dtype=object)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, for scikit-learn's `clone`.

        Parameters
        ----------
        deep : bool
            Ignored, since there is no inner estimator.

        Returns
        -------
        dict
            Empty: there is nothing to tune.

        Examples
        --------
        >>> import rmt
        >>> rmt.NonlinearShrinkage().get_params()
        {}
        """
        return {}

    def __repr__(self) -> str:
        return "NonlinearShrinkage()"


def _shrunk(data: DataMatrix, power: int) -> tuple[Floats, Floats, float]:
    """The sample's axes, the value along each, and the value in all other directions."""
    require_size("the number of columns of X, for a P × P result,", data.columns, MAX_SIDE)
    parts = decompose(data.centred)
    rank = len(parts.eigenvalues)
    rows, columns = data.rows, data.columns
    if rank < min(rows, columns):
        rows, columns = _shape_of_rank(data, rank)
    values = shrunk_eigenvalues(parts.eigenvalues[::-1], rows, columns, power)[::-1]
    rest = values[-1] if columns > rank else 0.0
    if columns < data.columns:
        variances = values**power
        rest = max(_COLLINEAR * variances.min(), _VISIBLE * variances.max()) ** power
    axes = parts.axes()
    if parts.is_wide and parts.eigenvalues[-1] < 1e-6 * parts.eigenvalues[0]:
        # Axes found across a wide table are only as orthogonal as it is well conditioned.
        axes = np.linalg.qr(axes)[0]
    return axes, values[:rank], float(rest)


def _shape_of_rank(data: DataMatrix, rank: int) -> tuple[int, int]:
    """The independent rows and columns. Columns that repeat, in any units, are seen directly."""
    lengths = np.linalg.norm(data.centred, axis=0)
    if lengths.min() < 1e-6 * lengths.max():
        raise InputError(
            "the columns of X differ in scale by over a million times, so that rounding hides "
            "the small ones; standardise them first"
        )
    probe = np.random.default_rng(0).standard_normal(len(data.centred))
    marks = np.sort(abs(probe @ data.centred) / lengths)
    if 1 + np.count_nonzero(np.diff(marks) > 1e-10) <= rank:
        return data.rows, rank
    return independent_shape(rank, data.rows, data.columns)


def _assembled(axes: Floats, values: Floats, rest: float) -> Floats:
    """rest·I + Σ (value − rest)·uuᵀ, from products AAᵀ: half the work, and exactly symmetric."""
    above = values >= rest
    scaled = axes * np.sqrt(abs(values - rest))
    raised = scaled if above.all() else scaled[:, above]
    matrix = raised @ raised.T
    if not above.all():
        lowered = scaled[:, ~above]
        matrix -= lowered @ lowered.T
    matrix[np.diag_indices_from(matrix)] += rest
    return matrix
