"""Small valid command lines that use every option, and the ways to spoil one option of them."""

from pathlib import Path

import click
import numpy as np

from rmt.cli import COMMANDS, program

# A law's options, as every command with a law takes them.
LAWS = [
    "--ratio 2 --scale 3",
    "--ratio 2 --population 1,3 --weights 1,2",
    "--ratio 2 --population-file list.txt",
    "--ratio 2 --covariance covariance.txt",
    "--ratio 2 --distribution uniform:1,2",
    "--ratio 2 --ar1 0.5 --p 4",
    "--ratio 2 --equicorrelated 0.5 --p 4",
    "--ratio 2 --power-law 1 --p 4",
    "--ratio 2 --noise-sd 1 --factors 2 --n 20",
    "--ratio 0.5 --noise-sd 1 --loadings matrix.txt",
    "--eigenvalues list.txt --n 24",
    "--data matrix.txt --separator space --decimal . --encoding utf-8",
    "--data table.xlsx --sheet Sheet1",
]
OTHER_LAWS = ["--wigner 1", "--wachter 0.5,0.25", "--tracy-widom 1"]
AUDIT = "table.csv --treatment a --outcome y"
FIGURE_1 = "--ratios 2 --etas 1 --lam 1,2 --n 20"

LINES = {
    "aipw": [
        "--kappa 0.05 --gamma 1 --lam 1 --n 1000 --noise 1,2 --signal 1,1 --correlation 0.5",
        "--kappa 0.05 --gamma 1 --best --covariances --format csv",
        "--kappa 0.05 --gamma 1 --lam 1,2 --plot a.svg --title A --force",
    ],
    "audit": [
        f"{AUDIT} --lam 1 --covariates x1,x2,g --categorical g --format json",
        f"{AUDIT} --alpha 1 --exclude x2 --separator , --decimal . --encoding utf-8",
        f"{AUDIT} --simulate 5 --seed 1",
        "survey.csv --treatment arm --outcome y --treated 0 --controls g --cluster site "
        "--weights w --missing -99 --level 0.9 --latex",
        "table.xlsx --treatment a --sheet Sheet1 --html a.html --force",
    ],
    "bias": [
        "--ratio 2 --eta 1 --lam 1 --omega 2 --lam-treatment 3 --format csv",
        "--ratio 2 --eta 1 --lam 1 --omega 2 --digits 20",
        "--ratio 2 --eta 1 --lam 1 --n 200 --risk --estimators naive,debiased --gamma 2 --seed 1 "
        "--eta-outcome 2 --treatment-noise 2 --outcome-noise 2",
        "--ratio 2 --eta 1 --lam 1,2 --plot a.svg --title A --force",
        *(f"{law} --eta 1 --lam 1" for law in LAWS),
    ],
    "figures": [
        "5 --ratios 2 --noise-sds 1 --lam 1,2 --eta 1 --omega 1 --factors 2 --n 20 --out out",
        f"1 {FIGURE_1} --omega 1 --seed 1 --format csv --force",
        f"s1 {FIGURE_1} --reps 2 --jobs 1",
        "2 --covariates 2 --reps 5",
        "4 --covariates 5 --n 50 --reps 2",
        "6 --noise-sds 1 --factors 2 --n 20 --reps 2",
        "7 --noise-sds 1 --covariates 3 --n 50 --hyperparameters true --reps 2",
        "alignment --lam 1,2 --eta 2 --reps 2",
        "aipw-histogram --kappa 0.02 --gamma 1 --n 300 --reps 5",
        "aipw-variance --gamma 1 --n 600 --reps 2",
        "aipw-splits --gamma 1 --n 600 --reps 2",
        "aipw-penalty --kappa 0.02 --gamma 1 --n 300 --reps 2",
    ],
    "formula": [
        "naive-bias --ratio 2 --scale 1 --lam 1 --eta 1 --omega 1 --form v --latex",
        "zprior-bias --ratio 2 --lam-treatment 1 --python",
        "naive-bias --limit lam=0 --order 1 --regime below",
        "prediction-risk --ratio 2 --noise 2",
        "naive-sd --ratio 2 --rows 100 --gamma 1 --eta-outcome 1 --treatment-noise 1 "
        "--outcome-noise 1",
        "psi --jk 1,1 --format json",
        "moments --population 1,2 --weights 1,1 --count 2",
        "moments --noise-sd 1 --factors 2 --n 20 --count 2",
        "cumulants --wigner 1",
        "polynomial --wachter 1/2,1/4",
    ],
    "law": [
        "--ratio 2 --companion --pdf 1 --cdf 1 --sf 1 --ppf 0.7 --moment 2 --format csv",
        "--ratio 2 --rvs 2 --seed 1 --stieltjes -1 --derivative 1 --psi 1,1 --lam 1",
        "--ratio 2 --spike 9 --outlier 9 --detectable --largest 50 --beta 1",
        "--ratio 2 --pdf 1 --cdf 1 --ppf 0.7 --moment 2 --stieltjes -1 --spike 9 --digits 20",
        "--wigner 1 --plot a.svg --title A --force",
        *LAWS,
        *OTHER_LAWS,
    ],
    "limit": [
        "naive --size P=2 --set lam=1,2 --profile s=P:1,3 --weights s=1,2 --n 50 --format csv",
        "naive --profile-file s=P:list.txt --separator tab --decimal . --encoding utf-8",
        "naive --profile-file s=P:list.xlsx --sheet Sheet1",
        "naive --set lam=1,2 --plot a.svg --title A --force",
        "least_squares --formula --latex",
        "own.py:mean_square --size N=1 --verify --reps 1600 --max-reps 1600 --seed 1 --jobs 1",
    ],
    "prior": [
        "ridge --p 3 --phi-variance 1 --beta-variance 1 --treatment-noise 1 --a 1 --omega 1 "
        "--quantiles 0.5 --reps 5 --seed 1 --jobs 1 --format csv",
        "spike-and-slab --p 3 --phi-inclusion 0.5 --beta-inclusion 0.5 --reps 5",
        "gp --p 2 --bandwidth 1 --phi 1 --intercept 0 --reps 5",
        "gp --data matrix.txt --propensity shares.txt --reps 5",
        "gp --data matrix.txt --separator space --decimal . --encoding utf-8 --reps 5",
        "gp --data table.xlsx --sheet Sheet1 --reps 5",
        "bart --p 2 --trees 3 --base 0.5 --power 2 --phi-variance 1 --intercept 0 --reps 5",
        "ridge --p 3 --reps 5 --plot a.svg --title A --force",
    ],
    "reproduce": ["table1 --reps 2 --seed 1 --jobs 1 --out out --force --format csv"],
    "spectrum": [
        "table.csv --exclude g --level 0.05 --separator , --decimal . --encoding utf-8",
        "table.xlsx --sheet Sheet1 --columns a,y,x1 --covariance out.csv --format csv",
        "matrix.txt --plot a.svg --title A --force",
    ],
    "verify": [
        "--ratio 2 --lam 1 --eta 1 --omega 1 --lam-treatment 1 --reps 50 --seed 1 --jobs 1 "
        "--out out --force --format csv",
        *(f"{law} --lam 1 --reps 50" for law in LAWS),
        *(f"{law} --reps 50 --max-reps 50" for law in OTHER_LAWS),
    ],
}

AWKWARD_WORDS = [
    *("nan", "inf", "-inf", "0", "-1", "1", "0.5", "1e100", "-1e100", "1e-100", "1e300", "1e-300"),
    *("1e25", "1e-25", "1" + "0" * 12, "9" * 30, "9" * 5000, "1/0", "1+2i", "0,0", "1,inf", "1,"),
    *("1:2", "1:2:1e9", "", " ", "None", "é\udcff", "a\nb", "$\\frac{$", "."),
    *("empty.txt", "nan.txt", "huge.txt", "tiny.txt", "zero.txt", "bytes.npy", "bytes.xlsx"),
]


def write_inputs():
    """The files that the lines and the awkward words name, in the current folder."""
    import polars as pl

    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(12, 3))
    arrays = {"matrix": matrix, "covariance": matrix.T @ matrix, "list": [2, 5, 3]}
    arrays |= {"shares": rng.random(12), "empty": [], "nan": [1, np.nan], "zero": np.zeros(12)}
    arrays |= {"huge": 1e300 * rng.random(12), "tiny": 1e-300 * rng.random(12)}
    for name, array in arrays.items():
        np.savetxt(f"{name}.txt", array)
    for name in ("bytes.npy", "bytes.xlsx"):
        Path(name).write_bytes(rng.bytes(200))
    table = pl.DataFrame(rng.normal(size=(40, 4)), ["a", "y", "x1", "x2"])
    table = table.with_columns(g=rng.integers(3, size=40))
    table.write_csv("table.csv")
    design = {"site": np.arange(40) % 10, "w": 1 + rng.random(40), "arm": rng.integers(2, size=40)}
    table.with_columns(**design).write_csv("survey.csv")
    table.write_excel("table.xlsx")
    pl.DataFrame({"s": [2, 5, 3]}).write_excel("list.xlsx")
    Path("own.py").write_text(
        "def mean_square(xp, rng, N):\n    return xp.mean(rng.standard_normal(N) ** 2)\n"
    )


def parameters(command):
    return program.get_command(None, command).params


def spoilings():
    """Each line as words, with the place of one value in it and the values to put there."""
    for command in COMMANDS:
        for parameter in parameters(command):
            flag = parameter.opts[0]
            lines = [[command, *line.split()] for line in LINES[command]]
            if isinstance(parameter, click.Argument):
                yield lines[0], 1, AWKWARD_WORDS
            elif flag == "--scheduler":
                # Any other text could name a host.
                yield [*lines[-1], flag, ""], len(lines[-1]) + 1, [""]
            elif not parameter.is_flag:
                for words in lines:
                    if flag in words:
                        yield words, words.index(flag) + 1, AWKWARD_WORDS
