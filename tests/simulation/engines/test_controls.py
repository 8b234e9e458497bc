import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from rmt._common.design import FixedDesign
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation import simulate
from rmt.simulation.engines.controls import controlled_means, jackknife
from rmt.simulation.engines.pooled import plain_fits
from rmt.simulation.ensembles.band_models import RepeatedBands
from rmt.simulation.models.logistic_controls import logistic_controls
from rmt.simulation.models.random_effects import Model
from rmt.simulation.priors.literal import prior_slopes, repeated_prior_slopes


def test_the_jackknife_states_a_controlled_means_error():
    rng = np.random.default_rng(0)
    controls = rng.standard_normal((400, 60, 3))
    draws = 2 + controls.sum(axis=2) + 0.1 * rng.standard_normal((400, 60))
    pairs = [jackknife(controlled_means(*pair)) for pair in zip(draws, controls, strict=True)]
    means, errors = np.transpose(pairs)
    assert means.mean() == pytest.approx(2, abs=0.003)
    assert errors.mean() == pytest.approx(means.std(), rel=0.12)
    assert errors.mean() < 0.015


@pytest.mark.parametrize("lam", [0, 0.1])
def test_logistic_controls_have_mean_zero(lam):
    rng, direction = np.random.default_rng(0), np.array([0.6, 0.8, 0])
    xs = rng.standard_normal((3000, 40, 3))
    ys = rng.random((3000, 40)) < expit(2 * xs @ direction)
    controls = [logistic_controls(x, y, direction, 2, lam) for x, y in zip(xs, ys, strict=True)]
    assert stats.ttest_1samp(controls, 0).pvalue.min() > 1e-3


def test_repeated_eigenvalues_give_the_fits_of_the_whole_spectrum():
    values, copies, n = np.array([0.5, 4]), np.array([5, 3]), 12
    design = FixedDesign(n, 8, np.repeat(values, copies))
    whole = simulate(design, n, 1, 0.5, reps=4000)
    model, bands = Model(design, n, 0.5, 1, 1, "gaussian"), RepeatedBands(n, values, copies)
    reduced = plain_fits(model, bands, Penalties.checked(1, None), 4000, 1)
    for name, fits in whole.items():
        assert stats.ks_2samp(fits.error, reduced[name].error).pvalue > 1e-3
        assert stats.ks_2samp(fits.posterior_sd, reduced[name].posterior_sd).pvalue > 1e-3


def test_repeated_levels_give_the_slopes_of_the_whole_population():
    rng, levels = np.random.default_rng(0), np.array([1.0, 10])
    whole = prior_slopes(rng, np.repeat(levels, 3), 0.1, 1.5, 20_000)
    reduced = repeated_prior_slopes(rng, levels, 3, 0.1, 1.5, 20_000)
    assert stats.ks_2samp(whole, reduced).pvalue > 1e-3
