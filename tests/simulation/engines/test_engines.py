"""The fast engines against the literal one, at sizes small enough for any slip to show."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import ks_2samp

from rmt._common.design import FixedDesign, RandomDesign
from rmt._common.variants import Target
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation import simulate
from rmt.simulation.engines import reduced
from rmt.simulation.ensembles import band_models

LOADINGS = np.arange(14.0).reshape(7, 2) % 3
DESIGNS = {
    "wide": RandomDesign(5, np.full(8, 2.0)),
    "tall": RandomDesign(6, np.array([1.0, 1, 1, 0])),
    "spikes": RandomDesign(6, np.array([1.0, 30, 1, 5, 1])),
    "random factors": RandomDesign(5, np.full(7, 0.3), 3),
    "given factors": RandomDesign(5, np.full(7, 0.3), 2, LOADINGS),
    "factors alone": RandomDesign(6, np.zeros(4), 2),
    "general": RandomDesign(4, np.geomspace(1e-3, 1, 60)),
    "general, wide spread": RandomDesign(4, np.r_[1e6, np.geomspace(1e-3, 1, 60)]),
    "fixed": FixedDesign(6, 5, np.array([0.2, 1, 7])),
}
SETTING = {"lam": [0.05, 4], "lam_treatment": [0.05, 1], "eta": 0.5, "omega": 2, "gamma": -1}
# 22 comparisons for each of 9 designs: correct engines fail on about 1 seed in 500.
LEVEL = 1e-5


@cache
def literal(name):
    return simulate(DESIGNS[name], DESIGNS[name].n, reps=400, engine="literal", **SETTING)


def least_p_value(name, design=None, **changes):
    design = design or DESIGNS[name]
    fast = simulate(design, design.n, reps=3000, seed=1, **SETTING | changes)
    assert len(fast) == 5
    return min(
        ks_2samp(getattr(fast[estimator], field), sample, method="asymp").pvalue.min()
        for estimator, replicates in literal(name).items()
        for field, sample in vars(replicates).items()
        # The oracle's conditional bias is rounding error.
        if (estimator, field) != ("oracle", "conditional_bias")
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_engines_agree_in_distribution(name):
    assert least_p_value(name) > LEVEL


@pytest.mark.parametrize("name", ["wide", "spikes", "random factors", "general"])
def test_agreement_rejects_miscounted_degrees_of_freedom(name, monkeypatch):
    chi = band_models.chi
    monkeypatch.setattr(
        band_models, "chi", lambda rng, degrees, count: chi(rng, degrees + 2, count)
    )
    assert least_p_value(name) < LEVEL


def test_agreement_rejects_a_lost_factor_and_an_inverted_eta():
    assert least_p_value("factors alone", replace(DESIGNS["factors alone"], factors=1)) < LEVEL
    assert least_p_value("fixed", eta=1 / SETTING["eta"]) < LEVEL


@pytest.mark.parametrize("name", [name for name in DESIGNS if name != "fixed"])
def test_drawn_spectra_have_the_exact_wishart_moments(name):
    design = DESIGNS[name]
    if design.factors and design.loadings is None:
        p, factors, bulk = design.p, design.factors, design.variances[0]
        trace = p * (bulk + factors)
        squared_trace = trace**2 + 2 * p * factors
        trace_of_square = p * (bulk**2 + 2 * bulk * factors + factors * (p + factors + 1))
    else:
        covariance = np.diag(design.variances) + (LOADINGS @ LOADINGS.T if design.factors else 0)
        trace, trace_of_square = covariance.trace(), (covariance**2).sum()
        squared_trace = trace**2
    count = 2000 if "general" in name else 30_000
    bands, _, signal = band_models.band_model_for(design, 0).draw(np.random.default_rng(0), count)
    diagonal, *lower = band_models.kernel_of(bands).bands
    for sample, expected in [
        (diagonal, trace),
        (signal**2, trace),
        (
            diagonal**2 + 2 * sum(band**2 for band in lower),
            ((design.n + 1) * trace_of_square + squared_trace) / design.n,
        ),
    ]:
        totals = sample.sum(axis=1)
        assert totals.mean() == pytest.approx(expected, abs=4.5 * totals.std() / count**0.5)


@pytest.mark.parametrize(
    ("n", "p", "lam"),
    [(500, 1000, 0.01), (500, 500, 0.01), (3000, 3000, 3e-4), (3000, 3200, 1e-12), (600, 150, 1e-9),
     (40, 80, 5), (30, 30, 1e8), (10**4, 30, 1), (30, 10**4, 1)],
)  # fmt: skip
def test_the_cut_band_gives_the_forms_of_the_whole_one(n, p, lam):
    class WholeBands(band_models.IsotropicBands):
        depth = min(n, p)

    depth = band_models.IsotropicBands(n, p, 1.0, lam).depth
    assert depth < min(n, p)
    bands, *parts = WholeBands(n, p, 1.0, lam).draw(np.random.default_rng(0), 30)

    def forms_and_noise_weights(size):
        kernel = band_models.kernel_of(bands[..., :size])
        vectors = np.pad(np.array(parts)[..., :size], ((0, 0), (0, 0), (0, 1)))
        weigh = kernel.residual_maker(np.array([lam]))
        weights = kernel.times(weigh(weigh(vectors.sum(axis=0)[:, None])))
        by_target = reduced.forms_by_target(kernel, Penalties.checked(lam, None), vectors, vectors)
        forms = np.stack([by_target[Target.TRUE_RESIDUAL], by_target[Target.FITTED_RESIDUAL]])
        return forms, (weights**2).sum(axis=-1)

    for cut, whole in zip(*map(forms_and_noise_weights, (depth, min(n, p))), strict=True):
        np.testing.assert_allclose(cut, whole, rtol=1e-12)


@pytest.mark.parametrize("name", ["wide", "spikes"])
def test_tiles_do_not_change_the_result(name, monkeypatch):
    whole = simulate(DESIGNS[name], DESIGNS[name].n, reps=250, **SETTING)
    monkeypatch.setattr(reduced, "TILE", 1)
    tiled = simulate(DESIGNS[name], DESIGNS[name].n, reps=250, **SETTING)
    np.testing.assert_allclose(tiled["zprior"].error, whole["zprior"].error, rtol=1e-7)
