"""R- and S-transforms: closed forms where there are any, and a bracketed root elsewhere."""

import math
from collections.abc import Callable
from functools import partial
from importlib import import_module

import numpy as np

from rmt._common.domains import FINITE
from rmt.errors import InputError, NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.base import Companion
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.free.base import check_nonnegative, check_operand
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.mobius import Mobius
from rmt.theory.laws.base import Law
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wachter import Wachter
from rmt.theory.laws.wigner import Wigner
from rmt.theory.numerics.support import OnSupportError


def r_transform(law: Law, w: Number) -> Number:
    check_operand("the law", law)
    return law._at(partial(_r, law), "w", w, FINITE)


def s_transform(law: Law, w: Number) -> Number:
    check_operand("the law", law)
    check_nonnegative("the law", law)
    return law._at(partial(_s, law), "w", w, FINITE)


def _over(top: Number, bottom: Number) -> Number:
    if np.any(bottom == 0):
        raise InputError("w is a pole of the transform")
    return top / bottom


def _r(law: Law, ops: Arithmetic, w: Number) -> Number:
    match law:
        case Wigner():
            return ops.number(law.variance) * w
        case MarchenkoPastur():
            scale = ops.number(law.scale)
            return _over(scale, 1 - ops.number(law.ratio) * scale * w)
        case FreeSum():
            return _r(law.first, ops, w) + _r(law.second, ops, w)
        case Compression():
            return _r(law.law, ops, ops.number(law.fraction) * w)
        case Mobius() if law.c == 0:
            a, b, d = map(ops.number, (law.a, law.b, law.d))
            return (a * _r(law.law, ops, a * w / d) + b) / d
        case Discrete() if len(law.points) == 1:
            return ops.number(law.points[0]) + 0 * w
        case Discrete() if ops.kind == Kind.SYMPY and len(law.points) == 2:
            a, b, mean = *map(ops.number, law.points), law._moment(ops, 1)
            rise = 4 * mean - 2 * (a + b) + (a - b) ** 2 * w
            return (a + b + rise / (1 + ops.sqrt(1 + rise * w))) / 2
        case Wachter() if ops.kind == Kind.SYMPY:
            return _r(_compressed_projection(law, ops), ops, w)
        case Companion(law=CovarianceLaw() as inner) if ops.kind == Kind.SYMPY:
            values, weights = inner._eigenvalues(ops)
            if not isinstance(values, Law):
                values, weights = ops.numbers(values), ops.numbers(weights)
                total = sum(_over(values * weights, 1 - values * w))
                return ops.number(inner.ratio) * total / sum(weights)
    if ops.kind == Kind.SYMPY:
        raise NoClosedFormError("this R-transform, whose series is free_cumulants(k)")
    return _solved(_r_root, law, ops, w)


def _s(law: Law, ops: Arithmetic, w: Number) -> Number:
    match law:
        case CovarianceLaw():
            values, weights = law._eigenvalues(ops)
            population = values if isinstance(values, Law) else Discrete(values, weights)
            return _over(_s(population, ops, w), 1 + ops.number(law.ratio) * w)
        case FreeProduct():
            return _s(law.first, ops, w) * _s(law.second, ops, w)
        case Compression():
            return _s(law.law, ops, ops.number(law.fraction) * w)
        case Discrete() if len(law.points) == 1:
            return _over(1 + 0 * w, ops.number(law.points[0]))
        case Discrete() if ops.kind == Kind.SYMPY and len(law.points) == 2:
            a, b = map(ops.number, law.points)
            middle = law._moment(ops, 1) + (a + b) * w
            root = ops.sqrt(middle**2 - 4 * a * b * w * (1 + w)) if a * b != 0 else middle
            return _over(2 * (1 + w), middle + root)
        case Wachter() if ops.kind == Kind.SYMPY:
            return _s(_compressed_projection(law, ops), ops, w)
    if ops.kind == Kind.SYMPY:
        raise NoClosedFormError("this S-transform, which inverts the series of moments(k)")
    return _solved(_s_root, law, ops, w)


def _compressed_projection(law: Wachter, ops: Arithmetic) -> Law:
    p, q, n = law._rows(ops)
    return Compression(Discrete([1, 0], [p, q]), 1 / n)


def _solved(root: Callable[..., Number], law: Law, ops: Arithmetic, w: Number) -> Number:
    """With guard digits, as both transforms cancel near w = 0."""
    from mpmath import mp

    from rmt.theory.arithmetic.multiprecision import PreciseArithmetic

    def one(point: Number) -> Number:
        with mp.workprec(ops.bits + 40 + (2 * abs(mp.mag(point)) if point else 0)):
            precise = PreciseArithmetic()
            with precise.working():
                return root(law, precise, mp.mpf(point), mp.ldexp(1, -ops.bits - 10))

    return np.vectorize(one, otypes=[float])(w) if ops.kind == Kind.FLOAT else one(w)


def _crossing(f: Callable[[Number], Number], edge: Number, far: Number, gap: Number) -> Number:
    """The root of f, which falls from the edge of the support to a negative value at `far`."""
    near = far
    for _ in range(math.ceil(-float(import_module("mpmath").log(gap, 4)))):
        far, near = near, edge + (near - edge) / 4
        try:
            has_crossed = f(near) >= 0
        except OnSupportError:
            break
        if has_crossed:
            mp = import_module("mpmath").mp
            return mp.findroot(f, (near, far), solver="anderson", maxsteps=200)
    raise InputError("w is past the values that the transform takes outside the support")


def _r_root(law: Law, ops: Arithmetic, w: Number, gap: Number) -> Number:
    if not w:
        return law._moment(ops, 1)
    edge = law._hull(ops)[1 if w > 0 else 0]
    return _crossing(lambda z: -law._resolvent(ops, z, 1) / w - 1, edge, edge + 2 / w, gap) - 1 / w


def _s_root(law: Law, ops: Arithmetic, w: Number, gap: Number) -> Number:
    top = law._hull(ops)[1]
    if w <= -1 or not top:
        raise InputError("the S-transform needs w > -1 and a law with a positive mean")
    if not w:
        return 1 / law._moment(ops, 1)
    edge = top if w > 0 else 0
    z = _crossing(
        lambda z: -(1 + z * law._resolvent(ops, z, 1)) / w - 1, edge, edge + 2 * top / w, gap
    )
    return (1 + w) / (w * z)
