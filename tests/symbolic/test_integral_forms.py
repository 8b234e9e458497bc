"""The forms in named integrals, against the float path, and on the page."""

import inspect
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest
import sympy

import rmt
from rmt import symbolic
from rmt.symbolic import Family, Formula, NamedLaw, bias_formula, psi_formula, sd_formula
from rmt.symbolic.notation import LAM, RATIO

POINTS, WEIGHTS = np.array([0, 1, 3, 10]), np.array([1, 2, 4, 1]) / 8
S1, S2 = sympy.symbols("s1 s2", positive=True)
MODEL = {"gamma": 0.5, "eta_outcome": 2, "treatment_noise": 3, "outcome_noise": 0.25}


def sd(estimator, law, lam):
    return rmt.risk(law, estimator, 1000, lam, 0.7, -2, method="formula", **MODEL).sd


CASES = {
    "naive": (partial(bias_formula, "naive"), partial(rmt.naive_bias, eta=0.7, omega=-2)),
    "zprior": (partial(bias_formula, "zprior"), partial(rmt.zprior_bias, eta=0.7, omega=-2)),
    "transform": (symbolic.transform_formula, lambda law, lam: law.stieltjes(-lam)),
    **{
        kind: (partial(symbolic.risk_formula, kind), partial(risk, eta=0.7))
        for kind, risk in [("prediction", rmt.prediction_risk), ("estimation", rmt.estimation_risk)]
    },
    **{
        f"psi{j}{k}": (partial(psi_formula, j, k), lambda law, lam, j=j, k=k: law.psi(j, k, lam))
        for j, k in [(1, 3), (2, 0), (3, 2), (2, 5), (7, 7)]
    },
    **{
        f"{name} sd": (partial(sd_formula, name, **MODEL), partial(sd, name))
        for name in ("naive", "zprior", "debiased", "oracle", "debiased_oracle")
    },
}


def called(formula, values):
    scope = {}
    exec(formula.python(), scope)
    function = scope[formula.name]
    return function(**{name: values[name] for name in inspect.signature(function).parameters})


def point(law, lam):
    v = law.companion().psi(1, 0, lam)
    return {"r": law.ratio, "lam": lam, "lambda": lam, "eta": 0.7, "omega": -2, "N": 1000, "v": v}


@pytest.mark.parametrize("name", CASES)
def test_against_the_float_path(name):
    build, expected = CASES[name]
    formula = build(rmt.SampleCovariance(RATIO, POINTS, WEIGHTS))
    for ratio, lam in [(0.4, 1e-4), (2.5, 1e-4), (2.5, 1e5), (0.4, 1e5), (1.3, 0.9)]:
        law = rmt.SampleCovariance(ratio, POINTS, WEIGHTS)
        at = point(law, lam)
        assert called(formula, at) == pytest.approx(expected(law, lam), rel=1e-8, abs=0)
    if not name.endswith("sd") or "oracle" in name:
        value = formula.explicit().xreplace(
            {x: sympy.Float(at[x.name], 50) for x in formula.symbols}
        )
        assert float(value) == pytest.approx(expected(law, lam), rel=1e-10)

    abstract, v = build(form="H"), at["v"]
    for symbol in abstract.integrals:
        family, j, *k = symbol.name.split("_")
        u = POINTS if family == "kappa" else POINTS * v / (1 + POINTS * v)
        at[symbol.name] = ratio * WEIGHTS @ (u ** int(j) * (1 - u) ** int(k[0] if k else 0))
    assert called(abstract, at) == pytest.approx(expected(law, lam), rel=1e-8)


@pytest.mark.parametrize("name", ["zprior", "transform", "psi20", "estimation", "naive sd"])
def test_a_companion(name):
    build, expected = CASES[name]
    law = rmt.MarchenkoPastur(0.5, 3)
    formula = build(law.companion(), form="integrals")
    at = point(law, 2)
    assert called(formula, at) == pytest.approx(expected(law.companion(), 2), rel=1e-10)


@pytest.mark.parametrize(("lam", "mu"), [(1, 3), (2, 2), (1e-4, 1e4), (1e4, 1e-4), (1e-4, 2e-4)])
@pytest.mark.parametrize("ratio", [0.4, 2.5])
def test_two_penalties(ratio, lam, mu):
    law = rmt.SampleCovariance(ratio, POINTS, WEIGHTS)
    formula = bias_formula("zprior", law, lam=lam, lam_treatment=mu)
    at = point(law, lam) | {"v_t": law.companion().psi(1, 0, mu)}
    assert called(formula, at) == pytest.approx(
        rmt.zprior_bias(law, lam, 0.7, -2, mu), rel=1e-8, abs=0
    )


def test_a_standard_deviation_written_out():
    formula = sd_formula(
        "zprior", rmt.MarchenkoPastur(2), n=1000, lam=1, eta=0.7, omega=-2, **MODEL
    )
    value = formula.expression.xreplace({v: root.n(30) for v, root in formula.roots.items()})
    assert float(value) == pytest.approx(sd("zprior", rmt.MarchenkoPastur(2), 1), rel=1e-10)


@pytest.mark.parametrize("z", [-5, 5, 0.3 + 1j, -0.3 - 1j])
def test_the_transform_of_another_law(z):
    formula = symbolic.law_formula("transform", rmt.Wigner(2))
    assert called(formula, {"z": z}) == pytest.approx(rmt.Wigner(2).stieltjes(z), rel=1e-12)


def test_explicit_forms_are_reduced():
    root = sympy.sqrt((LAM + RATIO - 1) ** 2 + 4 * LAM)
    short = ((LAM + RATIO + 1) / root - 1) / (2 * RATIO)
    for ours in (psi_formula(2, 1, form="explicit").expression, psi_formula(2, 1).explicit()):
        assert sympy.count_ops(ours) <= sympy.count_ops(short) + 2
        assert abs((ours - short).subs({LAM: 3, RATIO: 7}).n(30)) < 1e-25


def test_parameters_may_have_the_names_of_terms():
    names = sympy.symbols("s D q_1 k", positive=True)
    formula = bias_formula("zprior", rmt.SampleCovariance(2, names))
    law = rmt.SampleCovariance(2, [1, 2, 3, 4])
    at = point(law, 2) | {x.name: i for i, x in enumerate(names, 1)}
    assert called(formula, at) == pytest.approx(rmt.zprior_bias(law, 2, 0.7, -2), rel=1e-12)


def test_a_formula_of_ones_own():
    x, y, k, a, b, c, first, second = sympy.symbols("x y k a b c P Q")
    p = NamedLaw(first, x, ((1, sympy.S.Half), (a, sympy.S.Half)))
    q = NamedLaw(second, y, moments={1: b, 2: 5})
    power = Family("u", (k,), p.mean(x**k))
    parts = {"families": (power,), "laws": (p, q), "definitions": {c: y + power(2)}}
    formula = Formula(
        "own", "Own", q.mean(c**2), {a: sympy.Eq(power(1), 2), b: sympy.Eq(b, a)}, **parts
    )
    assert called(formula, {"a": 3, "b": 2}) == int(formula.expression.subs({a: 3, b: 2})) == 50
    assert sympy.solve(formula.equations[a]) == [3]
    with pytest.raises(rmt.InputError, match="through itself"):
        Formula("own", "Own", c, definitions={c: c + 1}).text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_formulas_fit_an_a4_page(tmp_path):
    law = rmt.SampleCovariance(RATIO, [S1, S2])
    short = [
        f("zprior", law, form=form) for f in (bias_formula, sd_formula) for form in (None, "H")
    ]
    short.append(bias_formula("zprior", law, lam_treatment=sympy.Symbol("mu", positive=True)))
    assert 4 <= max(formula.latex().count("\n& ") for formula in short) <= 8
    long = [
        sd_formula("zprior"),
        sd_formula("debiased", law, **MODEL),
        bias_formula("zprior", law, form="v"),
        bias_formula("zprior", form="explicit"),
        bias_formula("zprior", form="m"),
        bias_formula("zprior", rmt.SampleCovariance(2, range(1, 31))),
        psi_formula(7, 9, law),
        symbolic.bias_series("zprior", limit="lam=inf", order=3),
        symbolic.law_formula("moments", law, count=6),
    ]
    body = "\n".join(formula.latex() for formula in [*short, *long])
    preamble = r"\documentclass[a4paper]{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "f.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "f.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert [line for line in run.stdout.splitlines() if "Overfull" in line] == []
