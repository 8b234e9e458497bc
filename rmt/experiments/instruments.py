"""Instrumental variables, when the instruments are a share of the rows."""


def two_stage_least_squares(xp, rng, N, P, strength=1, rho=0.5):
    """The error γ̂ − γ of two-stage least squares with P < N instruments.

    The model is A = Zπ + ν and Y = γA + ε, with unit noise. The error does not depend on γ.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of instruments.
    strength : number
        E‖π‖², the variance of the treatment that the instruments explain.
    rho : number
        The correlation of ν and ε.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> fit = rmt.Experiment(rmt.experiments.two_stage_least_squares, {"N": 1, "P": 0.25})
    >>> round(fit.limit(), 4)
    0.1
    """
    Z, nu = rng.standard_normal((N, P)), rng.standard_normal(N)
    A = Z @ rng.standard_normal(P) * xp.sqrt(strength / P) + nu
    Y = rho * nu + xp.sqrt(1 - rho**2) * rng.standard_normal(N)
    fitted = Z @ xp.linalg.solve(Z.T @ Z, Z.T @ A)
    return (fitted @ Y) / (fitted @ A)
