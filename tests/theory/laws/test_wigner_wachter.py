import math

import mpmath
import numpy as np
import pytest
import scipy.linalg
import sympy

from rmt import InputError, Wachter, Wigner

SHAPES = [(0.3, 0.6), (2, 0.5), (0.4, 3), (1.5, 1.8), (1, 1), (0.2, 0.999), (1e-3, 2e-3)]
LAWS = [Wigner(2.5), *(Wachter(a, b) for a, b in SHAPES)]


def by_quadrature(law, f, upto=math.inf):
    """E[f(X); X ≤ upto], from the printed densities."""
    with mpmath.workdps(30):
        if isinstance(law, Wigner):
            high = 2 * mpmath.sqrt(law.variance)
            low, atoms, weight = -high, {}, lambda x: 1 / mpmath.mpf(law.variance)
        else:
            a, b = mpmath.mpf(law.a), mpmath.mpf(law.b)
            low, high = (
                (mpmath.sqrt(b * (a + b - a * b)) + s * a * mpmath.sqrt(b)) ** 2 / (a + b) ** 2
                for s in (-1, 1)
            )
            atoms = {end: 1 - 1 / ratio for end, ratio in enumerate([a, b]) if ratio > 1}
            weight = lambda x: (1 / a + 1 / b) / (x * (1 - x))  # noqa: E731

        size = abs(f(high)) or 1

        def integrand(x):
            product = (x - low) * (high - x)
            return f(x) / size * weight(x) * mpmath.sqrt(product) if product > 0 else 0

        bulk = mpmath.quad(integrand, mpmath.linspace(low, min(high, upto), 3)) * size
        at_atoms = sum(mass * f(mpmath.mpf(x)) for x, mass in atoms.items() if x <= upto)
        return complex(bulk / (2 * mpmath.pi) + at_atoms)


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_transform_and_derivatives(law):
    for z, order in [(-4, 0), (4, 7), (0.5 + 0.5j, 3), (0.2 - 1j, 0), (1e15, 2), (-1e9j, 0)]:
        power = order + 1
        expected = math.factorial(order) * by_quadrature(law, lambda x, z=z, k=power: (x - z) ** -k)
        for point in (z, mpmath.mpmathify(z)):
            assert complex(law.stieltjes(point, order)) == pytest.approx(expected, 1e-12, 0)


@pytest.mark.parametrize(
    ("a", "b", "z"), [(0.3, 0.6, 0), (0.3, 0.6, 1), (3, 0.5, 0.01), (0.4, 3, 0.99), (1e-9, 0.5, 1)]
)
def test_transform_between_the_bulk_and_the_ends(a, b, z):
    law = Wachter(a, b)
    expected = 24 * by_quadrature(law, lambda x: (x - z) ** -5)
    assert law.stieltjes(z, 4) == pytest.approx(expected, 1e-12, 0)
    assert complex(law.stieltjes(sympy.nsimplify(z), 4)) == pytest.approx(expected, 1e-12, 0)


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_cdf_quantiles_and_moments(law):
    ((low, high),) = law.bulks()
    x = low + 0.3 * (high - low)
    level = by_quadrature(law, lambda x: 1, x).real
    assert [law.cdf(x), float(law.cdf(mpmath.mpf(x)))] == pytest.approx([level] * 2, abs=1e-12)
    assert float(law.cdf(sympy.Rational(x))) == pytest.approx(level, abs=1e-12)
    assert law.ppf(level) == pytest.approx(x, abs=1e-11)
    assert law.expect(lambda x: 1) == pytest.approx(1, abs=1e-10)
    assert law.var() == pytest.approx(law.moment(2) - law.mean() ** 2, rel=1e-10)
    assert law.moment(12) == pytest.approx(by_quadrature(law, lambda x: x**12), 1e-12, 0)


def test_symbolic_parameters():
    a, b, z = sympy.symbols("a b z", positive=True)
    assert [Wigner(a).moment(k) for k in (3, 4, 6)] == [0, 2 * a**2, 5 * a**3]
    law, point = Wachter(a, b), {a: sympy.Rational(3, 2), b: sympy.Rational(1, 2), z: 3}
    assert sympy.simplify(law.mean() - b / (a + b)) == 0
    assert float(law.moment(5).subs(point)) == pytest.approx(Wachter(1.5, 0.5).moment(5))
    slope = Wachter(1.5, 0.5).stieltjes(3, 1)
    assert float(law.stieltjes(z, 1).subs(point)) == pytest.approx(slope)


@pytest.mark.parametrize(("first", "second"), [(600, 400), (150, 600), (200, 180)])
def test_wachter_is_the_law_of_sampled_matrices(first, second):
    rng, p = np.random.default_rng(0), 300
    s1, s2 = (x.T @ x for x in (rng.normal(size=(n, p)) for n in (first, second)))
    eigenvalues = scipy.linalg.eigvalsh(s1, s1 + s2).round(9)
    grid = np.linspace(0, 1, 41)
    observed = np.searchsorted(eigenvalues, grid, side="right") / p
    assert Wachter(p / first, p / second).cdf(grid) == pytest.approx(observed, abs=0.015)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Wigner(0), "variance"),
        (lambda: Wachter(1, math.nan), "b must"),
        (lambda: Wachter(3, 3), "exceed 1"),
        (lambda: Wachter(sympy.Integer(2), 2), "exceed 1"),
        (lambda: Wigner().stieltjes([3, 1]), "z = 1.0 lies on"),
        (lambda: Wigner().stieltjes(sympy.Integer(-2)), "support"),
        (lambda: Wigner().stieltjes(mpmath.mpf(1)), "support"),
        (lambda: Wachter(0.5, 2).stieltjes(1), "support"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
