import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import rmt


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) * rng.uniform(1, 9, p)
    index = X[:, 0] / X[:, 0].std()
    a = 7 * (index + rng.normal(size=n))
    return X, a, a / 7 + 2 * index + (1 + abs(index)) * rng.normal(size=n)


@pytest.mark.parametrize("shape", [(200, 8), (60, 150)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_penalised_row_is_scikit_learns_ridge(shape, is_weighted):
    X, a, y = data(*shape)
    weights = np.linspace(0.2, 1.8, len(a)) if is_weighted else None
    scaler = StandardScaler().fit(columns := np.column_stack([a, X]), sample_weight=weights)
    slope = Ridge(40).fit(scaler.transform(columns), y, weights).coef_[0] / scaler.scale_[0]
    report = rmt.audit(X, a, y, alpha=40, weights=weights)
    assert report.estimates["penalised"].estimate == pytest.approx(slope, rel=1e-8)
    assert "penalises the treatment too" in report.conclusion
    assert "penalised" not in rmt.audit(X, a, y).estimates


@pytest.mark.parametrize("name", ["naive", "penalised"])
def test_the_bias_has_the_bootstraps_interval(name):
    X, a, y = data(1500, 3)
    rng, columns, differences = np.random.default_rng(1), np.column_stack([a, X]), []
    penalty = len(a) * np.diag(columns.var(axis=0) * [name == "penalised", 1, 1, 1])
    for rows in [np.arange(len(a)), *rng.integers(len(a), size=(600, len(a)))]:
        D = columns[rows] - columns[rows].mean(axis=0)
        ridge, ols = (np.linalg.solve(D.T @ D + k * penalty, y[rows] @ D)[0] for k in (1, 0))
        differences.append(ridge - ols)
    bias = rmt.audit(X, a, y, lam=1).biases[name]
    assert bias.estimate == pytest.approx(differences[0])
    assert bias.high - bias.low == pytest.approx(3.92 * np.std(differences), rel=0.12)
