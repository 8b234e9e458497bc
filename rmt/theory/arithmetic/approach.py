"""`sympy.limit` and `series` for exact results.

sympy's own take a sum that does not cancel to be non-zero. That is wrong for one that is zero by
v's equation, or on one side of r = 1, and on a long square root their search does not end. Only the
whole expression shows such a zero, and sympy shows a function no more than its own arguments. So
`take_over` wraps the two calls, and passes on every expression that is not ours.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from typing import Any

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.coefficients import GIVE_VALUES, Coefficients, UnknownSignError
from rmt.theory.arithmetic.expansion import LOG_T, Expansion, NoRuleError, T, TooFewTermsError
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.rational import length, sizes

# A square root has no mark of its own, so it is ours if it holds a symbol that rmt was given.
GIVEN_SYMBOLS: set[Number] = set()
_DEPTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24)
_MAX_SIGNS = 3
# sympy can spend minutes on the sign of a longer expression.
_SHORT = 300
_TOO_LONG = (
    "the series is too long: ask for fewer terms, give the other symbols values, "
    "and check that no divisor is zero everywhere"
)
# The coefficients of the powers of t.
Terms = dict[Number, Number]


@cache
def take_over() -> None:
    sympys_limit, sympys_series = sympy.Limit.doit, sympy.Expr.series

    @wraps(sympys_limit)
    def doit(self: Any, **hints: Any) -> Number:
        expression, x, end, side = self.args
        # sympy asks for each side of a two-sided limit in turn.
        path = _path(x, end, str(side))
        found = path and _if_ours(expression, x, partial(_limit, x=x, path=path))
        return sympys_limit(self, **hints) if found is None else found

    @wraps(sympys_series)
    def series(
        self: Any, x: Any = None, x0: Any = 0, n: Any = 6, dir: str = "+", *more: Any, **named: Any
    ) -> Number:
        if x is None and len(self.free_symbols) == 1:
            (x,) = self.free_symbols
        is_plain = n is not None and n >= 0 and not any([*more, *named.values()])
        if is_plain and (path := _path(x, sympy.S(x0), dir)):
            job = partial(_series, x=x, path=path, order=int(n))
            if (found := _if_ours(self, x, job)) is not None:
                return found
        return sympys_series(self, x, x0, n, dir, *more, **named)

    sympy.Limit.doit, sympy.Expr.series = doit, series


def _path(x: Any, end: Number, side: str) -> Number:
    """x as a function of t."""
    if not isinstance(x, sympy.Symbol) or side not in ("+", "-") or end.has(x, sympy.nan):
        return None
    if end.is_infinite:
        return sympy.sign(end) / T if end.is_extended_real else None
    return end + (T if side == "+" else -T)


def _if_ours(expression: Number, x: Number, job: Callable[[Number], Number]) -> Number:
    nodes = sizes(expression)
    if x not in nodes or not isinstance(expression, sympy.Expr):
        return None
    if any(hasattr(node, "approached") for node in nodes):
        return job(expression)
    roots = (n for n in nodes if n.is_Pow and n.exp.is_Rational and n.exp.q == 2)
    if x in GIVEN_SYMBOLS and any(root.base.has(x) and root.base != x for root in roots):
        with suppress(NoRuleError):
            return job(expression)
    return None


def _limit(expression: Number, x: Number, path: Number) -> Number:
    return _in_cases(expression, x, path, None, {})[0]


def _series(expression: Number, x: Number, path: Number, order: int) -> Number:
    terms = _in_cases(expression, x, path, order, {})
    if sympy.Tuple(*terms.values()).has(LOG_T):
        raise NoRuleError("a series in logarithms is not known; take a limit")
    end, step = path.as_independent(T, as_Add=True)
    t = (x - end) * step / T if (step / T).is_number else step * T / x
    series = sympy.Add(*(c * t**power for power, c in terms.items()))
    remainder = sympy.Order(T**order, T).subs(T, t)
    return sympy.Add(*sympy.Add.make_args(series), remainder, evaluate=length(series) <= _SHORT)


def _in_cases(expression: Number, x: Number, path: Number, order: int | None, signs: Any) -> Terms:
    """The terms below `order`. Without one, the limit is the only term."""
    try:
        return _in_one_case(expression, x, path, order, signs)
    except (TooLongError, RecursionError):
        raise NotImplementedError(_TOO_LONG) from None
    except UnknownSignError as unknown:
        (value,) = unknown.args
    if len(signs) == _MAX_SIGNS:
        raise NotImplementedError(f"{GIVE_VALUES}, or declare them positive")
    above, below = (_in_cases(expression, x, path, order, signs | {value: s}) for s in (1, -1))
    at = {sympy.S.Zero: sympy.nan}
    linear = [s for s in sympy.ordered(value.free_symbols) if value.diff(s).is_number]
    if linear:
        zero = {linear[0]: sympy.expand(linear[0] - value / value.diff(linear[0]))}
        rest = {f.xreplace(zero): sign for f, sign in signs.items()}
        with suppress(NotImplementedError):
            at = _in_cases(expression.xreplace(zero), x, path.xreplace(zero), order, rest)
    constant, part = value.as_coeff_Add()
    cases = (above, part > -constant), (below, part < -constant), (at, True)
    return {
        power: sympy.Piecewise(*((terms.get(power, 0), holds) for terms, holds in cases))
        for power in above | below | at
    }


def _in_one_case(expression: Number, x: Number, path: Number, order: Any, signs: Any) -> Terms:
    numbers = Coefficients(sympy.Tuple(expression, path, LOG_T), {x, T}, signs)
    for depth in (d for d in _DEPTHS if d >= (order or 0)):
        expansion = Expansion(numbers, x, path, depth)
        with suppress(TooFewTermsError):
            if not (case := expansion.case(expression)).has(x):
                return {sympy.S.Zero: case}
            series = expansion.stripped(expansion.of(case))
            if order is None and (series.terms or series.order > 0):
                return {sympy.S.Zero: _end(numbers, series.start, series.terms.get(series.start))}
            if order is not None and series.order >= order:
                kept = ((p, c) for p, c in series.terms.items() if p < order)
                return {p: numbers.expression(c) for p, c in kept if not numbers.is_zero(c)}
    raise NotImplementedError(_TOO_LONG)


def _end(numbers: Coefficients, power: Number, first: Any) -> Number:
    """The limit of first · t^power."""
    if power > 0:
        return sympy.S.Zero
    value = numbers.expression(first)
    if value.has(LOG_T):
        if power:
            raise NoRuleError("the sign of this infinite limit is not known")
        return _limit(value.xreplace({LOG_T: (log := sympy.Dummy())}), log, -1 / T)
    if not power:
        return value
    numbers.set_apart_one(first)
    try:
        return numbers.sign(first) * sympy.oo
    except (UnknownSignError, NotImplementedError):
        is_short = length(value) <= _SHORT
        return sympy.Mul(sympy.oo, sympy.sign(value, evaluate=is_short), evaluate=is_short)
