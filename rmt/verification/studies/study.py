"""A simulation study as a declaration, and its replication."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt.simulation.parallel.replication import MAX_KEPT, replicate
from rmt.verification.studies.metrics import Estimates, Metric

_KEPT_FROM_A_FIT = len(Estimates._fields) + 1


class Method(NamedTuple):
    """`fit` takes a block of data sets. Variants of a method share its published cells."""

    name: str
    variant: str
    fit: Callable[[Any], Estimates]


class Run(NamedTuple):
    """One method's replicates in one setting."""

    fits: Estimates
    truth: Floats


@dataclass(frozen=True)
class Study:
    """A simulation study, declared by its settings, methods and metrics.

    Parameters
    ----------
    title, notes : str
        Head the report.
    settings : dict
        Each setting, by name.
    draw : callable
        `draw(setting, rng, count)` gives `count` data sets, with their true values as `.truth`.
    methods : list of Method
        Each fits such a block of data sets.
    metrics : list of callable
        `metric(fits, truth)` gives a value and its Monte Carlo error.
    published : dict, optional
        `published[setting's name][method's name]` holds a value, or None, for each metric.
    theory : callable, optional
        `theory(setting, method)` gives the same.
    reps, decimals : int
        The paper's number of replicates, and its rounding.
    block : int
        The most data sets to draw at once.

    Examples
    --------
    >>> from rmt.verification.studies.reproduction import STUDIES
    >>> STUDIES["table1"].reps
    200
    """

    title: str
    settings: Mapping[Any, Any]
    draw: Callable[[Any, np.random.Generator, int], Any]
    methods: Sequence[Method]
    metrics: Sequence[Metric]
    published: Mapping[Any, Mapping[str, Sequence[float | None]]] = field(default_factory=dict)
    theory: Callable[[Any, Method], Sequence[float | None]] | None = None
    notes: str = ""
    reps: int = 200
    decimals: int = 2
    block: int = 25

    def run(self, reps: int, seed: int = 0) -> dict[tuple[Any, str, str], Run]:
        """The replicates by setting, method and variant. A setting's methods share their data.

        Parameters
        ----------
        reps, seed : int
            The replicates of each setting, at least 2, and the seed that fixes them.

        Returns
        -------
        dict of Run

        Examples
        --------
        >>> from rmt.verification.studies.reproduction import STUDIES
        >>> fits, truth = STUDIES["table1"].run(reps=2)["Fixed", "Direct", "plug-in"]
        >>> fits.estimate.shape
        (2,)
        """
        keys = [(name, *method[:2]) for name in self.settings for method in self.methods]
        reps = whole_number("reps", reps, 2, MAX_KEPT // (len(keys) * _KEPT_FROM_A_FIT))
        blocks = replicate(self._block, reps, block=self.block, seed=seed)
        results = zip(keys, np.concatenate(blocks, axis=-1), strict=True)
        return {key: Run(Estimates(*fits), truth) for key, (*fits, truth) in results}

    def _block(self, rng: np.random.Generator, count: int) -> Floats:
        """The axes are (setting and method, quantity, replicate)."""
        rows, streams = [], rng.spawn(len(self.settings))
        for setting, stream in zip(self.settings.values(), streams, strict=True):
            data = self.draw(setting, stream, count)
            rows += [[*method.fit(data), data.truth] for method in self.methods]
        return np.array(rows)
