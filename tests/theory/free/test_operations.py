"""Each operation against the matrices that it describes, and against known closed forms."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy.stats import ortho_group

import rmt
from rmt import Discrete, InputError, MarchenkoPastur, SampleCovariance, Wigner

N = 600
COIN = Discrete([-1, 1])


class Matrices:
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def noise(self, ratio):
        rows = round(N / ratio)
        return self.rng.normal(size=(rows, N)) / np.sqrt(rows)

    def wishart(self, ratio):
        X = self.noise(ratio)
        return X.T @ X

    def wigner(self):
        X = self.noise(1)
        return (X + X.T) / np.sqrt(2)

    def rotated(self, *values):
        Q = ortho_group.rvs(N, random_state=self.rng)
        return Q * np.repeat(values, N // len(values)) @ Q.T

    def product(self, positive, other):
        values, vectors = np.linalg.eigh(positive)
        root = vectors * np.sqrt(values.clip(0))
        return root.T @ other @ root

    def noisy(self, ratio, *singular):
        X = self.noise(ratio)
        rank = min(X.shape)
        X[range(rank), range(rank)] += np.repeat(singular, rank // len(singular))
        return X.T @ X


CASES = {
    "Wigner + Wishart": (
        lambda: rmt.free_sum(Wigner(), MarchenkoPastur(2)),
        lambda m: m.wigner() + m.wishart(2),
    ),
    "sum with a gap": (
        lambda: rmt.free_sum(Wigner(), Discrete([-3, 3])),
        lambda m: m.wigner() + m.rotated(-3, 3),
    ),
    "sum with atoms": (
        lambda: rmt.free_sum(Discrete([0, 5], [3, 1]), Discrete([0, 1], [2, 1])),
        lambda m: m.rotated(0, 0, 0, 5) + m.rotated(0, 0, 1),
    ),
    "three terms": (
        lambda: rmt.free_sum(COIN, MarchenkoPastur(0.5), Discrete([0, 9])),
        lambda m: m.rotated(-1, 1) + m.wishart(0.5) + m.rotated(0, 9),
    ),
    "Wishart × Wishart": (
        lambda: rmt.free_product(MarchenkoPastur(0.5), MarchenkoPastur(2)),
        lambda m: m.product(m.wishart(0.5), m.wishart(2)),
    ),
    "Wigner × Wishart": (
        lambda: rmt.free_product(Wigner(), MarchenkoPastur(2)),
        lambda m: m.product(m.wishart(2), m.wigner()),
    ),
    "signed product": (
        lambda: rmt.free_product(Discrete([1, 2]), Discrete([-4, 1, 30])),
        lambda m: m.product(m.rotated(1, 2), m.rotated(-4, 1, 30)),
    ),
    "product with atoms": (
        lambda: rmt.free_product(Discrete([0, 2], [1, 3]), Discrete([1, 3], [2, 1])),
        lambda m: m.product(m.rotated(0, 2, 2, 2), m.rotated(1, 1, 3)),
    ),
    "F matrix": (
        lambda: rmt.free_product(MarchenkoPastur(0.5), rmt.inverse(MarchenkoPastur(0.25))),
        lambda m: m.product(m.wishart(0.5), np.linalg.inv(m.wishart(0.25))),
    ),
    "compression": (
        lambda: rmt.compress(Discrete([-1, 0, 4], [1, 4, 1]), 0.5),
        lambda m: m.rotated(-1, 0, 0, 0, 0, 4)[: N // 2, : N // 2],
    ),
    "signal and noise": (
        lambda: rmt.information_plus_noise(Discrete([0, 25]), 0.5),
        lambda m: m.noisy(0.5, 0, 5),
    ),
    "wide signal and noise": (
        lambda: rmt.information_plus_noise(Discrete([0, 4], [1, 1]), 2),
        lambda m: m.noisy(2, 2),
    ),
    "square": (
        lambda: rmt.square(rmt.shift(MarchenkoPastur(2), -1)),
        lambda m: np.linalg.matrix_power(m.wishart(2) - np.eye(N), 2),
    ),
    "pole in a gap": (
        lambda: rmt.free_sum(
            rmt.inverse(rmt.shift(SampleCovariance(0.1, [1, 9]), -3)), Wigner(0.01)
        ),
        lambda m: (
            np.linalg.inv(m.product(m.rotated(1, 9), m.wishart(0.1)) - 3 * np.eye(N))
            + m.wigner() / 10
        ),
    ),
    "squares added": (
        lambda: rmt.free_sum(rmt.square(Wigner()), rmt.scale(rmt.Wachter(0.5, 0.25), -2)),
        lambda m: (
            np.linalg.matrix_power(m.wigner(), 2)
            - 2 * m.product(np.linalg.inv((S := m.wishart(0.5)) + 2 * m.wishart(0.25)), S)
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_against_a_sampled_matrix(name):
    build, sample = CASES[name]
    law, values = build(), np.linalg.eigvalsh(sample(Matrices()))
    count, width = len(values), np.ptp(values)
    x = values + 1e-9 * width
    assert abs(law.cdf(x) - np.searchsorted(values, x) / count).max() < 6 / count
    for position, mass in law.atoms().items():
        assert np.mean(abs(values - position) < 1e-9 * width) == pytest.approx(mass)
    for edge in np.ravel(law.bulks()):
        assert abs(values - edge).min() < 0.06 * width
    z = np.median(values) + 0.1j * width
    assert law.stieltjes(z) == pytest.approx(np.mean(1 / (values - z)), rel=0.01)


@pytest.mark.parametrize(
    ("law", "edges"),
    [
        (rmt.free_product(rmt.Discrete([1, 4]), rmt.Discrete([1, 4])), [1, 16]),
        (
            rmt.free_sum(rmt.Discrete([-1, 1]), rmt.Discrete([-1, 1 + 1e-6])),
            [-2, 0, 1e-6, 2 + 1e-6],
        ),
        (
            rmt.free_sum(rmt.Discrete([0, 1], [1, 3]), rmt.Discrete([0, 1], [3, 1])),
            [0, 0.5, 1.5, 2],
        ),
        (rmt.free_sum(rmt.Discrete([0, 1]), rmt.Discrete([3, 10])), [3, 4, 10, 11]),
    ],
)
def test_two_atoms_against_two(law, edges):
    assert np.ravel(law.bulks()) == pytest.approx(edges, abs=1e-12 * edges[-1])
    assert law.expect(lambda x: x * x) == pytest.approx(law.moment(2), rel=1e-11)


def test_two_coins_make_the_arcsine_law():
    law, x = rmt.free_sum(COIN, COIN), np.linspace(-1.99, 1.99, 41)
    assert np.ravel(law.bulks()) == pytest.approx([-2, 2], rel=1e-13)
    assert law.pdf(x) == pytest.approx(1 / (np.pi * np.sqrt(4 - x**2)), rel=1e-11)
    assert law.cdf(x) == pytest.approx(0.5 + np.arcsin(x / 2) / np.pi, abs=1e-12)


def test_two_square_wisharts_make_the_fuss_catalan_law():
    law = rmt.free_product(MarchenkoPastur(1), MarchenkoPastur(1))
    assert np.ravel(law.bulks()) == pytest.approx([0, 27 / 4], rel=1e-12)
    x = np.array([1e-6, 0.1, 3, 6.7])
    root = np.cbrt(27 + 3 * np.sqrt(81 - 12 * x))
    expected = np.cbrt(2) * 3**0.5 / (12 * np.pi) * (np.cbrt(2) * root**2 - 6 * np.cbrt(x))
    assert law.pdf(x) == pytest.approx(expected / (np.cbrt(x) ** 2 * root), rel=1e-10)


@pytest.mark.parametrize(
    ("built", "known"),
    [
        (lambda: rmt.free_sum(*[MarchenkoPastur(3)] * 2), lambda: MarchenkoPastur(1.5, 2)),
        (lambda: rmt.square(Wigner()), lambda: MarchenkoPastur(1)),
        (lambda: rmt.compress(Discrete([0, 1], [4, 2]), 1 / 6), lambda: rmt.Wachter(0.5, 0.25)),
        (lambda: rmt.compress(Wigner(4), 0.25), Wigner),
        (
            lambda: rmt.companion(rmt.shift(MarchenkoPastur(2), 0), 2),
            lambda: MarchenkoPastur(0.5, 2),
        ),
        (
            lambda: rmt.free_product(Discrete([1, 3, 10]), rmt.shift(MarchenkoPastur(0.1), 0)),
            lambda: SampleCovariance(0.1, [1, 3, 10]),
        ),
    ],
)
def test_two_routes_to_one_law(built, known):
    law, known = built(), known()
    x = np.linspace(-2.95, 15.05, 60)
    assert law.atoms() == pytest.approx(known.atoms())
    assert np.ravel(law.bulks()) == pytest.approx(np.ravel(known.bulks()), abs=1e-12)
    assert law.pdf(x) == pytest.approx(known.pdf(x), abs=1e-11)
    assert law.cdf(x) == pytest.approx(known.cdf(x), abs=1e-11)
    z = np.array([-3, 20, 1 - 1j, 1e9j])
    assert law.stieltjes(z, 4) == pytest.approx(known.stieltjes(z, 4), rel=1e-10, abs=0)


def test_a_tiny_bulk_and_a_narrow_gap_are_found():
    ratio = 2 * 4**2 / (1 + 5 ** (2 / 3)) ** 3 * (1 - 1e-4)  # just before two bulks meet
    direct = SampleCovariance(ratio, [1, 5, 400], [1, 1, 1e-7])
    law = rmt.free_product(
        Discrete(direct.population, direct.weights), rmt.shift(MarchenkoPastur(ratio), 0)
    )
    assert len(direct.bulks()) == 3
    assert np.ravel(law.bulks()) == pytest.approx(np.ravel(direct.bulks()), rel=1e-10)


def test_a_population_that_is_a_law_has_psi_and_biases():
    population = MarchenkoPastur(0.5)
    law = rmt.free_product(MarchenkoPastur(2), population)
    angles = np.pi * np.arange(1, 200) / 200
    points = 1.5 + np.sqrt(2) * np.cos(angles)
    atoms, lam = SampleCovariance(2, points, np.sin(angles) ** 2 / points), np.array([1e-9, 1, 1e9])
    assert rmt.zprior_bias(law, lam, 2) == pytest.approx(rmt.zprior_bias(atoms, lam, 2), rel=1e-12)
    assert law.psi(3, 2, lam) == pytest.approx(atoms.psi(3, 2, lam), rel=1e-12, abs=0)


def test_mpmath_precision():
    with mpmath.workdps(40):
        law = rmt.free_sum(MarchenkoPastur(mpmath.mpf(3)), MarchenkoPastur(3))
        known = MarchenkoPastur(mpmath.mpf(1.5), 2)
        for quantity in (
            lambda law: law.pdf(1),
            lambda law: law.cdf(1),
            lambda law: law.support()[1],
            lambda law: law.stieltjes(mpmath.mpc(1, -1), 2),
        ):
            assert abs(quantity(law) - quantity(known)) < 1e-38


def test_exact_parameters_give_exact_atoms_and_numerical_densities():
    law = rmt.free_sum(MarchenkoPastur(sympy.Integer(3)), MarchenkoPastur(3))
    assert law.atoms() == {0: sympy.Rational(1, 3)}
    assert law.pdf(1.0) == pytest.approx(MarchenkoPastur(1.5, 2).pdf(1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmt.inverse(MarchenkoPastur(2)), "pole"),
        (lambda: rmt.inverse(Wigner()), "pole"),
        (lambda: rmt.mobius(Wigner(), 1, 2, 2, 4), "constant"),
        (lambda: rmt.free_product(Wigner(), COIN), "factors"),
        (lambda: rmt.free_sum(Wigner(), 3), "law"),
        (lambda: rmt.free_sum(Wigner(), rmt.TracyWidom()), "bounded"),
        (lambda: rmt.compress(COIN, 2), "fraction"),
        (lambda: rmt.mixture([COIN], [1, 2]), "weights"),
        (lambda: rmt.information_plus_noise(Discrete([1]), 2), "rank"),
        (lambda: rmt.companion(Discrete([1]), 2), "rank"),
        (lambda: SampleCovariance(1, Wigner()), "population"),
        (lambda: rmt.free_sum(COIN, MarchenkoPastur(sympy.Symbol("r"))).pdf(1), "closed form"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
