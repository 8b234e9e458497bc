"""A program: requests past each stated limit, under a memory cap. It prints those not refused."""

import contextlib
import io
import os
import resource
import time

import numpy as np

import rmt
from rmt import estimators, simulation
from rmt.cli import main

HUGE, LAW = 10**12, rmt.MarchenkoPastur(2)
# A view takes no memory, whatever its shape.
X, A = np.broadcast_to(1.0, (50_000, 50_000)), np.arange(50_000) % 2

CALLS = {
    **{
        name: lambda name=name, rest=rest: getattr(estimators, name)(X, A, *rest)
        for rest, names in [
            ((), "Adjustment SpikeSlab aipw_weights fit_logistic likelihood_penalty"),
            ((A,), "fit_aipw fit_gp fit_gp_continuous fit_spike_slab ridge_coefficients"),
            ((A, 1), "fit_naive fit_zprior fit_debiased"),
        ]
        for name in names.split()
    },
    "DirectPrior": lambda: estimators.DirectPrior().fit(X, A, treatment=A),
    "audit": lambda: rmt.audit(X, A, A),
    "covariates": lambda: rmt.draw_selection_bias("ridge", X),
    "simulate, n": lambda: rmt.simulate(LAW, HUGE, 1, 1),
    "simulate, reps": lambda: rmt.simulate(LAW, 10, 1, 1, reps=HUGE),
    "simulate, literal": lambda: rmt.simulate(LAW, 10**6, 1, 1, engine="literal"),
    "draw_data": lambda: simulation.draw_data(LAW, 10**6, 1),
    "covariance_eigenvalues": lambda: simulation.covariance_eigenvalues(LAW, 10**6),
    "wigner_eigenvalues": lambda: simulation.wigner_eigenvalues(5000, reps=10**6),
    "manova_eigenvalues": lambda: simulation.manova_eigenvalues(10**6, 10**6, 10**6),
    "wishart_largest": lambda: simulation.wishart_largest(HUGE, HUGE),
}
LINES = [
    "law --data claim.npy",
    "law --data large.txt",
    "audit large.csv --treatment a",
    "bias --ratio 2 --eta 1 --digits 1000000",
    "bias --ratio 2 --eta 1 --lam 1:2:1e9",
    f"bias --ratio 2 --eta 1 --ar1 0.5 --p {HUGE}",
    f"law --ratio 2 --moment {HUGE}",
    f"law --ratio 2 --rvs {HUGE}",
    f"law --ratio 2 --stieltjes -1 --derivative {HUGE}",
    "aipw --kappa 0.01:0.1:1000 --gamma 1:2:1000",
    f"formula moments --count {HUGE}",
    f"formula naive-bias --limit lam=inf --order {HUGE}",
    f"prior bart --trees {HUGE}",
    f"prior ridge --reps {HUGE}",
    f"verify --ratio 2 --reps {HUGE}",
    f"reproduce table1 --reps {HUGE}",
    f"figures 6 --n {HUGE}",
]


def is_refused(request):
    if isinstance(request, str):
        with contextlib.redirect_stderr(io.StringIO()) as message:
            return main(request.split()) == 2 and "memory" not in message.getvalue()
    try:
        request()
    except (rmt.InputError, MemoryError) as error:
        return "limit" in str(error)
    return False


if __name__ == "__main__":
    with open("claim.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (HUGE // 10**6,) * 2}
        np.lib.format.write_array_header_1_0(file, header)
    for name in ("large.txt", "large.csv"):
        # Its bytes are never written.
        with open(name, "wb"):
            os.truncate(name, 5 * 10**9)
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
    for name, request in [*CALLS.items(), *zip(LINES, LINES, strict=True)]:
        start = time.process_time()
        if not is_refused(request) or time.process_time() - start > 5:
            print(name)
