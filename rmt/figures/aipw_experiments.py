"""The experiments on Sur's slides."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmt._common.colours import BLUE, GREEN, ORANGE, PINK
from rmt._common.output import Table
from rmt.figures.bias_curve import PENALTY_LABEL
from rmt.figures.selection import column, distinct, where

_KAPPA_LABEL = r"$\kappa = p/n$"
_COVARIANCES = {
    "within_pair": ("Same evaluation fold", BLUE),
    "same_outcome": ("Same outcome fold", ORANGE),
    "same_propensity": ("Same propensity fold", GREEN),
    "cyclic": ("No role in common", PINK),
}


def draw_error_histogram(table: Table) -> Figure:
    figure, first = Figure(figsize=(6, 4)), table[0]
    axes, edges = figure.subplots(), np.append(first["left"], column(table, "right"))
    label = f"Simulated, variance {first['simulated']:.3g}"
    axes.stairs(column(table, "density"), edges, fill=True, color="0.8", label=label)
    x = np.linspace(edges[0], edges[-1], 600)
    for name, colour, dash in (("classical", BLUE, "--"), ("corrected", ORANGE, "-")):
        density = np.exp(-(x**2) / (2 * first[name])) / np.sqrt(2 * np.pi * first[name])
        axes.plot(x, density, dash, color=colour, label=f"{name.title()}, {first[name]:.3g}")
    axes.set(xlabel=r"$\sqrt{n}\,(\hat\tau - \tau)$", ylabel="Density")
    axes.set_title(f"$p$ = {first['p']:,},  $n$ = {first['n']:,}")
    axes.legend()
    return figure


def draw_variance_by_kappa(table: Table) -> Figure:
    kinds, figure = distinct(table, "covariates"), Figure(figsize=(9, 3.6))
    panels = figure.subplots(1, len(kinds), sharey=True)
    for axes, kind in zip(panels, kinds, strict=True):
        panel = where(table, covariates=kind)
        for lam, colour in zip(distinct(panel, "lam"), (ORANGE, GREEN), strict=True):
            label = rf"Ridge, $\lambda$ = {lam:g}" if lam else "MLE"
            _compare(axes, where(panel, lam=lam, quantity="f"), "kappa", colour, label)
        _classical(axes, where(panel, lam=0), "kappa")
        axes.set(title=f"{kind.title()} covariates", xlabel=_KAPPA_LABEL)
    panels[0].set_ylabel("$f$")
    panels[0].legend()
    figure.suptitle(_setting(table), fontsize="medium")
    return figure


def draw_split_variances(table: Table) -> Figure:
    figure = Figure(figsize=(8.5, 3.8))
    left, right = figure.subplots(1, 2)
    _compare(left, where(table, quantity="single"), "kappa", GREEN, "One split")
    _compare(left, where(table, quantity="f"), "kappa", ORANGE, "Cross-fit")
    _classical(left, table, "kappa")
    left.set(
        xlabel=_KAPPA_LABEL, ylabel="Variance, over $(\\sigma_0^2 + \\sigma_1^2)/n$", yscale="log"
    )
    right.axhline(0, color="0.4", linewidth=0.6)
    for name, (label, colour) in _COVARIANCES.items():
        _compare(right, where(table, quantity=name), "kappa", colour, label)
    right.set(xlabel=_KAPPA_LABEL, ylabel="Covariance of two splits")
    left.legend()
    right.legend()
    figure.suptitle(_setting(table), fontsize="medium")
    return figure


def draw_variance_by_penalty(table: Table) -> Figure:
    figure = Figure(figsize=(6, 4))
    axes = figure.subplots()
    _compare(axes, where(table, quantity="f"), "lam", ORANGE, "Cross-fit")
    _classical(axes, table, "lam")
    for kind, dash, label in (
        ("best", ":", "Least variance"),
        ("leave-one-out", "-.", "Leave-one-out choice"),
    ):
        axes.axvline(where(table, kind=kind)[0]["lam"], color="0.3", ls=dash, lw=1, label=label)
    axes.set(xscale="log", xlabel=PENALTY_LABEL, ylabel="$f$")
    axes.set_title(rf"$\kappa$ = {table[0]['kappa']:g},  {_setting(table)}")
    axes.legend()
    return figure


def _compare(axes: Axes, table: Table, along: str, colour: str, label: str) -> None:
    limit, points = where(table, kind="limit"), where(table, kind="simulated")
    axes.plot(column(limit, along), column(limit, "value"), color=colour, label=label)
    x, y, error = (column(points, name) for name in (along, "value", "standard_error"))
    axes.errorbar(x, y, 2 * error, fmt="o", color=colour, markersize=3.5, linewidth=1)


def _classical(axes: Axes, table: Table, along: str) -> None:
    rows = where(table, quantity="classical")
    axes.plot(column(rows, along), column(rows, "value"), "--", color=BLUE, label="Classical")


def _setting(table: Table) -> str:
    return rf"$\gamma$ = {table[0]['gamma']:g};  lines: the limit;  points: $n$ = {table[0]['n']:,}"
