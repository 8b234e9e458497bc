"""One expression as plain text, LaTeX or Python. A symbol's name is never read as markup."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.printer import Printer
from sympy.printing.pycode import PythonCodePrinter
from sympy.printing.str import StrPrinter

from rmt.errors import InputError
from rmt.symbolic.notation import derivative_order
from rmt.theory.arithmetic.base import Number

_GREEK = {"lambda": "λ", "eta": "η", "omega": "ω", "sigma": "σ", "mu": "μ", "psi": "ψ"}
_PLAIN_NAME = re.compile(r"[A-Za-z]+(_?[0-9]+|_[A-Za-z0-9]+)*")
_PYTHON_NAMES = {"lambda": "lam"}


def latex_prose(text: str) -> str:
    """With a code point for whatever TeX or MathJax could misread."""
    return re.sub(r"[^A-Za-z0-9 ,.;:'()/=+-]", lambda odd: f"[U+{ord(odd[0]):04X}]", text)


def latex_text(text: str) -> str:
    return rf"\text{{{latex_prose(text)}}}"


def _primed(symbol: Number) -> str | None:
    order = derivative_order(symbol)
    return None if order is None or order > 3 else "m" + "'" * order


def _parts_of(mean: Number, show: Callable[[Number], str]) -> tuple[str, str, str]:
    integrand, variable, law = mean.args
    variables = variable if isinstance(variable, sympy.Tuple) else [variable]
    return show(integrand), ", ".join(map(show, variables)), show(law)


class _Style(Printer):
    bracketed: Collection[Number] = ()
    leads_with_plus = False

    def _as_ordered_terms(self, total: Number, order: str | None = None) -> list[Number]:
        terms = super()._as_ordered_terms(total, order)
        if self.leads_with_plus and terms[0].could_extract_minus_sign():
            terms.sort(key=lambda term: term.could_extract_minus_sign())
        return terms


class _Text(_Style, StrPrinter):
    def _print_Mean(self, mean: Number) -> str:
        integrand, variable, law = _parts_of(mean, self._print)
        return (
            f"⟨{integrand}⟩"
            if mean.args[2] in self.bracketed
            else f"∫({integrand}, d{law}({variable}))"
        )

    def _print_Symbol(self, symbol: Number) -> str:
        return _primed(symbol) or _GREEK.get(symbol.name, symbol.name)

    def _print_Infinity(self, _: Number) -> str:
        return "∞"

    def _print_NegativeInfinity(self, _: Number) -> str:
        return "-∞"

    def _print_Relational(self, relation: Number) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"


class _Latex(_Style, LatexPrinter):
    def _print_Mean(self, mean: Number, exp: str | None = None) -> str:
        integrand, variable, law = _parts_of(mean, self._print)
        if mean.args[2] in self.bracketed:
            return rf"\langle {integrand} \rangle" + (f"^{{{exp}}}" if exp else "")
        if mean.args[0].is_Add:
            integrand = rf"\left({integrand}\right)"
        integral = rf"\int {integrand} \, d{law}({variable})"
        return rf"\left({integral}\right)^{{{exp}}}" if exp else integral

    def _print_Symbol(self, symbol: Number, style: str = "plain") -> str:
        if primed := _primed(symbol):
            return f"{{{primed}}}"
        if (order := derivative_order(symbol)) is not None:
            return f"{{m^{{({order})}}}}"
        if orders := re.fullmatch(r"([A-Za-z]+)_([0-9]+|[a-z]+)_([0-9]+|[a-z]+)", symbol.name):
            stem, *indices = (
                self._print(sympy.Symbol(part)) if part.isalpha() else part
                for part in orders.groups()
            )
            return f"{stem}_{{{','.join(indices)}}}"
        name = re.sub(r"^lam(?=[_0-9])", "lambda", symbol.name)
        if len(name) == 1 and "α" <= name <= "ω" and name != "ς":
            name = unicodedata.name(name).split()[-1].lower()
        if not _PLAIN_NAME.fullmatch(name):
            return latex_text(name)
        stem = re.split("[_0-9]", name)[0]
        letter = re.sub("(tilde|hat|bar)+$", "", stem)
        if len(letter) == 1 or letter.lower().removeprefix("var") in greek_letters_set:
            return super()._print_Symbol(sympy.Symbol(name), style)
        # In italics, a word would read as a product of its letters.
        indexed = super()._print_Symbol(sympy.Symbol("x" + name.removeprefix(stem)), style)
        return latex_text(stem) + indexed[1:]

    _print_Dummy = _print_Symbol


class _Python(PythonCodePrinter):
    def _print_Pow(self, power: Number, rational: bool = False) -> str:
        # math.sqrt takes no complex number.
        may_be_complex = any(x.name == "z" and not x.is_real for x in power.base.free_symbols)
        return super()._print_Pow(power, rational=rational or may_be_complex)

    def _print_Symbol(self, symbol: Number) -> str:
        name = _PYTHON_NAMES.get(symbol.name, symbol.name)
        if not name.isidentifier() or keyword.iskeyword(name) or name == "math":
            raise InputError(f"the symbol {name!r} cannot name a Python argument; rename it")
        return name

    _print_Dummy = _print_Symbol


class _ExactPython(_Python):
    def _print_Rational(self, number: Number) -> str:
        return f"Fraction({number.p}, {number.q})"

    _print_Half = _print_Rational

    def _print_Integer(self, number: Number) -> str:
        return str(number)


def as_text(
    expression: Any, bracketed: Collection[Number] = (), leads_with_plus: bool = False
) -> str:
    """A mean under a `bracketed` law is in angle brackets, and any other is an integral."""
    printer = _Text()
    printer.bracketed, printer.leads_with_plus = bracketed, leads_with_plus
    return printer.doprint(expression)


def as_latex(
    expression: Any, bracketed: Collection[Number] = (), leads_with_plus: bool = False
) -> str:
    printer = _Latex()
    printer.bracketed, printer.leads_with_plus = bracketed, leads_with_plus
    return printer.doprint(expression)


def as_python(expression: Any, in_fractions: bool = False) -> str:
    return (_ExactPython if in_fractions else _Python)().doprint(expression)
