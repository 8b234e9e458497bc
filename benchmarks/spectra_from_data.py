"""Factors, covariance and signal from a data matrix, beside the linear algebra that they need."""

import timing  # isort: skip

import numpy as np
from peers import peer_python, peer_time

import rmt


def draw(n, p, factors=5, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p)) + rng.normal(size=(n, p))


def gram_and_eigh(X):
    return np.linalg.eigh(X @ X.T if X.shape[1] > len(X) else X.T @ X)


def counting(n, p):
    X = draw(n, p)
    ours = timing.best_time(lambda: rmt.count_factors(X))
    floor = timing.best_time(lambda: gram_and_eigh(X))
    timing.report(f"`count_factors`, {n:,} × {p:,}", ours, "Gram matrix and `eigh`", floor, 1 / 3)


def denoising(n, p):
    X = draw(n, p)
    ours = timing.best_time(lambda: rmt.denoise(X))
    floor = timing.best_time(lambda: np.linalg.svd(X, full_matrices=False))
    timing.report(f"`denoise`, {n:,} × {p:,}", ours, "numpy's `svd`", floor, 1)


def gram_eigh_and_back(X):
    values, axes = gram_and_eigh(X)
    return axes * values @ axes.T


def shrinking(n, p):
    X, work = draw(n, p), f"`shrink_covariance`, {n:,} × {p:,}"
    ours = timing.best_time(lambda: rmt.shrink_covariance(X))
    floor = timing.best_time(lambda: gram_eigh_and_back(X))
    timing.report(work, ours, "Gram matrix, `eigh` and the product back", floor, 1 / 1.3)
    peer_python("nonlinshrink", "numpy")
    setup = f"import nonlinshrink\nrng = np.random.default_rng(0)\nX = rng.normal(size=({n}, 5))"
    setup += f" @ rng.normal(size=(5, {p})) + rng.normal(size=({n}, {p}))"
    theirs = peer_time("nonlinshrink", setup, "nonlinshrink.shrink_cov(X)")
    timing.report(work, ours, "nonlinshrink", theirs, 1)


def estimating():
    law = rmt.Empirical.from_data(draw(200, 100, 0) * np.sqrt(rmt.ar1(0.7, 100)))
    ours = timing.best_time(lambda: rmt.estimate_population(law))
    timing.report("`estimate_population`, 200 × 100", ours, "QuEST, as recorded", 2.0, 100)


if __name__ == "__main__":
    counting(2000, 1000)
    counting(200, 50_000)
    denoising(2000, 1000)
    shrinking(2000, 1000)
    estimating()
