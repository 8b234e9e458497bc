"""The one error for a transform asked for where it does not exist."""

from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic import Number


def refuse_on_support(z: Number, on_support: Any) -> None:
    if np.any(on_support):
        point = z[on_support][0] if isinstance(z, np.ndarray) else z
        raise InputError(
            f"z = {point + 0} lies on the law's support, where the Stieltjes transform "
            "has no value; give z an imaginary part, or call pdf"
        )
