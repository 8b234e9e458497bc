"""The error of `estimate_population` and `shrink_covariance`, beside QuEST and nonlinshrink.

QuEST (R's nlshrink 1.0.1) is not run: its figures were recorded on these same seeded matrices.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from peers import peer_python
from scipy.special import ndtri

import rmt

P, RECORDED_REPS, REPS = 100, 10, 100
RANKS = (np.arange(P) + 0.5) / P
# QuEST's error at N = 200 and 50, then its PRIAL at both.
RECORDED = {
    "All 1": (np.ones(P), (0.042, 0.124), (100.0, 99.9)),
    "1, 3, 10": (np.repeat([1.0, 3, 10], [20, 40, 40]), (0.147, 0.330), (98.2, 98.9)),
    "Even on 1 to 10": (1 + 9 * RANKS, (0.105, 0.230), (98.8, 99.2)),
    "Spikes 5, 10, 30": (np.append(np.ones(97), [5, 10, 30]), (0.244, 0.394), (76.1, 89.2)),
    "AR(0.7)": (rmt.ar1(0.7, P)[::-1], (0.192, 0.365), (83.0, 95.1)),
    "Power law 1": (rmt.power_law(1, P)[::-1], (0.249, 0.536), (52.2, 71.9)),
}
FURTHER = {
    "1, 2, 6, 20": np.repeat([1.0, 2, 6, 20], [45, 30, 15, 10]),
    "U-shaped on 1 to 8": 4.5 - 3.5 * np.cos(np.pi * RANKS),
    "Eight spikes on a slope": np.append(0.5 + RANKS[:92], np.geomspace(4, 60, 8)),
}
# Written after the method was frozen, each with its two N.
HELD_OUT = {
    "Log-normal": (np.exp(0.8 * ndtri(RANKS)), (500, 25)),
    "Moving average, 1 + 0.9 cos": (1 - 0.9 * np.cos(np.pi * RANKS), (1000, 50)),
    "1, 5, 8": (np.repeat([1.0, 5, 8], [70, 22, 8]), (1000, 40)),
    "Two slopes": (np.append(1 + RANKS[:60], 3 + 6 * RANKS[60:]), (300, 20)),
    "Spikes 3, 7, 8, 19, 24, 70": (np.append(np.ones(94), [3, 7, 8, 19, 24, 70]), (1000, 150)),
    "A market and four sectors": (np.append(0.3 + RANKS[:95], [4, 4.5, 6, 6.5, 35]), (500, 20)),
    "Spikes 12, 15, 40 on AR(0.4)": (np.append(rmt.ar1(0.4, 97)[::-1], [12, 15, 40]), (700, 60)),
}
PEER = """import sys, numpy as np, nonlinshrink
np.save(sys.argv[1], [nonlinshrink.shrink_cov(X) for X in np.load(sys.argv[1])])"""


def nonlinshrink(tables):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "tables.npy", tables)
        subprocess.run([peer_python("nonlinshrink", "numpy"), "-c", PEER, path], check=True)
        return np.load(path)


def measure(name, population, n, index, quest_error=np.nan, quest_prial=np.nan):
    """Print a row, and return our error and our loss above the oracle's as shares of QuEST's."""
    reps = REPS if np.isnan(quest_error) else RECORDED_REPS
    draws = [np.random.default_rng([rep, P, n, index]) for rep in range(reps)]
    tables = [draw.normal(size=(n + 1, P)) * np.sqrt(population) for draw in draws]
    errors, losses = [], []
    for X, theirs in zip(tables, nonlinshrink(tables), strict=True):
        x, U = np.linalg.eigh(sample := np.cov(X.T))
        found = rmt.estimate_population(rmt.Empirical(x, n))
        values = np.repeat(found.points, found.weights.astype(int))
        errors.append(np.sqrt(np.mean((np.array([values, x]) - population) ** 2, axis=1)))
        oracle = U * (population @ U**2) @ U.T
        estimates = sample, rmt.shrink_covariance(X), theirs
        losses.append([((each - np.diag(population)) ** 2).sum() for each in estimates])
        losses[-1] -= ((oracle - np.diag(population)) ** 2).sum()
    errors, losses = np.array(errors) / population.mean(), np.array(losses)
    error, unshrunk = errors.mean(axis=0)
    _, ours, peer = 100 * (1 - losses.mean(axis=0) / losses[:, 0].mean())
    spread = np.std([errors[:, 0], 100 * (losses[:, 1] - losses[:, 2]) / losses[:, 0].mean()], 1)
    spread /= np.sqrt(reps - 1)
    row = (
        f"| {name} | {n} | {error:.3f} ± {spread[0]:.3f} | {quest_error:.3f} | {unshrunk:.3f} "
        f"| {ours:.1f} | {quest_prial:.1f} | {peer:.1f} ± {spread[1]:.1f} |"
    )
    print(row.replace("nan", ""), flush=True)
    return error / quest_error, (100 - ours) / (100 - quest_prial or np.nan)


if __name__ == "__main__":
    print("| Spectrum | N | Error | QuEST | Sample | PRIAL | QuEST | nonlinshrink |")
    print("|---" * 8 + "|")
    shares = np.log(
        [
            measure(name, population, n, index, error, prial)
            for index, (name, (population, errors, prials)) in enumerate(RECORDED.items())
            for n, error, prial in zip((200, 50), errors, prials, strict=True)
        ]
    )
    for index, (name, population) in enumerate(FURTHER.items(), len(RECORDED)):
        for n in (1000, 20):
            measure(name, population, n, index)
    for index, (name, (population, sizes)) in enumerate(HELD_OUT.items(), len(RECORDED | FURTHER)):
        for n in sizes:
            measure(name, population, n, index)
    print(f"\nError over QuEST's, geometric mean: {np.exp(shares[:, 0].mean()):.2f}")
    print(f"Loss over QuEST's, without the first spectrum: {np.exp(shares[2:, 1].mean()):.2f}")
