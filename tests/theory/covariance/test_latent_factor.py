"""The factors are kept wherever n is known, and forgotten only on request."""

import math

import mpmath
import numpy as np
import pytest
import sympy

import rmt

OPEN, SIZED = rmt.LatentFactor(0.5, 0.05), rmt.LatentFactor(0.5, 0.05, n=200)


@pytest.mark.parametrize(("n", "bias"), [(None, 0.655), (200, 0.655), (math.inf, 0.0025)])
def test_risk_and_simulation_agree_on_one_law_and_n(n, bias):
    law = rmt.LatentFactor(0.5, 0.05, n=n)
    predicted = rmt.risk(law, "naive", n=200, lam=100, eta=0.5, method="formula").bias
    simulated = rmt.simulate(law, 200, 100, 0.5, reps=400)["naive"].conditional_bias
    assert predicted == pytest.approx(bias, rel=0.02)
    assert predicted == pytest.approx(simulated.mean(), abs=4 * simulated.std() / 20)


def test_calls_that_take_n_use_it():
    for call in (
        lambda law: rmt.best_penalty(law, "naive", 200, 0.5, method="formula"),
        lambda law: rmt.largest_eigenvalue(law.companion(), 200).mean(),
        lambda law: rmt.risk(law, "zprior", 200.0, 1, 0.5, reps=100).sd,
        lambda law: law.design(200).factors,
    ):
        assert call(OPEN) == call(SIZED)


def test_each_of_several_sizes_has_its_own_spikes():
    found = rmt.risk(OPEN, "naive", [[200], [800]], [1, 100], 0.5, method="formula")
    for row, n in enumerate((200, 800)):
        alone = rmt.risk(
            rmt.LatentFactor(0.5, 0.05, n=n), "naive", n, [1, 100], 0.5, method="formula"
        )
        np.testing.assert_allclose([found.bias[row], found.sd[row]], [alone.bias, alone.sd])
    assert (found.bias.dtype, found.simulated.dtype) == (float, bool)


@pytest.mark.parametrize(
    "call",
    [
        lambda: rmt.naive_bias(OPEN, 1, 0.5),
        lambda: rmt.zprior_bias(OPEN, mpmath.mpf(1), 0.5),
        lambda: rmt.prediction_risk(OPEN, sympy.Integer(1), 1),
        lambda: OPEN.companion().pdf(1),
        lambda: OPEN.rvs(2),
        OPEN.polynomial,
        lambda: OPEN.moments(2),
        lambda: rmt.free_sum(OPEN, rmt.Wigner()).mean(),
        lambda: rmt.verify(OPEN),
    ],
)
def test_a_numerical_call_without_n_asks_for_it(call):
    with pytest.raises(rmt.InputError, match="give the law its n"):
        call()


def test_no_factors_need_no_n():
    assert rmt.LatentFactor(2, 3, factors=0).mean() == 9
