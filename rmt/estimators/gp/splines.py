"""Natural cubic splines of one variable."""

import numpy as np
from scipy import linalg

from rmt._common.checks import Floats


def natural_splines(values: Floats, knots: int) -> Floats:
    """A column for each distinct knot, at evenly spaced quantiles from the least to the greatest.

    The columns are orthonormal combinations of B-splines, so they stay within ±1 however the
    knots crowd. Values that do not vary give no column.
    """
    from scipy.interpolate import BSpline

    if np.ptp(values) <= 1e-12 * abs(values).max():
        return np.empty((len(values), 0))
    unit = (values - values.min()) / np.ptp(values)
    places = np.unique(np.quantile(unit, np.linspace(0, 1, knots)).round(9))
    splines = BSpline(np.pad(places, 3, mode="edge"), np.eye(len(places) + 2), 3)
    curvatures = splines([0, 1], nu=2)
    return splines(unit) @ linalg.null_space(
        curvatures / abs(curvatures).max(axis=1, keepdims=True)
    )
