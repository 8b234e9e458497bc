"""The Gaussian process of greatest marginal likelihood: a coarse scan, then Newton's steps."""

from contextlib import suppress

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.estimators.gp.posterior import Posterior, Regression

MIN_RATIO, MAX_RATIO = 1e-6, 1e8
# The scan's signal-to-noise ratios. They count only the signal that varies across the rows.
_SCANNED_SIGNALS = np.array([0.1, 2.0, 40.0])
_RATE_STRIDE = np.log(4)
# A peak of the scan is climbed unless it is this far below the best log likelihood so far.
_HOPELESS = 8.0
# Of the mean squared distance. At finer scales the distances' rounding would show.
_CLOSEST = 1e-6
_TOLERANCE = 1e-5
_LONGEST_STEP, _MAX_STEPS = 2.0, 200


def likeliest(data: Regression) -> Posterior:
    linear = Posterior(data, 0.0, 0.0)
    typical = data.distances.mean()
    if not typical:
        return linear
    nearest = np.median(data.distances.min(axis=1, where=data.distances > 0, initial=np.inf))
    nearest = np.clip(nearest, _CLOSEST * typical, typical)
    # From a kernel that is a low polynomial across the data, to one that links no neighbours.
    bounds = np.log([[MIN_RATIO, 1e-6 / typical], [MAX_RATIO, 30 / nearest]])
    log_rates = np.arange(np.log(0.05 / typical), np.log(6 / nearest), _RATE_STRIDE)
    best = linear
    for height, start in _peaks(data, log_rates, typical):
        if height > best.log_likelihood - _HOPELESS:
            best = max(best, _climb(data, start, bounds), key=lambda fit: fit.log_likelihood)
    return best


def _peaks(data: Regression, log_rates: Floats, typical: float) -> list[tuple[float, Floats]]:
    """The scan's local maxima along the rate, highest first, each with its place."""
    heights, places, side = [], [], 2
    for log_rate in log_rates:
        rate = np.exp(log_rate)
        ratios, values = _SCANNED_SIGNALS / -np.expm1(-rate * typical), np.full(3, -np.inf)
        for i in (1, side, 2 - side):
            values[i] = Posterior(data, ratios[i], rate).log_likelihood
            # Where one end beats the middle, the other end is not worth a factorisation.
            if values[i] > values[1]:
                side = i
                break
        heights.append(values.max())
        places.append(np.array([np.log(ratios[values.argmax()]), log_rate]))
    padded = [-np.inf, *heights, -np.inf]
    peaks = [i for i, height in enumerate(heights) if height >= max(padded[i], padded[i + 2])]
    return [(heights[i], places[i]) for i in sorted(peaks, key=lambda i: -heights[i])]


def _climb(data: Regression, place: Floats, bounds: Floats) -> Posterior:
    """Average-information steps in (log ratio, log rate), within a trust region."""
    fit, radius = Posterior(data, *np.exp(place)), _LONGEST_STEP
    gradient, curvature = fit.slopes()
    for _ in range(_MAX_STEPS):
        is_free = np.where(gradient > 0, place < bounds[1], place > bounds[0])
        step = _trusted_step(gradient * is_free, curvature * np.outer(is_free, is_free), radius)
        if (promise := gradient @ step) < _TOLERANCE:
            return fit
        target = np.clip(place + step, *bounds)
        step, gain = target - place, 0.0
        with suppress(AccuracyError):  # A singular kernel counts as no gain.
            trial = Posterior(data, *np.exp(target))
            gain = trial.log_likelihood - fit.log_likelihood
        if gain <= 0:
            radius = min(radius, float(np.hypot(*step))) / 4
            continue
        radius = min(2 * radius, _LONGEST_STEP) if gain > promise / 4 else radius
        fit, place, previous = trial, target, gradient
        gradient, curvature = fit.slopes()
        # The information is the curvature only if the model is true, so mend it along the step.
        change, pull = previous - gradient, curvature @ step
        if change @ step > 0 and pull @ step > 0:
            curvature += np.outer(change, change) / (change @ step)
            curvature -= np.outer(pull, pull) / (pull @ step)
    raise AccuracyError("the marginal likelihood's maximum was not found; give hyperparameters")


def _trusted_step(gradient: Floats, curvature: Floats, radius: float) -> Floats:
    """Newton's step, damped until it is no longer than `radius`."""
    values, vectors = np.linalg.eigh(curvature)
    along = gradient @ vectors
    dampings = (np.hypot(*along) / radius + 1e-100) * 2.0 ** np.arange(-30, 1, 0.5)
    steps = along / (np.maximum(values, 0) + dampings[:, None])
    return vectors @ steps[np.argmax(np.hypot(*steps.T) <= radius)]
