"""Belloni, Chernozhukov and Hansen's double selection, on scikit-learn's lasso."""

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import Lasso

ROUNDS = 3


def residual(columns, response):
    return response - columns @ np.linalg.lstsq(columns, response)[0]


def selected(X, response):
    """The lasso at their plug-in penalty, with loadings that allow for unequal variances."""
    n, p = X.shape
    penalty = 1.1 * ndtri(1 - 0.1 / np.log(n) / (2 * p)) / np.sqrt(n)
    kept = np.argsort(abs(response @ X))[-5:]
    for _ in range(ROUNDS):
        loadings = np.sqrt(residual(X[:, kept], response) ** 2 @ X**2 / n)
        kept = np.flatnonzero(Lasso(penalty, fit_intercept=False).fit(X / loadings, response).coef_)
    return kept


def fit(X, treatment, outcome):
    """The estimate and its 95% interval, from HC1."""
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    treatment, outcome = treatment - treatment.mean(), outcome - outcome.mean()
    controls = X[:, np.union1d(selected(X, treatment), selected(X, outcome))]
    a, y = residual(controls, treatment), residual(controls, outcome)
    estimate, n = a @ y / (a @ a), len(X)
    se = np.linalg.norm(a * (y - estimate * a)) / (a @ a) * np.sqrt(n / (n - controls.shape[1] - 2))
    return estimate, *(estimate + se * ndtri([0.025, 0.975]))
