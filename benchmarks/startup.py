"""The processor time of a whole process, beside one that only imports numpy."""

from timing import report  # isort: skip

import os
import resource
import subprocess
import sys
import tempfile

RUNS = 7
# Each may take this many times as long as importing numpy.
GOALS = {
    "import rmt": 1.5,
    "rmtcalc --help": 1.5,
    "rmtcalc bias --ratio 2 --eta 0.4 --lam 0.1,1,5": 3,
    "rmtcalc law --ratio 2 --population 1,3,10": 3,
    # The state evolution loads scipy.special.
    "rmtcalc aipw --kappa 0.07 --gamma 1": 4,
}


def process_time(arguments, environment):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(RUNS):
        before = spent()
        subprocess.check_output([sys.executable, *arguments], env=environment)
        times.append(spent() - before)
    return min(times)


if __name__ == "__main__":
    # An installed package has its bytecode, which the first run leaves in this folder.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        floor = process_time(["-c", "import numpy"], environment)
        for line, most in GOALS.items():
            program, *words = line.split()
            arguments = ["-m", "rmt", *words] if program == "rmtcalc" else ["-c", line]
            ours = process_time(arguments, environment)
            report(f"`{line}`", ours, "`import numpy`", floor, 1 / most)
