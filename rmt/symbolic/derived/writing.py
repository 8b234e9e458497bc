"""A quotient as a `Formula`: its symbols, equations, integrals, laws and conditions."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import sympy

from rmt._common.profiles import rational
from rmt.symbolic.derived.layout import Layout
from rmt.symbolic.derived.quotients import ONE, Quotient, Variable, in_order, number
from rmt.symbolic.derived.shortening import reached
from rmt.symbolic.derived.solving import Solution, is_only_positive_root
from rmt.symbolic.derived.variables import Applied, Given, Integral, Named, Radical, Unknown
from rmt.symbolic.named_terms import Family, NamedLaw
from rmt.symbolic.statement import Formula
from rmt.symbolic.typesetting import as_latex, as_text
from rmt.theory.arithmetic.base import Number
from rmt.theory.cavity.exact import sympy_function
from rmt.theory.cavity.spaces import Segment

# A law with more atoms than this is left under its name.
MAX_ATOMS = 30
_RELATIONS = {1: sympy.Gt, 0: sympy.Eq}


@dataclass(frozen=True, repr=False)
class DerivedFormula(Formula):
    """A `Formula` that knows its symbols' `values` at the experiment's first point.

    Attributes
    ----------
    values : dict
        They include the roots, and are empty if a parameter is a symbol or a profile is abstract.

    Examples
    --------
    >>> import rmt
    >>> formula = rmt.Experiment(rmt.experiments.naive, {"N": 1, "P": 2}, eta=0.4).formula()
    >>> round(float(formula.expression.subs(formula.values)), 4)
    0.7795
    """

    values: Mapping[Number, float] = field(default_factory=dict)

    def _as_text(self, expression: Any) -> str:
        return as_text(expression, leads_with_plus=True)

    def _as_latex(self, expression: Any) -> str:
        return as_latex(expression, leads_with_plus=True)


class Writer:
    """Writes one formula. `signs` are those of the branches that the function took."""

    def __init__(self, solution: Solution, result: Quotient, signs: Mapping[Quotient, int]) -> None:
        self._ring, self._witness = solution.fold.ring, solution.fold.witness
        self._arguments, self._result = self._witness.arguments, result
        signs = {x * number(sign or 1): abs(sign) for x, sign in signs.items()}
        signs |= dict.fromkeys(solution.conditions, 1)
        self._signs = {x: sign for x, sign in signs.items() if x and not x.sign}
        self._variables = in_order(reached([result, *self._signs]))
        self._taken = {*self._arguments.numbers, *self._arguments.profiles}
        self._symbols: dict[Variable, Number] = {}
        self._meanings: dict[Number, str] = {}
        self._laws: dict[Segment, NamedLaw] = {}
        self._show = Layout(self._ring, self._written, self._numbered("A"))

    def formula(self, name: str, title: str, is_variance: bool) -> DerivedFormula:
        show, unknowns = self._show, self._of(Unknown)
        self._taken.add(name)
        self._name_given()
        self._name_unknowns()
        self._name_laws()
        families = self._name_integrals()
        self._symbols |= zip(self._of(Named), self._numbered("B"), strict=False)
        sides = {x: self._sides(x) for x in unknowns}
        show.count([self._result, *(part for x in self._variables for part in x.arguments)])

        definitions = {
            self._symbols[x]: sympy.Add(*map(show, x.arguments)) for x in self._of(Named)
        }
        for x in self._of(Integral):
            if not any(family.member(self._symbols[x]) is not None for family in families):
                definitions[self._symbols[x]] = self._integral(x, show(x.integrand))
        value = show(self._result)
        equations = {
            self._symbols[x]: sympy.Eq(sympy.Add(*map(show, left)), show(right), evaluate=False)
            for x, (left, right) in sides.items()
        }
        roots = {self._symbols[x]: root for x in unknowns if (root := self._root(x)) is not None}
        conditions = [_RELATIONS[s](show(x), 0, evaluate=False) for x, s in self._signs.items()]
        known = [x for x in self._symbols if not (x.varies or isinstance(x, Named))]
        return DerivedFormula(
            name,
            title,
            sympy.sqrt(value, evaluate=value.is_Atom) if is_variance else value,
            unknowns=equations,
            roots=roots,
            meanings=self._meanings,
            conditions=tuple(conditions),
            definitions=definitions | show.definitions,
            families=families,
            laws=tuple(self._laws.values()),
            values={self._symbols[x]: float(x.value) for x in known if self._witness.is_given},
        )

    def _of(self, kind: Any) -> list[Any]:
        return [x for x in self._variables if isinstance(x, kind)]

    def _fresh(self, name: str, **assumptions: bool) -> Number:
        while name in self._taken:
            stem, mark, index = name.partition("_")
            name = f"{stem}tilde{mark}{index}"
        self._taken.add(name)
        return sympy.Symbol(name, **assumptions)

    def _stem(self, stem: str) -> str:
        """One that no name of the user's starts with."""
        while any(re.fullmatch(rf"{stem}(_.*|\d+)?", name) for name in self._taken):
            stem += "tilde"
        return stem

    def _numbered(self, stem: str) -> Iterator[Number]:
        stem = self._stem(stem)
        return (sympy.Symbol(f"{stem}_{i}") for i in count(1))

    def _name_given(self) -> None:
        sizes = self._arguments.sizes
        for x in self._of(Given):
            signs = {"positive": True} if x.is_positive and not x.varies else {"real": True}
            if x.name in sizes:
                symbol = self._fresh("r" if len(sizes) == 2 else f"r_{x.name}", **signs)
                self._meanings[symbol] = f"{x.name}/{sizes[0]}"
            else:
                # m_1 would print as a derivative.
                name = "lambda" if x.name == "lam" else re.sub(r"^m_(?=\d+$)", "m", x.name)
                symbol = sympy.Symbol(name, **signs)
                if name != x.name and name in self._taken:
                    symbol = self._fresh(name, **signs)
                if not x.varies:
                    self._meanings[symbol] = "a parameter"
            self._symbols[x] = symbol

    def _name_unknowns(self) -> None:
        unknowns, stem = self._of(Unknown), self._stem("v")
        for i, x in enumerate(unknowns, 1):
            signs = {"positive": True} if x.is_positive else {"real": True}
            symbol = self._fresh(stem if len(unknowns) == 1 else f"{stem}_{i}", **signs)
            meaning = "the only positive root of its equation"
            if not is_only_positive_root(self._ring, x):
                meaning = "the physical root, at which the cavity equations are stable"
                if self._witness.is_given:
                    meaning += f"; it is {x.value:.6g} at the given values"
            self._symbols[x], self._meanings[symbol] = symbol, meaning

    def _name_laws(self) -> None:
        segments, stem = dict.fromkeys(x.segment for x in self._of(Integral)), self._stem("H")
        for i, segment in enumerate(segments, 1):
            profiles = [x for x in self._of(Given) if x.segment is segment]
            names, symbols = [x.name for x in profiles], [self._symbols[x] for x in profiles]
            name = self._fresh(stem if len(segments) == 1 else f"{stem}_{i}")
            variable = symbols[0] if len(symbols) == 1 else sympy.Tuple(*symbols)
            self._laws[segment] = NamedLaw(name, variable, self._atoms(segment, names))
            where = f"along {segment.space.axis.name}"
            if segment.space.share != 1:
                parts = (f"{low} to {high}" for low, high in segment.space.intervals)
                where += f", from {' and '.join(parts)} of its length"
            law = "law" if len(names) == 1 else "joint law"
            self._meanings[name] = f"the {law} of {', '.join(names)} {where}"

    def _atoms(self, segment: Segment, names: list[str]) -> tuple[Any, ...]:
        setting = self._arguments.setting
        if any(setting.profiles[name].values is None for name in names):
            return ()
        columns = [setting.profile_on(name, segment) for name in names]
        widths, masses = setting.cells(segment).widths, Counter[Any]()
        for *point, width in zip(*columns, widths, strict=True):
            masses[tuple(point)] += int(width)
            if len(masses) > MAX_ATOMS:
                return ()
        return tuple(
            (
                sympy.Tuple(*map(_exact, point)) if len(point) > 1 else _exact(point[0]),
                sympy.Rational(mass, masses.total()),
            )
            for point, mass in masses.items()
        )

    def _name_integrals(self) -> tuple[Family, ...]:
        """The powers of one share are a family."""
        integrals = self._of(Integral)
        shares = dict.fromkeys(x.share[0] for x in integrals if x.share)
        stems, others, families = iter("qpgh"), self._numbered("I"), []
        for share, stem in zip(shares, stems, strict=False):
            members = [x for x in integrals if x.share and x.share[0] == share]
            stem = self._stem(stem)
            if len(members) > 1 and not any(
                isinstance(x, Integral | Named) for x in members[0].inside
            ):
                k = sympy.Symbol(self._stem("k"))
                power = sympy.Pow(self._show(share), k, evaluate=False)
                families.append(Family(stem, (k,), self._integral(members[0], power)))
            self._symbols |= {x: sympy.Symbol(f"{stem}_{x.share[1]}") for x in members}
        self._symbols |= {x: next(others) for x in integrals if x not in self._symbols}
        return tuple(families)

    def _integral(self, x: Integral, integrand: Number) -> Number:
        return self._show(x.length) * self._laws[x.segment].mean(integrand)

    def _written(self, x: Variable) -> Number:
        if isinstance(x, Applied):
            return sympy_function(x.name)(*map(self._show, x.arguments))
        if isinstance(x, Radical):
            return self._show(x.base) ** sympy.Rational(1, x.order)
        return self._symbols[x]

    def _sides(self, x: Unknown) -> tuple[list[Quotient], Quotient]:
        """The terms in the unknowns, and what they sum to."""
        unknowns = self._of(Unknown)
        moving = [y for y in x.equation.variables if y.quotient.depends_on(unknowns)]
        terms = self._ring.coefficients(x.equation.quotient, moving)
        right = -terms.pop(ONE, number(0))
        integrals = [c for m, c in terms.items() if any(isinstance(y, Integral) for y in m.powers)]
        scale = number(1 / integrals[0].coefficient if integrals else Fraction(1))
        if (right * scale).value < 0:
            scale = -scale
        return [scale * c * monomial for monomial, c in terms.items()], scale * right

    def _root(self, x: Unknown) -> Number:
        """The positive root of a quadratic, in the form that has no pole at a = 0."""
        is_plain = not any(x in y.inside for y in x.equation.variables)
        if not (is_plain and x.equation.degree(x) == 2 and is_only_positive_root(self._ring, x)):
            return None
        terms = self._ring.by_power(x.equation, x)
        sign = number(terms[2].sign)
        a, b, c = (self._show(sign * terms.get(k, number(0))) for k in (2, 1, 0))
        return -2 * c / (b + sympy.sqrt(b**2 - 4 * a * c))


def _exact(value: Any) -> Number:
    if isinstance(value, sympy.Basic):
        return value
    fraction = rational(value.item() if isinstance(value, np.generic) else value)
    is_short = fraction.denominator <= 10**4
    return (
        sympy.Rational(fraction.numerator, fraction.denominator) if is_short else sympy.Float(value)
    )
