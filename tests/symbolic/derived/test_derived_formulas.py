import inspect
import shutil
import subprocess
import time

import pytest
import sympy
from scipy.optimize import fsolve

import rmt
from rmt import Experiment, Profile, experiments
from rmt.symbolic.derived import confirming
from rmt.symbolic.derived.quotients import number
from rmt.symbolic.derived.shortening import Shortener
from tests.reference_experiments import REFERENCES, H

SIZES = {"N": 1, "P": 2}
LAM, ETA, V, R = sympy.symbols("lambda eta v r", positive=True)
PROFILES = {"s": H, "t": Profile("P", [4, 1, 0.5]), "d": Profile("P", [1, 2, 0.5])}
PROFILES |= {"signal": Profile("P", [0, 1, 2]), "noise": Profile("N", [0.2, 1.8])}
NUMBERS = {"lam": 0.7, "eta": 0.4, "omega": -1.3, "gamma": 2, "s": 1.7, "t": 0.6, "d": 1.2}
NUMBERS |= {"signal": 0.8, "noise": 1.4}


def sample(xp, rng, N, P, s):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    return X.T @ X / N


def resolvent(xp, rng, N, P, lam, s=1):
    return xp.trace(xp.linalg.inv(sample(xp, rng, N, P, s) + lam * xp.eye(P))) / P


def log_determinant(xp, rng, N, P, lam, s):
    return xp.linalg.slogdet(sample(xp, rng, N, P, s) + lam * xp.eye(P))[1] / P


def two_covariances(xp, rng, N, P, M, lam, s, t):
    total = sample(xp, rng, N, P, s) + sample(xp, rng, M, P, t)
    return xp.trace(xp.linalg.inv(total + lam * xp.eye(P))) / P


def two_penalties(xp, rng, N, P, lam, mu, s):
    S = sample(xp, rng, N, P, s)
    return xp.trace(xp.linalg.solve(S + lam * xp.eye(P), xp.linalg.inv(S + mu * xp.eye(P)))) / P


def weighted(xp, rng, N, P, lam, s, w):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    return xp.trace(xp.linalg.inv(X.T @ (w[:, None] * X) / N + lam * xp.eye(P))) / P


def plug_in(xp, rng, N, P, lam, s):
    return resolvent(xp, rng, N, P, resolvent(xp, rng, N, P, lam, s), s)


def wigner(xp, rng, N, z):
    G = rng.standard_normal((N, N))
    return xp.trace(xp.linalg.inv((G + G.T) / xp.sqrt(2 * N) - z * xp.eye(N))) / N


def entrywise(xp, rng, N, P, lam, s):
    shrunk = xp.where(s > 2, xp.exp(-s), xp.sqrt(s + lam))
    return xp.sqrt(resolvent(xp, rng, N, P, lam, shrunk)) + xp.mean(xp.log(s))


def both_forms(xp, rng, N, P, lam, s):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    primal = xp.linalg.inv(X.T @ X + N * lam * xp.eye(P))
    return xp.trace(primal) + xp.trace(xp.linalg.inv(X @ X.T / N + lam * xp.eye(N))) / N


def noisy_features(xp, rng, N, P, M, lam, beta, zeta):
    X, W = rng.standard_normal((P, N)), rng.standard_normal((M, P))
    F = xp.sqrt(zeta / P) * W @ X + xp.sqrt(beta) * rng.standard_normal((M, N))
    R = xp.linalg.inv(F.T @ F / M + lam * xp.eye(N))
    return {"trace": xp.trace(R) / N, "weighted": xp.trace(X.T @ X @ R) / (N * P)}


THREE = {"N": 2, "P": 1, "M": 3}
OTHERS = {
    "noisy features": Experiment(noisy_features, THREE, lam=0.7, beta=1.3, zeta=2),
    "tiny penalty": Experiment(resolvent, SIZES, lam=1e-6, s=H),
    "slogdet": Experiment(log_determinant, SIZES, lam=0.3, s=H),
    "slogdet, isotropic": Experiment(log_determinant, SIZES, lam=0.3, s=2),
    "sum": Experiment(two_covariances, THREE, lam=0.3, s=H, t=PROFILES["t"]),
    "sum, isotropic": Experiment(two_covariances, THREE, lam=0.3, s=2, t=3),
    "two penalties": Experiment(two_penalties, SIZES, lam=0.3, mu=2, s=H),
    "equal penalties": Experiment(two_penalties, SIZES, lam=2, mu=2, s=H),
    "weighted": Experiment(weighted, SIZES, lam=0.3, s=H, w=Profile("N", [1, 5], [2, 1])),
    "plug-in": Experiment(plug_in, SIZES, lam=0.3, s=H),
    "above the bulk": Experiment(wigner, {"N": 1}, z=3),
    "below the bulk": Experiment(wigner, {"N": 1}, z=-3),
    "negative penalty": Experiment(resolvent, {"N": 1, "P": 0.1}, lam=-0.2, s=H),
    "no penalty": Experiment(resolvent, {"N": 1, "P": 0.5}, lam=0, s=H),
    "entrywise": Experiment(entrywise, SIZES, lam=0.3, s=H),
    "long profile": Experiment(resolvent, SIZES, lam=0.3, s=Profile("P", range(1, 200))),
    "least squares": Experiment(experiments.ridgeless_risk, {"N": 4, "P": 1}, s=H),
}


def gallery(name, values):
    function = getattr(experiments, name)
    used = {k: v for k, v in values.items() if k in inspect.signature(function).parameters}
    return Experiment(function, experiments.SIZES[name], **used)


def called(formula):
    scope = {}
    exec(formula.python(), scope)
    values = {x.name.replace("lambda", "lam"): value for x, value in formula.values.items()}
    function = scope[formula.name]
    return function(*(values[name] for name in inspect.signature(function).parameters))


def check(formulas, expected):
    pairs = [(formulas, expected)]
    if isinstance(formulas, dict):
        pairs = [(formulas[key], expected[key]) for key in expected]
    for formula, value in pairs:
        assert called(formula) == pytest.approx(value, rel=1e-8, abs=1e-12)
        for equation in formula.equations.values():
            assert abs((equation.lhs - equation.rhs).xreplace(formula.values)) < 1e-8
        assert all(condition.xreplace(formula.values) for condition in formula.assumptions)


@pytest.mark.parametrize("name", REFERENCES)
def test_references(name):
    function, sizes, parameters, limit, sd = REFERENCES[name]
    experiment = Experiment(function, sizes, **parameters)
    check(formula := experiment.formula(), limit)
    assert len(formula.unknowns) == 1
    # The folds' standard deviations take seconds, by the same steps as the Z-prior's.
    if "folds" not in name:
        check(experiment.formula("sd"), sd)


@pytest.mark.parametrize("values", [NUMBERS, NUMBERS | PROFILES], ids=["numbers", "profiles"])
@pytest.mark.parametrize("name", sorted(experiments.SIZES.keys() - {"separable_covariance"}))
def test_gallery(name, values):
    experiment = gallery(name, values)
    check(experiment.formula(), experiment.limit())


@pytest.mark.parametrize("name", OTHERS)
def test_other_experiments(name):
    check(OTHERS[name].formula(), OTHERS[name].limit())


@pytest.mark.parametrize("name", ["naive", "dml", "gcv", "random_features"])
@pytest.mark.parametrize("values", [NUMBERS, NUMBERS | PROFILES], ids=["numbers", "profiles"])
def test_a_formula_holds_away_from_the_given_values(name, values):
    """From a point where many things coincide, with the equations solved afresh."""
    ones = {k: v if isinstance(v, Profile) else 1 for k, v in values.items()}
    formula, elsewhere = gallery(name, ones).formula(), gallery(name, values)
    limit = elsewhere.limit()
    if isinstance(limit, dict):
        formula, limit = formula["gcv"], limit["gcv"]
    at = {x: values.get(x.name.replace("lambda", "lam"), v) for x, v in formula.values.items()}
    unknowns = list(formula.equations)
    given = {x: value for x, value in at.items() if x not in unknowns}
    residuals = [(eq.lhs - eq.rhs).xreplace(given) for eq in formula.equations.values()]
    solve = sympy.lambdify([unknowns], residuals)
    roots = fsolve(solve, [at[x] for x in unknowns], xtol=1e-12)
    value = formula.expression.xreplace(given | dict(zip(unknowns, roots, strict=True)))
    assert float(value) == pytest.approx(limit, rel=1e-8)


def test_the_naive_experiment_prints_as_theorem_1():
    function, sizes, parameters, *_ = REFERENCES["naive"]
    formula = Experiment(function, sizes, **parameters | {"s": Profile("P")}).formula()
    assert "limit = (1 - λ*v)/(1 - v*(λ - η))" in formula.text()
    assert "q_1 = r*∫(s*v/(s*v + 1), dH(s))\nwhere λ*v + q_1 = 1" in formula.text()
    assert formula.symbols[V] == "the only positive root of its equation"
    assert formula.values == {}


@pytest.mark.parametrize(("s", "population"), [(H, [1, 3, 10]), (2.5, [2.5])])
def test_primal_and_dual_share_the_companion_transform(s, population):
    formula = Experiment(both_forms, SIZES, lam=0.3, s=s).formula()
    assert list(formula.unknowns) == [V]
    v = rmt.SampleCovariance(2, population).companion().stieltjes(-0.3)
    assert formula.values[V] == pytest.approx(v, rel=1e-10)


def test_folds_share_one_unknown():
    assert [len(gallery("dml", v).formula().unknowns) for v in (NUMBERS, PROFILES)] == [1, 1]


def test_linear_equations_are_solved_and_branches_are_conditions():
    def risk(P):
        return Experiment(experiments.ridgeless_risk, {"N": 1, "P": P}).formula()

    under, over = risk(0.5), risk(2)
    assert not under.unknowns
    assert not over.unknowns
    ones = {x: 1 for x in over.symbols if x != R}
    assert sympy.cancel(under.expression.xreplace(ones) - R / (1 - R)) == 0
    assert sympy.cancel(over.expression.xreplace(ones) - (1 - 1 / R) - 1 / (R - 1)) == 0
    for formula, inside, outside in ((under, 0.5, 2), (over, 2, 0.5)):
        (condition,) = formula.conditions
        assert (condition.subs(R, inside), condition.subs(R, outside)) == (True, False)


def test_no_root_is_called_the_only_one_unless_it_is():
    formula = OTHERS["negative penalty"].formula()
    assert "physical root" in formula.symbols[V]


def test_symbols_as_parameters():
    formula = Experiment(resolvent, {"N": 1, "P": R}, lam=LAM).formula()
    at = {R: 2, LAM: 0.3, sympy.Symbol("s", positive=True): 1}
    expected = rmt.MarchenkoPastur(2).stieltjes(-0.3)
    assert float(formula.explicit().subs(at)) == pytest.approx(expected)


def test_sd_is_scaled_by_the_first_size():
    experiment = Experiment(experiments.least_squares, {"N": 4, "P": 1})
    check(experiment.formula("sd"), experiment.sd(n=1 / 4))


def test_names_that_the_formula_would_use():
    def clash(xp, rng, N, P, v, r, q_1, m_1):
        return {"a b": r * q_1 * m_1 * resolvent(xp, rng, N, P, v, 1)}

    experiment = Experiment(clash, SIZES, v=0.3, r=5, q_1=7, m_1=11)
    check(formulas := experiment.formula(), experiment.limit())
    assert len({x.name for x in formulas["a b"].symbols}) == 6


def test_refusals():
    with pytest.raises(rmt.InputError, match='"limit" or "sd"'):
        OTHERS["sum"].formula("variance")
    with pytest.raises(rmt.InputError, match="different branches"):
        Experiment(experiments.ridgeless_risk, {"N": 1, "P": [0.5, 2]}).formula()
    with pytest.raises(rmt.InputError, match="inverse does not exist"):
        Experiment(resolvent, SIZES, lam=0).formula()

    def long(xp, rng, N, x):
        return sum(xp.exp(k * x) / (k + x) for k in range(1, 1300))

    start = time.process_time()
    with pytest.raises(rmt.InputError, match=r"test_derived_formulas.py, line \d+.*too long"):
        Experiment(long, {"N": 1}, x=-0.1).formula()
    assert time.process_time() - start < 5


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_formulas_fit_an_a4_page(tmp_path):
    chosen = [Experiment(f, sizes, **given) for f, sizes, given, *_ in REFERENCES.values()]
    formulas = [chosen[0].formula("sd"), chosen[-2].formula("sd")]
    chosen += [OTHERS[name] for name in ("slogdet", "sum", "weighted", "entrywise")]
    chosen += [gallery("debiased", NUMBERS), gallery("generalised_ridge", PROFILES)]
    body = "\n".join(formula.latex() for formula in [*(e.formula() for e in chosen), *formulas])
    preamble = r"\documentclass[a4paper]{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "f.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "f.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert [line for line in run.stdout.splitlines() if "Overfull" in line] == []


def test_a_formula_that_misses_the_certified_limit_is_never_returned(monkeypatch):
    exact = Experiment(resolvent, SIZES, lam=LAM, s=H)
    right = Shortener.shortest
    monkeypatch.setattr(Shortener, "shortest", lambda *given: right(*given) * number(2))
    for given in ({"s": H}, {"s": Profile("P", None)}, {"lam": LAM}):
        with pytest.raises(rmt.InputError, match="no formula was found"):
            Experiment(resolvent, SIZES, **{"lam": 1} | given).formula()
    assert float(exact.limit().subs(LAM, 1)) == pytest.approx(exact.replace(lam=1).limit())


@pytest.mark.parametrize("s", [1.7, H])
@pytest.mark.parametrize("lam", [1e-6, 1e6])
def test_a_formula_that_cancels_in_floats_is_confirmed_in_more_digits(monkeypatch, lam, s):
    monkeypatch.setattr(confirming, "isclose", lambda a, b, rel_tol: False)
    for function in (experiments.zprior, log_determinant):
        assert Experiment(function, SIZES, lam=lam, s=s).formula().unknowns


def test_words_are_upright_in_latex():
    latex = Experiment(experiments.ridge_risk, SIZES).formula().latex()
    assert r"\text{signal}" in latex
    assert r"\text{limit}" in latex
    assert r"\lambda" in latex
