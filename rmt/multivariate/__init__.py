"""From a plain data matrix to its factors, its covariance and its signal."""
