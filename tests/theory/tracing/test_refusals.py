"""What has no limit is refused at the user's line, and inverses that exist are found."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rmt
from rmt.errors import InputError

inv = np.linalg.inv


def limit_of(result, **changes):
    def function(xp, rng, N, P, lam, s):
        X, y, z = rng.standard_normal((N, P)), rng.standard_normal(N), rng.standard_normal(N)
        given = {"S": X.T @ X / N, "eye": xp.eye(P), **locals()}
        code = result.__code__
        return result(*(given[name] for name in code.co_varnames[: code.co_argcount]))

    experiment = rmt.Experiment(function, {"N": 1, "P": 2}, lam=1, s=rmt.Profile("P", [0, 2]))
    return experiment.replace(**changes).limit()


def descend(X, y, steps):
    for _ in range(steps):
        y = y - X @ (X.T @ y) / X.size**0.5
    return y.var()


AT_THE_OPERATION = [
    (lambda y: np.tanh(y).mean(), "entrywise function"),
    (lambda y: (y**3).mean(), "entrywise function"),
    (lambda X: np.exp(X).mean(), "entrywise function"),
    (lambda X, y: (X * y[:, None]).mean(), "entrywise function"),
    (lambda X: (X * X * X).mean(), "entrywise function"),
    (lambda y: (y > 0).mean(), "entrywise function"),
    (lambda y: 1 if y.var() > 1 else 0, "depends on a random value"),
    (lambda X, y: (X @ y).var(), "sizes do not match: N against P"),
    (lambda y: y @ np.ones(3), "sizes do not match"),
    (lambda y: y @ np.ones(300), "sizes do not match"),
    (lambda S, P: np.trace(inv(S)) / P, "inverse does not exist"),
    (lambda S, eye, P: np.trace(inv(S - eye)) / P, "inverse does not exist"),
    (lambda s, P: np.trace(inv(np.diag(s))) / P, "inverse does not exist"),
    (lambda y: inv(np.stack([y, y]) @ np.stack([y, y]).T)[0, 0], "inverse does not exist"),
    (lambda xp, N: xp.linalg.slogdet(xp.eye(N) - 1 / N)[1] / N, "inverse does not exist"),
    (lambda y, z: (z @ z) / (z @ y), "limit is zero"),
    (lambda s: np.sqrt(s - 1).mean(), "root of a negative"),
    (lambda N: 1 if 1 + 1 / N > 1 else 0, "vanish beside N"),
    (lambda N: np.floor(1 - 1 / N), "vanish beside N"),
    (lambda N: int(1 - 1 / N), "vanish beside N"),
    (lambda N, s: (N * s + 1 > 0).mean(), "vanish beside N"),
    (lambda y, N: y[N // 2 + 1 :] @ y[N // 2 : N - 1] / N, "moved by a fixed number"),
    (lambda y: y[0], "one entry"),
    (lambda s: s[1 * (s > 1)].mean(), "one entry"),
    (lambda s: ((s > 1) - (s > 0)).mean(), "subtract masks"),
    (lambda s: (s > 1) @ (s > 0), "two masks"),
    (lambda y: len(y), "shape"),
    (lambda N: int(0.8 * N), "round"),
    (lambda xp, N, P: xp.eye(N, P), "not traced with these arguments"),
    (lambda y: y.sum(axis=1), "no axis 1"),
    (lambda y: np.sort(y), "sort is not among"),
    (lambda rng, N: rng.uniform(size=N), "rng.uniform has no rule"),
    (lambda rng: rng.standard_normal(3), "single random number"),
    (lambda rng, N: rng.standard_normal((N, 500)), "500"),
    (lambda S: np.linalg.det(S), "use slogdet"),
    (lambda S: np.linalg.cholesky(S), "only a diagonal"),
    (lambda y: y * 1j, "not a finite real"),
    (lambda S: np.linalg.matrix_power(S, 10**9), "random factors"),
]


@pytest.mark.parametrize(("result", "reason"), AT_THE_OPERATION)
def test_a_refusal_names_the_line_and_the_reason(result, reason):
    line = result.__code__.co_firstlineno
    with pytest.raises(InputError, match=f"^test_refusals.py, line {line}, `.*`: .*{reason}"):
        limit_of(result)


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (lambda y: y @ y, "grows like N;"),
        (lambda y, N: y.var() / N**0.5, r"vanishes like N\^\(-1/2\)"),
        (lambda N: (N + 1) - N, "cancel"),
        (lambda y: y, "is a vector"),
        (lambda y: np.stack([y.var(), y.mean()]), "dict of scalars"),
        (lambda y: (y * 1e200 * 1e200).var(), "largest float"),
        (lambda lam: np.log(-lam), "not a finite number"),
        (lambda N: np.log(N), "log N"),
        (lambda S, eye, N: np.trace(inv(S + (1 + np.log(N)) * eye)) / N, "log N"),
        (lambda y, N: (y + np.log(N) * y).var(), "log N"),
    ],
)
def test_a_result_without_a_limit_is_refused_at_the_return(result, reason):
    with pytest.raises(InputError, match=f"`return result.*`: .*{reason}"):
        limit_of(result)


def test_the_line_is_that_of_the_return_that_ran():
    def function(xp, rng, N, P):
        if P > N:
            return P * N
        return P

    with pytest.raises(InputError, match=r"`return P \* N`: the result grows like N\^2"):
        rmt.Experiment(function, {"N": 1, "P": 2}).limit()


@pytest.mark.parametrize("steps", [200, 10**9])
def test_a_long_loop_is_refused(steps):
    with pytest.raises(InputError, match=r"test_refusals.py, line .*the number of"):
        limit_of(lambda X, y: descend(X, y, steps))


@pytest.mark.parametrize("sizes", [{}, {"N": 0}, {"N": -1}, {"N": np.nan}, {"N": "1"}, {"M": 1}, 3])
def test_bad_sizes_are_refused(sizes):
    with pytest.raises(InputError):
        rmt.Experiment(lambda xp, rng, N: 1, sizes).limit()


def resolvent(S, eye, lam, P):
    return np.trace(inv(S + lam * eye)) / P


@pytest.mark.parametrize("lam", [-0.1, -0.17, -5.9, 1e-12, 1e12, 1e-30, 1e30])
def test_a_penalty_outside_the_spectrum_gives_the_marchenko_pastur_transform(lam):
    b = lam - 1
    root = np.sqrt(b * b + 8 * lam) * (1 if lam > -1 else -1)
    expected = 2 / (b + root) if abs(lam) > 1 else (root - b) / (4 * lam)
    assert limit_of(resolvent, lam=lam) == pytest.approx(expected, rel=1e-10)


def test_least_squares_does_not_feel_a_profile_of_any_range():
    def risk(X, y, s):
        fit = np.linalg.lstsq(X * np.sqrt(s), y)[0]
        return fit @ (s * fit)

    assert limit_of(risk, P=0.5, s=rmt.Profile("P", [1e-8, 1, 1e8])) == pytest.approx(1, rel=1e-10)


def test_an_indefinite_matrix_is_inverted():
    def saddle(xp, X, y, N, P):
        K = xp.block([[xp.eye(N), X / N**0.5], [X.T / N**0.5, xp.zeros((P, P))]])
        return (xp.linalg.solve(K, xp.concatenate([y, xp.zeros(P)]))[:N] ** 2).mean()

    assert limit_of(saddle, P=0.25) == pytest.approx(0.75, rel=1e-10)


def test_threads_do_not_share_a_trace():
    penalties = [0.5, 1, 2, 1e-9] * 2
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda lam: limit_of(resolvent, lam=lam), penalties))
    assert found == [limit_of(resolvent, lam=lam) for lam in penalties]
