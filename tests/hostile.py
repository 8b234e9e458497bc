"""Awkward arguments, and what every public call owes them: an answer or a clear error.

A valid call is owed the answer: `answered` and `respellings` hold it to that.
"""

import dataclasses
import signal
import warnings
from collections.abc import Mapping
from contextlib import contextmanager
from fractions import Fraction
from numbers import Number

import mpmath
import numpy as np
import sympy

from rmt.errors import RmtError

MAX_MESSAGE = 400
# The NaN gets it refused, so it costs no time.
_LONG = [1 / 3] * 300 + [np.nan]

NUMBERS = [
    *(np.nan, np.inf, -np.inf, 0, -0.0, -1, -0.5, 2.5, True, False, np.True_),
    *(5e-324, 1e-300, 1e-29, 1e29, 1e300, -1e300, 10**18, 10**400),
    *(np.float32(0.5), np.int8(100), np.uint8(3), Fraction(1, 3), 1j, complex(np.nan, 1)),
]
ARRAYS = [
    *([], (), np.empty((0, 3)), np.array(0.5), [0.5], [0.5, 2.0], np.ones((2, 2, 2))),
    *([1, np.nan], [1, np.inf], [1, -1], [1, None], [[1, 2], [3]], ["1", "2"], [1j, 2]),
    np.array(["1", 2], object),
    *(np.array(_LONG), _LONG, [_LONG] * 8, ["word"] * 300),
]
OTHER_TYPES = [
    None,
    "",
    "1",
    "word",
    "word" * 300,
    b"1",
    {},
    {1: 2},
    {1, 2},
    object(),
    len,
    np.datetime64(1, "D"),
]
OTHER_ARITHMETICS = [
    *map(mpmath.mpf, ("nan", "inf", 0, -1, 0.5, "1e-400", "1e400")),
    *(mpmath.mpc(1, 1), sympy.nan, sympy.oo, sympy.zoo, sympy.I, sympy.true, sympy.Integer(0)),
    *(sympy.Integer(-1), sympy.Rational(1, 2), sympy.Symbol("s"), sympy.Matrix([1, 2])),
]
AWKWARD = [*NUMBERS, *ARRAYS, *OTHER_TYPES, *OTHER_ARITHMETICS]


def spoilings(valid):
    """What to pass instead of `valid`. An array is also reshaped, and spoiled in one place."""
    if not (isinstance(valid, np.ndarray) and valid.size):
        return AWKWARD
    holed = [
        np.append(valid.ravel()[:-1], value).reshape(valid.shape)
        for value in (np.nan, np.inf, -1, 1e300)
    ]
    rescaled = [valid * factor for factor in (0, -1, 1e-200, 1e200, 1j)]
    return [*AWKWARD, *holed, *rescaled, valid[:1], valid[:-1], valid[None], valid.astype(str)]


def holds_nan(value):
    if dataclasses.is_dataclass(value):
        return any(holds_nan(getattr(value, field.name)) for field in dataclasses.fields(value))
    if isinstance(value, Mapping):
        return holds_nan(list(value.items()))
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "fc":
            return bool(np.isnan(value).any())
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return any(map(holds_nan, value))
    if isinstance(value, sympy.Basic):
        return value.has(sympy.nan, sympy.zoo)
    is_number = isinstance(value, float | complex | np.inexact | mpmath.mpf | mpmath.mpc)
    return is_number and value != value


class Hang(BaseException):
    """Not an Exception, so that the code under test cannot catch it."""


@contextmanager
def cpu_limit(seconds):
    def stop(*_):
        raise Hang(f"no answer in {seconds} CPU seconds")

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def answer_or_refusal(call, is_right=lambda answer: not holds_nan(answer), seconds=20):
    """What `call()` returns, or the RmtError that it raises. Anything else fails the test."""
    with cpu_limit(seconds), warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            answer = call()
        except RmtError as error:
            refusal = error
        else:
            assert is_right(answer), f"a wrong answer: {answer!r}"
            return answer
    message = str(refusal)
    assert len(message.split()) > 2, f"an unclear message: {message}"
    assert len(message) <= MAX_MESSAGE, f"a message of {len(message):,} characters: {message[:200]}"
    return refusal


def answered(call, **options):
    """What a valid call returns. A refusal fails the test."""
    answer = answer_or_refusal(call, **options)
    assert not isinstance(answer, RmtError), f"a valid call was refused: {answer}"
    return answer


def respellings(valid):
    """The same value in the other types that users hold it in."""
    if isinstance(valid, bool):
        return [np.bool_(valid)]
    if isinstance(valid, int):
        return [np.int64(valid)]
    if isinstance(valid, float):
        return [np.float64(valid), Fraction(valid), *([int(valid)] if valid.is_integer() else [])]
    if isinstance(valid, np.ndarray):
        strided_and_read_only = np.broadcast_to(np.repeat(valid, 2, axis=0)[::2], valid.shape)
        return [valid.tolist(), strided_and_read_only]
    return []


def numbers_in(value):
    """Every number that an answer holds, in order."""
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return [number for part in value for number in numbers_in(part)]
    return [complex(value)] if isinstance(value, Number) else []
