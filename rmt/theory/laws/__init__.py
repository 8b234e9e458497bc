"""The `Law` type, and the laws that are not those of a sample covariance."""
