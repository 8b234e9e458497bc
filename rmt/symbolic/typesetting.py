"""One expression as plain text, LaTeX or Python. A symbol's name is never read as markup."""

import keyword
import re
import unicodedata
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.pycode import PythonCodePrinter
from sympy.printing.str import StrPrinter

from rmt.errors import InputError
from rmt.symbolic.notation import derivative_order
from rmt.theory.arithmetic.base import Number

_GREEK = {"lambda": "λ", "eta": "η", "omega": "ω", "sigma": "σ", "mu": "μ", "psi": "ψ"}
_PLAIN_NAME = re.compile(r"[A-Za-z]+(_?[0-9]+|_[A-Za-z0-9]+)*")
_PYTHON_NAMES = {"lambda": "lam"}


def latex_text(text: str) -> str:
    """As upright text, with a code point for whatever TeX or MathJax could misread."""
    safe = re.sub(r"[^A-Za-z0-9 ,.;:'()/=+-]", lambda odd: f"[U+{ord(odd[0]):04X}]", text)
    return rf"\text{{{safe}}}"


def _primed(symbol: Number) -> str | None:
    order = derivative_order(symbol)
    return None if order is None or order > 3 else "m" + "'" * order


class _Text(StrPrinter):
    def _print_Symbol(self, symbol: Number) -> str:
        return _primed(symbol) or _GREEK.get(symbol.name, symbol.name)

    def _print_Infinity(self, _: Number) -> str:
        return "∞"

    def _print_NegativeInfinity(self, _: Number) -> str:
        return "-∞"

    def _print_Relational(self, relation: Number) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: Number, style: str = "plain") -> str:
        if primed := _primed(symbol):
            return f"{{{primed}}}"
        if (order := derivative_order(symbol)) is not None:
            return f"{{m^{{({order})}}}}"
        if orders := re.fullmatch(r"psi_([0-9]+)_([0-9]+)", symbol.name):
            return rf"\psi_{{{orders[1]},{orders[2]}}}"
        name = symbol.name
        if len(name) == 1 and "α" <= name <= "ω" and name != "ς":
            name = unicodedata.name(name).split()[-1].lower()
        if _PLAIN_NAME.fullmatch(name):
            return super()._print_Symbol(sympy.Symbol(name), style)
        return latex_text(name)

    _print_Dummy = _print_Symbol


class _Python(PythonCodePrinter):
    def _print_Symbol(self, symbol: Number) -> str:
        name = _PYTHON_NAMES.get(symbol.name, symbol.name)
        if not name.isidentifier() or keyword.iskeyword(name) or name == "math":
            raise InputError(f"the symbol {name!r} cannot name a Python argument; rename it")
        return name

    _print_Dummy = _print_Symbol


def as_text(expression: Any) -> str:
    return _Text().doprint(expression)


def as_latex(expression: Any) -> str:
    return _Latex().doprint(expression)


def as_python(expression: Any) -> str:
    return _Python().doprint(expression)
