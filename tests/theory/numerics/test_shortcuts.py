"""The fast paths, against the plain computations that they replace."""

import mpmath
import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import rmt
from rmt.theory.numerics.interpolation import on_unit_interval
from rmt.theory.numerics.multipole import far_field

QUICK = settings(derandomize=True, deadline=None, max_examples=30, database=None)
RATIOS = st.floats(-8, 8).map(np.exp).map(float) | st.sampled_from([1, 1 - 1e-9, 1 + 1e-9])


@QUICK
@given(st.integers(0, 99), st.floats(-9, 1), st.sampled_from([0, 1e-12, 1e-3, 1]))
def test_far_groups_keep_the_sums(seed, log_spread, height):
    rng = np.random.default_rng(seed)
    points = np.sort(rng.lognormal(0, 10**log_spread, 2000))
    weights = rng.lognormal(0, 5, (2, 2000))
    z = rng.choice(points) * (np.linspace(1.001, 1.01, 20) + 1j * height)
    nodes, moved = far_field(points, weights)(z, 3)
    for power in (1, 3):
        kernel = (points[:, None] - z) ** -power
        error = moved @ (nodes[:, None] - z) ** -power - weights @ kernel
        assert (abs(error) < 2e-13 * weights @ abs(kernel)).all()


def test_far_groups_are_few():
    points = np.geomspace(1e-6, 1e6, 10_000)
    assert len(far_field(points, points)(np.linspace(1, 1.1, 20), 1)[0]) < 2000


def test_many_eigenvalues_agree_with_one_point_at_a_time():
    law = rmt.SampleCovariance(0.1, np.random.default_rng(0).lognormal(0, 3, 1000))
    x = np.geomspace(1e-3, 1e3, 400)
    np.testing.assert_allclose(law.pdf(x)[::40], [law.pdf(at) for at in x[::40]], rtol=1e-10)
    np.testing.assert_allclose(law.cdf(x)[::40], [law.cdf(at) for at in x[::40]], atol=1e-13)


def test_interpolation_sees_a_tiny_jump_and_saves_work():
    counts = []

    def function(q):
        counts.append(len(q))
        return np.sqrt(q) + 1e-11 * (q > 0.4321)

    q = np.random.default_rng(0).random(10**5)
    values = on_unit_interval(function, q)
    assert sum(counts) < len(q) / 20
    np.testing.assert_allclose(values, function(q), rtol=3e-14)


@pytest.mark.parametrize(
    "law",
    [
        rmt.MarchenkoPastur(1),
        rmt.SampleCovariance(0.1, [1, 3, 10]),
        rmt.mixture([rmt.Wigner(), rmt.Discrete([0.3, 1])], [1, 0.2]),
        rmt.TracyWidom(2),
    ],
)
def test_many_quantiles_agree_with_few(law):
    q = np.append([0, 1, 1e-9], np.random.default_rng(1).random(20_000))
    many, few = law.ppf(q)[:2000], law.ppf(q[:2000])
    np.testing.assert_allclose(many, few, rtol=2e-13, atol=1e-13)
    for atom in law.atoms():
        np.testing.assert_array_equal(many == atom, few == atom)


@QUICK
@given(RATIOS, RATIOS, st.floats(0.05, 0.95))
def test_one_plain_float_agrees_with_mpmath(a, b, share):
    for kind, numbers in (
        (rmt.MarchenkoPastur, (a, b)),
        (rmt.Wigner, (a,)),
        (rmt.Wachter, (min(a, 1 / a), b)),
    ):
        law, precise = kind(*numbers), kind(*map(mpmath.mpf, numbers))
        ((low, high),) = law.bulks()
        x = low + share * (high - low)
        assert law.pdf(x) == pytest.approx(float(precise.pdf(x)), rel=1e-10)
        assert law.pdf(np.inf) == law.pdf(-np.inf) == law.pdf(high) == 0


@pytest.mark.parametrize("ratio", [1e-4, 0.5, 1, 3])
def test_marchenko_pasturs_own_sampler(ratio):
    draws = rmt.MarchenkoPastur(ratio, 2).rvs(10**5, seed=0)
    assert np.mean(draws == 0) == pytest.approx(max(1 - 1 / ratio, 0), abs=0.005)

    def p_value(law):
        levels = (law.cdf(draws[draws > 0]) - law.cdf(0)) / law.sf(0)
        return scipy.stats.kstest(levels, "uniform").pvalue

    assert p_value(rmt.MarchenkoPastur(ratio, 2)) > 0.001
    assert p_value(rmt.MarchenkoPastur(1.15 * ratio, 2)) < 0.001


def test_the_semicircles_own_sampler():
    draws = rmt.Wigner(4).rvs(10**5, seed=0)
    assert scipy.stats.kstest(draws, scipy.stats.semicircular(scale=4).cdf).pvalue > 0.01
    assert scipy.stats.kstest(draws, scipy.stats.semicircular(scale=4.1).cdf).pvalue < 0.01
