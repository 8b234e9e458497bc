from dataclasses import replace

import pytest

import rmt
from rmt.theory.ridge.effect_risk import risk_formulas
from rmt.verification.checks import risk
from rmt.verification.report import judge


@pytest.fixture(scope="module")
def memory():
    return {}


@pytest.fixture(autouse=True)
def one_simulation(monkeypatch, memory):
    def remember(name):
        simulate = getattr(risk, name)

        def remembered(*arguments, **model):
            key = name, model["seed"] if model else arguments[-1]
            if key not in memory:
                memory[key] = simulate(*arguments, **model)
            return memory[key]

        monkeypatch.setattr(risk, name, remembered)

    remember("simulate")
    remember("plain_fits")


def rejected(formula):
    checks = risk.risk_grid(200, formula, fits_per_rep=25)
    report = judge([row for seed, check in enumerate(checks) for row in check(seed)], 0.001)
    return {row.formula for row in report.rows if row.verdict == "differs"}


def scaled(name, factor):
    def formula(*arguments, **model):
        right = risk_formulas(*arguments, **model)
        return replace(right, **{name: factor * getattr(right, name)})

    return formula


def theorem_one(law, estimator, n, lam, eta, **model):
    right = risk_formulas(law, estimator, n, lam, eta, **model)
    return replace(right, bias=rmt.naive_bias(law, lam, eta)) if estimator == "naive" else right


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (risk_formulas, set()),
        (scaled("sd", 1.05), {"sd of each fit"}),
        (scaled("posterior_sd", 1.01), {"posterior_sd of each fit"}),
        (scaled("coverage", 0.96), {"coverage of each fit"}),
        (scaled("bias", 1.03), {"debiased", "finite-sample naive"}),
        (theorem_one, {"finite-sample naive"}),
    ],
)
def test_only_planted_faults_are_rejected(formula, expected):
    assert rejected(formula) == expected
