import tracemalloc

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.preprocessing import scale

from rmt import InputError
from rmt.estimators import LeastSquares, fit_direct, fit_least_squares
from rmt.estimators.direct.effects import RobustEffects


def study(n, p, treated_sd=3.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    a = 1.0 * (0.3 * X[:, 0] + rng.normal(size=n) > 1)
    return rng, X, a, a + X[:, 0] + np.where(a, treated_sd, 1) * rng.normal(size=n)


def dummies(*labels):
    return np.column_stack([v[:, None] == np.unique(v) for v in labels])


@pytest.mark.parametrize("n", [3000, 30_000])
@pytest.mark.parametrize("treated_sd", [0.4, 3])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_standard_error_is_statsmodels(n, treated_sd, is_weighted):
    rng, X, a, y = study(n, 4, treated_sd)
    weights = rng.uniform(1, 5, n) if is_weighted else None
    model = sm.WLS(y, np.column_stack([a, np.ones(n), X]), 1 if weights is None else weights)
    for cluster in None, rng.integers(400, size=n):
        options = {} if cluster is None else {"cov_kwds": {"groups": cluster}}
        expected = model.fit(cov_type="cluster" if options else "HC1", **options)
        found = fit_least_squares(X, a, y, cluster=cluster, weights=weights)
        assert found.estimate == pytest.approx(expected.params[0], rel=1e-10)
        assert found.se == pytest.approx(expected.bse[0], rel=0.006)
        assert found.se != pytest.approx(model.fit().bse[0], rel=0.1)


@pytest.mark.parametrize("size", [1, 6])
def test_several_fixed_effects_against_the_literal_formula(size):
    rng, X, a, y = study(240, 20)
    unit, time = rng.geometric(0.06, 240), rng.integers(5, size=240)
    controls, weights = rng.normal(size=(240, 2)), rng.uniform(1, 3, 240)
    effects = {"unit": unit, "time": time, "region": unit // 7}
    cluster, roots = np.arange(240) // size, np.sqrt(weights)
    design = np.column_stack([a, X, controls, dummies(unit, time)]) * roots[:, None]
    inverse = np.linalg.pinv(design)
    M = np.eye(240) - design @ inverse
    r, parts = M @ (roots * y), dummies(cluster).T * inverse[0]
    parts = parts[np.vecdot(parts, parts) > 1e-20]
    sizes = np.vecdot(parts, parts)
    m, squares = np.vecdot(parts @ M, parts) / sizes, (parts @ r) ** 2
    planes = [np.array([part, abs(part) > 1e-12]) for part in parts]
    v = np.array([B.T @ np.linalg.pinv(B @ M @ B.T, 1e-12) @ B @ B[0] for B in planes])
    bias = r @ r / M.trace() * (np.vdot(v, parts) - sizes.sum())
    expected = max(sum(squares / m), sum((v @ r) ** 2) - bias)
    found = fit_least_squares(
        np.column_stack([X, unit % 3]),
        a,
        y,
        cluster=cluster,
        weights=weights,
        controls=controls,
        fixed_effects=effects,
    )
    assert (found.estimate, found.se**2) == pytest.approx((inverse[0] @ (roots * y), expected))


def test_the_ridge_row_leaves_controls_unpenalised():
    rng, X, a, y = study(60, 80)
    unit, control, weights = rng.integers(6, size=60), rng.normal(size=60), rng.integers(1, 4, 60)
    rows = np.repeat(np.arange(60), weights)
    design = np.column_stack([a[rows], control[rows], dummies(unit)[rows], scale(X[rows])])
    penalty = np.diag([0] * 8 + [0.5 * len(rows)] * 80)
    expected = np.linalg.solve(design.T @ design + penalty, design.T @ y[rows])[0]
    effects = RobustEffects(X, a, y, 0.5, weights=weights, controls=control, fixed_effects=unit)
    assert effects.naive().estimate == pytest.approx(expected)


def test_fixed_effects_alone_in_a_panel_with_few_treated_units():
    rng, covered = np.random.default_rng(0), []
    unit, time = np.divmod(np.arange(240), 12)
    a, options = (unit < 3) & (time > 5), {"fixed_effects": np.column_stack([unit, time])}
    for _ in range(120):
        y = rng.normal(size=(20, 12)).cumsum(axis=1).ravel()
        fits = (fit_direct(np.empty((240, 0)), a, y, cluster=c, **options) for c in (unit, None))
        covered.append([fit.p_value > 0.05 for fit in fits])
    clustered, unclustered = np.mean(covered, axis=0)
    assert clustered > 0.92
    assert unclustered < 0.8
    with pytest.raises(InputError, match="single cluster"):
        fit_direct(np.empty((240, 0)), a & (unit == 0), y, cluster=unit, **options)
    with pytest.raises(InputError, match="fixed effects determine the treatment"):
        fit_direct(np.empty((240, 0)), unit < 3, y, **options)


def test_balanced_clusters_give_the_t_test_on_their_means():
    rng, cluster = np.random.default_rng(0), np.arange(80) // 10
    a, y = np.tile([0, 1], 40), rng.normal(size=80)
    y += 3 * a * rng.normal(size=8)[cluster]
    found = fit_least_squares(np.empty((80, 0)), a, y, cluster=cluster, fixed_effects=cluster)
    test = stats.ttest_1samp(np.diff(y.reshape(8, 5, 2)).mean(axis=(1, 2)), 0)
    assert found.estimate / found.se == pytest.approx(test.statistic, rel=0.07)
    assert found.high - found.estimate == pytest.approx(found.se * stats.t(7).ppf(0.975))


def test_zero_weights_leave_rows_out_and_the_class_passes_them_on():
    _, X, a, y = study(200, 3)
    fitted = LeastSquares(level=0.8).fit(X, y, treatment=a, weights=7.0 * (np.arange(200) < 150))
    found = fit_least_squares(X[:150], a[:150], y[:150], level=0.8)
    assert fitted.interval_ == pytest.approx((found.low, found.high))


def test_many_levels_and_large_clusters_take_little_memory():
    rng, X, a, y = study(20_000, 10)
    unit = rng.integers(5000, size=20_000)
    tracemalloc.start()
    fit_least_squares(X, a, y, fixed_effects=unit, cluster=unit % 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes
