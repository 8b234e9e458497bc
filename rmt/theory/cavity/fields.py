"""Vectors in the limit: at each position, a linear combination of Gaussian fields.

Z x = g + Σ ρ y, where y runs over the vectors that Zᵀ has met, ρ = ∫ ∂x/∂h is x's response to the
field h of Zᵀy, and the fields of Z x and Z x′ have the covariance ∫ x x′.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from rmt._common.checks import require_size
from rmt.theory.cavity.elimination import Form, eliminate, mixed
from rmt.theory.cavity.expression import ONE, ZERO, Expression, total
from rmt.theory.cavity.inverses import RIGHT_SIDE, SOLUTION, Resolvent
from rmt.theory.cavity.limits import integral
from rmt.theory.cavity.program import MAX_PRODUCTS, Gaussian
from rmt.theory.cavity.spaces import Axis, Segment

_KNOWN = "the known part"


class Local(dict):
    """A vector on one segment: each field's coefficient, with the oldest field first."""

    def __init__(self, form: Form) -> None:
        super().__init__(sorted(form.items(), key=lambda item: item[0].serial))
        self.covariances: dict[Field, Expression] = {}


Expansion = dict[Segment, Local]


@dataclass(eq=False)
class Field:
    """Of `gaussian` @ `input`, or else a source of variance 1. A solve's fields are `siblings`."""

    serial: int
    gaussian: Gaussian | None = None
    input: Expansion = field(default_factory=dict)
    siblings: list["Field"] = field(default_factory=list)


def mixture(parts: Iterable[tuple[Segment, Expression, Form]]) -> Expansion:
    """The sum of multiples of vectors, segment by segment."""
    found: dict[Segment, list[tuple[Expression, Form]]] = {}
    for segment, weight, form in parts:
        if weight:
            found.setdefault(segment, []).append((weight, form))
    return {segment: Local(form) for segment, terms in found.items() if (form := mixed(terms))}


class Fields:
    def __init__(self, segments: Callable[[Axis], list[Segment]]) -> None:
        self._segments, self._serials = segments, count()
        self._covariances: dict[tuple[Field, Field], Expression] = {}

    def new(self, *gaussians: Gaussian | None) -> list[Field]:
        fields = [Field(next(self._serials), gaussian) for gaussian in gaussians]
        for one in fields:
            one.siblings = fields
            require_size("the number of products with random matrices", one.serial, MAX_PRODUCTS)
        return fields

    def product(self, gaussian: Gaussian, x: Expansion) -> Expansion:
        (own,) = self.new(gaussian)
        own.input = x
        met = {y: None for local in x.values() for y in local if y.gaussian is gaussian.transpose}
        responses = {y: integral((s, local.get(y, ZERO)) for s, local in x.items()) for y in met}
        noise = [(segment, ONE, {own: ONE}) for segment in self._segments(gaussian.rows)]
        return mixture([*noise, *_reaction(responses)])

    def solution(self, resolvent: Resolvent, b: Expansion) -> Expansion:
        """M⁻¹b. Its products' responses to earlier fields are found from the latest backwards."""
        green, own = resolvent.green, self.new(*resolvent.gaussians)
        reactions: list[Expansion] = [{} for _ in own]
        opposite = {gaussian.transpose for gaussian in resolvent.gaussians}
        latest = own[0].serial if own else 0
        while earlier := [
            y
            for vector in (b, *reactions)
            for local in vector.values()
            for y in local
            if y.serial < latest and y.gaussian in opposite
        ]:
            group = max(earlier, key=lambda y: y.serial).siblings
            latest = group[0].serial
            for j, responses in _responses(resolvent, [*reactions, b], group).items():
                so_far = ((segment, ONE, local) for segment, local in reactions[j].items())
                reactions[j] = mixture([*so_far, *_reaction(responses)])

        def row(j: int) -> Expansion:
            parts = []
            for segment, local in green.items():
                for k, weight in local.get(j, {}).items():
                    outside: Form = (b if k == RIGHT_SIDE else reactions[k]).get(segment, {})
                    parts.append((segment, weight, outside | ({own[k]: ONE} if k >= 0 else {})))
            return mixture(parts)

        for j, one in enumerate(own):
            one.input = row(j)
        return row(SOLUTION)

    def inner(self, a: Expansion, b: Expansion) -> Expression:
        return integral(
            (segment, total(c * self._against(one, b[segment]) for one, c in local.items()))
            for segment, local in a.items()
            if segment in b
        )

    def _against(self, one: Field, vector: Local) -> Expression:
        """A field's covariance with a vector. Remembering it keeps the work cubic in the fields."""
        if one not in vector.covariances:
            vector.covariances[one] = self._against_some(one, vector, [])
        return vector.covariances[one]

    def _against_some(self, one: Field, vector: Local, left_out: list[Field]) -> Expression:
        if one.gaussian is None:
            return vector.get(one, ZERO)
        terms = []
        for other, coefficient in vector.items():
            if other.gaussian is one.gaussian and other.siblings is not left_out:
                if (one, other) not in self._covariances:
                    self._couple(one.siblings, other.siblings)
                terms.append(coefficient * self._covariances[one, other])
        return total(terms)

    def _couple(self, first: list[Field], second: list[Field]) -> None:
        """The covariances between two solves' fields. Each appears in its own inputs."""
        pairs = [(a, b) for a in first for b in second if a.gaussian is b.gaussian]
        equations = {}
        for a, b in pairs:
            known, shared = [], [(s, x, b.input[s]) for s, x in a.input.items() if s in b.input]
            for segment, x, y in shared:
                terms = (
                    c
                    * (
                        self._against_some(f, y, second)
                        if f.siblings is first
                        else self._against(f, y)
                    )
                    for f, c in x.items()
                )
                known.append((segment, total(terms)))
            form: Form = {
                (f, g): integral((s, x[f] * y[g]) for s, x, y in shared if f in x and g in y)
                for f, g in pairs
            }
            equations[a, b] = form | {_KNOWN: integral(known)}
        for (a, b), value in _fixed_point(equations).items():
            self._covariances[a, b] = value
            self._covariances.setdefault((b, a), value)


def _reaction(responses: dict[Field, Expression]) -> list[tuple[Segment, Expression, Form]]:
    return [(s, rho, local) for y, rho in responses.items() for s, local in y.input.items()]


def _responses(
    resolvent: Resolvent, outside: list[Expansion], group: list[Field]
) -> dict[int, dict[Field, Expression]]:
    """Of a solve's products, to the fields of one earlier step.

    `outside` has each product's reaction to later steps, and then the right side.
    """
    gaussians = resolvent.gaussians
    pairs = [(j, y) for j, g in enumerate(gaussians) for y in group if y.gaussian is g.transpose]
    equations = {}
    for j, y in pairs:
        rows = [(segment, green[j]) for segment, green in resolvent.green.items() if j in green]

        def through(k: int, vector: Expansion, rows: Any = rows, y: Field = y) -> Expression:
            return integral(
                (s, row[k] * vector[s][y]) for s, row in rows if k in row and y in vector.get(s, ())
            )

        known = total(through(k, outside[k]) for k in range(RIGHT_SIDE, len(gaussians)))
        form: Form = {(k, other): through(k, other.input) for k, other in pairs}
        equations[j, y] = form | {_KNOWN: known}
    found: dict[int, dict[Field, Expression]] = {}
    for (j, y), value in _fixed_point(equations).items():
        if value:
            found.setdefault(j, {})[y] = value
    return found


def _fixed_point(equations: dict[Any, Form]) -> Form:
    """Solves unknown = form, for every unknown."""
    known = {key: form[_KNOWN] for key, form in equations.items()}
    if not any(form.get(key) for form in equations.values() for key in known if known[key]):
        return known
    rows = {key: mixed([(ONE, {key: ONE}), (-ONE, form)]) for key, form in equations.items()}
    return {key: form.get(_KNOWN, ZERO) for key, form in eliminate(rows)[0].items()}
