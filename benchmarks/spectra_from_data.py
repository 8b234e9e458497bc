"""Factors, covariance and signal from a data matrix, beside the linear algebra that they need."""

import timing  # isort: skip

import numpy as np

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


if __name__ == "__main__":
    counting(2000, 1000)
    counting(200, 50_000)
    denoising(2000, 1000)
