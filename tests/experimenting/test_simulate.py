import numpy as np
import pytest
import sympy

import rmt
from rmt.errors import InputError


def scaled_draw(xp, rng, N, scale):
    return scale * rng.standard_normal(N).sum()


def wishart(xp, rng, N, P):
    X = rng.standard_normal((N, P))
    return X.T @ X / N


def test_the_function_gets_numpy_whole_sizes_and_filled_profiles():
    def seen(xp, rng, N, P, s, K, text):
        assert xp is np
        assert type(rng) is np.random.Generator
        assert text == "kept"
        assert type(P) is int
        assert type(K) is int
        s *= 2
        return {"P": P, "total": s.sum()}

    profile = rmt.Profile("P", [1, 10], [3, 1])
    sizes = {"N": 1, "P": sympy.Rational(3, 4)}
    found = rmt.Experiment(seen, sizes, s=profile, K=sympy.Integer(2), text="kept").simulate(11, 3)
    assert found["P"].tolist() == [8] * 3
    assert found["total"].tolist() == [52] * 3


def test_points_share_their_draws_and_replicates_do_not():
    draws = rmt.Experiment(scaled_draw, {"N": 1}, scale=[[1, 2, 4]]).simulate(5, reps=20)
    assert draws.shape == (20, 1, 3)
    assert len(np.unique(draws[:, 0, 0])) == 20
    assert (draws == draws[..., :1] * [1, 2, 4]).all()


def test_a_lambda_gives_the_same_results_on_workers():
    experiment = rmt.Experiment(lambda xp, rng, N: rng.standard_normal(N).sum(), {"N": 1})
    steps = []
    here = experiment.simulate(9, 20, seed=3, jobs=1, progress=lambda *step: steps.append(step))
    assert (here == experiment.simulate(9, 20, seed=3, jobs=2)).all()
    assert steps[-1] == (20, 20)
    assert (here != experiment.simulate(9, 20, seed=4)).all()


def test_a_matrix_gives_sorted_eigenvalues():
    draws = rmt.Experiment(wishart, {"N": 1, "P": 2}).simulate(20, reps=30)
    assert draws.shape == (30, 40)
    assert (np.diff(draws) >= 0).all()
    assert abs(draws[:, :20]).max() < 1e-12
    assert draws.mean() == pytest.approx(1, abs=0.04)


def test_memory_is_judged_by_what_the_function_holds():
    assert rmt.Experiment(scaled_draw, {"N": 1}, scale=1).simulate(10**6, reps=1).shape == (1,)
    with pytest.raises(InputError, match=r"about 8\d\.\d GB"):
        rmt.Experiment(lambda xp, rng, N: xp.ones((N, N)).sum(), {"N": 1}).simulate(101_000)
    with pytest.raises(InputError, match="GB"):
        rmt.Experiment(lambda xp, rng, N: xp.ones((N, N, N)).sum(), {"N": 1}).simulate(2000)


@pytest.mark.parametrize(
    ("function", "sizes", "message"),
    [
        (wishart, {"N": 1, "P": 0.01}, "P is 0 at n = 10; use an n of 100"),
        (wishart, {"N": 1, "P": 1e30}, "past the limit"),
        (wishart, {"N": 1, "P": [1, 2]}, "one size at a time"),
        (wishart, {"N": 1, "P": sympy.Symbol("r")}, "needs a number"),
        (lambda xp, rng, N: rng.standard_normal((N, N)), {"N": 1}, "not symmetric"),
        (lambda xp, rng, N: rng.standard_normal(N), {"N": 1}, "scalar or a symmetric matrix"),
        (lambda xp, rng, N: None, {"N": 1}, "must be a real number"),
        (lambda xp, rng, N: {N: 1}, {"N": [1, 2]}, "same keys"),
    ],
)
def test_refusals(function, sizes, message):
    with pytest.raises(InputError, match=message):
        rmt.Experiment(function, sizes).simulate(10, reps=2)
