"""Treatment effects under Gaussian-process priors (Linero, sections 4.3 and 5.2)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, finite_floats, flag, floats_in, one_of, whole_number
from rmt._common.domains import Domain
from rmt.errors import InputError
from rmt.estimators.gp.posterior import GPData, GPPosterior, gaussian_kernel, squared_distances
from rmt.estimators.gp.propensity import fitted_propensity
from rmt.estimators.gp.search import MAX_RATIO, maximise_likelihood
from rmt.estimators.gp.splines import natural_splines
from rmt.estimators.inputs import LARGEST_ENTRY, aligned, checked_data, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS
from rmt.estimators.logistic.fit import checked_treatment
from rmt.estimators.results import Estimate
from rmt.estimators.scaling import centred, standardised

KERNELS = ("naive", "ipw", "sop", "sop_gp")
MAX_GP_ROWS, MAX_KNOTS = 10_000, 100
_MIN_RESIDUAL_DF = 5
_OVERLAP = Domain("from 1e-8 to 1 − 1e-8", lambda x: min(x, 1 - x) >= 0.5e-8)


class Hyperparameters(NamedTuple):
    """The kernel is `amplitude · exp(−rate · squared distance)`, and `noise` is a variance.

    `amplitude` and `noise` are in the response's units, squared.
    """

    amplitude: float
    rate: float
    noise: float


@dataclass(frozen=True)
class GPFit(Estimate):
    """The effect's posterior mean, standard deviation and 95% interval, at `hyperparameters`."""

    hyperparameters: Hyperparameters
    log_marginal_likelihood: float


@aligned
def fit_gp(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    kernel: str = "sop_gp",
    *,
    propensity: ArrayLike | None = None,
    knots: int = 10,
    process: bool = True,
    hyperparameters: ArrayLike | None = None,
    standardise: bool = True,
) -> GPFit:
    """The effect of a 0/1 treatment, averaged over the rows of X.

    "naive" is a Gaussian process in (treatment, X). "ipw" adds the inverse propensities as
    covariates, "sop_gp" a spline of the propensity, and "sop" is "sop_gp" with `process=False`.
    Unless given, `propensity` is a ridge logistic fit with selected nonlinear terms, and
    `hyperparameters` maximise the marginal likelihood. `standardise=False` puts the priors on X and
    the outcome as they are.
    """
    kernel, process = one_of("kernel", kernel, KERNELS), flag("process", process)
    standardise = flag("standardise", standardise)
    knots, X = whole_number("knots", knots, 2, MAX_KNOTS), _covariates(X, standardise)
    a = checked_treatment(treatment, len(X)).astype(float)
    y = _Response.of("outcome", outcome, len(X), standardise)
    scores = None
    if propensity is not None:
        scores = checked_data("propensity", propensity, 1, len(X))
        floats_in("propensity", scores, _OVERLAP)
    columns, contrast = [np.ones_like(a), a], [0.0, 1.0]
    if kernel != "naive":
        if scores is None:
            scores = fitted_propensity(X, a, y.values, kernel == "ipw")
        if kernel == "ipw":
            columns += [a / scores, (1 - a) / (1 - scores)]
            contrast += [float(np.mean(1 / scores)), -float(np.mean(1 / (1 - scores)))]
        else:
            columns += list(natural_splines(scores, knots).T)
    weights = np.pad(contrast, (0, len(columns) - len(contrast)))
    if kernel == "sop" or not process:
        fit = y.regress(np.zeros((1, 1)), columns, hyperparameters)
        return y.report(fit, *fit.functional(weights))

    distances = squared_distances(X)
    fit = y.regress(distances + (a[:, None] != a), columns, hyperparameters)
    # The kernel factorises, and a change of arm multiplies it by exp(−rate).
    shared = -np.expm1(-fit.rate) * gaussian_kernel(distances, fit.rate).mean(axis=1)
    return y.report(fit, *fit.functional(weights, (2 * a - 1) * shared, 2 * shared.mean()))


@aligned
def fit_gp_continuous(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    prior: str = "direct",
    *,
    hyperparameters: ArrayLike | None = None,
    treatment_hyperparameters: ArrayLike | None = None,
    intercept: bool = True,
    standardise: bool = True,
) -> GPFit:
    """The γ of outcome = γ · treatment + r(X) + noise, where r is a Gaussian process.

    "naive" is that model. "direct" adds a covariate: the treatment's own Gaussian-process fit,
    at `treatment_hyperparameters`. Either set maximises its marginal likelihood unless given.
    """
    prior, intercept = one_of("prior", prior, ("naive", "direct")), flag("intercept", intercept)
    standardise = flag("standardise", standardise)
    X = _covariates(X, standardise)
    a = _Response.of("treatment", treatment, len(X), standardise, intercept)
    y = _Response.of("outcome", outcome, len(X), standardise, intercept)
    distances, constant = squared_distances(X), [np.ones(len(X))] * intercept
    columns = [a.values, *constant]
    if prior == "direct":
        pilot = a.regress(distances, constant, treatment_hyperparameters)
        columns.append(a.values - pilot.residuals())
    fit = y.regress(distances, columns, hyperparameters)
    return y.report(fit, *fit.functional(np.eye(len(columns))[0] / a.unit))


class _Response(NamedTuple):
    """`values` are in multiples of `unit`."""

    name: str
    values: Floats
    unit: float

    @classmethod
    def of(
        cls, name: str, given: ArrayLike, rows: int, standardise: bool, centre: bool = True
    ) -> "_Response":
        values = checked_data(name, given, 1, rows)
        deviations = centred(name, values)
        if not standardise:
            return cls(name, values, 1.0)
        values = deviations if centre else values
        unit = float(np.sqrt(np.mean(values**2)))
        return cls(name, values / unit, unit)

    def regress(
        self, distances: Floats, columns: list[Floats], hyperparameters: ArrayLike | None
    ) -> GPPosterior:
        """Distances that are all zero leave the process out."""
        y = self.values
        whole_number("the number of rows", len(y), len(columns) + _MIN_RESIDUAL_DF)
        data = GPData(distances, np.reshape(columns, (-1, len(y))).T, y)
        if hyperparameters is not None:
            amplitude, rate, noise = _checked_hyperparameters(hyperparameters)
            ratio = amplitude / noise if distances.any() else 0.0
            return GPPosterior(data, ratio, rate, noise / self.unit**2)
        left = y - data.basis @ np.linalg.lstsq(data.basis, y)[0]
        if left @ left <= 1e-18 * (y @ y):
            raise InputError(f"the model's linear terms fit {self.name} exactly, leaving no noise")
        return maximise_likelihood(data)

    def report(self, fit: GPPosterior, mean: float, sd: float) -> GPFit:
        found, noise = Estimate.around(mean * self.unit, sd * self.unit), fit.noise * self.unit**2
        chosen = Hyperparameters(float(fit.ratio * noise), float(fit.rate), noise)
        likelihood = fit.log_likelihood - len(self.values) * float(np.log(self.unit))
        return GPFit(**vars(found), hyperparameters=chosen, log_marginal_likelihood=likelihood)


def _covariates(X: ArrayLike, standardise: bool) -> Floats:
    X = checked_matrix(X, MAX_COLUMNS)
    whole_number("the number of rows", len(X), _MIN_RESIDUAL_DF, MAX_GP_ROWS)
    return standardised(X).columns if standardise else checked_data("X", X, 2)


def _checked_hyperparameters(given: ArrayLike) -> Hyperparameters:
    values, most = finite_floats("hyperparameters", given, 1), LARGEST_ENTRY**2
    if len(values) != 3 or values.min() < 0 or values.max() > most or values[2] < 1 / most:
        raise InputError(
            f"hyperparameters must be (amplitude, rate, noise), each from 0 to {most:g}, "
            "with a positive noise"
        )
    if values[0] > 1.01 * MAX_RATIO * values[2]:
        raise InputError(f"the amplitude may be at most {MAX_RATIO:g} times the noise")
    return Hyperparameters(*values.tolist())
