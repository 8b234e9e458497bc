import numpy as np
import pytest

from rmt.simulation.ensembles.lanczos_spectra import (
    bidiagonal_links,
    continued,
    few_levels,
    levels_around,
    spectrum_of,
)


def chain_of(variances, columns_per_row, steps):
    return np.ravel(list(bidiagonal_links(np.array(variances), np.array(columns_per_row), steps)))


def resolvent(chain, lam):
    nodes, masses = spectrum_of(chain)
    return masses @ (1 / (nodes + lam))


@pytest.mark.parametrize("columns", [(100, 200), (600, 300)])
def test_the_chain_has_the_spectrum_of_a_sampled_matrix(columns):
    n, variances = 500, [1.0, 9.0]
    scales = np.sqrt(np.repeat(variances, columns) / n)
    X = np.random.default_rng(0).standard_normal((n, len(scales))) * scales
    sampled, chain = np.linalg.eigvalsh(X @ X.T), chain_of(variances, np.array(columns) / n, 40)
    for lam in (0.3, 3, 30):
        assert resolvent(chain, lam) == pytest.approx(np.mean(1 / (sampled + lam)), rel=0.01)


def test_gauss_and_radau_bracket_a_long_chain():
    chain = chain_of([1.0, 30.0], [0.5, 0.5], 200)
    assert resolvent(chain[:19], 0.1) < resolvent(chain, 0.1) < resolvent(chain[:20], 0.1)


@pytest.mark.parametrize("ratio", [0.98, 1, 1.02])
def test_a_continued_chain_matches_a_far_longer_one(ratio):
    chain, lam = chain_of([1.0, 3.0], [ratio / 2] * 2, 500), 1e-3
    short, expected = chain[:60], resolvent(chain, lam)
    assert resolvent(continued(short, lam, 0.02), lam) == pytest.approx(expected, rel=2e-4)
    assert resolvent(short, lam) != pytest.approx(expected, rel=0.02)


def test_a_few_levels_stand_for_a_long_population():
    variances, weights = np.arange(300.0, 0, -1) ** -2, np.full(300, 0.01)
    for scale in (1e-5, 1e-3, 1):
        expected = weights @ (variances / (variances + 2 * scale))
        for levels, masses in (
            few_levels(variances, weights),
            levels_around(variances, weights, scale, 6),
        ):
            assert len(levels) < 20
            assert masses @ (levels / (levels + 2 * scale)) == pytest.approx(expected, rel=1e-5)
