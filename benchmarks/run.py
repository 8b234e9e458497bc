"""Runs every benchmark, and writes results.md and docs/speed.md.

With arguments, it renews only those scripts.
"""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
RESULTS, PAGE = HERE / "results.md", HERE.parent / "docs" / "speed.md"
TITLES = {
    "startup": "Start-up",
    "bias": "Bias",
    "risk": "Error and coverage",
    "density": "General densities",
    "closed_forms": "Marchenko–Pastur and Tracy–Widom",
    "symbolic": "Exact algebra",
    "formula": "Printed formulas",
    "experiments": "Limits of experiments",
    "derived_formulas": "Formulas of experiments",
    "simulation": "Simulation",
    "table1": "Table 1",
    "workers": "Workers",
    "audit": "The audit",
    "spectra_from_data": "Factors and covariances",
    "aipw": "Cross-fit AIPW",
    "gaussian_process": "Gaussian processes",
    "spike_slab": "Spike-and-slab",
    "priors": "Induced priors",
    "sweep": "Every function and command",
}
# The manual shows the rows of each script that start with one of these.
HEADLINES = {
    "startup": ["`rmtcalc bias"],
    "bias": ["`naive_bias`, 10,000 penalties, 1000 eigenvalues, AR", "Marchenko–Pastur transform"],
    "density": ["1000 points, H = (1, 3, 10), r = 0.5"],
    "closed_forms": ["Marchenko–Pastur pdf", "Marchenko–Pastur cdf", "Tracy–Widom cdf, β = 1"],
    "symbolic": [""],
    "experiments": ["`naive`", "`dml`"],
    "derived_formulas": [""],
    "simulation": ["A replicate, N = 500, P = 1000, 20 penalties, Σ = I"],
    "audit": ["`audit`"],
    "aipw": ["`fit_aipw`, 10,000 × 700, lam = 0"],
    "gaussian_process": ["`fit_gp`, 500 × 20, nonlinear"],
    "spectra_from_data": [""],
}
METHOD = """\
A row times both sides in one run, on one thread, and keeps the fastest repeat. Our time includes
building the law or tracing the experiment. The ratio is the baseline's time over ours, so a goal
below 1 is a cap on our cost.
"""
RESULTS_HEAD = f"""# Every benchmark

`make speed` writes this page, in about a quarter of an hour. One script runs alone as
`python benchmarks/NAME.py`. Each peer package gets an environment of its own under `.venv-peers`.
auto-fpt is timed if `AUTO_FPT` holds the path of a clone.

{METHOD}One Marchenko–Pastur value against `norm.cdf` is timed with its law built.
"""
PAGE_HEAD = f"""# Speed

{METHOD}
`make speed` writes this page and [every other row](../benchmarks/results.md).
"""
COLUMNS = "| Work | rmtcalc | Baseline | Its time | Ratio | Goal |\n|---|---|---|---|---|---|\n"
SWEEP = """\
Inputs are fresh random draws at the least size, a usual one, and ten times that. Growth is the last
time over the usual one, and misses if it is twice the job's own. MB is the peak at the largest
size: what a call allocates, or a command's whole process. A peer is timed at the usual size, after
size 1 where there is one, and the goal is 2×, or 1× for a ridge fit at one penalty.

"""


def machine():
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "sympy"))
    processor = models[0] if models else platform.machine()
    return f"{os.cpu_count()} cores of {processor}; Python {platform.python_version()}, {libraries}"


def measured(name):
    rows = subprocess.check_output([sys.executable, HERE / f"{name}.py"], encoding="utf-8")
    print(rows, flush=True)
    return (SWEEP if name == "sweep" else COLUMNS) + rows


def headlines(tables):
    for name, starts in HEADLINES.items():
        rows = tables.get(name, "").splitlines(keepends=True)[2:]
        yield from (row for row in rows if row.startswith(tuple(f"| {start}" for start in starts)))


if __name__ == "__main__":
    new = {name: measured(name) for name in sys.argv[1:] or TITLES}
    pattern = r"`(\w+)\.py`\n\n(.*?\n)(?=\n## |\Z)"
    tables = dict(re.findall(pattern, RESULTS.read_text("utf-8"), re.S)) | new
    sections = [f"## {TITLES[k]}: `{k}.py`\n\n{tables[k]}" for k in TITLES if k in tables]
    hardware = f"The machine: {machine()}.\n"
    RESULTS.write_text("\n".join([RESULTS_HEAD, hardware, *sections]), "utf-8")
    PAGE.write_text("\n".join([PAGE_HEAD, hardware, COLUMNS + "".join(headlines(tables))]), "utf-8")
