"""Every public call of the theory, with one argument spoiled at a time.

The suite draws a sample. `make test-exhaustive` tries every spoiling.
"""

import dataclasses
import inspect
import os
import re
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import pytest
import scipy.stats
import sympy
from hostile import answer_or_refusal, answered, holds_nan, numbers_in, respellings, spoilings
from hypothesis import given, settings
from hypothesis import strategies as st

import rmt
from rmt import symbolic, theory
from rmt.errors import RmtError

WHITE, WIGNER = rmt.MarchenkoPastur(0.5), rmt.Wigner()
THREE, SHARES = np.array([1.0, 3, 10]), np.array([0.2, 0.3, 0.5])
SIGMA = np.eye(3) + 0.5
DATA = np.random.default_rng(0).normal(size=(20, 5))
GENERAL, SAMPLE = rmt.SampleCovariance(2, THREE), rmt.Empirical.from_data(DATA)
ATOMS = rmt.Discrete(THREE)
LAWS = {
    "MarchenkoPastur": WHITE,
    "SampleCovariance": GENERAL,
    "Empirical": SAMPLE,
    "LatentFactor": rmt.LatentFactor(2, 1, 2, 20),
    "Discrete": ATOMS,
    "Wigner": WIGNER,
    "Wachter": rmt.Wachter(0.2, 0.3),
    "TracyWidom": rmt.TracyWidom(),
    "SelectionBiasPrior": rmt.SelectionBiasPrior(THREE),
    "companion": WHITE.companion(),
    "precise": rmt.MarchenkoPastur(mpmath.mpf(2)),
    "symbolic": rmt.MarchenkoPastur(sympy.Symbol("r", positive=True)),
    "continuous": rmt.SampleCovariance(0.5, scipy.stats.uniform(1, 1)),
    "sum": rmt.free_sum(WIGNER, WHITE),
    "product": rmt.free_product(rmt.Wachter(0.2, 0.3), WIGNER),
    "compression": rmt.compress(ATOMS, 0.5),
    "noisy": rmt.information_plus_noise(ATOMS, 0.5),
    "inverse": rmt.inverse(WHITE),
    "square": rmt.square(WIGNER),
    "mixture": rmt.mixture([WHITE, ATOMS]),
}
OTHER_LAWS = [LAWS[name] for name in LAWS if name not in ("MarchenkoPastur", "precise")]

# The leading arguments of a valid call. The others are spoiled from their defaults.
FUNCTIONS = {
    "Discrete": (THREE, SHARES),
    "Empirical": (THREE, 5),
    "LatentFactor": (2, 1, 2, 20),
    "MarchenkoPastur": (0.5,),
    "SampleCovariance": (0.5, THREE, SHARES),
    "SelectionBiasPrior": (THREE,),
    "TracyWidom": (),
    "Wachter": (0.2, 0.3),
    "Wigner": (),
    "aipw_variance": (0.05, 0.5, 0.1),
    "ar1": (0.5, 4),
    "best_aipw_penalty": (0.05, 0.5),
    "companion": (ATOMS, 0.5),
    "compress": (ATOMS, 0.5),
    "equicorrelated": (0.5, 4),
    "estimate_population": (SAMPLE,),
    "estimation_risk": (WHITE, 1, 1),
    "free_product": (WHITE, ATOMS),
    "free_sum": (WHITE, WIGNER),
    "gp_selection_bound": (3,),
    "gp_selection_variance": (THREE, 1, SIGMA),
    "information_plus_noise": (ATOMS, 0.5),
    "inverse": (WHITE,),
    "kernel_selection_variance": (SHARES, SIGMA),
    "largest_eigenvalue": (WHITE, 100),
    "likelihood_limit": (WHITE, "zprior", 1),
    "logistic_state_evolution": (0.1, 1, 0.1),
    "logistic_state_path": (0.1, 1, 0.1),
    "mixture": ([WHITE, WIGNER, ATOMS], SHARES),
    "mle_boundary": (1,),
    "mobius": (WHITE, 1, 2, 3, 4),
    "naive_bias": (WHITE, 1, 1),
    "power_law": (1, 4),
    "prediction_risk": (GENERAL, 1, 1),
    "scale": (WHITE, 2),
    "selection_bias": (THREE, SHARES, SIGMA),
    "selection_bias_factors": (THREE, SHARES),
    "selection_bias_limit": (WHITE, 1),
    "shift": (WHITE, 2),
    "sparse_selection": (10, 0.2, 0.3),
    "square": (WHITE,),
    "zprior_bias": (GENERAL, 1, 1),
    "risk": (WHITE, "zprior", 1000, 1, 1),
    "best_penalty": (WHITE, "naive", 1000, 1),
    "bias_formula": ("zprior",),
    "bias_series": ("naive",),
    "law_formula": ("moments",),
    "psi_formula": (1, 1),
    "regimes": (WHITE,),
    "risk_formula": ("prediction",),
    "sd_formula": ("oracle",),
    "transform_formula": (),
}
MODEL = {"gamma": 1, "eta_outcome": 1, "lam_treatment": 1, "treatment_noise": 1, "outcome_noise": 1}
KEYWORDS = {"risk": MODEL, "best_penalty": {"gamma": 1}, "bias_series": {"limit": "lam=inf"}}
METHODS = {
    **dict.fromkeys(["pdf", "cdf", "sf", "ppf", "isf"], (0.4,)),
    **dict.fromkeys(["logpdf", "logsf", "interval", "boundary_stieltjes"], (0.4,)),
    **dict.fromkeys(["moment", "moments", "free_cumulants"], (2,)),
    **dict.fromkeys(["outlier", "overlap", "spike"], (90,)),
    "r_transform": (0.01,),
    "s_transform": (-0.01,),
    "stieltjes": (1j,),
    "psi": (2, 1, 1),
    "rvs": (3, 0),
    "expect": (abs,),
    "design": (20,),
    "from_data": (DATA,),
    "normal_limit": (),
}
# Base classes, results, and the checker's own hooks for planted faults: no user's input.
NOT_CALLED = {"Law", "GramLaw", "Formula", "Expansion", "check_identities", "CovarianceLaw"}
NOT_CALLED |= {"Family", "NamedLaw"}
NOT_CALLED |= {"Risk", "AipwVariance", "LogisticState", "LikelihoodLimit"}


def public_methods(law):
    names = [name for name in dir(type(law)) if not name.startswith("_")]
    return {name: getattr(law, name) for name in names if callable(getattr(type(law), name))}


def bound(function, arguments, keywords):
    call = inspect.signature(function).bind(*arguments, **keywords)
    call.apply_defaults()
    return partial(function, *call.args, **call.kwargs)


CALLS = {
    name: bound(getattr(symbolic, name, None) or getattr(rmt, name), given, KEYWORDS.get(name, {}))
    for name, given in FUNCTIONS.items()
} | {
    f"{kind}.{name}": bound(method, METHODS[name], {})
    for kind, law in LAWS.items()
    for name, method in public_methods(law).items()
    if name in METHODS
}
CALLS |= {
    "LatentFactor, loadings": partial(rmt.LatentFactor, 2, 1, loadings=DATA),
    "SampleCovariance, matrix": partial(rmt.SampleCovariance, 2, SIGMA),
    "mle_boundary, gamma": partial(rmt.mle_boundary, gamma=1),
    "aipw_variance, unpenalised": partial(rmt.aipw_variance, 0.05, 0.5, n=1000),
    "naive_bias, sample": partial(rmt.naive_bias, SAMPLE, THREE, 1, SHARES),
}


def arguments(call):
    return dict(enumerate(call.args)) | call.keywords


def spoiled(call, slot, value):
    given = arguments(call) | {slot: value}
    return partial(call.func, *[given.pop(index) for index in range(len(call.args))], **given)


def trials(name):
    for slot, valid in arguments(CALLS[name]).items():
        values = [*spoilings(valid), *(OTHER_LAWS if isinstance(valid, rmt.Law) else [WHITE])]
        if isinstance(valid, tuple):
            values += [(valid[0], value) for value in values]
        yield from ((name, slot, value) for value in values)


def outcome(call):
    """A law is judged by its values too."""
    answer = answer_or_refusal(call)
    if not isinstance(answer, rmt.Law | rmt.SelectionBiasPrior):
        return answer
    uses = [answer.var, partial(answer.cdf, 0.7)]
    if isinstance(answer, rmt.Law):
        uses += [answer.support, partial(answer.stieltjes, 1j)]
    return [answer_or_refusal(use) for use in uses]


def is_meaningless(value):
    if isinstance(value, list | tuple) and value and not isinstance(value[0], list):
        return any(element is None or is_meaningless(element) for element in value)
    is_text = isinstance(value, np.ndarray) and value.dtype.kind in "UO"
    return is_text or type(value) in (str, bytes, dict, set, object) or holds_nan(value)


def as_plain_number(value):
    """The int or float that a number of another type stands for, or None."""
    if isinstance(value, bool | np.integer | sympy.Integer):
        return int(value)
    if isinstance(value, np.floating | Fraction | mpmath.mpf | sympy.Rational):
        return float(value) if value == 0 or 1e-30 < abs(value) < 1e30 else None


def numbers(answer):
    if dataclasses.is_dataclass(answer):
        answer = [value for value in vars(answer).values() if value is not None]
    parts = answer if isinstance(answer, list) else [answer]
    with suppress(TypeError, ValueError):
        return np.hstack([np.array(part, complex).ravel() for part in parts])


def check(name, slot, value):
    answer = outcome(spoiled(CALLS[name], slot, value))
    if isinstance(answer, RmtError):
        return
    assert not is_meaningless(value), f"accepted, with the answer {answer}"
    if (plain := as_plain_number(value)) is not None and numbers(answer) is not None:
        expected = numbers(outcome(spoiled(CALLS[name], slot, plain)))
        if expected is not None:
            np.testing.assert_allclose(numbers(answer), expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(
    "call",
    [partial(rmt.naive_bias, lam=1, eta=1), lambda law: rmt.free_sum(WIGNER, [law] * 100)],
)
def test_a_law_with_many_atoms_is_printed_briefly(call):
    law = rmt.Discrete(np.linspace(1, 2, 900))
    assert len(repr(law)) < 300
    assert len(repr(rmt.SampleCovariance(2, law))) < 400
    assert "Discrete(points=" in str(answer_or_refusal(partial(call, law)))


def test_the_table_covers_every_public_name():
    public = {*theory.__all__, *symbolic.__all__, "risk", "best_penalty"}
    assert set(FUNCTIONS) == public - NOT_CALLED
    for law in LAWS.values():
        for name, method in public_methods(law).items():
            assert name in METHODS or not inspect.signature(method).parameters, name


# The unspoiled calls that have no answer, with the reason that each must give.
UNDEFINED = {
    **dict.fromkeys(["Wigner.s_transform", "sum.s_transform", "product.s_transform"], "[0, inf)"),
    **dict.fromkeys(["TracyWidom.r_transform", "TracyWidom.s_transform"], "bounded support"),
    **dict.fromkeys(["TracyWidom.polynomial", "continuous.polynomial"], "not algebraic"),
    "symbolic.design": "float parameters",
    **{
        f"symbolic.{name}": "no closed form"
        for name in ["ppf", "isf", "median", "interval", "boundary_stieltjes"]
    },
    "symbolic.rvs": "without symbols",
}
UNSPOILED = CALLS | {
    f"{kind}.{name}": method
    for kind, law in LAWS.items()
    for name, method in public_methods(law).items()
    if name not in METHODS
}


@pytest.mark.parametrize("name", UNSPOILED)
def test_the_unspoiled_call_is_answered_unless_it_is_undefined(name):
    if name in UNDEFINED:
        with pytest.raises(rmt.InputError, match=re.escape(UNDEFINED[name])):
            UNSPOILED[name]()
    else:
        answered(UNSPOILED[name])


@pytest.mark.parametrize("name", [name for name in CALLS if "." not in name or "Pastur." in name])
def test_a_valid_value_of_another_type_gets_the_same_answer(name):
    expected = numbers_in(CALLS[name]())
    for slot, valid in arguments(CALLS[name]).items():
        for value in respellings(valid):
            found = answered(spoiled(CALLS[name], slot, value))
            np.testing.assert_allclose(numbers_in(found), expected, rtol=1e-12, atol=1e-14)


TRIALS = [trial for name in CALLS for trial in trials(name)]

if os.environ.get("EXHAUSTIVE"):

    @pytest.mark.parametrize("name", CALLS)
    def test_every_spoiled_call(name):
        for trial in trials(name):
            check(*trial)


@settings(derandomize=True, deadline=None, max_examples=1000, database=None)
@given(st.sampled_from(TRIALS))
def test_a_spoiled_call_is_answered_or_refused(trial):
    check(*trial)


PAST_THE_LIMITS = """
import resource, signal
import mpmath, numpy as np, pytest, sympy
from rmt import *
from rmt.symbolic import *

def many(*shape):
    return np.broadcast_to(0.1, shape)

law, one, r = MarchenkoPastur(0.5), mpmath.mpf(1), sympy.Symbol("r")
column, row, square = many(10**4, 1), many(10**6), many(10**5, 10**5)
resource.setrlimit(resource.RLIMIT_AS, (1500 * 2**20,) * 2)
signal.setitimer(signal.ITIMER_PROF, 5)
for request in [
    lambda: naive_bias(law, column, row),
    lambda: naive_bias(law, column, row[:2000], one),
    lambda: naive_bias(law, column[:400], row[:400], r),
    lambda: risk(law, "naive", 1000, column, row),
    lambda: aipw_variance(column, row),
    lambda: selection_bias(many(10**5, 1, 2), many(10**5, 2)),
    lambda: mle_boundary(many(10**7)),
    lambda: law.pdf(square),
    lambda: law.pdf(range(10**10)),
    lambda: law.rvs((10**5, 10**5)),
    lambda: law.moments(10**6),
    lambda: law.psi(10**6, 1, 1),
    lambda: law.stieltjes(1j, 10**6),
    lambda: law.design(10**12),
    lambda: mpmath.workdps(200_000)(law.pdf)(one),
    lambda: MarchenkoPastur(r).cdf(mpmath.mpf("1e1000000000")),
    lambda: Discrete(range(10**9)),
    lambda: SampleCovariance(1, many(10**9)),
    lambda: SampleCovariance(1, square),
    lambda: Empirical.from_data(square),
    lambda: naive_bias(Empirical([1, 2], 10**12).companion(), 1, 1),
    lambda: ar1(0.5, 10**9),
    lambda: SampleCovariance(1, range(1, 500)).polynomial(),
    lambda: psi_formula(10**6, 1),
    lambda: bias_series("naive", limit="lam=inf", order=10**9),
]:
    with pytest.raises(InputError, match="past|too many"):
        request()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_requests_past_the_limits_are_refused_before_memory_is_taken():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", PAST_THE_LIMITS], check=True, env=environment)
