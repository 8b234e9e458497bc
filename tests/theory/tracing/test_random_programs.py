"""Seeded random programs: exact identities, and limits and standard deviations by simulation."""

import random

import numpy as np
import pytest
from replicates import agrees, replicates

import rmt


class Program:
    """Draws the same expression on every call. Its matrices and entries are of order one."""

    def __init__(self, seed, xp, rng, sizes, profiles):
        self.pick, self.xp, self.sizes, self.profiles = random.Random(seed), xp, sizes, profiles
        self.gaussians = {
            pair: rng.standard_normal([sizes[name] for name in pair]) / xp.sqrt(sizes["N"])
            for pair in ("NP", "PN", "NN", "PP")
        }
        self.drawn = {name: rng.standard_normal(size) for name, size in sizes.items()}

    def size(self):
        return self.pick.choice("NP")

    def gaussian(self, rows, columns):
        direct, turned = self.gaussians[rows + columns], self.gaussians[columns + rows].T
        return self.pick.choice([direct, turned, turned * self.profiles[columns]])

    def regular(self, size, depth):
        """Its symmetric part is positive definite."""
        A = self.matrix(size, self.size(), depth)
        M = A @ A.T + self.xp.diag(0.5 + self.profiles[size] ** 2)
        match self.pick.randrange(4):
            case 0:
                return M + (Z := self.gaussians[size + size]) - Z.T
            case 1:
                return M + self.xp.mean(self.vector(size, 0) ** 2) * self.xp.eye(self.sizes[size])
        return M

    def matrix(self, rows, columns, depth):
        if not depth:
            return self.gaussian(rows, columns)
        match self.pick.randrange(5):
            case 0:
                return self.gaussian(rows, inner := self.size()) @ self.gaussian(inner, columns)
            case 1:
                return self.matrix(rows, columns, depth - 1) - self.gaussian(rows, columns) / 2
            case 2:
                return self.xp.linalg.solve(self.regular(rows, 0), self.gaussian(rows, columns))
            case 3:
                half, A = self.sizes[inner := self.size()] // 2, self.gaussian(rows, inner)
                return A[:, :half] @ self.gaussian(inner, columns)[:half]
        spike = self.xp.outer(self.vector(rows, 0), self.vector(columns, 0)) / self.sizes["N"]
        return self.gaussian(rows, columns) + spike

    def vector(self, size, depth):
        if not depth:
            drawn, fixed = self.drawn[size], self.profiles[size]
            return self.pick.choice([drawn, fixed, drawn * fixed + 1])
        inner = self.vector(size, depth - 1)
        match self.pick.randrange(4):
            case 0:
                return self.xp.linalg.solve(self.regular(size, depth - 1), inner)
            case 1:
                return self.xp.where(self.profiles[size] > 0, inner, self.drawn[size])
            case 2:
                return inner / self.xp.sqrt(1 + self.xp.mean(inner**2))
        other = self.size()
        return inner + self.matrix(size, other, depth - 1) @ self.vector(other, depth - 1)


def experiment_of(seed, results):
    def function(xp, rng, N, P, s, t):
        return results(Program(seed, xp, rng, {"N": N, "P": P}, {"N": t, "P": s}), xp, N)

    pick = random.Random(-seed - 1)
    s = rmt.Profile("P", [pick.choice([-1, 0, 0.5]), 1.2], pick.choice([[1, 3], [1, 1], [3, 1]]))
    t = rmt.Profile("N", [0.7, pick.choice([-0.5, 0]), 1], [2, 1, 1])
    return rmt.Experiment(function, {"N": 1, "P": pick.choice([0.5, 1, 1.5])}, s=s, t=t)


def measurements(p, xp, N):
    size = p.size()
    u, v, M = p.vector(size, 2), p.vector(size, 1), p.regular(size, 0)
    return {
        "square": u @ u / N,
        "ratio": u @ v / (v @ v),
        "trace": xp.trace(xp.linalg.inv(M)) / N,
        "logdet": xp.linalg.slogdet(M)[1] / N,
    }


def identities(p, xp, N):
    inv, logdet = xp.linalg.inv, lambda M: xp.linalg.slogdet(M)[1] / N
    X, A, B = p.matrix("N", "P", p.pick.randrange(2)), p.regular("N", 0), p.regular("N", 0)
    u, v, half = p.vector("N", 1), p.vector("N", 0), N // 2
    primal, dual = X.T @ X + xp.eye(p.sizes["P"]), X @ X.T + xp.eye(N)
    w, W = inv(A) @ u, xp.column_stack([u, p.drawn["N"] + p.gaussians["NN"] @ v])
    sides = {
        "push-through": (v @ X @ inv(primal) @ X.T @ u / N, v @ (u - inv(dual) @ u) / N),
        "Sylvester": (logdet(primal), logdet(dual)),
        "product": (logdet(A @ B), logdet(A) + logdet(B)),
        "cyclic": (xp.trace(inv(A) @ B) / N, xp.trace(B.T @ inv(A.T)) / N),
        "solved": (v @ A @ w / N, v @ u / N),
        "slices": (w[:half] @ v[:half] / N + w[half:] @ v[half:] / N, w @ v / N),
        "joined": (xp.concatenate([w[:half], w[half:]]) @ u / N, u @ w / N),
        "Sherman–Morrison": (u @ inv(A + xp.outer(u, u) / N) @ u / N, u @ w / (N + u @ w)),
        "columns": (xp.linalg.solve(W.T @ W, W.T @ u)[0], 1),
    }
    return {(name, i): side for name, pair in sides.items() for i, side in enumerate(pair)}


# At 13 a product has eigenvalues on the imaginary axis, and at 24 some unknowns cancel to zero.
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 13, 24])
def test_both_sides_of_an_identity_have_one_limit(seed):
    limits = experiment_of(seed, identities).limit()
    for name, _ in limits:
        assert limits[name, 0] == pytest.approx(limits[name, 1], rel=1e-9, abs=1e-12), name


@pytest.mark.parametrize("seed", range(6))
def test_limits_and_standard_deviations_agree_with_simulation(seed):
    n, reps = 80, 100
    experiment = experiment_of(seed, measurements)
    limits, sds, found = experiment.limit(), experiment.sd(n), replicates(experiment, n, reps)
    for name, values in found.items():
        assert agrees(values, limits[name], n), name
        assert abs(values.std() - sds[name]) < 0.3 * sds[name] + 2 / n, name
    assert not agrees(found["trace"], 1.2 * limits["trace"], n)


def test_a_wrong_standard_deviation_is_rejected():
    experiment = experiment_of(0, measurements)
    wrong = 2 * experiment.sd(80)["square"]
    assert abs(replicates(experiment, 80, 100)["square"].std() - wrong) > 0.3 * wrong + 2 / 80


def test_the_log_determinant_has_the_trace_for_its_derivative():
    def function(xp, rng, N, P, lam):
        X, Z = rng.standard_normal((N, P)), rng.standard_normal((P, P))
        M = X.T @ X / N + (Z - Z.T) / xp.sqrt(N) + lam * xp.eye(P)
        return {"logdet": xp.linalg.slogdet(M)[1] / N, "trace": xp.trace(xp.linalg.inv(M)) / N}

    limits = rmt.Experiment(function, {"N": 1, "P": 2}, lam=[0.999, 1, 1.001]).limit()
    assert np.gradient(limits["logdet"], 0.001)[1] == pytest.approx(limits["trace"][1], rel=1e-5)
