"""The treatment's model: small slopes, and processes of uncertain strength, rate and roughness.

A process's kernel is exp(−(rate · squared distance)^power). What the treatment's fit misses of a
confounder depends on that power, which the data hardly show, so it is averaged over too.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri, xlogy

from rmt._common.checks import Floats
from rmt.estimators.gp.posterior import (
    NO_PROCESS,
    PRIOR_VARIANCE,
    GPData,
    GPPosterior,
    process_covariance,
)

# Normal priors on logarithms. A strength's is near a flat prior on its share of the variance.
_STRENGTH_SD, _RATE_SD = 1.8, 1.0
# And on the power's logit: two thirds of the mass is on powers from 0.6 to 0.95.
_POWER_LOGIT, _POWER_SD = 1.7, 1.3
# The nodes come from the normal approximation at the mode, made this much wider.
_NODES, _SPREAD = 32, 1.2
# Fisher scoring stops at a step of this many standard deviations.
_MAX_STEPS, _LAST_STEP = 20, 0.05
# ω's prior standard deviation over its bound, and the least share of the noise in that bound.
_SLACK, _MIN_ERROR = 2, 0.01


class Process(NamedTuple):
    """The squared distances of its inputs, and a first guess at its rate."""

    distances: Floats
    rate: float


class TreatmentModel:
    """Its parameters: the slopes' log strength, and each process's with its rate and power."""

    def __init__(
        self, treatment: Floats, fixed: list[Floats], slopes: Floats, processes: list[Process]
    ):
        self._data = GPData(NO_PROCESS, np.column_stack(fixed), treatment)
        self._slopes, self._processes = slopes, processes
        centres = ([0, np.log(process.rate), _POWER_LOGIT] for process in processes)
        self._centre = np.hstack([0, *centres])
        self._sds = np.hstack([_STRENGTH_SD, [_STRENGTH_SD, _RATE_SD, _POWER_SD] * len(processes)])

    def nodes(self, outcome: Floats) -> tuple[list[list[Floats]], Floats]:
        """An importance sample of the parts' posterior means, and its log weights.

        The middle node is the mode. Each part is scaled for the prior on its coefficient ω in the
        outcome's model: what the treatment leaves of the outcome holds ω times the parts' own
        error, which bounds ω where nothing else does.
        """
        from scipy.stats.qmc import Sobol

        given = np.column_stack([self._data.y, self._data.basis])
        left = (outcome - given @ np.linalg.lstsq(given, outcome)[0]).std()
        mode, precision = self._mode()
        normals = ndtri(Sobol(len(mode), scramble=False).random(_NODES) + 0.5 / _NODES)
        root, nodes, log_weights = np.linalg.cholesky(np.linalg.inv(precision)), [], []
        for normal in np.insert(normals, _NODES // 2, 0, axis=0):
            place = mode + _SPREAD * root @ normal
            parts = self._parts(place)
            fit, height = self._fit(place, parts)
            residuals = fit.residuals()
            error_variance = max(fit.noise - np.mean(residuals**2), _MIN_ERROR * fit.noise)
            scale = _SLACK * left / np.sqrt(error_variance * PRIOR_VARIANCE)
            nodes.append([scale * (part @ residuals) for part in parts])
            log_weights.append(height + normal @ normal / 2)
        return nodes, np.array(log_weights)

    def _mode(self) -> tuple[Floats, Floats]:
        """With the precision there."""
        place = self._centre
        fit, height = self._fit(place, self._parts(place))
        for _ in range(_MAX_STEPS):
            score, information = fit.score_and_information(self._derivatives(place))
            precision = information + np.diag(self._sds**-2)
            step = np.linalg.solve(precision, score - (place - self._centre) / self._sds**2)
            step /= max(abs(step).max(), 1)
            while step @ precision @ step > _LAST_STEP**2:
                trial = self._fit(place + step, self._parts(place + step))
                if trial[1] > height:
                    break
                step /= 2
            else:
                break
            place, (fit, height) = place + step, trial
        return place, precision

    def _fit(self, place: Floats, parts: list[Floats]) -> tuple[GPPosterior, float]:
        fit = GPPosterior(self._data._replace(background=sum(parts[1:], parts[0])), 0, 0)
        return fit, fit.log_likelihood - (((place - self._centre) / self._sds) ** 2).sum() / 2

    def _parts(self, place: Floats) -> list[Floats]:
        processes = (process_covariance(u, ratio, 1) for u, ratio, _ in self._exponents(place))
        return [np.exp(place[0]) * self._slopes, *processes]

    def _derivatives(self, place: Floats) -> Iterator[Floats]:
        yield np.exp(place[0]) * self._slopes
        for exponents, ratio, power in self._exponents(place):
            yield (kernel := process_covariance(exponents, ratio, 1))
            yield -power * exponents * kernel
            yield (power - 1) * xlogy(exponents, exponents) * kernel

    def _exponents(self, place: Floats) -> Iterator[tuple[Floats, float, float]]:
        """Each process's (rate · squared distance)^power, its strength and its power."""
        for process, own in zip(self._processes, place[1:].reshape(-1, 3), strict=True):
            (ratio, rate), power = np.exp(own[:2]), expit(own[2])
            yield (rate * process.distances) ** power, ratio, power
