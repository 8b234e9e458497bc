"""Biases, risks, penalties and variances. Every job builds its law."""

from functools import partial

import numpy as np

import rmt
from cases import Case, at_points, uniform

white = partial(rmt.MarchenkoPastur, 2)
general = partial(rmt.SampleCovariance, 2, [1, 3, 10])
EVERY = {"float": 1000, "mpmath": 3, "sympy": 1}


def biases(law, lam):
    return rmt.naive_bias(law, lam, 1), rmt.zprior_bias(law, lam, 1)


def ridge(law, lam):
    risks = rmt.prediction_risk(law, lam, 1), rmt.estimation_risk(law, lam, 1)
    return risks, rmt.selection_bias_limit(law, lam)


def logistic(lam):
    return rmt.logistic_state_evolution(0.1, 1, lam), rmt.logistic_state_path(0.1, 1, lam)


def selection(rng, size):
    phi, beta = rng.random((2, size))
    return lambda: (
        rmt.selection_bias(phi, beta),
        rmt.selection_bias_factors(beta, phi),
        rmt.gp_selection_variance(phi, size),
        rmt.gp_selection_bound(size, size),
        rmt.sparse_selection(size, 0.1, 0.2),
    )


def kernel(rng, size):
    x = rng.random(size)
    return partial(rmt.kernel_selection_variance, x, np.exp(-abs(x - x[:, None])))


def on_eigenvalues(work):
    def build(rng, size):
        population = uniform(rng, size, 1, 9)
        return lambda: work(rmt.SampleCovariance(2, population))

    return build


AT_POINTS = [
    ("naive_bias, zprior_bias", lambda x: biases(general(), x), EVERY),
    ("prediction_risk, estimation_risk, selection_bias_limit", lambda x: ridge(white(), x), EVERY),
    ("risk", lambda x: rmt.risk(white(), "zprior", 1000, x, 1), EVERY),
    ("likelihood_limit", lambda x: rmt.likelihood_limit(white(), "zprior", x),
     {"float": 5, "mpmath": 1}),
    ("aipw_variance", lambda x: rmt.aipw_variance(0.05, 1, x), {"float": 100}),
    ("best_aipw_penalty", lambda x: rmt.best_aipw_penalty(0.05, x), {"float": 2}),
    ("logistic_state_evolution, logistic_state_path", logistic, {"float": 100}),
    ("mle_boundary", rmt.mle_boundary, {"float": 100}),
]  # fmt: skip
ON_EIGENVALUES = {
    "naive_bias, zprior_bias": lambda law: biases(law, 1),
    "best_penalty": lambda law: rmt.best_penalty(law, "zprior", 1000, 1),
}

CASES = [
    *(case for name, work, sizes in AT_POINTS for case in at_points(name, work, 0.1, 3, sizes)),
    *(
        Case(name, "float", on_eigenvalues(work), "eigenvalues", 1000, least=2)
        for name, work in ON_EIGENVALUES.items()
    ),
    Case("selection_bias, its factors, the priors' variances", "float", selection, "entries", 1000),
    # The kernel is factored, to check that it is a covariance.
    Case("kernel_selection_variance", "float", kernel, "points", 100, power=3),
]
