import rmt
from rmt.verification.checks.logistic import logistic_check, logistic_grid
from rmt.verification.report import judge


def rejected(check):
    return {row.formula for row in judge(check(0), 0.001).rows if row.verdict == "differs"}


def test_the_grid_passes():
    for check in logistic_grid(80):
        assert not rejected(check)


def test_a_state_evolution_with_half_the_penalty_is_rejected():
    def halved(formula):
        return lambda ratio, s, lam, **options: formula(ratio, s, lam / 2, **options)

    faults = halved(rmt.logistic_state_evolution), halved(rmt.logistic_state_path)
    check = logistic_check(0.2, 2, 0.05, 40, *faults)
    assert rejected(check) == {"logistic state evolution", "message passing"}
