from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax

from rmt.errors import AccuracyError, InputError
from rmt.estimators.spike_slab import sweep as subsets
from rmt.estimators.spike_slab.fit import PRIORS, SpikeSlab, fit_spike_slab
from rmt.estimators.spike_slab.sampler import Chains

INCLUSION = 0.2


class Enumeration:
    """Every subset (and slab variance, on a grid) by generalised least squares on the N rows."""

    def __init__(self, X, flat, y, inclusion, slab):
        n, p = X.shape
        self.degrees = degrees = n - flat.shape[1]
        variances = np.array([slab**2]) if slab else np.exp(np.arange(-3, 12, 0.5))
        # A standard Cauchy slab has an inverse χ²₁ variance; the grid is even in its logarithm.
        slab_prior = stats.invgamma.logpdf(variances, 0.5, scale=0.5) + np.log(variances)
        Z, both, rows = X / X.std(axis=0), np.column_stack([flat, y]), []
        for chosen in map(np.array, product([False, True], repeat=p)):
            if not (prior := np.where(chosen, inclusion, 1 - inclusion).prod()):
                continue
            values, vectors = np.linalg.eigh(Z[:, chosen] @ Z[:, chosen].T)
            scales, rotated = 1 + np.outer(variances, values), vectors.T @ both
            weighted = rotated / scales[..., None]
            forms = rotated.T @ weighted
            covariance = np.linalg.inv(forms[:, :-1, :-1])
            fit = covariance @ forms[:, :-1, -1:]
            residual = (weighted[..., -1:] - weighted[..., :-1] @ fit)[..., 0] @ vectors.T
            misfit = residual @ y
            volume = np.log(scales).sum(axis=1) - np.linalg.slogdet(covariance)[1]
            height = np.log(prior) + slab_prior - (volume + degrees * np.log(misfit)) / 2
            slopes = variances[:, None] * (residual @ Z) * chosen / X.std(axis=0)
            scale = np.sqrt(covariance[:, -1, -1] * misfit / degrees)
            held = np.tile(chosen, (len(variances), 1))
            rows.append(np.column_stack([height, fit[:, -1], scale, held, slopes]))
        table = np.concatenate(rows)
        self.weights, (self.centres, self.scales) = softmax(table[:, 0]), table[:, 1:3].T
        self.inclusion, self.coefficients = np.split(self.weights @ table[:, 3:], 2)
        self.mean = self.weights @ self.centres
        squares = (self.centres - self.mean) ** 2 + self.scales**2 * degrees / (degrees - 2)
        self.sd = np.sqrt(self.weights @ squares)

    def cdf(self, x):
        return self.weights @ stats.t.cdf((x - self.centres) / self.scales, self.degrees)


def weak_signals(p=10, n=25):
    """Correlated columns in odd units, with many subsets in doubt."""
    rng = np.random.default_rng(3)
    X = rng.standard_normal((n, p)) + 0.7 * rng.standard_normal((n, 1))
    a = X[:, :3] @ [1.5, -0.8, 0.4] + rng.standard_normal(n)
    y = a + X[:, :5] @ [0.4, 0.5, 0, 2, -0.5] + rng.standard_normal(n)
    return X * np.geomspace(0.1, 30, p) + 5, 2 * a - 1, 7 * y + 3


def plain_signals(p=6, n=60):
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((n, p)), rng.standard_normal((2, n))
    a = 2 * X[:, 0] + noise[0]
    return X, a, a + 2 * X[:, 1] + noise[1]


def two_modes():
    """β = −φ: the confounders help only all together, and both modes have weight."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 6))
    noise = rng.standard_normal((2, 60))
    return X, 3 * X.sum(axis=1) + noise[0], 2 * noise[0] + noise[1]


@cache
def exact(prior, p=10, slab=0.7):
    X, a, y = weak_signals(p)
    flat, inclusion = [np.ones(len(X))], np.full(p, INCLUSION)
    if prior != "naive":
        first = Enumeration(X, np.transpose(flat), a, inclusion, slab)
        if prior == "shared":
            inclusion = np.where(first.inclusion > 0.5, 1, inclusion)
        else:
            flat.append(X @ first.coefficients)
    return Enumeration(X, np.column_stack([*flat, a]), y, inclusion, slab)


def sampled(prior, p=10, slab=0.7):
    return fit_spike_slab(
        *weak_signals(p), prior, prior_inclusion=INCLUSION, slab=slab, draws=2**15
    )


def assert_agrees(fit, truth, inclusion=0.025):
    assert fit.inclusion == pytest.approx(truth.inclusion, abs=inclusion)
    assert fit.estimate == pytest.approx(truth.mean, abs=0.05 * truth.sd)
    assert fit.se == pytest.approx(truth.sd, rel=0.025)
    assert [truth.cdf(fit.low), truth.cdf(fit.high)] == pytest.approx([0.025, 0.975], abs=0.007)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize(("p", "slab"), [(10, 0.7), (7, None)])
def test_posterior_agrees_with_enumeration(prior, p, slab):
    fit, truth = sampled(prior, p, slab), exact(prior, p, slab)
    assert_agrees(fit, truth)
    X, _, y = weak_signals(p)
    assert abs((fit.coefficients - truth.coefficients) * X.std(axis=0)).max() < 0.01 * y.std()


@pytest.mark.parametrize("prior", PRIORS)
def test_enumeration_rejects_planted_odds(prior, monkeypatch):
    right = subsets.Swept.__init__

    def with_odds_too_high(self, *arguments):
        right(self, *arguments)
        self._prior_against *= np.where(self.subsets, 1.3, 1 / 1.3)

    monkeypatch.setattr(subsets.Swept, "__init__", with_odds_too_high)
    with pytest.raises(AssertionError):
        assert_agrees(sampled(prior), exact(prior))


TWO_MODES = {"prior": "naive", "prior_inclusion": 0.06, "slab": 5}


def test_separate_modes_get_their_exact_weights():
    X, a, y = two_modes()
    truth = Enumeration(X, np.column_stack([a**0, a]), y, np.full(6, 0.06), 5)
    assert ((truth.inclusion > 0.2) & (truth.inclusion < 0.8)).all()
    assert_agrees(fit_spike_slab(X, a, y, **TWO_MODES), truth)


def test_chains_stuck_in_separate_modes_raise(monkeypatch):
    monkeypatch.setattr(Chains, "jump", lambda self, tries: None)
    with pytest.raises(AccuracyError, match=r"outcome model.*R-hat.*raise max_draws"):
        fit_spike_slab(*two_modes(), **TWO_MODES, max_draws=2**14)


def test_rival_columns_get_their_exact_shares(monkeypatch):
    """Single flips seldom exchange them, so without jumps the chains need their swaps."""
    monkeypatch.setattr(Chains, "jump", lambda self, tries: None)
    rng = np.random.default_rng(1)
    X, (a, noise) = rng.standard_normal((40, 3)), rng.standard_normal((2, 40))
    y = a + X @ [3, -2, 4] + noise
    X = np.tile(X, 3) + 0.05 * rng.standard_normal((40, 9))
    inclusion = np.linspace(1e-6, 4e-6, 9)
    truth = Enumeration(X, np.column_stack([a**0, a]), y, inclusion, 3)
    assert ((truth.inclusion > 0.1) & (truth.inclusion < 0.9)).sum() >= 4
    fit = fit_spike_slab(
        X, a, y, "naive", prior_inclusion=inclusion, slab=3, draws=2**14, max_draws=2**15
    )
    assert_agrees(fit, truth, inclusion=0.05)


def test_repeated_columns_without_noise():
    X, a, _ = weak_signals(6)
    fit = fit_spike_slab(np.tile(X, 2), a, 2 * a + X[:, 2] - X[:, 3], "naive")
    assert fit.estimate == pytest.approx(2, abs=1e-6)
    assert 0 < fit.se < 1e-3


def test_an_unconverged_treatment_model_raises():
    X, a, y = weak_signals()
    X = np.column_stack([X, np.tile(X[:, :2], 3)])
    options = {"prior_inclusion": 1e-3, "draws": 2048, "max_draws": 2048}
    assert not SpikeSlab(X, a, **options).attempt("direct", y).converged
    with pytest.raises(AccuracyError, match="treatment model"):
        fit_spike_slab(X, a, y, **options)


def test_one_seed_gives_one_result():
    X, a, y = plain_signals()
    sampler = SpikeSlab(X, a, seed=4)
    sampler.attempt("shared", y)
    draws = sampler.attempt("direct", y).draws
    assert np.array_equal(draws, fit_spike_slab(X, a, y, seed=4).draws)
    assert draws[0, 0] != fit_spike_slab(X, a, y, seed=5).draws[0, 0]


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.sampled_from(PRIORS), *[st.integers(-20, 20)] * 3)
def test_units_do_not_matter(prior, of_X, of_a, of_y):
    X, a, y = plain_signals()
    units = 10.0 ** (of_X + np.arange(6))
    plain = fit_spike_slab(X, a, y, prior)
    fit = fit_spike_slab((X + 9) * units, (a - 4) * 10.0**of_a, (y + 99) * 10.0**of_y, prior)
    assert fit.draws * 10.0 ** (of_a - of_y) == pytest.approx(plain.draws, abs=1e-6)
    assert fit.coefficients * units / 10.0**of_y == pytest.approx(plain.coefficients, abs=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_little_noise_gives_least_squares_on_the_true_columns(intercept):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 120)) + 1
    X[:, 5], X[:, 6] = 0, 0.1
    a = X[:, 0] + rng.standard_normal(80)
    y = 2 * a + X[:, :3] @ [1, -2, 3] + 1e-3 * rng.standard_normal(80)
    design = np.column_stack([a, X[:, :3], np.ones((80, int(intercept)))])
    slopes, misfit, *_ = np.linalg.lstsq(design, y)
    se = np.sqrt(misfit[0] / (80 - len(slopes)) * np.linalg.inv(design.T @ design)[0, 0])
    fit = fit_spike_slab(X, a, y, "shared", intercept=intercept)
    assert fit.estimate == pytest.approx(slopes[0], abs=0.1 * se)
    assert fit.se == pytest.approx(se, rel=0.05)


def test_a_known_phi_replaces_the_treatment_model():
    X, a, y = weak_signals(6)
    phi = np.array([1, 0, -0.2, 0, 0, 0])
    inclusion = np.full(6, INCLUSION)
    options = {"phi": phi, "prior_inclusion": inclusion, "slab": 1, "draws": 2**14}
    direct = Enumeration(X, np.column_stack([a**0, X @ phi, a]), y, inclusion, 1)
    shared = Enumeration(X, np.column_stack([a**0, a]), y, np.where(phi, 1, inclusion), 1)
    assert_agrees(fit_spike_slab(X, a, y, "direct", **options), direct)
    assert_agrees(fit_spike_slab(X, a, y, "shared", **options), shared)


def test_wide_data_without_a_gram_matrix_give_the_same_draws(monkeypatch):
    data = plain_signals(p=130)
    expected = fit_spike_slab(*data, "naive", slab=1).draws
    monkeypatch.setattr(subsets, "_WHOLE_GRAM", 0)
    assert fit_spike_slab(*data, "naive", slab=1).draws == pytest.approx(expected, abs=1e-8)


def test_a_model_that_is_not_sparse_is_refused():
    with pytest.raises(AccuracyError, match="not sparse"):
        fit_spike_slab(*weak_signals(p=301), prior_inclusion=1)


X, A, Y = weak_signals()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X * np.nan}, "X must be finite"),
        ({"X": X[:, :0]}, "non-empty"),
        ({"X": X[:7]}, "number of rows"),
        ({"X": np.zeros((25, 50_001))}, "limit of 50,000"),
        ({"treatment": A[1:]}, "24 rows"),
        ({"treatment": A * 0 + 0.1}, "treatment does not vary"),
        ({"treatment": X[:, 0], "phi": np.eye(10)[0]}, "determine the treatment"),
        ({"outcome": Y * 0 + 0.1}, "outcome does not vary"),
        ({"outcome": 2 * A + 1}, "determines the outcome"),
        ({"outcome": "y"}, "outcome must be"),
        ({"prior": "ridge"}, "prior must be one of"),
        ({"prior": "naive", "phi": np.ones(10)}, "does not use phi"),
        ({"phi": [1, 2]}, "phi has 2 entries"),
        ({"prior_inclusion": 0}, "above 0"),
        ({"prior_inclusion": 5}, "at most 1"),
        ({"prior_inclusion": [0.1, 0.2]}, "one number or 10"),
        ({"slab": -1}, "slab must be from"),
        ({"draws": 10}, "draws must be at least"),
        ({"draws": 10**9}, "past the limit"),
        ({"max_draws": 100}, "max_draws must be at least"),
        ({"seed": None}, "seed must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        fit_spike_slab(**{"X": X, "treatment": A, "outcome": Y} | change)
