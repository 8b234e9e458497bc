"""A probability law on the real line that may have atoms beside a density."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import fields
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from rmt._common.checks import Floats, require_size, shown, whole_number
from rmt._common.design import MatrixSize, Sampler
from rmt._common.domains import COMPLEX, FINITE, PROBABILITY, REAL, Domain
from rmt.errors import InputError, NoClosedFormError
from rmt.theory.arithmetic.base import (
    Arithmetic,
    Elementwise,
    Kind,
    Number,
    is_number,
    kind_of,
    symbols_in,
)
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws import transforms
from rmt.theory.laws.moments import Rule, cumulant_series, moment_series, series_terms
from rmt.theory.numerics.cumulants import moments_from_cumulants
from rmt.theory.numerics.interpolation import on_unit_interval
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import integrate, positive_rule
from rmt.theory.numerics.quantiles import precise_quantile, quantiles
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.support import PoleError

MAX_ORDER = 200
MAX_DRAWS = 10**8
MAX_DEPTH = 30
_BATCH = 10**6
# Longer arrays are taken in blocks, whose temporaries stay in the processor's cache.
_LONG = 20_000

T = TypeVar("T")
# A `rmt.symbolic.polynomial.Ring`, which loads sympy.
Ring = Any


def on_arrays(f: Callable[[Number], Number]) -> Callable[[Floats], Any]:
    def values(x: Floats) -> Any:
        found = np.reshape([f(point) for point in x.flat], x.shape)
        # f may return mpmath numbers or fractions.
        return np.real_if_close(found.astype(complex), 1e-300) if found.dtype == object else found

    return values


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


def _at_atom(f: Callable[[Number], Number], x: Number) -> Number:
    try:
        value = f(x)
        if isinstance(x, np.floating) and abs(value) == math.inf:
            with suppress(OverflowError):
                f(float(x))  # Python's floats tell a pole from a logarithm, and numpy's do not
    except ZeroDivisionError:
        raise PoleError(x) from None
    return value


def _widened(ops: Arithmetic, mass: Number, with_atom: Number, without: Number) -> Number:
    return ops.where(ops.has_mass(mass), lambda: with_atom, lambda: without)


def _shape(size: Any) -> list[int]:
    if not isinstance(size, tuple | list):
        return [] if size is None else [whole_number("size", size, most=MAX_DRAWS)]
    require_size("the number of axes in size", len(size), 32)
    shape = [whole_number("size", length) for length in size]
    require_size("size", math.prod(filter(None, shape)), MAX_DRAWS)
    return shape


def generator(seed: Any) -> Any:
    """A numpy Generator: a fresh one for None, and the same one for a Generator."""
    is_ready = isinstance(seed, np.random.Generator | None)
    return np.random.default_rng(seed if is_ready else whole_number("seed", seed))


class Law(ABC):
    """A probability law on the real line: a density on some intervals, and perhaps atoms.

    Floats and arrays give float64, an mpmath number gives mpmath's working precision, and a sympy
    number or symbol gives an exact expression, whether it is a parameter or an argument.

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
    """

    # Required hooks

    @abstractmethod
    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        """The intervals that carry the density, from left to right."""

    @abstractmethod
    def _density(self, ops: Arithmetic, x: Number) -> Number:
        """At any real x: zero outside the bulks."""

    @abstractmethod
    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        """The integral of the density up to x."""

    @abstractmethod
    def _moment(self, ops: Arithmetic, k: int) -> Number:
        """E[X^k] for k ≥ 1."""

    @abstractmethod
    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        """∫ (x − z)^−power, or an error where z is on the support."""

    # Optional hooks

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        """Sorted positions, and masses."""
        return ops.numbers([]), ops.numbers([])

    def _variance(self, ops: Arithmetic) -> Number:
        return series_terms(cumulant_series, self, ops, 2)[1]

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        """The powers 1, ..., count: the Taylor coefficients of the transform."""
        return [self._resolvent(ops, z, power) for power in range(1, count + 1)]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        """Im E[log(z − X)] for Im z ≥ 0. A free operation builds its cdf from its operands'."""
        return transforms.im_log_potential(self, ops, z)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        """E[X], ..., E[X^count], in the numbers that `work.lift` makes."""
        if cumulants := self._cumulant_series(work, count):
            return moments_from_cumulants(work.dot, cumulants, 1, work.unit)
        orders = range(1, count + 1)
        return work.measured(
            (self._moment, count), lambda ops: [self._moment(ops, k) for k in orders]
        )

    def _cumulant_series(self, work: Workspace, count: int) -> Series | None:
        """κ_1, ..., κ_count likewise. None takes them from the moments."""
        return None

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        ops.require_numerical("this R-transform, whose series is free_cumulants(k)")
        return transforms.by_inversion(transforms.r_root, self, ops, w)

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        ops.require_numerical("this S-transform, which inverts the series of moments(k)")
        return transforms.by_inversion(transforms.s_root, self, ops, w)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        """The irreducible L with L(m, z) = 0, times any factor that is free of m."""
        raise InputError(f"{type(self).__name__} is not algebraic, or it gives no _polynomial")

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        """A sorted row for each replicate of a random matrix whose spectrum tends to this law."""
        raise InputError(
            f"no random matrix is known here for the law {type(self).__name__}, "
            "which gives no _sample_eigenvalues"
        )

    def _matrix_size(self, count: int) -> MatrixSize:
        """A size that puts about `count` eigenvalues in the bulks."""
        return MatrixSize(self, count)

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        """An interval that holds the support, where that is cheaper than the hull."""
        return self._hull(ops)

    @np.errstate(all="ignore")
    def _quantiles(self, q: Floats) -> Floats:
        """`ppf`, for a one-dimensional array."""
        knots = self._remembered(FLOATS, "knots", self._knots)

        def solve(q: Floats) -> Floats:
            return quantiles(q, *knots, partial(self._cdf_and_pdf, FLOATS))

        x = on_unit_interval(solve, q) if self._bulks(FLOATS) else solve(q)
        return np.where(q == 1, np.inf, x) if self._is_truncated else x

    def _draws(self, rng: Any, count: int) -> Floats:
        """Independent draws, from a numpy Generator."""
        return self._quantiles(rng.random(count))

    @property
    def _is_float_only(self) -> bool:
        return any(law._is_float_only for law in self._parameters[0])

    # What follows is built on the hooks.

    @cached_property
    def _parameters(self) -> tuple[list["Law"], list[Any]]:
        """The operands, and everything else."""
        values = [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]
        values = [item for v in values for item in (v if isinstance(v, tuple) else [v])]
        operands = [v for v in values if isinstance(v, Law)]
        return operands, [v for v in values if not isinstance(v, Law)]

    @cached_property
    def _kind(self) -> Kind:
        operands, numbers = self._parameters
        return max([*(law._kind for law in operands), *map(kind_of, numbers)], default=Kind.FLOAT)

    @cached_property
    def _symbols(self) -> set[Any]:
        operands, numbers = self._parameters
        return symbols_in(numbers).union(*(law._symbols for law in operands))

    @cached_property
    def _depth(self) -> int:
        return 1 + max((law._depth for law in self._parameters[0]), default=0)

    @cached_property
    def _solves(self) -> int:
        """How many equations are solved, one inside the other, for one value of the transform."""
        return max((law._solves for law in self._parameters[0]), default=0)

    @property
    def _is_truncated(self) -> bool:
        """Whether the last bulk is unbounded, and `_bulks` ends it where no mass is left."""
        return False

    @property
    def _is_bounded(self) -> bool:
        return not self._is_truncated

    def _hull(self, ops: Arithmetic) -> tuple[Number, Number]:
        positions, masses = self._atoms(ops)
        edges = [edge for bulk in self._bulks(ops) for edge in bulk]
        if not (self._symbols and edges):
            return ops.hull([*positions, *edges])
        low, high = edges[0], edges[-1]
        for position, mass in zip(positions, masses, strict=True):
            low = _widened(ops, mass, ops.least([low, position]), low)
            high = _widened(ops, mass, ops.greatest([high, position]), high)
        return low, high

    @cached_property
    def _radius(self) -> float:
        return float(max(map(abs, self._bounds(FLOATS))))

    def _mass_at_zero(self, ops: Arithmetic) -> Number:
        positions, masses = self._atoms(ops)
        return ops.number(sum(masses[positions == 0]))

    def _require_floats(self, purpose: str) -> None:
        if self._kind == Kind.SYMPY:
            raise InputError(f"{purpose} needs a law with float parameters")

    def _require_moment(self, k: int) -> None:  # noqa: B027
        """Raise if cutting an unbounded tail would change this moment."""

    def _remembered(self, ops: Arithmetic, name: Hashable, compute: Callable[[Any], T]) -> T:
        """`compute(ops)`, once for each precision. An exact arithmetic lasts for one call only."""
        if ops.kind == Kind.SYMPY:
            return compute(ops)
        memory, key = vars(self).setdefault("_memory", {}), (name, ops.memory_key)
        if key not in memory:
            with ops.working():
                memory[key] = compute(ops)
        return memory[key]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _arithmetic(self, *arguments: Any) -> Arithmetic:
        return arithmetic_for(*arguments, least=self._kind)

    def _exact_if_possible(self, job: Callable[[Arithmetic], T], argument: Any = None) -> T:
        """Exact numbers with no closed form for the result are evaluated numerically."""
        try:
            return job(self._arithmetic(argument))
        except NoClosedFormError:
            if self._symbols or symbols_in(argument):
                raise
        return job(arithmetic_for(argument) if kind_of(argument) < Kind.SYMPY else FLOATS)

    def _at(self, formula: Callable[..., Number], name: str, value: Any, domain: Domain) -> Number:
        def job(ops: Arithmetic) -> Number:
            points, at = ops.argument(name, value, domain), partial(formula, ops)
            # Quantiles share their work, so they are best taken all at once.
            if getattr(points, "size", 1) > _LONG and domain is not PROBABILITY:
                at = partial(ops.blockwise, at, 2)
            return ops.run(at, points)

        return self._exact_if_possible(job, value)

    def atoms(self) -> dict[Number, Number]:
        """The point masses, as {position: mass}."""

        def job(ops: Arithmetic) -> Any:
            return ops.compute(lambda: list(zip(*self._atoms(ops), strict=True)))

        return dict(self._exact_if_possible(job))

    def bulks(self) -> list[tuple[Number, Number]]:
        """The intervals that carry the density, from left to right."""
        bulks = self._exact_if_possible(lambda ops: ops.compute(lambda: self._bulks(ops)))
        return [*bulks[:-1], (bulks[-1][0], math.inf)] if self._is_truncated else bulks

    def support(self) -> tuple[Number, Number]:
        """The smallest interval that holds the atoms and the bulks."""
        low, high = self._exact_if_possible(lambda ops: ops.compute(lambda: self._hull(ops)))
        return low, math.inf if self._is_truncated else high

    def pdf(self, x: Number) -> Number:
        """The density of the continuous part; zero at the edges and outside."""
        return self._at(self._density, "x", x, REAL)

    def cdf(self, x: Number) -> Number:
        """P(X ≤ x), atoms included."""
        return self._at(self._cdf, "x", x, REAL)

    def sf(self, x: Number) -> Number:
        """P(X > x)."""
        return self._at(self._sf, "x", x, REAL)

    def _sf(self, ops: Arithmetic, x: Number) -> Number:
        return 1 - self._cdf(ops, x)

    def _cdf(self, ops: Arithmetic, x: Number) -> Number:
        positions, masses = self._atoms(ops)
        total = self._mass_below(ops, x)
        if len(masses):
            total = total + ops.staircase(positions, masses, x)
        if ops.kind != Kind.FLOAT:
            return ops.probability(total)
        # The parts' rounding errors must not leave any mass above the support.
        return ops.probability(total + (x >= max([*positions[-1:], self._last_edge(ops)])))

    def _last_edge(self, ops: Arithmetic) -> Number:
        """Or any point above it. A law with many bulks need not find them all."""
        return self._bulks(ops)[-1][1] if self._bulks(ops) else -ops.inf

    def ppf(self, q: Number) -> Number:
        """The least x with cdf(x) ≥ q."""
        return self._at(self._quantile, "q", q, PROBABILITY)

    def _quantile(self, ops: Arithmetic, q: Number) -> Number:
        ops.require_numerical("quantiles")
        if ops.kind == Kind.FLOAT:
            return self._quantiles(np.ravel(q)).reshape(np.shape(q))
        start = self._quantiles(np.array([float(q)]))[0]
        return precise_quantile(ops, q, start, *self._knots(ops), partial(self._cdf_and_pdf, ops))

    def _knots(self, ops: Arithmetic) -> tuple[Any, Any, Any]:
        """The atoms and edges in order, the mass at each, and the cdf at each."""
        positions, masses = self._atoms(ops)
        edges = ops.numbers([edge for bulk in self._bulks(ops) for edge in bulk])
        knots = np.unique(np.append(positions, edges))
        jumps = knots * 0
        jumps[np.searchsorted(knots, positions)] = masses
        if ops.kind == Kind.FLOAT:
            return knots, jumps, np.maximum.accumulate(self._cdf(ops, knots))
        return knots, jumps, [self._cdf(ops, knot) for knot in knots]

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        return self._cdf(ops, x), self._density(ops, x)

    def rvs(self, size: int | tuple[int, ...] | None = None, seed: Any = None) -> Number:
        """Independent float64 draws. `seed` is an integer or a numpy Generator."""
        if self._symbols:
            raise InputError("draws need a law without symbols")
        shape = _shape(size)
        count = math.prod(shape)
        rng, draws = generator(seed), np.empty(count)
        # Quantiles share work within a batch. A law's own sampler gains more from the cache.
        batch = _BATCH if type(self)._draws is Law._draws else _LONG
        for start in range(0, count, batch):
            draws[start : start + batch] = self._draws(rng, min(count - start, batch))
        return draws.reshape(shape) if shape else float(draws[0])

    def moment(self, k: int) -> Number:
        """E[X^k]."""
        k, ops = whole_number("k", k, most=MAX_ORDER), self._arithmetic()
        return ops.run(lambda: self._moment(ops, k) if k else 1)

    def mean(self) -> Number:
        """E[X]."""
        return self.moment(1)

    def var(self) -> Number:
        """The variance, atoms included."""
        ops = self._arithmetic()
        return ops.run(lambda: self._variance(ops))

    def expect(self, f: Callable[[Number], Number]) -> Number:
        """E[f(X)], atoms included. `f` is called with one number at a time.

        If the law is exact or `f` holds symbols, a rational `f` reduces to moments and to the
        transform's derivatives at its poles, which must lie off the support.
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

    def _expectation(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        at_atoms = sum(mass * _at_atom(f, x) for x, mass in zip(*self._atoms(ops), strict=True))
        return at_atoms + (self._integrate(ops, f) if self._bulks(ops) else 0)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        bulks = self._bulks(ops)
        if not isinstance(ops, Elementwise):
            return integrate(on_arrays(f), lambda x: self._density(ops, x), np.array(bulks))

        def integrand(x: Number) -> Number:
            density = self._density(ops, x)
            return f(x) * density if density != 0 else 0

        return sum(ops.integral(integrand, low, high) for low, high in bulks)

    def _rule(self) -> Masses:
        """Float atoms that integrate like this law, for functions that are smooth in log x."""
        density = partial(self._density, FLOATS)
        return positive_rule(Masses(*self._atoms(FLOATS)), density, self._bulks(FLOATS))

    def stieltjes(self, z: Number, derivative: int = 0) -> Number:
        """m(z) = E[1/(X − z)], or its derivative of the given order, off the support."""
        order = whole_number("derivative", derivative, most=MAX_ORDER // 2)

        def formula(ops: Arithmetic, z: Number) -> Number:
            value = self._resolvent(ops, z, order + 1)
            return ops.number(math.factorial(order)) * value if order > 1 else value

        return self._at(formula, "z", z, COMPLEX)

    def moments(self, k: int) -> list[Number]:
        """E[X], ..., E[X^k]."""
        return self._listed(moment_series, k)

    def free_cumulants(self, k: int) -> list[Number]:
        """κ_1, ..., κ_k, which add under a free sum."""
        return self._listed(cumulant_series, k)

    def _listed(self, rule: Rule, count: int) -> list[Number]:
        count = whole_number("count", count, most=MAX_ORDER)
        return self._exact_if_possible(
            lambda ops: [ops.rounded(term) for term in series_terms(rule, self, ops, count)]
        )

    def r_transform(self, w: Number) -> Number:
        """R(w) = κ_1 + κ_2 w + ..., for real w."""
        check_operand("the law", self)
        return self._at(self._r_transform, "w", w, FINITE)

    def s_transform(self, w: Number) -> Number:
        """S(w) = (1 + w)/(w z), where E[X/(z − X)] = w, for real w and a law on [0, ∞)."""
        check_operand("the law", self)
        check_nonnegative("the law", self)
        return self._at(self._s_transform, "w", w, FINITE)

    def polynomial(self) -> Any:
        """The irreducible L with L(m, z) = 0 for m = E[1/(X − z)], in plain symbols m and z."""
        from rmt.symbolic.polynomial import polynomial

        return polynomial(self)

    def _repr_latex_(self) -> str | None:
        """None leaves Jupyter to print the text."""
        from rmt.symbolic.polynomial import latex

        try:
            return latex(self)
        except InputError:
            return None


def check_operand(name: str, law: Any) -> None:
    if not isinstance(law, Law):
        raise InputError(f"{name} must be a law, such as Wigner() or Discrete([0, 1]), not {law!r}")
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
