"""`simulate`: check the request, choose an engine and replicate it."""

from functools import partial

from numpy.typing import ArrayLike

from rmt._common.checks import one_of, require_size, whole_number
from rmt._common.design import Design
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.literal import literal_replicates
from rmt.simulation.engines.reduced import reduced_replicates
from rmt.simulation.engines.results import Simulation
from rmt.simulation.ensembles.band_models import band_model_for
from rmt.simulation.ensembles.designs import HasDesign
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import MAX_REPLICATES, replicate
from rmt.simulation.parallel.workers import Progress, workers

# Blocks are large enough to share Python's overhead, and small enough to spread over workers.
BLOCK_ENTRIES = 100_000
LARGEST_BLOCK = 256


def simulate(
    law: HasDesign | Design,
    n: int,
    lam: ArrayLike,
    eta: float,
    omega: float = 1,
    *,
    gamma: float = 1,
    eta_outcome: float | None = None,
    lam_treatment: ArrayLike | None = None,
    reps: int = 200,
    seed: int = 0,
    engine: str = "auto",
    entries: str = "gaussian",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Fit each estimator to `reps` data sets, at every penalty.

    The data follow the random-effects model with n rows of covariates from `law`. The "auto"
    engine has exactly the distribution of the "literal" one, and avoids drawing X where it can.
    `eta_outcome`, by default `eta`, sets the strength of the outcome's own signal.
    A long run uses local workers: `jobs` of them if given, or else a Dask `scheduler`'s.
    `progress(done, total)` is called as replicates finish.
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
