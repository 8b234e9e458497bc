"""What `rmtcalc law` can say of a law, as the entries of one table."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import click
import numpy as np

from rmt import theory
from rmt.cli.digits import precise
from rmt.cli.numbers import Exact, Point
from rmt.cli.printing import with_progress
from rmt.theory import GramLaw, Law
from rmt.theory.covariance.limit import CovarianceLaw


class Entry(NamedTuple):
    quantity: str
    at: Any
    value: Any


@dataclass(frozen=True)
class Quantities:
    law: Law
    in_mpmath: bool

    def summary(self) -> Iterator[Entry]:
        for position, mass in self.law.atoms().items():
            yield Entry("atom", position, mass)
        bulks = self.law.bulks()
        for number, (low, high) in enumerate(bulks, 1):
            yield Entry("lower_edge", number, low)
            yield Entry("upper_edge", number, high)
        yield Entry("mean", None, self.law.mean())
        yield Entry("var", None, self.law.var())
        has_top_edge = bool(bulks) and bulks[-1][1] < math.inf
        if isinstance(self.law, CovarianceLaw) and has_top_edge:
            yield Entry("spike_threshold", None, self.law.spike_threshold())

    def distribution(self, method: str, points: Sequence[Exact]) -> list[Entry]:
        return self._at(method, getattr(self.law, method), points)

    def moments(self, orders: Sequence[int]) -> list[Entry]:
        return [Entry("moment", k, self.law.moment(k)) for k in orders]

    def draws(self, count: int, seed: int) -> list[Entry]:
        values = self.law.rvs(count, seed=seed).tolist()
        return [Entry("rvs", number, value) for number, value in enumerate(values, 1)]

    def transform(self, points: Sequence[Point], derivatives: Sequence[int]) -> Iterator[Entry]:
        for order in derivatives:
            name = f"stieltjes_{order}" if order else "stieltjes"
            yield from self._at(name, partial(self.law.stieltjes, derivative=order), points)

    def psi(self, orders: Sequence[int], lam: Sequence[Exact]) -> list[Entry]:
        if len(orders) != 2:
            raise click.UsageError("--psi takes two whole numbers, J,K")
        j, k = orders
        return self._at(f"psi_{j}_{k}", partial(self._gram("--psi").psi, j, k), lam)

    def companion(self) -> "Quantities":
        return Quantities(self._gram("--companion").companion(), self.in_mpmath)

    def spikes(self, spikes: Sequence[Exact]) -> list[Entry]:
        law = self._covariance("--spike")
        return self._at("outlier", law.outlier, spikes) + self._at("overlap", law.overlap, spikes)

    def spikes_behind(self, outliers: Sequence[Exact]) -> list[Entry]:
        return self._at("spike", self._covariance("--outlier").spike, outliers)

    def detectable_spikes(self) -> Iterator[Entry]:
        intervals = self._covariance("--detectable").detectable_spikes()
        for number, (low, high) in enumerate(intervals, 1):
            yield Entry("detectable_from", number, low)
            yield Entry("detectable_to", number, high)

    def largest(self, n: int, beta: int) -> list[Entry]:
        law: Any = self.law
        top = theory.largest_eigenvalue(law, n, beta)  # loads scipy on use
        return [Entry("largest_loc", n, top.loc), Entry("largest_scale", n, top.scale)]

    def _at(self, name: str, function: Callable[[Any], Any], points: Sequence[Any]) -> list[Entry]:
        if self.in_mpmath:
            return [Entry(name, x, function(x)) for x in map(precise, with_progress(points))]
        arguments = [complex(*x) if isinstance(x, Point) else complex(x) for x in points]
        array = np.array(arguments)
        values = function(array if array.imag.any() else array.real).tolist()
        return [Entry(name, x, value) for x, value in zip(arguments, values, strict=True)]

    def _gram(self, flag: str) -> GramLaw:
        if not isinstance(self.law, GramLaw):
            raise click.UsageError(f"{flag} needs a law of covariates")
        return self.law

    def _covariance(self, flag: str) -> CovarianceLaw:
        if not isinstance(self.law, CovarianceLaw):
            raise click.UsageError(f"{flag} needs the law of XᵀX/N for a population covariance")
        return self.law
