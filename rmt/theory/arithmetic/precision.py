"""More digits for one thread alone. `mpmath.workprec` would change them for every thread.

An mpmath number computes at the precision of the context that made it, and in a mixed operation
the left operand decides. So a user's number is converted before it is used.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import get_ident
from typing import Any

import mpmath

_current: ContextVar[Any] = ContextVar("mpmath context", default=mpmath.mp)


def current_context() -> Any:
    """The innermost `working_bits`, or else the user's `mpmath.mp`, which is only to be read."""
    return _current.get()


def private_context(bits: int) -> Any:
    """Each thread has its own, since `quad` and its like raise the precision while they run."""
    return _context(get_ident(), bits)


@lru_cache(maxsize=256)
def _context(thread: int, bits: int) -> Any:
    context = mpmath.MPContext()
    context.prec = bits
    return context


@contextmanager
def working_bits(bits: int) -> Iterator[Any]:
    """Yields a context to use as `mp`. This package's calls inside return numbers of it."""
    token = _current.set(private_context(bits))
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def working_digits(digits: int) -> AbstractContextManager[Any]:
    return working_bits(mpmath.libmp.dps_to_prec(digits))
