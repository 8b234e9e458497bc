import shutil
import subprocess

import pytest
import sympy

import rmt
from rmt.symbolic import bias_formula, bias_series, law_formula, psi_formula
from rmt.verification.report import Comparison, judge

ODD = sympy.Symbol(r"\input{x}%$<b>é", positive=True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    names = [ODD, *sympy.symbols("τ s_1 a_b_c x1", positive=True)]
    formulas = [
        *(bias_formula("zprior", form=form) for form in ("v", "explicit", "m")),
        bias_formula("naive", rmt.SampleCovariance(2, names)),
        bias_formula("zprior", lam_treatment=3),
        psi_formula(6, 8, form="m"),
        bias_series("zprior", limit="lam=0", regime="above"),
        bias_series("naive", rmt.LatentFactor(2, names[1], n=10), limit="noise_sd=0"),
        *map(law_formula, ("polynomial", "moments", "cumulants", "r-transform", "s-transform")),
    ]
    body = "\n".join(formula.latex() for formula in formulas)
    preamble = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "f.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "f.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]


def test_a_name_stays_text():
    formula = bias_formula("naive", eta=ODD)
    shown = formula._repr_latex_()
    assert shown.startswith("$$")
    assert not any(markup in shown[2:-2] for markup in (r"\input", "%", "$", "<b>"))
    with pytest.raises(rmt.InputError, match="Python argument"):
        formula.python()


def test_reports_and_simulations_render_as_html():
    html = judge([Comparison("<i>", "<script>", 1.0, 1.0)], 0.01)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<i>" not in html
    fits = rmt.simulate(rmt.MarchenkoPastur(2), n=20, lam=[1, 2], eta=1, reps=5)
    for shown in (fits, fits["naive"]):
        assert f"<td>{fits['naive'].bias[1]:.6g}</td>" in shown._repr_html_()
