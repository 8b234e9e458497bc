"""The selection bias Δ, and the priors that a model induces on it."""
