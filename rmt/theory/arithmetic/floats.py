"""float64 arithmetic, on scalars and on arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt._common.checks import floats_in, require_count, require_unmasked
from rmt._common.domains import LARGEST, SMALLEST, Domain
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Lazy, Number, common_shape

# Elements in a block whose temporaries stay in the processor's cache.
_BLOCK = 40_000
OUT_OF_RANGE = "the result leaves the range of float64; pass an mpmath.mpf"


class FloatArithmetic(Arithmetic):
    kind = Kind.FLOAT
    bits = 53
    most_results = 10**9
    pi = math.pi
    inf = math.inf
    epsilon = 2.0**-52
    sqrt, exp, log, atan2 = np.sqrt, np.exp, np.log, np.arctan2
    clip = staticmethod(np.clip)

    def number(self, value: Any) -> Number:
        try:
            return np.float64(value)
        except OverflowError:
            raise AccuracyError(OUT_OF_RANGE) from None

    def numbers(self, values: Any) -> Any:
        return np.asarray(values, dtype=float)

    def logs(self, values: Number) -> Number:
        return np.log(values)

    def rounded(self, value: Number) -> Number:
        return float(value)

    def staircase(self, positions: Any, masses: Any, x: Number) -> Number:
        if len(masses) == 1:
            return masses[0] * (x >= positions[0])
        return np.append(0, np.cumsum(masses))[np.searchsorted(positions, x, side="right")]

    def argument(self, name: str, value: Any, domain: Domain) -> Number:
        # Checking three numbers as arrays would make one bias slower than scipy's `norm.cdf`.
        is_scalar = type(value) in (float, int)
        if is_scalar and SMALLEST <= abs(value) <= LARGEST and domain.holds(value):
            return np.float64(value)
        require_count(name, value, self.most_results)
        if domain.allows_complex and _is_complex(value):
            require_unmasked(name, value)
            array: Any = np.asarray(value, dtype=complex)
            floats_in(name, np.abs(array), domain)
        else:
            array = floats_in(name, value, domain)
        if domain.is_magnitude:
            _check_magnitudes(name, np.abs(array))
        return array if array.ndim else array[()]

    def run(self, formula: Callable[..., Number], *arguments: Number) -> Number:
        is_array = np.ndarray in map(type, arguments)
        shape = self.result_shape(*arguments) if is_array else ()
        if 0 in shape:
            return np.empty(shape, np.result_type(*arguments))
        # `where` evaluates both branches on arrays, and the unused one may divide by zero.
        with self.working():
            result = formula(*arguments)
        if not is_array:
            result = complex(result) if isinstance(result, complex) else float(result)
        elif np.shape(result) != shape:
            result = np.broadcast_to(result, shape).astype(np.result_type(result, float))
        if np.isnan(result.max() if is_array else result):
            raise AccuracyError(OUT_OF_RANGE)
        return result

    def where(self, condition: Any, then: Lazy, otherwise: Lazy) -> Number:
        if not isinstance(condition, np.ndarray):
            return then() if condition else otherwise()
        count = np.count_nonzero(condition)
        if count == 0:
            return otherwise()
        return then() if count == condition.size else np.where(condition, then(), otherwise())

    def blockwise(self, formula: Callable[..., Number], width: int, *arguments: Number) -> Number:
        """The formula sees scalars, or one-dimensional arrays of one length.

        An argument that is None stays None. If the formula returns a tuple, so does this.
        """
        if np.ndarray not in map(type, arguments):
            return formula(*arguments)
        shape = common_shape(arguments)
        size, step = math.prod(shape), max(_BLOCK // max(width, 1), 32)
        flat = [_flat(argument, shape) for argument in arguments]
        results: list[Any] = []
        for start in range(0, max(size, 1), step):
            block = [None if array is None else array[start : start + step] for array in flat]
            values = formula(*block)
            parts = values if isinstance(values, tuple) else (values,)
            results = results or [np.empty(size, _result_type(part, block)) for part in parts]
            for result, part in zip(results, parts, strict=True):
                result[start : start + step] = part
        shaped = tuple(result.reshape(shape) for result in results)
        return shaped if isinstance(values, tuple) else shaped[0]


FLOATS = FloatArithmetic()


def _flat(argument: Number, shape: tuple[int, ...]) -> Any:
    if argument is None:
        return None
    return (argument if np.shape(argument) == shape else np.broadcast_to(argument, shape)).ravel()


def _result_type(part: Number, block: list[Any]) -> Any:
    if isinstance(part, np.ndarray):
        return part.dtype
    # A constant stands for a value of the arguments' type.
    return np.result_type(float, *(array for array in block if array is not None))


def _is_complex(value: Any) -> bool:
    try:
        return bool(np.iscomplexobj(value))
    except ValueError:
        return False


def _check_magnitudes(name: str, sizes: Any) -> None:
    extreme = ((sizes > 0) & (sizes < SMALLEST)) | ((sizes > LARGEST) & (sizes < math.inf))
    if extreme.any():
        raise InputError(
            f"{name} has size {np.asarray(sizes)[extreme].flat[0]:g}, outside the "
            f"{SMALLEST:g} to {LARGEST:g} that float64 formulas serve; change the units"
        )
