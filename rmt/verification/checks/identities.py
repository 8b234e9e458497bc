"""The paper's identities, as rows of a report."""

from rmt.verification.report import Comparison


def identities(seed: int) -> list[Comparison]:
    """A check that needs no seed: nothing may be left of the difference between two sides."""
    from rmt.symbolic.identities import check_identities

    return [Comparison("identity", name, 0.0, float(left)) for name, left in check_identities()]
