import numpy as np
import pytest
import sympy

from rmt.errors import InputError
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.latent_factor import LatentFactor
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.covariance.sample_covariance import SampleCovariance
from rmt.theory.free import operations as op
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wachter import Wachter
from rmt.theory.laws.wigner import Wigner

m, z = sympy.symbols("m z")
A, B = np.random.default_rng(4).integers(11, 90, 2) / 100
MP, COIN = MarchenkoPastur(A), Discrete([1, 3], [1, 2])
LAWS = {
    "atoms": lambda: Discrete([1, 2, 1, 5], [1, 1, 2, 0]),
    "wachter": lambda: Wachter(A, B),
    "covariance": lambda: SampleCovariance(1, [0, 1, 3]),
    "companion": lambda: SampleCovariance(A, [1, 3]).companion(),
    "latent": lambda: LatentFactor(ratio=A, n=100, factors=2, noise_sd=B),
    "empirical": lambda: Empirical([1, 2, 2], 5).companion(),
    "nested": lambda: SampleCovariance(B, MP),
    "mobius": lambda: op.mobius(MP, 1, 2, 3, 4),
    "compress": lambda: op.compress(COIN, B),
    "noise": lambda: op.information_plus_noise(COIN, A, B),
    "wigner sum": lambda: op.free_sum(Wigner(B), MP),
    "sum": lambda: op.free_sum(COIN, COIN),
    "product": lambda: op.free_product(COIN, Wigner()),
    "square": lambda: op.square(MP),
    "even square": lambda: op.square(Wigner(B)),
    "mixture": lambda: op.mixture([MP, MP, COIN], [1, 2, 3]),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_transform_is_a_root_of_an_irreducible_polynomial(name):
    law, point = LAWS[name](), 0.7 + 0.9j
    equation = law.polynomial()
    roots = np.roots([complex(c.subs(z, point)) for c in sympy.Poly(equation, m).all_coeffs()])
    assert min(abs(roots - law.stieltjes(point))) < 1e-9
    assert [power for _, power in sympy.factor_list(equation)[1]] == [1]


def test_symbols():
    r = sympy.Symbol("r", positive=True)
    assert MarchenkoPastur(r).polynomial() == r * z * m**2 + z * m + r * m - m + 1
    assert op.square(Wigner(r)).polynomial() == MarchenkoPastur(1, r).polynomial()
    assert MarchenkoPastur(r)._repr_latex_().endswith("= 0$")


def test_a_large_polynomial_is_refused():
    law = SampleCovariance(0.5, np.arange(1, 500))
    with pytest.raises(InputError, match="stieltjes"):
        law.polynomial()
    assert law._repr_latex_() is None
