"""A random-matrix calculator for the bias of ridge-adjusted treatment effects."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rmt.errors import AccuracyError as AccuracyError
from rmt.errors import InputError as InputError
from rmt.errors import RmtError as RmtError
from rmt.errors import WorkerError as WorkerError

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
# Every other public name is the theory's.
_LAYERS = {
    "prediction": ["best_penalty", "risk"],
    "simulation": ["draw_selection_bias", "simulate"],
    "verification": ["verify"],
    "verification.studies": ["reproduce"],
}
_PACKAGES = ("audit", "estimators", "simulation", "symbolic", "theory", "verification")
_HOMES = {name: layer for layer, names in _LAYERS.items() for name in names}


def _public_names() -> list[str]:
    errors = ["AccuracyError", "InputError", "RmtError", "WorkerError"]
    return sorted([*errors, "audit", *_HOMES, *import_module("rmt.theory").__all__])


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return _public_names()
    if name in _PACKAGES:
        return import_module(f"rmt.{name}")
    if name not in _HOMES and name not in import_module("rmt.theory").__all__:
        raise AttributeError(f"module 'rmt' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"rmt.{_HOMES.get(name, 'theory')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return _public_names()
