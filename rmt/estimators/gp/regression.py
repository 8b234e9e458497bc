"""A response's regression on linear terms and a Gaussian process, in the response's own units."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats, finite_floats, whole_number
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.gp.posterior import (
    NO_PROCESS,
    GPData,
    GPPosterior,
    gaussian_kernel,
    squared_distances,
)
from rmt.estimators.gp.search import MAX_RATIO, maximise_likelihood
from rmt.estimators.inputs import LARGEST_ENTRY, checked_data
from rmt.estimators.scaling import centred

MIN_RESIDUAL_DF = 5


class Hyperparameters(NamedTuple):
    """The kernel `amplitude · exp(−rate · squared distance)`, and the noise beside it.

    Attributes
    ----------
    amplitude, noise : float
        Variances, in the response's units squared.
    rate : float
        Per squared distance, between standardised rows unless `standardise=False`.

    Examples
    --------
    >>> from rmt.estimators import Hyperparameters
    >>> tuple(Hyperparameters(amplitude=2, rate=1, noise=0.5))
    (2, 1, 0.5)
    """

    amplitude: float
    rate: float
    noise: float


@dataclass
class Inputs:
    """What a process is a function of: the columns of X, and any 0/1 treatment."""

    X: Floats
    arms: Floats | None = None

    @property
    def distances(self) -> Floats:
        if self.arms is None:
            return self._in_covariates if self.X.size else NO_PROCESS
        return self._in_covariates + (self.arms[:, None] != self.arms)

    def effect_moments(self, rate: float) -> tuple[Floats | None, float]:
        """The process's average effect: its covariances with the process, and its variance."""
        if self.arms is None:
            return None, 0.0
        # The kernel factorises, and a change of arm multiplies it by exp(−rate).
        shared = -np.expm1(-rate) * gaussian_kernel(self._in_covariates, rate).mean(axis=1)
        return (2 * self.arms - 1) * shared, 2 * shared.mean()

    @cached_property
    def _in_covariates(self) -> Floats:
        return squared_distances(self.X)


class Response(NamedTuple):
    """`values` are in multiples of `unit`."""

    name: str
    values: Floats
    unit: float

    @classmethod
    def of(
        cls, name: str, given: RealArray, rows: int, standardise: bool, centre: bool = True
    ) -> "Response":
        values = checked_data(name, given, 1, rows)
        deviations = centred(name, values)
        if not standardise:
            return cls(name, values, 1.0)
        values = deviations if centre else values
        unit = float(np.sqrt(np.mean(values**2)))
        return cls(name, values / unit, unit)

    def regress(
        self,
        distances: Floats,
        columns: list[Floats],
        hyperparameters: RealArray | None,
        background: Floats | None = None,
    ) -> GPPosterior:
        """Distances that are all zero leave the process out."""
        self.check(columns, needs_noise=hyperparameters is None)
        basis = np.reshape(columns, (-1, len(self.values))).T
        data = GPData(distances, basis, self.values, background)
        if hyperparameters is None:
            return maximise_likelihood(data)
        amplitude, rate, noise = _checked_hyperparameters(hyperparameters)
        ratio = amplitude / noise if distances.any() else 0.0
        return GPPosterior(data, ratio, rate, noise / self.unit**2)

    def check(self, columns: list[Floats], needs_noise: bool = True) -> None:
        whole_number("the number of rows", len(self.values), len(columns) + MIN_RESIDUAL_DF)
        if needs_noise and fits_exactly(columns, self.values):
            raise InputError(f"the model's linear terms fit {self.name} exactly, leaving no noise")


def fits_exactly(columns: list[Floats], y: Floats) -> bool:
    basis = np.reshape(columns, (-1, len(y))).T
    left = y - basis @ np.linalg.lstsq(basis, y)[0]
    return bool(left @ left <= 1e-18 * (y @ y))


def _checked_hyperparameters(given: RealArray) -> Hyperparameters:
    values, most = finite_floats("hyperparameters", given, 1), LARGEST_ENTRY**2
    if len(values) != 3 or values.min() < 0 or values.max() > most or values[2] < 1 / most:
        raise InputError(
            f"hyperparameters must be (amplitude, rate, noise), each from 0 to {most:g}, "
            "with a positive noise"
        )
    if values[0] > 1.01 * MAX_RATIO * values[2]:
        raise InputError(f"the amplitude may be at most {MAX_RATIO:g} times the noise")
    return Hyperparameters(*values.tolist())
