"""Coverage of `fit_gp` and `fit_gp_continuous` by default: the table in their manual page.

A number on the command line multiplies the replicates.
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit

from rmt.estimators import fit_gp, fit_gp_continuous
from rmt.simulation.models.semiparametric import EffectData, binary_sample


def confounded(logit_and_mean, rng, n, p):
    X = rng.standard_normal((n, p))
    logit, mean = logit_and_mean(X.T)
    propensity = np.clip(expit(logit), 1e-4, 1 - 1e-4)
    treatment = rng.random(n) < propensity
    return EffectData(X, treatment, mean + treatment + rng.standard_normal(n), 1, propensity)


def index(x):
    return x.sum(axis=0) / len(x) ** 0.5


OURS = {
    "Dense and linear": lambda x: (1.2 * index(x), 2 * index(x)),
    "Dense, and one strong bend": lambda x: (
        index(x) + 1.5 * (abs(x[0]) - 0.8),
        1.5 * index(x) + 3 * abs(x[0]),
    ),
    "A sine": lambda x: (1.5 * np.sin(2 * x[0]) + x[1] / 2, 3 * np.sin(2 * x[0]) + x[1] * x[2]),
    "A step": lambda x: (1.7 * np.sign(abs(x[0]) - 0.7), 4 * abs(x[0])),
    "None": lambda x: (0 * x[0], 2 * x[0] + np.exp(x[1] / 2)),
    "A curve in a sum of five": lambda x: (
        1.5 * np.tanh(index(x[:5])) + x[6],
        3 * np.tanh(2 * index(x[:5])),
    ),
}
MODELS = {
    "The tables' linear": partial(binary_sample, nonlinear=False, heterogeneous=False),
    "The tables' nonlinear": partial(binary_sample, nonlinear=True, heterogeneous=False),
} | {name: partial(confounded, shape) for name, shape in OURS.items()}


def dosed(dose_and_mean, rng, n, p):
    X = rng.standard_normal((n, p))
    expected, mean = dose_and_mean(X.T)
    dose = expected + rng.standard_normal(n)
    return EffectData(X, dose, mean + dose + rng.standard_normal(n), 1)


def wave(x):
    return x[1] * np.sin(2 * x[0])


def ripple(x):
    return np.cos(2 * np.linalg.norm(x[:3], axis=0))


def unequal_arms(rng, n, p):
    X = 0.6 * rng.standard_normal((n, 1)) + 0.8 * rng.standard_normal((n, p))
    treated, effects = rng.random(n) < expit(X[:, 0] - 1), 1 + X[:, 0] / 2
    noise = (1 + 2 * treated) * rng.standard_normal(n)
    return EffectData(
        X, treated, X[:, 0] + X[:, 1] ** 2 + treated * effects + noise, effects.mean()
    )


def skewed_maximum(rng, n, p):
    logs = rng.standard_normal((n, p))
    top = logs[:, :3].max(axis=1)
    treated = rng.random(n) < expit(1.5 * (top - 0.85))
    return EffectData(np.exp(logs), treated, treated + 2 * top + rng.standard_t(4, n), 1)


# N, P and the number of replicates.
SIZES = (250, 20, 100), (500, 20, 100), (250, 100, 100), (250, 400, 100)
OTHERS = {
    "Dense, few rows": (partial(confounded, lambda x: [1.5 * index(x)] * 2), 100, 200, 200),
    "Dose: a wave in two": (partial(dosed, lambda x: (wave(x), 3 * wave(x))), 200, 20, 150),
    "Unequal noise and effects": (unequal_arms, 250, 20, 80),
    "A maximum of skewed covariates": (skewed_maximum, 250, 50, 80),
    "Dose: dense, and a ripple in three": (
        partial(dosed, lambda x: (index(x) + ripple(x), 2 * index(x) + 2 * ripple(x))),
        *(200, 100, 80),
    ),
}


def cell(draw, n, p, reps):
    """Coverage, median width and root mean squared error."""
    rng, rows = np.random.default_rng([n, p]), []
    for _ in range(reps):
        data = draw(rng, n, p)
        fit = (fit_gp if len(set(data.treatment)) == 2 else fit_gp_continuous)(*data[:3])
        error = fit.estimate - data.effect
        rows.append((fit.low < data.effect < fit.high, fit.high - fit.low, error**2))
    hits, widths, squares = np.array(rows).T
    return f"{hits.mean():.2f} | {np.median(widths):.2f} | {squares.mean() ** 0.5:.2f}"


if __name__ == "__main__":
    factor = int(sys.argv[1]) if sys.argv[1:] else 1
    print("| Confounding | N × P | Replicates | Coverage | Width | RMSE |\n" + "|---" * 6 + "|")
    grid = [(name, (draw, *size)) for name, draw in MODELS.items() for size in SIZES]
    for name, (draw, n, p, reps) in [*grid, *OTHERS.items()]:
        found = cell(draw, n, p, factor * reps)
        print(f"| {name} | {n} × {p} | {factor * reps} | {found} |", flush=True)
