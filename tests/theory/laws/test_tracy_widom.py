import math

import mpmath
import numpy as np
import pytest
import sympy
from scipy import integrate, linalg, special, stats

import rmt
from rmt import AccuracyError, InputError, TracyWidom, largest_eigenvalue

each_beta = pytest.mark.parametrize("beta", [1, 2, 4])


def by_determinant(beta, x):
    """The cdf and the upper tail, from the eigenvalues of the kernel Ai(s + u + v)."""
    s = x * math.sqrt(2) if beta == 4 else x
    nodes, weights = special.roots_legendre(70)
    half = (max(s, 0) ** 1.5 + 70) ** (2 / 3) / 2 - s / 2
    u, roots = half * (nodes + 1), np.sqrt(half * weights)
    values = np.linalg.eigvalsh(np.outer(roots, roots) * special.airy(s + u + u[:, None])[0])
    with mpmath.workdps(150):
        minus, plus = (mpmath.fprod(1 + sign * mpmath.mpf(v) for v in values) for sign in (-1, 1))
        cdf = {1: minus, 2: minus * plus, 4: (minus + plus) / 2}[beta]
        return float(cdf), float(1 - cdf)


@each_beta
@pytest.mark.parametrize("copies", [1, 200], ids=["series", "table"])
def test_against_fredholm_determinants(beta, copies):
    x = np.append(np.linspace(-6.03, 4, 24), [6.1, 7.07, 8.9, 10, 13.3, 22.2])
    cdf, tail = np.transpose([by_determinant(beta, point) for point in x])
    law, points = TracyWidom(beta), np.tile(x, copies)
    assert law.cdf(points)[: len(x)] == pytest.approx(cdf, abs=1e-13)
    assert tail[-1] < 1e-30
    assert law.sf(points)[: len(x)] == pytest.approx(tail, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("beta", "mean", "variance"),
    [
        (1, -1.2065335745820, 1.607781034581),
        (2, -1.771086807411, 0.8131947928329),
        (4, -2.306884893241, 0.5177237207726),
    ],
)
def test_published_moments(beta, mean, variance):
    law = TracyWidom(beta, loc=3, scale=2)
    assert [law.mean(), law.var()] == pytest.approx([3 + 2 * mean, 4 * variance], abs=5e-12)
    assert law.expect(lambda x: (x - 3) / 2) == pytest.approx(mean, abs=2e-12)
    assert law.moment(200) > 0


@pytest.mark.parametrize("s", [12, 20.3])
def test_lower_tail_follows_its_expansion(s):
    constant = math.log(2) / 24 + float(mpmath.zeta(-1, derivative=1))
    expected = -(s**3) / 12 - math.log(s) / 8 + constant + 3 / (64 * s**3) + 63 / (256 * s**6)
    assert math.log(TracyWidom(2).cdf(-s)) == pytest.approx(expected, abs=3e-9)


@each_beta
def test_density_quantiles_and_ends(beta):
    law = TracyWidom(beta, loc=-1, scale=0.5)
    assert integrate.quad(law.pdf, -2, 0)[0] == pytest.approx(law.cdf(0) - law.cdf(-2), abs=1e-12)
    q = np.array([1e-300, 1e-30, 1e-3, 0.5, 0.99])
    assert law.cdf(law.ppf(q)) == pytest.approx(q, rel=1e-10, abs=0)
    assert law.sf(law.isf(q)) == pytest.approx(q, rel=1e-10, abs=0)
    ends = [-math.inf, math.inf]
    assert list(law.ppf([0, 1])) == list(law.isf([1, 0])) == list(law.support()) == ends
    assert [list(f(ends)) for f in (law.cdf, law.sf, law.pdf)] == [[0, 1], [1, 0], [0, 0]]
    assert np.all(np.diff(law.cdf(np.linspace(-20, 60, 100_001))) >= 0)
    assert stats.kstest(law.rvs(5000, seed=0), law.cdf).pvalue > 0.01


def test_transform():
    law, z = TracyWidom(4, loc=1, scale=3), -5 + 2j
    expected = integrate.quad(lambda x: law.pdf(x) / (x - z) ** 2, -30, 30, complex_func=True)[0]
    assert law.stieltjes(z, 1) == pytest.approx(expected, rel=1e-9)
    with pytest.raises(AccuracyError):
        law.stieltjes(-5 + 0.01j, 6)


def top_of_tridiagonal(diagonal, beside):
    last = len(diagonal) - 1
    return linalg.eigvalsh_tridiagonal(diagonal, beside, select="i", select_range=(last, last))[0]


def assert_follows(tops, law, distance):
    """`distance` holds both the sampling noise and the error of a finite size."""
    assert stats.kstest(tops, law.cdf).statistic < distance
    # A sample's standard deviation has the relative error √((kurtosis − 1)/4n), and no β has a
    # kurtosis above 3.17. The terms that the limit drops are of relative size scale/loc.
    standard_error = math.sqrt((3.17 - 1) / (4 * len(tops)))
    slack = 3 * standard_error + law.scale / law.loc
    assert np.std(tops) == pytest.approx(math.sqrt(law.var()), rel=slack)


@each_beta
def test_top_of_wishart_matrices(beta):
    """Dumitriu and Edelman's bidiagonal model has the eigenvalues of XᵀX for every β."""
    rng, n, p = np.random.default_rng(0), 120, 40
    main = rng.chisquare(beta * (n - np.arange(p)), (10_000, p))
    lower = rng.chisquare(beta * np.arange(p - 1, 0, -1), (10_000, p - 1))
    diagonals, besides = main + np.pad(lower, [(0, 0), (1, 0)]), np.sqrt(main[:, :-1] * lower)
    tops = 3 * np.array(list(map(top_of_tridiagonal, diagonals, besides))) / (beta * n)
    assert_follows(tops, largest_eigenvalue(rmt.MarchenkoPastur(p / n, 3), n, beta), 0.035)


@each_beta
def test_top_of_wigner_matrices(beta):
    """The top eigenvalue of the tridiagonal model lives in its first 10 n^(1/3) rows."""
    rng, n = np.random.default_rng(0), 8000
    diagonals = rng.normal(0, math.sqrt(2), (2000, 200))
    besides = np.sqrt(rng.chisquare(beta * (n - np.arange(1, 200)), (2000, 199)))
    tops = 2 * np.array(list(map(top_of_tridiagonal, diagonals, besides))) / math.sqrt(beta * n)
    assert_follows(tops, largest_eigenvalue(rmt.Wigner(4), n, beta), 0.05)


def test_top_of_a_sample_covariance_with_two_variances():
    rng, n, variances = np.random.default_rng(0), 120, np.repeat([1, 3], 30)
    draws = (rng.normal(size=(n, 120)).view(complex) * np.sqrt(variances / 2) for _ in range(3000))
    tops = [np.linalg.eigvalsh(x.conj().T @ x / n)[-1] for x in draws]
    law = rmt.SampleCovariance(0.5, [1, 3])
    assert_follows(tops, largest_eigenvalue(law, n, beta=2), 0.05)
    assert largest_eigenvalue(law.companion(), n) == largest_eigenvalue(law, n)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: TracyWidom(3), "beta"),
        (lambda: TracyWidom(scale=0), "scale"),
        (lambda: TracyWidom(loc=math.nan), "loc"),
        (lambda: TracyWidom(loc=sympy.Symbol("a")), "float64"),
        (lambda: TracyWidom().cdf(mpmath.mpf(1)), "float64"),
        (lambda: TracyWidom().isf(1.5), "between 0 and 1"),
        (lambda: TracyWidom().stieltjes(1), "support"),
        (lambda: largest_eigenvalue(rmt.Wachter(1, 1), 10), "Wachter"),
        (lambda: largest_eigenvalue(rmt.MarchenkoPastur(0.01), 10), "no column"),
        (lambda: largest_eigenvalue(rmt.Wigner(), 0), "n must"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
