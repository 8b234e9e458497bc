"""`simulate`: check the request, choose an engine and replicate it."""

from functools import partial
from typing import Literal

from rmt._common.checks import one_of, require_size, whole_number
from rmt._common.design import Design
from rmt._common.types import Reals
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.literal import literal_replicates
from rmt.simulation.engines.reduced import reduced_replicates
from rmt.simulation.engines.results import Simulation
from rmt.simulation.ensembles.band_models import band_model_for
from rmt.simulation.ensembles.designs import Entries, HasDesign
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import MAX_REPLICATES, replicate
from rmt.simulation.parallel.workers import Progress, workers

# Blocks are large enough to share Python's overhead, and small enough to spread over workers.
BLOCK_ENTRIES = 100_000
LARGEST_BLOCK = 256


def simulate(
    law: HasDesign | Design,
    n: int,
    lam: Reals,
    eta: float,
    omega: float = 1,
    *,
    gamma: float = 1,
    eta_outcome: float | None = None,
    lam_treatment: Reals | None = None,
    reps: int = 200,
    seed: int = 0,
    engine: Literal["auto", "literal"] = "auto",
    entries: Entries = "gaussian",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Each estimator's errors over `reps` data sets, at every penalty.

    The data follow Linero's random-effects model: A = Xφ + e and Y = γA + Xβ + ε, with standard
    normal e and ε. The fits have no intercept.

    Parameters
    ----------
    law : GramLaw
        The covariates' law. Its ratio times n is the number of covariates, P.
    n : int
        The number of rows, N.
    lam : float or list
        Each fit adds Nλ‖β‖² to the squared error. From 0 to infinity.
    eta : float
        η = (P/N)/τ², where φ ~ N(0, τ²/P · I). It is the ideal penalty for the treatment.
    omega, gamma : float
        The selection strength ω, on which β ~ N(ωφ, τ²/P · I) is centred, and the effect γ.
    eta_outcome : float, optional
        Gives β − ωφ a signal strength of its own. It defaults to `eta`.
    entries : {"gaussian", "rademacher", "uniform", "student"}
        Of X and its factors, all with unit variance. Student's have 5 degrees of freedom.
    lam_treatment : float or list, optional
        The penalty of the treatment's fit: one, or one for each `lam`. It defaults to `lam`.
    reps, seed : int
        The number of data sets, which all penalties and estimators share, and their seed.
    engine : {"auto", "literal"}
        "auto" has exactly the distribution of "literal", and avoids drawing X where it can.
    jobs : int, optional
        The number of local workers. Without it, a long run moves to one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on. The numbers are the same everywhere.
    progress : callable, optional
        `progress(done, total)` is called as the work finishes.

    Returns
    -------
    Simulation
        The `Replicates` of "naive", "zprior", "oracle", "debiased" and "debiased_oracle".

    Examples
    --------
    >>> import rmt
    >>> fits = rmt.simulate(rmt.MarchenkoPastur(2), n=10_000, lam=[0.4, 1], eta=0.4)
    >>> fits["naive"].bias.round(1)
    array([0.8, 0.8])
    """
    penalties = Penalties.checked(lam, lam_treatment)
    one_of("engine", engine, ("auto", "literal"))
    reps = whole_number("reps", reps, 1)
    require_size("reps × len(lam)", reps * len(penalties), MAX_REPLICATES)
    model = Model(law, n, eta, omega, gamma, entries, eta_outcome)

    band_model = None
    if (engine, entries) == ("auto", "gaussian"):
        band_model = band_model_for(
            model.design, min(penalties.outcome.min(), penalties.treatment.min())
        )
    if band_model is None:
        study = partial(literal_replicates, model, penalties)
        size = model.design.n * model.design.p
    else:
        study, size = partial(reduced_replicates, model, band_model, penalties), band_model.entries
    block = min(LARGEST_BLOCK, 1 + BLOCK_ENTRIES // (size + 1))
    with workers(jobs, scheduler, progress):
        return Simulation.joined(replicate(study, reps, block=block, seed=seed, entries=size))
