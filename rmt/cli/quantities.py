"""What `rmtcalc law` can say of a law, as the entries of one table."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt import theory
from rmt.cli.digits import precise
from rmt.cli.numbers import Point
from rmt.cli.printing import with_progress
from rmt.theory import CovarianceLaw, Law


class Entry(NamedTuple):
    quantity: str
    at: Any
    value: Any


def summary(law: Law) -> Iterator[Entry]:
    for position, mass in law.atoms().items():
        yield Entry("atom", position, mass)
    bulks = law.bulks()
    yield from _intervals("lower_edge", "upper_edge", bulks)
    yield Entry("mean", None, law.mean())
    yield Entry("var", None, law.var())
    if isinstance(law, CovarianceLaw) and bulks and bulks[-1][1] < math.inf:
        yield Entry("spike_threshold", None, law.spike_threshold())


def entries(law: Any, asked: dict[str, Any], in_mpmath: bool) -> Iterator[Entry]:
    """The quantities that the options ask for. The command has checked that the law has them."""

    def at(name: str, function: Callable[[Any], Any], points: Sequence[Any]) -> list[Entry]:
        if in_mpmath:
            return [Entry(name, x, function(x)) for x in map(precise, with_progress(points))]
        arguments = [complex(*x) if isinstance(x, Point) else complex(x) for x in points]
        array = np.array(arguments)
        values = function(array if array.imag.any() else array.real).tolist()
        return [Entry(name, x, value) for x, value in zip(arguments, values, strict=True)]

    for method in ("pdf", "cdf", "sf", "ppf"):
        if method in asked:
            yield from at(method, getattr(law, method), asked[method])
    for k in asked.get("moment", ()):
        yield Entry("moment", k, law.moment(k))
    if "rvs" in asked:
        draws = law.rvs(asked["rvs"], seed=asked.get("seed", 0)).tolist()
        yield from (Entry("rvs", number, value) for number, value in enumerate(draws, 1))
    if "stieltjes" in asked:
        for order in asked.get("derivative", [0]):
            name = f"stieltjes_{order}" if order else "stieltjes"
            yield from at(name, partial(law.stieltjes, derivative=order), asked["stieltjes"])
    if "psi" in asked:
        j, k = asked["psi"]
        yield from at(f"psi_{j}_{k}", partial(law.psi, j, k), asked["lam"])
    if "spike" in asked:
        yield from at("outlier", law.outlier, asked["spike"])
        yield from at("overlap", law.overlap, asked["spike"])
    if "outlier" in asked:
        yield from at("spike", law.spike, asked["outlier"])
    if "detectable" in asked:
        yield from _intervals("detectable_from", "detectable_to", law.detectable_spikes())
    if "largest" in asked:
        # This loads scipy, so it is looked up on use.
        top = theory.largest_eigenvalue(law, asked["largest"], asked.get("beta", 1))
        yield Entry("largest_loc", asked["largest"], top.loc)
        yield Entry("largest_scale", asked["largest"], top.scale)


def _intervals(start: str, end: str, intervals: Sequence[Any]) -> Iterator[Entry]:
    for number, (low, high) in enumerate(intervals, 1):
        yield Entry(start, number, low)
        yield Entry(end, number, high)
