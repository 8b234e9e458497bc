"""Cross-fit AIPW beside the same six splits on scikit-learn, and the variance formula."""

from timing import best_time, report  # isort: skip

from functools import partial
from itertools import permutations

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import rmt
from rmt.estimators import fit_aipw

N, P = 10_000, 700
ACCURACY = 1e-6


def draw(seed=0):
    """Unit-variance covariates, with γ = 1."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((N, P))
    treated = rng.random(N) < expit((P / N) ** 0.5 * X[:, 0])
    return X, treated, X[:, 0] + treated + rng.standard_normal(N)


def on_scikit_learn(X, treated, y, fold, lam, solver, tol):
    """Each model is fitted once a fold."""
    parts = [(X[fold == k], treated[fold == k], y[fold == k]) for k in range(3)]
    settings = {"C": 1 / lam if lam else 1e30, "solver": solver, "tol": tol, "max_iter": 1000}
    logistic = [LogisticRegression(**settings).fit(x, a) for x, a, _ in parts]
    linear = [[LinearRegression().fit(x[arm], v[arm]) for arm in (~a, a)] for x, a, v in parts]
    splits = []
    for i, j, k in permutations(range(3)):
        x, a, v = parts[k]
        e, (m0, m1) = logistic[i].predict_proba(x)[:, 1], (fit.predict(x) for fit in linear[j])
        splits.append(np.mean(m1 - m0 + a * (v - m1) / e - ~a * (v - m0) / (1 - e)))
    return np.array(splits)


def against_scikit_learn(lam):
    """Each solver gets the loosest tolerance at which every split agrees to `ACCURACY`."""
    data, times = draw(), {}
    fit = fit_aipw(*data, lam)
    for solver in ("lbfgs", "newton-cg", "newton-cholesky"):
        for tol in (1e-6, 1e-7, 1e-8, 1e-10):
            job = partial(on_scikit_learn, *data, fit.fold, lam, solver, tol)
            if abs(job() - fit.splits).max() < ACCURACY:
                times[solver] = best_time(job)
                break
    solver, ours = min(times, key=times.get), best_time(lambda: fit_aipw(*data, lam), 2)
    work = f"`fit_aipw`, {N:,} × {P}, lam = {lam}"
    report(work, ours, f"scikit-learn with `{solver}`", times[solver], 2)


def formula_against_a_replicate():
    ours = best_time(lambda: rmt.aipw_variance(P / N, 1))
    replicate = best_time(lambda: fit_aipw(*draw(), intercept=False))
    report("`aipw_variance(0.07, 1)`", ours, "one replicate, drawn and fitted", replicate, 100)


if __name__ == "__main__":
    for lam in (0, 1000):
        against_scikit_learn(lam)
    formula_against_a_replicate()
