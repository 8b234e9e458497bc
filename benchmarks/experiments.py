"""A gallery limit, tracing included, against one literal replicate and against larger requests."""

from timing import best_time, report  # isort: skip

import inspect
from functools import partial

import numpy as np

import rmt
from rmt import experiments

N, BUDGET = 1000, 0.2
# A curve that reaches the penalties where floats cancel, and a long profile.
LARGER = {"lam": np.geomspace(1e-6, 1e6, 200), "s": rmt.Profile("P", rmt.ar1(0.7, 1000))}
NAMES = {"lam": "200 penalties", "s": "a profile of 1000 values"}


def limit(function, sizes, **parameters):
    experiment = rmt.Experiment(function, sizes, **parameters)
    if function is experiments.separable_covariance:
        return experiment.law().stieltjes(-1)
    return experiment.limit()


def replicate(function, sizes):
    counts = {name: round(N * share) for name, share in sizes.items()}
    for name, parameter in inspect.signature(function).parameters.items():
        if isinstance(profile := parameter.default, rmt.Profile):
            counts[name] = profile.filled(counts[profile.size])
    result = function(np, np.random.default_rng(), **counts)
    return np.linalg.eigvalsh(result) if np.ndim(result) == 2 else result


if __name__ == "__main__":
    worst = {}
    for name, sizes in experiments.SIZES.items():
        function = getattr(experiments, name)
        one = best_time(partial(limit, function, sizes), BUDGET)
        literal = best_time(partial(replicate, function, sizes), BUDGET)
        report(f"`{name}`", one, f"One replicate, N = {N}", literal, 2)
        for key in LARGER.keys() & inspect.signature(function).parameters:
            larger = best_time(partial(limit, function, sizes, **{key: LARGER[key]}), BUDGET)
            worst[key] = max(worst.get(key, ()), (larger / one, name, larger, one))
    for key, (_, name, larger, one) in sorted(worst.items()):
        report(f"`{name}`, {NAMES[key]}: the gallery's worst", larger, "One value", one, 0.1)
