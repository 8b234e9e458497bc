"""A formula with everything that a reader needs beside it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import sympy

from rmt.errors import InputError
from rmt.symbolic.notation import own_meaning
from rmt.symbolic.typesetting import as_latex, as_python, as_text, latex_text
from rmt.theory.arithmetic.base import Number

Printer = Callable[[Any], str]


@dataclass(frozen=True, repr=False)
class Formula:
    """`name` = `expression`, which is a tuple where the result is a list.

    A symbol of `equations` is the positive root of its equation, and `roots` holds those roots
    that have a closed form. `conditions` are assumed, besides the symbols' own signs.
    """

    name: str
    title: str
    expression: Any
    equations: Mapping[Number, Number] = field(default_factory=dict)
    roots: Mapping[Number, Number] = field(default_factory=dict)
    meanings: Mapping[Number, str] = field(default_factory=dict)
    conditions: tuple[Number, ...] = ()

    @property
    def symbols(self) -> dict[Number, str]:
        """What each symbol stands for."""
        parts = sympy.Tuple(self.expression, *self.equations.values(), *self.conditions)
        return {
            symbol: self.meanings.get(symbol) or own_meaning(symbol) or "a parameter of the law"
            for symbol in sorted(parts.free_symbols, key=lambda symbol: symbol.name)
        }

    @property
    def assumptions(self) -> list[Number]:
        # Derivatives of m and moments are positive by themselves.
        free = [x for x in self.symbols if x in self.equations or not own_meaning(x)]
        bounded = {c.lhs for c in self.conditions if c.rel_op in ("==", ">") and c.rhs.is_positive}
        signs = [sympy.Gt(x, 0, evaluate=False) for x in free if x.is_positive and x not in bounded]
        return [*signs, *self.conditions]

    def explicit(self) -> Number:
        """The expression with each root that has a closed form written out."""
        return self.expression.xreplace(dict(self.roots))

    def _sides(self, show: Printer, is_latex: bool) -> list[tuple[str, str]]:
        def named(name: str) -> str:
            is_symbol = "_" not in name or name.rpartition("_")[2].isdigit()
            if is_symbol or name.startswith("psi"):
                return show(sympy.Symbol(name))
            return latex_text(name.replace("_", " ")) if is_latex else name

        if isinstance(self.expression, sympy.Tuple):
            items = enumerate(self.expression, 1)
            return [(named(f"{self.name}_{k}"), show(item)) for k, item in items]
        return [(named(self.name), show(self.expression))]

    def _definitions(self, show: Printer) -> list[str]:
        solved = [sympy.Eq(x, root, evaluate=False) for x, root in self.roots.items()]
        return [show(equation) for equation in (*self.equations.values(), *solved)]

    def text(self) -> str:
        lines = [self.title, "", *map(" = ".join, self._sides(as_text, False)), ""]
        lines += [f"where {definition}" for definition in self._definitions(as_text)]
        if self.assumptions:
            lines.append(f"assuming {', '.join(map(as_text, self.assumptions))}")
        lines += [f"  {as_text(x)}: {meaning}" for x, meaning in self.symbols.items()]
        return "\n".join(lines).rstrip()

    def _array(self) -> str:
        rows = [latex_text(self.title), *map(" = ".join, self._sides(as_latex, True))]
        rows += [latex_text("where ") + line for line in self._definitions(as_latex)]
        if self.assumptions:
            rows.append(latex_text("assuming ") + r",\ ".join(map(as_latex, self.assumptions)))
        rows += [as_latex(x) + latex_text(f": {text}") for x, text in self.symbols.items()]
        body = " \\\\[1ex]\n".join(rf"\displaystyle {row}" for row in rows)
        return f"\\begin{{array}}{{l}}\n{body}\n\\end{{array}}"

    def latex(self) -> str:
        """A displayed formula, for a document that loads amsmath."""
        return f"\\[\n{self._array()}\n\\]"

    def python(self) -> str:
        """The source of one function. A root with no closed form is one of its arguments."""
        names = {x: as_python(x) for x in self.symbols}
        if len(set(names.values())) < len(names):
            raise InputError("two symbols would share one name in Python; rename one")
        notes = [self.title, *(f"{names[x]}: {text}" for x, text in self.symbols.items())]
        notes += [f"{names[x]} solves {as_python(eq)}" for x, eq in self.equations.items()]
        notes += [f"assuming {as_python(condition)}" for condition in self.assumptions]
        body = [f"# {' '.join(note.split())}" for note in notes]
        steps = [f"{names[x]} = {as_python(root)}" for x, root in self.roots.items()]
        steps.append(f"return {as_python(self.expression)}")
        arguments = ", ".join(name for x, name in names.items() if x not in self.roots)
        header = "import math\n\n\n" if any("math." in step for step in steps) else ""
        return "\n    ".join([f"{header}def {self.name}({arguments}):", *body, *steps])

    def record(self) -> dict[str, Any]:
        """Every part as text, for JSON."""
        return {
            "name": self.name,
            "title": self.title,
            "expression": as_text(self.expression),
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
        return f"$${self._array()}$$"


@dataclass(frozen=True, repr=False, kw_only=True)
class Expansion(Formula):
    """A truncated series. `expression` is the sum of `terms`, and omits O(`remainder`)."""

    terms: tuple[Number, ...]
    remainder: Number
    limit: Number

    def _sides(self, show: Printer, is_latex: bool) -> list[tuple[str, str]]:
        ((name, _),) = super()._sides(show, is_latex)
        left, right = (r"\left(", r"\right)") if is_latex else "()"
        parts = [*map(show, self.terms), f"O{left}{show(self.remainder)}{right}"]
        start = " \\\\[1ex]\n\\displaystyle\\qquad " if is_latex else "\n    "
        later = (f"- {part[1:].lstrip()}" if part[0] == "-" else f"+ {part}" for part in parts[1:])
        limit = latex_text("limit") if is_latex else "limit"
        return [(name, start.join([parts[0], *later])), (limit, show(self.limit))]

    def record(self) -> dict[str, Any]:
        return super().record() | {
            "terms": [as_text(term) for term in self.terms],
            "remainder": as_text(self.remainder),
            "limit": as_text(self.limit),
        }
