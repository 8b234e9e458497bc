"""Exact moments, polynomials and a free sum, beside rmtool. Every run clears sympy's cache."""

from timing import best_time, report  # isort: skip

import numpy as np
import sympy
from peers import peer_time
from sympy.core.cache import clear_cache

import rmt

SETUP = """
import warnings; warnings.simplefilter('ignore')
from rmtool import *
from sympy import Rational as R, Symbol
from sympy.core.cache import clear_cache
r, x = Symbol('r'), np.linspace(-2, 5, 1000)
law = lambda n, r: AtimesWish(atomLmz(list(range(1, n + 1)), [R(1, n)] * n), r)
"""
r, half = sympy.Symbol("r", positive=True), sympy.Rational(1, 2)


def law(atoms, ratio):
    return rmt.SampleCovariance(ratio, list(range(1, atoms + 1)))


def compare(work, ours, baseline, theirs, goal):
    seconds = peer_time("rmtool", SETUP, f"(clear_cache(), {theirs})")
    report(work, best_time(lambda: (clear_cache(), ours())), baseline, seconds, goal)


def one_by_one(law):
    return [law.moment(k) for k in range(1, 11)]


def density():
    x = np.linspace(-2, 5, 1000)
    return rmt.free_sum(rmt.Wigner(), rmt.MarchenkoPastur(0.5)).pdf(x)


if __name__ == "__main__":
    compare(
        "Wigner ⊞ Wishart, 1000 points",
        density,
        "rmtool",
        "Lmz2pdf(AplusB(wignerpol(), wishartpol(R(1, 2))), x)",
        2,
    )
    compare(
        "Polynomial, 20 atoms", lambda: law(20, half).polynomial(), "rmtool", "law(20, R(1, 2))", 10
    )
    compare(
        "30 moments, 5 atoms",
        lambda: law(5, r).moments(30),
        "rmtool, 10 moments, 2 atoms",
        "Lmz2MomS(law(2, r), 10)",
        1,
    )
    compare(
        "10 moments, 3 atoms",
        lambda: law(3, r).moments(10),
        "rmtool",
        "Lmz2MomS(law(3, r), 10)",
        50,
    )
    compare(
        "10 calls of moment(k), 3 atoms",
        lambda: one_by_one(law(3, r)),
        "rmtool",
        "Lmz2MomS(law(3, r), 10)",
        500,
    )
