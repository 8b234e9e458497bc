"""BLAS on one thread, because its rounding depends on the thread count."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

_lock = Lock()
_limits: list[Any] = []


@contextmanager
def one_thread() -> Iterator[None]:
    """The setting is the process's, so the last thread to leave restores what the first found."""
    with _lock:
        _limits.append(_libraries().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


@cache
def _libraries() -> Any:
    # SciPy has a BLAS of its own, which is found only once it is loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
