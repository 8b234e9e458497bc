"""Seeded studies whose true effect is 1, with no unmeasured confounding.

A design is a function of a generator and the table's shape. Its docstring's first line goes into
verification/audit.md.
"""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import ndtri

EFFECT = 1.0


class Study(NamedTuple):
    X: np.ndarray
    treatment: np.ndarray
    outcome: np.ndarray
    cluster: np.ndarray | None = None


def draw(design, n, p, replicate):
    rng = np.random.default_rng([replicate, n, p, zlib.crc32(design.__name__.encode())])
    return design(rng, n, p)


def study(rng, X, for_treatment, for_outcome, noises=None, cluster=None):
    """The covariates add these two vectors to the treatment and to the outcome."""
    first, second = rng.normal(size=(2, len(X))) if noises is None else noises
    treatment = for_treatment + first
    return Study(X, treatment, EFFECT * treatment + for_outcome + second, cluster)


def confounded(rng, X, signals=None, omega=1, **options):
    """The outcome holds ω times the treatment's signal, and one of its own."""
    shared, own = dense_signals(rng, X) if signals is None else signals
    return study(rng, X, shared, omega * shared + own, **options)


def dense_signals(rng, X):
    return rng.normal(scale=X.shape[1] ** -0.5, size=(2, X.shape[1])) @ X.T


def autoregressive(rng, n, p, rho):
    columns = rng.normal(size=(p, n))
    for j in range(1, p):
        columns[j] = rho * columns[j - 1] + (1 - rho**2) ** 0.5 * columns[j]
    return columns.T


@cache
def autoregressive_covariance(p, rho):
    return toeplitz(rho ** np.arange(p))


@cache
def autoregressive_axes(p, rho):
    """Rows, from the least variance to the greatest."""
    return np.linalg.eigh(autoregressive_covariance(p, rho)).eigenvectors.T


def unit_signals(X, slopes, rho):
    """Each row of slopes, scaled to a signal of variance 1 in autoregressive covariates."""
    variances = np.vecdot(slopes @ autoregressive_covariance(X.shape[1], rho), slopes)
    return slopes @ X.T / np.sqrt(variances)[:, None]


def along_axes(rng, n, p, axes):
    X = autoregressive(rng, n, p, 0.7)
    return confounded(rng, X, unit_signals(X, rng.normal(size=(2, len(axes))) @ axes, 0.7))


@cache
def random_basis(p):
    return np.linalg.qr(np.random.default_rng([p, 1]).normal(size=(p, p))).Q


def decaying(rng, n, p, power):
    """Eigenvalues 1/j. A slope's variance is in proportion to its eigenvalue to this power."""
    eigenvalues = 1 / np.arange(1, p + 1)
    scores = rng.normal(size=(n, p))
    shares = eigenvalues ** (1 + power)
    signals = rng.normal(scale=np.sqrt(shares / shares.sum()), size=(2, p)) @ scores.T
    return confounded(rng, (scores * np.sqrt(eigenvalues)) @ random_basis(p), signals)


def own(rng, n, p):
    """The prior's own model: Σ = I, dense random slopes, ω = 1."""
    return confounded(rng, rng.normal(size=(n, p)))


def own_unconfounded(rng, n, p):
    """The same with ω = 0."""
    return confounded(rng, rng.normal(size=(n, p)), omega=0)


def own_reversed(rng, n, p):
    """The same with ω = −2."""
    return confounded(rng, rng.normal(size=(n, p)), omega=-2)


def own_ar(rng, n, p):
    """The prior's own model on AR(0.7) covariates."""
    return confounded(rng, autoregressive(rng, n, p, 0.7))


def own_decay(rng, n, p):
    """The prior's own model on eigenvalues 1/j in a random basis."""
    return decaying(rng, n, p, 0)


def fixed(rng, n, p):
    """One draw of dense slopes for all replicates, on AR(0.5) covariates."""
    X, slopes = autoregressive(rng, n, p, 0.5), np.random.default_rng([p, 2]).normal(size=(2, p))
    return confounded(rng, X, unit_signals(X, slopes, 0.5))


def unequal_noise(rng, n, p):
    """A tenth of the rows are treated, and their noise has three times the standard deviation."""
    X = rng.normal(size=(n, p))
    signals = dense_signals(rng, X)
    treatment = np.zeros(n)
    treatment[np.argsort(signals[0] + rng.normal(size=n))[-n // 10 :]] = 1
    noise = rng.normal(scale=1 + 2 * treatment)
    return Study(X, treatment, EFFECT * treatment + signals.mean(axis=0) + noise)


def heavy_tails(rng, n, p):
    """Rows from a multivariate t₅, and t₃ noises."""
    X = rng.normal(size=(n, p)) / np.sqrt(rng.chisquare(5, size=(n, 1)) / 3)
    return confounded(rng, X, noises=rng.standard_t(3, size=(2, n)) / 3**0.5)


def clustered(rng, n, p):
    """Labelled clusters of ten, with a correlation of 0.4 in the covariates and both noises."""
    cluster = np.repeat(np.arange(n // 10), 10)
    between, within = rng.normal(size=(n // 10, p + 2)), rng.normal(size=(n, p + 2))
    columns = 0.4**0.5 * between[cluster] + 0.6**0.5 * within
    return confounded(rng, columns[:, :p], noises=columns[:, p:].T, cluster=cluster)


def sparse(rng, n, p):
    """Belloni, Chernozhukov and Hansen's slopes 1/j² in both equations, on AR(0.5) covariates."""
    X = autoregressive(rng, n, p, 0.5)
    (signal,) = 2 * unit_signals(X, np.arange(1.0, p + 1)[None] ** -2, 0.5)
    return study(rng, X, signal, signal)


def dominant(rng, n, p):
    """One column confounds, beside dense signals that do not."""
    X = rng.normal(size=(n, p))
    return study(rng, X, *(np.outer([1, 2], X[:, 0]) + 0.7 * dense_signals(rng, X)))


def factors(rng, n, p):
    """Three factors in white noise confound, through their expectation given the covariates."""
    loadings = rng.normal(scale=3**-0.5, size=(3, p))
    X = rng.normal(size=(n, 3)) @ loadings + rng.normal(size=(n, p))
    expected = np.linalg.solve(np.eye(3) + loadings @ loadings.T, loadings @ X.T)
    confounder = expected.sum(axis=0) / 3**0.5
    return study(rng, X, *(np.outer([1, 2], confounder) + dense_signals(rng, X) / 2))


def top(rng, n, p):
    """Both signals lie on the top tenth of the eigenvectors of an AR(0.7) covariance."""
    return along_axes(rng, n, p, autoregressive_axes(p, 0.7)[round(0.9 * p) :])


def bottom(rng, n, p):
    """Both signals lie on the bottom half of them."""
    return along_axes(rng, n, p, autoregressive_axes(p, 0.7)[: p // 2])


def flat(rng, n, p):
    """Eigenvalues 1/j, and every direction carries the same share of the signal."""
    return decaying(rng, n, p, -1)


def steep(rng, n, p):
    """Eigenvalues 1/j, and slopes that shrink with them."""
    return decaying(rng, n, p, 1)


def logistic_arm(rng, index):
    return (rng.logistic(size=len(index)) < index).astype(float)


def dummies(rng, n, p):
    """Independent dummies that are 10% to 50% ones, a binary treatment, and lognormal noise."""
    shares = rng.uniform(0.1, 0.5, p)
    X = (rng.random((n, p)) < shares).astype(float)
    shared, rest = dense_signals(rng, (X - shares) / np.sqrt(shares * (1 - shares)))
    treatment = logistic_arm(rng, shared)
    return Study(
        X, treatment, EFFECT * treatment + shared + rest + rng.lognormal(sigma=0.8, size=n)
    )


def binary_outcome(rng, n, p):
    """A binary treatment raises by 0.2 the chance of an event, which counts 5."""
    X = rng.normal(size=(n, p))
    shared, rest = dense_signals(rng, X)
    treatment = logistic_arm(rng, 1.5 * shared)
    chance = np.clip(0.4 + 0.12 * shared + 0.05 * rest, 0, 0.8) + EFFECT * treatment / 5
    return Study(X, treatment, 5.0 * (rng.random(n) < chance))


def varying_effect(rng, n, p):
    """Each row has its own effect, of mean 1 and variance 1, and the dose has skewed noise."""
    X = rng.normal(size=(n, p))
    shared, rest = dense_signals(rng, X)
    treatment = shared + (rng.gamma(4, size=n) - 4) / 2
    return Study(
        X, treatment, rng.normal(EFFECT, size=n) * treatment + shared + rest + rng.normal(size=n)
    )


def middling(rng, n, p):
    """Ten independent columns confound equally, each too weakly to stand out at N = 200."""
    X = rng.normal(size=(n, p))
    signal = 0.25 * X[:, :10].sum(axis=1)
    return study(rng, X, signal, 1.5 * signal)


def panel(rng, n, p):
    """Labelled clusters of unequal size, AR(0.7) noises, and a treatment mostly between them."""
    count = n // 8
    cluster = np.sort(rng.choice(count, n, p=rng.dirichlet(np.full(count, 3))))
    noises = rng.normal(size=(n, 2))
    for row in np.flatnonzero(np.diff(cluster) == 0) + 1:
        noises[row] = 0.7 * noises[row - 1] + 0.51**0.5 * noises[row]
    noises[:, 0] = noises[:, 0] / 2 + rng.normal(size=count)[cluster]
    return confounded(rng, rng.normal(size=(n, p)), noises=noises.T, cluster=cluster)


def fading_factors(rng, n, p):
    """Six factors in white noise, each half as strong as the last, in any units. All confound."""
    loadings = rng.normal(size=(6, p)) * 0.5 ** (np.arange(6)[:, None] / 2)
    X = rng.normal(size=(n, 6)) @ loadings + rng.normal(size=(n, p))
    expected = np.linalg.solve(np.eye(6) + loadings @ loadings.T, loadings @ X.T)
    confounder = expected.sum(axis=0) / 6**0.5
    return study(rng, X * rng.lognormal(size=p), confounder, -confounder)


def genotypes(rng, n, p):
    """Allele counts that are linked in blocks of ten. A twentieth of them carry each signal."""
    thresholds = ndtri(rng.uniform(0.15, 0.5, p))
    blocks = rng.normal(size=(2, n, p // 10)).repeat(10, axis=2)
    X = (0.8 * blocks + 0.6 * rng.normal(size=(2, n, p)) < thresholds).sum(axis=0).astype(float)
    causal = X[:, rng.choice(p, max(p // 20, 2), replace=False)]
    return confounded(rng, X, dense_signals(rng, (causal - causal.mean(axis=0)) / 0.65))


# The method was designed with these in view.
KNOWN = [own, own_unconfounded, own_reversed, own_ar, own_decay, fixed, unequal_noise, heavy_tails]
KNOWN += [clustered, sparse, dominant, factors, top, bottom, flat, steep]
# These were written after it.
HELD_OUT = [dummies, binary_outcome, varying_effect, middling, panel, fading_factors, genotypes]
