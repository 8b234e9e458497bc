"""Products and hinges of covariates, and forward selection among them."""

from collections.abc import Iterator

import numpy as np

from rmt._common.checks import Floats

KNOTS = np.arange(1, 8) / 8
_MAX_TERMS = 100
_ROUNDING = 1e-9


def nonlinear_terms(Z: Floats) -> Floats:
    """The products of two columns, in the order of `np.triu_indices`, and then the hinges."""
    products = (Z[:, j:] * Z[:, j, None] for j in range(Z.shape[1]))
    return np.column_stack([*products, *hinges(Z)])


def hinges(Z: Floats) -> Iterator[Floats]:
    """Each column's distance from its quantile, for each of the `KNOTS`."""
    return (abs(Z - knots) for knots in np.quantile(Z, KNOTS, axis=0))


def forward_selection(
    terms: Floats, response: Floats, given: list[Floats], bar: float | None = None
) -> tuple[list[int], Floats]:
    """The columns whose squared z passes `bar`, and a basis of them with those given.

    The bar is by default the risk inflation criterion's. Columns have a mean square of at most 1.
    """
    n, count = terms.shape
    min_share = -np.expm1(-(bar or 2 * np.log(count)) / n)
    basis, lengths, residual = np.empty((0, n)), np.einsum("ij,ij->j", terms, terms), response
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
