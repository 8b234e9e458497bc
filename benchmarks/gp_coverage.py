"""Coverage of `fit_gp` with the true and the fitted propensity: the table in its manual page."""

from functools import partial

import numpy as np
from scipy.special import expit

from rmt.estimators import fit_gp
from rmt.simulation.models.semiparametric import EffectData, binary_sample

REPS = 200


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


def coverages(draw, n, p):
    rng, hits = np.random.default_rng([n, p]), []
    for _ in range(REPS):
        data = draw(rng, n, p)
        fits = [fit_gp(*data[:3], propensity=scores) for scores in (data.propensity, None)]
        hits.append([fit.low < data.effect < fit.high for fit in fits])
    return "{:.2f} / {:.2f}".format(*np.mean(hits, axis=0))


if __name__ == "__main__":
    sizes = (250, 20), (500, 20), (250, 100)
    print("| Confounding |", *(f"N = {n}, P = {p} |" for n, p in sizes))
    print("|---" * (len(sizes) + 1) + "|")
    for name, draw in MODELS.items():
        print(f"| {name} |", *(f"{coverages(draw, *size)} |" for size in sizes), flush=True)
