"""A random-matrix calculator for the bias of ridge-adjusted treatment effects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rmt.errors import AccuracyError, InputError, RmtError, WorkerError

if TYPE_CHECKING:
    from rmt.audit.analysis import audit as audit
    from rmt.prediction import best_penalty as best_penalty
    from rmt.prediction import risk as risk
    from rmt.simulation import draw_selection_bias as draw_selection_bias
    from rmt.simulation import simulate as simulate
    from rmt.theory import *  # noqa: F403
    from rmt.verification import verify as verify
    from rmt.verification.studies import reproduce as reproduce

# A layer loads on first use, so that a formula does not pay for the simulation's imports.
_LAYERS = {
    "theory": [
        "Discrete",
        "Empirical",
        "GramLaw",
        "LatentFactor",
        "Law",
        "MarchenkoPastur",
        "SampleCovariance",
        "SelectionBiasPrior",
        "TracyWidom",
        "Wachter",
        "Wigner",
        "aipw_variance",
        "ar1",
        "best_aipw_penalty",
        "companion",
        "compress",
        "equicorrelated",
        "estimate_population",
        "estimation_risk",
        "free_product",
        "free_sum",
        "gp_selection_bound",
        "gp_selection_variance",
        "information_plus_noise",
        "inverse",
        "kernel_selection_variance",
        "largest_eigenvalue",
        "likelihood_limit",
        "logistic_state_evolution",
        "logistic_state_path",
        "mixture",
        "mle_boundary",
        "mobius",
        "naive_bias",
        "power_law",
        "prediction_risk",
        "scale",
        "selection_bias",
        "selection_bias_factors",
        "selection_bias_limit",
        "shift",
        "sparse_selection",
        "square",
        "zprior_bias",
    ],
    "prediction": ["best_penalty", "risk"],
    "simulation": ["draw_selection_bias", "simulate"],
    "verification": ["verify"],
    "verification.studies": ["reproduce"],
}
_HOMES = {name: layer for layer, names in _LAYERS.items() for name in names}

__all__ = ["AccuracyError", "InputError", "RmtError", "WorkerError", "audit"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "audit":
        return import_module("rmt.audit")
    if name not in _HOMES:
        raise AttributeError(f"module 'rmt' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rmt.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
