"""The hooks that a law gives, their numerical defaults, and what `Law` builds on them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import MatrixSize, Sampler
from rmt._common.domains import PROBABILITY, Domain
from rmt.errors import AccuracyError, InputError, NoClosedFormError
from rmt.theory.arithmetic.base import (
    Arithmetic,
    Elementwise,
    Kind,
    Number,
    kind_of,
    symbols_in,
)
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws import transforms
from rmt.theory.laws.moments import cumulant_series, series_terms
from rmt.theory.numerics.cumulants import moments_from_cumulants
from rmt.theory.numerics.interpolation import on_unit_interval
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import integrate, positive_rule
from rmt.theory.numerics.quantiles import precise_quantile, quantiles
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.support import PoleError

# Longer arrays are taken in blocks, whose temporaries stay in the processor's cache.
LONG = 20_000
# The cdf is known to 1e-10, which does not place a quantile further out in an unbounded tail.
_MIN_TAIL = 1e-8

T = TypeVar("T")
# A `rmt.symbolic.polynomial.Ring`, which loads sympy.
Ring = Any


def on_arrays(f: Callable[[Number], Number]) -> Callable[[Floats], Any]:
    def values(x: Floats) -> Any:
        found = np.reshape([f(point) for point in x.flat], x.shape)
        # f may return mpmath numbers or fractions.
        return np.real_if_close(found.astype(complex), 1e-300) if found.dtype == object else found

    return values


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


class LawCore(ABC):
    """The private half of `Law`, which is its only direct subclass."""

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

    def _upper_quantile(self, ops: Arithmetic, q: Number) -> Number:
        """`isf`."""
        ops.require_numerical("quantiles")
        if not self._is_bounded and np.any((q > 0) & (q < _MIN_TAIL)):
            raise AccuracyError(f"in this law's unbounded tail, q must be at least {_MIN_TAIL:g}")
        return self._quantile(ops, 1 - q)

    def _boundary_real_part(self, ops: Arithmetic, x: Number) -> Number:
        """The principal value of E[1/(X − x)]. The step off the axis is far below rounding."""
        size = ops.where(x == 0, lambda: ops.number(self._radius), lambda: abs(x))
        return self._resolvent(ops, x + 1j * size * ops.epsilon**2, 1).real

    @property
    def _has_polynomial_moments(self) -> bool:
        """Whether they are polynomials in one symbol, which factoring would not shorten."""
        return False

    @property
    def _is_float_only(self) -> bool:
        return any(law._is_float_only for law in self._parameters[0])

    # What follows is built on the hooks.

    @cached_property
    def _parameters(self) -> tuple[list[Any], list[Any]]:
        """The operands, and everything else."""
        values = [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]
        values = [item for v in values for item in (v if isinstance(v, tuple) else [v])]
        operands = [v for v in values if isinstance(v, LawCore)]
        return operands, [v for v in values if not isinstance(v, LawCore)]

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

    def __init_subclass__(cls) -> None:
        # `dataclass` would write a repr that prints up to 1000 eigenvalues, unless it finds one.
        super().__init_subclass__()
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        names: list[str] = [f.name for f in fields(self) if f.repr] if is_dataclass(self) else []
        with np.printoptions(threshold=10):
            parameters = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({parameters})"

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
            if getattr(points, "size", 1) > LONG and domain is not PROBABILITY:
                at = partial(ops.blockwise, at, 2)
            return ops.run(at, points)

        return self._exact_if_possible(job, value)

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
