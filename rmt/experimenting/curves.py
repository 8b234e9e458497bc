"""An experiment's values over its points, and the names that rows and plots give them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rmt._common.checks import Floats, floats
from rmt.experimenting.literal import literal
from rmt.simulation.engines.user_function import UserFunction
from rmt.theory.tracing.values import Identity, Matrix

if TYPE_CHECKING:
    from rmt.verification.ensembles import Ensemble


@dataclass(frozen=True)
class Curves:
    """The derived `limits` and the user's `claims`, as `flat` gives them. Either may be empty."""

    experiment: Any
    function: UserFunction
    limits: dict[Any, Floats]
    claims: dict[Any, Floats] = field(default_factory=dict)
    simulated_at: str = ""

    def setting(self, index: int) -> str:
        return ", ".join(filter(None, [label(self.function, index), self.simulated_at]))


@dataclass(frozen=True)
class Spectra:
    ensembles: dict[str, "Ensemble"]
    seed: int


def curves_of(experiment: Any) -> Curves:
    return Curves(experiment, literal(experiment._arguments), flat(experiment.limit()))


def returns_matrix(experiment: Any) -> bool:
    results = experiment._arguments.traces[0][1].results
    return any(isinstance(value, Matrix | Identity) for value in results.values())


def flat(values: Any) -> dict[Any, Floats]:
    """An array over the points for each key of a dict, or else under None."""
    by_key = values if isinstance(values, dict) else {None: values}
    return {key: floats("a limit", value).ravel() for key, value in by_key.items()}


def label(function: UserFunction, index: int, but: str | None = None) -> str:
    point = function.points[index]
    return ", ".join(f"{name}={point[name]:.10g}" for name in function.varying if name != but)


def row_name(key: Any, quantity: str) -> str:
    return quantity if key is None else f"{key}: {quantity}"
