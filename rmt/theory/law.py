"""A probability law on the real line that may have atoms beside a density."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from rmt.checks import Floats, whole_number
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic import Arithmetic, Kind, Number, kind_of
from rmt.theory.dispatch import arithmetic_for
from rmt.theory.domains import COMPLEX, PROBABILITY, REAL
from rmt.theory.floats import FLOATS
from rmt.theory.quadrature import integrate
from rmt.theory.quantiles import quantiles

MOST_ORDER = 200
MOST_DRAWS = 10**8


def on_arrays(f: Callable[[Number], Number]) -> Callable[[Floats], Any]:
    return lambda x: np.reshape([f(point) for point in x.flat], x.shape)


class Law(ABC):
    """Subclasses are frozen dataclasses that supply the methods with a leading underscore.

    Floats and arrays give float64, an mpmath number gives mpmath's working precision, and a sympy
    number or symbol gives an exact expression, whether it is a parameter or an argument.
    """

    @abstractmethod
    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        """Sorted positions, and masses."""

    @abstractmethod
    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]: ...

    @abstractmethod
    def _density(self, ops: Arithmetic, x: Number) -> Number: ...

    @abstractmethod
    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        """The integral of the density up to x."""

    @abstractmethod
    def _moment(self, ops: Arithmetic, k: int) -> Number:
        """For k ≥ 1."""

    @abstractmethod
    def _variance(self, ops: Arithmetic) -> Number: ...

    @abstractmethod
    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        """∫ (x − z)^−power, or an error where z is on the support."""

    @cached_property
    def _kind(self) -> Kind:
        parameters = [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]
        return max(p._kind if isinstance(p, Law) else kind_of(p) for p in parameters)

    def _arithmetic(self, *arguments: Any) -> Arithmetic:
        return arithmetic_for(*arguments, least=self._kind)

    def atoms(self) -> dict[Number, Number]:
        """The point masses, as {position: mass}."""
        ops = self._arithmetic()
        pairs = ops.compute(lambda: list(zip(*self._atoms(ops), strict=True)))
        return dict(pairs)

    def bulks(self) -> list[tuple[Number, Number]]:
        """The intervals that carry the density, from left to right."""
        ops = self._arithmetic()
        bulks = ops.compute(lambda: self._bulks(ops))
        return [*bulks[:-1], (bulks[-1][0], math.inf)] if self._is_cut else bulks

    @property
    def _is_cut(self) -> bool:
        """Whether the last bulk is unbounded, and `_bulks` ends it where no mass is left."""
        return False

    def support(self) -> tuple[Number, Number]:
        """The smallest interval that holds the atoms and the bulks."""
        ops = self._arithmetic()
        low, high = ops.compute(lambda: self._hull(ops))
        return low, math.inf if self._is_cut else high

    def _hull(self, ops: Arithmetic) -> tuple[Number, Number]:
        points = [*self._atoms(ops)[0], *(edge for bulk in self._bulks(ops) for edge in bulk)]
        return ops.least(points), -ops.least([-point for point in points])

    def pdf(self, x: Number) -> Number:
        """The density of the continuous part; zero at the edges and outside."""
        ops = self._arithmetic(x)
        return ops.run(lambda x: self._density(ops, x), ops.argument("x", x, REAL))

    def cdf(self, x: Number) -> Number:
        """P(X ≤ x), atoms included."""
        ops = self._arithmetic(x)
        return ops.run(lambda x: self._cdf(ops, x), ops.argument("x", x, REAL))

    def sf(self, x: Number) -> Number:
        """P(X > x)."""
        ops = self._arithmetic(x)
        return ops.run(lambda x: self._sf(ops, x), ops.argument("x", x, REAL))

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
        ops = self._arithmetic(q)
        if ops.kind == Kind.SYMPY:
            raise InputError("quantiles have no closed form; use floats or mpmath numbers")
        q = ops.argument("q", q, PROBABILITY)
        if ops.kind == Kind.FLOAT:
            return ops.run(lambda q: self._quantiles(np.ravel(q)).reshape(np.shape(q)), q)
        return ops.run(lambda q: self._precise_quantile(ops, q), q)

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

    @cached_property
    def _float_knots(self) -> tuple[Floats, Floats, Floats]:
        return self._knots(FLOATS)

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        return self._cdf(ops, x), self._density(ops, x)

    @np.errstate(all="ignore")
    def _quantiles(self, q: Floats) -> Floats:
        x = quantiles(q, *self._float_knots, lambda x: self._cdf_and_pdf(FLOATS, x))
        return np.where(q == 1, np.inf, x) if self._is_cut else x

    def _precise_quantile(self, ops: Arithmetic, q: Number) -> Number:
        knots, jumps, levels = self._knots(ops)
        slack = ops.epsilon * 2**32
        upper = next((i for i, level in enumerate(levels) if level >= q * (1 - slack)), -1)
        if q >= levels[upper] - jumps[upper] - q * slack or q == 0:
            return knots[upper]
        low, high = knots[upper - 1], knots[upper]
        x = ops.number(self._quantiles(np.array([float(q)]))[0])
        for _ in range(1000):
            x = x if low < x < high else (low + high) / 2
            cdf, pdf = self._cdf_and_pdf(ops, x)
            low, high = (x, high) if cdf < q else (low, x)
            step = (cdf - q) / pdf
            x -= step
            if abs(step) <= slack * abs(x) or abs(cdf - q) <= ops.epsilon * q:
                return x
        raise AccuracyError("the quantile did not converge; raise mpmath's precision")

    def rvs(self, size: int | tuple[int, ...] | None = None, seed: Any = None) -> Number:
        """Independent float64 draws. `seed` is an integer or a numpy Generator."""
        if self._kind == Kind.SYMPY:
            raise InputError("draws need a law with float or mpmath parameters")
        shape = () if size is None else size if isinstance(size, tuple | list) else (size,)
        count = math.prod(whole_number("size", length) for length in shape)
        whole_number("size", count, most=MOST_DRAWS)
        if not isinstance(seed, np.random.Generator | None):
            seed = whole_number("seed", seed)
        uniforms = np.random.default_rng(seed).random(count)
        batches = np.array_split(uniforms, 1 + count // 250_000)
        draws = np.concatenate([self._quantiles(batch) for batch in batches])
        return draws.reshape(shape) if shape else float(draws[0])

    def moment(self, k: int) -> Number:
        """E[X^k]."""
        k, ops = whole_number("k", k, most=MOST_ORDER), self._arithmetic()
        return ops.run(lambda: self._moment(ops, k) if k else 1)

    def mean(self) -> Number:
        return self.moment(1)

    def var(self) -> Number:
        ops = self._arithmetic()
        return ops.run(lambda: self._variance(ops))

    def expect(self, f: Callable[[Number], Number]) -> Number:
        """E[f(X)], atoms included. `f` is called with one number at a time."""
        if not callable(f):
            raise InputError(f"f must be a function, not {f!r}")
        ops = self._arithmetic()

        def formula() -> Number:
            positions, masses = self._atoms(ops)
            at_atoms = sum(mass * f(x) for x, mass in zip(positions, masses, strict=True))
            return at_atoms + (self._integrate(ops, f) if self._bulks(ops) else 0)

        return ops.run(formula)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        bulks = self._bulks(ops)
        if ops.kind == Kind.FLOAT:
            return integrate(on_arrays(f), lambda x: self._density(ops, x), np.array(bulks))

        def integrand(x: Number) -> Number:
            density = self._density(ops, x)
            return f(x) * density if density != 0 else 0

        return sum(ops.integral(integrand, low, high) for low, high in bulks)

    def stieltjes(self, z: Number, derivative: int = 0) -> Number:
        """m(z) = E[1/(X − z)], or its derivative of the given order, off the support."""
        order = whole_number("derivative", derivative, most=MOST_ORDER // 2)
        ops = self._arithmetic(z)

        def formula(z: Number) -> Number:
            value = self._resolvent(ops, z, order + 1)
            return ops.number(math.factorial(order)) * value if order > 1 else value

        return ops.run(formula, ops.argument("z", z, COMPLEX))
