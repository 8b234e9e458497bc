from dataclasses import replace

import pytest
from scipy import stats

from rmt.errors import InputError
from rmt.theory import (
    MarchenkoPastur,
    SampleCovariance,
    TracyWidom,
    Wachter,
    Wigner,
    largest_eigenvalue,
    naive_bias,
)
from rmt.verification import verify
from rmt.verification.checks.extremes import (
    largest_eigenvalue_check,
    spike_check,
    tracy_widom_check,
)
from rmt.verification.checks.spectra import spectrum_check
from rmt.verification.ensembles import ensemble_for
from rmt.verification.report import judge


class Planted:
    """A law with some of its methods replaced."""

    def __init__(self, law, **faults):
        self.law = law
        vars(self).update(faults)

    def __getattr__(self, name):
        return getattr(self.law, name)


def rejected(check):
    return {row.formula for row in judge(check(0), 0.001).rows if row.verdict == "differs"}


WIDE = MarchenkoPastur(2)
EVERYTHING = {"atom", "edge", "cdf", "moment", "transform"}


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        pytest.param(WIDE, set(), id="no fault"),
        pytest.param(
            Planted(WIDE, bulks=lambda: [((1 - 2**-0.5) ** 2, (1 + 2**-0.5) ** 2)]),
            {"edge"},
            id="misprinted edges",
        ),
        pytest.param(MarchenkoPastur(1 / 2), EVERYTHING, id="ratio upside down"),
        pytest.param(Planted(WIDE, atoms=dict), {"atom", "edge"}, id="lost atom"),
        pytest.param(Planted(WIDE, atoms=lambda: {0: 0.5, 1: 0.01}), {"atom"}, id="extra atom"),
        pytest.param(
            Planted(WIDE, stieltjes=lambda z: WIDE.stieltjes(z).conjugate()),
            {"transform"},
            id="wrong branch",
        ),
    ],
)
def test_a_fault_in_a_law_is_rejected_where_it_lies(claim, expected):
    ensemble = replace(ensemble_for(WIDE, 30), law=claim)
    assert rejected(spectrum_check(ensemble, "", 100)) == expected


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({}, set()),
        ({"outlier": lambda spike: spike + 2}, {"outlier"}),
        ({"outlier": MarchenkoPastur(1 / 2).outlier}, {"outlier"}),
        ({"overlap": lambda spike: WIDE.overlap(spike) ** 0.5}, {"overlap"}),
    ],
)
def test_a_wrong_outlier_or_overlap_is_rejected(faults, expected):
    assert rejected(spike_check(Planted(WIDE, **faults), 5, 200, "", 100)) == expected


@pytest.mark.parametrize(
    ("beta", "claim"),
    [(1, TracyWidom(2)), (2, TracyWidom(4)), (4, TracyWidom(2)), (4, TracyWidom(4, 0, 2**-0.5))],
)
def test_a_wrong_tracy_widom_law_is_rejected(beta, claim):
    assert rejected(tracy_widom_check(TracyWidom(beta), 60, 50, claim)) == {"tracy-widom"}


@pytest.mark.parametrize(("scale", "verdict"), [(1, "agrees"), (1.05, "differs")])
def test_five_percent_in_the_tracy_widom_scale_is_seen(scale, verdict):
    check = tracy_widom_check(TracyWidom(1), 60, 200, TracyWidom(1, 0, scale))
    found = {row.setting.split(", ")[-1]: row.verdict for row in judge(check(0), 0.001).rows}
    assert found["quantile at 0.1"] == found["mean"] == found["sd"] == verdict


@pytest.mark.parametrize(
    ("shift", "stretch", "expected"),
    [(0, 1, set()), (0.05, 1, {"largest eigenvalue"}), (0, 1.05, {"largest eigenvalue"})],
)
def test_a_wrong_centre_or_scale_is_rejected(shift, stretch, expected):
    def formula(law, n, beta):
        right = largest_eigenvalue(law, n, beta)
        return replace(right, loc=right.loc + shift, scale=right.scale * stretch)

    assert rejected(largest_eigenvalue_check(WIDE, 60, 4, 50, formula)) == expected


@pytest.mark.parametrize(
    "law",
    [Wigner(1e-8), Wachter(1, 1), Wachter(20, 0.01), Wachter(2**0.5, 3), TracyWidom(4, 5, 0.1)],
    ids=repr,
)
def test_verify_checks_the_law_that_it_is_given(law):
    report = verify(law, reps=50)
    assert report.passed
    assert any(row.theory == pytest.approx(law.mean(), 0.02, 1e-12) for row in report.rows)


def test_verify_fails_a_faulty_wigner_law():
    class Narrow(Wigner):
        def bulks(self):
            return [(-(2**0.5), 2**0.5)]

    assert not verify(Narrow(), reps=50).passed


def test_a_continuous_population_has_its_bias_checked():
    report = verify(SampleCovariance(0.5, stats.uniform(1, 4)), lam=1, reps=50)
    assert [row.verdict for row in report.rows] == ["agrees", "agrees"]


def test_bias_formulas_need_covariates():
    with pytest.raises(InputError, match="covariates"):
        verify(Wigner(), formulas={"naive": naive_bias})
