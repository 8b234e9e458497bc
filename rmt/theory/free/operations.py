"""Operations on laws. Where the result is a sample-covariance law, it comes back as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import attrgetter

from rmt._common.checks import require_size
from rmt._common.domains import FINITE, POSITIVE
from rmt._common.types import NumberArray, Scalar
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter, weight_list
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.covariance.sample_covariance import SampleCovariance
from rmt.theory.free.base import Derived
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_product import FreeProduct
from rmt.theory.free.free_sum import FreeSum
from rmt.theory.free.information_plus_noise import InformationPlusNoise
from rmt.theory.free.many_operands import LongProduct, LongSum
from rmt.theory.free.mixture import Mixture, companion_mixture
from rmt.theory.free.mobius import Mobius
from rmt.theory.free.square import Square
from rmt.theory.laws.base import Law, check_operand, is_nonnegative
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wigner import Wigner

MAX_OPERANDS = 1000


@dataclass(frozen=True, eq=False)
class ProductCovariance(SampleCovariance):
    """Its population is a free product, so its density comes from one system for all factors."""

    @cached_property
    def _flat(self) -> Law:
        return _chained([part for factor in _factors(self) for part in _unsampled(factor)])

    @cached_property
    def _solves(self) -> int:
        return self._flat._solves

    _moment = Derived._moment
    _variance = Derived._variance
    _bulks = property(attrgetter("_flat._bulks"))
    _last_edge = property(attrgetter("_flat._last_edge"))
    _density = property(attrgetter("_flat._density"))
    _mass_below = property(attrgetter("_flat._mass_below"))
    _cdf_and_pdf = property(attrgetter("_flat._cdf_and_pdf"))
    _integrate = property(attrgetter("_flat._integrate"))
    _resolvents = property(attrgetter("_flat._resolvents"))
    _im_log_potential = property(attrgetter("_flat._im_log_potential"))


def mobius(law: Law, a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Law:
    """The law of (aX + b)/(cX + d).

    Parameters
    ----------
    law : Law
        The spectrum of a matrix A.
    a, b, c, d : number
        Real coefficients. The pole −d/c must be off the support.

    Returns
    -------
    Law
        The spectrum of (aA + b)(cA + d)⁻¹.

    Examples
    --------
    >>> import rmt
    >>> rmt.mobius(rmt.Discrete([1, 3]), 1, 0, 1, 1).atoms()
    {0.5: 0.5, 0.75: 0.5}
    """
    mapped = Mobius(law, a, b, c, d)
    if not isinstance(law, Discrete):
        return mapped
    ops = mapped._arithmetic()
    image = partial(mapped._image, ops)
    return Discrete([ops.run(image, ops.number(x)) for x in law.points], law.weights)


def shift(law: Law, offset: Scalar) -> Law:
    """The law of X + offset.

    Parameters
    ----------
    law : Law
        The spectrum of a matrix A.
    offset : number
        In the units of the eigenvalues.

    Returns
    -------
    Law
        The spectrum of A + offset · I.

    Examples
    --------
    >>> import rmt
    >>> rmt.shift(rmt.Wigner(), 3).support()
    (1.0, 5.0)
    """
    check_parameter("offset", offset, FINITE)
    return mobius(law, 1, offset, 0, 1)


def scale(law: Law, factor: Scalar) -> Law:
    """The law of factor · X.

    Parameters
    ----------
    law : Law
        The spectrum of a matrix A.
    factor : number
        Of either sign, or zero.

    Returns
    -------
    Law
        The spectrum of factor · A. A sample-covariance law stays one under a positive factor, so
        it keeps ψ_jk, the biases and the spikes.

    Examples
    --------
    >>> import rmt
    >>> rmt.scale(rmt.MarchenkoPastur(0.25), 4).support()
    (1.0, 9.0)
    """
    check_operand("law", law)
    check_parameter("factor", factor, FINITE)
    if factor == 0:
        return Discrete([0])
    if isinstance(law, CovarianceLaw) and law._arithmetic(factor).may_be_positive(factor):
        if isinstance(law, MarchenkoPastur):
            return MarchenkoPastur(law.ratio, _product(law.scale, factor))
        kind = ProductCovariance if isinstance(law, ProductCovariance) else SampleCovariance
        return kind(law.ratio, scale(_population(law), factor))
    return mobius(law, factor, 0, 0, 1)


def inverse(law: Law) -> Law:
    """The law of 1/X.

    Parameters
    ----------
    law : Law
        The spectrum of a matrix A. Zero must be off its support.

    Returns
    -------
    Law
        The spectrum of A⁻¹.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.inverse(rmt.MarchenkoPastur(0.5)).mean(), 10)
    2.0
    """
    return mobius(law, 0, 1, 1, 0)


def square(law: Law) -> Law:
    """The law of X².

    Parameters
    ----------
    law : Law
        The spectrum of a matrix A.

    Returns
    -------
    Law
        The spectrum of A².

    Examples
    --------
    >>> import rmt
    >>> rmt.square(rmt.Wigner()).support()
    (0.0, 4.0)
    """
    return Square(law)


def mixture(laws: Sequence[Law], weights: NumberArray | None = None) -> Law:
    """The spectrum of a block-diagonal matrix: the weighted mean of its blocks' laws.

    Parameters
    ----------
    laws : list of Law
        The spectrum of each block.
    weights : array, optional
        The blocks' sizes or shares, equal by default.

    Returns
    -------
    Law
        The mixture, with the weights scaled to sum to 1.

    Examples
    --------
    >>> import rmt
    >>> rmt.mixture([rmt.Wigner(), rmt.Discrete([5])], weights=[3, 1]).atoms()
    {5.0: 0.25}
    """
    if not isinstance(laws, list | tuple) or not laws:
        raise InputError("laws must be a list of one or more laws")
    return Mixture(tuple(laws), weight_list(weights, "laws", len(laws)))


def companion(law: Law, ratio: Scalar | None = None) -> Law:
    """The law of XXᵀ/N, where `law` is that of XᵀX/N and P/N → ratio.

    Parameters
    ----------
    law : Law
        The spectrum G of XᵀX/N. If the ratio is above 1, it has at least 1 − 1/ratio at zero.
    ratio : number, optional
        r = P/N. A covariate law, or one from `information_plus_noise`, knows its own.

    Returns
    -------
    Law
        r G + (1 − r) δ₀.

    Examples
    --------
    >>> import rmt
    >>> rmt.companion(rmt.Discrete([2]), ratio=0.25).atoms()
    {0.0: 0.75, 2.0: 0.25}
    """
    check_operand("law", law)
    if isinstance(law, GramLaw | InformationPlusNoise) and ratio is None:
        return law.companion()
    check_parameter("ratio", ratio, POSITIVE)
    if isinstance(law, GramLaw) and ratio == law.ratio:
        return law.companion()
    return companion_mixture(law, ratio)


def compress(law: Law, fraction: Scalar) -> Law:
    """The spectrum of a diagonal block, `fraction` of the whole, in a random basis.

    Its R-transform is R(fraction · w), where R is that of `law`.

    Parameters
    ----------
    law : Law
        The spectrum of the whole matrix, with bounded support.
    fraction : number
        The block's side over the matrix's: above 0, and at most 1.

    Returns
    -------
    Law
        The block's spectrum, not rescaled.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.compress(rmt.Wigner(), 0.25).var(), 10)
    0.25
    """
    compressed = Compression(law, fraction)
    if fraction == 1 or _point(law) is not None:
        return law
    if isinstance(law, MarchenkoPastur):
        return MarchenkoPastur(_product(law.ratio, fraction), law.scale)
    if isinstance(law, Compression):
        return Compression(law.law, _product(law.fraction, fraction))
    return compressed


def information_plus_noise(signal: Law, ratio: Scalar, noise_variance: Scalar = 1) -> Law:
    """The spectrum of (S + E)ᵀ(S + E)/N, where SᵀS/N has the law `signal` and P/N → ratio.

    Parameters
    ----------
    signal : Law
        The spectrum of SᵀS/N for the N × P signal S, bounded and on [0, ∞).
    ratio : number
        P/N, the number of covariates for each row. Positive.
    noise_variance : number, default 1
        The variance of each of the independent entries of E.

    Returns
    -------
    Law
        It is Marchenko–Pastur where the signal is zero.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.information_plus_noise(rmt.Discrete([0, 4]), ratio=0.5)
    >>> round(law.mean(), 10)
    3.0
    """
    law = InformationPlusNoise(signal, ratio, noise_variance)
    return MarchenkoPastur(ratio, noise_variance) if _point(signal) == 0 else law


def free_sum(*laws: Law) -> Law:
    """The spectrum of a sum of large matrices in general position.

    The terms' R-transforms add, and so do their free cumulants.

    Parameters
    ----------
    *laws : Law
        The spectrum of each term, with bounded support. From 1 to 1000 of them.

    Returns
    -------
    Law
        Their free additive convolution. Exact parameters give exact atoms and moments.

    Examples
    --------
    >>> import rmt
    >>> noisy = rmt.free_sum(rmt.Wigner(), rmt.Discrete([-3, 3]))
    >>> [(round(low, 4), round(high, 4)) for low, high in noisy.bulks()]
    [(-4.4887, -1.6803), (1.6803, 4.4887)]
    """
    terms = [term for law in _checked(laws) for term in _terms(law)]
    require_size("the number of terms", len(terms), MAX_OPERANDS)
    if len(wigners := [law for law in terms if isinstance(law, Wigner)]) > 1:
        terms = [law for law in terms if not isinstance(law, Wigner)]
        terms.append(Wigner(sum(law.variance for law in wigners)))
    points, spread = _points_apart(terms)
    return reduce(shift, points, _in_pairs(FreeSum, LongSum, spread))


def free_product(*laws: Law) -> Law:
    """The spectrum of a product of large matrices in general position, all but one positive.

    The factors' S-transforms multiply.

    Parameters
    ----------
    *laws : Law
        The spectrum of each factor, with bounded support. From 1 to 1000 of them, of which all
        but one are on [0, ∞).

    Returns
    -------
    Law
        Their free multiplicative convolution. A sample-covariance law times positive laws is a
        `SampleCovariance`, so it keeps ψ_jk, the biases and the spikes.

    Examples
    --------
    >>> import rmt
    >>> first, second = rmt.MarchenkoPastur(0.5), rmt.MarchenkoPastur(0.25)
    >>> fisher = rmt.free_product(first, rmt.inverse(second))
    >>> round(fisher.mean(), 10)
    1.3333333333
    """
    factors = [factor for law in _checked(laws) for factor in _factors(law)]
    require_size("the number of factors", len(factors), MAX_OPERANDS)
    points, spread = _points_apart(factors)
    spread.sort(key=lambda law: not is_nonnegative(law))
    covariance = next((law for law in spread if isinstance(law, CovarianceLaw)), None)
    if covariance is None or len(spread) == 1 or not is_nonnegative(spread[-1]):
        return reduce(scale, points, _chained(spread))
    spread.remove(covariance)
    own, spread = _points_apart([*spread, _population(covariance)])
    rest = free_product(*spread) if len(spread) == 2 else _chained(spread)
    population = reduce(scale, [factor for factor in own if factor != 1], rest)
    kind = SampleCovariance if len(spread) == 1 else ProductCovariance
    product: Law = kind(covariance.ratio, population)
    return reduce(scale, points, product)


def _checked(laws: tuple[Law, ...]) -> tuple[Law, ...]:
    if not laws:
        raise InputError("pass at least one law")
    for law in laws:
        check_operand("each argument", law)
    return laws


def _terms(law: Law) -> list[Law]:
    """Laws whose free sum is this one."""
    if isinstance(law, Mobius) and law.c == 0 and len(inner := _terms(law.law)) > 1:
        offsets = [law.b, *[0] * (len(inner) - 1)]
        return [mobius(x, law.a, b, 0, law.d) for x, b in zip(inner, offsets, strict=True)]
    return list(law._leaves) if isinstance(law, FreeSum) else [law]


def _factors(law: Law) -> list[Law]:
    """Laws whose free product is this one."""
    if isinstance(law, Mobius) and law.b == law.c == 0 and len(inner := _factors(law.law)) > 1:
        last = scale(inner[-1], law.a) if law.d == 1 else mobius(inner[-1], law.a, 0, 0, law.d)
        return [*inner[:-1], last]
    if isinstance(law, SampleCovariance) and isinstance(law.population, Law):
        return [MarchenkoPastur(law.ratio), *_factors(law.population)]
    return list(law._leaves) if isinstance(law, FreeProduct) else [law]


def _unsampled(law: Law) -> list[Law]:
    """A sample covariance as a Wishart and its population, which need no solve of their own."""
    if not isinstance(law, SampleCovariance):
        return [law]
    population = _population(law)
    if point := _point(population):
        return [MarchenkoPastur(law.ratio, point)]
    return [MarchenkoPastur(law.ratio), population]


def _points_apart(laws: list[Law]) -> tuple[list[Number], list[Law]]:
    """The positions of the laws that are one atom, and the other laws: one at least."""
    spread = [law for law in laws if _point(law) is None]
    points = [point for point in map(_point, laws) if point is not None]
    return (points, spread) if spread else (points[1:], laws[:1])


def _in_pairs(pair: Callable[..., Law], longer: Callable[..., Law], laws: list[Law]) -> Law:
    if len(laws) <= 2:
        return pair(*laws) if len(laws) == 2 else laws[0]
    halves = laws[: len(laws) // 2], laws[len(laws) // 2 :]
    return longer(*(_in_pairs(pair, longer, half) for half in halves))


def _chained(factors: list[Law]) -> Law:
    """Their product, with the last, which alone may be signed, as an operand of its own."""
    if len(factors) <= 2:
        return _in_pairs(FreeProduct, LongProduct, factors)
    return LongProduct(_in_pairs(FreeProduct, LongProduct, factors[:-1]), factors[-1])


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
