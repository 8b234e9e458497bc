"""Random matrices and their eigenvalues."""
