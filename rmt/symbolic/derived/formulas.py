"""An experiment's results as formulas."""

import keyword
from contextlib import suppress
from typing import Any

import numpy as np

from rmt._common.checks import shown
from rmt.errors import InputError
from rmt.symbolic.derived.confirming import is_confirmed
from rmt.symbolic.derived.folding import Folding
from rmt.symbolic.derived.quotients import Quotient, Ring, TooLarge, number
from rmt.symbolic.derived.shortening import Shortener, written_size
from rmt.symbolic.derived.solving import Solution
from rmt.symbolic.derived.witness import Witness
from rmt.symbolic.derived.writing import DerivedFormula, Writer
from rmt.theory.cavity.expression import Expression
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import System
from rmt.theory.cavity.rules import SINGULAR
from rmt.theory.tracing.arguments import Arguments

MAX_STEPS = 2_500
MAX_SYMBOLS = 25_000
# The most terms in one polynomial, and in all those of one attempt.
_MAX_TERMS, _MAX_WORK = 3_000, 300_000
# An attempt may take means term by term, and names the sums past one size. It is the last if the
# shortest formula so far is within another size.
_NAMED = 25
_ATTEMPTS = ((False, _MAX_TERMS, 80), (True, _MAX_TERMS, 80), (True, _NAMED, 1_500), (True, 1, 0))
_TOO_LARGE = (
    "the formula would be too long to read; limit() and sd() give its values. Write some "
    "parameters into the function as numbers, or return its parts in a dict"
)


@np.errstate(all="ignore")
def derived_formulas(arguments: Arguments, of: str = "limit") -> dict[Any, DerivedFormula]:
    """For each of the function's results, its limit or √N · sd."""
    if not (isinstance(of, str) and of in ("limit", "sd")):
        raise InputError(f'of must be "limit" or "sd", not {shown(of)}')
    (_, trace), *others = arguments.traces
    if others:
        raise InputError(
            f"{trace.line}the given points take different branches of the function, and each "
            "branch has its own formula; give one point"
        )
    limits = trace.limits if of == "limit" else trace.scaled_variances
    nodes = reachable(limits.nodes())
    if len(nodes) > MAX_STEPS:
        raise InputError(trace.line + _TOO_LARGE)
    witness = Witness(arguments, trace, limits)
    solution, formulas = unsolved(witness), {}
    lines = {x: text.removesuffix(SINGULAR) for x, text in limits.requirements}
    line = trace.line
    try:
        for system in (node for node in nodes if isinstance(node, System)):
            line = lines.get(system) or trace.line
            solution.solve(system)
        line = trace.line
        signs = {solution.fold(x): sign for x, sign in trace.recorder.signs.items()}
        for key, expression in zip(trace.results, limits.expressions, strict=True):
            result = shortest_form(solution, expression) * number(witness.unit if of == "sd" else 1)
            writer = Writer(solution, result, signs)
            formulas[key] = writer.formula(_name(key, of), _title(witness, key, of), of == "sd")
    except (TooLarge, RecursionError):
        raise InputError(line + _TOO_LARGE) from None
    except ZeroDivisionError:
        raise InputError(
            f"{line}no formula was found that gives the limit at these values: it divides by "
            "zero, or its equations are degenerate there; try other values"
        ) from None
    return formulas


def unsolved(witness: Witness) -> Solution:
    """Ready to be given each system in turn."""
    solution = Solution(Folding(Ring(_MAX_TERMS, _MAX_WORK), witness))
    solution.fold.add = Shortener(solution, _NAMED).add
    return solution


def shortest_form(solution: Solution, expression: Expression) -> Quotient:
    """Of those whose value at the witness is the certified limit."""
    fold = solution.fold
    forms: dict[Quotient, int] = {}
    for distributes, longest, enough in _ATTEMPTS:
        if distributes and longest == _MAX_TERMS and (forms or not fold.witness.arguments.profiles):
            continue
        shortener = Shortener(solution, longest)
        fold.add, fold.ring.work = shortener.add, _MAX_WORK
        fold.distributes = distributes
        fold.assign({})
        with suppress(TooLarge):
            form = shortener.shortest(fold(expression))
            forms[form] = written_size(form)
            # Naming every sum does not halve a formula.
            if (
                not enough
                < min(forms.values())
                <= (np.inf if longest > _NAMED else 2 * MAX_SYMBOLS)
            ):
                break
    if min(forms.values(), default=np.inf) > MAX_SYMBOLS:
        raise TooLarge
    # What is left is bounded by the formula's size.
    fold.ring.work = 10 * _MAX_WORK
    for form in sorted(forms, key=forms.__getitem__):
        if forms[form] <= MAX_SYMBOLS and is_confirmed(fold, form, expression):
            return form
    raise ZeroDivisionError


def _name(key: Any, of: str) -> str:
    """It also names the Python function."""
    is_plain = isinstance(key, str) and key.isascii() and key.isidentifier()
    if not is_plain or keyword.iskeyword(key) or key == "math":
        return "limit" if of == "limit" else "scaled_sd"
    return key if of == "limit" else f"{key}_scaled_sd"


def _title(witness: Witness, key: Any, of: str) -> str:
    function, unit = witness.arguments.function, witness.arguments.sizes[0]
    what = getattr(function, "__name__", "").replace("_", " ").replace("<lambda>", "")
    what = (what or "the experiment") if key is None else f"{key} in {what or 'the experiment'}"
    title = f"The limit of {what}" if of == "limit" else f"sqrt({unit}) times the sd of {what}"
    return ", ".join([title, *(f"{name} = {value}" for name, value in witness.fixed.items())])
