"""A law defined outside the package joins in everywhere."""

from dataclasses import dataclass

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rmt
from rmt.theory.arithmetic.floats import FLOATS


@dataclass(frozen=True)
class Required(rmt.Law):
    """Marchenko–Pastur's law of ratio 1/4 and scale 4, from the required hooks alone."""

    def _bulks(self, ops):
        return [(ops.number(1), ops.number(9))]

    def _density(self, ops, x):
        product = (x - 1) * (9 - x)
        return ops.where(product > 0, lambda: ops.sqrt(product) / (2 * ops.pi * x), lambda: 0)

    def _mass_below(self, ops, x):
        x = ops.clip(x, 1, 9)
        left, right = ops.sqrt(x - 1), ops.sqrt(9 - x)
        turns = 10 * ops.atan2(left, right) - 6 * ops.atan2(3 * left, right)
        return (left * right + turns) / (2 * ops.pi)

    def _moment(self, ops, k):
        narayana = (sympy.binomial(k, j) * sympy.binomial(k, j - 1) / k for j in range(1, k + 1))
        return ops.number(sum(int(count) * 4**j for j, count in enumerate(narayana, 1)))

    def _resolvent(self, ops, z, power):
        root = ops.complex_sqrt(z - 1) * ops.complex_sqrt(z - 9)
        m, squares = [2 / (3 - z - root)], []
        for n in range(1, power):  # the Taylor series of z m² + (z − 3) m + 1 = 0
            squares.append(sum(a * b for a, b in zip(m, m[::-1], strict=True)))
            cross = sum(a * b for a, b in zip(m[1:], m[:0:-1], strict=True))
            m.append(-(z * cross + squares[-1] + m[n - 1]) / root)
        return ops.like(z, m[-1])


@dataclass(frozen=True)
class Complete(Required):
    rows_per_column: int = 4

    def _polynomial(self, ring, m, z):
        return 0.5 * z * m**2 + (z - 3) * m / 2 + 0.5

    def _sample_eigenvalues(self, sampler, size):
        n = self.rows_per_column * size
        return sampler.each(
            lambda rng: 4 / n * np.linalg.svd(rng.normal(size=(n, size)), compute_uv=False) ** 2,
            size,
        )


BUILT_IN = rmt.MarchenkoPastur(0.25, 4)
COIN = rmt.Discrete([-1, 2])
X = np.array([0.5, 2, 4.5, 8])
USES = {
    "quantiles": lambda law: law.ppf([0.1, 0.5, 0.9]),
    "variance": lambda law: law.var(),
    "cumulants": lambda law: law.free_cumulants(6),
    "transforms": lambda law: [law.r_transform(0.1), law.s_transform(0.1), law.stieltjes(2j, 3)],
    "free sum": lambda law: rmt.free_sum(law, COIN).cdf(X),
    "free product": lambda law: rmt.free_product(law, COIN).cdf(X),
    "compression": lambda law: rmt.compress(law, 0.5).cdf(X),
    "maps": lambda law: rmt.mixture([rmt.square(law), rmt.inverse(law)]).moments(3),
    "population": lambda law: rmt.SampleCovariance(0.5, law).cdf(X),
    "bias": lambda law: rmt.naive_bias(rmt.SampleCovariance(2, law), 1, 0.5),
}


@pytest.mark.parametrize("use", USES)
def test_the_required_hooks_are_enough(use):
    assert USES[use](Required()) == pytest.approx(USES[use](BUILT_IN), rel=1e-10, abs=1e-13)


def test_the_required_hooks_serve_mpmath():
    with mpmath.workdps(25):
        own, known = (rmt.free_sum(law, COIN).cdf(mpmath.mpf(3)) for law in (Required(), BUILT_IN))
        assert abs(own - known) < 1e-23


@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@example(1, -12)
@example(1e-40, 0)
@given(st.sampled_from([0, 1e-40, 0.5, 1]) | st.floats(-2, 2), st.floats(-12, 3))
def test_the_default_log_potential_agrees_with_a_closed_form(x, log_y):
    law, z = rmt.Wachter(1.5, 1.25), np.complex128(x + 1j * 10**log_y)
    default = rmt.Law._im_log_potential(law, FLOATS, z)
    assert default == pytest.approx(law._im_log_potential(FLOATS, z), abs=1e-12)


def test_its_polynomial_enters_those_of_operations():
    assert Complete().polynomial() == BUILT_IN.polynomial()
    assert rmt.free_sum(Complete(), COIN).polynomial() == rmt.free_sum(BUILT_IN, COIN).polynomial()


def test_verify_accepts_its_matrix_and_rejects_a_wrong_one():
    assert rmt.verify(Complete(), reps=60).passed
    assert not rmt.verify(Complete(rows_per_column=3), reps=60).passed


def test_a_missing_hook_is_named():
    with pytest.raises(rmt.InputError, match="_polynomial"):
        Required().polynomial()
    with pytest.raises(rmt.InputError, match="_sample_eigenvalues"):
        rmt.verify(Required())
