"""One small valid call of every public function that fits, simulates, checks or audits."""

import numpy as np

import rmt
from rmt import estimators, simulation
from rmt._common.design import RandomDesign

rng = np.random.default_rng(0)
X = rng.normal(size=(72, 3))
A = np.arange(72) % 2 * 1.0
Y = A + X[:, 0] + rng.normal(size=72)
PHI = np.array([1.0, -0.5, 0.2])
LAW = rmt.MarchenkoPastur(0.5)

DESIGN = {"X": X, "treatment": A}
DATA = DESIGN | {"outcome": Y}
RIDGE = DATA | {"lam": 1.0, "intercept": True}
EFFECT = RIDGE | {"standardise": False}
SURVEY = {"cluster": np.arange(72) // 4, "weights": 1 + X[:, 1] ** 2, "level": 0.9}
SURVEY |= {"controls": np.cos(X[:, :1])}
FOLDS = {"folds": 2, "intercept": True, "clip": 0.01, "seed": 0, "standardise": True}
REPEATS = {"repeats": 2, "level": 0.9}
CHAINS = {"prior_inclusion": 0.5, "slab": 1.0, "intercept": True, "seed": 0}
CHAINS |= {"draws": 2048, "max_draws": 2048}
PROCESS = {"hyperparameters": np.ones(3), "standardise": True}
MODEL = {"law": LAW, "n": 12, "eta": 1.0, "omega": 1.0, "gamma": 1.0, "eta_outcome": 1.0}
MODEL |= {"entries": "gaussian", "seed": 0}
REPS = {"reps": 2, "seed": 0}
WORKERS = {"jobs": None, "scheduler": None, "progress": None}
LINEAR_PRIOR = {"beta_variance": 1.0, "treatment_noise": 1.0, "a": 1.0, "omega": 1.0} | REPS


def adjusted(X, treatment, intercept, standardise, **options):
    return estimators.Adjustment(X, treatment, intercept=intercept, standardise=standardise).fit(
        **options
    )


def attempted(outcome, prior, phi, **options):
    return estimators.SpikeSlab(**options).attempt(prior, outcome, phi)


def fitted(kind):
    def fit(X, y, treatment, **parameters):
        found = kind().set_params(**parameters).fit(X, y, treatment=treatment)
        return found.effect_, found.se_, found.interval_, found.lam_

    return fit


def audited(**arguments):
    report = rmt.audit(**arguments)
    return report.to_dict(), str(report)


def counted(**arguments):
    found = rmt.count_factors(**arguments)
    return found.count, found.noise, found.table()


def verified(**arguments):
    return rmt.verify(**arguments).table()


def reproduced(**arguments):
    return rmt.reproduce(**arguments).table()


def uniform_draws(rng, count):
    return rng.random(count)


REGRESSION = DESIGN | {"y": Y}
ESTIMATORS = [
    ("Adjustment", EFFECT | {"estimator": "debiased_oracle", "phi": PHI, "lam_treatment": 2.0}),
    ("CrossFitAIPW", REGRESSION | FOLDS | REPEATS | {"lam": 1.0}),
    ("DirectPrior", REGRESSION),
    ("LeastSquares", REGRESSION),
    ("NaiveRidge", REGRESSION | {"lam": 1.0}),
    ("ZPrior", REGRESSION | {"alpha": 1.0}),
    ("SpikeSlab", DATA | CHAINS | {"prior": "shared", "phi": PHI}),
    ("aipw_weights", DESIGN | FOLDS | {"lam": 1.0}),
    ("aipw_weights_path", DESIGN | FOLDS | {"lams": np.array([0.0, 1.0])}),
    ("effective_sample_size", {"draws": X.T}),
    ("split_rhat", {"draws": X.T}),
    ("fit_aipw", DATA | FOLDS | REPEATS | {"lam": 0}),
    ("fit_direct", DATA | {"standardise": True}),
    ("fit_direct", DATA | {"weights": 1 + A, "controls": X[:, :1] ** 3, "level": 0.9}),
    ("fit_least_squares", DATA | {"standardise": False}),
    ("fit_debiased", EFFECT | {"lam_treatment": 2.0, "level": 0.9}),
    ("fit_naive", EFFECT | {"noise": "ridge", "level": 0.9}),
    ("fit_zprior", EFFECT | {"lam_treatment": None, "phi": None, "noise": "ridge"}),
    ("fit_zprior", RIDGE | {"phi": PHI, "level": 0.9}),
    ("fit_direct", DATA | SURVEY | {"fixed_effects": np.arange(72) % 3}),
    ("fit_least_squares", DATA | SURVEY | {"fixed_effects": np.arange(72) % 3}),
    (
        "fit_gp",
        DATA
        | PROCESS
        | {"kernel": "sop_gp", "propensity": rng.random(72), "knots": 3, "process": True},
    ),
    ("fit_gp", DATA | {"kernel": "ipw", "standardise": False}),
    (
        "fit_gp_continuous",
        DATA
        | PROCESS
        | {"prior": "direct", "treatment_hyperparameters": np.ones(3), "intercept": True},
    ),
    ("fit_gp_continuous", DATA | {"screen": True}),
    ("fit_logistic", DESIGN | {"lam": 1.0, "intercept": True}),
    ("logistic_path", DESIGN | {"lams": np.array([0.0, 1.0]), "intercept": False}),
    ("message_passing_fit", {"x": X, "y": A, "lam": 1.0}),
    ("message_passing_path", {"x": X, "y": A, "lam": 1.0, "iterations": 3}),
    ("fit_spike_slab", DATA | CHAINS | {"prior": "direct", "phi": PHI}),
    ("likelihood_penalty", {"X": X, "response": Y, "unpenalised": A, "noise_variance": 1.0}),
    ("ridge_coefficients", {"X": X, "response": Y, "lam": 1.0, "intercept": True}),
]
SIMULATIONS = [
    ("covariance_eigenvalues", {"law": LAW, "n": 6} | REPS),
    ("covariance_eigenvalues", {"law": RandomDesign(6, np.arange(1.0, 4)), "n": 6}),
    ("draw_data", MODEL),
    ("manova_eigenvalues", {"p": 3, "n1": 5, "n2": 6} | REPS),
    ("replicate", {"study": uniform_draws, "block": 1, "entries": 0} | REPS),
    (
        "simulate",
        MODEL | REPS | WORKERS | {"lam": np.ones(2), "lam_treatment": 2.0, "engine": "auto"},
    ),
    ("simulate", MODEL | REPS | {"lam": 1.0, "engine": "literal"}),
    ("spiked_eigenpairs", {"law": LAW, "n": 6, "spike": 4.0} | REPS),
    ("wigner_eigenvalues", {"n": 4, "variance": 1.0} | REPS),
    ("wigner_largest", {"n": 4, "beta": 1} | REPS),
    ("wishart_largest", {"n": 4, "p": 3, "beta": 1} | REPS),
    ("draw_selection_bias", {"prior": "ridge", "covariates": X, "phi": PHI} | LINEAR_PRIOR),
    (
        "draw_selection_bias",
        {"prior": "spike-and-slab", "covariates": 3, "phi_variance": 1.0}
        | {"phi_inclusion": 0.5, "beta_inclusion": 0.5}
        | LINEAR_PRIOR,
    ),
    *(
        ("draw_selection_bias", {"prior": prior, "beta_variance": 1.0} | REPS | settings)
        for prior, settings in [
            ("gp", {"covariates": 3, "bandwidth": 1.0, "phi": PHI, "intercept": 0.0}),
            ("gp", {"covariates": X, "bandwidth": 1.0, "phi": PHI, "intercept": 0.0}),
            ("gp", {"covariates": X, "propensity": rng.random(72)}),
            ("bart", {"covariates": 2, "trees": 3, "base": 0.5, "power": 2.0, "intercept": 0.0}),
            ("bart", {"covariates": X, "trees": 3, "phi_variance": 1.0}),
        ]
    ),
]
OTHERS = [
    (
        "audit",
        {"data": X, "treatment": A, "outcome": Y, "lam": None, "alpha": None, "reps": 0, "seed": 0}
        | {"covariates": None, "exclude": (), "categorical": ()},
    ),
    ("audit", {"data": X, "treatment": A, "outcome": Y, "treated": 1, "missing": -99} | SURVEY),
    ("count_factors", {"X": X, "level": 0.05}),
    ("shrink_covariance", {"X": X, "precision": False}),
    ("denoise", {"X": X, "rank": None}),
    ("denoise", {"X": X, "rank": 1}),
    ("reproduce", {"name": "table1"} | REPS | WORKERS),
    (
        "verify",
        {"law": LAW, "lam": 1.0, "eta": 1.0, "omega": 1.0, "lam_treatment": None, "reps": 50}
        | {"formulas": {"naive": rmt.naive_bias}, "seed": 0, "false_alarm_rate": 0.001}
        | {"max_reps": 50}
        | WORKERS,
    ),
]

# Classes are called through a method, and reports are rendered.
CALLERS = {"Adjustment": adjusted, "SpikeSlab": attempted}
CALLERS |= {"count_factors": counted}
CALLERS |= {"audit": audited, "reproduce": reproduced, "verify": verified}
for name in ("CrossFitAIPW", "DirectPrior", "LeastSquares", "NaiveRidge", "ZPrior"):
    CALLERS[name] = fitted(getattr(estimators, name))

CALLS = [
    (name, CALLERS.get(name) or getattr(home, name), arguments)
    for home, calls in ((estimators, ESTIMATORS), (simulation, SIMULATIONS), (rmt, OTHERS))
    for name, arguments in calls
]


def may_be_passed(argument, value):
    """Text could name a host to connect to, and a number of jobs would start that many."""
    if argument == "scheduler":
        return not (isinstance(value, str | bytes) and value)
    if argument in ("study", "progress"):
        # What a caller's own function raises is passed on.
        return not callable(value)
    return argument != "jobs" or not isinstance(value, np.integer)
