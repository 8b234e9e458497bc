"""The numbers at which a limit is wanted."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rmt._common.profiles import Profile
from rmt.errors import InputError
from rmt.theory.cavity.spaces import Segment


class Cells(NamedTuple):
    """The stretches of a segment on which every profile is constant.

    `widths` are whole numbers, and `steps[name]` indexes that profile's values.
    """

    widths: Any
    steps: dict[str, Any]


@dataclass(frozen=True)
class Setting:
    """Each size and parameter has one value, or a flat array with one for each point."""

    values: dict[str, Any]
    profiles: dict[str, Profile]
    _cells: dict[Segment, Cells] = field(default_factory=dict, repr=False)

    @property
    def shape(self) -> tuple[int, ...]:
        return max((np.shape(value) for value in self.values.values()), default=())

    def at(self, points: Any) -> "Setting":
        values = {name: v[points] if np.ndim(v) else v for name, v in self.values.items()}
        return replace(self, values=values)

    def cells(self, segment: Segment) -> Cells:
        if segment not in self._cells:
            self._cells[segment] = self._cut(segment)
        return self._cells[segment]

    def _cut(self, segment: Segment) -> Cells:
        size = segment.space.axis.name
        edges = {
            name: profile.edges
            for name, profile in self.profiles.items()
            if profile.size == size and profile.values is not None
        }
        ends = [end for interval in segment.space.intervals for end in interval]
        # Whole numbers decide exactly which steps of two profiles coincide.
        unit = math.lcm(*(int(e[-1]) for e in edges.values()), *(end.denominator for end in ends))
        kind = np.int64 if unit < 2**62 else object
        edges = {name: e.astype(kind) * (unit // int(e[-1])) for name, e in edges.items()}
        bounds = np.array([int(end * unit) for end in ends], dtype=kind)
        cuts = np.unique(np.concatenate([bounds, *edges.values()]))
        is_inside = np.searchsorted(bounds, cuts[:-1], side="right") % 2 == 1
        starts = cuts[:-1][is_inside]
        steps = {name: np.searchsorted(e, starts, side="right") - 1 for name, e in edges.items()}
        return Cells(np.diff(cuts)[is_inside], steps)

    def profile_on(self, name: str, segment: Segment) -> Any:
        if (values := self.profiles[name].values) is None:
            raise InputError(
                f"the profile {name} is abstract, so it has a formula() but no numbers"
            )
        return values[self.cells(segment).steps[name]]
