import inspect
from functools import partial

import numpy as np
import pytest
from applied_calls import CALLS, X, may_be_passed
from hostile import answer_or_refusal, answered, numbers_in, respellings, spoilings
from hypothesis import given, settings
from hypothesis import strategies as st

import rmt
from rmt import estimators, simulation

# These hold results, constants and an error.
NOT_CALLED = {
    "SPLITS",
    "OverlapError",
    "SeparationError",
    "Hyperparameters",
    "AIPWWeights",
    "Diagnostics",
}
NOT_CALLED |= {"Data", "DirectFit", "Estimate", "Replicates", "Simulation"}


def test_the_table_covers_every_public_function_and_its_arguments():
    public = {
        name: getattr(home, name) for home in (estimators, simulation) for name in home.__all__
    }
    public |= {"audit": rmt.audit, "reproduce": rmt.reproduce, "verify": rmt.verify}
    public["count_factors"] = rmt.count_factors
    public["shrink_covariance"] = rmt.shrink_covariance
    public["denoise"] = rmt.denoise
    results = {name for name in public if name.endswith("Fit")}
    assert {name for name, _, _ in CALLS} == public.keys() - NOT_CALLED - results
    for name in filter(lambda name: inspect.isfunction(public[name]), public):
        passed = {key for called, _, arguments in CALLS if called == name for key in arguments}
        assert inspect.signature(public[name]).parameters.keys() - {"settings"} <= passed


each_call = pytest.mark.parametrize(
    ("name", "function", "arguments"), CALLS, ids=[call[0] for call in CALLS]
)


@each_call
def test_valid_values_of_other_types_get_the_same_answer(name, function, arguments):
    expected = numbers_in(answered(lambda: function(**arguments)))
    for which in (0, -1):
        respelt = {key: (respellings(value) or [value])[which] for key, value in arguments.items()}
        found = answered(partial(function, **respelt))
        np.testing.assert_allclose(numbers_in(found), expected, rtol=1e-8, atol=1e-12)


@each_call
def test_a_spoiled_argument_gets_an_answer_or_a_clear_error(name, function, arguments):
    changes = [
        {argument: value}
        for argument, valid in arguments.items()
        for value in spoilings(valid)
        if may_be_passed(argument, value)
    ]

    @settings(max_examples=30, derandomize=True, deadline=None, database=None)
    @given(st.sampled_from(range(len(changes))).map(changes.__getitem__))
    def check(change):
        answer_or_refusal(lambda: function(**arguments | change))

    check()


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("fit_naive", {"intercept": "False"}, "intercept"),
        ("fit_gp", {"process": np.nan}, "process"),
        ("NaiveRidge", {"lam": [[1, 2], [3]]}, "lam"),
        ("replicate", {"study": None}, "study"),
        ("audit", {"exclude": 0.5}, "exclude"),
        ("verify", {"formulas": {"naive": 1}}, "must be a function"),
        ("ridge_coefficients", {"X": np.tile(X, 100), "lam": np.ones(10**6)}, "penalties"),
    ],
)
def test_the_error_names_the_argument(name, change, cause):
    function, arguments = next(call[1:] for call in CALLS if call[0] == name)
    with pytest.raises(rmt.InputError, match=cause):
        function(**arguments | change)
