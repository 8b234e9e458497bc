"""The figures by name. Each is a study, which computes a table, and its drawing."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from rmt._common.checks import one_of
from rmt._common.output import Table, as_csv
from rmt._common.plotting import render
from rmt.experimenting.alignment_study import bias_by_alignment
from rmt.figures import aipw_experiments as aipw
from rmt.figures.alignment import draw_bias_by_alignment
from rmt.figures.dependence_graphs import draw_dependence_graphs
from rmt.figures.factor_rmse import draw_factor_rmse
from rmt.figures.gp_comparisons import draw_kernel_comparison, draw_manifold_curves
from rmt.figures.identity_bias import draw_estimated_penalties, draw_simulated_bias
from rmt.figures.latent_factor import draw_latent_factor
from rmt.figures.prior_draws import draw_bart_prior
from rmt.verification.studies import aipw_curves
from rmt.verification.studies.bart_prior import bart_prior_draws
from rmt.verification.studies.dependence_graphs import dependence_edges
from rmt.verification.studies.factor_rmse import factor_rmse
from rmt.verification.studies.gp_curves import kernel_comparison, manifold_curves
from rmt.verification.studies.identity_bias import estimated_penalties, simulated_bias
from rmt.verification.studies.latent_factor import latent_factor_curves


@dataclass(frozen=True)
class PaperFigure:
    study: Callable[..., Table]
    draw: Callable[[Table], Figure]
    # A figure that takes minutes is drawn only when it is asked for.
    is_slow: bool = False

    @property
    def settings(self) -> list[str]:
        return list(inspect.signature(self.study).parameters)


FIGURES = {
    "1": PaperFigure(estimated_penalties, draw_estimated_penalties),
    "2": PaperFigure(bart_prior_draws, draw_bart_prior),
    "3": PaperFigure(dependence_edges, draw_dependence_graphs),
    "4": PaperFigure(kernel_comparison, draw_kernel_comparison, True),
    "5": PaperFigure(latent_factor_curves, draw_latent_factor),
    "6": PaperFigure(factor_rmse, draw_factor_rmse),
    "7": PaperFigure(manifold_curves, draw_manifold_curves, True),
    "s1": PaperFigure(simulated_bias, draw_simulated_bias),
    "alignment": PaperFigure(bias_by_alignment, draw_bias_by_alignment),
    "aipw-histogram": PaperFigure(aipw_curves.error_histogram, aipw.draw_error_histogram, True),
    "aipw-variance": PaperFigure(aipw_curves.variance_by_kappa, aipw.draw_variance_by_kappa, True),
    "aipw-splits": PaperFigure(aipw_curves.split_variances, aipw.draw_split_variances, True),
    "aipw-penalty": PaperFigure(
        aipw_curves.variance_by_penalty, aipw.draw_variance_by_penalty, True
    ),
}


def figure_files(name: str, **settings: Any) -> dict[str, bytes]:
    """The PNG, PDF and CSV of one figure, by file name."""
    figure = FIGURES[one_of("figure", name, FIGURES)]
    table = figure.study(**settings)
    png, pdf = render(lambda: figure.draw(table), [".png", ".pdf"])
    return dict(zip(file_names(name), (png, pdf, as_csv(table).encode()), strict=True))


def file_names(name: str) -> list[str]:
    stem = f"figure{name}" if name[-1].isdigit() else name
    return [f"{stem}.png", f"{stem}.pdf", f"{stem}.csv"]
