"""Choose the checks, run them and judge the results."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from rmt._common.checks import floats, one_float, one_of, shown, whole_number
from rmt._common.types import Real, Reals
from rmt.errors import InputError
from rmt.simulation.parallel.replication import MAX_REPLICATES
from rmt.simulation.parallel.workers import Progress, workers
from rmt.theory import GramLaw, Law
from rmt.theory.covariance.base import Companion
from rmt.verification.budget import default_max_reps, settle
from rmt.verification.checks.aipw import aipw_grid
from rmt.verification.checks.bias import BIAS_FORMULAS, BiasCheck, bias_grid
from rmt.verification.checks.denoising import denoising_grid
from rmt.verification.checks.factors import factor_grid
from rmt.verification.checks.identities import identities
from rmt.verification.checks.induced_priors import induced_prior_grid
from rmt.verification.checks.logistic import logistic_grid
from rmt.verification.checks.penalties import penalty_grid
from rmt.verification.checks.risk import risk_grid
from rmt.verification.checks.selection import selection_grid
from rmt.verification.checks.shrinkage import shrinkage_grid
from rmt.verification.checks.spectral_grid import checks_of_law, spectral_grid
from rmt.verification.ensembles import has_free_population
from rmt.verification.report import Check, Formula, Report, checked_rate

# With fewer replicates, a mean is too far from normal for the stated false-alarm rate.
MIN_REPS = 50
MAX_PENALTIES = 200
# Each gives its checks for a number of replicates. A check's seed depends on its place.
GRIDS = (
    risk_grid,
    spectral_grid,
    penalty_grid,
    selection_grid,
    induced_prior_grid,
    aipw_grid,
    logistic_grid,
    denoising_grid,
    shrinkage_grid,
    factor_grid,
)


def verify(
    law: Law | None = None,
    lam: Reals = (0.1, 1, 5),
    eta: Real = 1,
    omega: Real = 1,
    *,
    lam_treatment: Real | None = None,
    formulas: Mapping[str, Formula] | None = None,
    reps: int = 200,
    max_reps: int | None = None,
    seed: int = 0,
    false_alarm_rate: float = 0.001,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """A report that compares formulas with simulation, on `law` or on the standard grid.

    Parameters
    ----------
    law : Law, optional
        A law of covariates has its bias formulas checked against ridge fits. Any other law is
        itself checked against sampled matrices. Without one, the standard grid does both, and
        proves the identities.
    lam : float or list
        Up to 200 penalties. Each fit adds Nλ‖β‖² to the squared error.
    eta, omega : float
        The model's η and ω, as in `naive_bias`.
    lam_treatment : float, optional
        The penalty of the treatment's fit. It defaults to `lam`.
    formulas : dict, optional
        Maps "naive" or "zprior" to a function of your own to check instead, with the arguments of
        `naive_bias` or `zprior_bias`.
    reps : int
        The replicates of a check, at least 50.
    max_reps : int, optional
        A check that could not see an error of 5% is run again, with up to this many: by default
        16 × `reps`, and at most 3,200. A row that still could not is inconclusive. Costly
        checks, such as those of the biases, run again only if this is given.
    seed : int
        Fixes every draw.
    false_alarm_rate : float
        Bounds the chance that any row differs though every formula is right.
    jobs : int, optional
        The number of local workers. Without it, a long run moves to one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on. The numbers are the same everywhere.
    progress : callable, optional
        `progress(done, total)` is called as the work finishes.

    Returns
    -------
    Report

    Examples
    --------
    >>> import rmt
    >>> def too_high(law, lam, eta, omega):
    ...     return 1.1 * rmt.naive_bias(law, lam, eta, omega)
    >>> rmt.verify(rmt.MarchenkoPastur(2), lam=1, formulas={"naive": too_high}).passed
    False
    """
    false_alarm_rate = checked_rate(false_alarm_rate)
    bias_alone = formulas is not None
    formulas = BIAS_FORMULAS if formulas is None else formulas
    if not isinstance(formulas, Mapping) or not formulas:
        raise InputError(f"formulas must hold at least one formula by name, not {shown(formulas)}")
    for name, formula in formulas.items():
        one_of("a key of formulas", name, BIAS_FORMULAS)
        if not callable(formula):
            raise InputError(f"formulas[{name!r}] must be a function, not {shown(formula)}")
    lam = floats("lam", lam).ravel()
    if not 1 <= len(lam) <= MAX_PENALTIES:
        raise InputError(f"a check takes from 1 to {MAX_PENALTIES} penalties, not {len(lam)}")
    model = BiasCheck(
        formulas,
        lam,
        one_float("eta", eta),
        one_float("omega", omega),
        None if lam_treatment is None else one_float("lam_treatment", lam_treatment),
        whole_number("reps", reps, MIN_REPS, MAX_REPLICATES),
    )
    if max_reps is None and bias_alone and law is None:
        # The sharp rows judge a formula of one's own; more of the coarse ones would add only time.
        max_reps = model.reps
    most = default_max_reps(model.reps) if max_reps is None else max_reps
    most = whole_number("max_reps", most, model.reps, MAX_REPLICATES)

    @cache
    def checks_at(reps: int) -> list[Check]:
        if law is None:
            checks = bias_grid(replace(model, reps=reps))
            if not bias_alone:
                checks += [*(check for grid in GRIDS for check in grid(reps)), identities]
            return checks
        if isinstance(law, GramLaw) and not isinstance(law, Companion):
            is_product = has_free_population(law) and not bias_alone
            spectrum = checks_of_law(law, reps) if is_product else []
            return [*replace(model, reps=reps).on_law(law), *spectrum]
        if bias_alone:
            raise InputError(f"formulas needs a law of covariates, not {shown(law)}")
        return checks_of_law(law, reps)

    with workers(jobs, scheduler, progress):
        # One law has too few checks to share out, so its replicates are shared instead.
        is_grid, spare_costly = law is None, max_reps is None
        return settle(checks_at, model.reps, most, seed, false_alarm_rate, is_grid, spare_costly)
