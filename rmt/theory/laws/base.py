"""A probability law on the real line that may have atoms beside a density."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, overload

import numpy as np

from rmt._common.checks import Floats, require_size, shown, whole_number
from rmt._common.domains import COMPLEX, FINITE, PROBABILITY, REAL, SIGNED
from rmt._common.types import Expr, Mpf, Numbers, Precise, Real, Reals, Scalar, Seed, Value
from rmt.errors import InputError
from rmt.theory.arithmetic.base import (
    Arithmetic,
    Kind,
    Number,
    is_number,
    symbols_in,
)
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.core import LONG, LawCore
from rmt.theory.laws.core import Ring as Ring
from rmt.theory.laws.moments import Rule, cumulant_series, moment_series, series_terms

MAX_ORDER = 200
MAX_DRAWS = 10**8
MAX_DEPTH = 30
_BATCH = 10**6


def _number_from(f: Callable[[Number], Any], x: Number) -> Number:
    try:
        value = f(x)
    except TypeError as error:
        raise InputError(f"f must take one number, but at {shown(x)}: {error}") from error
    if not (is_number(value) or (isinstance(value, np.ndarray | np.bool_) and not value.ndim)):
        raise InputError(f"f must return one number, not {shown(value)}")
    return value


class _SymbolsInFunctionError(Exception):
    """A numerical expectation met this expression among the values of f."""


def _shape(size: Any) -> list[int]:
    if not isinstance(size, tuple | list):
        return [] if size is None else [whole_number("size", size, most=MAX_DRAWS)]
    require_size("the number of axes in size", len(size), 32)
    shape = [whole_number("size", length) for length in size]
    require_size("size", math.prod(filter(None, shape)), MAX_DRAWS)
    return shape


def generator(seed: Any, name: str = "seed") -> Any:
    """A numpy Generator: a fresh one for None, and the same one for a Generator."""
    is_ready = isinstance(seed, np.random.Generator | None)
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31, size=4))
    return np.random.default_rng(seed if is_ready else whole_number(name, seed))


class Law(LawCore):
    """A probability law on the real line: a density on some intervals, and perhaps atoms.

    Floats and arrays give float64, an mpmath number gives mpmath's working precision, and a sympy
    number or symbol gives an exact expression, whether it is a parameter or an argument.

    The methods follow scipy's frozen distributions. With a number c, ``law + c``, ``law - c``,
    ``c - law``, ``c * law`` and ``law / c`` are the laws of X + c and so on. Two laws combine by
    `free_sum`, `free_product` or `mixture`.

    Notes
    -----
    A subclass is a frozen dataclass whose fields are its parameters. It gives hooks, which start
    with an underscore because users call the methods built on them. The manual's page "Your own
    law" has an example.

    Five hooks are required: `_bulks`, `_density`, `_mass_below`, `_moment` and `_resolvent`.

    These are needed where they apply:

    - `_atoms`, if the law has point masses
    - `_polynomial`, for `polynomial()`
    - `_sample_eigenvalues`, for `rmt.verify`; `_matrix_size`, if not every size will do
    - `_is_float_only = True`, if the formulas do not serve mpmath

    These replace a numerical default with a closed form: `_variance`, `_resolvents`,
    `_im_log_potential`, `_moment_series`, `_cumulant_series`, `_r_transform`, `_s_transform`,
    `_bounds`, `_quantiles` and `_draws`.

    A law built from other laws calls their hooks. Other underscore names may change.

    Examples
    --------
    >>> import rmt
    >>> law = 2 * rmt.Wigner() + 1
    >>> law.support(), law.std()
    ((-3.0, 5.0), 2.0)
    """

    def atoms(self) -> dict[Value, Value]:
        """The point masses.

        Returns
        -------
        dict
            ``{position: mass}``, from left to right.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2).atoms()
        {0.0: 0.5}
        """

        def job(ops: Arithmetic) -> Any:
            return ops.compute(lambda: list(zip(*self._atoms(ops), strict=True)))

        return dict(self._exact_if_possible(job))

    def bulks(self) -> list[tuple[Value, Value]]:
        """The intervals that carry the density.

        Returns
        -------
        list of (low, high)
            From left to right.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(4).bulks()
        [(1.0, 9.0)]
        """
        bulks = self._exact_if_possible(lambda ops: ops.compute(lambda: self._bulks(ops)))
        return [*bulks[:-1], (bulks[-1][0], math.inf)] if self._is_truncated else bulks

    def support(self) -> tuple[Value, Value]:
        """The smallest interval that holds the atoms and the bulks.

        Returns
        -------
        low, high : number
            Infinite where the law is unbounded.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(4).support()
        (0.0, 9.0)
        """
        low, high = self._exact_if_possible(lambda ops: ops.compute(lambda: self._hull(ops)))
        return low, math.inf if self._is_truncated else high

    @overload
    def pdf(self, x: Real) -> float: ...
    @overload
    def pdf(self, x: Reals) -> Floats: ...
    @overload
    def pdf(self, x: Precise) -> Mpf: ...
    @overload
    def pdf(self, x: Scalar) -> Expr: ...
    @overload
    def pdf(self, x: Numbers) -> Value: ...
    def pdf(self, x: Numbers) -> Value:
        """The density of the continuous part, which integrates to 1 less the atoms' mass.

        Parameters
        ----------
        x : number or array_like
            Points on the real line, in the units of the law.

        Returns
        -------
        number or ndarray
            With the shape of `x`. Zero at the edges and outside the bulks.

        Examples
        --------
        >>> import rmt
        >>> rmt.Wigner().pdf([0, 3]).round(4)
        array([0.3183, 0.    ])
        """
        return self._at(self._density, "x", x, REAL)

    @overload
    def cdf(self, x: Real) -> float: ...
    @overload
    def cdf(self, x: Reals) -> Floats: ...
    @overload
    def cdf(self, x: Precise) -> Mpf: ...
    @overload
    def cdf(self, x: Scalar) -> Expr: ...
    @overload
    def cdf(self, x: Numbers) -> Value: ...
    def cdf(self, x: Numbers) -> Value:
        """P(X ≤ x), atoms included.

        Parameters
        ----------
        x : number or array_like
            Points on the real line, in the units of the law.

        Returns
        -------
        number or ndarray
            With the shape of `x`. In float64 the absolute error is below 1e-10.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2).cdf(0)
        0.5
        """
        return self._at(self._cdf, "x", x, REAL)

    @overload
    def sf(self, x: Real) -> float: ...
    @overload
    def sf(self, x: Reals) -> Floats: ...
    @overload
    def sf(self, x: Precise) -> Mpf: ...
    @overload
    def sf(self, x: Scalar) -> Expr: ...
    @overload
    def sf(self, x: Numbers) -> Value: ...
    def sf(self, x: Numbers) -> Value:
        """P(X > x), the survival function.

        Parameters
        ----------
        x : number or array_like
            Points on the real line, in the units of the law.

        Returns
        -------
        number or ndarray
            With the shape of `x`. It is 1 − cdf, except that `TracyWidom` keeps
            its relative accuracy in the tail.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.Wigner().sf(1), 4)
        0.1955
        """
        return self._at(self._sf, "x", x, REAL)

    @overload
    def ppf(self, q: Real) -> float: ...
    @overload
    def ppf(self, q: Reals) -> Floats: ...
    @overload
    def ppf(self, q: Precise) -> Mpf: ...
    @overload
    def ppf(self, q: Scalar) -> Expr: ...
    @overload
    def ppf(self, q: Numbers) -> Value: ...
    def ppf(self, q: Numbers) -> Value:
        """The quantile: the least x with cdf(x) ≥ q.

        For 3000 or more points it interpolates between solved quantiles, and can differ from one
        point at a time by about 1e-13. A law with symbols has no quantiles.

        Parameters
        ----------
        q : number or array_like
            Probabilities, from 0 to 1.

        Returns
        -------
        number or ndarray
            With the shape of `q`. At 0 and 1, the ends of the support.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(2).ppf(0.75), 6)
        1.660932
        """
        return self._at(self._quantile, "q", q, PROBABILITY)

    def isf(self, q: Numbers) -> Value:
        """The upper quantile: the least x with sf(x) ≤ q.

        Parameters
        ----------
        q : number or array_like
            Probabilities, from 0 to 1. In an unbounded tail, a positive q must be at least
            1e-8, or 1e-300 for `TracyWidom`.

        Returns
        -------
        number or ndarray
            With the shape of `q`.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.TracyWidom().isf(0.05), 4)
        0.9793
        """
        return self._at(self._upper_quantile, "q", q, PROBABILITY)

    def median(self) -> Value:
        """The least x with cdf(x) ≥ 1/2.

        Returns
        -------
        number
            In the units of the law.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(1).median(), 4)
        0.6528
        """
        return self.ppf(0.5)

    def interval(self, confidence: Numbers) -> tuple[Value, Value]:
        """The interval that leaves a mass of at most (1 − confidence)/2 on each side.

        Parameters
        ----------
        confidence : number or array_like
            The mass to cover, from 0 to 1.

        Returns
        -------
        low, high : number or ndarray
            Each with the shape of `confidence`.

        Examples
        --------
        >>> import rmt
        >>> [round(end, 4) for end in rmt.Wigner().interval(0.9)]
        [-1.6108, 1.6108]
        """

        def end(quantile: Callable[..., Number]) -> Number:
            return self._at(
                lambda ops, c: quantile(ops, (1 - c) / 2), "confidence", confidence, PROBABILITY
            )

        return end(self._quantile), end(self._upper_quantile)

    def logpdf(self, x: Numbers) -> Value:
        """The natural logarithm of `pdf`.

        Parameters
        ----------
        x : number or array_like
            Points on the real line, in the units of the law.

        Returns
        -------
        number or ndarray
            With the shape of `x`. It is −inf wherever `pdf` is zero or underflows.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.Wigner().logpdf(0), 4)
        -1.1447
        """

        def formula(ops: Any, x: Number) -> Number:
            value = ops.log(self._density(ops, x))
            if ops.kind != Kind.SYMPY:
                return value
            # To sympy, log 0 is an infinity with no sign.
            return ops.sympy.piecewise_fold(value).xreplace({ops.sympy.zoo: -ops.inf})

        return self._at(formula, "x", x, REAL)

    def rvs(
        self,
        size: int | tuple[int, ...] | None = None,
        seed: Seed | np.random.RandomState = None,
        *,
        random_state: Seed | np.random.RandomState = None,
    ) -> Value:
        """Independent float64 draws. Unlike the eigenvalues of one matrix, they do not repel.

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the result, with 1e8 draws at most.
        seed : int, numpy Generator or RandomState, optional
            By default, each call gives new draws.
        random_state : int, numpy Generator or RandomState, optional
            scipy's name for `seed`. Give one of the two.

        Returns
        -------
        float or ndarray
            A float if there is no `size`.

        Examples
        --------
        >>> import rmt
        >>> rmt.Wigner().rvs((2, 3), random_state=0).shape
        (2, 3)
        """
        if self._symbols:
            raise InputError("draws need a law without symbols")
        shape = _shape(size)
        count = math.prod(shape)
        if seed is not None and random_state is not None:
            raise InputError("give seed or random_state, not both")
        rng = generator(seed) if random_state is None else generator(random_state, "random_state")
        draws = np.empty(count)
        # Quantiles share work within a batch. A law's own sampler gains more from the cache.
        batch = _BATCH if type(self)._draws is Law._draws else LONG
        for start in range(0, count, batch):
            draws[start : start + batch] = self._draws(rng, min(count - start, batch))
        return draws.reshape(shape) if shape else float(draws[0])

    def moment(self, k: int) -> Value:
        """E[X^k], atoms included.

        Parameters
        ----------
        k : int
            The order, from 0 to 200.

        Returns
        -------
        number
            The moment about zero.

        Examples
        --------
        >>> import rmt
        >>> import sympy
        >>> rmt.MarchenkoPastur(sympy.Symbol("r", positive=True)).moment(3)
        r**2 + 3*r + 1
        """
        k, ops = whole_number("k", k, most=MAX_ORDER), self._arithmetic()
        if k and self._has_polynomial_moments:
            return series_terms(moment_series, self, ops, k, skip=k - 1)[0]
        return ops.run(lambda: self._moment(ops, k) if k else 1)

    def mean(self) -> Value:
        """E[X], atoms included.

        Returns
        -------
        number
            In the units of the law.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2, scale=3).mean()
        3.0
        """
        return self.moment(1)

    def var(self) -> Value:
        """The variance, atoms included.

        Returns
        -------
        number
            In the squared units of the law.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2).var()
        2.0
        """
        ops = self._arithmetic()
        return ops.run(lambda: self._variance(ops))

    def std(self) -> Value:
        """The standard deviation, atoms included.

        Returns
        -------
        number
            In the units of the law.

        Examples
        --------
        >>> import rmt
        >>> rmt.Wigner(variance=4).std()
        2.0
        """
        ops = self._arithmetic()
        return ops.run(lambda: ops.sqrt(ops.number(self._variance(ops))))

    def expect(self, f: Callable[[Value], Value]) -> Value:
        """E[f(X)], atoms included.

        If the law is exact or `f` holds symbols, a rational `f` of degree up to 100 reduces to
        moments and to the transform's derivatives at its poles. A pole on the support is refused,
        and a symbol is taken to be off it.

        Parameters
        ----------
        f : callable
            It takes one number and returns one.

        Returns
        -------
        number
            In float64 the error is below 1e-10 of the mean of ``abs(f(X))``.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(0.5).expect(lambda x: 1 / x), 8)
        2.0
        """
        if not callable(f):
            raise InputError(f"f must be a function, not {shown(f)}")
        f = partial(_number_from, f)

        def numerical(x: Number) -> Number:
            if symbols_in(value := f(x)):
                raise _SymbolsInFunctionError(value)
            return value

        def job(ops: Arithmetic) -> Number:
            if ops.kind != Kind.SYMPY:
                return ops.run(lambda: self._expectation(ops, numerical))
            from rmt.theory.laws.partial_fractions import rational_mean

            reduced = rational_mean(self, ops, f)
            return ops.run(lambda: self._expectation(ops, f)) if reduced is None else reduced

        try:
            return self._exact_if_possible(job)
        except _SymbolsInFunctionError as error:
            return self._exact_if_possible(job, error.args[0])

    def stieltjes(self, z: Numbers | complex | Sequence[complex], derivative: int = 0) -> Value:
        """The Stieltjes transform m(z) = E[1/(X − z)], or a derivative of it.

        Parameters
        ----------
        z : number or array_like
            Complex, or real and off the support. On it, see `boundary_stieltjes`.
        derivative : int, default 0
            The order of the derivative in z, up to 100.

        Returns
        -------
        number or ndarray
            With the shape of `z`. Real if `z` is.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.Wigner().stieltjes(2.5), 8)
        -0.5
        """
        order = whole_number("derivative", derivative, most=MAX_ORDER // 2)

        def formula(ops: Arithmetic, z: Number) -> Number:
            value = self._resolvent(ops, z, order + 1)
            return ops.number(math.factorial(order)) * value if order > 1 else value

        return self._at(formula, "z", z, COMPLEX)

    def boundary_stieltjes(self, x: Numbers) -> Value:
        """The limit of m(x + iη) as η falls to zero, inside the support or outside it.

        The real part is the principal value of E[1/(X − x)], and the imaginary part is π · pdf(x).
        The limit from below is the conjugate. The result is numerical: symbols are refused.

        Parameters
        ----------
        x : number or array_like
            Points on the real line, in the units of the law. An atom or an edge is refused.

        Returns
        -------
        complex or ndarray
            With the shape of `x`.

        Examples
        --------
        >>> import rmt
        >>> m = rmt.Wigner().boundary_stieltjes(1.2)
        >>> round(m.real, 8), round(m.imag, 8)
        (-0.6, 0.8)
        """

        def formula(ops: Arithmetic, x: Number) -> Number:
            ops.require_numerical("the transform on the real axis")
            edges = [edge for bulk in self._bulks(ops) for edge in bulk]
            if np.isin(x, [*self._atoms(ops)[0], *edges]).any():
                raise InputError(
                    "x is at an atom or at the edge of a bulk, where the transform is singular"
                )
            return self._boundary_real_part(ops, x) + 1j * ops.pi * self._density(ops, x)

        return self._at(formula, "x", x, SIGNED)

    def moments(self, k: int) -> list[Value]:
        """The first k moments about zero.

        Parameters
        ----------
        k : int
            How many, up to 200.

        Returns
        -------
        list
            E[X], ..., E[X^k].

        Examples
        --------
        >>> import rmt
        >>> rmt.Wigner().moments(6)
        [0.0, 1.0, 0.0, 2.0, 0.0, 5.0]
        """
        return self._listed(moment_series, k)

    def free_cumulants(self, k: int) -> list[Value]:
        """The first k free cumulants, which add under `free_sum`.

        Parameters
        ----------
        k : int
            How many, up to 200.

        Returns
        -------
        list
            κ_1, ..., κ_k.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.5).free_cumulants(3)
        [1.0, 0.5, 0.25]
        """
        return self._listed(cumulant_series, k)

    def _listed(self, rule: Rule, count: int) -> list[Number]:
        count = whole_number("count", count, most=MAX_ORDER)
        return self._exact_if_possible(
            lambda ops: [ops.rounded(term) for term in series_terms(rule, self, ops, count)]
        )

    def r_transform(self, w: Numbers) -> Value:
        """R(w) = κ_1 + κ_2 w + ..., which adds under `free_sum`. The law must be bounded.

        Parameters
        ----------
        w : number or array_like
            Real, in the inverse units of the law.

        Returns
        -------
        number or ndarray
            With the shape of `w`.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.5).r_transform(1)
        2.0
        """
        check_operand("the law", self)
        return self._at(self._r_transform, "w", w, FINITE)

    def s_transform(self, w: Numbers) -> Value:
        """The S-transform, which multiplies under `free_product`.

        S(w) = (1 + w)/(w z), where E[X/(z − X)] = w. The law must be bounded and live on [0, ∞).

        Parameters
        ----------
        w : number or array_like
            Real, with no units.

        Returns
        -------
        number or ndarray
            With the shape of `w`.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(0.5).s_transform(-0.4), 8)
        1.25
        """
        check_operand("the law", self)
        check_nonnegative("the law", self)
        return self._at(self._s_transform, "w", w, FINITE)

    def polynomial(self) -> Expr:
        """The irreducible L with L(m, z) = 0 for m = E[1/(X − z)]. The law must be algebraic.

        Returns
        -------
        sympy expression
            In the plain symbols m and z.

        Examples
        --------
        >>> import rmt
        >>> rmt.Wigner().polynomial()
        m**2 + m*z + 1
        """
        from rmt.symbolic.polynomial import polynomial

        return polynomial(self)

    # A numpy number on the left then leaves the operation to the law.
    __array_ufunc__ = None

    def __add__(self, offset: Scalar) -> "Law":
        return self._shifted(_number_beside_law(offset, "free_sum"))

    def __sub__(self, offset: Scalar) -> "Law":
        return self._shifted(-_number_beside_law(offset, "free_sum"))

    def __rsub__(self, offset: Scalar) -> "Law":
        return -self + offset

    def __mul__(self, factor: Scalar) -> "Law":
        return self._scaled(_number_beside_law(factor, "free_product"))

    def __truediv__(self, divisor: Scalar) -> "Law":
        if _number_beside_law(divisor, "free_product") == 0:
            raise InputError("a law cannot be divided by zero")
        ops = self._arithmetic(divisor)
        return self._scaled(ops.run(lambda: 1 / ops.number(divisor)))

    def __neg__(self) -> "Law":
        return self._scaled(-1)

    __radd__ = __add__
    __rmul__ = __mul__

    def _shifted(self, offset: Number) -> "Law":
        from rmt.theory.free.operations import shift

        return shift(self, offset)

    def _scaled(self, factor: Number) -> "Law":
        from rmt.theory.free.operations import scale

        return scale(self, factor)

    def _repr_latex_(self) -> str | None:
        """None leaves Jupyter to print the text."""
        from rmt.symbolic.polynomial import latex

        try:
            return latex(self)
        except InputError:
            return None


def _number_beside_law(value: Any, operation: str) -> Number:
    if isinstance(value, Law):
        raise InputError(
            "operators join a law and a number; two laws combine in more than one way, "
            f"so for freely independent matrices call rmt.{operation}"
        )
    check_parameter("the number beside a law", value, FINITE)
    return value.item() if isinstance(value, np.generic) else value


def check_operand(name: str, law: Any) -> None:
    if not isinstance(law, Law):
        raise InputError(
            f"{name} must be a law, such as Wigner() or Discrete([0, 1]), not {shown(law)}"
        )
    if not law._is_bounded:
        raise InputError(f"{name} must have bounded support")
    if law._depth >= MAX_DEPTH:
        raise InputError(f"operations may be nested {MAX_DEPTH} deep at most")


def check_nonnegative(name: str, law: Law) -> None:
    if not is_nonnegative(law):
        low = law.support()[0] if law._symbols else f"{float(law.support()[0]):g}"
        raise InputError(f"{name} must live on [0, inf), but it reaches {low}")


def is_nonnegative(law: Law) -> bool:
    """A law with symbols is taken to be, unless its bounds show otherwise."""
    if law._symbols:
        ops = law._arithmetic()
        return not ops.number(law._bounds(ops)[0]).is_negative
    return law._bounds(FLOATS)[0] >= 0 or law._hull(FLOATS)[0] >= 0
