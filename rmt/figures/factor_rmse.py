"""Figure 6: each method's RMSE against the covariates' noise."""

from matplotlib.figure import Figure

from rmt._common.colours import GREEN
from rmt._common.output import Table
from rmt.figures.bias_curve import COLOURS
from rmt.figures.selection import column, where

_LINES = {
    "": ("Naive", "o--", COLOURS["naive"]),
    "plug-in": (r"Direct, plug-in $\hat\phi$", "s-", COLOURS["zprior"]),
    "true φ": (r"Direct, true $\phi$", "^:", GREEN),
}


def draw_factor_rmse(table: Table) -> Figure:
    figure = Figure(figsize=(5.5, 3.8))
    axes = figure.subplots()
    for variant, (label, style, colour) in _LINES.items():
        rows = where(table, variant=variant)
        noise_sd, rmse, error = (column(rows, k) for k in ("noise_sd", "rmse", "standard_error"))
        axes.errorbar(noise_sd, rmse, 2 * error, fmt=style, color=colour, label=label, ms=4)
    axes.set(
        title=f"$L$ = {table[0]['factors']},  $N$ = $P$ = {table[0]['n']}",
        xlabel=r"Noise in the covariates, $\sigma_x$",
        ylabel=r"RMSE of $\hat\gamma$",
    )
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside lower center", ncols=len(_LINES))
    return figure
