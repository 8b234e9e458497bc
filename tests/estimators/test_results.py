from dataclasses import fields, replace

import numpy as np
import pytest

from rmt.estimators import AIPWFit, Estimate, Fit, SpikeSlabFit


@pytest.mark.parametrize("kind", [AIPWFit, Fit, SpikeSlabFit])
def test_a_result_that_holds_arrays_equals_only_itself(kind):
    fit = kind(**{field.name: np.float64(1) for field in fields(kind)})
    twin = replace(fit)
    assert fit in [fit]
    assert fit != twin
    assert len({fit, twin}) == 2


def test_plain_estimates_compare_by_value():
    assert Estimate.around(1, 2) == Estimate.around(1, 2) != Estimate.around(1, 3)
