"""What mypy says of a user's calls."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PREAMBLE = """\
from fractions import Fraction
from typing import assert_type
import mpmath, numpy as np, sympy
from numpy.typing import NDArray
import rmt
law = rmt.MarchenkoPastur(2)
"""
RIGHT = [
    "assert_type(rmt.naive_bias(law, 1, 0.4), float)",
    "assert_type(rmt.zprior_bias(law, np.float32(1), 0.4, lam_treatment=2), float)",
    "assert_type(rmt.naive_bias(law, [0.1, 1], 0.4), NDArray[np.float64])",
    "assert_type(rmt.prediction_risk(law, 1, np.ones(3)), NDArray[np.float64])",
    "assert_type(rmt.mle_boundary(gamma=1), float)",
    "rmt.naive_bias(law, mpmath.mpf(1), 0.4).ae(0.78)",
    "rmt.naive_bias(law, sympy.Symbol('lam'), Fraction(2, 5)).simplify()",
    "rmt.risk(law, 'zprior', n=500, lam=[0.4, 1], eta=0.4, method='formula').coverage",
    "rmt.aipw_variance(0.07, 1, noise=(1, [1, 2])).total",
    "rmt.MarchenkoPastur(ratio=sympy.Symbol('r'))",
]
WRONG = {
    "rmt.niave_bias(law, 1, 1)": "attr-defined",
    "rmt.risk(law, 'zpiror', n=500, lam=1, eta=1)": "arg-type",
    "rmt.risk(law, 'zprior', n=500, lam=1, eta=1).covrage": "attr-defined",
    "rmt.risk(law, 'zprior', n=500, lam=1, eta=1, omgea=1)": "call-arg",
    "rmt.gp_selection_bound(10, form='shrap')": "arg-type",
    "rmt.naive_bias(law, '1', 1)": "arg-type",
    "rmt.naive_bias(law, ['1'], 1)": "list-item",
    "rmt.naive_bias(law, 1, 1).upper()": "attr-defined",
    "rmt.MarchenkoPastur(ratio='two')": "arg-type",
}


def test_mypy_accepts_right_calls_and_rejects_slips(tmp_path):
    lines = [*PREAMBLE.splitlines(), *RIGHT, *WRONG]
    (program := tmp_path / "calls.py").write_text("\n".join(lines), "utf-8")
    # From the root, it shares the cache of the project's own mypy runs.
    run = subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True)
    errors = re.findall(r"calls\.py:(\d+): error: .*\[([a-z-]+)\]", run.stdout.decode("latin-1"))
    assert {(lines[int(number) - 1], code) for number, code in errors} == set(WRONG.items()), run
