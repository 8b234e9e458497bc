import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import rmt
from rmt.auditing.render.page import page
from rmt.auditing.render.plots import plots
from rmt.auditing.render.sections import sections
from rmt.auditing.render.spelling import printable
from rmt.auditing.render.text import WIDTH, as_text
from rmt.multivariate.matrix import checked_matrix

NAME = '<b>R&D</b> "$\\frac{$" café'


@pytest.fixture(scope="module")
def data():
    generator = np.random.default_rng(0)
    X = generator.standard_normal((200, 80))
    signal = X @ generator.standard_normal(80) / 9
    treatment = signal + generator.standard_normal(200)
    return X, treatment, treatment + signal + generator.standard_normal(200)


@pytest.fixture(scope="module")
def report(data):
    return rmt.audit(*data, lam=1, reps=3)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def unwrapped(report):
    return " ".join(as_text(report).split())


def numbers(report, label):
    line = next(line for line in as_text(report).splitlines() if line.startswith(f"  {label}"))
    return [float(n.replace(",", "")) for n in re.findall(r"-?\d[\d,.]*(?:e[-+]\d+)?", line)]


def test_the_text_leads_with_the_verdict_and_fits_a_terminal(report):
    text = as_text(report)
    headings = re.findall(r"^(.+)\n-+$", text, re.MULTILINE)
    assert text.startswith("Verdict: report\n")
    assert headings[1] == f"Effect of {report.treatment} on {report.outcome}"
    assert {"Simulation", "Notes", "Assumptions"} < set(headings)
    assert max(map(len, text.splitlines())) <= WIDTH
    for sentence in [report.conclusion, *report.notes, *report.assumptions]:
        assert sentence in unwrapped(report)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e6])
def test_the_estimates_keep_their_digits_in_any_units(data, unit):
    report = rmt.audit(data[0], data[1], data[2] * unit + 1000 * unit * data[1], lam=1)
    found = report.recommended
    expected = [found.estimate, found.se, found.low, found.high]
    assert numbers(report, "recommended")[:4] == pytest.approx(expected, abs=found.se / 20)


def test_the_compact_table_holds_the_reports_curves(report):
    naive, zprior = (row for row in report.by_omega if row["omega"] == report.by_omega[0]["omega"])
    first = next(s for s in sections(report, in_full=True) if s.topic == "omega").table[0]
    assert float(first["naive bias"]) == pytest.approx(naive["bias"], abs=0.006)
    assert float(first["Z-prior bias"]) == pytest.approx(zprior["bias"], abs=0.006)
    assert first["Z-prior coverage"] == f"{zprior['coverage']:.0%}"


def test_without_an_outcome_only_the_design_is_shown(data):
    text = unwrapped(rmt.audit(*data[:2]))
    assert text.startswith("Verdict: ")
    assert "at ω = 1:" in text
    assert not re.search("Effect of|Simulation|None|nan", text)


def test_a_bulk_that_does_not_fit_is_said_and_not_drawn(report):
    assert "agree with white noise" in unwrapped(report)
    rng, values = np.random.default_rng(0), np.geomspace(1e-9, 20, 80)
    left, right = (np.linalg.qr(rng.normal(size=(n, 80)))[0] for n in (200, 80))
    matrix = checked_matrix(left * (199 * values) ** 0.5 @ right)
    shape = {"eigenvalues": values, "rows": 199, "covariates": (matrix, None)}
    smooth = replace(report, _predictions=replace(report._predictions, **shape))
    assert "do not look like a few factors" in unwrapped(smooth)
    assert "Tracy–Widom test" not in unwrapped(smooth)
    (draw,) = plots(smooth, "spectrum").values()
    places, heights = draw().axes[0].lines[1].get_data()
    sample = smooth.spectrum.empirical.eigenvalues[::-1]
    fitted = np.interp(np.arange(1, 81), places[::-1], np.log(heights[::-1]))
    assert np.median(abs(fitted - np.log(sample))) < 0.3


def test_dropped_columns_are_listed_and_control_characters_spelled_out(report):
    dropped = {"two\nlines\x1b[0m": "constant"} | {f"x{j}": "constant" for j in range(30)}
    text = unwrapped(replace(report, dropped_columns=dropped))
    assert r"Dropped 31 columns: two\nlines\x1b[0m (constant)" in text
    assert "21 more" in text


def test_the_plots_show_the_reports_numbers(report):
    (draw,) = plots(report, "estimates").values()
    interval = draw().axes[0].lines[0].get_xdata()
    assert list(interval) == [report.recommended.low, report.recommended.high]
    for draw, quantity in zip(plots(report, "lam").values(), ("bias", "coverage"), strict=True):
        naive = [[r["lam"], r[quantity]] for r in report.by_penalty if r["estimator"] == "naive"]
        assert draw().axes[0].lines[0].get_xydata().tolist() == naive


def test_the_page_stands_alone_and_keeps_names_as_text(report):
    report = replace(report, treatment=NAME, conclusion=NAME, notes=[NAME + "\udcff"])
    parsed = Page(page(report).encode().decode())
    assert not {tag for tag, _ in parsed.tags} & {"b", "script", "link", "a"}
    assert not re.search(r"url\(|@import", parsed.text)
    for section in sections(report, in_full=True):
        cells = [cell for row in section.table for cell in row.values()]
        for text in [*section.paragraphs, *section.items, *cells]:
            assert printable(text) in parsed.text
    images = [attributes for tag, attributes in parsed.tags if tag == "img"]
    assert len({image["alt"] for image in images}) == 7
    for image in images:
        kind, content = image["src"].split(",")
        assert kind == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(base64.b64decode(content)).tag.endswith("svg")


def test_a_few_covariates_on_many_rows_have_no_spectrum_section():
    values = np.random.default_rng(0).standard_normal((2000, 11))
    report = rmt.audit(values[:, 2:], values[:, 0], values[:, 1])
    assert "spectrum" not in [section.topic for section in sections(report, in_full=True)]
    assert report.spectrum.rank == 9


def test_a_notebook_gets_text_without_plots_or_styles(report):
    report = replace(report, treatment=NAME, contrast=NAME, covariate_names=[NAME], notes=[NAME])
    parsed = Page(report._repr_html_())
    assert not {tag for tag, _ in parsed.tags} & {"b", "script", "style", "img", "link"}
    assert parsed.text.strip().startswith("Verdict: report")
    assert parsed.text.count(NAME) >= 4
    assert "mathjax_ignore" in parsed.tags[0][1]["class"]
