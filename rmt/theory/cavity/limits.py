"""The atoms that a derived limit is written in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rmt.theory.cavity.expression import ONE, Atom, Expression, Rewrite, atoms_in, total
from rmt.theory.cavity.graph import Node
from rmt.theory.cavity.spaces import Segment

# The entries of a sparse matrix: row, column and value.
Entries = tuple[tuple[int, int, Expression], ...]


@dataclass(eq=False)
class ProfileValue(Atom):
    """A profile's values on one segment."""

    name: str
    segment: Segment
    varies = True


@dataclass(eq=False)
class Average(Atom):
    """The mean over a segment's positions."""

    segment: Segment
    integrand: Expression

    def __post_init__(self) -> None:
        self.is_open = any(atom.is_open for atom, _ in self.integrand.factors)

    def arguments(self) -> Iterable[Expression]:
        return (self.integrand,)

    def rebuilt(self, rewrite: Rewrite) -> Expression:
        return average(self.segment, rewrite(self.integrand))


@dataclass(eq=False)
class Unknown(Atom):
    index: int
    is_open = True


@dataclass(eq=False)
class Shift(Atom):
    """The τ in (M + τ)⁻¹, which a solver may bring in from infinity. Inner inverses come first."""

    index: int
    is_open = True


@dataclass(eq=False)
class System(Node):
    """`Unknown(i)` = `equations[i]`, with every `Shift` at zero.

    At most one solution gives the `stability` matrix a spectral radius below 1. It is the physical
    one, and it exists exactly where the inverse does.
    """

    equations: tuple[Expression, ...]
    jacobian: Entries
    stability: Entries
    shifts: int

    def parts(self) -> Iterable[Node]:
        entries = [value for _, _, value in (*self.jacobian, *self.stability)]
        return atoms_in([*self.equations, *entries])


@dataclass(eq=False)
class Root(Atom):
    """The physical value of one of a system's unknowns."""

    system: System
    index: int

    def parts(self) -> Iterable[Node]:
        return [self.system]


class Requirement(NamedTuple):
    """An expression that must be finite, or a system that must be solved, and else the error."""

    subject: Expression | System
    refusal: str


class Limits(NamedTuple):
    expressions: list[Expression]
    requirements: list[Requirement]

    def nodes(self) -> list[Node]:
        subjects = [*self.expressions, *(subject for subject, _ in self.requirements)]
        systems = [subject for subject in subjects if isinstance(subject, System)]
        return [*systems, *atoms_in(item for item in subjects if isinstance(item, Expression))]


def average(segment: Segment, integrand: Expression) -> Expression:
    """Factors that do not vary come outside, so that few averages serve many terms."""
    number, varying = integrand.split()
    if varying == ONE:
        return number
    if (terms := varying.terms()) != (varying,):
        return number * total(average(segment, term) for term in terms)
    return number * varying.factors[0][0].graph.node(Average, segment, varying).expression


def integral(pieces: Iterable[tuple[Segment, Expression]]) -> Expression:
    """The sum over all entries, over N."""
    # Segments of one length, such as folds, often share their value.
    lengths: dict[Expression, list[Expression]] = {}
    for segment, value in pieces:
        if value:
            lengths.setdefault(average(segment, value), []).append(segment.length)
    return total(total(parts) * value for value, parts in lengths.items())
