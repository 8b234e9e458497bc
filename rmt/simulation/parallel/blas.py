"""BLAS on one thread, because its rounding depends on the thread count.

The limit belongs to the whole process, so it is set only while no other thread could see it.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from rmt._common.processes import has_other_threads


def limit_would_disturb() -> bool:
    """Whether the limit must change, and there is another thread that it would change for."""
    return has_other_threads() and any(
        blas["num_threads"] != 1 for blas in _libraries().select(user_api="blas").info()
    )


def one_thread() -> AbstractContextManager[Any]:
    """Does nothing beside other threads."""
    return nullcontext() if has_other_threads() else _libraries().limit(limits=1)


@cache
def _libraries() -> Any:
    # SciPy has a BLAS of its own, which is found only once it is loaded.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
