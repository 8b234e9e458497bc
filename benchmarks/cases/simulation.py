"""Simulation and checks. The peer of a sampled spectrum is numpy on the matrix itself."""

from functools import partial

import numpy as np
from scipy.linalg import eigvalsh

import rmt
from cases import Case
from rmt import simulation

LAW = rmt.MarchenkoPastur(2)
NOISE = np.random.default_rng().standard_normal


def seeded(name, work, unit, usual, least=2, power=1, dense=None):
    """A case of `work(size, seed=...)`, beside `dense(size)`."""

    def build(rng, size):
        return partial(work, size, seed=rng.integers(2**32))

    peer = dense and ("a dense matrix", lambda rng, size: partial(dense, size))
    return Case(name, "float", build, unit, usual, least, power, peer)


def wigner(n):
    return eigvalsh(NOISE((n, n)), check_finite=False)


def wishart(n, rows=None):
    X = NOISE((n, rows or 2 * n))
    return X @ X.T


def prior(name, reps):
    return seeded(
        f"draw_selection_bias, {name}",
        lambda reps, seed: rmt.draw_selection_bias(name, 10, reps=reps, seed=seed),
        "draws",
        reps,
    )


def replicated(reps, seed):
    return simulation.replicate(lambda rng, count: rng.random(count), reps, seed=seed)


CASES = [
    seeded("simulate", partial(rmt.simulate, LAW, lam=[0.1, 1], eta=1, jobs=1), "rows", 500),
    seeded("draw_data", partial(simulation.draw_data, LAW, eta=1), "rows", 200, power=2),
    seeded("replicate", replicated, "replicates", 200),
    seeded(
        "covariance_eigenvalues",
        partial(simulation.covariance_eigenvalues, LAW),
        *("rows", 300, 2, 2, lambda n: eigvalsh(wishart(n))),
    ),
    seeded("wigner_eigenvalues", simulation.wigner_eigenvalues, "rows", 300, 2, 2, wigner),
    seeded(
        "manova_eigenvalues",
        lambda p, seed: simulation.manova_eigenvalues(p, 2 * p, 2 * p, seed=seed),
        *("rows", 300, 2, 2, lambda p: eigvalsh(first := wishart(p), first + wishart(p))),
    ),
    seeded("wigner_largest", simulation.wigner_largest, "rows", 300, dense=wigner),
    seeded(
        "wishart_largest",
        lambda n, seed: simulation.wishart_largest(n, 2 * n, seed=seed),
        *("rows", 300, 2, 1, lambda n: eigvalsh(wishart(n))),
    ),
    seeded("spiked_eigenpairs", partial(simulation.spiked_eigenpairs, LAW, spike=5), "rows", 1000),
    prior("spike-and-slab", 10_000),
    prior("gp", 1000),
    prior("bart", 10),
    seeded("verify", lambda reps, seed: rmt.verify(LAW, reps=reps, seed=seed), "reps", 200, 50),
    seeded(
        "reproduce, table1",
        lambda reps, seed: rmt.reproduce("table1", reps=reps, seed=seed, jobs=1),
        *("reps", 20),
    ),
]
