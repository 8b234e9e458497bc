"""The centring and scaling that carry a largest eigenvalue to the Tracy–Widom law."""

import math

from rmt._common.checks import whole_number
from rmt.errors import InputError
from rmt.theory.covariance.base import Companion
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.laws.base import Law
from rmt.theory.laws.tracy_widom import TracyWidom
from rmt.theory.laws.wigner import Wigner

MAX_ROWS = 10**15


def largest_eigenvalue(law: Law, n: int, beta: int = 1) -> TracyWidom:
    """The approximate law of the top eigenvalue of a matrix whose spectrum tends to `law`.

    `n` counts the rows of X, or of the Wigner matrix. `beta` is 1, 2 or 4 for real, complex or
    quaternion entries.
    """
    n, beta = whole_number("n", n, least=1, most=MAX_ROWS), TracyWidom(beta).beta
    law = law.law if isinstance(law, Companion) else law
    law = law._with_rows(n) if isinstance(law, CovarianceLaw) else law
    if not isinstance(law, CovarianceLaw | Wigner):
        raise InputError(
            f"law must be Wigner or a sample-covariance limit, not {type(law).__name__}"
        )
    law._require_floats("the largest eigenvalue")
    if isinstance(law, MarchenkoPastur):
        centre, spread = _white_constants(law, n, beta)
    else:
        centre = float(law.support()[1])
        spread = (centre / 2 if isinstance(law, Wigner) else float(law.edge_scale())) / n ** (2 / 3)
    return TracyWidom(beta, centre, spread / 2 ** (1 / 6) if beta == 4 else spread)


def _white_constants(law: MarchenkoPastur, n: int, beta: int) -> tuple[float, float]:
    """Johnstone's, with both dimensions shifted so that the error is of order n^(−2/3)."""
    p = float(law.ratio) * n
    if round(p) < 1:
        raise InputError(f"ratio × n is {p:g}, which leaves no column; raise n")
    rows, columns = (math.sqrt(size + 1 / 2 - 1 / beta) for size in (n, p))
    unit = float(law.scale) * (rows + columns) / n
    return unit * (rows + columns), unit * (1 / rows + 1 / columns) ** (1 / 3)
