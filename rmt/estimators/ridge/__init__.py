"""Ridge fits of a treatment effect: naive, Z-prior, debiased and the direct prior.

There are two routes. One penalty takes a Cholesky solve (`cholesky`). A path, a penalty chosen by
REML or an ill-conditioned problem takes one decomposition (`basis`), and fits on its eigenvectors.
"""
