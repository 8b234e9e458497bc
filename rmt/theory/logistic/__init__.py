"""High-dimensional logistic regression, and the variance of cross-fit AIPW."""
