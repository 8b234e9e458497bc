"""The mean squared error of `denoise`, over that of truncation at the true rank.

    python benchmarks/denoising_accuracy.py [KIND ...]

Each cell is a ratio of means over the same draws, with its standard error.
The settings are our own.
"""

import sys

import numpy as np

import rmt

# Rows, columns and draws.
SIZES = [(10, 5, 400), (20, 12, 200), (60, 40, 40), (300, 20, 30), (30, 300, 20), (400, 200, 6)]
# In units of the least strength that can be detected in white noise of the same mean variance.
STRENGTHS = {"weak": [1.5, 1.2], "moderate": [4, 3], "strong": [30, 20]}


def autoregressive(Z, correlation):
    for j in range(1, Z.shape[1]):
        Z[:, j] = correlation * Z[:, j - 1] + np.sqrt(1 - correlation**2) * Z[:, j]
    return Z


def blocks(Z, rng, size=4):
    return Z + rng.normal(size=Z.shape)[:, np.arange(Z.shape[1]) // size]


def rotated(Z, rng):
    """Variances from 1 to 10, along random axes."""
    p = Z.shape[1]
    return Z * np.linspace(1, 10, p) ** 0.5 @ np.linalg.qr(rng.normal(size=(p, p)))[0]


# Each turns white noise Z into its kind. The method was developed on these.
DEVELOPMENT = {
    "white": lambda Z, rng: Z,
    "unequal columns": lambda Z, rng: Z * np.exp(rng.uniform(-1, 1, Z.shape[1])),
    "unequal rows": lambda Z, rng: Z * np.sqrt(4 / rng.chisquare(4, (len(Z), 1))),
    "t(4)": lambda Z, rng: rng.standard_t(4, Z.shape),
    "AR(0.5)": lambda Z, rng: autoregressive(Z, 0.5),
    "AR(0.8)": lambda Z, rng: autoregressive(Z, 0.8),
    "blocks of 4": blocks,
    "duplicated columns": lambda Z, rng: Z,
    "shuffled AR(0.8)": lambda Z, rng: rng.permutation(autoregressive(Z, 0.8), axis=1),
    "shuffled blocks of 4": lambda Z, rng: rng.permutation(blocks(Z, rng), axis=1),
}
# These were written after the method was fixed.
HELD_OUT = {
    "AR(0.7) down rows": lambda Z, rng: autoregressive(Z.T, 0.7).T,
    "AR(0.5) both ways": lambda Z, rng: autoregressive(autoregressive(Z, 0.5).T, 0.5).T,
    "moving average": lambda Z, rng: Z + np.roll(Z, 1, axis=1) + np.roll(Z, 2, axis=1),
    "AR(−0.6), unequal": lambda Z, rng: autoregressive(Z, -0.6) * rng.uniform(0.5, 2, Z.shape[1]),
    "skewed": lambda Z, rng: rng.exponential(size=Z.shape) - 1,
    "1% outliers": lambda Z, rng: Z * np.where(rng.random(Z.shape) < 0.01, 8, 1),
    "variance by cell": lambda Z, rng: Z * np.exp(rng.normal(scale=0.5, size=Z.shape)),
    "rotated spectrum": rotated,
}
KINDS = DEVELOPMENT | HELD_OUT


def draw(kind, strengths, n, p, rng):
    left, right = (np.linalg.qr(rng.normal(size=(m, len(strengths))))[0] for m in (n, p))
    signal = left * strengths @ right.T * (n * p) ** 0.25
    noise = KINDS[kind](rng.normal(size=(n, p)), rng)
    X = signal + noise / noise.std()
    if kind == "duplicated columns":
        for matrix in (X, signal):
            matrix[:, -(p // 4) :] = matrix[:, : p // 4]
    return X, signal


def truncated(X, rank):
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return U[:, :rank] * s[:rank] @ Vt[:rank] + X.mean(axis=0)


def error_ratio(kind, strengths, n, p, draws, seed=0):
    rng, errors = np.random.default_rng([seed, n, p]), []
    for _ in range(draws):
        X, signal = draw(kind, strengths, n, p, rng)
        estimates = rmt.denoise(X), truncated(X, len(strengths))
        errors.append([np.sum((Y - signal) ** 2) for Y in estimates])
    ours, theirs = np.transpose(errors)
    ratio = ours.sum() / theirs.sum()
    return ratio, np.std(ours - ratio * theirs, ddof=1) / np.sqrt(draws) / theirs.mean()


def main(kinds):
    print("| Noise | Signal |", " | ".join(f"{n} × {p}" for n, p, _ in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    for kind in kinds:
        for name, strengths in STRENGTHS.items():
            cells = ("{:.3f} ± {:.3f}".format(*error_ratio(kind, strengths, *s)) for s in SIZES)
            print(f"| {kind} | {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or KINDS)
