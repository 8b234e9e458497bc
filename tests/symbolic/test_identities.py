from rmt import GramLaw, naive_bias, zprior_bias
from rmt.symbolic import check_identities
from rmt.verification.checks.identities import identities
from rmt.verification.report import judge


def test_every_identity_holds():
    report = judge(identities(0), 0.001)
    assert report.passed
    assert [row.tolerance for row in report.rows] == [0] * 10


def test_every_identity_rejects_a_wrong_formula():
    def naive(law, lam, eta, omega):
        return naive_bias(law, lam, 1 / eta, omega)

    def zprior(law, lam, eta, omega):
        return zprior_bias(law, lam, eta, omega) + omega / 10**30

    def psi(law, j, k, lam):
        return GramLaw.psi(law, j, k, lam) * (2 if (j, k) == (1, 0) else 1)

    def failures(**planted):
        return [i for i, identity in enumerate(check_identities(**planted)) if not identity.holds]

    assert failures(naive=naive, zprior=zprior) == [2, 3, 4, 5, 6, 7, 8]
    assert failures(psi=psi) == [0, 1, 2, 4, 6, 9]
