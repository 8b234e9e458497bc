"""The errors that rmt raises on purpose."""


class RmtError(Exception):
    """Base of every error whose message is meant for the user."""


class InputError(RmtError, ValueError):
    """An argument is outside what the call accepts."""


class AccuracyError(RmtError, ArithmeticError):
    """A result could not be computed to the stated accuracy."""


class WorkerError(RmtError, RuntimeError):
    """A worker process or a cluster failed."""


class NoClosedFormError(InputError):
    """An exact expression was asked for where there is none."""

    def __str__(self) -> str:
        return f"there is no closed form for {self.args[0]}; use float or mpmath numbers"
