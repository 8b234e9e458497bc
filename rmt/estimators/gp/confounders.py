"""The terms, linear or not, that a propensity model must hold to remove confounding."""

from collections.abc import Iterator

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.scaling import standardised

_KNOTS = np.arange(1, 8) / 8
_MAX_SCREENED, _MAX_TERMS = 100, 100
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
    screened = _screened(Z, responses)
    first, second = np.triu_indices(screened.shape[1])
    products = screened[:, first] * screened[:, second]
    terms = standardised(np.column_stack([Z, products, *_hinges(screened)])).columns
    a, y = responses.T
    for_outcome, basis = _forward_selection(terms, y, [a])
    strong = terms[:, sorted({*for_outcome, *_forward_selection(terms, a, [])[0]})]
    return np.column_stack([Z, _STRONG * strong]) if _is_dense(Z, y, basis) else strong


def _is_dense(Z: Floats, response: Floats, basis: Floats) -> bool:
    """The score test for many small slopes, beyond the mean and the orthonormal rows of `basis`."""
    Z, residual = Z - basis.T @ (basis @ Z), response - basis @ response @ basis
    products, degrees = Z.T @ Z if Z.shape[1] < len(Z) else Z @ Z.T, len(Z) - 1 - len(basis)
    mean = np.trace(products) / degrees
    variance = 2 * max(np.vdot(products, products) / degrees - mean**2, 0) / (degrees + 2)
    bound = (mean + _DENSE * variance**0.5) * (residual @ residual)
    return bool(np.sum((residual @ Z) ** 2) > bound + _ROUNDING * len(Z) ** 2)


def _hinges(Z: Floats) -> Iterator[Floats]:
    return (abs(Z - knots) for knots in np.quantile(Z, _KNOTS, axis=0))


def _screened(Z: Floats, responses: Floats) -> Floats:
    """The columns that get nonlinear terms, whose number grows as the square of theirs."""
    if Z.shape[1] <= _MAX_SCREENED:
        return Z
    links = [responses.T @ Z, *(responses.T @ standardised(hinge).columns for hinge in _hinges(Z))]
    return Z[:, np.sort(np.argsort(-abs(np.vstack(links)).max(axis=0))[:_MAX_SCREENED])]


def _forward_selection(
    terms: Floats, response: Floats, given: list[Floats]
) -> tuple[list[int], Floats]:
    """The columns that pass the risk inflation criterion, and a basis of them with those given."""
    n, count = terms.shape
    min_share = -np.expm1(-2 * np.log(count) / n)
    basis, lengths, residual = np.empty((0, n)), np.full(count, float(n)), response
    chosen: list[int] = []
    entering = given
    while True:
        for column in entering:
            direction = column - basis @ column @ basis
            direction /= np.linalg.norm(direction)
            basis, lengths = np.vstack([basis, direction]), lengths - (direction @ terms) ** 2
            residual = residual - direction * (direction @ residual)
        gains = (residual @ terms) ** 2 / np.where(lengths > _ROUNDING * n, lengths, np.inf)
        min_gain = max(min_share * (residual @ residual), _ROUNDING * n)
        if gains.max() <= min_gain or len(chosen) == min(n // 10, _MAX_TERMS):
            return chosen, basis
        # A discrete column's terms tie, and rounding must not choose among them.
        chosen.append(int(np.argmax(gains >= (1 - _ROUNDING) * gains.max())))
        entering = [terms[:, chosen[-1]]]
