"""From a traced program to the expressions of its limit, one node at a time."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from rmt.errors import InputError
from rmt.theory.cavity.expression import (
    ONE,
    ZERO,
    Atom,
    Expression,
    Substitution,
    atoms_in,
    total,
)
from rmt.theory.cavity.fields import Expansion, Field, Fields, Local, mixture
from rmt.theory.cavity.graph import Node, reachable
from rmt.theory.cavity.inverses import Resolvent
from rmt.theory.cavity.limits import Limits, ProfileValue, Requirement, integral
from rmt.theory.cavity.program import (
    Gaussian,
    Inner,
    Inverse,
    LogDeterminant,
    Product,
    ProfileSymbol,
    Slope,
    Source,
    Vector,
)
from rmt.theory.cavity.spaces import Axis, Mask, Segment, Space, segments_of

SINGULAR = (
    "this inverse does not exist in the limit, since the matrix has singular values that tend to "
    "zero; add a penalty of the matrix's own order, or invert the smaller Gram matrix"
)


class Guard(NamedTuple):
    """A traced value that must be finite, on `space` if it varies, and else the error."""

    value: Expression
    refusal: str
    space: Space | None = None


def derive(
    values: list[Expression],
    guards: Iterable[Guard] = (),
    lines: Mapping[Node, str] | None = None,
    fixed: Mapping[Atom, Expression] | None = None,
) -> Limits:
    """The limits of traced values.

    `lines` says where the user made each inverse, and `fixed` gives symbols that became numbers.
    """
    try:
        return _Derivation(values, list(guards), lines or {}, fixed or {}).limits()
    except RecursionError:
        raise InputError("the experiment nests its steps too deeply; shorten its loops") from None


def resolvent_of(inverse: Inverse, fixed: Mapping[Atom, Expression]) -> Resolvent:
    """The equations of one inverse, for a solver that treats them itself."""
    derivation = _Derivation(
        [inverse.graph.node(LogDeterminant, inverse).expression], [], {}, fixed
    )
    derivation.limits()
    return derivation._resolvent(inverse)


class _Derivation:
    def __init__(
        self,
        values: list[Expression],
        guards: list[Guard],
        lines: Mapping[Node, str],
        fixed: Mapping[Atom, Expression],
    ) -> None:
        self._values, self._guards, self._lines, self._fixed = values, guards, lines, fixed
        self._nodes = reachable(atoms_in([*values, *(guard.value for guard in guards)]))
        spaces = [node.space for node in self._nodes if isinstance(node, Mask | Inverse)]
        self._spaces = dict.fromkeys([*spaces, *(guard.space for guard in guards if guard.space)])
        self._segments: dict[Axis, list[Segment]] = {}
        self._substitutions: dict[Segment | None, Substitution] = {}
        self._fields = Fields(self.segments)
        self._sources: dict[Any, Field] = {}
        self._vectors: dict[Any, Expansion] = {}
        self._resolvents: dict[Inverse, Resolvent] = {}
        self._eliminations: dict[Any, Any] = {}
        self._requirements: list[Requirement] = []

    def limits(self) -> Limits:
        try:
            # In the order of the trace, so that nothing recurses far.
            for node in self._nodes:
                if isinstance(node, Source | Product):
                    self._node(node)
                elif isinstance(node, Atom) and not node.varies:
                    self.limit(node.expression)
            expressions = list(map(self.limit, self._values))
        except ZeroDivisionError:
            self._check_guards()
            raise InputError("the experiment divides by a quantity whose limit is zero") from None
        self._check_guards()
        return Limits(expressions, self._requirements)

    def _check_guards(self) -> None:
        for value, refusal, space in self._guards:
            try:
                if space is None:
                    subject = self.limit(value)
                else:
                    inside = [s for s in self.segments(space.axis) if space in s.inside]
                    subject = integral((s, self.limit(value, s)) for s in inside)
            except ZeroDivisionError:
                raise InputError(refusal) from None
            self._requirements.append(Requirement(subject, refusal))

    def segments(self, axis: Axis) -> list[Segment]:
        if axis not in self._segments:
            root = Space(axis).resolved().axis
            if root is axis:
                self._segments[axis] = segments_of(axis, self._spaces)
                for segment in self._segments[axis]:
                    segment.length = self.limit(segment.length)
            else:
                self._segments[axis] = self.segments(root)
        return self._segments[axis]

    def limit(self, expression: Expression, segment: Segment | None = None) -> Expression:
        if segment not in self._substitutions:
            self._substitutions[segment] = _OnSegment(partial(self._atom_limit, segment), segment)
        return self._substitutions[segment](expression)

    def _atom_limit(self, segment: Any, atom: Atom) -> Expression | None:
        if segment and not atom.varies:
            return self.limit(atom.expression)
        match atom:
            case Mask(space):
                return ONE if space in segment.inside else ZERO
            case ProfileSymbol(name):
                return atom.graph.node(ProfileValue, name, segment).expression
            case Inner(a, b):
                return self._fields.inner(self._vector(a), self._vector(b))
            case Slope(vector, source):
                return self._vector(vector).get(segment, Local({})).get(self._source(source), ZERO)
            case LogDeterminant(inverse):
                return self._log_determinant(inverse)
        return self._fixed.get(atom)

    def _log_determinant(self, inverse: Inverse) -> Expression:
        resolvent = self._resolvent(inverse)
        inner = map(self._log_determinant, resolvent.inner_inverses)
        return resolvent.log_determinant - total(inner)

    def _source(self, source: Source) -> Field:
        if (key := source.resolved()) not in self._sources:
            (self._sources[key],) = self._fields.new(None)
        return self._sources[key]

    def _expand(self, node: Source | Product) -> Expansion:
        if isinstance(node, Source):
            return {part: Local({self._source(node): ONE}) for part in self.segments(node.axis)}
        vector = self._vector(node.vector)
        if isinstance(node.factor, Gaussian):
            return self._fields.product(node.factor, vector)
        return self._fields.solution(self._resolvent(node.factor), vector)

    def _vector(self, vector: Vector) -> Expansion:
        if vector not in self._vectors:
            self._vectors[vector] = mixture(
                (segment, self.limit(coefficient, segment), local)
                for node, coefficient in vector
                for segment, local in self._node(node).items()
            )
        return self._vectors[vector]

    def _node(self, node: Any) -> Expansion:
        if node not in self._vectors:
            self._vectors[node] = self._expand(node)
        return self._vectors[node]

    def _resolvent(self, inverse: Inverse) -> Resolvent:
        if inverse not in self._resolvents:
            # An inner inverse that fails is named before the one that holds it.
            for node in reachable([inverse])[:-1]:
                if isinstance(node, Inverse):
                    self._resolvent(node)
            line = self._lines.get(inverse) or self._lines.get(inverse.transpose, "")
            try:
                self._resolvents[inverse] = Resolvent(inverse, self, self._eliminations)
            except ZeroDivisionError:
                self._check_guards_before(inverse)
                raise InputError(line + SINGULAR) from None
            self._requirements.append(
                Requirement(self._resolvents[inverse].system, line + SINGULAR)
            )
        return self._resolvents[inverse]

    def _check_guards_before(self, node: Node) -> None:
        self._guards = [
            guard
            for guard in self._guards
            if all(atom.serial < node.serial for atom, _ in guard.value.factors)
        ]
        self._check_guards()


class _OnSegment(Substitution):
    """Outside its mask a product is zero, though its other factors may not exist there."""

    def __init__(self, replace: Callable[[Any], Expression | None], segment: Any) -> None:
        super().__init__(replace)
        self._segment = segment

    def __call__(self, expression: Expression) -> Expression:
        for atom, order in expression.factors:
            if type(atom) is Mask and order > 0 and atom.space not in self._segment.inside:
                return ZERO
        return super().__call__(expression)
