"""The names and the interval that the theory, the fits and the simulations share."""

PLUG_IN = ("zprior", "debiased")
TRUE_PHI = ("oracle", "debiased_oracle")
ESTIMATORS = ("naive", "zprior", "oracle", "debiased", "debiased_oracle")

# Of a 95% interval.
NORMAL_QUANTILE = 1.959963984540054
