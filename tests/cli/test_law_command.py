from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import stats

from rmt import theory
from rmt.theory import MarchenkoPastur, SampleCovariance

WIDE = MarchenkoPastur(2)


@pytest.fixture
def entries(rmtcalc):
    return lambda line: [tuple(row.values()) for row in rmtcalc(f"law {line} --format json").rows]


def test_the_default_is_a_summary(entries):
    assert entries("--ratio 4") == [
        ("atom", 0, 0.75),
        ("lower_edge", 1, pytest.approx(1)),
        ("upper_edge", 1, pytest.approx(9)),
        ("mean", None, 1),
        ("var", None, 4),
        ("spike_threshold", None, pytest.approx(3)),
    ]


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("--pdf -1..3:3", WIDE.pdf([-1, 1, 3])),
        ("--cdf 0,1 --sf 1", [0.5, WIDE.cdf(1), WIDE.sf(1)]),
        ("--ppf 0.25,0.9", [0, WIDE.ppf(0.9)]),
        ("--moment 0,2,3", [1, 3, 11]),
        ("--stieltjes -1 --derivative 0,2", [2**-0.5, WIDE.stieltjes(-1, 2)]),
        ("--psi 2,1 --lam 0.5", [WIDE.psi(2, 1, 0.5)]),
        ("--companion --moment 1", [2]),
        ("--spike 5,2", [7.5, (1 + 2**0.5) ** 2, 7 / 12, 0]),
        ("--outlier 7.5", [5]),
        ("--detectable", [1 + 2**0.5, np.inf]),
    ],
)
@pytest.mark.parametrize("digits", ["", "--digits 20"])
def test_quantities(entries, options, values, digits):
    printed = [float(value) for _, _, value in entries(f"--ratio 2 {options} {digits}")]
    assert printed == pytest.approx(values, rel=1e-12)


def test_draws_and_the_largest_eigenvalue(entries):
    top = theory.largest_eigenvalue(WIDE, 100, 2)
    printed = [
        value for _, _, value in entries("--ratio 2 --rvs 3 --seed 4 --largest 100 --beta 2")
    ]
    assert printed == pytest.approx([*WIDE.rvs(3, seed=4), top.loc, top.scale])


@pytest.mark.parametrize(
    ("text", "z"), [("1+0.5i", 1 + 0.5j), ("-j", -1j), ("1e-1-2e-1j", 0.1 - 0.2j)]
)
@pytest.mark.parametrize("digits", ["", "--digits 20"])
def test_complex_points(entries, text, z, digits):
    ((_, *parts),) = entries(f"--ratio 2 --stieltjes {text} {digits}")
    m = WIDE.stieltjes(z)
    assert list(map(float, parts)) == pytest.approx([z.real, z.imag, m.real, m.imag])


def test_an_unbounded_population_has_no_spike_threshold(entries):
    names = [name for name, _, _ in entries("--ratio 0.5 --distribution expon")]
    assert names == ["lower_edge", "upper_edge", "mean", "var"]


def test_digits_reach_the_summary(entries):
    with mpmath.workdps(80):
        edge = mpmath.nstr((1 + mpmath.sqrt(mpmath.mpf(1) / 3)) ** 2, 50)
    assert ("upper_edge", 1, edge) in entries("--ratio 1/3 --digits 50")


def test_digits_make_no_atom_at_a_critical_ratio(entries):
    first, *_ = entries("--ratio 4/3 --population 0,1 --weights 1,3 --companion --digits 30")
    assert first == ("lower_edge", 1, "0.0")


@pytest.mark.parametrize(
    ("options", "law"),
    [
        ("--ratio 2 --covariance sigma.txt", SampleCovariance(2, [2, 4])),
        ("--ratio 2 --ar1 1/2 --p 6", SampleCovariance(2, theory.ar1(0.5, 6))),
        ("--ratio 2 --equicorrelated 0.5 --p 3", SampleCovariance(2, [0.5, 0.5, 2])),
        ("--ratio 2 --power-law 1 --p 4", SampleCovariance(2, theory.power_law(1, 4))),
        (
            "--ratio 2 --distribution beta:2,3,scale=4,loc=1",
            SampleCovariance(2, stats.beta(2, 3, 1, 4)),
        ),
        ("--wigner 3", theory.Wigner(3)),
        ("--wachter 1/4,1.5", theory.Wachter(0.25, 1.5)),
        ("--tracy-widom 4", theory.TracyWidom(4)),
    ],
)
def test_options_pick_the_law(entries, options, law):
    np.savetxt("sigma.txt", [[3, 1], [1, 3]])
    assert entries(f"{options} --moment 2") == [("moment", 2, pytest.approx(law.moment(2)))]


def test_plot(rmtcalc):
    assert rmtcalc("law --ratio 2 --digits 20 --plot a.png").code == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("law", "choose a law"),
        ("law --ratio 2 --ar1 0.5", "needs --p"),
        ("law --ratio 2 --wigner 1", "--ratio does not apply"),
        ("law --wachter 0.5", "two numbers"),
        ("law --tracy-widom 3", "beta"),
        ("law --tracy-widom 1 --digits 20", "float64"),
        ("law --ratio 2 --rvs 2 --digits 20", "float64"),
        ("law --ratio 2 --distribution poisson:1", "continuous"),
        ("law --ratio 2 --distribution __builtins__", "continuous"),
        ("law --ratio 2 --distribution beta:1", "takes a, b"),
        ("law --ratio 2 --distribution uniform:1,loc=2", "takes loc"),
        ("law --ratio 2 --distribution uniform:1,2,3", "takes loc"),
        ("law --ratio 2 --distribution beta:-1,1", "outside"),
        ("law --ratio 2 --stieltjes 1", "support"),
        ("law --ratio 2 --stieltjes 1+2k", "--stieltjes"),
        ("law --ratio 2 --moment 0.5", "whole"),
        ("law --ratio 2 --ppf 2", "between 0 and 1"),
        ("law --ratio 2 --psi 1,1", "needs --lam"),
        ("law --ratio 2 --psi 1 --lam 1", "J,K"),
        ("law --ratio 2 --beta 2", "needs --largest"),
        ("law --wigner 1 --companion", "covariates"),
        ("law --wigner 1 --spike 2", "population"),
        ("bias --wigner 1 --eta 1", "--wigner"),
        ("verify --wigner 1 --eta 1", "covariates"),
    ],
)
def test_bad_options_get_one_line(rmtcalc, line, cause):
    assert rmtcalc(line).is_refusal(cause)
