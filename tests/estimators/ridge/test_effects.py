import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from rmt import InputError
from rmt.estimators import DirectPrior, LeastSquares, NaiveRidge, ZPrior, likelihood_penalty
from rmt.estimators.ridge.effects import Effects, Parameters
from rmt.estimators.ridge.prior import TreatmentModel
from rmt.estimators.ridge.rotation import rotate
from rmt.simulation.models.planted import planted_data, planted_performance


def data(n, p, omega=1, seed=0):
    rng = np.random.default_rng(seed)
    X, (phi, b) = rng.normal(size=(n, p)), rng.normal(size=(2, p)) / p**0.5
    treatment = X @ phi + rng.normal(size=n)
    return X, X @ (omega * phi + b) + rng.normal(size=n), treatment


def penalised_solve(X, y, free, lam):
    Z = np.column_stack([*free, np.ones(len(X)), scale(X)])
    penalty = np.diag([0] * (len(free) + 1) + [len(X) * lam] * X.shape[1])
    return np.linalg.solve(Z.T @ Z + penalty, Z.T @ y)[0]


@pytest.mark.parametrize("shape", [(40, 7), (40, 39), (40, 90), (3000, 50), (20, 9000 // 20)])
def test_ridge_fits_against_a_plain_solve(shape):
    X, y, a = data(*shape)
    fitted = Ridge(alpha=0.3 * len(X)).fit(scale(X), a).predict(scale(X))
    assert NaiveRidge(lam=0.3).fit(X, y, treatment=a).effect_ == pytest.approx(
        penalised_solve(X, y, [a], 0.3)
    )
    found = ZPrior(alpha=0.3 * len(X)).fit(X, y, treatment=a)
    assert found.effect_ == pytest.approx(penalised_solve(X, y, [a, fitted], 0.3))
    free = np.column_stack([a, np.ones(len(X))])
    chosen = likelihood_penalty(scale(X), y, free, noise_variance=None)
    assert NaiveRidge().fit(X, y, treatment=a).lam_ == pytest.approx(chosen, rel=1e-6)


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-6, 0])
def test_least_squares_with_nearly_collinear_columns(gap):
    X, y, a = data(60, 9)
    Z = np.column_stack([a, np.ones(60), X[:, 0 if gap else 1 :]])
    coefficients, (squares,), *_ = np.linalg.lstsq(Z, y)
    se = np.sqrt(squares / (60 - Z.shape[1]) * np.linalg.inv(Z.T @ Z)[0, 0])
    X[:, 0] = X[:, 1] + X[:, 2] + gap * X[:, 0]
    robust = LeastSquares().fit(Z[:, 2:], y, treatment=a).interval_
    found = LeastSquares().fit(np.column_stack([X, 3 - X[:, 4]]), y, treatment=a)
    assert found.interval_ == pytest.approx(robust, rel=1e-7)
    for estimator in (NaiveRidge(lam=0), ZPrior(lam=0)):
        estimator.fit(np.column_stack([X, 3 - X[:, 4]]), y, treatment=a)
        interval = stats.t(60 - Z.shape[1], coefficients[0], se).interval(0.95)
        assert estimator.interval_ == pytest.approx(interval, rel=1e-7)


def test_the_treatment_posterior_against_dense_likelihoods():
    X, _, a = data(30, 45)
    basis = np.linalg.svd(np.ones((30, 1)))[0][:, 1:]
    K, a0 = basis.T @ scale(X) @ scale(X).T @ basis, basis.T @ a
    shares = (np.arange(400) + 0.5) / 400
    covariances = [h * K / np.trace(K) * 29 + (1 - h) * np.eye(29) for h in shares]
    heights = [
        np.linalg.det(C) ** -0.5 * (a0 @ np.linalg.solve(C, a0)) ** -14.5 for C in covariances
    ]
    model = TreatmentModel.of(rotate(X, a, None).data)
    assert model.weights @ model.share(model.eta) == pytest.approx(
        np.average(shares, weights=heights), abs=2e-3
    )


@pytest.mark.parametrize(("p", "omega"), [(20, 2), (160, -2)])
def test_the_direct_prior_covers_where_naive_ridge_does_not(p, omega):
    draws = [data(80, p, omega, seed) for seed in range(150)]
    intervals = np.array([DirectPrior().fit(X, y, treatment=a).interval_ for X, y, a in draws])
    assert np.mean(intervals.prod(axis=1) < 0) >= 0.91
    assert np.median(np.diff(intervals)) < (0.6 if p < 80 else 4)
    naive = np.array([NaiveRidge(lam=1).fit(X, y, treatment=a).interval_ for X, y, a in draws[:30]])
    assert np.mean(naive.prod(axis=1) < 0) < 0.5


@pytest.mark.parametrize("p", [4, 11, 30])
def test_planted_data_has_the_law_of_literal_data(p):
    rng, model = np.random.default_rng(0), Parameters(0.5, 1.5, 2, 4, 0.25)
    X = scale(rng.normal(size=(12, p)))
    like = rotate(X, rng.normal(size=12), None).data

    def literal():
        signal = 2 * X @ rng.normal(size=p) / (12 * 0.5) ** 0.5
        rest = X @ rng.normal(size=p) / (12 * 2) ** 0.5 + rng.normal(size=12)
        return rotate(X, signal + 2 * rng.normal(size=12), 1.5 * signal + 0.5 * rest).data

    def forms(d):
        weights = np.array([d.eigenvalues, 1 / (d.eigenvalues + 0.1)])
        return (
            weights @ np.transpose([d.treatment**2, d.treatment * d.outcome, d.outcome**2])
        ).ravel()

    samples = [
        [forms(draw()) for _ in range(500)]
        for draw in (literal, lambda: planted_data(like, model, rng))
    ]
    assert stats.ks_2samp(*samples).pvalue.min() > 1e-3


def test_parameters_are_recovered():
    X, _, a = data(900, 450)
    like, truth = rotate(X, a, None).data, Parameters(0.25, -1, 1, 4, 9)
    rng = np.random.default_rng(0)
    found = [Effects(planted_data(like, truth, rng)).parameters for _ in range(25)]
    assert np.median(found, axis=0) == pytest.approx(truth, rel=0.12)


def test_a_seed_gives_one_simulation():
    X, _, a = data(20, 5)
    call = rotate(X, a, None).data, Parameters(1, 1, 1, 1, 1), 1.0, 5
    assert planted_performance(*call, seed=1) == planted_performance(*call, seed=1)
    assert planted_performance(*call, seed=1) != planted_performance(*call, seed=2)


def test_scikit_learn_conventions():
    estimator = clone(ZPrior(lam=2)).set_params(lam=3)
    assert estimator.get_params() == {
        "lam": 3,
        "alpha": None,
        "standardise": True,
        "noise": "direct",
        "level": 0.95,
    }
    X, y, a = data(20, 3)
    assert estimator.fit(X, y, treatment=a) is estimator
    assert (estimator.lam_, estimator.n_features_in_) == (3, 3)
    with pytest.raises(InputError, match="no residual"):
        clone(LeastSquares()).fit(data(20, 30)[0], y, treatment=a)
