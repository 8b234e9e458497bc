"""An experiment's function run on real numpy, to compare with what tracing derives."""

import numpy as np

import rmt


def replicates(experiment, n, reps, seed=0):
    """For each of the function's results, its values."""
    sizes = {name: round(share * n) for name, share in experiment.sizes.items()}
    rng, rows = np.random.default_rng(seed), []
    for _ in range(reps):
        given = {
            name: value.filled(sizes[value.size]) if isinstance(value, rmt.Profile) else value
            for name, value in experiment.parameters.items()
        }
        rows.append(experiment.function(np, rng, **sizes, **given))
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def agrees(values, limit, n):
    """Within four standard errors, beside a bias of order 1/n."""
    error = values.std(ddof=1) / np.sqrt(len(values))
    return abs(values.mean() - limit) <= 4 * error + 4 * (abs(limit) + values.std()) / n
