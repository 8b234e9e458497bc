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

    For `MarchenkoPastur(r, s)` the constants are Johnstone's, with n′ = n + ½ − 1/β and
    p′ = rn + ½ − 1/β, which makes the error of order n^(−2/3)::

        loc = s (√n′ + √p′)²/n,    scale = s (√n′ + √p′)(1/√n′ + 1/√p′)^(1/3)/n

    Otherwise `loc` is the upper edge, and `scale` is `law.edge_scale()`/n^(2/3), or √v/n^(2/3)
    for `Wigner(v)`. The error can then be of order n^(−1/3). For β = 4 each scale is also divided
    by 2^(1/6).

    Parameters
    ----------
    law : Law
        `Wigner`, or a sample-covariance limit with many eigenvalues in its top bulk. An isolated
        spike has Gaussian fluctuations, which the result does not describe.
    n : int
        The number of rows of X, or of the Wigner matrix. If the columns were centred, pass N − 1,
        and P/(N − 1) for the law's ratio.
    beta : {1, 2, 4}, default 1
        For real, complex or quaternion entries.

    Returns
    -------
    TracyWidom
        In the units of the eigenvalues, so `sf(x)` is the p-value of a top eigenvalue x.

    Examples
    --------
    >>> import rmt
    >>> top = rmt.largest_eigenvalue(rmt.MarchenkoPastur(100 / 200), n=200)
    >>> round(top.loc, 4), round(top.scale, 4)
    (2.9039, 0.0669)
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
