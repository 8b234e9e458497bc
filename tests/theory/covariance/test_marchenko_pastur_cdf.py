import mpmath
import numpy as np
import pytest

from rmt import MarchenkoPastur

each_ratio = pytest.mark.parametrize("ratio", [0.001, 0.1, 0.999999, 1, 1.000001, 3, 1000])


@each_ratio
def test_cdf_is_the_integral_of_the_printed_density(ratio):
    with mpmath.workdps(25):
        r = mpmath.mpf(ratio)
        low, high = (1 - mpmath.sqrt(r)) ** 2, (1 + mpmath.sqrt(r)) ** 2
        x = [float(low + share * (high - low)) for share in (1e-12, 1e-6, 0.01, 0.5, 1 - 1e-9)]

        def density(t):
            return mpmath.sqrt(abs((t - low) * (high - t))) / (2 * mpmath.pi * r * t)

        pieces = [mpmath.quad(density, ends) for ends in zip([low, *x], x, strict=False)]
        expected = (max(0, 1 - 1 / r) + np.cumsum(pieces)).astype(float)
    assert MarchenkoPastur(ratio).cdf(x) == pytest.approx(expected, abs=1e-13)


@each_ratio
def test_cdf_is_exact_outside_the_bulk_and_in_range_inside(ratio):
    law = MarchenkoPastur(ratio, scale=0.3)
    ((low, high),), atom = law.bulks(), law.atoms().get(0, 0)
    outside = [-np.inf, -1, 0, low / 2, low, high, 2 * high, np.inf]
    assert law.cdf(outside).tolist() == [0, 0, atom, atom, atom, 1, 1, 1]
    assert [law.cdf(high), law.sf(high)] == [1, 0]
    steps = np.geomspace(1e-18, 1, 500) * (high - low)
    inside = law.cdf([low + steps, high - steps])
    assert inside.min() >= atom
    assert inside.max() <= 1
