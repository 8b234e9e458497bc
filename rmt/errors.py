"""The errors that rmt raises on purpose."""


class RmtError(Exception):
    """Base of every error whose message is meant for the user.

    Examples
    --------
    >>> import rmt
    >>> try:
    ...     rmt.mle_boundary()
    ... except rmt.RmtError as error:
    ...     print(error)
    give either logit_sd or gamma
    """


class InputError(RmtError, ValueError):
    """An argument is outside what the call accepts. It is also a `ValueError`.

    Examples
    --------
    >>> import rmt
    >>> rmt.mle_boundary()
    Traceback (most recent call last):
    rmt.errors.InputError: give either logit_sd or gamma
    """


class AccuracyError(RmtError, ArithmeticError):
    """A result could not be computed to the stated accuracy. It is also an `ArithmeticError`.

    Examples
    --------
    >>> import rmt
    >>> rmt.gp_selection_bound(10_000)
    Traceback (most recent call last):
    rmt.errors.AccuracyError: the variance is below 1e-304; try a larger bandwidth or a smaller p
    """


class WorkerError(RmtError, RuntimeError):
    """A worker process or a cluster failed.

    Examples
    --------
    >>> import rmt
    >>> issubclass(rmt.WorkerError, RuntimeError)
    True
    """


class NoClosedFormError(InputError):
    """An exact expression was asked for where there is none."""

    def __str__(self) -> str:
        return f"there is no closed form for {self.args[0]}; use float or mpmath numbers"
