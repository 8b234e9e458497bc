"""Marchenko–Pastur and Tracy–Widom beside other packages, construction included."""

from timing import best_time, report  # isort: skip

import subprocess
import sys

import numpy as np
from peers import HERE, peer_time

import rmt

BULK = "x = np.linspace(0.09, 2.9, 10**6)"
SCIKIT_RMT = "from skrmt.ensemble.spectral_law import MarchenkoPasturDistribution"
PEER_QUANTILES = 1000


def marchenko_pastur():
    x, q = np.linspace(0.09, 2.9, 10**6), np.random.default_rng(0).random(10**6)

    ours = best_time(lambda: rmt.MarchenkoPastur(0.5).pdf(x))
    setup = f"from freealg.distributions import MarchenkoPastur; {BULK}"
    theirs = peer_time("freealg", setup, "MarchenkoPastur(0.5).density(x)")
    report("Marchenko–Pastur pdf, 1e6 points", ours, "freealg", theirs, 2)

    ours = best_time(lambda: rmt.MarchenkoPastur(0.5).cdf(x))
    setup = f"{SCIKIT_RMT}; {BULK}; q = np.random.default_rng(0).random({PEER_QUANTILES})"
    theirs = peer_time("scikit-rmt", setup, "MarchenkoPasturDistribution(0.5).cdf(x)")
    report("Marchenko–Pastur cdf, 1e6 points", ours, "scikit-rmt", theirs, 2)

    ours = best_time(lambda: rmt.MarchenkoPastur(0.5).ppf(q))
    theirs = peer_time("scikit-rmt", setup, "MarchenkoPasturDistribution(0.5).ppf(q)")
    baseline = f"scikit-rmt, scaled up from {PEER_QUANTILES} points"
    report(
        "Marchenko–Pastur ppf, 1e6 points", ours, baseline, theirs * len(q) / PEER_QUANTILES, 1000
    )


def first_call(setup, job):
    """Seconds for `job` in a new process, where nothing is cached: the best of five."""
    program = (
        f"import timing, time, numpy as np\n{setup}\n"
        f"start = time.perf_counter()\n{job}\nprint(time.perf_counter() - start)"
    )
    command = [sys.executable, "-c", program]
    return min(float(subprocess.check_output(command, cwd=HERE)) for _ in range(5))


def tracy_widom():
    points = "x = np.linspace(-8, 6, 10**6)"
    for beta in (1, 2, 4):
        job = f"TracyWidom(beta={beta}).cdf(x)"
        ours = first_call(f"from rmt import TracyWidom; {points}", job)
        theirs = peer_time("TracyWidom", f"from TracyWidom import TracyWidom; {points}", job)
        report(
            f"Tracy–Widom cdf, β = {beta}, 1e6 points, first call", ours, "TracyWidom", theirs, 2
        )


if __name__ == "__main__":
    marchenko_pastur()
    tracy_widom()
