from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from rmt import InputError
from rmt._common.design import FixedDesign, RandomDesign
from rmt.simulation import draw_data, replicate, simulate
from rmt.simulation.parallel.workers import workers

WIDE = RandomDesign(10, np.ones(20))


@pytest.mark.parametrize(
    ("ratio", "lam", "eta", "naive", "zprior"),
    [
        (0.25, 1, 0.4, 0.2492241931457, 0.008936869801096),
        (2, 1, 0.4, 0.7795187907885, 0.2955236482563),
        (0.5, 1e-9, 1.5, 6.666666635556e-10, -9.999999858333e-19),
        (2, 1e-6, 1.5, 0.4000002399994, -130434.9508501),
        (2, 1e6, 1.5, 0.5714283265312, 0.2909082261176),
    ],
)
def test_a_million_rows_reach_the_limiting_bias(ratio, lam, eta, naive, zprior):
    n = 10**6
    law = SimpleNamespace(design=lambda n: RandomDesign(n, np.ones(int(ratio * n))))
    fits = simulate(law, n, lam, eta, reps=400)
    assert fits["naive"].conditional_bias.mean() == pytest.approx(naive, rel=2e-3, abs=0)
    assert fits["zprior"].conditional_bias.mean() == pytest.approx(zprior, rel=1e-2, abs=0)
    assert abs(fits["oracle"].bias) < 4 * fits["oracle"].bias_se


@pytest.mark.parametrize("factors", [0, 3])
@pytest.mark.parametrize(("p", "power"), [(10, 2), (60, -1)])
def test_extreme_penalties_follow_their_power_laws(p, power, factors):
    lam = np.array([1e-12, 1e-20, 1e12, np.inf])
    bias = simulate(RandomDesign(30, np.ones(p), factors), 30, lam, 1, reps=5)["zprior"]
    tiny, tinier, huge, infinite = bias.conditional_bias.T
    np.testing.assert_allclose(tiny / lam[0] ** power, tinier / lam[1] ** power, rtol=1e-7)
    np.testing.assert_allclose(huge, infinite, rtol=1e-7)


@pytest.mark.parametrize("engine", ["auto", "literal"])
def test_an_estimator_without_a_limit_leaves_the_others_usable(engine):
    fits = simulate(WIDE, 10, [0, 1e-12], 1, reps=3, engine=engine)
    assert list(fits) == ["naive", "oracle", "debiased_oracle"]
    np.testing.assert_allclose(*fits["naive"].error.T, rtol=1e-7)
    with pytest.raises(InputError, match="no limit"):
        fits["zprior"]
    with pytest.raises(InputError, match="single eigenvalue"):
        simulate(FixedDesign(3, 3, np.ones(3)), 3, 1, 1, reps=3, engine=engine)["zprior"]


@pytest.mark.parametrize("engine", ["auto", "literal"])
def test_one_seed_gives_one_result_on_any_workers_and_threads(engine):
    design = RandomDesign(200, np.geomspace(0.1, 10, 300))

    def errors(threads, **options):
        with threadpool_limits(threads):
            return simulate(design, 200, 1, 1, reps=5, engine=engine, **options)["zprior"].error

    expected = errors(1)
    assert len(np.unique(expected)) == 5
    np.testing.assert_array_equal(errors(2), expected)
    np.testing.assert_array_equal(errors(2, jobs=2), expected)
    assert not np.isin(errors(1, seed=1), expected).any()


def test_replication_reports_progress_block_by_block():
    calls = []
    with workers(progress=lambda *c: calls.append(c)):
        counts = replicate(lambda rng, count: count, 7, block=3)
    assert counts == [3, 3, 1]
    assert calls == [(3, 7), (6, 7), (7, 7)]


def test_bias_and_its_standard_error_summarise_the_errors():
    fit = simulate(WIDE, 10, [1, 2, 3], 1, reps=2)["naive"]
    first, second = fit.error
    assert fit.bias == pytest.approx((first + second) / 2)
    assert fit.bias_se == pytest.approx(abs(first - second) / 2)


@pytest.mark.parametrize(
    ("entries", "mean_size"),
    [("gaussian", 0.7979), ("rademacher", 1), ("uniform", 0.8660), ("student", 0.7351)],
)
def test_data_follow_the_model(entries, mean_size):
    data = draw_data(RandomDesign(500, np.full(1000, 4.0)), 500, 0.5, 3, -2, entries)
    assert data.X.var() == pytest.approx(4, rel=0.02)
    assert abs(data.X).mean() == pytest.approx(2 * mean_size, rel=0.01)
    for coefficients in (data.phi, data.beta - 3 * data.phi):
        assert coefficients @ coefficients == pytest.approx(2 / 0.5, rel=0.15)
    assert np.var(data.treatment - data.X @ data.phi) == pytest.approx(1, rel=0.2)
    assert np.var(data.outcome + 2 * data.treatment - data.X @ data.beta) == pytest.approx(1, 0.2)


def test_other_entries_are_really_drawn():
    options = {"law": WIDE, "n": 10, "lam": 1, "eta": 1, "reps": 2}
    auto = simulate(**options, entries="uniform")["naive"].error
    literal = simulate(**options, entries="uniform", engine="literal")["naive"].error
    np.testing.assert_array_equal(auto, literal)
    assert not np.isin(auto, simulate(**options, engine="literal")["naive"].error).any()


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    n=st.integers(2, 8),
    variances=st.lists(st.sampled_from([0, 1e-8, 1, 1, 1e8]), min_size=1, max_size=8),
    factors=st.sampled_from([0, 0, 1, 9]),
    lam=st.sampled_from([0, 1e-8, 1, 1e8, np.inf]),
    eta=st.floats(1e-3, 1e3),
)
def test_any_small_design_gives_finite_errors(n, variances, factors, lam, eta):
    fits = simulate(RandomDesign(n, np.array(variances), factors), n, lam, eta, reps=3)
    assert "naive" in fits
    for fit in fits.values():
        assert fit.error.shape == (3, 1)
        assert np.isfinite(fit.error).all()
        assert (fit.posterior_sd > 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"law": 2}, "law must be a law"),
        ({"n": 11}, "design has 10 rows"),
        ({"n": 10.5}, "n must be a whole number"),
        ({"n": 10**9}, "past the limit"),
        ({"lam": [1, -1]}, "lam must be zero or positive"),
        ({"lam": [[1]]}, "lam must be one number or"),
        ({"eta": 0}, "eta must be positive"),
        ({"eta": [1, 2]}, "eta must be one number"),
        ({"omega": np.nan}, "omega must be finite"),
        ({"gamma": 1e200}, "gamma must be finite, and at most 1e"),
        ({"reps": 0}, "reps must be at least 1"),
        ({"reps": 10**9}, "past the limit"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"jobs": 0}, "jobs must be at least 1"),
        ({"engine": "fast"}, "engine must be one of"),
        ({"entries": "cauchy"}, "entries must be one of"),
        ({"progress": True}, "progress must be a function"),
        ({"law": RandomDesign(10, np.array([1, -1]))}, "variances must be zero or positive"),
        ({"law": RandomDesign(10, np.empty(0))}, "number of covariates"),
        ({"law": RandomDesign(10, np.ones(3), 2, np.ones((2, 3)))}, "loadings must have shape"),
        ({"law": FixedDesign(10, 2, np.ones(3))}, "number of eigenvalues"),
        ({"law": FixedDesign(10, 2, np.ones(2)), "entries": "uniform"}, "fixed matrix"),
        ({"law": RandomDesign(10**5, np.arange(1e5)), "n": 10**5}, "past the limit"),
        ({"law": RandomDesign(10**5, np.ones(10**5)), "n": 10**5, "engine": "literal"}, "limit"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"law": WIDE, "n": 10, "lam": 1, "eta": 1} | change)
