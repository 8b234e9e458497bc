"""The R- and S-transforms and the log potential of any law, from its Stieltjes transform."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.support import OnSupportError


def quotient(top: Number, bottom: Number) -> Number:
    if np.any(bottom == 0):
        raise InputError("w is a pole of the transform")
    return top / bottom


def transform(law: Any, ops: Arithmetic, z: Jet) -> Jet:
    return z.through(lambda point, count: law._resolvents(ops, point, count))


def pencil(law: Any, ops: Arithmetic, top: Jet, bottom: Any = 1) -> tuple[Jet, Jet]:
    """E[1/(bottom · X − top)] and E[X/(bottom · X − top)], which hold their digits at infinity."""

    def near(top: Jet, bottom: Any) -> tuple[Jet, Jet]:
        point = top / bottom
        m = transform(law, ops, point)
        return m / bottom, (1 + point * m) / bottom

    if ops.kind == Kind.SYMPY:
        return near(top, bottom)
    # Past this many radii the moment series is short, and 1 + zm would cancel.
    bits_a_term = 5 if ops.kind == Kind.FLOAT else 16
    reach = 2**bits_a_term * law._radius

    def far(top: Jet, bottom: Any) -> tuple[Jet, Jet]:
        count = ops.bits // bits_a_term + 2 + len(top.terms)
        moments = law._remembered(
            ops, count, lambda ops: [law._moment(ops, k) for k in range(count, 0, -1)]
        )
        small, weighted = bottom / top, top * 0
        for moment in moments:
            weighted = weighted * small + moment
        return -(weighted * small + 1) / top, -weighted / top

    size = abs(bottom.terms[0] if isinstance(bottom, Jet) else bottom)
    return Jet.piecewise(abs(top.terms[0]) > reach * size, far, near, top, bottom)


def by_inversion(root: Callable[..., Number], law: Any, ops: Arithmetic, w: Number) -> Number:
    """`r_root` or `s_root` with guard digits, as both transforms cancel near w = 0."""
    if law._is_float_only and ops.kind == Kind.FLOAT:
        return np.vectorize(lambda w: root(law, ops, ops.number(w), ops.bits), otypes=[float])(w)
    from mpmath import mag

    from rmt.theory.arithmetic.precision import working_bits

    def one(point: Number) -> Number:
        with working_bits(ops.bits + 40 + (2 * abs(mag(point)) if point else 0)):
            precise = arithmetic_for(least=Kind.MPMATH)
            with precise.working():
                return root(law, precise, precise.number(point), ops.bits + 10)

    return np.vectorize(one, otypes=[float])(w) if ops.kind == Kind.FLOAT else one(w)


def r_root(law: Any, ops: Arithmetic, w: Number, bits: int) -> Number:
    """R(w) = z − 1/w, where −m(z) = w."""
    if not w:
        return law._moment(ops, 1)
    edge = law._hull(ops)[1 if w > 0 else 0]
    z = _crossing(lambda z: -law._resolvent(ops, z, 1) / w - 1, edge, edge + 2 / w, bits)
    return -_weighted(law, ops, z) / w if abs(w) * law._radius < 0.1 else z - 1 / w


def s_root(law: Any, ops: Arithmetic, w: Number, bits: int) -> Number:
    """S(w) = (1 + w)/(wz), where −1 − z m(z) = w."""
    top = law._hull(ops)[1]
    if w <= -1 or not top:
        raise InputError("the S-transform needs w > -1 and a law with a positive mean")
    if not w:
        return 1 / law._moment(ops, 1)
    edge = top if w > 0 else 0
    z = _crossing(lambda z: -_weighted(law, ops, z) / w - 1, edge, edge + 2 * top / w, bits)
    return (1 + w) / (w * z)


def _weighted(law: Any, ops: Arithmetic, z: Number) -> Number:
    """E[X/(X − z)]. It cancels far out, where float64 has no guard digits to spend."""
    if ops.kind == Kind.FLOAT:
        return pencil(law, ops, Jet([z]))[1].terms[0]
    return 1 + z * law._resolvent(ops, z, 1)


def _crossing(f: Callable[[Number], Number], edge: Number, far: Number, bits: int) -> Number:
    """The root of f, which falls from the edge of the support to a negative value at `far`."""
    near = far
    for _ in range(math.ceil(bits / 2)):
        far, near = near, edge + (near - edge) / 4
        try:
            has_crossed = f(near) >= 0
        except OnSupportError:
            break
        if has_crossed:
            return _bracketed_root(f, near, far)
    raise InputError("w is past the values that the transform takes outside the support")


def _bracketed_root(f: Callable[[Number], Number], a: Number, b: Number) -> Number:
    if isinstance(a, float):
        from scipy.optimize import brentq

        return np.float64(brentq(lambda z: f(np.float64(z)), a, b, xtol=1e-300))
    return a.context.findroot(f, (a, b), solver="anderson", maxsteps=200)


def im_log_potential(law: Any, ops: Arithmetic, z: Number) -> Number:
    """E[arg(z − X)] at z = x + iy, which is π P(X > x) − ∫ Re m(x + it) dt from 0 to y.

    That is for the bulks: an atom's share is known, and too sharp to integrate. In
    u = log(t/(y − t)) the integrand is analytic within π/2 of the real line wherever x is, so the
    trapezoid rule is off by exp(−π²/step).
    """
    z = ops.upper(z, ops.epsilon**2 * law._radius)
    x, y, reach = z.real, z.imag, ops.bits * math.log(2)
    step = ops.number(math.pi**2 / reach)
    atoms = list(zip(*law._atoms(ops), strict=True))
    total = ops.pi * (1 - law._mass_below(ops, x))
    total = total + sum(mass * (ops.angle(z - at) - ops.pi) for at, mass in atoms)
    # Twice as far towards the axis, where m may grow like 1/√t.
    for k in range(-2 * int(reach / step), int(reach / step)):
        odds = ops.exp(k * step)
        t = y * odds / (1 + odds)
        m = law._resolvent(ops, x + 1j * t, 1) + sum(mass / (x + 1j * t - at) for at, mass in atoms)
        total = total - step * t / (1 + odds) * m.real
    return total
