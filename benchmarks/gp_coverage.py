"""Coverage of `fit_gp` and `fit_gp_continuous` by default: the table in their manual page.

It takes about an hour. Words on the command line pick the models whose names hold one.
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit

from rmt.estimators import fit_gp, fit_gp_continuous
from rmt.simulation.models.semiparametric import EffectData, binary_sample, manifold_sample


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


def saddle(x):
    return np.tanh(2 * x[0] * x[1] * x[2])


def bump(x):
    return 3 * np.exp(-((x[:4] - 0.5) ** 2).sum(axis=0) / 2)


def checks(x):
    return np.sign(np.sin(2 * x[0]) * x[1])


def shell(x):
    return np.exp(-3 * (np.linalg.norm(x[:3], axis=0) - 1.5) ** 2) - 0.5


def rule(x):
    return 1.0 * ((x[0] > 0) & (x[1] > -0.5) | (x[2] > 1))


def spiral(x):
    return np.sin(np.arctan2(x[0], x[1]) + 2 * np.hypot(x[0], x[1]))


def skewed_dose(rng, n, p):
    X = np.exp(0.4 * rng.standard_normal((n, 1)) + 0.6 * rng.standard_normal((n, p)))
    ratio = np.log(X[:, 0] / (X[:, 1] + X[:, 2])) ** 2
    dose = ratio / 2 + X[:, 3] * rng.exponential(size=n)
    return EffectData(X, dose, dose - ratio + X[:, 3] + rng.standard_t(4, n), 1)


# N, P and the number of replicates.
SIZES = (250, 20, 100), (500, 20, 100), (250, 100, 100), (250, 400, 100)
OTHERS = {
    "Dense, few rows": (partial(confounded, lambda x: [1.5 * index(x)] * 2), 100, 200, 200),
    "Dose: a wave in two": (partial(dosed, lambda x: (wave(x), 3 * wave(x))), 200, 20, 150),
    "Unequal noise and effects": (unequal_arms, 250, 20, 80),
    "A maximum of skewed covariates": (skewed_maximum, 250, 50, 80),
    "Dose: dense, and a ripple in three": (
        partial(dosed, lambda x: (index(x) + ripple(x), 2 * index(x) + 2 * ripple(x))),
        *(200, 100, 100),
    ),
    "Dose: dense alone": (partial(dosed, lambda x: (index(x), 2 * index(x))), 200, 100, 100),
    **{
        f"Dose: Figure 7, σₓ = 1/{2**j}": (partial(manifold_sample, noise_sd=2**-j), 300, p, 40)
        for p, j in [(10, 7), (10, 3), (200, 6)]
    },
    "A saddle in three": (partial(confounded, lambda x: [2 * saddle(x)] * 2), 400, 30, 60),
    "Dose: a saddle in three": (partial(dosed, lambda x: (saddle(x), 2 * saddle(x))), 300, 50, 60),
    "Dose: a bump in four": (partial(dosed, lambda x: (bump(x), -2 * bump(x))), 300, 20, 60),
    "Dose: a chequerboard": (partial(dosed, lambda x: (checks(x), checks(x) + x[2])), 250, 40, 60),
}
# Written after the method was fixed.
HELD_OUT = {
    "A shell in three": (partial(confounded, lambda x: [2 * shell(x), -2 * shell(x)]), 300, 25, 80),
    "A threshold rule": (
        partial(confounded, lambda x: [2 * rule(x) - 1, 2 * rule(x)]),
        300,
        40,
        80,
    ),
    "Dose: a spiral": (partial(dosed, lambda x: (spiral(x), 1.5 * spiral(x) + x[3])), 250, 30, 80),
    "Dose: skewed, with unequal noise": (skewed_dose, 300, 15, 80),
}
# A cell that covers less than this goes on to three times the replicates.
DOUBTFUL = 0.92


def cell(draw, n, p, reps):
    """Replicates, coverage, median width and root mean squared error."""
    rng = np.random.default_rng([n, p])

    def replicate():
        data = draw(rng, n, p)
        fit = (fit_gp if len(set(data.treatment)) == 2 else fit_gp_continuous)(*data[:3])
        error = fit.estimate - data.effect
        return fit.low < data.effect < fit.high, fit.high - fit.low, error**2

    rows = [replicate() for _ in range(reps)]
    if np.mean(rows, axis=0)[0] < DOUBTFUL:
        rows += [replicate() for _ in range(2 * reps)]
    hits, widths, squares = np.array(rows).T
    return (
        f"{len(rows)} | {hits.mean():.3f} | {np.median(widths):.2f} | {squares.mean() ** 0.5:.2f}"
    )


if __name__ == "__main__":
    print("| Confounding | N × P | Replicates | Coverage | Width | RMSE |\n" + "|---" * 6 + "|")
    grid = [(name, (draw, *size)) for name, draw in MODELS.items() for size in SIZES]
    for name, (draw, n, p, reps) in [*HELD_OUT.items(), *OTHERS.items(), *grid]:
        if any(word in name for word in sys.argv[1:] or [""]):
            print(f"| {name} | {n} × {p} | {cell(draw, n, p, reps)} |", flush=True)
