"""A formula with everything that a reader needs beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import sympy

from rmt._common.types import Expr
from rmt.errors import InputError
from rmt.symbolic.line_breaking import Breaker, packed, signed
from rmt.symbolic.named_terms import Evaluation, Family, Mean, NamedLaw, unused_names
from rmt.symbolic.notation import own_meaning
from rmt.symbolic.typesetting import as_latex, as_python, as_text, latex_prose, latex_text
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.radicals import reduced
from rmt.theory.arithmetic.rational import length

# Past this many nodes, a record keeps the named terms.
MAX_RECORDED = 20_000
# Past this many rows, a display may break across pages.
_MAX_UNBROKEN_ROWS = 20


@dataclass(frozen=True, repr=False)
class Formula:
    """An exact result with its symbols and assumptions, as sympy, text, LaTeX or Python.

    It prints as `text()`, and renders in Jupyter. Any part may use the terms that `definitions`
    and `families` name, and means under `laws`.

    Parameters
    ----------
    name : str
        The left side, and the name of the Python function.
    title : str
        What the formula gives, in words.
    right_side : expression
        As printed. A sympy Tuple where the result is a list.
    unknowns : mapping of Symbol to Eq, optional
        Each symbol is the positive root of its equation.
    roots : mapping of Symbol to expression, optional
        Those roots that have a closed form.
    meanings : mapping of Symbol to str, optional
        What the symbols stand for.
    conditions : tuple of relations, optional
        What is assumed, besides the symbols' own signs.
    definitions : mapping of Symbol to expression, optional
        Named terms.
    families : tuple of Family, optional
        Indexed terms.
    laws : tuple of NamedLaw, optional
        The laws that the means are taken under.
    signed : tuple of Symbol, optional
        The unknowns that may be negative, as v is at some negative penalties.

    Examples
    --------
    >>> import sympy
    >>> from rmt.symbolic import Formula
    >>> a, x = sympy.symbols("a x")
    >>> Formula("area", "A square", a**2, definitions={a: x + 1}).expression
    (x + 1)**2
    """

    name: str
    title: str
    right_side: Expr
    unknowns: Mapping[Expr, Expr] = field(default_factory=dict)
    roots: Mapping[Expr, Expr] = field(default_factory=dict)
    meanings: Mapping[Expr, str] = field(default_factory=dict)
    conditions: tuple[Expr, ...] = ()
    definitions: Mapping[Expr, Expr] = field(default_factory=dict)
    families: tuple[Family, ...] = ()
    laws: tuple[NamedLaw, ...] = ()
    signed: tuple[Expr, ...] = ()

    @cached_property
    def _names(self) -> set[str]:
        parts = [self.right_side, *self.unknowns.values(), *self.definitions.items()]
        parts += [family.value for family in self.families]
        parts += [part for law in self.laws for part in (*law.atoms, *law.moments.values())]
        return {symbol.name for symbol in sympy.Tuple(*parts).atoms(sympy.Symbol)}

    @cached_property
    def _evaluation(self) -> Evaluation:
        evaluation = Evaluation(self.definitions, self.families, self.laws, self._names)
        for part in (self.right_side, *self.unknowns.values(), *self.roots.values()):
            evaluation.plain(part)
        return evaluation

    @cached_property
    def expression(self) -> Expr:
        """The right side with its named terms written out, but for integrals over unknown laws.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> formula = bias_formula("naive", form="integrals")
        >>> formula.right_side
        omega*q_1/(eta*v + q_1)
        >>> formula.expression
        omega*r*v/((v + 1)*(eta*v + r*v/(v + 1)))
        """
        return self._evaluation.written_out(self.right_side)

    @cached_property
    def equations(self) -> dict[Expr, Expr]:
        """The equation of each unknown, written out like `expression`.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> bias_formula("naive").equations
        {v: Eq(lambda*v + r*v/(v + 1), 1)}
        """
        return {x: self._evaluation.written_out(eq) for x, eq in self.unknowns.items()}

    @property
    def integrals(self) -> dict[Expr, Expr]:
        """The terms that stay in `expression`, since their law is unknown, with their values.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> list(bias_formula("naive", form="H").integrals)
        [q_1]
        """
        return dict(self._evaluation.inputs)

    @cached_property
    def symbols(self) -> dict[Expr, str]:
        """What each symbol of `expression` and `equations` stands for.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> list(bias_formula("naive").symbols)
        [eta, lambda, omega, r, v]
        """
        evaluation = self._evaluation
        parts = [evaluation.plain(part) for part in (self.right_side, *self.unknowns.values())]
        parts += [*self.conditions, *evaluation.steps.values()]
        integrals = {x: self._as_text(value) for x, value in self.integrals.items()}
        legend = integrals | dict(self.meanings)
        free = sympy.Tuple(*parts).free_symbols - evaluation.steps.keys()
        return {
            symbol: legend.get(symbol) or own_meaning(symbol) or "a parameter of the law"
            for symbol in sorted(free, key=lambda symbol: symbol.name)
        }

    @property
    def assumptions(self) -> list[Expr]:
        # Derivatives of m and moments are positive by themselves.
        """The relations assumed: the symbols' signs, then `conditions`.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> bias_formula("naive").assumptions
        [eta > 0, lambda > 0, r > 0, v > 0]
        """
        free = [x for x in self.symbols if x in self.equations or not own_meaning(x)]
        free = [x for x in free if x not in self.signed]
        bounded = {c.lhs for c in self.conditions if c.rel_op in ("==", ">") and c.rhs.is_positive}
        signs = [sympy.Gt(x, 0, evaluate=False) for x in free if x.is_positive and x not in bounded]
        return [*signs, *self.conditions]

    def explicit(self) -> Expr:
        """The expression with each root that has a closed form written out, and reduced.

        Returns
        -------
        expression
            Equal to `expression`. A root with no closed form stays a symbol.

        Examples
        --------
        >>> import rmt
        >>> from rmt.symbolic import bias_formula
        >>> bias_formula("naive", rmt.MarchenkoPastur(2), lam=1, eta=1, omega=1).explicit()
        2 - sqrt(2)
        """
        roots = {x: self._evaluation.written_out(root) for x, root in self.roots.items()}
        return reduced(self.expression.xreplace(roots)) if roots else self.expression

    @property
    def _bracketed(self) -> list[Number]:
        """Angle brackets name no law, so one law at most has them."""
        return [law.name for law in self.laws if law.moments][:1]

    def _as_text(self, expression: Any) -> str:
        return as_text(expression, self._bracketed)

    def _as_latex(self, expression: Any) -> str:
        return as_latex(expression, self._bracketed)

    def _sides(self, is_latex: bool) -> list[tuple[str, Number]]:
        def named(name: str) -> str:
            is_symbol = "_" not in name or name.rpartition("_")[2].isdigit()
            if is_symbol or name.startswith("psi"):
                return (as_latex if is_latex else as_text)(sympy.Symbol(name))
            return latex_text(name.replace("_", " ")) if is_latex else name

        if isinstance(self.right_side, sympy.Tuple):
            return [(named(f"{self.name}_{k}"), x) for k, x in enumerate(self.right_side, 1)]
        return [(named(self.name), self.right_side)]

    def _named_terms(self) -> list[tuple[Number, Number]]:
        evaluation = self._evaluation
        used = [*evaluation.steps, *evaluation.inputs]
        moments = [
            (law.mean(law.variable**k), sympy.sympify(value, strict=True))
            for law in self.laws
            for k, value in law.moments.items()
            if (law.name, k) in evaluation.moments_used
        ]
        families = [f for f in self.families if any(f.member(x) is not None for x in used)]
        terms = [(x, evaluation.definition(x)) for x in self.definitions]
        return [*terms, *moments, *((f(*f.indices), f.value) for f in families)]

    def _solved(self) -> list[tuple[Number, Number]]:
        return [*(equation.args for equation in self.unknowns.values()), *self.roots.items()]

    def _legend(self) -> dict[Number, str]:
        laws = [x for law in self.laws for x in (law.name, law.variable) if x in self.meanings]
        legend = {x: text for x, text in self.symbols.items() if x not in self.integrals}
        inner = sympy.Tuple(*self.integrals.values()).free_symbols & self.meanings.keys()
        return legend | {x: self.meanings[x] for x in (*sympy.ordered(inner), *laws)}

    def _text_rows(self) -> list[str]:
        return [f"{left} = {self._as_text(value)}" for left, value in self._sides(False)]

    def _where(self) -> list[tuple[str, str]]:
        return [(self._as_text(x), self._as_text(value)) for x, value in self._named_terms()]

    def _atoms(self) -> dict[str, str]:
        return {
            as_text(law.name): " + ".join(f"({as_text(w)})*δ({as_text(x)})" for x, w in law.atoms)
            for law in self.laws
            if law.atoms
        }

    def text(self) -> str:
        """The formula as plain text.

        Returns
        -------
        str
            The title, the formula, its named terms and equations, the assumptions and the symbols.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> bias_formula("naive").text().splitlines()[2]
        'naive_bias = ω*r/(η*v + η + r)'
        """
        lines = [self.title, "", *self._text_rows(), ""]
        solved = [tuple(map(self._as_text, sides)) for sides in self._solved()]
        lines += [f"where {a} = {b}" for a, b in (*self._where(), *solved, *self._atoms().items())]
        if self.assumptions:
            lines.append(f"assuming {', '.join(map(as_text, self.assumptions))}")
        lines += [f"  {as_text(x)}: {meaning}" for x, meaning in self._legend().items()]
        return "\n".join(lines).rstrip()

    def _latex_rows(self, breaker: Breaker) -> list[str]:
        return [row for left, value in self._sides(True) for row in breaker.rows(left, value)]

    def _display(self) -> list[str]:
        show = self._as_latex
        breaker = Breaker(show, unused_names("T", self._names))
        rows = self._latex_rows(breaker)
        groups = []
        for left, right in (*self._named_terms(), *self._solved()):
            if left.is_Add and right.is_Atom and length(left) > 30:
                left, right = right, left
            groups.append(breaker.rows(show(left), right))
        for law in (law for law in self.laws if law.atoms):
            atoms = (_weight(w) + rf"\delta_{{{show(x)}}}" for x, w in sympy.Tuple(*law.atoms))
            groups.append(packed([f"{show(law.name)} =", *signed(list(atoms))]))
        while breaker.pending:
            name, value = breaker.pending.pop(0)
            groups.append(breaker.rows(show(name), value))
        short: list[str] = []
        for group in [*groups, []]:
            if len(group) == 1:
                short += group
            else:
                rows, short = [*rows, *packed(short, r",\quad", ""), *group], []
        return rows

    def latex(self) -> str:
        """A display that fits a 10 pt A4 article, then a paragraph on its symbols.

        Returns
        -------
        str
            LaTeX that needs amsmath. The parts of a wide term are named T₁, T₂, …

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> "aligned" in bias_formula("naive").latex()
        True
        """
        rows = self._display()
        if len(rows) <= _MAX_UNBROKEN_ROWS:
            display = f"\\[\n{_aligned(rows)}\n\\]"
        else:
            body = " \\displaybreak[0]\\\\\n".join(f"& {row}" for row in rows)
            display = f"\\begin{{align*}}\n{body}\n\\end{{align*}}"
        assumed = ", ".join(f"${as_latex(condition)}$" for condition in self.assumptions)
        legend = (f"${as_latex(x)}$: {latex_prose(text)}." for x, text in self._legend().items())
        title = latex_prose(self.title) + (f", assuming {assumed}." if assumed else ".")
        return "\n".join([display, r"{\raggedright\noindent " + title, *legend, r"\par}"])

    def python(self) -> str:
        """The source of one function.

        Its arguments include each root with no closed form, and each integral over an unknown law.

        Returns
        -------
        str
            Python that needs only the standard library. It is the formula as printed, which can
            cancel at extreme λ, where `rmt`'s own functions keep their digits.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> [line for line in bias_formula("naive").python().splitlines() if line.startswith("def")]
        ['def naive_bias(eta, lam, omega, r):']
        """
        evaluation, names = self._evaluation, {x: as_python(x) for x in self.symbols}
        if len({*names.values(), *map(as_python, evaluation.steps)}) < len(names) + len(
            evaluation.steps
        ):
            raise InputError("two symbols would share one name in Python; rename one")
        values = {x: evaluation.plain(root) for x, root in self.roots.items()} | evaluation.steps
        result = evaluation.plain(self.right_side)
        if sympy.Tuple(result, *values.values(), *self.equations.values()).has(Mean):
            raise InputError("an integral over an unknown law needs a name, to be an argument")
        notes = [self.title, *(f"{names[x]}: {text}" for x, text in self.symbols.items())]
        notes += [f"{names[x]} solves {as_python(eq)}" for x, eq in self.equations.items()]
        notes += [f"assuming {as_python(condition)}" for condition in self.assumptions]
        body = [f"# {' '.join(note.split())}" for note in notes]
        arguments = ", ".join(name for x, name in names.items() if x not in self.roots)
        # Sums of moments cancel, so they are taken exactly.
        exact = bool(evaluation.moments_used)
        steps = [f"{x} = Fraction({x})" for x in arguments.split(", ") if exact and x]
        for x in _in_order(values):
            value = as_python(values[x], exact)
            steps.append(
                f"{as_python(x)} = {f'Fraction({value})' if exact and x in self.roots else value}"
            )
        is_scalar = exact and not isinstance(result, sympy.Tuple)
        steps.append(
            f"return float({as_python(result, True)})"
            if is_scalar
            else f"return {as_python(result)}"
        )
        imports = {"math.": "import math\n", "Fraction(": "from fractions import Fraction\n"}
        header = "".join(line for use, line in imports.items() if any(use in s for s in steps))
        start = f"{header}\n\n" if header else ""
        return "\n    ".join([f"{start}def {self.name}({arguments}):", *body, *steps])

    def record(self) -> dict[str, Any]:
        """Every part as text, for JSON.

        Returns
        -------
        dict
            The parts by name, with `latex` and `python`. An `expression` of over 20,000 nodes keeps
            the terms in `definitions`.

        Examples
        --------
        >>> from rmt.symbolic import bias_formula
        >>> bias_formula("naive").record()["expression"]
        'ω*r/(η*v + η + r)'
        """
        is_short = not self._evaluation.steps or length(self.expression) <= MAX_RECORDED
        return {
            "name": self.name,
            "title": self.title,
            "expression": self._as_text(self.expression if is_short else self.right_side),
            "right_side": self._as_text(self.right_side),
            "definitions": dict(self._where()) | self._atoms(),
            "equations": {as_text(x): as_text(eq) for x, eq in self.equations.items()},
            "roots": {as_text(x): as_text(root) for x, root in self.roots.items()},
            "symbols": {as_text(x): meaning for x, meaning in self.symbols.items()},
            "assumptions": [as_text(condition) for condition in self.assumptions],
            "latex": self.latex(),
            "python": self.python(),
        }

    def __repr__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        rows = [latex_text(self.title), *self._display()]
        if self.assumptions:
            rows.append(latex_text("assuming ") + r",\ ".join(map(as_latex, self.assumptions)))
        rows += [as_latex(x) + latex_text(f": {text}") for x, text in self._legend().items()]
        return f"$${_aligned(rows)}$$"


def _aligned(rows: list[str]) -> str:
    body = " \\\\\n".join(f"& {row}" for row in rows)
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def _weight(weight: Number) -> str:
    if weight == 1:
        return ""
    return rf"\left({as_latex(weight)}\right) " if weight.is_Add else f"{as_latex(weight)} "


def _in_order(values: Mapping[Number, Number]) -> list[Number]:
    """Each symbol after those that its value uses."""
    uses = {x: sorted(value.free_symbols & values.keys(), key=str) for x, value in values.items()}
    return list(TopologicalSorter(uses).static_order())


@dataclass(frozen=True, repr=False, kw_only=True)
class Expansion(Formula):
    """A truncated series: a `Formula` whose `expression` is the sum of `terms`.

    Attributes
    ----------
    terms : tuple of expression
        The terms that are not zero, leading term first.
    remainder : expression
        The series omits O(`remainder`).
    limit : expression
        The value in the limit, which may be infinite.
    name, title, right_side, unknowns, roots, meanings, conditions
        As in `Formula`.
    definitions, families, laws, signed
        As in `Formula`.

    Examples
    --------
    >>> from rmt.symbolic import bias_series
    >>> series = bias_series("naive", limit="lam=0", regime="critical", order=1)
    >>> series.terms[0], series.remainder, series.limit
    (sqrt(lambda)*omega/eta, lambda**(3/2), 0)
    """

    terms: tuple[Expr, ...]
    remainder: Expr
    limit: Expr

    def _text_rows(self) -> list[str]:
        ((name, _),) = self._sides(False)
        parts = signed([*map(self._as_text, self.terms), f"O({as_text(self.remainder)})"])
        return [f"{name} = " + "\n    ".join(parts), f"limit = {self._as_text(self.limit)}"]

    def _latex_rows(self, breaker: Breaker) -> list[str]:
        ((name, _),) = self._sides(True)
        rows = breaker.sum_rows(name, self.terms, rf"O\left({as_latex(self.remainder)}\right)")
        return [*rows, *breaker.rows(latex_text("limit"), self.limit)]

    def record(self) -> dict[str, Any]:
        """Every part as text, for JSON.

        Returns
        -------
        dict
            That of `Formula.record`, with `terms`, `remainder` and `limit`.

        Examples
        --------
        >>> from rmt.symbolic import bias_series
        >>> series = bias_series("naive", limit="lam=0", regime="critical", order=1)
        >>> series.record()["remainder"]
        'λ**(3/2)'
        """
        return super().record() | {
            "terms": [as_text(term) for term in self.terms],
            "remainder": as_text(self.remainder),
            "limit": as_text(self.limit),
        }
