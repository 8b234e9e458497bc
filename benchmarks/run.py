"""Runs every benchmark, and writes docs/speed.md. With arguments, it renews only those scripts."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "speed.md"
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
    "aipw": "Cross-fit AIPW",
    "gaussian_process": "Gaussian processes",
    "spike_slab": "Spike-and-slab",
    "priors": "Induced priors",
    "sweep": "Every function and command",
}
METHOD = """# Speed

`make speed` writes this page, in about ten minutes. One script runs alone as
`python benchmarks/NAME.py`. Each peer package gets an environment of its own under `.venv-peers`.

A row times both sides in one run, on one thread, and keeps the fastest repeat. Our time includes
building the law, except for one Marchenko–Pastur value against `norm.cdf`. The ratio is the
baseline's time over ours, so a goal below 1 is a cap on our cost.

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


if __name__ == "__main__":
    kept = dict(re.findall(r"`(\w+)\.py`\n\n(.*?\n)(?=\n## |\Z)", PAGE.read_text("utf-8"), re.S))
    tables = kept | {name: measured(name) for name in sys.argv[1:] or TITLES}
    sections = [f"## {TITLES[name]}: `{name}.py`\n\n{tables[name]}" for name in TITLES]
    PAGE.write_text("\n".join([f"{METHOD}The machine: {machine()}.\n", *sections]), "utf-8")
