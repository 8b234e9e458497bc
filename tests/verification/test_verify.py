import math

import numpy as np
import pytest
from scipy.integrate import quad_vec

from rmt.errors import InputError
from rmt.theory import (
    Empirical,
    LatentFactor,
    MarchenkoPastur,
    SampleCovariance,
    Wachter,
    ar1,
    naive_bias,
    zprior_bias,
)
from rmt.verification import verify
from rmt.verification.checks.bias import BIAS_FORMULAS

FEW_FACTORS = LatentFactor(0.5, 0.05, n=200)
WIDE_POPULATION = SampleCovariance(0.5, np.geomspace(1e-3, 1e3, 200))


def theorem_one(v, lam, eta, omega):
    return omega * (1 - lam * v) / (1 - (lam - eta) * v)


def naive_from_edges(edges):
    def formula(law, lam, eta, omega):
        low, high = edges(law.ratio)
        v, _ = quad_vec(
            lambda x: math.sqrt((high - x) * (x - low)) / (2 * math.pi * x * (x + lam)), low, high
        )
        return theorem_one(v, lam, eta, omega)

    return formula


def naive_from_transform(pick):
    def formula(law, lam, eta, omega):
        return theorem_one(pick(law).stieltjes(-lam), lam, eta, omega)

    return formula


def distorted(formula, eta_power=1, factor=1):
    return lambda law, lam, eta, omega: factor * formula(law, lam, eta**eta_power, omega)


def verdicts(law, **options):
    return {row.verdict for row in verify(law, lam=[3, 10], eta=0.4, reps=100, **options).rows}


@pytest.mark.parametrize(
    ("estimator", "right", "wrong"),
    [
        pytest.param(
            "naive",
            naive_from_edges(lambda r: ((1 - r**0.5) ** 2, (1 + r**0.5) ** 2)),
            naive_from_edges(lambda r: ((1 - r**-0.5) ** 2, (1 + r**-0.5) ** 2)),
            id="misprinted edges",
        ),
        pytest.param(
            "naive",
            naive_from_transform(lambda law: law.companion()),
            naive_from_transform(lambda law: law),
            id="F swapped with G",
        ),
        pytest.param("naive", naive_bias, distorted(naive_bias, eta_power=-1), id="naive, 1/eta"),
        pytest.param("zprior", zprior_bias, distorted(zprior_bias, eta_power=-1), id="Z, 1/eta"),
        pytest.param("naive", naive_bias, distorted(naive_bias, factor=1.02), id="naive, 2% off"),
        pytest.param("zprior", zprior_bias, distorted(zprior_bias, factor=0.98), id="Z, 2% off"),
    ],
)
def test_a_planted_fault_is_rejected_and_its_correction_accepted(estimator, right, wrong):
    assert verdicts(MarchenkoPastur(2), formulas={estimator: right}) == {"agrees"}
    assert verdicts(MarchenkoPastur(2), formulas={estimator: wrong}) == {"differs"}


def test_a_formula_that_ignores_the_treatment_penalty_is_rejected():
    def one_penalty(law, lam, eta, omega, lam_treatment):
        return zprior_bias(law, lam, eta, omega)

    law = MarchenkoPastur(2)
    assert verdicts(law, lam_treatment=2) == {"agrees"}
    assert verdicts(law, lam_treatment=2, formulas={"zprior": one_penalty}) == {"differs"}


def test_the_limit_is_rejected_for_a_law_that_keeps_its_spikes():
    def forgets_spikes(law, *arguments):
        return naive_bias(LatentFactor(law.ratio, law.noise_sd, n=np.inf), *arguments)

    assert "agrees" not in verdicts(FEW_FACTORS, formulas={"naive": forgets_spikes})


@pytest.mark.parametrize(
    "law",
    [
        MarchenkoPastur(1),
        MarchenkoPastur(math.pi / 100, scale=1e-8),
        SampleCovariance(2, [0, 1, 30], [0.5, 0.4, 0.1]),
        SampleCovariance(0.7, np.geomspace(1e-3, 1e3, 1000)),
        LatentFactor(2, 0.05, n=np.inf),
        LatentFactor(1, 0.01, factors=1, n=100),
        LatentFactor(0.5, 0, n=40),
        LatentFactor(0.5, 0.3, 2, 60, np.random.default_rng(0).normal(size=(30, 2))),
        Empirical([1000, 0.02, 0.01, 0], n=30),
        Empirical.from_data(np.random.default_rng(0).normal(size=(20, 50))),
    ],
    ids=lambda law: type(law).__name__,
)
def test_right_formulas_pass_on_awkward_laws(law):
    assert verify(law, lam=[1e-3, 1, 100], reps=50).passed


def test_the_gap_at_a_few_factor_laws_own_size_is_shown_but_not_judged():
    report = verify(FEW_FACTORS, lam=100, eta=0.5, reps=800, formulas={"naive": naive_bias})
    limit, own_size = report.rows
    assert (limit.verdict, own_size.verdict) == ("agrees", "information")
    assert own_size.theory - own_size.simulated > 4 * own_size.standard_error


@pytest.mark.parametrize(
    ("law", "options", "method"),
    [
        (MarchenkoPastur(1), {"lam": [0, 1e-2, math.inf], "lam_treatment": 0.5}, "balanced"),
        (MarchenkoPastur(1000), {"omega": -2}, "N=1e+15"),
        (SampleCovariance(2, [1, 3, 10]), {"eta": 0.4}, "balanced"),
        (SampleCovariance(math.e, ar1(0.5, 100)), {"lam_treatment": 3}, "balanced"),
        (SampleCovariance(0.002, [1, 30]), {}, "balanced"),
        (LatentFactor(0.5, 0.5, factors=1, n=5000), {"lam": 100}, "balanced"),
        (SampleCovariance(0.3, [1, 3, 10]), {"lam": [0, 1e-9, 1]}, "balanced"),
        (MarchenkoPastur(1), {"lam": [1e-12, 1e-8]}, "balanced"),
        (SampleCovariance(1, [1, 3, 10]), {"lam": [1e-8, 1e-4]}, "balanced"),
        (SampleCovariance(1.001, [1, 100]), {"lam": [1e-8, 1e-4]}, "balanced"),
        (SampleCovariance(2, [1, 1e4]), {}, "balanced"),
        (SampleCovariance(1, np.arange(1, 301) ** -2.0), {"lam": [1e-8, 1e-3, 1]}, "balanced"),
        (WIDE_POPULATION, {"lam": [1e-3, 100], "lam_treatment": 30}, "balanced"),
        (SampleCovariance(0.5, np.geomspace(1, 3e6, 5)), {"lam": [0, 0.05]}, "pooled"),
        (Empirical([1000, 0.02, 0.01, 0], n=30), {}, "balanced"),
    ],
)
def test_every_row_rejects_half_a_percent(law, options, method):
    rows = [row for row in verify(law, **options).rows if row.verdict != "information"]
    assert {row.verdict for row in rows} == {"agrees"}
    for row in rows:
        assert method in row.setting
        assert row.detectable_error < 0.005
        error = 0.005 * max(abs(row.theory), 0.1 * abs(options.get("omega", 1)))
        assert error - abs(row.theory - row.simulated) > row.tolerance


@pytest.mark.parametrize("factor", [0.995, 1.005])
def test_half_a_percent_planted_in_each_formula_differs(factor):
    wrong = {name: distorted(formula, factor=factor) for name, formula in BIAS_FORMULAS.items()}
    assert verdicts(SampleCovariance(2, [1, 3, 10]), formulas=wrong) == {"differs"}


def test_a_blunt_check_gets_more_replicates_within_the_budget():
    law = Wachter(1.5, 1.25)
    blunt, settled = (verify(law, reps=50, max_reps=most) for most in (50, 800))
    unseen = [[row.verdict for row in each.rows].count("inconclusive") for each in (blunt, settled)]
    assert unseen[0] > unseen[1]


def test_the_seed_decides_the_report():
    first, again, other = (verify(MarchenkoPastur(1), 1, reps=50, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"law": "identity"}, "law"),
        ({"law": MarchenkoPastur(1e9)}, "ratio"),
        ({"lam": []}, "penalties"),
        ({"lam": -1}, "lam"),
        ({"eta": [1, 2]}, "eta"),
        ({"law": None, "eta": "one"}, "eta"),
        ({"reps": 3}, "reps"),
        ({"max_reps": 100}, "max_reps"),
        ({"seed": -1}, "seed"),
        ({"false_alarm_rate": 1}, "false_alarm_rate"),
        ({"formulas": {}}, "formulas"),
        ({"formulas": {"ols": naive_bias}}, "formulas"),
        ({"formulas": {"naive": lambda *_: 0.5}}, "each penalty"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        verify(**{"law": MarchenkoPastur(2)} | options)


def test_a_companion_law_is_checked_against_sampled_matrices():
    report = verify(MarchenkoPastur(0.5).companion(), reps=50, max_reps=50)
    assert report.passed
    assert {"atom", "edge"} <= {row.formula for row in report.rows}
