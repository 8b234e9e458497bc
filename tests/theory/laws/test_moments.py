import numpy as np
import pytest
import sympy
from scipy import stats

from rmt.errors import InputError
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.covariance.sample_covariance import SampleCovariance
from rmt.theory.free import operations as op
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wachter import Wachter
from rmt.theory.laws.wigner import Wigner

A, B = np.random.default_rng(5).uniform(0.2, 0.8, 2)
MP, COIN = MarchenkoPastur(A, B), Discrete([1, 3], [1, 2])
LAWS = {
    "white": lambda: MP,
    "wachter": lambda: Wachter(A, B),
    "covariance": lambda: SampleCovariance(A, [1, 3]),
    "companion": lambda: SampleCovariance(A, [1, 3]).companion(),
    "square": lambda: op.square(SampleCovariance(4.0, [0, 2])),
    "noise": lambda: op.information_plus_noise(SampleCovariance(4.0, [0, 5, 0, 1]), 0.25),
    "sum": lambda: op.shift(op.free_sum(Wigner(B), MP), 3),
    "compress": lambda: op.compress(COIN, B),
}


@pytest.mark.parametrize("name", LAWS)
def test_moments_and_transforms_match_the_stieltjes_transform(name):
    law = LAWS[name]()
    circle = 2 * law.support()[1] * np.exp(2j * np.pi * (np.arange(64) + 0.5) / 64)
    values = law.stieltjes(circle)
    contour = [-np.mean(values * circle ** (k + 1)).real for k in range(1, 5)]
    assert law.moments(4) == pytest.approx(contour, rel=1e-8)
    z = -20 * law.support()[1]
    g = -law.stieltjes(z)
    assert law.r_transform(g) == pytest.approx(z - 1 / g, rel=1e-9)
    assert np.polyval(law.free_cumulants(12)[::-1], g) == pytest.approx(z - 1 / g, rel=1e-9)
    assert law.s_transform(z * g - 1) == pytest.approx(g / (z * g - 1), rel=1e-9)


@pytest.mark.parametrize(
    ("law", "name"),
    [
        (COIN, "r_transform"),
        (COIN, "s_transform"),
        (Wachter(0.3, 0.6), "r_transform"),
        (Wachter(0.3, 0.6), "s_transform"),
        (SampleCovariance(0.4, [1, 3]), "s_transform"),
        (SampleCovariance(0.4, [1, 3]).companion(), "r_transform"),
    ],
)
def test_closed_forms_match_the_roots(law, name):
    w, transform = sympy.Symbol("w"), getattr(law, name)
    for point in (-A / 4, 1e-12, B / 10):
        assert float(transform(w).subs(w, point)) == pytest.approx(transform(point), rel=1e-12)


def test_refusals():
    with pytest.raises(InputError, match="past the values"):
        SampleCovariance(0.5, [1, 2]).r_transform(5.0)
    with pytest.raises(InputError, match="free_cumulants"):
        Discrete([1, 2, 4]).r_transform(sympy.Symbol("w"))


@pytest.mark.parametrize("w", [-0.3, -1e-3, -1e-12, 0, 1e-9, 0.02, 0.1])
def test_transforms_of_a_population_known_in_floats_only(w):
    # Beta(3/2, 3/2) on (1, 5) is a shifted semicircle, whose transforms have guard digits.
    law = SampleCovariance(0.5, stats.beta(1.5, 1.5, 1, 4))
    known = SampleCovariance(0.5, op.shift(Wigner(), 3))
    assert law.r_transform(w) == pytest.approx(known.r_transform(w), rel=1e-11)
    assert law.s_transform(w) == pytest.approx(known.s_transform(w), rel=1e-11)
