"""Operations on laws. Where the result is a sample-covariance law, it comes back as one."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from rmt._common.domains import FINITE, POSITIVE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter, weight_list
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.covariance.sample_covariance import SampleCovariance
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.information_plus_noise import InformationPlusNoise
from rmt.theory.free.mixture import Mixture, companion_mixture
from rmt.theory.free.mobius import Mobius
from rmt.theory.free.square import Square
from rmt.theory.laws.base import Law, check_operand, is_nonnegative
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wigner import Wigner


def mobius(law: Law, a: Number, b: Number, c: Number, d: Number) -> Law:
    """The law of (aX + b)/(cX + d)."""
    mapped = Mobius(law, a, b, c, d)
    if not isinstance(law, Discrete):
        return mapped
    ops = mapped._arithmetic()
    image = partial(mapped._image, ops)
    return Discrete([ops.run(image, ops.number(x)) for x in law.points], law.weights)


def shift(law: Law, offset: Number) -> Law:
    """The law of X + offset."""
    check_parameter("offset", offset, FINITE)
    return mobius(law, 1, offset, 0, 1)


def scale(law: Law, factor: Number) -> Law:
    """The law of factor · X."""
    check_operand("law", law)
    check_parameter("factor", factor, FINITE)
    if factor == 0:
        return Discrete([0])
    if isinstance(law, CovarianceLaw) and law._arithmetic(factor).may_be_positive(factor):
        if isinstance(law, MarchenkoPastur):
            return MarchenkoPastur(law.ratio, _product(law.scale, factor))
        return SampleCovariance(law.ratio, scale(_population(law), factor))
    return mobius(law, factor, 0, 0, 1)


def inverse(law: Law) -> Law:
    """The law of 1/X."""
    return mobius(law, 0, 1, 1, 0)


def square(law: Law) -> Law:
    """The law of X²."""
    return Square(law)


def mixture(laws: Sequence[Law], weights: Any = None) -> Law:
    """The spectrum of a block-diagonal matrix. `weights` are the block sizes, equal by default."""
    if not isinstance(laws, list | tuple) or not laws:
        raise InputError("laws must be a list of one or more laws")
    return Mixture(tuple(laws), weight_list(weights, "laws", len(laws)))


def companion(law: Law, ratio: Number = None) -> Law:
    """The law of XXᵀ/N, where `law` is that of XᵀX/N and P/N → ratio."""
    check_operand("law", law)
    if isinstance(law, GramLaw | InformationPlusNoise) and ratio is None:
        return law.companion()
    check_parameter("ratio", ratio, POSITIVE)
    if isinstance(law, GramLaw) and ratio == law.ratio:
        return law.companion()
    return companion_mixture(law, ratio)


def compress(law: Law, fraction: Number) -> Law:
    """The spectrum of a diagonal block, `fraction` of the whole, in a random basis."""
    compressed = Compression(law, fraction)
    if fraction == 1 or _point(law) is not None:
        return law
    if isinstance(law, MarchenkoPastur):
        return MarchenkoPastur(_product(law.ratio, fraction), law.scale)
    return compressed


def information_plus_noise(signal: Law, ratio: Number, noise_variance: Number = 1) -> Law:
    """The spectrum of (S + E)ᵀ(S + E)/N, where SᵀS/N has the law `signal` and P/N → ratio."""
    law = InformationPlusNoise(signal, ratio, noise_variance)
    return MarchenkoPastur(ratio, noise_variance) if _point(signal) == 0 else law


def free_sum(*laws: Law) -> Law:
    """The spectrum of a sum of large matrices in general position."""

    def add(first: Law, second: Law) -> Law:
        for law, other in ((first, second), (second, first)):
            if (offset := _point(other)) is not None:
                return shift(law, offset)
        if isinstance(first, Wigner) and isinstance(second, Wigner):
            return Wigner(first.variance + second.variance)
        return FreeSum(first, second)

    return _combined(add, laws)


def free_product(*laws: Law) -> Law:
    """The spectrum of a product of large matrices in general position, all but one positive."""
    return _combined(_multiply, laws)


def _multiply(first: Law, second: Law) -> Law:
    pairs = ((first, second), (second, first))
    for law, other in pairs:
        if (factor := _point(other)) is not None:
            return scale(law, factor)
    for law, other in pairs:
        if isinstance(law, CovarianceLaw) and is_nonnegative(other):
            return SampleCovariance(law.ratio, _multiply(_population(law), other))
    return FreeProduct(first, second) if is_nonnegative(first) else FreeProduct(second, first)


def _combined(combine: Callable[[Law, Law], Law], laws: tuple[Law, ...]) -> Law:
    """In pairs, so that the solves nest no deeper than they must."""
    if not laws:
        raise InputError("pass at least one law")
    for law in laws:
        check_operand("each argument", law)
    halves = (laws[: len(laws) // 2], laws[len(laws) // 2 :])
    return laws[0] if len(laws) == 1 else reduce(combine, (_combined(combine, h) for h in halves))


def _point(law: Law) -> Number:
    """The position of a law that is one atom, or None."""
    if not isinstance(law, Discrete):
        return None
    points = set(law.points[law.weights != 0].tolist())
    return points.pop() if len(points) == 1 else None


def _population(law: CovarianceLaw) -> Law:
    is_law = isinstance(law.population, Law)
    return law.population if is_law else Discrete(law.population, law.weights)


def _product(a: Number, b: Number) -> Number:
    ops = Discrete([a, b])._arithmetic()
    return a * b if ops.kind != Kind.SYMPY else ops.number(a) * ops.number(b)
