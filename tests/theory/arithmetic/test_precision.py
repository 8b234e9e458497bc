"""mpmath's precision is one setting for all threads, so no call may write to it."""

import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
from mpmath import mpf

import rmt
from rmt.cli import main

MP = rmt.MarchenkoPastur(0.5)


def sample_covariance():
    return rmt.SampleCovariance(0.5, [1, 4])


CALLS = {
    "closed form": lambda: MP.cdf(mpf(1) / 3),
    "quantile": lambda: MP.ppf(mpf(1) / 3),
    "root": lambda: rmt.Wachter(0.5, 0.25).s_transform(mpf(1) / 8),
    "solver": lambda: sample_covariance().stieltjes(-mpf(1) / 3),
    "integral": lambda: rmt.MarchenkoPastur(mpf(1) / 2).expect(mpmath.log),
    "series": lambda: rmt.SampleCovariance(mpf(1) / 3, [1, 4]).free_cumulants(4)[-1],
    "edge": lambda: rmt.SampleCovariance(mpf(1) / 3, [1, 4]).support()[1],
    "bias": lambda: rmt.naive_bias(sample_covariance(), mpf(1) / 3, eta=1),
    "constant": lambda: MP.stieltjes(mpmath.pi),
}


@pytest.fixture
def writes(monkeypatch):
    """The values given to the global precision, at 30 digits."""
    seen, kind = [], type(mpmath.mp)

    def watched(setting):
        def write(context, value):
            if context is mpmath.mp:
                seen.append(value)
            setting.fset(context, value)

        return property(setting.fget, write)

    with mpmath.workdps(30):
        for name in ("prec", "dps"):
            monkeypatch.setattr(kind, name, watched(getattr(kind, name)))
        yield seen


@pytest.mark.parametrize("name", CALLS)
def test_a_result_is_an_ordinary_number_and_the_precision_is_only_read(name, writes):
    value = CALLS[name]()
    assert writes == []
    assert type(value) is mpf
    assert value == +value
    with mpmath.workdps(50):
        assert abs(CALLS[name]() / value - 1) < 1e-29


def test_float_calls_and_commands_leave_the_precision_alone(writes):
    law = rmt.Wachter(0.5, 0.25)
    law.s_transform(0.1), law.r_transform(0.1), rmt.free_sum(law, MP).moments(30)
    assert main(["law", "--ratio", "1/3", "--cdf", "1", "--digits", "40"]) == 0
    assert writes == []


def test_f_may_call_mpmath_and_this_package():
    with mpmath.workdps(40):
        law = rmt.MarchenkoPastur(mpf(1) / 2)
        assert abs(law.expect(mpmath.log) - (mpmath.log(2) - 1)) < 1e-39
        assert abs(law.expect(law.cdf) - 0.5) < 1e-39


def test_threads_that_share_a_law_get_the_results_of_one_thread():
    def results(law):
        return law.s_transform(0.1), law.r_transform(mpf(1) / 8), law.cdf(mpf(1) / 2)

    expected, interval = results(rmt.Wachter(0.5, 0.25)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(results, [rmt.Wachter(0.5, 0.25)] * 12)) == {expected}
    finally:
        sys.setswitchinterval(interval)
    assert mpmath.mp.prec == 53


def test_a_refusal_can_quote_an_mpmath_edge():
    with pytest.raises(rmt.InputError, match=r"reaches -2$"):
        rmt.Wigner(mpf(1)).s_transform(0.1)


def test_f_may_call_mpmath_on_a_float_law():
    assert MP.expect(mpmath.log) == pytest.approx(float(mpmath.log(2)) - 1, rel=1e-12)
