import pytest
from scipy import stats

from rmt import SampleCovariance
from rmt.errors import AccuracyError


def test_a_moment_near_the_tail_index_is_found():
    first, second, third = (4.2 / (4.2 - k) for k in (1, 2, 3))
    law = SampleCovariance(0.5, stats.pareto(4.2))
    assert law.moment(3) == pytest.approx(third + 1.5 * first * second + first**3 / 4, rel=1e-12)
    with pytest.raises(AccuracyError, match="too heavy"):
        law.moment(5)


def test_a_divergent_expectation_raises():
    with pytest.raises(AccuracyError, match="too heavy"):
        SampleCovariance(0.5, stats.pareto(1.8)).expect(lambda x: x * x)
