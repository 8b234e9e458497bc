"""The Gaussian process of greatest marginal likelihood: a coarse scan, then L-BFGS-B."""

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.estimators.gp.posterior import GPData, GPPosterior, likelihood_of

MIN_RATIO, MAX_RATIO = 1e-6, 1e8
# The scan's signal-to-noise ratios. They count only the signal that varies across the rows.
_SCANNED_SIGNALS = np.array([0.1, 2.0, 40.0])
_RATE_STRIDE = np.log(4)
# A peak of the scan is climbed unless it is this far below the best log likelihood so far.
_MAX_DEFICIT = 8.0
# Of the mean squared distance. At finer scales the distances' rounding would show.
_MIN_DISTANCE = 1e-6
_TOLERANCES = {"ftol": 1e-9, "gtol": 1e-5}


def maximise_likelihood(data: GPData) -> GPPosterior:
    linear = GPPosterior(data, 0.0, 0.0)
    typical = data.distances.mean()
    if not typical:
        return linear
    nearest = np.median(data.distances.min(axis=1, where=data.distances > 0, initial=np.inf))
    nearest = np.clip(nearest, _MIN_DISTANCE * typical, typical)
    # From a kernel that is a low polynomial across the data, to one that links no neighbours.
    bounds = np.log([[MIN_RATIO, 1e-6 / typical], [MAX_RATIO, 30 / nearest]])
    log_rates = np.arange(np.log(0.05 / typical), np.log(6 / nearest), _RATE_STRIDE)
    best = linear
    for height, start in _peaks(data, log_rates, typical):
        if height > best.log_likelihood - _MAX_DEFICIT:
            best = max(best, _climb(data, start, bounds), key=likelihood_of)
    return best


def _peaks(data: GPData, log_rates: Floats, typical: float) -> list[tuple[float, Floats]]:
    """The scan's local maxima along the rate, highest first, each with its place."""
    heights, places, side = [], [], 2
    for log_rate in log_rates:
        rate = np.exp(log_rate)
        ratios, values = _SCANNED_SIGNALS / -np.expm1(-rate * typical), np.full(3, -np.inf)
        for i in (1, side, 2 - side):
            values[i] = GPPosterior(data, ratios[i], rate).log_likelihood
            # Where one end beats the middle, the other end is not worth a factorisation.
            if values[i] > values[1]:
                side = i
                break
        heights.append(values.max())
        places.append(np.array([np.log(ratios[values.argmax()]), log_rate]))
    padded = [-np.inf, *heights, -np.inf]
    peaks = [i for i, height in enumerate(heights) if height >= max(padded[i], padded[i + 2])]
    return [(heights[i], places[i]) for i in sorted(peaks, key=lambda i: -heights[i])]


def _climb(data: GPData, start: Floats, bounds: Floats) -> GPPosterior:
    """The best fit that L-BFGS-B meets from `start`, in (log ratio, log rate)."""
    from scipy.optimize import minimize

    best = GPPosterior(data, *np.exp(start))
    height, (score, information) = best.log_likelihood, best.score_and_information()
    # In these units the first step is near Newton's, and changes no logarithm by more than 2.
    units = (np.maximum(information.diagonal(), abs(score) / 2) + 1e-12) ** -0.5

    def loss(step: Floats) -> tuple[float, Floats]:
        nonlocal best
        if not step.any():
            return 0, -units * score
        try:
            fit = GPPosterior(data, *np.exp(start + units * step))
        except AccuracyError:  # A singular kernel counts as worse than the start.
            return 1, np.zeros(2)
        best = max(best, fit, key=likelihood_of)
        return height - fit.log_likelihood, -units * fit.score_and_information()[0]

    limits = ((bounds - start) / units).T
    minimize(loss, np.zeros(2), method="L-BFGS-B", jac=True, bounds=limits, options=_TOLERANCES)
    return best
