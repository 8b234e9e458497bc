"""Operations on the results of operations, long sums and products, and light atoms."""

import mpmath
import numpy as np
import pytest
from scipy import stats

import rmt
from rmt import Discrete, MarchenkoPastur, Wigner, compress, free_product, free_sum

D, Q = Discrete([0, 1, 2]), Discrete([0, 1], [9, 1])


def random_leaf(rng):
    if rng.random() < 0.25:
        return MarchenkoPastur(rng.choice([0.25, 0.5, 2, 4]))
    count = rng.integers(2, 4)
    return Discrete(rng.choice(6, count, replace=False), rng.choice([1, 2, 12], count))


def random_law(rng, depth):
    if not depth:
        return random_leaf(rng)
    law, others = random_law(rng, depth - 1), [random_leaf(rng) for _ in range(rng.integers(1, 4))]
    operations = [
        lambda: free_sum(law, *others),
        lambda: free_product(law, *others),
        lambda: compress(law, rng.choice([0.5, 0.9])),
        lambda: rmt.mixture([law, others[0]]),
        lambda: rmt.shift(law, 0.1),
    ]
    return operations[rng.choice(5, p=[0.3, 0.3, 0.2, 0.1, 0.1])]()


def check_law(law):
    bulks, atoms = np.reshape(law.bulks(), (-1, 2)), law.atoms()
    radius = max(map(abs, law.support()))
    assert law.expect(lambda x: 1) == pytest.approx(1, rel=1e-9)
    assert law.expect(lambda x: x**3) == pytest.approx(law.moment(3), rel=1e-8)
    for x in atoms:
        if not ((bulks[:, 0] - 1e-6 * radius < x) & (x < bulks[:, 1] + 1e-6 * radius)).any():
            assert not law.pdf(x + radius * np.array([0, 1e-13, -1e-10])).any()


@pytest.mark.parametrize("seed", [1, 2, 3, 5])
def test_a_random_nesting_is_the_law_of_its_series(seed):
    check_law(random_law(np.random.default_rng(seed), 2))


@pytest.mark.parametrize(
    "law",
    [
        free_sum(free_sum(D, Q), Q),
        compress(compress(D, 0.9), 0.9),
        free_sum(compress(D, 0.9), Q),
        compress(rmt.shift(compress(D, 0.9), 1), 0.9),
    ],
)
def test_an_atom_is_not_density(law):
    assert len(law.atoms()) == 3
    assert not law.pdf(list(law.atoms())).any()


def test_a_path_that_is_lost_is_followed_again():
    terms = Discrete([0, 3, 4], [1, 1, 12]), Discrete([5, 4, 0], [12, 1, 2])
    check_law(free_sum(*terms, MarchenkoPastur(4), Discrete([5, 4], [12, 2])))


def test_two_compressions_are_one():
    nested = compress(rmt.shift(compress(D, 0.9), 0), 0.9)
    assert np.ravel(nested.bulks()) == pytest.approx(np.ravel(compress(D, 0.81).bulks()), abs=1e-11)


@pytest.mark.parametrize("count", [3, 10, 32])
def test_coins_added_one_by_one_make_the_kesten_mckay_law(count):
    law = Discrete([-1, 1])
    for _ in range(count - 1):
        law = free_sum(law, Discrete([-1, 1]))
    edge = 2 * np.sqrt(count - 1)
    x = np.linspace(-0.99, 0.99, 21) * edge
    assert law.support() == pytest.approx((-edge, edge), rel=1e-12)
    expected = count * np.sqrt(edge**2 - x**2) / (2 * np.pi * (count**2 - x**2))
    assert law.pdf(x) == pytest.approx(expected, rel=1e-11)


def test_a_long_sum_of_wisharts_is_one():
    law = free_sum(*(MarchenkoPastur(r, 1 / r) for r in (5, 10, 20, 20)))
    known, x, z = MarchenkoPastur(2.5, 0.4), np.linspace(-1, 3, 300), np.array([-1, 9, 1 - 1j])
    assert law.cdf(x) == pytest.approx(known.cdf(x), abs=1e-11)
    assert law.stieltjes(z, 4) == pytest.approx(known.stieltjes(z, 4), rel=1e-10)
    with mpmath.workdps(40):
        law, known = free_sum(*[MarchenkoPastur(mpmath.mpf(3))] * 3), MarchenkoPastur(1, 3)
        assert abs(law.pdf(1) - known.pdf(mpmath.mpf(1))) < 1e-38
        assert abs(law.support()[1] - 12) < 1e-37


def test_a_long_product_of_square_wisharts_has_the_fuss_catalan_edge():
    law = free_product(*[MarchenkoPastur(1)] * 4)
    assert law.support() == pytest.approx((0, 5**5 / 4**4), rel=1e-11)
    assert isinstance(law, rmt.SampleCovariance)


@pytest.mark.parametrize("last", [Discrete([-4, 1, 30]), Wigner(), Discrete([1, 50])])
def test_a_long_product_agrees_with_pairs_solved_in_turn(last):
    a, b = Discrete([1, 3]), Discrete([0, 1, 2])
    flat, nested = free_product(a, last, b), free_product(rmt.mixture([free_product(a, b)]), last)
    x = np.linspace(*flat.support(), 12)[1:-1]
    assert flat.cdf(x) == pytest.approx(nested.cdf(x), abs=1e-10)
    assert flat.stieltjes(x + 1j, 2) == pytest.approx(nested.stieltjes(x + 1j, 2), rel=1e-9)


@pytest.mark.parametrize("n", [5e3, 5e6, 1e12])
def test_a_light_atom_keeps_its_digits(n):
    light, p = Discrete([0, 1], [n - 1, 1]), 1 / n
    x = 2 * p
    wachter = np.sqrt(x * (4 * p * (1 - p) - x)) / (2 * np.pi * x * (1 - x))
    assert free_product(light, light).pdf(x) == pytest.approx(wachter, rel=1e-10)
    # Two projections add to 1 ± the square root of their product.
    y = 1 + np.sqrt(p)
    gap = y - 1
    expected = np.sqrt(4 * p * (1 - p) - gap**2) / (2 * np.pi * (1 - gap**2)) * 2
    assert free_sum(light, light).pdf(y) == pytest.approx(expected, rel=1e-10)


def test_a_heavy_tailed_population_is_a_law():
    law = rmt.SampleCovariance(0.5, stats.pareto(4.2))
    assert law.moment(2) == pytest.approx(4.2 / 2.2 + 0.5 * (4.2 / 3.2) ** 2, rel=1e-12)
    m = law.stieltjes(-1.0)
    silverstein = stats.pareto(4.2).expect(lambda s: 1 / (s * (0.5 + 0.5 * m) + 1))
    assert m == pytest.approx(silverstein, rel=1e-8)
    with pytest.raises(rmt.AccuracyError, match="too heavy"):
        rmt.SampleCovariance(0.5, stats.pareto(1.8)).var()
