"""Trees from the BART prior, on covariates that are coded by the number of cut points below them.

A split starts one new leaf, at the far left of its right branch. A forest is therefore a constant
plus one step for each split, and needs a mask for each split only, not for each leaf.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt.errors import InputError

Integers = NDArray[np.intp]
Codes = NDArray[np.uint8]

MAX_SPLITS = 10_000


@dataclass(frozen=True, eq=False)
class Forest:
    """The splits in order of depth; `levels` holds each depth's first index, and then the end.

    Leaf t is the leftmost of tree t, and leaf `trees` + s is the one that split s starts.
    `leftmost` is the leaf at the far left under each split.
    """

    trees: int
    levels: list[int]
    variable: Integers
    cut: Codes
    parent: Integers
    is_right: NDArray[np.bool_]
    leftmost: Integers

    def right_branches(self, codes: Codes, rows: Integers) -> NDArray[np.float32]:
        """1 where a point reaches a split and goes right. Split s reads `codes[rows[s]]`."""
        goes_right = codes[rows] > self.cut[:, None]
        right = goes_right.copy()
        for depth, (start, end) in enumerate(pairwise(self.levels[1:]), start=1):
            above = np.arange(start, end)
            for _ in range(depth):
                side, above = self.is_right[above], self.parent[above]
                right[start:end] &= goes_right[above] == side[:, None]
        return right.view(np.uint8).astype(np.float32)

    def steps(self, leaves: Floats) -> Floats:
        return leaves[self.trees :] - leaves[self.leftmost]

    def by_leaf(self, by_split: Floats) -> Floats:
        """A contrast's sums over the leaves, from its sums over the right branches."""
        sums = np.concatenate([np.zeros(self.trees), by_split])
        return sums - np.bincount(self.leftmost, by_split, len(sums))

    def at_or_below(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        marked = marked.copy()
        for start, end in pairwise(self.levels[1:]):
            marked[start:end] |= marked[self.parent[start:end]]
        return marked


def grow(
    rng: np.random.Generator,
    forests: int,
    trees: int,
    cuts: Integers,
    split_chance: Callable[[int], float],
) -> list[Forest]:
    """A split's variable, and then its cut, are uniform over those that its node leaves open."""
    tree = np.arange(forests * trees)
    parent, is_right = np.zeros_like(tree), np.zeros(len(tree), bool)
    leftmost, spent = tree % trees, np.zeros_like(tree)
    # For each node and ancestor: the variable, and the range [low, high) of its cuts left open.
    path = np.zeros((len(tree), 0, 3), np.intp)
    sizes, levels = [np.zeros(forests, np.intp)], []
    for depth in count():
        splits = np.flatnonzero((rng.random(len(tree)) < split_chance(depth)) & (spent < len(cuts)))
        tree, parent, is_right, leftmost, spent, path = (
            nodes[splits] for nodes in (tree, parent, is_right, leftmost, spent, path)
        )
        variable, low, high = _open_ranges(rng, path, cuts)
        cut, forest = rng.integers(low, high), tree // trees
        levels.append((forest, variable, cut.astype(np.uint8), parent, is_right, leftmost))
        if not len(splits):
            break
        index = sizes[-1][forest] + np.arange(len(forest)) - np.searchsorted(forest, forest)
        sizes.append(sizes[-1] + np.bincount(forest, minlength=forests))
        if sizes[-1].max() > MAX_SPLITS:
            raise InputError(
                f"a forest grew past {MAX_SPLITS:,} splits; use fewer trees or a larger power"
            )
        variable, low, high = variable.repeat(2), _pairs(low, cut + 1), _pairs(cut, high)
        last = np.column_stack([variable, low, high])[:, None]
        path = np.concatenate([path.repeat(2, axis=0), last], axis=1)
        tree, parent, spent = tree.repeat(2), index.repeat(2), spent.repeat(2) + (low == high)
        is_right, leftmost = np.tile([False, True], len(cut)), _pairs(leftmost, trees + index)
    forest, *fields = map(np.concatenate, zip(*levels, strict=True))
    orders = np.split(np.argsort(forest, kind="stable"), np.cumsum(sizes[-1])[:-1])
    return [
        Forest(trees, list(dict.fromkeys(ends)), *(field[order] for field in fields))
        for ends, order in zip(np.transpose(sizes).tolist(), orders, strict=True)
    ]


def _pairs(left: Integers, right: Integers) -> Integers:
    return np.column_stack([left, right]).ravel()


def _open_ranges(rng: np.random.Generator, path: Integers, cuts: Integers) -> Any:
    variable, low, high = chosen = np.zeros((3, len(path)), np.intp)
    while len(todo := np.flatnonzero(low == high)):
        variable[todo] = rng.integers(len(cuts), size=len(todo))
        same = path[todo, :, 0] == variable[todo, None]
        low[todo] = np.where(same, path[todo, :, 1], 0).max(axis=1, initial=0)
        nearest = np.where(same, path[todo, :, 2], 255).min(axis=1, initial=255)
        high[todo] = np.minimum(nearest, cuts[variable[todo]])
    return chosen
