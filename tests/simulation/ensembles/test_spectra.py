"""Each shortcut against matrices that are drawn in full."""

import numpy as np
import pytest
from scipy import stats

from rmt._common.design import FixedDesign, RandomDesign
from rmt.errors import InputError
from rmt.simulation import (
    covariance_eigenvalues,
    manova_eigenvalues,
    spiked_eigenpairs,
    wigner_eigenvalues,
    wigner_largest,
    wishart_largest,
)

REPS = 1500


@pytest.fixture
def normal():
    rng = np.random.default_rng(1)
    return lambda *shape: rng.standard_normal((REPS, *shape))


def gram(X):
    return X.conj().mT @ X


def assert_same_laws(ours, literal):
    """Column by column, once rounding errors around 0 and 1 are gone."""
    assert ours.shape == literal.shape
    assert stats.ks_2samp(ours.round(9), literal.round(9)).pvalue.min() > 1e-4


def entries(normal, beta, rows, columns):
    """Of unit variance. A quaternion is a 2 × 2 complex block."""
    parts = normal(4, rows, columns).swapaxes(0, 1) / np.sqrt(beta)
    a, b = parts[0] + 1j * parts[1], parts[2] + 1j * parts[3]
    return {1: parts[0], 2: a, 4: np.block([[a, b], [-b.conj(), a.conj()]])}[beta]


@pytest.mark.parametrize("n", [3, 9])
@pytest.mark.parametrize(
    ("variances", "factors"),
    [([2] * 5, 0), ([0, 1, 1, 4, 9], 0), ([1] * 5, 2), ([0] * 5, 2), ([0, 0, 0, 1, 2], 1)],
)
def test_covariance_eigenvalues(normal, n, variances, factors):
    X = normal(n, 5) * np.sqrt(variances) + normal(n, factors) @ normal(factors, 5)
    design = RandomDesign(n, np.array(variances, dtype=float), factors)
    assert_same_laws(covariance_eigenvalues(design, n, reps=REPS), np.linalg.eigvalsh(gram(X) / n))


def test_a_very_wide_spectrum_keeps_its_least_eigenvalues():
    (values,) = covariance_eigenvalues(RandomDesign(10**6, np.array([1e-12, 1, 1e12])), 10**6)
    assert values == pytest.approx([1e-12, 1, 1e12], rel=0.01, abs=0)


def test_a_fixed_design_gives_its_own_spectrum():
    design = FixedDesign(5, 3, np.array([7.0, 2.0]))
    assert covariance_eigenvalues(design, 5).tolist() == [[0, 2, 7]]


def test_wigner_eigenvalues(normal):
    G = normal(4, 4)
    literal = np.linalg.eigvalsh(G + G.mT) * np.sqrt(3 / 8)
    assert_same_laws(wigner_eigenvalues(4, 3, reps=REPS), literal)


@pytest.mark.parametrize(("n1", "n2"), [(7, 12), (3, 8), (8, 3), (4, 3), (2, 3)])
def test_manova_eigenvalues(normal, n1, n2):
    first, second = gram(normal(n1, 5)), gram(normal(n2, 5))
    literal = np.sort(np.linalg.eigvals(np.linalg.solve(first + second, first)).real)
    assert_same_laws(manova_eigenvalues(5, n1, n2, reps=REPS).round(5), literal.round(5))


@pytest.mark.parametrize("beta", [1, 2, 4])
def test_largest_eigenvalues(normal, beta):
    G = entries(normal, beta, 4, 4)
    literal = np.linalg.eigvalsh(G + G.conj().mT)[:, -1] / np.sqrt(8)
    assert_same_laws(wigner_largest(4, beta, reps=REPS), literal)
    literal = np.linalg.eigvalsh(gram(entries(normal, beta, 3, 6)) / 3)[:, -1]
    assert_same_laws(wishart_largest(3, 6, beta, reps=REPS), literal)


@pytest.mark.parametrize("n", [3, 9])
@pytest.mark.parametrize("bulk", [[2.0] * 4, [0.0, 1, 2, 3]])
def test_spiked_eigenpairs(normal, n, bulk):
    values, vectors = np.linalg.eigh(gram(normal(n, 5) * np.sqrt([6, *bulk])) / n)
    ours = spiked_eigenpairs(RandomDesign(n, np.array(bulk)), n, 6, reps=REPS)
    assert_same_laws(ours.outlier, values[:, -1])
    assert_same_laws(ours.overlap, vectors[:, 0, -1] ** 2)


def test_the_seed_decides_the_draws():
    first, again, other = (wigner_eigenvalues(3, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: wigner_eigenvalues(5001), "limit of 5,000"),
        (lambda: wigner_eigenvalues(5000, reps=10**5), "limit of 50,000,000"),
        (lambda: wigner_eigenvalues(5, -1), "variance"),
        (lambda: wigner_largest(5, 3), "beta"),
        (lambda: manova_eigenvalues(8, 3, 4), "p is 8"),
        (lambda: covariance_eigenvalues(RandomDesign(6000, np.ones(6000)), 6000), "shorter side"),
        (lambda: spiked_eigenpairs(RandomDesign(5, np.ones(3), 1), 5, 2), "no factors"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
