"""The irreducible equation L(m, z) = 0 of a law. theory/algebra.md derives each rule."""

from collections import Counter
from typing import Any

import numpy as np
import sympy

from rmt.errors import InputError
from rmt.symbolic.polynomial_factor import own_factor
from rmt.symbolic.polynomial_ring import (
    MAX_DEGREE,
    Element,
    eliminated,
    in_one_ring,
    m,
    primitive,
    require,
    substituted,
    times,
    without,
    x,
    z,
)
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.covariance.base import Companion
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.information_plus_noise import InformationPlusNoise
from rmt.theory.free.mixture import Mixture
from rmt.theory.free.mobius import Mobius
from rmt.theory.free.square import Square
from rmt.theory.laws.base import Law
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.moments import exact_ratio
from rmt.theory.laws.wachter import Wachter
from rmt.theory.laws.wigner import Wigner

_MAX_TERMS_SHOWN, _MAX_PARAMETERS_SHOWN = 60, 25


def polynomial(law: Law) -> Any:
    return _checked_equation(law).as_expr()


def latex(law: Law) -> str:
    require("the number of parameters shown", _parameter_count(law), _MAX_PARAMETERS_SHOWN)
    equation = _checked_equation(law)
    require("the number of terms shown", len(equation), _MAX_TERMS_SHOWN)
    left = sympy.latex(sympy.collect(equation.as_expr(), m))
    return rf"$\text{{{type(law).__name__}: }} {left} = 0$"


def _parameter_count(law: Law) -> int:
    operands, numbers = law._parameters
    return sum(map(_parameter_count, operands)) + sum(map(np.size, numbers))


def _checked_equation(law: Law) -> Element:
    if any(symbol.name in ("m", "z") for symbol in law._symbols):
        raise InputError("m and z are the polynomial's variables; give the parameters other names")
    return _equation(law)


def _exact(value: Any) -> Any:
    number = ExactArithmetic().number(value)
    return number.xreplace({f: sympy.Rational(str(f)) for f in number.atoms(sympy.Float)})


def _equation(law: Law) -> Element:
    equation = primitive(_multiple(law))
    require("the degree in m", equation.degree(1), MAX_DEGREE + 1)
    return equation


def _multiple(law: Law) -> Element:
    """The equation, times a factor that is free of m."""
    match law:
        case Discrete():
            return _atoms(law.points, law.weights)
        case Empirical():
            return _atoms(law.eigenvalues, None)
        case Wigner():
            return substituted(_atoms([0], None), m, z + _exact(law.variance) * m)
        case Wachter():
            p, q = 1 / _exact(law.a), 1 / _exact(law.b)
            return _compressed(_atoms([1, 0], [p, q]), 1 / (p + q))
        case CovarianceLaw():
            values, weights = law._eigenvalues(ExactArithmetic())
            inner = _equation(values) if isinstance(values, Law) else _atoms(values, weights)
            u = 1 - _exact(law.ratio) * (1 + z * m)
            return without(substituted(inner, m * u, z / u), u)
        case Companion():
            r = _exact(exact_ratio(ExactArithmetic(), law.law))
            return substituted(_equation(law.law), (m + (1 - r) / z) / r, z)
        case Mobius():
            a, b, c, d = map(_exact, (law.a, law.b, law.c, law.d))
            inner = (m * (a - c * z) - c) * (a - c * z) / (a * d - b * c)
            return substituted(_equation(law.law), inner, (d * z - b) / (a - c * z))
        case Compression():
            return _compressed(_equation(law.law), _exact(law.fraction))
        case InformationPlusNoise():
            r, variance = _exact(law.ratio), _exact(law.noise_variance)
            b = 1 + variance * r * m
            point = b * (b * z - variance * (1 - r))
            return without(substituted(_equation(law.signal), m / b, point), b)
        case FreeSum():
            return _sum(law)
        case FreeProduct():
            return _product(law)
        case Square():
            return _square(law)
        case Mixture():
            return _mixture(law)
    raise InputError(f"{type(law).__name__} is not algebraic, or no rule gives its polynomial")


def _atoms(points: Any, weights: Any) -> Element:
    require("the number of atoms", len(set(points)), MAX_DEGREE)
    merged: dict[Any, Any] = {}
    weights = [1] * len(points) if weights is None else weights
    for (point, weight), count in Counter(zip(points, weights, strict=True)).items():
        key = sympy.cancel(_exact(point))
        merged[key] = merged.get(key, 0) + count * _exact(weight)
    terms = [weight / (point - z) for point, weight in merged.items() if sympy.cancel(weight) != 0]
    (top, bottom), *fractions = in_one_ring([], [-m * sympy.cancel(sum(merged.values())), *terms])
    for a, b in fractions:
        top, bottom = times(top, b) + times(a, bottom), times(bottom, b)
    return primitive(top)


def _compressed(equation: Element, t: Any) -> Element:
    return without(substituted(equation, t * m, z + (t - 1) / (t * m)), m)


def _sum(law: FreeSum) -> Element:
    for one, other in ((law.first, law.second), (law.second, law.first)):
        if isinstance(one, Wigner):
            return substituted(_equation(other), m, z + _exact(one.variance) * m)
    first = substituted(_equation(law.first), m, x)
    second = substituted(_equation(law.second), m, z - x - 1 / m)
    return own_factor(law, without(eliminated(first, second), m))


def _product(law: FreeProduct) -> Element:
    # Until the last line m stands for w = −1 − zm, which the three laws share.
    other = z * (1 + m) / (m * x)
    first = substituted(_equation(law.first), -(1 + m) / x, x)
    second = substituted(_equation(law.second), -m * x / z, other)
    first, second = (_without_powers(p, 0) for p in (first, second))
    return own_factor(law, substituted(primitive(eliminated(first, second)), -1 - z * m, z))


def _without_powers(equation: Element, variable: int) -> Element:
    lowest = equation.ring.gens[variable] ** equation.tail_degree(variable)
    return equation.quo_term(lowest.LT)


def _square(law: Square) -> Element:
    inner = _equation(law.law)
    # Here z stands for √z, in which the resultant is even once its powers are gone.
    even = primitive(eliminated(substituted(inner, x, z), substituted(inner, x - 2 * z * m, -z)))
    halved = {(*p[:2], p[2] // 2, *p[3:]): c for p, c in even.items()}
    return own_factor(law, even.ring.from_dict(halved))


def _mixture(law: Mixture) -> Element:
    *others, last = kept = [i for i, weight in enumerate(law.weights) if weight != 0]
    if not others:
        return _equation(law.laws[last])
    rest = law.laws[others[0]]
    if len(others) > 1:
        rest = Mixture(tuple(law.laws[i] for i in others), law.weights[others])
    share = _exact(law.weights[last]) / sum(_exact(law.weights[i]) for i in kept)
    first, second = _equation(rest), _equation(law.laws[last])
    linear = 1 in (first.degree(1), second.degree(1))
    both = eliminated(
        substituted(first, x, z), substituted(second, (m - (1 - share) * x) / share, z)
    )
    return both if linear else own_factor(law, both)
