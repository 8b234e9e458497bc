"""Bias curves and the transform, beside a root-finding loop and freealg."""

from timing import best_time, report  # isort: skip

import numpy as np
from peers import peer_time
from scipy.optimize import brentq
from scipy.stats import norm

import rmt


def brentq_curve(ratio, population, penalties, eta):
    def excess(v, lam):
        return lam * v + ratio * np.mean(population * v / (1 + population * v)) - 1

    v = np.array([brentq(excess, 0, 1 / lam, args=(lam,), xtol=1e-300) for lam in penalties])
    return (1 - penalties * v) / (1 - (penalties - eta) * v)


def curves():
    lags = np.arange(1000)
    populations = {
        "AR(1)": np.linalg.eigvalsh(0.5 ** abs(lags[:, None] - lags)),
        "condition 1e12": 10 ** np.random.default_rng().uniform(-6, 6, 1000),
    }
    penalties = np.geomspace(1e-3, 1e3, 10_000)
    for name, population in populations.items():
        loop = best_time(lambda p=population: brentq_curve(2, p, penalties, 1))
        for bias in (rmt.naive_bias, rmt.zprior_bias):
            ours = best_time(
                lambda f=bias, p=population: f(rmt.SampleCovariance(2, p), penalties, 1)
            )
            work = f"`{bias.__name__}`, 10,000 penalties, 1000 eigenvalues, {name}"
            report(work, ours, "`brentq` loop", loop, 50)


def transform():
    z = -np.geomspace(1e-12, 1e12, 10**6)
    ours = best_time(lambda: rmt.MarchenkoPastur(0.5).stieltjes(z))
    theirs = peer_time(
        "freealg",
        "from freealg.distributions import MarchenkoPastur; z = -np.geomspace(1e-12, 1e12, 10**6)",
        "MarchenkoPastur(0.5).stieltjes(z, alt_branch=False)",
    )
    report("Marchenko–Pastur transform, 1e6 real points", ours, "freealg", theirs, 4)


def scalars():
    law = rmt.MarchenkoPastur(2)
    theirs = best_time(lambda: norm.cdf(0.3), 0.2)
    for bias in (rmt.naive_bias, rmt.zprior_bias):
        ours = best_time(lambda f=bias: f(law, 0.7, 0.4), 0.2)
        report(f"`{bias.__name__}`, one Marchenko–Pastur value", ours, "`norm.cdf(0.3)`", theirs, 1)


if __name__ == "__main__":
    curves()
    transform()
    scalars()
