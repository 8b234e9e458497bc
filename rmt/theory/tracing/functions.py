"""Powers, comparisons and numpy's entrywise functions, of scalars and profiles."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.checks import require_size
from rmt._common.profiles import rational
from rmt.theory.cavity import expression
from rmt.theory.cavity.entrywise import call
from rmt.theory.cavity.expression import ONE, ZERO, Expression, atoms_in, constant, total
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.program import Diagonal, Measure, ProfileSymbol
from rmt.theory.cavity.rules import Guard
from rmt.theory.cavity.spaces import Space, joined, mask_of
from rmt.theory.tracing.arithmetic import add, broadcast, multiply, negative, subtract
from rmt.theory.tracing.recorder import Dropped, Recorder, refusal, users_line
from rmt.theory.tracing.values import (
    HALF,
    NOT_LINEAR,
    NOTHING,
    UNIT,
    Entries,
    Identity,
    Matrix,
    Value,
    Vector,
    as_matrix,
    diagonal,
    is_scalar,
)

MAX_EXPONENT = 1000
MAX_BITS = 10**5
_TIE = "this branch depends on terms that vanish beside N"


def entries(x: Value) -> Entries:
    if not isinstance(x, Entries):
        raise refusal(NOT_LINEAR)
    return x


def order_name(order: Any) -> str:
    return "N" if order == 1 else f"N^{order}" if order == int(order) else f"N^({order})"


def _bounded(x: Value, use: str) -> Expression:
    """The limit of a function's argument."""
    if (x := entries(x)).order > 0:
        raise refusal(f"the argument of {use} grows like {order_name(x.order)}; scale it first")
    if x.order < 0 and x.value:
        raise refusal(
            f"the argument of {use} vanishes like {order_name(x.order)}; expand it by hand"
        )
    return x.value


def _is_random(x: Entries) -> bool:
    return any(isinstance(node, Measure) for node in reachable(atoms_in([x.value])))


def power(recorder: Recorder, base: Value, exponent: Value) -> Value:
    k: Any = _bounded(exponent, "an exponent")
    if k.factors and is_scalar(exponent) and base.order:
        k = constant(recorder.number(k, "this exponent"))
    if k == ONE:
        return base
    if isinstance(base, Vector) and k == constant(2):
        return multiply(recorder, base, base)
    if isinstance(base, Matrix | Identity) and not k.factors and k.coefficient > 0:
        own = diagonal_entries(recorder, base, NOT_LINEAR)
        assert own.space is not None
        return diagonal(recorder, entries(power(recorder, own, exponent)), own.space)
    base = entries(base)
    if k.factors or abs(k.coefficient) > MAX_EXPONENT or k.coefficient.denominator > MAX_EXPONENT:
        value = call(recorder.graph, "power", _bounded(base, "a power"), k)
        return broadcast(recorder, value, 0, base, entries(exponent))
    try:
        bits = max(abs(part).bit_length() for part in base.value.coefficient.as_integer_ratio())
        require_size("the number of bits in one constant", int(bits * abs(k.coefficient)), MAX_BITS)
        value = expression.power(recorder.graph, base.value, k.coefficient)
    except ZeroDivisionError:
        raise refusal("this divides by a quantity whose leading term is zero") from None
    # A later product may cancel this power, so its domain is checked apart.
    if k.coefficient.denominator > 1:
        root = expression.power(recorder.graph, base.value, abs(k.coefficient) % 1)
        recorder.require_finite(root, "this takes a root of a negative number", base.space)
    if k.coefficient < 0 and base.space is None:
        recorder.require_finite(base.value**-1, "this divides by a quantity whose limit is zero")
    return broadcast(recorder, value, base.order * k.coefficient if k else 0, base)


def is_diagonal(x: Matrix | Identity) -> bool:
    return isinstance(x, Identity) or (
        all(isinstance(factor, Diagonal) for word, _ in x.value for factor in word.factors)
        and x.rows.resolved() == x.columns.resolved()
    )


def diagonal_entries(recorder: Recorder, x: Value, otherwise: str) -> Entries:
    """Of a matrix that has no others."""
    if not (isinstance(x, Matrix | Identity) and is_diagonal(x)):
        raise refusal(otherwise)
    x = as_matrix(recorder, x)
    terms: Any = ((number, word.factors) for word, number in x.value)
    value = total(math.prod((f.entries for f in factors), start=c) for c, factors in terms)
    return Entries(value, x.order, x.rows)


def diagonal_root(recorder: Recorder, x: Value) -> Value:
    diagonal_entries(
        recorder, x, "only a diagonal matrix has a root here; work in the covariance's eigenbasis"
    )
    return power(recorder, x, Entries(constant(HALF)))


def largest(recorder: Recorder, x: Value) -> Entries:
    """Of a multiple of a profile of plain numbers."""
    if (x := entries(x)).space is None:
        return x
    number, varying = x.value.split()
    match varying:
        case (1, ()):
            return Entries(number, x.order)
        case (1, ((ProfileSymbol(name), 1),)) if x.space.resolved().share == 1:
            profile = recorder.setting.profiles[name]
            if profile.values is not None and profile.values.dtype != object:
                values = profile.values[np.diff(profile.edges) > 0]
                extreme = values.max() if _branch(recorder, Entries(number)) > 0 else values.min()
                return Entries(number * rational(extreme), x.order)
    raise refusal("max and min take a whole profile of plain numbers here, or a multiple of one")


def applying(name: str) -> Callable[[Recorder, Value], Entries]:
    def function(recorder: Recorder, x: Value) -> Entries:
        return broadcast(recorder, call(recorder.graph, name, _bounded(x, name)), 0, entries(x))

    return function


def log(recorder: Recorder, x: Value) -> Entries:
    if (x := entries(x)).order == -math.inf:
        raise refusal("this takes the logarithm of zero")
    value = call(recorder.graph, "log", x.value) + recorder.log_n.expression * Fraction(x.order)
    return broadcast(recorder, value, 0, x)


def _sign(recorder: Recorder, x: Entries) -> Expression:
    if x.space is None and _is_random(x):
        reason = "the result has a kink here, so its fluctuations are not normal; use simulate()"
        recorder.kinks.append(Guard(x.value**-1, users_line() + reason))
    return call(recorder.graph, "sign", x.value)


def absolute(recorder: Recorder, x: Value) -> Entries:
    x = entries(x)
    return broadcast(recorder, x.value * _sign(recorder, x), x.order, x)


def maximum(recorder: Recorder, a: Value, b: Value) -> Value:
    gap = entries(subtract(recorder, a, b))
    if is_scalar(gap) and not _is_random(gap):
        return a if _branch(recorder, gap) >= 0 else b
    if a.order != b.order and -math.inf not in (a.order, b.order):
        raise refusal("this compares quantities of different orders in N")
    sign = _sign(recorder, gap)
    value = call(recorder.graph, "where", sign + 1, entries(a).value, entries(b).value)
    return broadcast(recorder, value, gap.order, gap)


def minimum(recorder: Recorder, a: Value, b: Value) -> Value:
    return negative(recorder, maximum(recorder, negative(recorder, a), negative(recorder, b)))


def where(recorder: Recorder, test: Value, a: Value, b: Value) -> Value:
    test = entries(test)
    if test.space is None:
        return a if _branch(recorder, test) else b
    is_one_order = a.order == b.order or NOTHING in (a, b)
    if isinstance(a, Entries) and isinstance(b, Entries) and is_one_order:
        value = call(recorder.graph, "where", test.value, a.value, b.value)
        return broadcast(recorder, value, max(a.order, b.order), test, a, b)
    chosen = broadcast(recorder, call(recorder.graph, "where", test.value, ONE, ZERO), 0, test)
    rest = subtract(recorder, UNIT, chosen)
    return add(recorder, multiply(recorder, chosen, a), multiply(recorder, rest, b))


def _branch(recorder: Recorder, x: Entries) -> int:
    sign = recorder.sign(x.value)
    if not sign and recorder.dropped:
        raise refusal(_TIE)
    return sign


def truth(recorder: Recorder, x: Value) -> bool:
    if not is_scalar(x):
        raise refusal("a branch on an array has no limit; for a profile, use xp.where")
    return bool(_branch(recorder, entries(x)))


def comparison(holds: Callable[[Any, Any], Any]) -> Callable[..., Entries | bool]:
    """A bool for sizes and parameters, and a mask for profiles."""

    def compare(recorder: Recorder, a: Value, b: Value) -> Entries | bool:
        gap = entries(subtract(recorder, a, b))
        if gap.space is None:
            return holds(_branch(recorder, gap), 0)
        if _is_random(gap):
            raise refusal("this comparison depends on a random value, which has only a limit here")
        if recorder.dropped:
            _require_no_tie(recorder, gap.value, gap.space)
        a, b = entries(a), entries(b)
        for x, y, test in ((a, b, holds), (b, a, lambda u, v: holds(v, u))):
            if mask := _mask(recorder, x, y, test):
                return broadcast(recorder, mask[0], 0, gap)
        sign = call(recorder.graph, "sign", gap.value)
        below, at, above = (int(holds(side, 0)) for side in (-1, 0, 1))
        value = at + sign * Fraction(above - below, 2) + sign**2 * (Fraction(above + below, 2) - at)
        return broadcast(recorder, value, 0, gap)

    return compare


def _mask(recorder: Recorder, x: Entries, y: Entries, holds: Any) -> list[Expression]:
    """A profile against a number gives a part of its axis, which can index. Else nothing."""
    match x.value:
        case (1, ((ProfileSymbol(name), 1),)) if not y.value.factors and not x.order:
            profile = recorder.setting.profiles[name]
        case _:
            return []
    if profile.values is None or profile.values.dtype == object or y.order not in (0, -math.inf):
        return []
    edges = [Fraction(int(edge), int(profile.edges[-1])) for edge in profile.edges]
    steps = np.flatnonzero(holds(profile.values, float(y.value.coefficient)))
    space = Space(recorder.axes[profile.size], joined((edges[i], edges[i + 1]) for i in steps))
    return [mask_of(recorder.graph, space)]


def whole(recorder: Recorder, x: Value) -> Value:
    """The floor, which a size does not feel."""
    if x.order == -math.inf:
        return x
    if x.order > 0:
        recorder.drop(Dropped.ROUNDING, x.order)
        return entries(x)
    if _is_random(entries(x)):
        raise refusal("rounding a random value is a branch on it, and it has only a limit here")
    result = applying("floor")(recorder, x)
    if recorder.dropped:
        _require_no_tie(recorder, entries(x).value - result.value, result.space)
    return result


def _require_no_tie(recorder: Recorder, gap: Expression, space: Space | None) -> None:
    if not gap:
        raise refusal(_TIE)
    recorder.require_finite(gap**-1, _TIE, space)


def nearest(recorder: Recorder, x: Value) -> Value:
    if x.order > 0:
        return whole(recorder, x)
    if not is_scalar(x):
        raise refusal("round a profile's values before you pass them in")
    if recorder.dropped:
        return whole(recorder, add(recorder, x, Entries(constant(Fraction(1, 2)))))
    value = round(recorder.number(_bounded(x, "round"), "this rounding"))
    return Entries(constant(value)) if value else NOTHING
