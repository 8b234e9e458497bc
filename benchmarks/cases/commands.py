"""Each command as a whole process, start-up included."""

import numpy as np

from cases import Case


def line(words, unit, usual, least=2):
    """In `words`, {size} counts the units, and {x} is a fresh number near 1."""

    def build(rng, size):
        return words.format(size=size, x=f"{rng.uniform(1.1, 1.5):.3f}").split()

    return Case(f"rmtcalc {words.split()[0]}", "float", build, unit, usual, least)


def on_a_file(words, header):
    def build(rng, rows):
        name = f"{words.split()[0]}{rows}.csv"
        table = rng.standard_normal((rows, 50))
        names = ",".join(f"x{j}" for j in range(50)) * header
        np.savetxt(name, table, "%.6f", ",", header=names, comments="")
        return words.format(name).split()

    return Case(f"rmtcalc {words.format('FILE')}", "float", build, "rows of 50", 2000, 60)


CASES = [
    line("bias --ratio {x} --eta 0.4 --lam 0.01:100:{size}", "penalties", 500),
    line("law --ratio {x} --population 1,3,10 --pdf 0..30:{size} --format csv", "points", 10_000),
    line("aipw --kappa 0.07 --gamma {x} --lam 0.01:100:{size}", "penalties", 50),
    line("formula moments --scale {x} --count {size}", "moments", 4, 1),
    line("prior ridge --omega {x} --reps {size}", "draws", 10_000),
    line("verify --ratio {x} --reps {size}", "reps", 200, 50),
    line("reproduce table1 --jobs 1 --reps {size}", "reps", 20),
    line("figures 5 --ratios {x} --lam 0.01:5:{size}", "penalties", 100),
    on_a_file("audit {} --treatment x0 --outcome x1", header=True),
    on_a_file("law --data {}", header=False),
]
