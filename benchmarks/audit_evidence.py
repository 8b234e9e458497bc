"""Prints verification/audit.md: the recommended interval's coverage, and DoubleML's beside it.

Each argument is NAME=FILE, a further real matrix of covariates as a .npy file.
"""

import timing  # noqa: F401  # isort: skip

import json
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np
from peers import HERE, peer_python
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from rmt._common.output import as_markdown
from rmt.estimators import DirectPrior
from rmt.estimators.ridge.prior import TreatmentModel, direct_quantiles
from rmt.estimators.ridge.rotation import rotate

ROWS, REPS, PEER_REPS = 200, 1000, 100


def planted(X, omega, rng):
    """γ = 0, unit noise, and two signals of unit variance."""
    phi, b = rng.standard_normal((2, X.shape[1])) / np.sqrt(X.shape[1])
    noise = rng.standard_normal((2, len(X)))
    return X, X @ phi + noise[0], X @ (omega * phi + b) + noise[1]


def scores(estimate, low, high):
    covers, rmse = np.mean((low <= 0) & (high >= 0)), np.sqrt(np.mean(estimate**2))
    return {
        "coverage": round(covers, 3),
        "RMSE": round(rmse, 3),
        "width": round(np.mean(high - low), 3),
    }


def coverage_row(name, draw_covariates, omega, rng):
    found = []
    for _ in range(REPS):
        X, treatment, outcome = planted(draw_covariates(), omega, rng)
        data = rotate(X, treatment, outcome).data
        model = TreatmentModel.of(data)
        known = replace(model, eta=np.array([X.shape[1] / len(X)]), weights=np.ones(1))
        found.append([direct_quantiles(data, prior)[0] for prior in (model, known)])
    (low, median, high), known = np.moveaxis(found, 0, -1)
    ratio = np.mean(high - low) / np.mean(known[2] - known[0])
    return (
        {"covariates": name, "ω": omega}
        | scores(median, low, high)
        | {"width over known η": round(ratio, 2)}
    )


def peer_rows(ratio, omega, rng):
    shape = ROWS, int(ratio * ROWS)
    draws = [planted(rng.standard_normal(shape), omega, rng) for _ in range(PEER_REPS)]
    fits = [DirectPrior().fit(X, y, treatment=a) for X, a, y in draws]
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *map(np.array, zip(*draws, strict=True)))
        printed = subprocess.check_output(
            [peer_python("doubleml"), HERE / "double_ml.py", file.name]
        )
    results = {
        "rmtcalc": [(f.effect_, *f.interval_) for f in fits],
        "DoubleML": json.loads(printed),
    }
    row = {"r": ratio, "ω": omega}
    for name, values in results.items():
        row |= {f"{name} {key}": value for key, value in scores(*np.transpose(values)).items()}
    return row


def main():
    rng = np.random.default_rng(0)
    real = {"breast cancer": load_breast_cancer().data, "digits": load_digits().data[:100]}
    real |= {name: np.load(path) for name, path in (item.split("=") for item in sys.argv[1:])}
    table = [
        coverage_row(
            f"normal, r = {r}", lambda r=r: rng.standard_normal((ROWS, int(r * ROWS))), omega, rng
        )
        for r in (0.25, 1, 2, 5)
        for omega in (-2, 0, 2)
    ]
    for name, X in real.items():
        X = scale(X[:, np.ptp(X, axis=0) > 0])
        label = f"{name}, {X.shape[0]} × {X.shape[1]}"
        table += [coverage_row(label, lambda X=X: X, omega, rng) for omega in (-2, 0, 2)]
    peers = [peer_rows(ratio, omega, rng) for ratio in (0.25, 1, 2) for omega in (-2, 0, 2)]
    print(
        f"# The audit's recommended interval\n\nWritten by `benchmarks/audit_evidence.py`. Effects "
        f"are planted with unit noise and signals of unit variance. Normal covariates have {ROWS} "
        f"rows. Each row has {REPS} replicates, so a coverage has a standard error of 0.007.\n\n"
        f"{as_markdown(table)}\n## Beside DoubleML\n\nIts partially linear model, with five folds "
        f"and `RidgeCV` over 19 penalties, on the same {PEER_REPS} data sets a row. A "
        "coverage near 0.95 has a standard error of 0.022. The data follow our own model; "
        f"DoubleML's guarantees need P/N → 0.\n\n{as_markdown(peers)}",
        end="",
    )


if __name__ == "__main__":
    main()
