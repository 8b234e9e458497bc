import mpmath
import numpy as np
import pytest
import sympy

from rmt import InputError, MarchenkoPastur, SampleCovariance


@pytest.mark.parametrize("number", [float, mpmath.mpf, sympy.nsimplify])
def test_white_noise_formulas_of_baik_silverstein_and_paul(number):
    law = MarchenkoPastur(number(0.25))
    assert 2 * law.spike_threshold() == 3
    for spike in (3, 0.25):
        position = spike * (1 + 0.25 / (spike - 1))
        cosine = (1 - 0.25 / (spike - 1) ** 2) / (1 + 0.25 / (spike - 1))
        assert float(law.outlier(spike)) == pytest.approx(position, rel=1e-14)
        assert float(law.overlap(spike)) == pytest.approx(cosine, rel=1e-14)
        assert float(law.spike(position)) == pytest.approx(spike, rel=1e-14)
    assert [4 * law.outlier(1), 4 * law.outlier(1.4), law.overlap(1.4)] == [9, 9, 0]
    assert float(law.edge_scale()) == pytest.approx(1.5 * 3 ** (1 / 3), rel=1e-14)


def test_outliers_in_gaps_against_sampled_matrices():
    spikes, rng = np.array([0.3, 4.5, 30]), np.random.default_rng(0)
    variances = np.concatenate([spikes, np.repeat([1, 12], 50)])
    X = rng.normal(size=(60, 2000, 103)) * np.sqrt(variances)
    values, vectors = np.linalg.eigh(X.mT @ X / 2000)
    law, found = SampleCovariance(0.05, [1, 12]), [0, 51, 102]
    # Each outlier lies 1.8% or more from its spike.
    assert law.outlier(spikes) == pytest.approx(values[:, found].mean(0), rel=0.012)
    cosines = (vectors[:, [0, 1, 2], found] ** 2).mean(0)
    assert law.overlap(spikes) == pytest.approx(cosines, abs=0.005)
    assert law.spike(law.outlier(spikes)) == pytest.approx(spikes, rel=1e-13)


def test_the_transition_is_continuous():
    law = SampleCovariance(0.1, [1, 3, 10])
    ends = np.ravel(law.detectable_spikes())[1:-1]
    assert law.outlier(ends) == pytest.approx(np.ravel(law.bulks()), rel=1e-13)
    assert law.overlap(ends * (1 + 1e-9)) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SampleCovariance(2, [1, 3]).outlier(2), "buried"),
        (lambda: MarchenkoPastur(0.5).spike(1), "support"),
        (lambda: MarchenkoPastur(4).spike(0.5), "no spike"),
        (lambda: MarchenkoPastur(1).overlap(-1), "spike"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
