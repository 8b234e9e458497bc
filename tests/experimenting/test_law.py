"""The law of an experiment's matrix, against closed forms and sampled matrices."""

import pickle

import mpmath
import numpy as np
import pytest

import rmt
from rmt import Experiment, Profile
from tests import reference_matrices as matrices


def covariance(ratio, **parameters):
    return Experiment(matrices.covariance, {"N": 1, "P": ratio}, **parameters).law()


def hat(ratio=0.3):
    return Experiment(matrices.hat, {"N": 1, "P": ratio}).law()


PAIRS = {
    "MP(0.5)": lambda: (covariance(0.5), rmt.MarchenkoPastur(0.5)),
    "MP(1)": lambda: (covariance(1), rmt.MarchenkoPastur(1)),
    "MP(2)": lambda: (covariance(2), rmt.MarchenkoPastur(2)),
    "small atom": lambda: (covariance(1.001), rmt.MarchenkoPastur(1.001)),
    "atom at a hard edge": lambda: (
        covariance(2, s=Profile("P", [0, 1])),
        rmt.SampleCovariance(2, [0, 1]),
    ),
    "shifted atom": lambda: (covariance(2, shift=0.3), rmt.shift(rmt.MarchenkoPastur(2), 0.3)),
    "shifted hard edge": lambda: (covariance(1, shift=1), rmt.shift(rmt.MarchenkoPastur(1), 1)),
    "companion": lambda: (
        Experiment(matrices.companion, {"N": 1, "P": 0.5}).law(),
        rmt.MarchenkoPastur(0.5).companion(),
    ),
    "three bulks": lambda: (
        covariance(0.1, s=Profile("P", [1, 3, 10])),
        rmt.SampleCovariance(0.1, [1, 3, 10]),
    ),
    "Wigner": lambda: (Experiment(matrices.wigner, {"N": 1}).law(), rmt.Wigner()),
    "Wachter": lambda: (
        Experiment(matrices.manova, {"N": 1, "M": 2, "P": 1}).law(),
        rmt.Wachter(1, 0.5),
    ),
    "Wigner + Wishart": lambda: (
        Experiment(matrices.wigner_and_wishart, {"N": 1, "P": 0.5}).law(),
        rmt.free_sum(rmt.Wigner(), rmt.MarchenkoPastur(0.5)),
    ),
    "projection": lambda: (hat(), rmt.Discrete([0, 1], [7, 3])),
    "atom inside a bulk": lambda: (
        Experiment(
            matrices.masked_wigner,
            {"N": 1},
            d=Profile("N", [0, 0.3, 5]),
            mask=Profile("N", [1, 0, 0]),
        ).law(),
        rmt.mixture([rmt.Wigner(1 / 3), rmt.Discrete([0.3]), rmt.Discrete([5])]),
    ),
}


def assert_same(law, known, tolerance=1e-10):
    def close(expected):
        return pytest.approx(np.array(expected), rel=tolerance, abs=tolerance / 10)

    assert np.ravel(law.bulks()) == close(np.ravel(known.bulks()))
    assert np.ravel([*law.atoms().items()]) == close(np.ravel([*known.atoms().items()]))
    low, high = known.support()
    x = np.linspace(low - 0.11, high + 0.1, 40)
    assert law.pdf(x) == close(known.pdf(x))
    assert law.cdf(x) == close(known.cdf(x))
    assert law.stieltjes(x + 0.01j, 2) == close(known.stieltjes(x + 0.01j, 2))
    assert np.array(law.moments(6)) == close(known.moments(6))


@pytest.mark.parametrize("name", PAIRS)
def test_closed_forms(name):
    assert_same(*PAIRS[name]())


def test_anticommutator():
    law = Experiment(matrices.anticommutator, {"N": 1}).law()
    assert law.stieltjes(1 + 0.5j) == pytest.approx(-0.2855255619860 + 0.5382959940678j, abs=1e-12)
    edge = ((11 + 5 * 5**0.5) / 2) ** 0.5
    assert law.support() == pytest.approx((-edge, edge), rel=1e-13)
    assert law.moments(6) == pytest.approx([0, 2, 0, 10, 0, 66], rel=1e-12)


def test_a_projection_keeps_its_digits_beside_an_atom():
    z = 1 + np.array([1e-12, -1e-6, 1e-9j])
    assert hat().stieltjes(z) == pytest.approx(0.3 / (1 - z) - 0.7 / z, rel=1e-11)
    assert hat().cdf(1) == 1


def test_a_narrow_bulk_is_no_atom():
    def blurred(xp, rng, N, d):
        return xp.diag(d) + 1e-4 * matrices.goe(xp, rng, N)

    law = Experiment(blurred, {"N": 1}, d=Profile("N", [1, 2])).law()
    assert not law.atoms()
    assert np.diff(law.bulks()).ravel() == pytest.approx([8**0.5 * 1e-4] * 2, rel=1e-6)


def test_a_small_atom_inside_a_bulk_is_no_density():
    d, mask = (Profile("N", values, [99_999, 1]) for values in ([0, 0.3], [1, 0]))
    law = Experiment(matrices.masked_wigner, {"N": 1}, d=d, mask=mask).law()
    assert law.atoms() == {0.3: pytest.approx(1e-5, abs=1e-11)}


def test_matrices_with_nothing_random():
    d = Profile("N", [3, -1, 3], [1, 2, 1])
    law = Experiment(lambda xp, rng, N, d: xp.diag(d**2 + 1), {"N": 2}, d=d).law()
    assert law.atoms() == {2: 0.5, 10: 0.5}
    assert Experiment(lambda xp, rng, N: 2 * xp.eye(N), {"N": 1}).law().atoms() == {2: 1}
    shifted = Experiment(lambda xp, rng, N, d: xp.diag(d) + xp.eye(N), {"N": 1}, d=d)
    assert shifted.law().atoms() == {0: 0.5, 4: 0.5}


def test_separable_covariance_against_sampled_matrices():
    profiles = {"s": Profile("P", [1, 6]), "t": Profile("N", [0.2, 1.8])}
    experiment = Experiment(rmt.experiments.separable_covariance, {"N": 1, "P": 0.5}, **profiles)
    sample = np.sort(experiment.simulate(n=400, reps=3, seed=0), axis=None)
    shares = np.arange(1, len(sample) + 1) / len(sample)
    assert abs(experiment.law().cdf(sample) - shares).max() < 0.012
    assert abs(experiment.replace(t=1).law().cdf(sample) - shares).max() > 0.03


def test_it_is_an_operand_and_a_population():
    known = rmt.MarchenkoPastur(2)
    x = np.linspace(0.1, 6, 7)
    for build in (
        lambda law: rmt.free_sum(law, rmt.Wigner()),
        lambda law: rmt.SampleCovariance(0.5, law),
    ):
        assert build(covariance(2)).cdf(x) == pytest.approx(build(known).cdf(x), abs=1e-10)


def test_verify_runs_the_function():
    assert rmt.verify(covariance(0.5, s=Profile("P", [1, 4])), seed=0).passed


def test_pickling():
    law = covariance(2)
    edges = law.bulks()
    assert pickle.loads(pickle.dumps(law)).bulks() == edges


def gaussian(xp, rng, N, P):
    return rng.standard_normal((N, P)) / xp.sqrt(N)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda xp, rng, N, P: gaussian(xp, rng, N, N), "test_law.py, line .* not symmetric"),
        (gaussian, "not square"),
        (lambda xp, rng, N, P: N * matrices.goe(xp, rng, N), "grow like N; divide it by N"),
        (lambda xp, rng, N, P: matrices.goe(xp, rng, N) / N, "vanish like"),
        (lambda xp, rng, N, P: P / N, "one symmetric matrix"),
        (matrices.hat, "inverse does not exist"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(rmt.InputError, match=message):
        Experiment(function, {"N": 1, "P": 2}).law()


def test_it_takes_one_point_in_floats():
    with pytest.raises(rmt.InputError, match="not an array"):
        covariance([1, 2])
    with pytest.raises(rmt.InputError, match="float64 only"):
        covariance(mpmath.mpf(2))
    with pytest.raises(rmt.InputError, match="float64 only"):
        covariance(2).pdf(mpmath.mpf(1))
