"""What `fit_direct` returns."""

from dataclasses import dataclass, field

from rmt._common.checks import Floats
from rmt.estimators.results import Estimate


@dataclass(frozen=True)
class DirectFit(Estimate):
    """The recommended `Estimate`, and how it was reached. Rows and columns count from 0.

    Attributes
    ----------
    estimate, se, low, high, lam, p_value
        As in `Estimate`.
    method : str
        "least squares", or "direct prior" where the rank is above half the rows.
    rank : int
        Of the covariates, beside the controls.
    screened : list of int
        The columns that were left unpenalised.
    components : int
        How many leading principal components were left unpenalised.
    nonlinear_terms : list of str
        The products and hinges that the estimate adjusts for.
    nonlinear_shift : float
        How far the selected terms move the linear estimate, whether or not they were used.
    is_exposed : bool
        Whether the data cannot rule out confounding along low-variance directions.
    repeated_rows : dict
        Each row that copies an earlier one, with that row. Ties of discrete data are not listed.
    has_dropped_repeats : bool
        Whether the copies were left out.
    degrees : float
        The interval's degrees of freedom.
    scores : array of length N
        Each row's part of the estimate's error, as its residual shows it.

    Examples
    --------
    >>> from rmt.estimators import fit_direct
    >>> X, treatment = [[1], [2], [3], [1], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> fit_direct(X, treatment, [1, 2, 4, 3, 5, 5]).method
    'least squares'
    """

    method: str
    rank: int
    screened: list[int] = field(hash=False)
    components: int
    nonlinear_terms: list[str] = field(hash=False)
    nonlinear_shift: float
    is_exposed: bool
    repeated_rows: dict[int, int] = field(hash=False)
    has_dropped_repeats: bool
    degrees: float
    scores: Floats = field(compare=False, repr=False)
