"""ψ and the risks at a negative penalty, against quadrature and literal fits."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import stats

import rmt

LAWS = {
    "tall": rmt.MarchenkoPastur(0.25),
    "wide": rmt.MarchenkoPastur(4, 2),
    "two bulks": rmt.SampleCovariance(0.1, [1, 10]),
    "wide, with a null space": rmt.SampleCovariance(6, [0, 1, 3]),
    "many eigenvalues": rmt.SampleCovariance(0.01, np.linspace(1, 5, 60)),
    "uniform": rmt.SampleCovariance(0.05, stats.uniform(1, 4)),
    "sample": rmt.Empirical([0, 1, 2, 7], n=5),
}
RISKS = rmt.prediction_risk, rmt.estimation_risk


def least_positive(law):
    return law.bulks()[0][0] if law.bulks() else 1


@pytest.mark.parametrize("name", LAWS)
def test_psi_agrees_with_quadrature(name):
    law = LAWS[name]
    edge, top = least_positive(law), law.support()[1]
    in_gap, beyond = [-0.95 * edge, 1], [-1.5 * top, *[-3] * (name == "two bulks")]
    for j, k in [(1, 1), (3, 2), (2, 4), (2, 0)]:
        for lams in (in_gap, beyond):
            wanted = [law.expect(lambda x: x**k / (x + lam) ** j) for lam in lams]  # noqa: B023
            assert law.psi(j, k, lams) == pytest.approx(wanted, rel=1e-9)


def test_psi_without_a_penalty_needs_no_atom_at_zero():
    assert LAWS["tall"].psi(2, 1, [0, 0]) == pytest.approx([4 / 3, 4 / 3])
    assert LAWS["tall"].psi(1, 2, [0, 1])[0] == 1


@pytest.mark.parametrize("name", ["tall", "wide", "two bulks", "wide, with a null space", "sample"])
def test_three_arithmetics_agree(name):
    law = LAWS[name]
    calls = [lambda lam: law.psi(2, 1, lam), lambda lam: rmt.estimation_risk(law, lam, 1)]
    calls += [lambda lam: rmt.prediction_risk(law, lam, 1)] * bool(law.bulks())
    calls += [lambda lam: law.psi(2, 2, 800 * lam)]
    for call in calls:
        others = [float(call(lam)) for lam in (mpmath.mpf(-0.125), sympy.Rational(-1, 8))]
        assert others == pytest.approx([call(-0.125)] * 2, rel=1e-12)


@pytest.mark.parametrize(
    ("ratio", "population"), [(0.25, [1, 3]), (4, [1, 3]), (0.25, stats.uniform(1, 4))]
)
def test_the_risks_are_those_of_a_literal_fit(ratio, population):
    law, n = rmt.SampleCovariance(ratio, population), round(400 / ratio**0.5)
    s, lam, eta = law.design(n).variances, -0.5 * least_positive(law), 0.7
    X = np.random.default_rng(0).standard_normal((n, len(s))) * np.sqrt(s)
    fit = np.linalg.solve(X.T @ X + n * lam * np.eye(len(s)), X.T)
    missed = fit @ X - np.eye(len(s))
    errors = (missed**2).sum(1) / (n * eta) + (fit**2).sum(1)
    literal = [1 + s @ errors, errors.sum()]
    assert [risk(law, lam, eta) for risk in RISKS] == pytest.approx(literal, rel=0.02)
    assert [risk(law, -lam, eta) for risk in RISKS] != pytest.approx(literal, rel=0.02)


@pytest.mark.parametrize("number", [float, mpmath.mpf, sympy.Rational])
@pytest.mark.parametrize("lam", [-0.25, -1, -2.25])
def test_a_penalty_on_the_support_is_refused_with_the_range(number, lam):
    with pytest.raises(rmt.InputError, match=r"\(-0.25, inf\) or \(-inf, -2.25\)"):
        LAWS["tall"].psi(1, 1, number(lam))
    for risk in RISKS:
        with pytest.raises(rmt.InputError, match=r"above -0\.25"):
            risk(LAWS["tall"], number(lam), 1)
        with pytest.raises(rmt.InputError, match="zero or positive"):
            risk(rmt.MarchenkoPastur(1), number(lam), 1)
