"""A step function along one of an experiment's sizes, as the limit and the simulation read it."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from rmt._common.checks import Floats, finite_floats, floats_in, require_count, shown
from rmt._common.domains import SIZE
from rmt.errors import InputError

MAX_PROFILE_VALUES = 10**6
_MAX_SIMPLE_DENOMINATOR = 10**4


@lru_cache(maxsize=4096)
def _typed(value: float) -> Fraction:
    simple = Fraction(value).limit_denominator(_MAX_SIMPLE_DENOMINATOR)
    return simple if float(simple) == value else Fraction(repr(value))


def rational(value: Any) -> Fraction:
    """The fraction that a number stands for. A float counts as it was typed: 0.1 or 1/3."""
    if hasattr(value, "denominator"):
        return Fraction(int(value.numerator), int(value.denominator))
    if hasattr(value, "_mpf_"):
        sign, mantissa, exponent, _ = value._mpf_
        return (-1) ** sign * int(mantissa) * Fraction(2) ** exponent
    return _typed(float(value))


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """A vector of an experiment whose entries take a few values, each in a fixed share.

    The function receives a vector of the given size, in which each value is repeated in its
    share, in order. Profiles on one size share their positions, so a covariance, a signal and a
    penalty can be aligned, and `fold == k` is a mask.

    Parameters
    ----------
    size : str
        The name of one of the experiment's sizes.
    values : sequence of numbers, optional
        Floats, mpmath numbers or sympy expressions. Without them the profile is abstract: it has
        formulas, in integrals over its law, but no numbers.
    weights : sequence of numbers, optional
        The values' shares, in any units. They are equal unless given.

    Examples
    --------
    >>> import rmt
    >>> rmt.Profile("P", [1, 10], weights=[3, 1]).filled(8)
    array([ 1.,  1.,  1.,  1.,  1.,  1., 10., 10.])
    """

    size: str
    values: Any = None
    weights: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.size, str):
            raise InputError(f'size must be a name, such as "P", not {shown(self.size)}')
        if self.values is None:
            if self.weights is not None:
                raise InputError("a profile with weights needs values")
            return
        object.__setattr__(self, "values", _vector("values", self.values))
        if self.weights is not None:
            object.__setattr__(self, "weights", _vector("weights", self.weights))
            if len(self.weights) != len(self.values):
                counts = f"{len(self.weights)} entries, but values has {len(self.values)}"
                raise InputError(f"weights has {counts}")
            if not floats_in("weights", self.weights, SIZE).any():
                raise InputError("weights must not all be zero")

    @cached_property
    def edges(self) -> Any:
        """Whole numbers from 0, in proportion to the shares' running sums."""
        if self.weights is None:
            return np.arange(len(self.values) + 1)
        shares = [rational(weight) for weight in self.weights]
        unit = math.lcm(*(share.denominator for share in shares))
        counts = [share.numerator * (unit // share.denominator) for share in shares]
        return np.cumsum(np.array([0, *counts], dtype=object))

    def filled(self, length: int, offset: float = 0.5) -> Floats:
        """The vector that a replicate receives, where the size is `length`.

        Parameters
        ----------
        length : int
            The number of entries.
        offset : float
            Entry i has the value at the position (i + `offset`)/`length`.

        Returns
        -------
        array of shape (length,)
            The values, each repeated in proportion to its weight.

        Examples
        --------
        >>> import rmt
        >>> rmt.Profile("P", [1, 10]).filled(4)
        array([ 1.,  1., 10., 10.])
        """
        if self.values is None:
            raise InputError("an abstract profile cannot be simulated; give it values")
        ends = np.asarray(self.edges[1:] / self.edges[-1], dtype=float)
        positions = np.searchsorted(ends, (np.arange(length) + offset) / length, side="right")
        return finite_floats("the values of a simulated profile", self.values)[positions]

    def __repr__(self) -> str:
        parts = [shown(part.tolist()) for part in (self.values, self.weights) if part is not None]
        return f"Profile({', '.join([repr(self.size), *parts])})"


def _vector(name: str, values: Any) -> Any:
    """A read-only copy: float64, or objects where the numbers are more than floats."""
    require_count(name, values, MAX_PROFILE_VALUES)
    array = np.array(values, dtype=None if isinstance(values, np.ndarray) else object)
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be a list of one or more numbers, not {shown(values)}")
    objects: Any = array if array.dtype == object else []
    kinds = set(map(type, objects))
    if any(hasattr(kind, "_mpf_") or hasattr(kind, "free_symbols") for kind in kinds):
        finite_floats(name, [x for x in objects if not getattr(x, "free_symbols", None)], 1)
    else:
        array = finite_floats(name, values, 1).copy()
    array.flags.writeable = False
    return array
