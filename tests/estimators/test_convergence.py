import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from rmt.errors import InputError
from rmt.estimators.convergence import effective_sample_size, split_rhat


def autoregressive(rho, chains=8, length=10_000, seed=0):
    shocks = np.random.default_rng(seed).standard_normal((chains, length))
    shocks[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks)


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_autoregressive_chains_have_their_known_effective_size(rho):
    draws = autoregressive(rho, length=50_000)
    assert effective_sample_size(draws) == pytest.approx(
        draws.size * (1 - rho) / (1 + rho), rel=0.1
    )
    assert split_rhat(draws) == pytest.approx(1, abs=0.005)


def test_rhat_of_chains_with_known_offsets():
    draws = autoregressive(0.5) + np.array([[1], [-1]] * 4)
    assert split_rhat(draws) == pytest.approx((1 + 16 / 15) ** 0.5, rel=0.02)
    assert effective_sample_size(draws) < 50


@pytest.mark.parametrize(
    "draws",
    [
        autoregressive(0.999, length=500),
        autoregressive(0.5) + np.linspace(0, 2, 10_000),
        autoregressive(0.5) * np.array([[1], [3]] * 4),
        np.array([[0] * 4, [1] * 4]),
    ],
    ids=["slow", "a common drift", "unequal spreads", "stuck"],
)
def test_rhat_flags_bad_chains(draws):
    assert split_rhat(draws) > 1.05


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.floats(-100, 100), st.integers(-200, 200))
def test_units_do_not_matter(shift, power):
    draws = autoregressive(0.7, length=101)
    for diagnostic in split_rhat, effective_sample_size:
        assert diagnostic((draws + shift) * 10.0**power) == pytest.approx(diagnostic(draws))


@pytest.mark.parametrize("draws", [[1, 2, 3, 4], [[1, 2, 3]], [[1, 2, 3, np.nan]], "chain"])
@pytest.mark.parametrize("diagnostic", [split_rhat, effective_sample_size])
def test_bad_draws_are_refused(diagnostic, draws):
    with pytest.raises(InputError, match="draws"):
        diagnostic(draws)
