import numpy as np
import pytest

from rmt._common.minimise import scan_and_minimise

GRID = np.linspace(-3, 3, 14)


def test_finds_the_deeper_of_two_dips():
    least = scan_and_minimise(lambda x: (x * x - 4) ** 2 + (x - 2) ** 2, GRID)
    assert least == pytest.approx(2, abs=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_least_value_at_an_end_is_the_end_itself(sign):
    assert scan_and_minimise(lambda x: sign * x, GRID, sign * GRID) == -3 * sign


def test_a_gain_that_may_be_rounding_keeps_the_grid_point():
    assert scan_and_minimise(lambda x: 1e-15 * (x - 2.9) ** 2, GRID, min_gain=1e-13) == 3
