"""Treatment effects under Gaussian-process priors (Linero, sections 4.3 and 5.2)."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from rmt._common.checks import Floats, flag, floats_in, one_of, whole_number
from rmt._common.domains import Domain
from rmt._common.types import RealArray
from rmt.estimators.gp.adjustment import Adjustment
from rmt.estimators.gp.posterior import GPPosterior
from rmt.estimators.gp.propensity import fitted_propensity
from rmt.estimators.gp.regression import MIN_RESIDUAL_DF, Hyperparameters, Inputs, Response
from rmt.estimators.gp.splines import natural_splines
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS
from rmt.estimators.logistic.fit import checked_treatment
from rmt.estimators.results import Estimate
from rmt.estimators.scaling import standardised

KernelName = Literal["naive", "ipw", "sop", "sop_gp"]
GPPrior = Literal["naive", "direct"]
KERNELS = get_args(KernelName)
MAX_GP_ROWS, MAX_KNOTS = 10_000, 100
_OVERLAP = Domain("from 1e-8 to 1 − 1e-8", lambda x: min(x, 1 - x) >= 0.5e-8)


@dataclass(frozen=True)
class GPFit(Estimate):
    """An `Estimate` under a Gaussian-process prior.

    Attributes
    ----------
    estimate, se, low, high, p_value : float
        The effect's posterior mean and standard deviation, which screening widens, with the 95%
        interval and its test. They take the hyperparameters as known.
    hyperparameters : Hyperparameters
        Those of the outcome's process, as given or fitted.
    log_marginal_likelihood : float
        Of the outcome, in its own units.
    lam : None
        There is no ridge penalty.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_gp
    >>> rng = np.random.default_rng(0)
    >>> X, treated = rng.normal(size=(40, 2)), np.arange(40) % 2
    >>> y = np.sin(X[:, 0]) + 2 * treated + rng.normal(size=40) / 10
    >>> fit_gp(X, treated, y, "naive").hyperparameters.noise < 0.1
    True
    """

    hyperparameters: Hyperparameters
    log_marginal_likelihood: float


@aligned
def fit_gp(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    kernel: KernelName = "sop_gp",
    *,
    propensity: RealArray | None = None,
    knots: int = 10,
    process: bool = True,
    hyperparameters: RealArray | None = None,
    standardise: bool = True,
) -> GPFit:
    """The effect of a 0/1 treatment, averaged over the rows of X (Linero, section 4.3).

    The outcome is a sum of linear terms, a Gaussian process in (treatment, X), and noise. Time
    grows as N³, and N is at most 10,000.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    outcome : array of length N
        Y.
    kernel : {"sop_gp", "naive", "ipw", "sop"}
        Beside 1 and the treatment, "naive" has no linear term, "ipw" has the inverse propensities,
        and "sop_gp" a spline of the propensity. "sop" is "sop_gp" with `process=False`.
    propensity : array of length N, optional
        From 1e-8 to 1 − 1e-8. Given, it makes these the paper's models. Without it, all but "naive"
        screen X for confounders, and adjust both the propensity and the outcome for them.
    knots : int
        Of the spline, from 2 to 100, at evenly spaced quantiles of the propensity.
    process : bool
        False leaves the Gaussian process out.
    hyperparameters : (amplitude, rate, noise), optional
        Unless given, they maximise the marginal likelihood.
    standardise : bool
        Put the priors on centred and scaled data, so that units change nothing.

    Returns
    -------
    GPFit

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_gp
    >>> rng = np.random.default_rng(0)
    >>> X, treated = rng.normal(size=(40, 2)), np.arange(40) % 2
    >>> y = np.sin(X[:, 0]) + 2 * treated + rng.normal(size=40) / 10
    >>> round(fit_gp(X, treated, y, "naive").estimate)
    2
    """
    kernel, process = one_of("kernel", kernel, KERNELS), flag("process", process)
    standardise = flag("standardise", standardise)
    knots, X = whole_number("knots", knots, 2, MAX_KNOTS), _covariates(X, standardise)
    a = checked_treatment(treatment, len(X)).astype(float)
    y = Response.of("outcome", outcome, len(X), standardise)
    scores = None
    if propensity is not None:
        scores = checked_data("propensity", propensity, 1, len(X))
        floats_in("propensity", scores, _OVERLAP)
    columns, contrast, adjustment = [np.ones_like(a), a], [0.0, 1.0], None
    if kernel != "naive":
        if scores is None:
            adjustment = Adjustment(X, a, y.values)
            scores = fitted_propensity(adjustment.terms, a, kernel == "ipw")
        if kernel == "ipw":
            columns += [a / scores, (1 - a) / (1 - scores)]
            contrast += [float(np.mean(1 / scores)), -float(np.mean(1 / (1 - scores)))]
        else:
            columns += list(natural_splines(scores, knots).T)
    inputs = Inputs(X, a) if process and kernel != "sop" else Inputs(X[:, :0])
    return _effect(y, inputs, columns, contrast, hyperparameters, adjustment)


@aligned
def fit_gp_continuous(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    prior: GPPrior = "direct",
    *,
    hyperparameters: RealArray | None = None,
    treatment_hyperparameters: RealArray | None = None,
    screen: bool = True,
    intercept: bool = True,
    standardise: bool = True,
) -> GPFit:
    """The γ of Y = γA + r(X) + noise, where r is a Gaussian process (Linero, section 5.2).

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment, outcome : arrays of length N
        A and Y.
    prior : {"direct", "naive"}
        "naive" is that model. "direct" adds a covariate: the treatment's own Gaussian-process fit.
    hyperparameters, treatment_hyperparameters : (amplitude, rate, noise), optional
        Of the two processes. Either set maximises its marginal likelihood unless given.
    screen : bool
        Under "direct", screen X for confounders as `fit_gp` does. False, or given
        `treatment_hyperparameters`, gives the paper's model.
    intercept : bool
        Add a constant to the linear terms.
    standardise : bool
        Put the priors on centred and scaled data, so that units change nothing.

    Returns
    -------
    GPFit

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_gp_continuous
    >>> rng = np.random.default_rng(0)
    >>> X, dose = rng.normal(size=(40, 2)), rng.normal(size=40)
    >>> y = np.sin(X[:, 0]) + 2 * dose + rng.normal(size=40) / 10
    >>> round(fit_gp_continuous(X, dose, y, "naive").estimate)
    2
    """
    prior, intercept = one_of("prior", prior, get_args(GPPrior)), flag("intercept", intercept)
    standardise, screen = flag("standardise", standardise), flag("screen", screen)
    X = _covariates(X, standardise)
    a = Response.of("treatment", treatment, len(X), standardise, intercept)
    y = Response.of("outcome", outcome, len(X), standardise, intercept)
    inputs, constant = Inputs(X), [np.ones(len(X))] * intercept
    columns, adjustment = [a.values, *constant], None
    if prior == "direct" and screen and treatment_hyperparameters is None:
        adjustment = Adjustment(X, a.values, y.values)
    elif prior == "direct":
        pilot = a.regress(inputs.distances, constant, treatment_hyperparameters)
        columns.append(a.values - pilot.residuals())
    return _effect(y, inputs, columns, [1 / a.unit], hyperparameters, adjustment)


def _effect(
    y: Response,
    inputs: Inputs,
    columns: list[Floats],
    contrast: list[float],
    hyperparameters: RealArray | None,
    adjustment: Adjustment | None,
) -> GPFit:
    """`contrast` weighs the first coefficients."""
    if adjustment is None:
        fit = y.regress(inputs.distances, columns, hyperparameters)
        weights = np.pad(contrast, (0, len(columns) - len(contrast)))
        return _report(y, fit, *fit.functional(weights, *inputs.effect_moments(fit.rate)))
    fit, mean, variance = adjustment.effect(y, inputs, columns, contrast, hyperparameters)
    return _report(y, fit, mean, variance**0.5)


def _report(y: Response, fit: GPPosterior, mean: float, sd: float) -> GPFit:
    found, noise = Estimate.around(mean * y.unit, sd * y.unit), fit.noise * y.unit**2
    chosen = Hyperparameters(float(fit.ratio * noise), float(fit.rate), noise)
    likelihood = fit.log_likelihood - len(y.values) * float(np.log(y.unit))
    return GPFit(**vars(found), hyperparameters=chosen, log_marginal_likelihood=likelihood)


def _covariates(X: RealArray, standardise: bool) -> Floats:
    # The likelihood can be flat, and then the rounding of another layout would move its maximum.
    X = np.ascontiguousarray(checked_matrix(X, MAX_COLUMNS))
    whole_number("the number of rows", len(X), MIN_RESIDUAL_DF, MAX_GP_ROWS)
    return standardised(X).columns if standardise else checked_data("X", X, 2)
