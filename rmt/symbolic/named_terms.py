"""Named terms and integrals over named laws, and the plain steps that evaluate them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import count, product

import sympy

from rmt._common.checks import shown
from rmt._common.types import Expr
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Number

# Coefficients, by the power of a law's variable.
Powers = dict[int, Number]


class Mean(sympy.Function):
    """Mean(f, variable, name) is the integral of f under the law of that name."""

    @property
    def free_symbols(self) -> set[Number]:
        return self.args[0].free_symbols - self.args[1].free_symbols


@dataclass(frozen=True)
class NamedLaw:
    """The law of `variable`, known through its `atoms`, through its `moments`, or not at all.

    Parameters
    ----------
    name : Symbol
        The law's name, as printed in integrals.
    variable : Symbol or Tuple
        The variable of integration. A Tuple gives a joint law, whose points are then Tuples.
    atoms : tuple of (point, weight), optional
        Where the mass is. The weights are used as given.
    moments : mapping, optional
        The mean of each whole power of the variable. Integrands must then be sums of those powers.

    Examples
    --------
    >>> import sympy
    >>> from rmt.symbolic import Formula, NamedLaw
    >>> x, P = sympy.symbols("x P")
    >>> law = NamedLaw(P, x, atoms=((1, sympy.S.Half), (3, sympy.S.Half)))
    >>> Formula("second", "A moment", law.mean(x**2), laws=(law,)).expression
    5
    """

    name: Expr
    variable: Expr
    atoms: tuple[tuple[Expr, Expr], ...] = ()
    moments: Mapping[int, Expr] = field(default_factory=dict)

    def mean(self, integrand: Expr) -> Expr:
        """The integral under this law, unevaluated.

        Parameters
        ----------
        integrand : expression
            A function of `variable`.

        Returns
        -------
        expression
            For use in a `Formula` that has this law among its `laws`.

        Examples
        --------
        >>> import sympy
        >>> from rmt.symbolic import NamedLaw
        >>> x, t, P = sympy.symbols("x t P")
        >>> NamedLaw(P, x).mean(t * x).free_symbols
        {t}
        """
        return Mean(integrand, self.variable, self.name)


@dataclass(frozen=True)
class Family:
    """Terms that differ in whole-number `indices` only, and are printed once.

    Calling it with indices gives the symbol of one term.

    Parameters
    ----------
    name : str
        The stem of each term's symbol, as in a_1.
    indices : tuple of Symbol
        The indices, in the order of a call's arguments.
    value : expression
        The general term.

    Examples
    --------
    >>> import sympy
    >>> from rmt.symbolic import Family, Formula
    >>> x, k = sympy.symbols("x k")
    >>> a = Family("a", (k,), x**k / k)
    >>> Formula("total", "A sum", a(1) + a(2), families=(a,)).expression
    x**2/2 + x
    """

    name: str
    indices: tuple[Expr, ...]
    value: Expr

    def __call__(self, *indices: Number) -> Number:
        return sympy.Symbol("_".join([self.name, *map(str, indices)]))

    def member(self, symbol: Expr) -> Expr:
        """What the symbol stands for, or None if it is not of this family.

        Parameters
        ----------
        symbol : Symbol
            Such as a call of the family gives.

        Returns
        -------
        expression or None
            `value` at the symbol's indices.

        Examples
        --------
        >>> import sympy
        >>> from rmt.symbolic import Family
        >>> x, k = sympy.symbols("x k")
        >>> a = Family("a", (k,), x**k)
        >>> a.member(a(3)), a.member(x)
        (x**3, None)
        """
        indices = symbol.name.split("_")[-len(self.indices) :]
        if not all(map(str.isdecimal, indices)) or self(*indices) != symbol:
            return None
        digits = {index.name: text for index, text in zip(self.indices, indices, strict=True)}
        values = {index: sympy.Integer(digits[index.name]) for index in self.indices}
        # The value may use another family's term of the same index.
        for x in self.value.free_symbols - values.keys():
            stem, *rest = x.name.split("_")
            if digits.keys() & rest:
                values[x] = sympy.Symbol("_".join([stem, *(digits.get(i, i) for i in rest)]))
        return self.value.xreplace(values)


def unused_names(stem: str, taken: Iterable[str]) -> Iterator[Number]:
    names = set(taken)
    return (sympy.Symbol(name) for i in count(1) if (name := f"{stem}_{i}") not in names)


def _coordinates(variable: Number, point: Number) -> dict[Number, Number]:
    is_joint = isinstance(variable, sympy.Tuple)
    return dict(zip(variable, point, strict=True)) if is_joint else {variable: point}


class Evaluation:
    """Turns expressions in named terms into `steps`: assignments in order, free of integrals.

    A term that integrates over an unknown law cannot be evaluated, and joins `inputs`.
    """

    def __init__(
        self,
        definitions: Mapping[Number, Number],
        families: Iterable[Family],
        laws: Iterable[NamedLaw],
        taken: Iterable[str],
    ) -> None:
        self._definitions, self._families = definitions, tuple(families)
        self._laws = {law.name: law for law in laws}
        self._variables = {x for law in self._laws.values() for x in law.variable.free_symbols}
        self._names = unused_names("part", taken)
        self._known: dict[Number, Number] = {}
        self._open: set[Number] = set()
        self._expansions: dict[tuple[Number, Number], Powers] = {}
        self.steps: dict[Number, Number] = {}
        self.inputs: dict[Number, Number] = {}
        self.moments_used: set[tuple[Number, int]] = set()

    def plain(self, expression: Number) -> Number:
        """The expression in parameters, inputs and steps."""
        if expression not in self._known:
            if expression in self._open:
                raise InputError(
                    f"{shown(expression)} is defined through itself; make it an unknown"
                )
            self._open.add(expression)
            self._known[expression] = self._plain(expression)
        return self._known[expression]

    def written_out(self, expression: Number) -> Number:
        """The expression in parameters and inputs."""
        plain, values = self.plain(expression), {}  # type: ignore[var-annotated]
        for symbol, value in self.steps.items():
            values[symbol] = value.xreplace(values)
        return plain.xreplace(values)

    def definition(self, symbol: Number) -> Number:
        found = [self._definitions.get(symbol), *(f.member(symbol) for f in self._families)]
        return next(
            (sympy.sympify(value, strict=True) for value in found if value is not None), None
        )

    def _plain(self, expression: Number) -> Number:
        if isinstance(expression, Mean):
            return self._integrated(expression)
        if not expression.is_Symbol:
            parts = tuple(map(self.plain, expression.args))
            return expression if parts == expression.args else expression.func(*parts)
        if (definition := self.definition(expression)) is None:
            return expression
        value = self.plain(definition)
        if value.free_symbols & self._variables:
            return value
        (self.inputs if value.has(Mean) else self.steps)[expression] = value
        return expression

    def _step(self, value: Number) -> Number:
        if value.is_Atom:
            return value
        self.steps[symbol := next(self._names)] = value
        return symbol

    def _integrated(self, mean: Number) -> Number:
        integrand, variable, name = mean.args
        if name not in self._laws:
            raise InputError(f"an integral is over {name}, which is not among the formula's laws")
        law, integrand = self._laws[name], self.plain(integrand)
        if law.atoms:
            at = ((sympy.sympify(x, strict=True), weight) for x, weight in law.atoms)
            terms = (w * integrand.xreplace(_coordinates(variable, x)) for x, w in at)
            value = self.plain(sympy.Add(*terms))
        elif law.moments:
            powers = self._powers(integrand, variable)
            value = sympy.Add(*(c * self._moment(law, k) for k, c in powers.items()))
        else:
            return law.mean(integrand)
        is_constant = not value.free_symbols & self._variables
        return self._step(value) if law.moments and is_constant else value

    def _moment(self, law: NamedLaw, k: int) -> Number:
        if k == 0:
            return 1
        if k not in law.moments:
            raise InputError(f"the law {law.name} needs its moment of order {k}")
        self.moments_used.add((law.name, k))
        return self.plain(sympy.sympify(law.moments[k], strict=True))

    def _powers(self, f: Number, x: Number) -> Powers:
        if (f, x) not in self._expansions:
            self._expansions[f, x] = self._expanded(f, x)
        return self._expansions[f, x]

    def _expanded(self, f: Number, x: Number) -> Powers:
        if x not in f.free_symbols:
            return {0: f}
        base, exponent = f.as_base_exp()
        if base == x and exponent.is_Integer:
            return {int(exponent): sympy.S.One}
        if f.is_Add:
            return self._gathered(item for g in f.args for item in self._powers(g, x).items())
        if not (f.is_Mul or (f.is_Pow and exponent.is_Integer and exponent > 0)):
            raise InputError(
                f"moments give the mean of sums of powers of {x} only, not of {shown(f)}"
            )
        factors = f.args if f.is_Mul else [base] * int(exponent)
        return reduce(self._times, (self._powers(g, x) for g in factors))

    def _times(self, left: Powers, right: Powers) -> Powers:
        pairs = product(left.items(), right.items())
        return self._gathered((j + k, a * b) for (j, a), (k, b) in pairs)

    def _gathered(self, items: Iterable[tuple[int, Number]]) -> Powers:
        groups = defaultdict(list)
        for power, coefficient in items:
            groups[power].append(coefficient)
        sums = {power: sympy.Add(*group) for power, group in groups.items()}
        return {power: self._step(c) if c.is_Add else c for power, c in sums.items()}
