"""Taylor polynomials that follow plain arithmetic, so that a formula also gives its derivatives."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt.theory.arithmetic.base import Number
from rmt.theory.numerics.series import Series, product, product_term, quotient

Branch = Callable[..., tuple["Jet", ...]]


class Jet:
    """Σ terms[k] t^k, cut after the last term."""

    # Makes numpy hand `array * jet` to the jet.
    __array_ufunc__ = None

    def __init__(self, terms: Series) -> None:
        self.terms = terms

    @classmethod
    def variable(cls, value: Number, length: int) -> "Jet":
        return cls([value, 1, *[0] * length][:length])

    def __add__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            return Jet([self.terms[0] + other, *self.terms[1:]])
        return Jet([a + b for a, b in zip(self.terms, other.terms, strict=True)])

    def __neg__(self) -> "Jet":
        return Jet([-term for term in self.terms])

    def __sub__(self, other: Any) -> "Jet":
        return self + -other

    def __rsub__(self, other: Any) -> "Jet":
        return -self + other

    def __mul__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            return Jet([term * other for term in self.terms])
        return Jet(product(self.terms, other.terms, len(self.terms)))

    def __truediv__(self, other: Any) -> "Jet":
        if isinstance(other, Jet):
            return other.__rtruediv__(self)
        return self if type(other) is int and other == 1 else Jet([t / other for t in self.terms])

    def __rtruediv__(self, other: Any) -> "Jet":
        top = other.terms if isinstance(other, Jet) else [other, *[0] * (len(self.terms) - 1)]
        return Jet(quotient([top], self.terms[0], [(-self).terms])[0])

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> "Jet":
        return math.prod([self] * (exponent - 1), start=self)

    def __rmatmul__(self, weights: Any) -> "Jet":
        """Along a first axis, which every term is broadcast to."""
        return Jet([weights @ term for term in np.broadcast_arrays(*self.terms)])

    def sqrt(self, root_of: Callable[[Number], Number]) -> "Jet":
        root = [root_of(self.terms[0])]
        for n, term in enumerate(self.terms[1:], start=1):
            root.append((term - product_term(root, root, n, first=1)) / (2 * root[0]))
        return Jet(root)

    @staticmethod
    def piecewise(condition: Any, then: Branch, otherwise: Branch, *arguments: Any) -> Any:
        """Each branch sees only its own elements of the arguments, and returns a tuple of jets."""
        count = np.count_nonzero(condition)
        if count in (0, np.size(condition)):
            return (then if count else otherwise)(*arguments)

        def part(value: Any, chosen: Any) -> Any:
            if isinstance(value, Jet):
                return Jet([part(term, chosen) for term in value.terms])
            return value[chosen] if np.ndim(value) else value

        def joined(first: Number, second: Number) -> Any:
            whole = np.empty(condition.shape, np.result_type(first, second))
            whole[condition], whole[~condition] = first, second
            return whole

        firsts = then(*(part(argument, condition) for argument in arguments))
        seconds = otherwise(*(part(argument, ~condition) for argument in arguments))
        pairs = zip(firsts, seconds, strict=True)
        return tuple(Jet(list(map(joined, a.terms, b.terms))) for a, b in pairs)

    def through(self, taylor: Callable[[Number, int], Series]) -> "Jet":
        """g of this jet, where `taylor(point, length)` gives g's Taylor coefficients."""
        length = len(self.terms)
        outer = taylor(self.terms[0], length)
        result, power = [outer[0], *[0] * (length - 1)], self.terms[1:]
        for k in range(1, length):
            # `power` holds (self − constant)^k from its t^k term on.
            for n, term in enumerate(power, start=k):
                result[n] = result[n] + outer[k] * term
            power = product(power, self.terms[1:], len(power) - 1)
        return Jet(result)


def implicit_jet(residual: Callable[[Jet], Jet], root: Number, slope: Number, length: int) -> Jet:
    """The jet on which `residual` vanishes, from its simple root. Each pass fixes one more term."""
    terms = [root]
    for n in range(1, length):
        terms.append(-residual(Jet([*terms, 0])).terms[n] / slope)
    return Jet(terms)
