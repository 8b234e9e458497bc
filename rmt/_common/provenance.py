"""Whether rmtcalc wrote a file. Its content tells, so the answer holds in any copy of it."""

import re
from pathlib import Path

MAKER = "rmtcalc, a random-matrix calculator"

# A CSV has no room for a mark, so it is known by its first columns.
_CSV_OPENINGS = (
    "cleaned_covariance,",
    "covariates,gamma,n,kind,quantity,",
    "eta,ratio,kind,estimator,lam,",
    "factors,n,noise_sd,method,variant,",
    "formula,setting,theory,simulated,",
    "gamma,n,kind,quantity,kappa,",
    "n,hyperparameters,p,noise_sd,method,",
    "n,p,method,metric,value,standard_error",
    "n,p,simulated,corrected,classical,",
    "p,delta,authors_sd",
    "panel,parent,child,part",
    "ratio,noise_sd,factors,n,eta,",
    "setting,method,variant,metric,published,",
    "signal,ratio,eta,kind,estimator,",
)
_MARKS = (
    *map(re.escape, _CSV_OPENINGS),
    r"# Formulas against simulation\r?\n.*\nWritten by `rmtcalc verify`",
    r"# [^\n]*\n\r?\n[\d,]+ replicates, seed .*\nWritten by `rmtcalc reproduce`",
    rf'<!doctype html>.{{,200}}<meta name="generator" content="{MAKER}">',
    # The page of version 0.1.0.
    r"<!doctype html>.*\n\.conditional \.verdict p \{ background: #fdf5e6; border-color: #e69f00",
    rf".PNG.{{,200}}tEXtSoftware\0{MAKER}",
    rf"%PDF.*/Creator \({MAKER}\)",
    rf"<\?xml.{{,2000}}<dc:title>{MAKER}</dc:title>",
)
_MARKED = "|".join(_MARKS).encode()
# A PDF has its mark at the end, and none of ours is this long.
_MAX_BYTES = 50 * 10**6


def is_own_file(path: Path) -> bool:
    return _matches(path, _MARKED) or _is_unmarked_figure(path)


def _is_unmarked_figure(path: Path) -> bool:
    """A figure of version 0.1.0 is our CSV, a PDF without a date, and a PNG at 200 dots an inch."""
    undated_pdf = rb"%PDF(?!.*/CreationDate).*/Creator \(Matplotlib"
    png = rb".PNG.{,200}tEXtSoftware\0Matplotlib.{,200}pHYs\0\0\x1e\xc2"
    return (
        (path.suffix == ".pdf" or _matches(path, png))
        and _matches(path.with_suffix(".pdf"), undated_pdf)
        and _matches(path.with_suffix(".csv"), _MARKED)
    )


def _matches(path: Path, pattern: bytes) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_MAX_BYTES), re.DOTALL) is not None
    except OSError:
        return False
