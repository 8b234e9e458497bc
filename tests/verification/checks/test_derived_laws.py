"""Laws made by operations, against matrices made by the same operations."""

from dataclasses import dataclass, replace

import pytest

import rmt
from rmt import Discrete, MarchenkoPastur, Wigner, free_product, free_sum
from rmt.verification.checks.spectra import spectrum_check
from rmt.verification.ensembles import ensemble_for
from rmt.verification.report import judge

WIDE, TALL, COIN = MarchenkoPastur(2), MarchenkoPastur(0.5), Discrete([-1, 1])


@dataclass(frozen=True, eq=False)
class SampledTooWide(Wigner):
    def _sample_eigenvalues(self, sampler, size):
        return 1.1 * super()._sample_eigenvalues(sampler, size)


LAWS = {
    "equal terms": lambda: free_sum(WIDE, WIDE, WIDE),
    "atoms": lambda: free_sum(Discrete([0, 5], [3, 1]), Discrete([0, 1], [2, 1])),
    "signed product": lambda: free_product(Wigner(), WIDE, Discrete([1, 2])),
    "rounded": lambda: rmt.compress(Discrete([0, 1, 3], [1, 1, 2**0.5]), 0.37),
    "companion": lambda: rmt.information_plus_noise(Discrete([0, 4]), 2).companion(),
    "maps": lambda: rmt.mixture([rmt.inverse(TALL), rmt.square(rmt.Wachter(0.25, 0.5))], [1, 2]),
    "Gram operands": lambda: free_sum(TALL.companion(), free_product(TALL, WIDE)),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_derived_law_agrees_with_its_matrices(name):
    assert rmt.verify(LAWS[name](), reps=50, max_reps=50, jobs=1).passed


def test_a_product_of_wisharts_has_its_spectrum_checked_too():
    report = rmt.verify(free_product(TALL, WIDE), lam=1, reps=50, max_reps=50, jobs=1)
    assert report.passed
    assert "edge" in {row.formula for row in report.rows}


def test_a_wrong_operand_fails():
    assert not rmt.verify(free_sum(SampledTooWide(), COIN), reps=50, max_reps=50, jobs=1).passed


@pytest.mark.parametrize(
    ("law", "wrong"),
    [
        (free_sum(COIN, COIN), Wigner(2)),
        (rmt.compress(Discrete([0, 1, 3]), 0.5), rmt.compress(Discrete([0, 1, 3]), 0.55)),
    ],
)
def test_a_wrong_law_with_the_right_mean_fails(law, wrong):
    check = spectrum_check(replace(ensemble_for(law, 30), law=wrong), "", 50)
    assert any(row.verdict == "differs" for row in judge(check(0), 0.001).rows)
