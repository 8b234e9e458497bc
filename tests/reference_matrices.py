"""Experiments that return a symmetric matrix. Each is c times a matrix of order one."""


def goe(xp, rng, N):
    G = rng.standard_normal((N, N))
    return (G + G.T) / xp.sqrt(2 * N)


def wigner(xp, rng, N, c=1):
    return c * goe(xp, rng, N)


def covariance(xp, rng, N, P, s=1, shift=0, c=1):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    return c * (X.T @ X / N + shift * xp.eye(P))


def companion(xp, rng, N, P, c=1):
    X = rng.standard_normal((N, P))
    return c * X @ X.T / N


def wigner_and_wishart(xp, rng, N, P, c=1):
    return c * (goe(xp, rng, P) + covariance(xp, rng, N, P))


def anticommutator(xp, rng, N, c=1):
    A, B = goe(xp, rng, N), goe(xp, rng, N)
    return c * (A @ B + B @ A)


def hat(xp, rng, N, P, lam=0, c=1):
    X = rng.standard_normal((N, P))
    return c * X @ xp.linalg.solve(X.T @ X + N * lam * xp.eye(P), X.T)


def manova(xp, rng, N, M, P, c=1):
    X, Y = rng.standard_normal((N, P)), rng.standard_normal((M, P))
    return c * X @ xp.linalg.solve(X.T @ X + Y.T @ Y, X.T)


def masked_wigner(xp, rng, N, d, mask, c=1):
    return c * (xp.diag(mask) @ goe(xp, rng, N) @ xp.diag(mask) + xp.diag(d))
