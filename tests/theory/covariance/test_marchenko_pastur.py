import math

import mpmath
import numpy as np
import pytest
import sympy

from rmt import InputError, MarchenkoPastur


def ten_decimals(value):
    return pytest.approx(value, abs=1e-10)


@pytest.mark.parametrize("number", [lambda z: z, mpmath.mpmathify, sympy.nsimplify])
@pytest.mark.parametrize(
    ("z", "expected"),
    [
        (-1, 0.5615528128),
        (1 + 1j, -0.0560664697 + 0.7407288955j),
        (1 - 1j, -0.0560664697 - 0.7407288955j),
        (10, -0.1118472693),
        (0, 2),
    ],
)
def test_transform_takes_the_right_branch(number, z, expected):
    assert complex(MarchenkoPastur(0.5).stieltjes(number(z))) == ten_decimals(expected)


def test_sign_convention():
    law = MarchenkoPastur(1)
    assert [law.stieltjes(-1), law.stieltjes(-1, 1)] == ten_decimals([0.6180339887, 0.4472135955])


def test_the_atom_is_kept():
    law = MarchenkoPastur(2)
    assert law.atoms() == {0: 0.5}
    assert [law.cdf(0), law.cdf(0.1), law.mean(), law.var()] == ten_decimals([0.5, 0.5, 1, 2])
    assert law.ppf([0.5, 0.75]) == ten_decimals([0, 1.6609317632])
    assert law.stieltjes(-1e-9) == pytest.approx(5e8)
    assert np.mean(law.rvs(40_000, seed=0) == 0) == pytest.approx(0.5, abs=0.01)


def test_ratio_is_columns_over_rows():
    law = MarchenkoPastur(0.5)
    assert law.support() == ten_decimals((0.0857864376, 2.9142135624))
    assert [law.pdf(1), law.cdf(1), law.ppf(0.5)] == ten_decimals(
        [0.4210843993, 0.5760042151, 0.8304658816]
    )


@pytest.mark.parametrize("x", [1, [1, 2], [], [[1], [9]], [-math.inf, math.inf]])
@pytest.mark.parametrize("method", ["pdf", "cdf", "sf"])
def test_results_are_floats_of_the_input_shape(method, x):
    result = np.asarray(getattr(MarchenkoPastur(0.5), method)(x))
    assert (result.shape, result.dtype) == (np.shape(x), float)


def test_moments_are_narayana_polynomials():
    r = sympy.Symbol("r", positive=True)
    assert MarchenkoPastur(r).moment(4).expand() == 1 + 6 * r + 6 * r**2 + r**3


def test_mpmath_cdf_and_quantile():
    with mpmath.workdps(50):
        law = MarchenkoPastur(mpmath.mpf(1) / 3)
        area = mpmath.quad(law.pdf, [law.support()[0], 1])
        assert abs(law.cdf(1) - area) < 1e-48
        assert abs(law.ppf(area) - 1) < 1e-48


@pytest.mark.parametrize("z", [0, 1, [-1, 1], 1 + 0j, mpmath.mpf(1), sympy.Integer(1)])
def test_no_transform_on_the_support(z):
    with pytest.raises(InputError, match="support"):
        MarchenkoPastur(2).stieltjes(z)
