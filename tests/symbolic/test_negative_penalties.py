import pytest
from sympy import Rational

import rmt
from rmt.symbolic import psi_formula, risk_formula


@pytest.mark.parametrize("form", ["v", "explicit", "integrals"])
@pytest.mark.parametrize("ratio", [Rational(1, 4), 4])
def test_a_formula_takes_a_penalty_in_the_gap(form, ratio):
    law, floats, lam = (
        rmt.MarchenkoPastur(ratio),
        rmt.MarchenkoPastur(float(ratio)),
        Rational(-1, 8),
    )
    psi = psi_formula(2, 1, law, form=form, lam=lam)
    assert float(psi.explicit()) == pytest.approx(floats.expect(lambda x: x / (x - 0.125) ** 2))
    assert "v > 0" not in psi.text()
    risk = risk_formula("prediction", law, form=form, lam=lam, eta=1)
    assert float(risk.explicit()) == pytest.approx(rmt.prediction_risk(floats, -0.125, 1))


def test_a_penalty_on_the_support_is_refused():
    with pytest.raises(rmt.InputError, match="off the law's support"):
        psi_formula(1, 0, rmt.MarchenkoPastur(2), lam=-1)
