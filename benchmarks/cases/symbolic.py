"""Exact moments, polynomials, formulas and series. Every job starts from an empty sympy cache."""

import sympy

import rmt
from cases import Case, afresh, uniform
from rmt import symbolic

R, HALF = sympy.Symbol("r", positive=True), sympy.Rational(1, 2)
RMTOOL = """
import warnings; warnings.simplefilter('ignore')
from rmtool import *
from sympy import Rational as R, Symbol
from sympy.core.cache import clear_cache
law = lambda n, r: AtimesWish(atomLmz(list(range(1, n + 1)), [R(1, n)] * n), r)
"""


def law(rng, atoms, ratio=R):
    return rmt.SampleCovariance(ratio, rng.choice(range(1, 40), atoms, replace=False).tolist())


def exact(name, work, unit, usual, power, peer=None, least=1):
    def build(rng, size):
        return afresh(lambda: work(rng, size))

    def theirs(rng, size):
        return "rmtool", RMTOOL, f"(clear_cache(), {peer.format(size)})"

    return Case(name, "sympy", build, unit, usual, least, power, peer and ("rmtool", theirs))


def series(arithmetic):
    def build(rng, size):
        ratio = uniform(rng, 1, 0.1, 0.9, arithmetic)

        def job():
            total = rmt.free_sum(rmt.Wigner(), rmt.MarchenkoPastur(ratio))
            return total.moments(size), total.free_cumulants(size)

        return job

    return Case("moments, free_cumulants", arithmetic, build, "orders", 4, power=3)


def printed(formula):
    return formula.text(), formula.latex(), formula.python()


CASES = [
    *map(series, ("float", "mpmath")),
    exact("moments", lambda rng, k: law(rng, 2).moments(k), "orders", 4, 3,
          "Lmz2MomS(law(2, Symbol('r')), {})"),
    exact("polynomial", lambda rng, n: law(rng, n, HALF).polynomial(), "atoms", 3, 2,
          "law({}, R(1, 2))"),
    exact("law_formula", lambda rng, k: symbolic.law_formula("cumulants", law(rng, 2), count=k),
          "orders", 2, 3),
    exact("bias_formula, printed",
          lambda rng, n: printed(symbolic.bias_formula("zprior", law(rng, n))), "atoms", 2, 2),
    exact("risk_formula", lambda rng, n: symbolic.risk_formula("prediction", law(rng, n)).text(),
          "atoms", 2, 2),
    exact("sd_formula", lambda rng, n: symbolic.sd_formula("zprior", law(rng, n)).text(),
          "atoms", 2, 2),
    exact("transform_formula", lambda rng, n: symbolic.transform_formula(law(rng, n)).text(),
          "atoms", 2, 2),
    exact("psi_formula", lambda rng, j: symbolic.psi_formula(j, 1), "orders", 1, 3),
    exact("bias_series", lambda rng, k: symbolic.bias_series("naive", limit="lam=inf", order=k),
          "orders", 1, 3),
    exact("regimes", lambda rng, n: symbolic.regimes(law(rng, n)), "atoms", 3, 1),
]  # fmt: skip
