"""The sympy function v(−λ), evaluated at numbers."""

import pytest
import sympy

import rmt

LAM, S, T = sympy.symbols("lam s t", positive=True)


def transform_at(lam, s, t):
    v = rmt.SampleCovariance(2, [S, T]).companion().stieltjes(-LAM)
    return v.xreplace({LAM: lam, S: sympy.S(s), T: sympy.S(t)}).evalf(30)


@pytest.mark.parametrize("lam", [sympy.S.Half, -sympy.S(100), -2 - sympy.I])
@pytest.mark.parametrize(("s", "t"), [(1, 3), (2, 2), (0, 3), (0, 0)])
def test_it_solves_silversteins_equation(lam, s, t):
    v = transform_at(lam, s, t)
    assert abs(complex((lam * v + sum(x * v / (1 + x * v) for x in (s, t)) - 1).evalf(30))) < 1e-25
    law = rmt.SampleCovariance(2, [s, t]).companion()
    assert complex(v) == pytest.approx(law.stieltjes(-complex(lam)), rel=1e-12)


@pytest.mark.parametrize(("lam", "s", "cause"), [(-3, 1, "support"), (1, -1, "zero or positive")])
def test_numbers_with_no_transform_are_refused(lam, s, cause):
    with pytest.raises(rmt.InputError, match=cause):
        transform_at(sympy.S(lam), s, 3)
