"""Effective samples of γ a second: `fit_spike_slab` beside a plain numpy coordinate loop."""

from timing import report  # isort: skip

import math
import time

import numpy as np

from rmt.estimators.convergence import effective_sample_size
from rmt.estimators.spike_slab.fit import PRIORS, fit_spike_slab
from rmt.simulation.models.sparse import SparseModel

INCLUSION, GOAL, DATA_SETS = 5 / 200, 20, 8
WARM_UP, SWEEPS = 100, 1500


def coordinate_loop(X, free, y, inclusion, rng, collapsed, sweeps):
    """Draw each (indicator, coefficient) in turn, then the flat coefficients and the noise.

    `collapsed` projects the flat columns out first, so that they do not slow the mixing.
    """
    n, p = X.shape
    inverse = np.linalg.pinv(free)
    root, on_X, on_y = np.linalg.cholesky(inverse @ inverse.T), inverse @ X, inverse @ y
    if collapsed:
        X, y, n = X - free @ on_X, y - free @ on_y, n - free.shape[1]
    columns, precisions = list(np.ascontiguousarray(X.T)), ((X**2).sum(axis=0) + 1).tolist()
    with np.errstate(divide="ignore"):
        log_odds = (np.log(inclusion / (1 - inclusion)) - np.log(precisions) / 2).tolist()
    beta, flat, noise, residual = [0.0] * p, np.zeros(free.shape[1]), y.var(), y.copy()
    effects, slopes = [], []
    for _ in range(WARM_UP + sweeps):
        thresholds, normals = rng.logistic(size=p).tolist(), rng.standard_normal(p).tolist()
        for j, x in enumerate(columns):
            mean = (float(x @ residual) + beta[j] * (precisions[j] - 1)) / precisions[j]
            included = thresholds[j] < log_odds[j] + mean * mean * precisions[j] / (2 * noise)
            new = mean + normals[j] * math.sqrt(noise / precisions[j]) if included else 0.0
            if new != beta[j]:
                residual -= (new - beta[j]) * x
                beta[j] = new
        b = np.array(beta)
        new = on_y - on_X @ b + math.sqrt(noise) * root @ rng.standard_normal(len(flat))
        if not collapsed:
            residual -= free @ (new - flat)
        flat = new
        noise = float(residual @ residual + b @ b) / rng.chisquare(n + np.count_nonzero(b))
        effects.append(flat[-1])
        slopes.append(b)
    return np.array(effects[WARM_UP:]), np.array(slopes[WARM_UP:])


def baseline(data, prior, collapsed, sweeps=SWEEPS):
    """One chain for each model, which gives the posterior of `slab=1`."""
    rng, X = np.random.default_rng(0), (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    free, inclusion = [np.ones(len(X))], np.full(X.shape[1], INCLUSION)
    if prior != "naive":
        _, phi = coordinate_loop(
            X, np.transpose(free), data.treatment, inclusion, rng, collapsed, sweeps
        )
        if prior == "shared":
            inclusion[(phi != 0).mean(axis=0) > 0.5] = 1
        else:
            free.append(X @ phi.mean(axis=0))
    free = np.column_stack([*free, data.treatment])
    return coordinate_loop(X, free, data.outcome, inclusion, rng, collapsed, sweeps)[0][None]


def ours(data, prior, slab):
    return fit_spike_slab(data.X, data.treatment, data.outcome, prior, slab=slab).draws


def cost(job, sets, *options):
    """For each data set: CPU seconds, with the warm-up, for 1000 effective samples."""
    costs = []
    for data in sets:
        start = time.process_time()
        draws = job(data, *options)
        costs.append(1000 * (time.process_time() - start) / effective_sample_size(draws))
    return np.array(costs)


def against_fewer_columns(n=200, few=5000, many=20_000):
    """A run doubles until it converges, so one data set can cost several times the next."""

    def seconds(p, seed):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((n, p))
        treatment = X[:, :5].sum(axis=1) + rng.standard_normal(n)
        outcome = treatment + X[:, 3:8].sum(axis=1) + rng.standard_normal(n)
        start = time.process_time()
        fit_spike_slab(X, treatment, outcome)
        return time.process_time() - start

    small, large = (np.median([seconds(p, seed) for seed in range(3)]) for p in (few, many))
    work = f"`fit_spike_slab`, {n} × {many:,}, the median of 3 data sets"
    report(work, large, f"{many // few} times its cost at P = {few:,}", small * many / few, 0.8)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    sets = [
        SparseModel(shared, omega).draw(rng)
        for shared in (False, True)
        for omega in (0, -1)
        for _ in range(DATA_SETS // 4)
    ]
    for prior in PRIORS:
        own = cost(ours, sets, prior, 1)
        for name, collapsed in ("plain loop", False), ("loop, flat columns projected out", True):
            theirs = cost(baseline, sets, prior, collapsed)
            middle = np.argsort(theirs / own)[(DATA_SETS - 1) // 2]
            work = f"1000 effective samples, {prior} prior, the median of {DATA_SETS} data sets"
            report(work, own[middle], name, theirs[middle], GOAL)
    against_fewer_columns()
