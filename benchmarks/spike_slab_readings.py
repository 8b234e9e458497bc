"""Two readings of Table 2 that are not variants of the study: see docs/studies.md."""

from spike_slab import INCLUSION, baseline  # isort: skip

import numpy as np

from rmt.estimators.spike_slab.fit import SpikeSlab
from rmt.simulation.models.sparse import SparseModel


def converged_naive(data):
    return SpikeSlab(data.X, data.treatment, slab=1).attempt("naive", data.outcome).draws


def one_chain(data):
    return baseline(data, "naive", collapsed=False, sweeps=700)


def shared_as_printed(data):
    fit = SpikeSlab(data.X, data.treatment, slab=1).attempt("shared", data.outcome)
    inclusion = np.where(fit.treatment_inclusion > 0.5, INCLUSION, 1)
    sampler = SpikeSlab(data.X, data.treatment, slab=1, prior_inclusion=inclusion, max_draws=4096)
    return sampler.attempt("naive", data.outcome).draws


def summarise(setting, model, reading, reps):
    rng = np.random.default_rng(0)
    errors = [reading(model.draw(rng)) - model.gamma for _ in range(reps)]
    means = np.array([draws.mean() for draws in errors])
    low, high = np.transpose([np.quantile(draws, [0.025, 0.975]) for draws in errors])
    print(
        f"{setting}, {reading.__name__}, {reps} replicates: coverage {np.mean(low * high < 0):.2f},"
        f" RMSE {np.sqrt(np.mean(means**2)):.2f}, bias {means.mean():.2f}",
        flush=True,
    )


if __name__ == "__main__":
    for reading in one_chain, converged_naive:
        summarise("Direct", SparseModel(shared=False, omega=-1), reading, 200)
    summarise("Shared", SparseModel(shared=True, omega=0), shared_as_printed, 40)
