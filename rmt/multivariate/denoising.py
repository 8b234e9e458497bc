"""The low-rank signal of a matrix: whiten its noise, shrink its singular values, and go back."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rmt._common.checks import Floats, shown, whole_number
from rmt.errors import InputError
from rmt.multivariate.equalising import equalised, standardised
from rmt.multivariate.matrix import DataMatrix, checked_matrix
from rmt.multivariate.signal_fit import SignalFit
from rmt.multivariate.whitening import Whitener, floored, pooled_variances

_MAX_ROUNDS = 8
# The whiteners have settled once they move by less.
_SETTLED = 0.02
# Of the smaller side. Noise that passes for components makes at least this many.
_MANY = 0.04
# An eigenvalue this many times the next is not one of those.
_CLEAR = 20
# The cost, for each singular value, of calling all of a fit's components noise.
_HANDICAP = 5


def denoise(X: Any, rank: int | None = None) -> Any:
    """The low-rank signal in X = column means + signal + noise.

    The noise is whitened, where the data show that it is unequal or correlated between neighbouring
    rows or columns. Each singular value s then becomes −2D(s)/D′(s), which minimises the squared
    error in the limit. D is the D-transform of the other singular values (Nadakuditi's OptShrink).
    A doubtful component is weighted by the chance that it is signal.

    Parameters
    ----------
    X : array, or pandas or polars frame
        N rows of P numbers, with no missing value and no constant column.
    rank : int, optional
        How many components to keep, if you know. Otherwise the likely ranks are averaged.

    Returns
    -------
    array or frame
        N × P, with the labels and the column means of X. Pure noise gives the means alone.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rng = np.random.default_rng(0)
    >>> signal = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 100))
    >>> X = signal + rng.normal(size=(200, 100))
    >>> [round(float(np.mean((Y - signal) ** 2)), 2) for Y in (X, rmt.denoise(X))]
    [0.99, 0.04]
    """
    data = checked_matrix(X, least_columns=2)
    side = min(data.rows, data.columns)
    if rank is not None and (rank := whole_number("rank", rank, 0)) >= side:
        raise InputError(
            f"rank must be below {side}, to leave some noise to measure, not {shown(rank)}"
        )
    distinct, copies = _distinct_columns(data)
    signal = _signal(distinct, rank) if distinct.columns > 1 else distinct.centred
    return data.like_rows(signal[:, copies] + data.means)


def _distinct_columns(data: DataMatrix) -> tuple[DataMatrix, Any]:
    """Without repeated columns, and the index that puts them back."""
    if len(np.unique(data.means)) == data.columns:
        return data, slice(None)
    places: dict[bytes, int] = {}
    copies = [places.setdefault(column.tobytes(), len(places)) for column in data.centred.T]
    first = np.unique(copies, return_index=True)[1]
    centred, means, squares = data.centred[:, first], data.means[first], data.squares[first]
    return replace(data, centred=centred, means=means, squares=squares, names=None), copies


def _signal(data: DataMatrix, rank: int | None) -> Floats:
    """Under the model of the noise that has the most evidence, of those that a few starts reach."""
    centred = data.centred
    rows, columns = (Whitener(np.ones(size)) for size in centred.shape)
    plain = fit = SignalFit.of(centred, rows, columns, rank)
    start = plain.whiteners() if not plain.is_exact and plain.is_spread.all() else None
    # Columns in very different units look like components, or like no noise at all.
    if start is None or np.ptp(start[1].variances):
        fit = SignalFit.of(centred, *_first_whiteners(data), rank)
        if fit.is_exact:
            return centred
        start = fit.whiteners()
    fit = _settled(centred, fit, start, rank)
    if not plain.is_exact:
        fit = _best(plain, fit)
    is_many = rank is None and fit.rank >= _MANY * len(fit.squares)
    if is_many and fit.squares[fit.rank - 1] < _CLEAR * fit.squares[fit.rank]:
        fit = _best(fit, *_with_fewer_components(centred, fit))
    return fit.signal()


def _with_fewer_components(centred: Floats, fit: SignalFit) -> Iterator[SignalFit]:
    """Correlated noise can pass for components. So take what follows a wide gap for noise."""
    gaps = -np.diff(np.log(fit.squares[: fit.rank]))
    spans = gaps, gaps[: (fit.rank + 1) // 2]
    for most in {int(np.argmax(span)) + 1 if len(span) else 0 for span in spans}:
        if (other := _settled(centred, fit, fit.whiteners(most), None, most)) is not fit:
            yield _settled(centred, other, other.whiteners(), None)


def _settled(
    centred: Floats,
    fit: SignalFit,
    whiteners: tuple[Whitener, Whitener],
    rank: int | None,
    most: int | None = None,
) -> SignalFit:
    """Refits the components and the noise in turn, while the evidence grows."""
    first = best = fit
    for attempt in range(_MAX_ROUNDS):
        rows, columns = whiteners
        if rows.distance(fit.rows) + columns.distance(fit.columns) < _SETTLED:
            break
        last, fit = fit.cost, SignalFit.of(centred, rows, columns, rank)
        if fit.is_exact or (attempt and fit.cost > last - 1):
            break
        best, whiteners = _best(first, best, fit), fit.whiteners(most)
    return best


def _best(first: SignalFit, *others: SignalFit) -> SignalFit:
    """Dropping signal costs more than keeping noise, so `first` has the benefit of the doubt."""
    energies, size = first.squares[: first.rank], len(first.squares)

    def handicapped(fit: SignalFit) -> tuple[int, float]:
        dropped = energies[fit.rank :].sum() / energies.sum() if first.rank else 0
        # A fit that has lost dimensions to rounding has explained less of the data.
        return -len(fit.squares), fit.cost + _HANDICAP * size * np.sqrt(dropped)

    return min([first, *others], key=handicapped)


def _first_whiteners(data: DataMatrix) -> tuple[Whitener, Whitener]:
    """Of the rows and the columns, with no rank assumed (Landa and Kluger's equaliser)."""
    Z = equalised(*standardised(data))
    rows, columns = floored(Z.row_weights**-2), Z.column_weights**-2
    return (
        Whitener(pooled_variances(rows, len(columns))),
        Whitener(pooled_variances(columns, len(rows))),
    )
