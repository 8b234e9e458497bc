"""Fits on arrays. Each peer solves the same problem to about the same number of digits."""

from functools import partial

import numpy as np
from aipw import on_scikit_learn as cross_fit
from gaussian_process import on_scikit_learn as process_fit
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression, Ridge

import rmt
from cases import Case
from rmt import estimators as fits
from rmt.simulation.models.semiparametric import binary_sample

LAM = 0.1
PATH = np.geomspace(0.01, 10, 20)
# The quickest of scikit-learn's solvers here, at the tolerance that gives our 8 digits of a logit.
LOGISTIC = {"solver": "newton-cholesky", "tol": 1e-8}


def draw(rng, n, p, binary=False):
    """Neighbouring covariates have a correlation of 0.6."""
    X = lfilter([0.8], [1, -0.6], rng.standard_normal((n, p)))
    signal = X[:, :5].sum(axis=1) / 4
    a = 1.0 * (rng.random(n) < expit(signal)) if binary else signal + rng.standard_normal(n)
    return X, a, a + signal + rng.standard_normal(n)


def by_rows(name, p, ours, peer=None, usual=2000, least=None, binary=False, power=1, goal=2):
    """A case of `ours(X, a, y)` with p covariates."""

    def build(work, rng, n):
        return partial(work, *draw(rng, n, p, binary))

    peer = peer and (peer[0], partial(build, peer[1]))
    unit = f"rows of {p}"
    return Case(name, "float", partial(build, ours), unit, usual, least or 20, power, peer, goal)


def ridge(X, y, lam=LAM):
    return Ridge(len(X) * lam).fit(X, y)


def ridge_naive(X, a, y):
    """One factorisation gives the treatment's residual, which is all that the estimate needs."""
    residual = a - ridge(X, a).predict(X)
    return residual @ y / (residual @ a)


def ridge_zprior(X, a, y):
    """Its control is itself a ridge fit, so it needs a second one."""
    residual = a - ridge(X, a).predict(X)
    weighted = np.array([residual, residual - ridge(X, residual).predict(X)])
    return np.linalg.solve(weighted @ np.column_stack([a, residual]), weighted @ y)


def ridge_path(X, a, y):
    """As copies of one response, the penalties share one Gram matrix."""
    return ridge(X, np.tile(y[:, None], len(PATH)), PATH)


def least_squares(X, a, y):
    return LinearRegression().fit(np.column_stack([a, X]), y)


def logistic(X, a, y):
    return LogisticRegression(**LOGISTIC).fit(X, a)


def logistic_path(X, a, y):
    model = LogisticRegression(warm_start=True, **LOGISTIC)
    return [model.set_params(C=1 / lam).fit(X, a).coef_ for lam in PATH[::4]]


def aipw(X, a, y):
    return cross_fit(X, a == 1, y, np.arange(len(X)) % 3, 1, **LOGISTIC)


def class_case(kind, **options):
    return by_rows(
        kind.__name__, 100, lambda X, a, y: kind().fit(X, y, treatment=a), least=120, **options
    )


def process(rng, n):
    data = binary_sample(rng, n, 5, True, True)
    return partial(fits.fit_gp, *data[:3], "naive", standardise=False)


def process_peer(rng, n):
    return partial(process_fit, binary_sample(rng, n, 5, True, True), 1, 1, 1)


def chains(function):
    def build(rng, length):
        return partial(function, rng.standard_normal((4, length)))

    return Case(function.__name__, "float", build, "draws a chain", 10_000, 4)


def coefficients(X, a, y, lam=LAM):
    return fits.ridge_coefficients(X, y, lam)


RIDGE = ("Ridge", lambda X, a, y: ridge(X, y))
WEIGHTS = {"usual": 5000, "least": 600, "binary": True}
CASES = [
    by_rows("ridge_coefficients", 500, coefficients, RIDGE, goal=1),
    by_rows("ridge_coefficients", 100, coefficients, RIDGE, goal=1, usual=10_000),
    by_rows("ridge_coefficients", 2000, coefficients, RIDGE, goal=1, usual=400, power=2),
    by_rows(
        "ridge_coefficients, 20 λ", 500, partial(coefficients, lam=PATH), ("Ridge", ridge_path)
    ),
    by_rows(
        "ridge_coefficients, λ = 10",
        500,
        partial(coefficients, lam=10),
        ("Ridge", lambda X, a, y: ridge(X, y, 10)),
        goal=1,
    ),
    by_rows("fit_naive", 500, partial(fits.fit_naive, lam=LAM), ("Ridge", ridge_naive), goal=1),
    by_rows("fit_zprior", 500, partial(fits.fit_zprior, lam=LAM), ("Ridge", ridge_zprior), goal=1),
    by_rows(
        "fit_debiased", 500, partial(fits.fit_debiased, lam=LAM), ("Ridge", ridge_zprior), goal=1
    ),
    by_rows("Adjustment, 20 λ", 500, lambda X, a, y: fits.Adjustment(X, a).fit("zprior", y, PATH)),
    by_rows(
        "likelihood_penalty",
        500,
        lambda X, a, y: fits.likelihood_penalty(X, y, noise_variance=None),
        ("BayesianRidge", lambda X, a, y: BayesianRidge(tol=1e-10, fit_intercept=False).fit(X, y)),
    ),
    class_case(fits.LeastSquares, peer=("LinearRegression", least_squares)),
    *map(class_case, (fits.NaiveRidge, fits.ZPrior, fits.DirectPrior)),
    by_rows("audit", 100, lambda X, a, y: rmt.audit(X, a, y), least=120),
    by_rows(
        "fit_logistic",
        50,
        lambda X, a, y: fits.fit_logistic(X, a, 1),
        ("LogisticRegression", logistic),
        **WEIGHTS,
    ),
    by_rows(
        "logistic_path, 5 λ",
        50,
        lambda X, a, y: fits.logistic_path(X, a, PATH[::4]),
        ("LogisticRegression", logistic_path),
        **WEIGHTS,
    ),
    by_rows("fit_aipw", 50, partial(fits.fit_aipw, lam=1), ("scikit-learn", aipw), **WEIGHTS),
    by_rows(
        "CrossFitAIPW",
        50,
        lambda X, a, y: fits.CrossFitAIPW("loo").fit(X, y, treatment=a),
        **WEIGHTS,
    ),
    by_rows("aipw_weights", 50, lambda X, a, y: fits.aipw_weights(X, a, 1), **WEIGHTS),
    by_rows("aipw_weights_path", 50, lambda X, a, y: fits.aipw_weights_path(X, a, PATH), **WEIGHTS),
    Case(
        "fit_gp", "float", process, "rows", 150, 30, 3, ("GaussianProcessRegressor", process_peer)
    ),
    by_rows("fit_gp_continuous", 5, fits.fit_gp_continuous, usual=100, power=3),
    by_rows("fit_spike_slab", 200, fits.fit_spike_slab, usual=400, least=200),
    by_rows(
        "SpikeSlab",
        200,
        lambda X, a, y: fits.SpikeSlab(X, a).attempt("naive", y),
        usual=400,
        least=200,
    ),
    *map(chains, (fits.split_rhat, fits.effective_sample_size)),
]
