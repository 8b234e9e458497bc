"""Where the top eigenvalue of white noise lies, for many shapes at once."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats

LEVEL = 0.01
# TracyWidom(1).isf(LEVEL). Solving Painlevé II for it would cost more than most counts do.
CRITICAL_VALUE = 2.0234492814


def white_edge(rows: Any, columns: Any) -> tuple[Floats, Floats]:
    """The centre and the Tracy–Widom unit of the top eigenvalue of XᵀX, for unit variance."""
    a, b = np.sqrt(rows - 0.5), np.sqrt(columns - 0.5)
    return (a + b) ** 2, (a + b) * np.cbrt(1 / a + 1 / b)
