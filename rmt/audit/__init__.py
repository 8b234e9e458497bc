"""A user's own table, from file to report. Calling this package calls `analysis.audit`."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    # `rmt.audit` names both the package and its function, whichever is imported first.
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__wrapped__(*arguments, **options)

    @property
    def __wrapped__(self) -> Any:
        from rmt.audit.analysis import audit

        return audit

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        return self.__wrapped__.__doc__


sys.modules[__name__].__class__ = _Callable
