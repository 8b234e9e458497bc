"""The sizes and parameters that a simulation accepts."""

from rmt._common.domains import LARGEST, SMALLEST, Domain
from rmt.errors import InputError

MAX_SAMPLE_SIZE = 10_000_000
MAX_REPLICATE_ENTRIES = 50_000_000

PARAMETER = Domain(f"finite, and at most {LARGEST:g} in size", lambda x: abs(x) <= LARGEST)
NON_NEGATIVE = Domain(f"zero or positive, up to {LARGEST:g}", lambda x: 0 <= x <= LARGEST)
VARIANCE = Domain(f"positive, up to {LARGEST:g}", lambda x: 0 < x <= LARGEST)
DIVISOR = Domain(f"positive, from {SMALLEST:g} to {LARGEST:g}", lambda x: SMALLEST <= x <= LARGEST)


def require_room(what: str, entries: int) -> None:
    if entries > MAX_REPLICATE_ENTRIES:
        raise InputError(
            f"{what} needs {entries:,} numbers a replicate, past the limit of "
            f"{MAX_REPLICATE_ENTRIES:,}; use a smaller n"
        )
