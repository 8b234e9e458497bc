import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from rmt import InputError
from rmt import estimators as e

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 4)) * [1, 10, 0.1, 3] + 2
A = (X[:, 0] + 2 * RNG.normal(size=240) > 2) * 1.0
Y = A + X[:, 0] + RNG.normal(size=240)
FUNCTIONS = {
    e.LeastSquares: e.fit_least_squares,
    e.DirectPrior: e.fit_direct,
    e.NaiveRidge: e.fit_naive,
    e.ZPrior: e.fit_zprior,
    e.CrossFitAIPW: e.fit_aipw,
}
each_class = pytest.mark.parametrize("kind", FUNCTIONS)


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [(e.LeastSquares, {}), (e.DirectPrior, {})]
    + [
        (kind, {"lam": lam, "noise": noise})
        for kind in (e.NaiveRidge, e.ZPrior)
        for lam, noise in [(None, "ridge"), (1, "ridge"), (1, "direct")]
    ],
)
def test_a_class_agrees_with_its_function(kind, settings, standardise):
    fitted = kind(standardise=standardise, **settings).fit(X, Y, treatment=A)
    found = FUNCTIONS[kind](scale(X) if standardise else X, A, Y, standardise=False, **settings)
    assert isinstance(found, e.Estimate)
    assert (fitted.effect_, fitted.se_, *fitted.interval_, fitted.lam_ or 0) == pytest.approx(
        (found.estimate, found.se, found.low, found.high, found.lam or 0), rel=1e-8
    )


@pytest.mark.parametrize("fit", [e.fit_naive, e.fit_zprior])
@pytest.mark.parametrize("rows", [240, 4])
@pytest.mark.parametrize("lam", [0.5, [0.5, 2]])
def test_a_ridge_interval_is_that_of_the_augmented_regression(fit, rows, lam):
    x, a, y = X[:rows], RNG.normal(size=rows), 30 * Y[:rows]
    control = [Ridge(rows / 2).fit(x, a).predict(x)] * (fit is e.fit_zprior)
    columns = np.column_stack([a, *control, np.ones(rows), x])
    design = np.vstack([columns, (rows / 2) ** 0.5 * np.eye(columns.shape[1])[-4:]])
    (effect, *_), (squares,), *_ = np.linalg.lstsq(design, np.pad(y, (0, 4)))
    degrees = len(design) - design.shape[1]
    se = np.sqrt(squares / degrees * np.linalg.inv(design.T @ design)[0, 0])
    found = fit(x, a, y, lam)
    assert [np.ravel(v)[0] for v in (found.se, found.low, found.high)] == pytest.approx(
        [se, *stats.t(degrees, effect, se).interval(0.95)]
    )


@each_class
def test_the_treatment_must_be_named(kind):
    for arguments in [(X, Y, A), (X, Y)]:
        with pytest.raises(InputError, match="treatment by name"):
            kind().fit(*arguments)


@each_class
def test_being_fitted_is_seen_and_not_cloned(kind):
    fitted = kind().fit(X, Y, treatment=A)
    check_is_fitted(fitted)
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(fitted))
    with pytest.raises(InputError, match="not fitted"):
        clone(fitted).predict(X)


@each_class
@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_and_pipelines(kind, routing):
    pipeline = make_pipeline(StandardScaler(), kind())
    name = "treatment" if routing else f"{kind.__name__.lower()}__treatment"
    expected = kind().fit(scale(X[120:]), Y[120:], treatment=A[120:]).effect_
    options = {"cv": 2, "return_estimator": True, "error_score": "raise"}
    with sklearn.config_context(enable_metadata_routing=routing):
        alone = cross_validate(kind(), X, Y, params={"treatment": A}, **options)
        piped = cross_validate(pipeline, X, Y, params={name: A}, **options)
    assert min(*alone["test_score"], *piped["test_score"]) > 0.3
    assert piped["estimator"][0][-1].effect_ == pytest.approx(expected)
    for shown in (pipeline, piped["estimator"][0]):
        assert kind.__name__ in estimator_html_repr(shown)


def test_a_prediction_is_ridge_on_the_covariates():
    peer = make_pipeline(StandardScaler(), Ridge(200)).fit(X[:200], Y[:200])
    fitted = e.ZPrior(alpha=200).fit(X[:200], Y[:200], treatment=A[:200])
    assert fitted.predict(X[200:]) == pytest.approx(peer.predict(X[200:]))
    assert fitted.score(X[200:], Y[200:]) == pytest.approx(peer.score(X[200:], Y[200:]))


def test_the_classes_work_without_scikit_learn():
    program = """
import sys; sys.modules["sklearn"] = None
import numpy as np
from rmt.estimators import NaiveRidge
X = np.random.default_rng(0).normal(size=(30, 5))
NaiveRidge().set_params(lam=1).fit(X[:, 2:], X[:, 0], treatment=X[:, 1]).predict(X[:, 2:])
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_frame_is_matched_by_name():
    rng = np.random.default_rng(0)
    X, a = pd.DataFrame(rng.normal(size=(50, 3)), columns=list("uvw")), rng.normal(size=50)
    y = 3 * X.u + rng.normal(size=50)
    fitted = e.NaiveRidge(0.1).fit(X, y, treatment=a)
    assert fitted.predict(X[list("wuv")]) == pytest.approx(fitted.predict(X.to_numpy()))
    with pytest.raises(InputError, match="'u' is missing"):
        fitted.score(X.rename(columns={"u": "z"}), y)
