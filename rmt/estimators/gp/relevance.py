"""Which covariates a response depends on, alone or in pairs, by any smooth function."""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt.estimators.scaling import standardised

_WAVES, _PAIRED_WAVES = 5, 3
_MAX_PAIRED, _MAX_STEPS = 500, 50
_ROUNDING = 1e-9


def relevant_columns(Z: Floats, treatment: Floats, outcome: Floats) -> NDArray[np.intp]:
    """The columns of the standardised Z that the treatment, or the outcome given it, depends on.

    The test functions are the columns, cosines of their ranks, and products of two cosines.
    Cosines are bounded, so a few extreme rows cannot hide a dependence.
    """
    from scipy.stats import rankdata

    angles = np.pi * (rankdata(Z, axis=0) - 0.5) / len(Z)
    waves = (np.cos(k * angles).round(12) for k in range(1, _WAVES + 1))
    features = np.stack([Z, *(standardised(wave).columns for wave in waves)], axis=2)
    found = _pursue(features, treatment, []) | _pursue(features, outcome, [treatment])
    return np.array(sorted(found), dtype=np.intp)


def _pursue(features: Floats, response: Floats, given: list[Floats]) -> set[int]:
    """Orthogonal matching pursuit. It looks for a pair only when no single column passes."""
    n, _, width = features.shape
    singles, terms = features.reshape(n, -1), [np.ones(n), *given]
    found: set[int] = set()
    for _ in range(min(n // 10, _MAX_STEPS)):
        basis = np.column_stack(terms)
        residual = response - basis @ np.linalg.lstsq(basis, response)[0]
        if residual @ residual <= _ROUNDING * n * response.var():
            break
        gains = (residual @ singles) ** 2 / n
        if (best := _passing(gains, residual)) is not None:
            found.add(best // width)
            terms.append(singles[:, best])
            continue
        paired = np.sort(np.argsort(-gains.reshape(-1, width).max(axis=1))[:_MAX_PAIRED])
        waves = features[:, paired, 1 : _PAIRED_WAVES + 1].reshape(n, -1)
        squares = waves**2
        gains = (waves.T * residual @ waves) ** 2 / (squares.T @ squares + _ROUNDING * n)
        if (best := _passing(gains.ravel(), residual)) is None:
            break
        pair = np.array(divmod(best, len(gains)))
        found.update(paired[pair // _PAIRED_WAVES].tolist())
        terms.append(waves[:, pair].prod(axis=1))
    return found


def _passing(gains: Floats, residual: Floats) -> int | None:
    """The first of the greatest gains, if it passes the risk inflation criterion."""
    least = -np.expm1(-2 * np.log(len(gains)) / len(residual)) * (residual @ residual)
    return int(np.argmax(gains >= (1 - _ROUNDING) * gains.max())) if gains.max() > least else None
