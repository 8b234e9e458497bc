"""Experiments whose limits and √N · sd were derived apart from this package."""

import rmt

H = rmt.Profile("P", [1, 3, 10])


def confounded(xp, rng, N, P, eta, s):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    phi = rng.standard_normal(P) / xp.sqrt(N * eta)
    beta = phi + rng.standard_normal(P) / xp.sqrt(N * eta)
    return X, X @ phi + rng.standard_normal(N), X @ beta + rng.standard_normal(N)


def naive(xp, rng, N, P, lam, eta, s):
    X, A, Y = confounded(xp, rng, N, P, eta, s)
    MA = xp.linalg.solve(X @ X.T / N + lam * xp.eye(N), A)
    return (MA @ Y) / (MA @ A)


def zprior(xp, rng, N, P, lam, eta, s):
    X, A, Y = confounded(xp, rng, N, P, eta, s)
    M = lam * xp.linalg.inv(X @ X.T / N + lam * xp.eye(N))
    fitted = A - M @ A
    target = A - fitted * (fitted @ M @ A) / (fitted @ M @ fitted)
    return (target @ M @ Y) / (target @ M @ A)


def cross_fit(xp, rng, N, P, lam, eta, s, fold, K):
    X, A, Y = confounded(xp, rng, N, P, eta, s)
    top = bottom = 0
    for k in range(K):
        held, rest = fold == k, fold != k
        gram = X[rest].T @ X[rest] + N * lam * xp.eye(P)
        a, y = (v[held] - X[held] @ xp.linalg.solve(gram, X[rest].T @ v[rest]) for v in (A, Y))
        top, bottom = top + a @ y, bottom + a @ a
    return top / bottom


def shifted_risk(xp, rng, N, P, lam, s, t, signal, noise):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    beta = rng.standard_normal(P) * xp.sqrt(signal / P)
    y = X @ beta + xp.sqrt(noise) * rng.standard_normal(N)
    error = xp.linalg.solve(X.T @ X + N * lam * xp.eye(P), X.T @ y) - beta
    return error @ (t * error)


def random_features(xp, rng, N, P, M, lam):
    X, W = rng.standard_normal((N, P)), rng.normal(0, P**-0.5, (P, M))
    beta = rng.normal(0, P**-0.5, P)
    F, y = X @ W, X @ beta + rng.normal(0, 0.5, N)
    theta = xp.linalg.solve(F.T @ F + N * lam * xp.eye(M), F.T @ y)
    return xp.linalg.norm(W @ theta - beta) ** 2


def folds(count):
    return {"fold": rmt.Profile("N", range(count)), "K": count}


SHIFT = {"t": rmt.Profile("P", [4, 1, 0.5]), "signal": rmt.Profile("P", [0, 1, 2])}
SHIFT |= {"noise": rmt.Profile("N", [0.2, 1.8]), "s": H}
# A function, its sizes and parameters, its limit, and √N · sd.
REFERENCES = {
    "naive": (
        naive,
        {"N": 1, "P": 2},
        {"lam": 1, "eta": 0.4, "s": H},
        0.9100484658522,
        1.0462743175,
    ),
    "zprior": (
        zprior,
        {"N": 1, "P": 2},
        {"lam": 1, "eta": 0.4, "s": H},
        0.4235723987342,
        5.4250506276,
    ),
    "two folds": (
        cross_fit,
        {"N": 1, "P": 1},
        {"lam": 0.5, "eta": 1, "s": 1} | folds(2),
        1 / 3,
        1.3101709979,
    ),
    "five folds": (
        cross_fit,
        {"N": 1, "P": 0.5},
        {"lam": 0.5, "eta": 1, "s": H} | folds(5),
        0.0904889491341,
        1.3684222282,
    ),
    "shift": (shifted_risk, {"N": 1, "P": 2}, {"lam": 0.3} | SHIFT, 0.7918753252817, 1.2532750372),
    "features": (
        random_features,
        {"N": 1, "P": 0.5, "M": 1.5},
        {"lam": 0.1},
        0.1993579808434,
        0.5123250567,
    ),
}
