"""How often `count_factors` is right, by kind of data: the table in docs/spectra-from-data.md."""

import timing  # noqa: F401  # isort: skip

import sys
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter

import rmt


def signal(rng, n, p, k):
    return rng.normal(size=(n, k)) @ rng.normal(size=(k, p))


def white(rng, n, p, k=0, sd=1):
    return signal(rng, n, p, k) + sd * rng.normal(size=(n, p))


def autoregressive(rng, n, p, rho):
    return lfilter([(1 - rho**2) ** 0.5], [1, -rho], rng.normal(size=(n, p + 50)))[:, 50:]


def garch(rng, n):
    variances = np.ones(n)
    for t, shock in enumerate(rng.normal(size=n - 1)):
        variances[t + 1] = 0.02 + (0.1 * shock**2 + 0.88) * variances[t]
    return variances[:, None] ** 0.5


def student(rng, n):
    return (4 / rng.chisquare(4, (n, 1))) ** 0.5


def genotypes(rng, n=150, p=3000, block=20, fst=0.05):
    """Each marker copies its block's first with probability 0.9."""
    ancestral = rng.uniform(0.2, 0.8, p // block)
    shares = rng.beta(
        *np.outer([1, -1], ancestral) * (1 / fst - 1) + [[0], [1 / fst - 1]], (3, p // block)
    )
    shares = shares[np.arange(n) % 3]
    first = np.repeat(rng.binomial(2, shares), block, axis=1)
    return np.where(rng.random((n, p)) < 0.9, first, rng.binomial(2, np.repeat(shares, block, 1)))


def power_law(rng, n, p):
    rotation = np.linalg.qr(rng.normal(size=(p, p)))[0]
    return rng.normal(size=(n, p)) / np.arange(1, p + 1) ** 0.5 @ rotation


def weak(rng, n, p, times):
    """One factor, at `times` the least strength that leaves the bulk."""
    direction = rng.normal(size=p)
    direction *= (times * (p / n) ** 0.5) ** 0.5 / np.linalg.norm(direction)
    return white(rng, n, p) + np.outer(rng.normal(size=n), direction)


def counts_of_groups(rng, n=300, p=600):
    """Depth varies, so centring leaves all four profiles in the means."""
    profiles = np.exp(rng.normal(1, 0.7, p) + 0.3 * rng.normal(size=(4, p)))
    return rng.poisson(profiles[np.arange(n) % 4] * rng.lognormal(0, 0.3, (n, 1)))


def panel(rng, n=250, p=120):
    noise = lfilter([1], [1, -0.3], autoregressive(rng, n, p, 0.3), axis=0)
    return 0.5 * signal(rng, n, p, 3) + noise * rng.uniform(0.5, 2, p)


def ratings(rng, n=400, p=40):
    latent = rng.normal(size=(n, 4))[:, np.arange(p) % 4] * rng.uniform(0.5, 1.2, p)
    return np.digitize(latent + white(rng, n, p) + rng.normal(0, 0.5, p), [-1.5, -0.5, 0.5, 1.5])


NO_FACTOR = (0, None)
KINDS = {
    "Five factors, any units, 500 × 100": (
        (5,),
        lambda r: white(r, 500, 100, 5) * 10 ** r.uniform(-8, 8, 100),
    ),
    "`LatentFactor`, noise SD 0.05, 200 × 100": ((5,), lambda r: white(r, 200, 100, 5, 0.05)),
    "The same, 100 × 400": ((5,), lambda r: white(r, 100, 400, 5, 0.05)),
    "Two factors, 300 × 12": ((2,), lambda r: white(r, 300, 12, 2)),
    "GARCH rows, 1000 × 100": ((3,), lambda r: white(r, 1000, 100, 3) * garch(r, 1000)),
    "t₄ rows, 1000 × 100": ((3,), lambda r: white(r, 1000, 100, 3) * student(r, 1000)),
    "Linked genotypes, 150 × 3000": ((2,), genotypes),
    "Four factors and AR(0.5) noise, 400 × 200": (
        (4,),
        lambda r: signal(r, 400, 200, 4) + autoregressive(r, 400, 200, 0.5),
    ),
    "White noise, 200 × 100": ((0,), lambda r: white(r, 200, 100)),
    "White noise, 50 × 500": ((0,), lambda r: white(r, 50, 500)),
    "Skewed noise, 2000 × 10": ((0,), lambda r: r.exponential(size=(2000, 10))),
    "Noise with t₄ rows, 300 × 100": ((0,), lambda r: white(r, 300, 100) * student(r, 300)),
    "AR(0.5) noise, 200 × 100": (NO_FACTOR, lambda r: autoregressive(r, 200, 100, 0.5)),
    "AR(0.9) noise, 200 × 100": (NO_FACTOR, lambda r: autoregressive(r, 200, 100, 0.9)),
    "A power law, 200 × 100": (NO_FACTOR, lambda r: power_law(r, 200, 100)),
    "Poisson counts of unequal depth, four groups, 300 × 600": ((4,), counts_of_groups),
    "Three factors, noise AR(0.3) down rows and across columns, 250 × 120": ((3,), panel),
    # These were written after the rule was fixed, and played no part in it.
    "Five-point ratings, four factors, 400 × 40": ((4,), ratings),
    "Twenty factors, t₅ entries, 200 × 300": (
        (20,),
        lambda r: signal(r, 200, 300, 20) + r.standard_t(5, (200, 300)),
    ),
}


NOISES = {
    "Gaussian": white,
    "t₃ entries": lambda r, n, p: r.standard_t(3, (n, p)),
    "Log-normal entries": lambda r, n, p: r.lognormal(size=(n, p)),
    "t₄ rows": lambda r, n, p: white(r, n, p) * student(r, n),
    "AR(0.1) across columns": lambda r, n, p: autoregressive(r, n, p, 0.1),
    "AR(0.1) down rows": lambda r, n, p: autoregressive(r, p, n, 0.1).T,
    "AR(0.1), columns shuffled": lambda r, n, p: r.permutation(autoregressive(r, n, p, 0.1), 1),
}


@cache
def critical_value(n, p):
    return rmt.largest_eigenvalue(rmt.MarchenkoPastur(p / n), n).isf(0.01)


def tracy_widom_finds(X):
    """The plain test at 1%, which is told that all columns have one variance."""
    n, p = len(X) - 1, X.shape[1]
    values = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    return values[0] / values.sum() * p > critical_value(n, p)


if __name__ == "__main__":
    reps = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, (right, draw) in KINDS.items():
        draws = (draw(np.random.default_rng([1, rep])) for rep in range(reps))
        counts = Counter(rmt.count_factors(X).count for X in draws)
        share = sum(counts[k] for k in right) / reps
        print(
            f"| {name} | {' or '.join(map(str, right))} | {share:.1%} |", dict(counts), flush=True
        )
    for name, draw in NOISES.items():
        rng, shares = np.random.default_rng(3), []
        for shape in ((40, 200), (150, 50)):
            found = [bool(rmt.count_factors(draw(rng, *shape)).count) for _ in range(25 * reps)]
            shares.append(np.mean(found))
        print(f"| {name} | {shares[0]:.1%} | {shares[1]:.1%} |", flush=True)
    for (n, p), times in product(((200, 100), (60, 300)), (1.5, 2)):
        found = []
        for rep in range(10 * reps):
            X = weak(np.random.default_rng([2, rep]), n, p, times)
            found.append((bool(rmt.count_factors(X).count), tracy_widom_finds(X)))
        ours, plain = np.mean(found, axis=0)
        print(f"| {n} × {p} | {times} | {ours:.1%} | {plain:.1%} |", flush=True)
