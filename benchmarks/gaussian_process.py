"""Gaussian-process fits beside scikit-learn's, and the search beside many random starts."""

from timing import best_time, report  # isort: skip

import warnings
from functools import partial

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, WhiteKernel

from rmt.estimators.gp.fit import fit_gp
from rmt.simulation.models.semiparametric import binary_sample

N, P = 500, 20
SAME_LIKELIHOOD = 1e-3
STARTS = 5


class TreatmentTerms(DotProduct):
    """100 (1 + a a′), where a is the first column."""

    def __call__(self, X, Y=None, eval_gradient=False):
        K = 100 * (1 + np.outer(X[:, 0], (X if Y is None else Y)[:, 0]))
        return (K, np.empty((*K.shape, 0))) if eval_gradient else K


def on_scikit_learn(data, amplitude, length, noise):
    kernel = ConstantKernel(amplitude) * RBF(length) + WhiteKernel(noise)
    model = GaussianProcessRegressor(kernel + TreatmentTerms(sigma_0_bounds="fixed"))
    return model.fit(np.column_stack([data.treatment, data.X]), data.outcome)


def against_scikit_learn(nonlinear):
    """It gets one search, from the better of its default start and one at the data's scale."""
    data = binary_sample(np.random.default_rng(0), N, P, nonlinear, True)
    ours = partial(fit_gp, *data[:3], "naive", standardise=False)
    top, spread, times = ours().log_marginal_likelihood, data.outcome.var(), []
    for start in ((1, 1, 1), (spread, P**0.5, spread / 10)):
        theirs = partial(on_scikit_learn, data, *start)
        gap = top - theirs().log_marginal_likelihood_value_
        assert gap > -SAME_LIKELIHOOD, gap
        if gap < SAME_LIKELIHOOD:
            times.append(best_time(theirs))
    work = f"`fit_gp`, {N} × {P}, {'nonlinear' if nonlinear else 'linear'} outcome"
    report(work, best_time(ours), "scikit-learn", min(times), 3)


def shortfall(rng, p, nonlinear, kernel):
    """How far the best of `STARTS` L-BFGS searches gets above our log marginal likelihood."""
    data = binary_sample(rng, 120, p, nonlinear, True)
    fit = partial(fit_gp, *data[:3], kernel, propensity=data.propensity)

    def loss(logs):
        return -fit(hyperparameters=np.exp(logs)).log_marginal_likelihood

    starts = rng.uniform([-2, -7, -2], [6, 0, 2], (STARTS, 3))
    bounds = [(-12, 10), (-15, 5), (-8, 8)]
    best = min(minimize(loss, start, method="L-BFGS-B", bounds=bounds).fun for start in starts)
    return -best - fit().log_marginal_likelihood


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    for nonlinear in (True, False):
        against_scikit_learn(nonlinear)
    rng = np.random.default_rng(0)
    gaps = [
        shortfall(rng, p, nonlinear, kernel)
        for p in (5, 20)
        for nonlinear in (True, False)
        for kernel in ("naive", "ipw", "sop_gp") * 3
    ]
    missed = sum(gap > SAME_LIKELIHOOD for gap in gaps)
    print(f"\nRandom starts beat the search in {missed} of {len(gaps)} fits; most {max(gaps):.2g}")
