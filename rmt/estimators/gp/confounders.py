"""The terms, linear or not, that a propensity model must hold to remove confounding."""

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.scaling import standardised
from rmt.estimators.terms import forward_selection, hinges, nonlinear_terms

_MAX_SCREENED = 100
_ROUNDING = 1e-9
# What ridge shrinks out of the propensity stays in the estimate as bias, so strong terms get this
# many times the prior standard deviation of the rest.
_STRONG = 10
# In standard deviations of the score statistic.
_DENSE = 2


def confounding_terms(Z: Floats, treatment: Floats, outcome: Floats) -> Floats:
    """Columns scaled for a ridge penalty, by double selection from Z, its products and its hinges.

    A confounder may barely show in a binary treatment and yet be plain in the outcome. All of Z
    joins them only if the outcome needs it, since a propensity that fits noise biases the effect.
    """
    responses = standardised(np.column_stack([treatment, outcome])).columns
    terms = standardised(np.column_stack([Z, nonlinear_terms(_screened(Z, responses))])).columns
    a, y = responses.T
    for_outcome, basis = forward_selection(terms, y, [a])
    strong = terms[:, sorted({*for_outcome, *forward_selection(terms, a, [])[0]})]
    return np.column_stack([Z, _STRONG * strong]) if _is_dense(Z, y, basis) else strong


def _is_dense(Z: Floats, response: Floats, basis: Floats) -> bool:
    """The score test for many small slopes, beyond the mean and the orthonormal rows of `basis`."""
    Z, residual = Z - basis.T @ (basis @ Z), response - basis @ response @ basis
    products, degrees = Z.T @ Z if Z.shape[1] < len(Z) else Z @ Z.T, len(Z) - 1 - len(basis)
    mean = np.trace(products) / degrees
    variance = 2 * max(np.vdot(products, products) / degrees - mean**2, 0) / (degrees + 2)
    bound = (mean + _DENSE * variance**0.5) * (residual @ residual)
    return bool(np.sum((residual @ Z) ** 2) > bound + _ROUNDING * len(Z) ** 2)


def _screened(Z: Floats, responses: Floats) -> Floats:
    """The columns that get nonlinear terms, whose number grows as the square of theirs."""
    if Z.shape[1] <= _MAX_SCREENED:
        return Z
    links = [responses.T @ Z, *(responses.T @ standardised(hinge).columns for hinge in hinges(Z))]
    return Z[:, np.sort(np.argsort(-abs(np.vstack(links)).max(axis=0))[:_MAX_SCREENED])]
