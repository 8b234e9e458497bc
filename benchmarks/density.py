"""Densities of general sample-covariance laws, beside rmtool and one eigendecomposition."""

from timing import best_time, report  # isort: skip

import tracemalloc

import numpy as np
from peers import peer_time

import rmt


def density_job(ratio, population):
    x = np.linspace(0, 1.05 * rmt.SampleCovariance(ratio, population).support()[1], 1000)
    return lambda: rmt.SampleCovariance(ratio, population).pdf(x)


def three_eigenvalues():
    for tenths in (1, 5):
        theirs = peer_time(
            "rmtool",
            "import warnings; warnings.simplefilter('ignore')\n"
            "from rmtool import *; from sympy import Rational as R\nx = np.linspace(0.1, 25, 1000)",
            f"Lmz2pdf(AtimesWish(atomLmz([1, 3, 10], [R(1, 3)] * 3), R({tenths}, 10)), x)",
        )
        ours = best_time(density_job(tenths / 10, [1, 3, 10]))
        report(f"1000 points, H = (1, 3, 10), r = {tenths / 10}", ours, "rmtool", theirs, 20)


def many_eigenvalues():
    rng = np.random.default_rng()
    matrix = rng.normal(size=(1000, 1000))
    decomposition = best_time(lambda: np.linalg.eigvalsh(matrix))
    families = {
        "AR(1), r = 0.5": (0.5, lambda p: rmt.ar1(0.5, p)),
        "power law, r = 2": (2, lambda p: rmt.power_law(1, p)),
        "condition 1e12, r = 0.01": (0.01, lambda p: 10 ** rng.uniform(-6, 6, p)),
    }
    for name, (ratio, population) in families.items():
        ours = best_time(density_job(ratio, population(1000)))
        report(f"1000 points, 1000 eigenvalues, {name}", ours, "`eigvalsh`", decomposition, 1)
        job = density_job(ratio, population(10_000))
        tracemalloc.start()
        job()
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        work = f"The same, 10,000 eigenvalues ({megabytes:.0f} MB at peak)"
        report(work, best_time(job), "15 times the above", 15 * ours, 1)


if __name__ == "__main__":
    three_eigenvalues()
    many_eigenvalues()
