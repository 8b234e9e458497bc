"""A risk curve beside the two bias curves, on 1000 penalties."""

from timing import best_time, report  # isort: skip

import numpy as np

import rmt

PENALTIES = np.geomspace(0.01, 100, 1000)
ROWS = 2000


def curves(name, law):
    def biases():
        fresh = law()
        return rmt.naive_bias(fresh, PENALTIES, 1), rmt.zprior_bias(fresh, PENALTIES, 1)

    theirs = best_time(biases, 0.3)
    for estimator in ("naive", "zprior"):
        ours = best_time(lambda e=estimator: rmt.risk(law(), e, ROWS, PENALTIES, 1), 0.3)
        report(f"`risk`, {estimator}, 1000 penalties, {name}", ours, "Bias curves", theirs, 0.1)


if __name__ == "__main__":
    population, sample = rmt.ar1(0.5, 1000), np.random.default_rng().chisquare(3, 1000)
    curves("Σ = I", lambda: rmt.MarchenkoPastur(2))
    curves("AR(1)", lambda: rmt.SampleCovariance(2, population))
    curves("a given spectrum", lambda: rmt.Empirical(sample, ROWS))
