"""What every output of a report must say, and the two that go into a paper."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

import rmt
from rmt._common.output import as_csv, as_json
from rmt.auditing.report import Bias, Report
from rmt.simulation import draw_data

OUTPUTS = {
    "text": str,
    "repr": repr,
    "page": lambda report: re.sub("(?s).*<body>|<[^>]*>", "", report.html()),
    "notebook": lambda report: re.sub("<[^>]*>", "", report._repr_html_()),
    "latex": Report.latex,
    "csv": lambda report: as_csv(report.estimate_rows()).partition("\n")[2],
    "json": lambda report: as_json(report.to_dict()),
}
CONTRAST = "Intervention against Usual care"


@pytest.fixture(scope="module")
def report():
    data = draw_data(rmt.MarchenkoPastur(0.05), n=200, eta=0.5, gamma=777)
    report = rmt.audit(data.X, data.treatment, data.outcome, lam=1)
    return replace(report, contrast=CONTRAST, source="trial.csv", version="9.8.7")


def withheld(report):
    reason = "Column leak copies the treatment."
    return replace(report, verdict="none", recommended=None, reason=reason, conclusion=reason)


def unfitted(report):
    return replace(withheld(report), estimates={}, biases={}, signal=None, _predictions=None)


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    "change", [lambda r: replace(r, verdict="conditional"), withheld, unfitted]
)
def test_every_output_starts_with_the_verdict_and_names_the_contrast(report, change, output):
    report = change(report)
    text = words(OUTPUTS[output](report))
    assert report.verdict in text[:30]
    assert CONTRAST in text
    assert report.reason in text
    assert output == "repr" or ("trial.csv" in text and "9.8.7" in text)


@pytest.mark.parametrize("output", ["text", "repr", "notebook", "latex"])
def test_no_estimate_is_shown_under_none(report, output):
    assert re.search(r"77[67]\.\d", OUTPUTS[output](report))
    assert not re.search(r"77[67]\.\d", OUTPUTS[output](withheld(report)))


def test_the_frame_holds_the_estimates_and_marks_the_recommended_one(report):
    frame = replace(report, biases={"naive": Bias(2.0, 1.0, 4.0)}).to_frame()
    assert isinstance(frame, pd.DataFrame)
    assert list(frame.estimator) == list(report.estimates)
    assert list(frame.high) == [found.high for found in report.estimates.values()]
    assert frame.estimate[frame.recommended].item() == report.recommended.estimate
    naive = frame.set_index("estimator").loc["naive"]
    assert (naive.bias, naive.bias_low, naive.bias_high) == (2, 1, 4)
    assert not withheld(report).to_frame().recommended.any()
    assert unfitted(report).to_frame().estimate.isna().tolist() == [True]


@pytest.mark.parametrize("output", ["text", "notebook", "latex"])
def test_both_ridges_are_shown_with_their_bias(report, output):
    text = words(OUTPUTS[output](report)).lower()
    assert "fully penalised ridge" in text
    assert text.count("has a bias of") == 2


def test_a_doubted_model_predicts_nothing_in_the_terminal(report):
    assert "Across penalties" in str(report)
    assert "Across penalties" not in str(replace(report, verdict="conditional"))


def test_json_keys_are_attributes(report):
    for key, value in json.loads(as_json(report.to_dict())).items():
        assert isinstance(value, dict | list) or getattr(report, key) == value


@pytest.mark.parametrize("output", ["text", "notebook", "latex"])
def test_the_level_and_the_design_are_stated(report, output):
    names = [f"snp{j}" for j in range(50_000)]
    design = {"cluster": "school", "clusters": 31, "weights": "pweight", "control_names": ["age"]}
    design |= {"fixed_effects": {"state": 50}, "labels": {"age": "Age in years"}}
    report = replace(report, level=0.975, covariate_names=names, covariates=50_000, **design)
    text = words(OUTPUTS[output](report)).replace("\\%", "%")
    for fact in ("97.5% interval", "school (31 clusters)", "pweight", "state (50 levels)"):
        assert fact in text
    assert "age (Age in years)" in text
    assert re.search(r"Covariates \(50,000\): snp0, snp1, .*, and 49,9\d\d more", text)
    assert len(text) < 10_000


def test_latex_keeps_names_as_text(report):
    source = replace(report, treatment=r"\input{x}_%", outcome="cafe\u0301 β 治").latex()
    assert r"\textbackslash{}input\{x\}\_\% on caf\'{e} $\beta$ [U+6CBB]" in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_with_any_name(report, tmp_path):
    codes = [*range(0x530), *range(0x1E00, 0x2200), 0x6CBB, 0xDCFF, 0xFB01, 0x1F600]
    names = ["".join(map(chr, codes[j : j + 200])) for j in range(0, len(codes), 200)]
    tiny = {name: replace(found, se=1e-12, low=-3e-12) for name, found in report.estimates.items()}
    reports = [
        report,
        unfitted(report),
        replace(report, estimates=tiny, recommended=tiny["direct"]),
        *(replace(report, treatment=name, contrast=name, source=name) for name in names),
    ]
    body = "\\clearpage\n".join(each.latex() for each in reports)
    document = f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}"
    (tmp_path / "t.tex").write_text(document, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "t.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
