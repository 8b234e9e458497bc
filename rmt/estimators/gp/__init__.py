"""Treatment effects under Gaussian-process priors."""
