"""Where vectors live: an axis is the interval from 0 to 1, and a slice or mask is a part of it."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from rmt.theory.cavity.expression import ONE, ZERO, Atom, Expression, Rational
from rmt.theory.cavity.graph import Graph

Intervals = tuple[tuple[Rational, Rational], ...]
WHOLE: Intervals = ((0, 1),)


@dataclass(eq=False)
class Axis:
    """It has `length` · N entries, and a `name` if it is one of the experiment's sizes.

    An axis of a computed length, such as N // 2, becomes an `alias` of the first space that it
    meets.
    """

    length: Expression
    name: str | None = None
    alias: "Space | None" = None
    is_sliced: bool = False


class Space(NamedTuple):
    """The intervals are in the order of the entries."""

    axis: Axis
    intervals: Intervals = WHOLE

    @property
    def share(self) -> Rational:
        return sum(high - low for low, high in self.intervals)

    @property
    def length(self) -> Expression:
        return self.axis.length * self.share

    def resolved(self) -> "Space":
        if self.axis.alias is None:
            return self
        alias = self.axis.alias.resolved()
        return alias if self.intervals == WHOLE else Space(alias.axis, self.intervals)

    def between(self, start: Rational, stop: Rational) -> "Space":
        """The entries from one share of this space to another."""
        start, stop, kept = start * self.share, stop * self.share, []
        for low, high in self.intervals:
            kept.append((max(low, low + start), min(high, low + stop)))
            start, stop = start - (high - low), stop - (high - low)
        return Space(self.axis, joined(kept))

    def within(self, intervals: Intervals) -> "Space":
        kept = ((max(a, c), min(b, d)) for a, b in self.intervals for c, d in intervals)
        return Space(self.axis, joined(kept))


@dataclass(eq=False)
class Mask(Atom):
    """One inside a space, and zero on the rest of its axis."""

    space: Space
    varies = True


@dataclass(eq=False)
class Segment:
    """The positions of an axis that no mask tells apart. `inside` has the spaces that hold them."""

    space: Space
    inside: frozenset[Space]

    def __post_init__(self) -> None:
        self.length = self.space.length


def mask_of(graph: Graph, space: Space) -> Expression:
    if not space.intervals:
        return ZERO
    is_everything = space.axis.name and space.share == 1
    return ONE if is_everything else graph.node(Mask, space).expression


def joined(intervals: Iterable[tuple[Rational, Rational]]) -> Intervals:
    """Without empty intervals, and with neighbours merged."""
    kept: list[tuple[Rational, Rational]] = []
    for low, high in intervals:
        if low < high:
            kept.append((kept.pop()[0] if kept and kept[-1][1] == low else low, high))
    return tuple(kept)


def segments_of(axis: Axis, spaces: Iterable[Space]) -> list[Segment]:
    """The coarsest partition of a resolved axis that respects all these spaces."""
    ends = {
        space: [end for interval in sorted(resolved.intervals) for end in interval]
        for space in spaces
        if (resolved := space.resolved()).axis is axis
    }
    parts: dict[frozenset[Space], list[tuple[Rational, Rational]]] = {}
    for low, high in pairwise(sorted({0, 1}.union(*ends.values()), key=Fraction)):
        inside = frozenset(space for space in ends if bisect_right(ends[space], low) % 2)
        parts.setdefault(inside, []).append((low, high))
    return [Segment(Space(axis, joined(part)), inside) for inside, part in parts.items()]
