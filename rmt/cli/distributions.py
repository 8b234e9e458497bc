"""A continuous distribution of scipy.stats, as typed on the command line."""

import math
from typing import Any

from rmt.cli.numbers import number


def distribution(text: str) -> Any:
    """NAME or NAME:ARGUMENTS, in scipy's order or by keyword: uniform:1,2 or beta:2,3,loc=1."""
    from scipy import stats

    name, _, arguments = text.partition(":")
    family = vars(stats).get(name)
    if not isinstance(family, stats.rv_continuous):
        raise ValueError(f"{name[:40]!r} is not a continuous distribution of scipy.stats")
    names = [*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]
    items = [item.rpartition("=") for item in arguments.split(",")] if arguments else []
    keys = [key.strip() or default for (key, _, _), default in zip(items, names, strict=False)]
    if len(set(keys)) < len(items) or not set(names[:-2]) <= set(keys) <= set(names):
        raise ValueError(f"{name} takes {', '.join(names)}, of which loc and scale are optional")
    values = [float(number(value)) for _, _, value in items]
    if all(map(math.isfinite, values)):
        frozen = family(**dict(zip(keys, values, strict=True)))
        if not math.isnan(frozen.support()[0]):
            return frozen
    raise ValueError(f"{arguments[:40]} is outside the parameters that {name} accepts")
