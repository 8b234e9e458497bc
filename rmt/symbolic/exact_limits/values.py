"""An experiment's limits as sympy expressions, point by point."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from rmt._common.checks import require_size
from rmt._common.domains import FINITE, POSITIVE
from rmt.errors import InputError, NoClosedFormError, RmtError
from rmt.symbolic.derived.quotients import TooLarge
from rmt.symbolic.derived.witness import Witness
from rmt.symbolic.exact_limits.equations import equations_of
from rmt.symbolic.exact_limits.explicit_roots import explicit_root
from rmt.symbolic.exact_limits.physical_root import PhysicalRoot, implicit_roots
from rmt.symbolic.exact_limits.shortened import shortener
from rmt.theory.arithmetic.base import Number, symbols_in
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.arithmetic.limits import MAX_LENGTH, TooLongError
from rmt.theory.arithmetic.piecewise import Piecewise
from rmt.theory.arithmetic.rational import length, sizes
from rmt.theory.arithmetic.signs import known_sign
from rmt.theory.cavity.exact import ExactEvaluation
from rmt.theory.cavity.expression import Atom, Expression, Symbol, atoms_in
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Limits, ProfileValue, Requirement, Root, System
from rmt.theory.cavity.numerical import evaluate
from rmt.theory.cavity.setting import Setting
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.trace import Trace

MAX_EXACT_POINTS = 1000
# Past this, a formula's factorisations can take minutes.
_MAX_STEPS_TO_SHORTEN = 600
_DIGITS, _SHORT = 25, 300
_NO_FORMULA = (TooLarge, ZeroDivisionError, RecursionError, RmtError)


def exact_values(arguments: Arguments, limits_of: Callable[[Trace], Limits]) -> dict[Any, Any]:
    """For each of the function's results, a flat array over the points."""
    count, ops = math.prod(arguments.shape), ExactArithmetic()
    require_size("the number of points of an exact limit", count, MAX_EXACT_POINTS)
    for name, value in arguments.numbers.items():
        ops.argument(name, value, POSITIVE if name in arguments.sizes else FINITE)
    for name, profile in arguments.profiles.items():
        ops.argument(name, [] if profile.values is None else profile.values, FINITE)
    found = np.empty((count, len(arguments.names)), object)
    for points, trace in arguments.traces:
        for index in np.arange(count)[points]:
            point = _Point(arguments, index, trace, limits_of(trace))
            try:
                found[index] = point.results()
            except RecursionError:
                raise TooLongError("its steps are nested too deeply") from None
    return dict(zip(arguments.names, found.T, strict=True))


def standard_deviations(scaled_variances: Any, n: Any) -> Any:
    ExactArithmetic().result_shape(scaled_variances, n)
    return np.frompyfunc(_standard_deviation, 2, 1)(scaled_variances, n)


def _standard_deviation(scaled_variance: Number, n: Number) -> Number:
    if isinstance(scaled_variance, Piecewise):
        return Piecewise(*((_standard_deviation(v, n), case) for v, case in scaled_variance.args))
    if length(scaled_variance) <= _SHORT:
        return sympy.sqrt(scaled_variance) / sympy.sqrt(n)
    # sympy would spend seconds on the sign of each factor.
    root = sympy.sqrt(scaled_variance, evaluate=False)
    return root if n == 1 else sympy.Mul(1 / sympy.sqrt(n), root, evaluate=False)


class _Point(ExactEvaluation):
    def __init__(self, arguments: Arguments, index: int, trace: Trace, limits: Limits) -> None:
        super().__init__(arguments.setting.at(index), arguments.sizes)
        self._arguments, self._trace = replace(arguments, numbers=self.setting.values), trace
        self._limits = limits
        self._refusals = dict(limits.requirements)
        self._roots: dict[System, list[Number]] = {}
        # Numbers in one square root reduce to two terms without a formula.
        self._has_open_root = False
        self._conditions: list[Number] = []

    def results(self) -> list[Number]:
        numerical = [r for r in self._limits.requirements if not self._has_symbols(r.subject)]
        self._check_numerically(numerical)
        for subject, refusal in self._limits.requirements:
            if isinstance(subject, System):
                self._solved(subject)
            elif self._has_symbols(subject):
                self._check(subject, refusal)
        self._check_divisors()
        values = [self._result(expression) for expression in self._limits.expressions]
        if (holds := sympy.And(*self._conditions)) is not sympy.true:
            values = [Piecewise((value, holds), (sympy.nan, True)) for value in values]
        return list(map(self.in_users_symbols, values))

    def _has_symbols(self, subject: Expression | System) -> bool:
        nodes = reachable([subject] if isinstance(subject, System) else atoms_in([subject]))
        values = [self.setting.values[n.name] for n in nodes if isinstance(n, Symbol)]
        profiles = {node.name for node in nodes if isinstance(node, ProfileValue)}
        return bool(symbols_in([*values, *(self.setting.profiles[p].values for p in profiles)]))

    def _check_numerically(self, requirements: list[Requirement]) -> None:
        """What holds no symbol is refused as it would be in floats."""
        numbers = {k: value for k, value in self.setting.values.items() if not symbols_in(value)}
        expressions = [x for x in self._limits.expressions if not self._has_symbols(x)]
        evaluate(Limits(expressions, requirements), Setting(numbers, self.setting.profiles))

    def _check(self, subject: Expression, refusal: str) -> None:
        """That a guard is finite. Where symbols leave its domain open, that is a condition."""
        known = set(self.nonnegative)
        for atom, exponent in subject.factors:
            if exponent < 0 and self.finished(self.value(atom.expression)) == 0:
                raise InputError(refusal)
        self.value(subject)
        if any(known_sign(base) == -1 for base in self.nonnegative - known):
            raise InputError(refusal)

    def _check_divisors(self) -> None:
        """One that is zero only by the equations is zero at every point, so one point shows it."""
        requirements = self._limits.requirements
        divisions = [
            Requirement(subject, refusal)
            for subject, refusal in requirements
            if isinstance(subject, Expression) and any(k < 0 for _, k in subject.factors)
        ]
        if self._roots and divisions and any(self._has_symbols(x) for x, _ in divisions):
            others = Limits([], [r for r in requirements if r not in divisions])
            witness = Witness(self._arguments, self._trace, others)
            if np.isfinite(list(witness.roots.values())).all():
                evaluate(Limits([], requirements), witness.setting)

    def _result(self, expression: Expression) -> Number:
        try:
            if (value := self._by_formula(expression)) is None:
                value = self._finite(self.value(expression))
        except (ZeroDivisionError, NoClosedFormError):
            raise InputError("the result is not a finite number: it divides by zero") from None
        # What holds a response is a norm or the like, and sympy cannot be asked for its sign.
        for base in self.nonnegative:
            if not (base.is_number or base.has(PhysicalRoot) or base.is_nonnegative):
                self._conditions += [] if known_sign(base) == 1 else [base >= 0]
        return value

    def _finite(self, value: Number) -> Number:
        if {sympy.zoo, sympy.nan} & sizes(value).keys():
            raise ZeroDivisionError
        # Without its root's equation, so long an expression does not collapse.
        if self._has_open_root and length(value) > 5 * MAX_LENGTH:
            raise TooLongError(f"it has over {MAX_LENGTH:,} parts")
        return self.finished(value)

    @cached_property
    def _shortened(self) -> Callable[[Expression], Number] | None:
        nodes = reachable(self._limits.nodes())
        systems = [node for node in nodes if isinstance(node, System)]
        if len(nodes) <= _MAX_STEPS_TO_SHORTEN and self._has_open_root:
            with suppress(*_NO_FORMULA):
                witness = Witness(self._arguments, self._trace, self._limits)
                return shortener(witness, systems, self)
        return None

    def _by_formula(self, expression: Expression) -> Number | None:
        if self._shortened is None:
            return None
        with suppress(*_NO_FORMULA):
            value = self._finite(self._shortened(expression))
            if symbols_in(list(self.setting.values.values())) or self._has_symbols(expression):
                return value
            # A formula chooses between the factors of its equations in floats.
            (wanted,) = evaluate(Limits([expression], []), self.setting, _DIGITS + 2)
            gap = value.evalf(_DIGITS + 2) - sympy.Float(str(wanted), _DIGITS + 2)
            if gap.is_finite and abs(gap) <= abs(sympy.Float(str(wanted))) / 10**_DIGITS:
                return value
        return None

    def _value_of(self, atom: Atom, cell: int) -> Number:
        if isinstance(atom, Root):
            return self._solved(atom.system)[atom.index]
        return super()._value_of(atom, cell)

    def _solved(self, system: System) -> list[Number]:
        if system not in self._roots:
            equations, arguments = equations_of(system, self)
            solution = explicit_root(equations, arguments, self._refusals[system])
            self._has_open_root |= not solution or bool(solution.stand_ins and arguments)
            if solution:
                held = {x: self.held(value) for x, value in solution.stand_ins.items()}
                self._roots[system] = [value.xreplace(held) for value in solution.values]
                self._conditions += [_positive(margin) for margin in solution.margins]
            else:
                self._roots[system] = list(map(self.held, implicit_roots(equations, arguments)))
        return self._roots[system]


def _positive(margin: Number) -> Number:
    """As a comparison without divisors, which has a value everywhere."""
    sign, factors = 1, []
    for factor in sympy.Mul.make_args(margin):
        base, power = factor.as_base_exp()
        if known := known_sign(factor):
            sign *= known
        else:
            factors.append(base ** abs(power) if power.is_Integer else factor)
    return sign * sympy.Mul(*factors) > 0
