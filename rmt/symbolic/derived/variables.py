"""What a derived formula is a rational function of. Each has a `value` at the given values."""

from functools import cached_property
from typing import Any

import numpy as np

from rmt.symbolic.derived.quotients import Factor, Quotient, Variable
from rmt.theory.cavity.entrywise import RULES
from rmt.theory.cavity.spaces import Segment


class Given(Variable):
    """A parameter, a ratio of sizes, or a profile's value on a `segment`."""

    def __init__(
        self, name: str, value: Any, is_positive: bool, segment: Segment | None = None
    ) -> None:
        super().__init__()
        self.name, self.value, self.is_positive = name, value, is_positive
        self.segment, self.varies = segment, segment is not None


class Unknown(Variable):
    """A root of `equation`, which may hold other unknowns."""

    equation: Factor

    def __init__(self, value: Any) -> None:
        super().__init__()
        self.value, self.is_positive = value, bool(value > 0)


class Integral(Variable):
    """A segment's length times a mean over it. The integrand may be a power of one `share`."""

    def __init__(
        self, length: Quotient, integrand: Quotient, segment: Segment, weights: Any
    ) -> None:
        super().__init__(length, integrand)
        self.length, self.integrand = length, integrand
        self.segment, self._weights = segment, weights
        self.varies, self.is_positive = False, (length * integrand).sign > 0
        self.share: tuple[Quotient, int] | None = None

    @cached_property
    def value(self) -> Any:
        return self.length.value * np.sum(self._weights * self.integrand.value)


class Applied(Variable):
    """One of the entrywise functions."""

    def __init__(self, name: str, *arguments: Quotient) -> None:
        super().__init__(*arguments)
        self.name, self.is_positive = name, name in ("exp", "pi")

    @cached_property
    def value(self) -> Any:
        return RULES[self.name].on_floats(*(argument.value for argument in self.arguments))


class Radical(Variable):
    def __init__(self, base: Quotient, order: int) -> None:
        super().__init__(base)
        self.base, self.order, self.is_positive = base, order, True

    @cached_property
    def value(self) -> Any:
        return np.power(self.base.value, 1 / self.order)


class Named(Variable):
    """The sum of its arguments, which would be too long to carry along."""

    @cached_property
    def value(self) -> Any:
        return np.sum([argument.value for argument in self.arguments])
