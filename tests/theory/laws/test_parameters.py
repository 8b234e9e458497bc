import math
import pickle

import mpmath
import numpy as np
import pytest

from rmt import Empirical, InputError, LatentFactor, MarchenkoPastur, SampleCovariance


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: MarchenkoPastur(-1), "ratio"),
        (lambda: MarchenkoPastur(math.nan), "ratio"),
        (lambda: MarchenkoPastur([1, 2]), "ratio"),
        (lambda: MarchenkoPastur("2"), "ratio"),
        (lambda: MarchenkoPastur(1j), "ratio"),
        (lambda: MarchenkoPastur(1, scale=0), "scale"),
        (lambda: SampleCovariance(1, []), "population.*empty"),
        (lambda: SampleCovariance(1, [1, -1]), "population"),
        (lambda: SampleCovariance(1, ["a"]), "population"),
        (lambda: SampleCovariance(1, [1, None]), "population"),
        (lambda: SampleCovariance(1, [1, 2], [1]), "weights has 1"),
        (lambda: SampleCovariance(1, [1, 2], [0, 0]), "weights"),
        (lambda: LatentFactor(1, -1), "noise_sd"),
        (lambda: LatentFactor(0.5, 1, factors=5, n=8), "factors"),
        (lambda: LatentFactor(1, 1, n=2.5), "n must"),
        (lambda: LatentFactor(1, 1, n=9, loadings=np.ones((10, 2))), "loadings"),
        (lambda: Empirical([1, 2, 3], n=2), "rows allow"),
        (lambda: Empirical.from_data([1, 2]), "matrix"),
        (lambda: Empirical.from_data(np.empty((0, 3))), "rows"),
        (lambda: Empirical.from_data([[1, math.nan]]), "finite"),
        (lambda: MarchenkoPastur(1).pdf(math.nan), "x must"),
        (lambda: MarchenkoPastur(1).ppf(1.5), "q must"),
        (lambda: MarchenkoPastur(1).rvs(10**12), "limit"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_a_law_keeps_its_own_copy_and_pickles():
    population = np.array([1.0, 3.0])
    law = SampleCovariance(2, population)
    population[0] = 100
    law.stieltjes(mpmath.mpf(-1))
    assert pickle.loads(pickle.dumps(law)).mean() == 2


def test_centring_costs_a_rank():
    X = np.random.default_rng(0).normal(size=(10, 20))
    atoms = Empirical.from_data(X - X.mean(0)).atoms()
    assert (len(atoms), atoms[0]) == (10, pytest.approx(11 / 20))
