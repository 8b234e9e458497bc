"""The products and hinges of covariates that a linear fit's residuals call for."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from rmt._common.checks import Floats
from rmt.estimators.direct.controls import orthonormal
from rmt.estimators.direct.study import Study
from rmt.estimators.scaling import standardised
from rmt.estimators.terms import KNOTS, forward_selection, nonlinear_terms

# A term that moves the estimate by a standard error has z ≥ N^(1/4) in one of the two models, and
# so z ≥ 5.5 in 30√N of the rows.
_ROWS_A_ROOT, _FEWEST_ROWS = 30, 10_000
_MAX_RANKED_ENTRIES, _MAX_TERM_ENTRIES, _MAX_PAIRED = 1_000_000, 2_000_000, 100


class Terms(NamedTuple):
    names: list[str]
    columns: Floats
    of_one_column: list[int]


def needed_terms(
    study: Study, names: Sequence[str], links: Floats, residuals: Floats, roots: Floats
) -> Terms | None:
    """By double selection, with their columns weighted.

    `links` ranks the columns by their linear effects, and is negative for those not in use.
    `residuals` holds the treatment's and the outcome's, and `roots` the weights' square roots.
    """
    rows = _sample(residuals)
    n, scale = len(rows), roots[rows, None]
    most = max(_MAX_RANKED_ENTRIES // n, 2 * _MAX_PAIRED)
    columns = np.argsort(-links)[: min(np.count_nonzero(links >= 0), most)]
    if n < 20 or not len(columns):
        return None
    responses, design = _unit(residuals[:, rows].T).T, standardised(study.block(rows, columns))
    kept = _likeliest(design.columns, responses * scale.T)
    Z = design.columns[:, kept]
    terms = nonlinear_terms(Z)
    terms *= scale
    terms[:, np.flatnonzero(_fixes_treatment(Z, study.treatment[rows]))] = 0
    linear = orthonormal(np.column_stack([scale, Z * scale]), np.sqrt(n))
    sizes = np.sqrt(np.einsum("ij,ij->j", terms, terms) / n)
    terms -= linear @ (linear.T @ terms)
    terms /= np.where(sizes > 0, sizes, 1)
    bar = ndtri(0.0125 / max(terms.shape[1], len(links))) ** 2
    chosen = sorted({j for v in responses for j in forward_selection(terms, v, [], bar)[0]})
    if not chosen:
        return None
    means, scales, columns = design.means[kept], design.scales[kept], columns[kept]
    pairs, knots = np.transpose(np.triu_indices(len(kept))), np.quantile(Z, KNOTS, axis=0)

    def whole(which: np.ndarray) -> Floats:
        return (study.block(np.arange(len(roots)), columns[which]) - means[which]) / scales[which]

    def term(index: int) -> tuple[str, Floats]:
        if index < len(pairs):
            first, second = (names[j] for j in np.sort(columns[pairs[index]]))
            name = f"{first}²" if first == second else f"{first} × {second}"
            return name, whole(pairs[index]).prod(axis=1)
        knot, j = divmod(index - len(pairs), len(kept))
        name = f"a bend in {names[columns[j]]} at {means[j] + scales[j] * knots[knot, j]:.4g}"
        return name, abs(whole(np.array([j]))[:, 0] - knots[knot, j])

    labels, values = zip(*map(term, chosen), strict=True)
    single = [k for k, j in enumerate(chosen) if j >= len(pairs) or not np.ptp(pairs[j])]
    return Terms(list(labels), _unit(np.column_stack(values) * roots[:, None]), single)


def _fixes_treatment(Z: Floats, treatment: Floats) -> np.ndarray:
    """For each product, whether it is of two dummies with a cell of constant treatment.

    Such a cell has no comparison of its own. In a difference in differences it is the treatment.
    A cell of two rows counts too, as its product would only fit their noise.
    """
    dummies = np.flatnonzero(np.all((Z.min(axis=0) == Z) | (Z.max(axis=0) == Z), axis=0))
    high, a = 1.0 * (Z[:, dummies] > 0), _unit(treatment - treatment.mean())
    is_fixed = np.zeros((Z.shape[1], Z.shape[1]), bool)
    for first, second in product([high, 1 - high], repeat=2):
        count, total, squares = (first.T * a**power @ second for power in range(3))
        is_fixed[np.ix_(dummies, dummies)] |= count * squares - total**2 < 1e-9 * count**2
        is_fixed[np.ix_(dummies, dummies)] |= count == 2
    return is_fixed[np.triu_indices(Z.shape[1])]


def _unit(columns: Floats) -> Floats:
    sizes = np.sqrt(np.mean(columns**2, axis=0))
    return columns / np.where(sizes > 0, sizes, 1)


def _sample(residuals: Floats) -> np.ndarray:
    """Evenly spaced by the size of the residuals, so that the rows' order is immaterial."""
    n = residuals.shape[1]
    size = max(_FEWEST_ROWS, int(_ROWS_A_ROOT * np.sqrt(n)))
    if n <= size:
        return np.arange(n)
    order = np.argsort(np.square(_unit(residuals.T)).sum(axis=1))
    return np.sort(order[(2 * np.arange(size) + 1) * n // (2 * size)])


def _likeliest(Z: Floats, responses: Floats) -> np.ndarray:
    """Columns whose square or product stands out, and then the first ones, as many as fit."""
    n, p = Z.shape
    most = min(n // 8, _MAX_PAIRED, int(np.sqrt(2 * _MAX_TERM_ENTRIES / n)) - len(KNOTS))
    if p <= most:
        return np.arange(p)
    squares = Z * Z - 1
    lengths = np.sqrt(np.einsum("ij,ij->j", squares, squares))
    z = abs(responses @ squares).max(axis=0) / np.maximum(lengths, 1)
    z *= z > -ndtri(0.025 / p)
    paired = np.argsort(-z, kind="stable")[:_MAX_PAIRED]
    Z = Z[:, paired]
    products = np.max([abs(Z.T * v @ Z) for v in responses], axis=0) / np.sqrt(n)
    np.fill_diagonal(products, 0)
    products *= products > -ndtri(0.025 / len(paired) ** 2)
    return paired[np.argsort(-np.maximum(z[paired], products.max(axis=0)), kind="stable")[:most]]
