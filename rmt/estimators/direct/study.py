"""The checked arrays of one study."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, floats
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.direct.controls import Codes
from rmt.estimators.inputs import checked_data, checked_matrix


class Study(NamedTuple):
    """Each field has an entry for each row. An outcome that was not given is zero."""

    X: Floats
    treatment: Floats
    outcome: Floats
    weights: Floats | None
    controls: Floats | None
    cluster: Codes | None
    fixed_effects: list[Codes]

    @classmethod
    def checked(
        cls,
        X: RealArray,
        treatment: RealArray,
        outcome: RealArray | None,
        weights: RealArray | None,
        controls: RealArray | None,
        cluster: ArrayLike | None,
        fixed_effects: Any,
    ) -> "Study":
        X = floats("X", X)
        has_controls = controls is not None or fixed_effects is not None
        n = len(X if has_controls and X.shape[1:] == (0,) else checked_matrix(X))
        if weights is not None:
            weights = checked_data("weights", weights, 1, n)
            if weights.min() < 0 or not weights.any():
                raise InputError("weights must be zero or positive, and not all zero")
        if controls is not None:
            controls = floats("controls", controls)
            if controls.shape == (n, 0):
                controls = None
            else:
                controls = checked_data("controls", controls, controls.ndim, n).reshape(n, -1)
        return cls(
            X,
            checked_data("treatment", treatment, 1, n),
            np.zeros(n) if outcome is None else checked_data("outcome", outcome, 1, n),
            weights,
            controls,
            None if cluster is None else label_codes("cluster", cluster, n),
            [label_codes("fixed_effects", labels, n) for labels in _columns(fixed_effects)],
        )

    def at(self, rows: np.ndarray) -> "Study":
        if len(rows) == len(self.X):
            return self
        arrays: Any = [None if part is None else part[rows] for part in self[:5]]
        cluster = None if self.cluster is None else renumbered(self.cluster[rows])
        return Study._make([*arrays, cluster, [renumbered(v[rows]) for v in self.fixed_effects]])

    def block(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        """Of X with the numeric controls after it."""
        p = self.X.shape[1]
        X, is_control = self.X if len(rows) == len(self.X) else self.X[rows], columns >= p
        if self.controls is None:
            return X[:, columns]
        block = np.empty((len(rows), len(columns)))
        block[:, is_control] = self.controls[rows[:, None], columns[is_control] - p]
        block[:, ~is_control] = X.take(columns[~is_control], axis=1)
        return block

    def beside_covariates(self) -> Floats:
        """Every other column, from the treatment and the outcome on."""
        return np.column_stack([part for part in (*self[1:6], *self[6]) if part is not None])


def renumbered(labels: np.ndarray) -> Codes:
    return np.unique(labels, return_inverse=True)[1]


def label_codes(name: str, labels: ArrayLike, rows: int) -> Codes:
    values = np.asarray(labels)
    if values.shape != (rows,):
        raise InputError(f"{name} needs a label for each of {rows} rows, not shape {values.shape}")
    try:
        if not (np.ma.is_masked(labels) or (values != values).any()):
            return renumbered(values)
    except TypeError:
        pass
    raise InputError(f"{name} has a missing label, or labels of different kinds")


def _columns(given: Any) -> Iterable[Any]:
    """One vector of labels, a matrix or frame with a column for each effect, or a dict of them."""
    if given is None or isinstance(given, Mapping):
        return (given or {}).values()
    if hasattr(given, "columns"):
        return [given[name] for name in given.columns]
    labels = np.asanyarray(given)
    return labels.T if labels.ndim == 2 else [labels]
