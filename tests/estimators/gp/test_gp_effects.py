import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import kstest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import PairwiseKernel

from rmt.errors import InputError
from rmt.estimators.gp.fit import KERNELS, fit_gp, fit_gp_continuous
from rmt.estimators.gp.splines import natural_splines

N = 40
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 3))
SCORES = expit(X[:, 0])
A = 1.0 * (RNG.random(N) < SCORES)
Y = 5 + A * (1 + X[:, 1]) + np.sin(2 * X[:, 0]) + 0.5 * RNG.normal(size=N)
DOSE = X[:, 0] ** 2 + RNG.normal(size=N)


def on_scikit_learn(covariance, y, noise, observed, wanted):
    """The prior is a matrix over numbered points."""
    kernel = PairwiseKernel(metric=lambda i, j, gamma: covariance[int(i[0]), int(j[0])])
    model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(observed[:, None], y)
    return *model.predict(wanted[:, None], return_cov=True), model.log_marginal_likelihood_value_


def prior_of_both_arms(kernel, amplitude, rate):
    a, e = np.repeat([0, 1], N), np.tile(SCORES, 2)
    splines = list(np.tile(natural_splines(SCORES, 10).T, 2))
    extra = {"naive": [], "ipw": [a / e, (1 - a) / (1 - e)]}.get(kernel, splines)
    H, points = np.column_stack([a * 0 + 1, a, *extra]), np.column_stack([a, np.tile(X, (2, 1))])
    process = amplitude * np.exp(-rate * cdist(points, points, "sqeuclidean"))
    return 100 * H @ H.T + (kernel != "sop") * process


@pytest.mark.parametrize("kernel", KERNELS)
def test_binary_posterior_is_scikit_learns(kernel):
    prior, observed = prior_of_both_arms(kernel, 2, 0.4), np.arange(N) + N * A
    mean, covariance, likelihood = on_scikit_learn(prior, Y, 0.3, observed, np.arange(2 * N))
    w = np.repeat([-1, 1], N) / N
    fit = fit_gp(
        X, A, Y, kernel, propensity=SCORES, hyperparameters=(2, 0.4, 0.3), standardise=False
    )
    expected = w @ mean, (w @ covariance @ w) ** 0.5, likelihood
    assert (fit.estimate, fit.se, fit.log_marginal_likelihood) == pytest.approx(expected, rel=1e-7)
    assert (fit.low, fit.high) == pytest.approx(fit.estimate + fit.se * np.r_[-1, 1] * 1.959964)


@pytest.mark.parametrize("prior", ["naive", "direct"])
def test_continuous_posterior_is_scikit_learns(prior):
    rows, K = np.arange(N), np.exp(-0.5 * cdist(X, X, "sqeuclidean"))
    pilot = on_scikit_learn(100 + 3 * K, DOSE, 0.7, rows, rows)[0]
    H = np.column_stack([DOSE, np.ones(N), pilot * (prior == "direct")])
    H = np.vstack([H, [1, 0, 0]])  # The last point's value is γ.
    covariance = 100 * H @ H.T + np.pad(2 * K, (0, 1))
    mean, variance, likelihood = on_scikit_learn(covariance, Y, 0.3, rows, np.array([N]))
    given = {"hyperparameters": (2, 0.5, 0.3), "treatment_hyperparameters": (3, 0.5, 0.7)}
    fit = fit_gp_continuous(X, DOSE, Y, prior, standardise=False, **given)
    expected = mean.item(), variance.item() ** 0.5, likelihood
    assert (fit.estimate, fit.se, fit.log_marginal_likelihood) == pytest.approx(expected, rel=1e-7)


def test_intervals_are_calibrated_on_the_models_own_data():
    rng, observed = np.random.default_rng(1), np.arange(N) + N * A.astype(int)
    surfaces = rng.multivariate_normal(np.zeros(2 * N), prior_of_both_arms("ipw", 2, 0.4), 2000)
    options = {"propensity": SCORES, "hyperparameters": (2, 0.4, 1), "standardise": False}
    fits = [fit_gp(X, A, f[observed] + rng.normal(size=N), "ipw", **options) for f in surfaces]
    effects = (surfaces[:, N:] - surfaces[:, :N]).mean(axis=1)
    z = ([fit.estimate for fit in fits] - effects) / [fit.se for fit in fits]
    assert kstest(z, "norm").pvalue > 0.01 > kstest(1.25 * z, "norm").pvalue


@pytest.mark.parametrize(("kernel", "bend"), [("sop_gp", 0.5), ("ipw", 0)])
def test_fitted_propensities_cover_under_confounding(kernel, bend):
    rng, z = np.random.default_rng(2), []
    for _ in range(40):
        x = rng.normal(size=(100, 5))
        a = rng.random(100) < expit(x[:, 0] + bend * (x[:, 1] ** 2 - 1))
        y = a + 2 * np.tanh(x[:, 0]) + x[:, 1] ** 2 / 2 + rng.normal(size=100)
        fit = fit_gp(x, a, y, kernel)
        z.append((fit.estimate - 1) / fit.se)
    assert abs(np.mean(z)) < 0.5
    assert 0.7 < np.std(z) < 1.35


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.sampled_from(KERNELS), st.integers(-30, 30), st.integers(-30, 30))
def test_units_change_nothing(kernel, x_power, y_power):
    c, moved = 10.0**y_power, (X + 50) * 10.0 ** (x_power * np.array([1, -1, 0]))
    pairs = [
        (fit_gp(X, A, Y, kernel), fit_gp(moved, A, c * (Y + 1000), kernel), c),
        (fit_gp_continuous(X, DOSE, Y), fit_gp_continuous(moved, 7 * DOSE + 9, c * Y), c / 7),
    ]
    for old, new, factor in pairs:
        assert (new.estimate / factor, new.se / factor) == pytest.approx((old.estimate, old.se))
        assert new.hyperparameters.noise / c**2 == pytest.approx(old.hyperparameters.noise)
        shifted = new.log_marginal_likelihood + N * np.log(c)
        assert shifted == pytest.approx(old.log_marginal_likelihood)


def test_fitted_weights_stay_bounded_without_overlap():
    fit = fit_gp(X, X[:, 0] > 0, Y, "ipw")
    assert max(abs(fit.estimate), fit.se) < 100 * Y.std()


def test_reported_hyperparameters_give_the_same_fit():
    fit = fit_gp(X, A, 30 * Y)
    again = fit_gp(X, A, 30 * Y, hyperparameters=fit.hyperparameters)
    assert (again.estimate, again.se) == pytest.approx((fit.estimate, fit.se))


def test_with_nothing_to_adjust_for_it_is_the_difference_in_means():
    difference = Y[A == 1].mean() - Y[A == 0].mean()
    for fit in (
        fit_gp(np.ones((N, 2)), A, Y),
        fit_gp(X, A, Y, "sop", propensity=np.full(N, 0.5)),
        fit_gp(X, A, Y, "naive", process=False),
        fit_gp_continuous(np.ones((N, 2)), A, Y),
    ):
        assert fit.estimate == pytest.approx(difference, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X * np.nan}, "finite"),
        ({"X": X[:, 0]}, "matrix"),
        ({"X": np.ones((10_001, 1))}, "limit"),
        ({"treatment": DOSE}, "both 0 and 1"),
        ({"outcome": Y[1:]}, "rows"),
        ({"outcome": np.full(N, 0.1)}, "does not vary"),
        ({"outcome": 3 * A}, "exactly"),
        ({"X": np.column_stack([X, A])}, "X determines the treatment"),
        ({"kernel": "rbf"}, "one of"),
        ({"knots": 1}, "at least 2"),
        ({"knots": N}, "number of rows"),
        ({"propensity": A}, "propensity must be from"),
        ({"hyperparameters": (1, 1)}, "amplitude, rate, noise"),
        ({"hyperparameters": (1, 1, 0)}, "positive noise"),
        ({"hyperparameters": (1e12, 1, 1)}, "at most"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        fit_gp(**{"X": X, "treatment": A, "outcome": Y} | change)
