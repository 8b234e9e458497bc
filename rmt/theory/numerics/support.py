"""The errors for an integral whose pole lies on the support."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Number


class OnSupportError(InputError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} lies on the law's support, where the Stieltjes transform "
            "has no value; give z an imaginary part, or call pdf"
        )


class PoleError(InputError):
    def __str__(self) -> str:
        return f"f has a pole at {self.args[0]}, on the law's support, so it has no expectation"


def refuse_on_support(z: Number, on_support: Any) -> None:
    if np.any(on_support):
        raise OnSupportError(f"z = {(z[on_support][0] if isinstance(z, np.ndarray) else z) + 0}")


@contextmanager
def naming(z: Number) -> Iterator[None]:
    """Report the user's z, and not the point that it became in an operand."""
    try:
        yield
    except OnSupportError:
        raise OnSupportError("a value of z" if np.ndim(z) else f"z = {z}") from None
