"""Moments and free cumulants of every law, from those of its operands."""

from collections.abc import Callable
from typing import Any

from rmt._common.checks import whole_number
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.base import Companion
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.information_plus_noise import InformationPlusNoise
from rmt.theory.free.mixture import Mixture
from rmt.theory.free.mobius import Mobius
from rmt.theory.free.square import Square
from rmt.theory.laws.base import MAX_ORDER, Law
from rmt.theory.laws.continuous import Continuous
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.tracy_widom import TracyWidom
from rmt.theory.laws.wachter import Wachter
from rmt.theory.laws.wigner import Wigner
from rmt.theory.numerics import cumulants as free_series
from rmt.theory.numerics.cumulants import dilated, shifted
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import (
    Polynomials,
    Workspace,
    expression,
    in_decimals,
    rounded,
)

# Past this many atoms, numpy's sums are tried before decimal ones.
_MANY_ATOMS = 500

Rule = Callable[[Workspace, Law, int], Series]


def moments(law: Law, count: int) -> list[Number]:
    """E[X], ..., E[X^count]."""
    return _listed(moment_series, law, count)


def free_cumulants(law: Law, count: int) -> list[Number]:
    """κ_1, ..., κ_count."""
    return _listed(_cumulant_series, law, count)


def derived_moment(law: Law, ops: Arithmetic, k: int) -> Number:
    return _number(ops, _terms(moment_series, law, ops, k)[k - 1])


def derived_variance(law: Law, ops: Arithmetic) -> Number:
    return _number(ops, _terms(_cumulant_series, law, ops, 2)[1])


def _listed(rule: Rule, law: Law, count: int) -> list[Number]:
    count = whole_number("count", count, most=MAX_ORDER)

    def job(ops: Arithmetic) -> list[Number]:
        terms = _terms(rule, law, ops, count)[:count]
        return [ops.rounded(_number(ops, term)) for term in terms]

    return law._exact_if_possible(job)


def _number(ops: Arithmetic, term: Number) -> Number:
    return expression(ops, term) if ops.kind == Kind.SYMPY else rounded(ops, term)


def _terms(rule: Rule, law: Law, ops: Arithmetic, count: int) -> Series:
    """At least `count` terms. The law remembers the longest list for each precision."""
    memory = vars(law).setdefault("_series", {})
    key = rule, None if ops.kind == Kind.SYMPY else ops.bits
    if len(memory.setdefault(key, [])) < count:

        def job(work: Workspace) -> Series:
            return rule(work, law, count)

        if ops.kind == Kind.SYMPY:
            memory[key] = Polynomials(ops, law._symbols).solve(job)
        else:
            memory[key] = in_decimals(ops, job, count, _is_known_in_floats_only(law))
    return memory[key]


def _is_known_in_floats_only(law: Law) -> bool:
    operands = law._parameters[0]
    return isinstance(law, Continuous | TracyWidom) or any(map(_is_known_in_floats_only, operands))


def _once(rule: Rule) -> Rule:
    """An operand that appears many times is worked out once."""

    def remembered(work: Workspace, law: Law, count: int) -> Series:
        key = rule, id(law), count
        if key not in work.memory:
            work.memory[key] = rule(work, law, count)
        return work.memory[key]

    return remembered


@_once
def moment_series(work: Workspace, law: Law, count: int) -> Series:
    match law:
        case Discrete():
            return _power_sums(work, law, law.points, law.weights, count)
        case Empirical():
            return _power_sums(work, law, law.eigenvalues, None, count)
        case CovarianceLaw():
            population, ratio = _population_moments(work, law, count), work.lift(law.ratio)
            return free_series.moments_from_cumulants(work.dot, population, ratio, work.unit)
        case InformationPlusNoise():
            # Undo the product with Marchenko–Pastur, shift by σ², and take the product again.
            ratio, signal = work.lift(law.ratio), moment_series(work, law.signal, count)
            population = free_series.cumulants_from_moments(work.dot, signal, ratio, work.unit)
            population = shifted(work.dot, population, work.lift(law.noise_variance))
            return free_series.moments_from_cumulants(work.dot, population, ratio, work.unit)
        case Companion():
            ratio = work.lift(exact_ratio(work.ops, law.law))
            return [moment * ratio for moment in moment_series(work, law.law, count)]
        case Square():
            whole_number("the order needed of the innermost law", 2 * count, most=2 * MAX_ORDER)
            return moment_series(work, law.law, 2 * count)[1::2]
        case Mixture():
            shares = _shares(work, law.weights)
            rows = [moment_series(work, part, count) for part in law.laws]
            return [work.dot(shares, list(column)) for column in zip(*rows, strict=True)]
        case FreeProduct():
            first, second = (moment_series(work, part, count) for part in (law.first, law.second))
            return free_series.product_moments(work.dot, first, second)
        case Mobius():
            slope, offset = _affine_part(work, law)
            return shifted(work.dot, dilated(_inner_moments(work, law, count), slope), offset)
    if (cumulants := _direct_cumulants(work, law, count)) is not None:
        return free_series.moments_from_cumulants(work.dot, cumulants, 1, work.unit)
    orders = range(1, count + 1)
    return work.measured((id(law), count), lambda ops: [law._moment(ops, k) for k in orders])


@_once
def _cumulant_series(work: Workspace, law: Law, count: int) -> Series:
    if (cumulants := _direct_cumulants(work, law, count)) is not None:
        return cumulants
    return free_series.cumulants_from_moments(
        work.dot, moment_series(work, law, count), 1, work.unit
    )


def _direct_cumulants(work: Workspace, law: Law, count: int) -> Series | None:
    match law:
        case Wigner():
            return [0, work.lift(law.variance), *[0] * count][:count]
        case MarchenkoPastur():
            return dilated(_population_moments(work, law, count), work.lift(law.ratio), first=0)
        case Companion(law=CovarianceLaw() as inner):
            return [m * work.lift(inner.ratio) for m in _population_moments(work, inner, count)]
        case Wachter():
            # A projection of rank p in n dimensions, compressed to one of them.
            p, _, n = law._rows(work.ops)
            moments = [work.lift(p / n)] * count
            cumulants = free_series.cumulants_from_moments(work.dot, moments, 1, work.unit)
            return dilated(cumulants, work.lift(1 / n), first=0)
        case FreeSum():
            first, second = (
                _cumulant_series(work, part, count) for part in (law.first, law.second)
            )
            return [a + b for a, b in zip(first, second, strict=True)]
        case Compression():
            return dilated(_cumulant_series(work, law.law, count), work.lift(law.fraction), first=0)
        case Mobius() if law.c == 0:
            slope, offset = _affine_part(work, law)
            mean, *rest = dilated(_cumulant_series(work, law.law, count), slope)
            return [mean + offset, *rest]
    return None


def exact_ratio(ops: Arithmetic, law: Any) -> Number:
    """P/N of a Gram law. An empirical law's `ratio` is rounded."""
    if isinstance(law, Empirical):
        return ops.exactly(len(law.eigenvalues)) / law.n
    return ops.exactly(law.ratio)


def _affine_part(work: Workspace, law: Mobius) -> tuple[Number, Number]:
    """The map is slope · Y + offset, where Y is X, or 1/(X − pole) if there is a pole."""
    a, b, c, d = map(work.ops.exactly, (law.a, law.b, law.c, law.d))
    slope, offset = (a / d, b / d) if c == 0 else ((b * c - a * d) / c**2, a / c)
    return work.lift(slope), work.lift(offset)


def _inner_moments(work: Workspace, law: Mobius, count: int) -> Series:
    if law.c == 0:
        return moment_series(work, law.law, count)

    def at_pole(ops: Arithmetic) -> Series:
        pole = ops.number(-work.ops.exactly(law.d) / work.ops.exactly(law.c))
        return law.law._resolvents(ops, pole, count)

    return work.measured((id(law), count), at_pole)


def _population_moments(work: Workspace, law: CovarianceLaw, count: int) -> Series:
    values, weights = law._eigenvalues(work.ops)
    if isinstance(values, Law):
        return moment_series(work, values, count)
    return _power_sums(work, law, values, weights, count)


def _shares(work: Workspace, weights: Any) -> Series:
    per_weight = work.lift(1 / sum(map(work.ops.exactly, weights)))
    return [work.lift(weight) * per_weight for weight in weights]


def _power_sums(work: Workspace, law: Law, points: Any, weights: Any, count: int) -> Series:
    if work.is_float64 and len(points) > _MANY_ATOMS and points.min() >= 0 < points.max():
        # Positive terms do not cancel, and in these units they do not overflow.
        top = float(points.max())
        atoms = Discrete(points.astype(float) / top, weights)
        orders = range(1, count + 1)
        sums = work.measured((id(law), count), lambda ops: [atoms._moment(ops, k) for k in orders])
        return dilated(sums, work.lift(top))
    shares = _shares(work, [1] * len(points) if weights is None else weights)
    values, ones, sums = [work.lift(point) for point in points], [1] * len(points), []
    for _ in range(count):
        shares = [share * value for share, value in zip(shares, values, strict=True)]
        sums.append(work.dot(shares, ones))
    return sums
