"""Internal: the positive eigenvalues that XᵀX/N and XXᵀ/N share, by Silverstein's equation."""
