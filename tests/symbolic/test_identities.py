from rmt import GramLaw, experiments, naive_bias, zprior_bias
from rmt.symbolic import check_identities
from rmt.symbolic.integral_forms import Integrals
from rmt.verification.checks.identities import identities
from rmt.verification.report import judge


def test_every_identity_holds():
    report = judge(identities(0), 0.001)
    assert report.passed
    assert [row.tolerance for row in report.rows] == [0] * 14


def test_wrong_named_integrals_are_rejected(monkeypatch):
    moment, bias = Integrals._moment, Integrals.two_stage_bias
    monkeypatch.setattr(Integrals, "_moment", lambda self, k: moment(self, k) + int(k == 6))
    monkeypatch.setattr(Integrals, "two_stage_bias", lambda *arguments: 2 * bias(*arguments))
    assert [i for i, identity in enumerate(check_identities()) if not identity.holds] == [9, 11]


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
    assert failures(psi=psi) == [0, 1, 2, 4, 6, 10, 13]


def test_a_wrong_derivation_is_rejected(monkeypatch):
    naive, zprior = experiments.naive, experiments.zprior

    def doubled_penalty(xp, rng, N, P, s, lam=1, eta=1, omega=1):
        return naive(xp, rng, N, P, 2 * lam, eta, omega, s)

    def shifted(xp, rng, N, P, s, lam=1, eta=1, omega=1):
        return zprior(xp, rng, N, P, lam, eta, omega, s) + omega / 10**9

    monkeypatch.setattr(experiments, "naive", doubled_penalty)
    monkeypatch.setattr(experiments, "zprior", shifted)
    assert [i for i, identity in enumerate(check_identities()) if not identity.holds] == [12, 13]
