"""Limits on the size of exact expressions. They are checked without loading sympy."""

from rmt.errors import InputError

MAX_WORK = 5_000_000
MAX_LENGTH = 200_000
MAX_ATOMS = 30
MAX_ORDER = 16
MAX_ATOMS_TIMES_ORDER = 80


class TooLongError(InputError):
    """An exact expression is past a limit on its size."""

    def __str__(self) -> str:
        return (
            f"the exact expression is too long: {self.args[0]!s:.200}; "
            "for its value, use float or mpmath numbers (rmtcalc bias, rmtcalc law)"
        )


def require_short(atoms: int, order: int) -> None:
    """Refuse a ψ_jk with j + k = order, or a bias (order 1), before any of it is built."""
    for what, size, most in (
        ("the number of population eigenvalues", atoms, MAX_ATOMS),
        ("j + k", order, MAX_ORDER),
        ("j + k times the number of eigenvalues", atoms * order, MAX_ATOMS_TIMES_ORDER),
    ):
        if size > most:
            raise TooLongError(f"{what} is {size}, past the limit of {most}")
