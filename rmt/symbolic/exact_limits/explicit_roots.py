"""The physical root written out, where it is rational or has one square root.

The stability matrix S is a positive map, so its spectral radius is an eigenvalue. That radius is
below 1 exactly if every real factor of det((1 + t)I − S), made monic, has positive coefficients.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy

from rmt.errors import InputError
from rmt.symbolic.exact_limits.equations import Equations
from rmt.symbolic.exact_limits.physical_root import numerical_roots
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.radicals import surd_parts
from rmt.theory.arithmetic.rational import RationalFunctions, is_rational, sizes
from rmt.theory.arithmetic.signs import known_sign, surd_sign

_MAX_WORK = 100_000
_DIGITS = 30


class Solution(NamedTuple):
    """`values` are rational in the keys of `stand_ins`. They hold where `margins` are positive."""

    values: list[Number]
    stand_ins: dict[Number, Number]
    margins: list[Number]


class _Candidate(NamedTuple):
    """If there is a `free` unknown, it is middle + √square or middle − √square."""

    values: dict[Number, Number]
    free: Number = None
    middle: Number = sympy.S.Zero
    square: Number = sympy.S.Zero


def explicit_root(equations: Equations, arguments: list[Number], refusal: str) -> Solution | None:
    try:
        return _Solver(equations, arguments).solution(refusal)
    except TooLongError:
        return None


class _Solver:
    def __init__(self, equations: Equations, arguments: list[Number]) -> None:
        self._equations, self._arguments, self._unknowns = equations, arguments, equations.unknowns
        self._given, self._stand_ins = {}, {}
        for parameter, value in zip(equations.parameters, arguments, strict=True):
            if not is_rational(sizes(value)):
                stand_in = sympy.Dummy(real=True, positive=value.is_positive)
                self._stand_ins[stand_in], value = value, stand_in
            self._given[parameter] = value
        self._t = sympy.Dummy("t")
        symbols = sympy.Tuple(self._t, *self._unknowns, *self._given.values()).free_symbols
        self._field = RationalFunctions(symbols, _MAX_WORK)
        self._is_complete = True

    def solution(self, refusal: str) -> Solution | None:
        sides = zip(self._unknowns, self._equations.images, strict=True)
        residuals = [u - image.xreplace(self._given) for u, image in sides]
        branches = [
            (candidate, side)
            for candidate in self._candidates(residuals, {u: u for u in self._unknowns})
            for side in ((1, -1) if candidate.free else (0,))
        ]
        if all(value.is_number for value in self._arguments):
            return self._nearest([self._written(*branch, []) for branch in branches])
        possible = []
        for candidate, side in branches:
            margins = self._open_margins(candidate, side)
            if margins == []:
                return self._written(candidate, side, [])
            if margins is not None:
                possible.append((candidate, side, margins))
        if self._is_complete and not possible:
            raise InputError(refusal)
        is_one_case = self._is_complete and len(possible) == 1 and not possible[0][0].free
        return self._written(*possible[0]) if is_one_case else None

    def _candidates(self, residuals: list[Number], values: Any) -> Iterator[_Candidate]:
        """Solves one factor at a time for an unknown in which it is linear."""
        try:
            choices = [self._factors(r, self._unknowns) for r in residuals if self._field.of(r)]
        except ZeroDivisionError:
            return
        left = [u for u in self._unknowns if values[u] == u]
        if not (choices and left):
            self._is_complete &= not left
            yield from [] if choices or left else [_Candidate(values)]
            return
        for factor in min(choices, key=lambda factors: sum(len(f.terms()) for f in factors)):
            if linear := [u for u in left if factor.degree(u) == 1]:
                slope, rest = sympy.Poly(factor, linear[0]).all_coeffs()
                # Where both vanish there may be a root that this does not find.
                self._is_complete &= len(left) < 3 or not (slope.has(*left) and rest.has(*left))
                step = {linear[0]: self._reduced(-rest / slope)}
                try:
                    rest = [self._reduced(r.xreplace(step)) for r in residuals]
                    known = {u: self._reduced(value.xreplace(step)) for u, value in values.items()}
                except ZeroDivisionError:
                    continue
                yield from self._candidates(rest, known)
            elif len(left) == 1 and factor.degree(left[0]) == 2:
                if all(factor in factors for factors in choices):
                    a, b, c = sympy.Poly(factor, left[0]).all_coeffs()
                    middle, square = map(self._reduced, (-b / (2 * a), (b / (2 * a)) ** 2 - c / a))
                    yield _Candidate(values, left[0], middle, square)
            else:
                self._is_complete = False

    def _reduced(self, value: Number) -> Number:
        if value.has(sympy.zoo, sympy.nan):
            raise ZeroDivisionError
        return self._field.expression(self._field.of(value))

    def _factors(self, value: Number, symbols: list[Number]) -> list[Any]:
        """Those of the numerator that hold any of the symbols."""
        powers = self._field.as_divisor(self._field.of(value)).powers
        factors = [factor.as_expr() for factor, power in powers.items() if power > 0]
        return [sympy.Poly(factor, *symbols) for factor in factors if factor.has(*symbols)]

    def _margins(self, candidate: _Candidate) -> list[Number]:
        field, at = self._field, self._given | candidate.values
        entries = self._equations.stability
        size = max((max(place) + 1 for place in entries), default=0)
        rows = [[field.of((1 + self._t) * int(i == j)) for j in range(size)] for i in range(size)]
        for (i, j), entry in entries.items():
            rows[i][j] += -field.of(self._reduced(entry.xreplace(at)))
        determinant = field.of(sympy.S.One)
        while rows:
            (pivot, *top), *rows = rows
            determinant, scale = determinant * pivot, -(pivot**-1)
            rows = [[x + a * scale * y for x, y in zip(r, top, strict=True)] for a, *r in rows]
        factors = self._factors(field.expression(determinant), [self._t])
        return [self._reduced(c / f.LC()) for f in factors for c in f.all_coeffs()[1:]]

    def _open_margins(self, candidate: _Candidate, side: int) -> list[Number] | None:
        """The margins that are not known to be positive, or None if one is known not to be."""
        try:
            margins = self._margins(candidate)
        except ZeroDivisionError:
            return None
        if not candidate.free:
            signs = list(map(known_sign, margins))
        elif known_sign(candidate.square) != 1:
            return [candidate.square]
        else:
            root, square = sympy.Dummy(), candidate.square
            surds = (m.xreplace({candidate.free: candidate.middle + side * root}) for m in margins)
            signs = [surd_sign(*surd_parts(surd, root, square), square) for surd in surds]
        if {0, -1} & set(signs):
            return None
        return [margin for margin, sign in zip(margins, signs, strict=True) if sign is None]

    def _written(self, candidate: _Candidate, side: int, margins: list[Number]) -> Solution:
        values, stand_ins = list(candidate.values.values()), dict(self._stand_ins)
        if candidate.free:
            root = sympy.Mul(*map(sympy.sqrt, candidate.square.as_content_primitive()))
            surd = candidate.middle + side * root
            stand_ins[candidate.free] = surd.xreplace(self._stand_ins)
        return Solution(values, stand_ins, [m.xreplace(self._stand_ins) for m in margins])

    def _nearest(self, solutions: list[Solution]) -> Solution | None:
        """The one exact root that is the certified numerical one."""
        roots = numerical_roots(self._equations, self._arguments, _DIGITS + 5) if solutions else []

        def agrees(value: Number, root: Any) -> bool:
            root = sympy.Float(str(root), _DIGITS + 5)
            gap = abs(value.evalf(_DIGITS + 5) - root)
            return bool(gap.is_finite and gap <= abs(root) / 10**_DIGITS)

        found = [
            solution
            for solution in solutions
            if all(map(agrees, (v.xreplace(solution.stand_ins) for v in solution.values), roots))
        ]
        return found[0] if found else None
