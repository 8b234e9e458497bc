"""Treatment effects under spike-and-slab priors."""
