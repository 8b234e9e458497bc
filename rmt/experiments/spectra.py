"""Random matrices, for their spectra."""


def separable_covariance(xp, rng, N, P, s=1, t=1):
    """The sample covariance XᵀX/N, where the covariance of X's entries is T ⊗ Σ.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of columns.
    s : number or profile on P
        The eigenvalues of Σ, the covariance between columns.
    t : number or profile on N
        The eigenvalues of T, the covariance between rows.

    Returns
    -------
    array of shape (P, P)
        One draw of the matrix.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rmt.experiments.separable_covariance(np, np.random.default_rng(0), N=8, P=3).shape
    (3, 3)
    """
    Z = rng.standard_normal((N, P))
    X = (Z.T * xp.sqrt(t)).T * xp.sqrt(s)
    return X.T @ X / N
