"""Experiments as people write them, against the same functions run on numpy."""

import numpy as np
import pytest
from replicates import agrees, replicates

import rmt

PROFILES = {"s": rmt.Profile("P", [1, 3], [3, 1]), "fold": rmt.Profile("N", [0, 1, 2])}
SPELLINGS = []


def spelling(function):
    def experiment(xp, rng, N, P, s, fold):
        X = rng.standard_normal((N, P)) * xp.sqrt(s)
        beta = rng.standard_normal(P) / xp.sqrt(P)
        y = X @ beta + rng.standard_normal(N)
        R = xp.linalg.inv(X.T @ X + N * xp.eye(P))
        given = locals()
        code = function.__code__
        return function(*(given[name] for name in code.co_varnames[: code.co_argcount]))

    SPELLINGS.append(pytest.param(experiment, id=function.__name__))


@spelling
def two_regressors(xp, rng, N, X, y, R):
    A = y + rng.standard_normal(N)
    H = X @ R @ X.T
    W, M = xp.column_stack([A, H @ A]), xp.eye(N) - H
    a, b = xp.linalg.solve(W.T @ M @ W, W.T @ M @ y)
    both = xp.linalg.solve(xp.eye(N) + H, xp.stack([A, y], axis=1))
    return {
        "a": a,
        "b": b,
        "lstsq": xp.linalg.lstsq(W, y, rcond=None)[0][0],
        "sides": both[:, 0] @ both[:, -1] / N,
        "det": xp.linalg.det(W.T @ W / N),
        "correlation": xp.corrcoef(A, y)[0, 1],
        "constants": xp.mean((W @ np.array([1.0, -2.0])) ** 2),
    }


@spelling
def small_arrays(xp, rng, N, y):
    errors = rng.multivariate_normal([0, 1], [[1, 0.5], [0.5, 2]], N)
    u, v = (rng.standard_normal((N, 2)) @ xp.array([[1, 1], [0, 2]])).T
    column = rng.standard_normal((N, 1)) + y.reshape(-1, 1)
    table = xp.zeros((2, 2))
    table[0, 1], table[1] = y @ y / N, [1, 2]
    return {
        "covariance": xp.cov(errors.T)[0, 1],
        "mean": errors.mean(axis=0)[1],
        "mixed": xp.mean(u * v),
        "column": (column.T @ column).item() / N,
        "ravel": column.ravel() @ y / N,
        "table": xp.linalg.inv(table)[0, 0],
        "largest": xp.array([y.var(), 1]).max(),
    }


@spelling
def centring(xp, N, P, X, y, s):
    shifted = X + s / xp.sqrt(P)
    C = shifted - shifted.mean(axis=0)
    fit = xp.linalg.solve(C.T @ C + N * xp.eye(P), C.T @ (y + 3))
    standardised = (X - X.mean(0, keepdims=True)) / X.std(axis=0)
    J = xp.eye(N) - xp.ones((N, N)) / N
    return {
        "fit": fit @ fit,
        "standardised": (standardised**2).mean(),
        "projection": (y + 3) @ J @ (y + 3) / N,
        "cov": xp.trace(xp.linalg.inv(xp.cov(X, rowvar=False) + xp.eye(P))) / P,
    }


@spelling
def spike(xp, N, P, X, beta):
    S = X.T @ X / N + 2 * xp.outer(beta, beta) + xp.eye(P)
    return {"form": beta @ xp.linalg.solve(S, beta), "logdet": xp.linalg.slogdet(S)[1] / P}


@spelling
def treatment_and_intercept(xp, rng, N, P, X, y):
    A = y / 2 + rng.standard_normal(N)
    W = xp.column_stack([xp.ones(N), A, X])
    fit = xp.linalg.solve(W.T @ W + N * xp.eye(P + 2), W.T @ (y + 1))
    penalty = xp.diag(xp.concatenate([[0, 0], xp.ones(P)]))
    free = xp.linalg.inv(W.T @ W + N * penalty) @ W.T @ (y + 1)
    D = xp.eye(P + 2)
    D[1, 1] = 0
    return {
        "intercept": fit[0],
        "effect": fit[1],
        "rest": fit[2:] @ fit[2:],
        "free": free[1],
        "assigned": xp.linalg.solve(W.T @ W + N * D, W.T @ y)[1],
        "ols": xp.linalg.lstsq(W, y, rcond=None)[0][1],
    }


@spelling
def independent_blocks(xp, rng, N, P, X, y):
    W = xp.hstack([X, rng.standard_normal((N, N // 4))])
    fit = xp.linalg.solve(W.T @ W + N * xp.eye(W.shape[1]), W.T @ y)
    tall = xp.vstack([X, 2 * rng.standard_normal((P, P))])
    treated = xp.concatenate([xp.ones(N // 3), xp.zeros(N - N // 3)])
    return {
        "first": fit[:P] @ fit[:P],
        "tall": xp.trace(xp.linalg.inv(tall.T @ tall)),
        "treated": xp.mean(treated * y * y),
    }


@spelling
def entrywise_sums(xp, N, P, X, y, R, s):
    H = X @ R @ X.T
    return {
        "frobenius": (H**2).sum() / N,
        "pair": xp.sum(R * (X.T @ X)) / N,
        "leverage": xp.mean(((X @ R) * X).sum(axis=1)),
        "einsum": xp.einsum("ij,jk,ik->i", X, R, X).mean(),
        "form": xp.einsum("i,ij,j", y, H, y) / N,
        "trace": xp.einsum("ii", H) / N,
        "vdot": xp.vdot(X, X * s) / N / P,
        "rows": xp.linalg.norm(X, axis=1).mean() / xp.sqrt(P),
        "leave one out": xp.mean(((y - H @ y) / (1 - xp.diag(H))) ** 2),
        "ddof": xp.var(y, ddof=P),
    }


@spelling
def roots_and_extremes(xp, rng, N, P, s):
    Sigma = xp.diag(s / s.max())
    X = rng.standard_normal((N, P)) @ xp.linalg.cholesky(Sigma).T @ xp.sqrt(Sigma)
    Z = rng.multivariate_normal(xp.zeros(P), Sigma, size=N)
    return {"roots": (X**2).mean(), "drawn": (Z**2).mean(), "least": (-2 * s).min()}


@spelling
def descents(xp, N, P, X, y):
    b, G = xp.zeros(P), X.T @ X / N + xp.eye(P)
    for _ in range(4):
        b -= 0.2 * X.T @ (X @ b - y) / N
    x, r = xp.zeros(P), X.T @ y / N
    p = r.copy()
    for _ in range(2):
        step, before = r @ r / (p @ G @ p), r @ r
        x += step * p
        r -= step * G @ p
        p = r + r @ r / before * p
    return {"gradient": b @ b, "conjugate": x @ x}


@spelling
def filling_in_folds(xp, N, P, X, y, fold):
    fitted = xp.empty(N)
    for k in range(3):
        held = fold == k
        gram = X[~held].T @ X[~held] + N * xp.eye(P)
        fitted[held] = X[held] @ xp.linalg.solve(gram, X[~held].T @ y[~held])
    return {"error": xp.mean((y - fitted) ** 2)}


@spelling
def shared_entries(xp, N, P, X, y, s):
    same, part, kept, turned = y, y[: N // 2], y.copy(), X.T
    same *= 2
    part += 3
    y[N // 2 :] *= 2
    turned *= 2
    X[: N // 3] = 0
    weights = xp.ones(P)
    weights[s > 2] = 5
    return {
        "whole": y @ y / N,
        "part": part @ part / N,
        "copy": kept @ kept / N,
        "matrix": (turned**2).mean(),
        "weights": weights @ s / P,
    }


@spelling
def masks(xp, y, fold):
    a, b = fold < 2, fold > 0
    return {
        "or": (a + b).mean(),
        "count": (1 * a + b).mean(),
        "xor": xp.mean(y[a ^ b] ** 2),
        "logical": xp.logical_and(fold, 2).mean(),
        "whole": (fold * 0.7).astype("int64").mean(),
        "summed": sum([a, b]).mean(),
    }


@pytest.mark.parametrize("function", SPELLINGS)
def test_the_limit_is_what_numpy_gives(function):
    experiment = rmt.Experiment(function, {"N": 1, "P": 0.5}, **PROFILES)
    limits, found = experiment.limit(), replicates(experiment, 120, 40)
    wrong = {k: (limits[k], x.mean()) for k, x in found.items() if not agrees(x, limits[k], 120)}
    assert not wrong
    assert not all(agrees(x, 1.3 * limits[k], 120) for k, x in found.items())
