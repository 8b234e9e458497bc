"""An inverse's response that has no closed form, as a sympy function."""

import hashlib
from functools import lru_cache
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import sympy

from rmt._common.domains import FINITE
from rmt.errors import RmtError
from rmt.symbolic.exact_limits.equations import Equations
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.implicit_root import ImplicitRoot
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.rational import RationalFunctions
from rmt.theory.cavity.limits import Limits, Requirement, Root
from rmt.theory.cavity.numerical import FLOAT_DIGITS, evaluate
from rmt.theory.cavity.rules import SINGULAR
from rmt.theory.cavity.setting import Setting

_MAX_WORK = 100_000
_FUNCTIONS: "WeakValueDictionary[str, Any]" = WeakValueDictionary()


def implicit_roots(equations: Equations, arguments: list[Number]) -> list[Number]:
    """The value of each unknown."""
    digest = hashlib.sha256(repr(equations).encode()).hexdigest()[:16]
    signs = _signs_of_pair(equations)
    # sympy takes an expression without arguments for an atom.
    given = arguments or [sympy.S.One]
    return [
        sign * _rebuilt(f"response_{digest}_{index}", equations, index, sign, bool(signs), given)
        for index, sign in enumerate(signs or [1] * len(equations.unknowns))
    ]


def numerical_roots(equations: Equations, arguments: Any, digits: int = FLOAT_DIGITS) -> Any:
    system = equations.system
    roots = [system.graph.node(Root, system, i).expression for i in range(len(system.equations))]
    values = {p.name: value for p, value in zip(equations.parameters, arguments, strict=False)}
    return evaluate(Limits(roots, [Requirement(system, SINGULAR)]), Setting(values, {}), digits)


class PhysicalRoot(ImplicitRoot):
    """`_sign` times one unknown, at the root of `_equations` whose stability matrix contracts.

    Each unknown has a subclass, whose name `lambdify` finds it by.
    """

    _equations: ClassVar[Equations]
    _index: ClassVar[int]
    _sign: ClassVar[int]
    # See `_signs_of_pair`.
    _is_positive_pair: ClassVar[bool]

    @classmethod
    def eval(cls, *arguments: Number) -> Number:
        # There may be a pole here, and 0 · v must not pass for 0.
        if any(a.is_infinite or a is sympy.nan for a in arguments):
            return sympy.nan
        if all(a.is_number for a in arguments):
            is_plain = cls._is_positive_pair and all(a.is_positive for a in arguments)
            return None if is_plain or _roots_at(cls._equations, arguments) else sympy.nan
        return sympy.nan if any(a.is_zero for a in arguments) else None

    @classmethod
    def _solve(cls, ops: Arithmetic, *arguments: Number) -> Number:
        checked = [ops.argument("an experiment's parameter", a, FINITE) for a in arguments]
        if ops.kind == Kind.FLOAT:
            return cls._sign * numerical_roots(cls._equations, checked)[cls._index]
        roots = numerical_roots(cls._equations, checked, max(ops.mp.dps, FLOAT_DIGITS) + 2)
        return cls._sign * ops.mp.mpf(str(roots[cls._index]))

    def equations(self) -> list[Number]:
        """The equations that this function and the other responses of its inverse solve."""
        at, system = self._at_root(), self._equations
        sides = zip(system.unknowns, system.images, strict=True)
        return [sympy.Eq(at[u], image.xreplace(at), evaluate=False) for u, image in sides]

    def _given(self) -> dict[Number, Number]:
        return dict(zip(self._equations.parameters, self.args, strict=False))

    def _at_root(self) -> dict[Number, Number]:
        roots = implicit_roots(self._equations, list(self.args))
        return self._given() | dict(zip(self._equations.unknowns, roots, strict=True))

    def fdiff(self, argindex: int = 1) -> Number:
        system = self._equations
        images = sympy.Matrix(system.images)
        response = sympy.eye(len(images)) - images.jacobian(system.unknowns)
        slopes = response.LUsolve(images.diff(system.parameters[argindex - 1]))
        return self._sign * slopes[self._index].xreplace(self._at_root())

    def _residual(self, root: Number) -> Number:
        system, own = self._equations, self._index
        if not _is_pair(system):
            return super()._residual(root)
        image = system.images[own].xreplace({system.unknowns[1 - own]: system.images[1 - own]})
        at = self._given() | {system.unknowns[own]: self._sign * root}
        return root - self._sign * image.xreplace(at)

    def _eval_is_extended_positive(self) -> bool | None:
        return (self._is_positive_pair and all(a.is_positive for a in self.args)) or None

    _eval_is_finite = _eval_is_extended_positive

    def _is_regular(self) -> bool:
        if not self.is_number:
            return bool(self.is_positive)
        roots = _roots_at(self._equations, self.args)
        return bool(roots and roots[self._index])

    def _leading(self, t: Number) -> tuple[Number, Number]:
        if not (self._is_positive_pair and all(a.leadterm(t)[0].is_positive for a in self.args)):
            raise NotImplementedError(f"the branch that {self} follows here is not known")
        return super()._leading(t)

    def _shown(self) -> dict[int, Number]:
        return super()._shown() if self._equations.parameters else {}

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        kind = self._equations, self._index, self._sign, self._is_positive_pair
        return _rebuilt, (type(self).__name__, *kind, self.args)


def _rebuilt(
    name: str, equations: Equations, index: int, sign: int, is_positive_pair: bool, arguments: Any
) -> Number:
    if (function := _FUNCTIONS.get(name)) is None:
        fields = {"_equations": equations, "_index": index, "_sign": sign}
        fields["_is_positive_pair"] = is_positive_pair
        function = _FUNCTIONS.setdefault(name, type(name, (PhysicalRoot,), fields))
    return function(*arguments, evaluate=False)


@lru_cache(maxsize=256)
def _roots_at(equations: Equations, arguments: tuple[Number, ...]) -> list[float] | None:
    if not all(a.is_real for a in arguments):
        return None
    try:
        return numerical_roots(equations, arguments).tolist()
    except RmtError:
        return None


def _is_pair(equations: Equations) -> bool:
    """Two unknowns, each a function of the other alone, as for ridge."""
    sides = zip(equations.unknowns, equations.images, strict=True)
    return len(equations.unknowns) == 2 and not any(image.has(u) for u, image in sides)


@lru_cache(maxsize=64)
def _signs_of_pair(equations: Equations) -> tuple[int, ...]:
    """Of the unknowns, if for positive parameters the physical root is the one with those signs.

    Let u = f(u) be the pair's one equation. If both of its halves are positive and finite from
    zero on, f is bounded, and u − f(u) first crosses zero upwards. There f′ < 1, and f′ is the
    square of the stability matrix's spectral radius.
    """
    if not _is_pair(equations) or set(equations.stability) != {(0, 1), (1, 0)}:
        return ()
    (u, v), (f, g) = equations.unknowns, equations.images
    gap = f.diff(v) * g.diff(u) - sympy.Mul(*equations.stability.values())
    try:
        if RationalFunctions(gap.free_symbols, _MAX_WORK).of(gap):
            return ()
    except TooLongError:
        return ()
    positive = {p: sympy.Dummy(positive=True) for p in equations.parameters}
    size = sympy.Dummy(nonnegative=True)

    def keeps(image: Number, of: Number, before: int, after: int) -> bool:
        return bool((after * image.xreplace(positive | {of: before * size})).is_positive)

    for a, b in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        if keeps(f, v, b, a) and keeps(g, u, a, b):
            return a, b
    return ()
