"""The risk of linear regression: with no penalty, with one, and on random features."""


def linear_model(xp, rng, N, P, s, signal, noise):
    """X, β and y = Xβ + ε."""
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    beta = rng.standard_normal(P) * xp.sqrt(signal / P)
    return X, beta, X @ beta + rng.standard_normal(N) * xp.sqrt(noise)


def ridge_risk(xp, rng, N, P, lam=1, s=1, t=1, signal=1, noise=1):
    """Ridge's excess risk (β̂ − β)ᵀT(β̂ − β), on new covariates whose covariance is T.

    The model is y = Xβ + ε. With `t` = `s` there is no covariate shift, and with `t` = 1 the risk
    is ‖β̂ − β‖².

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    lam : number
        The fit adds Nλ‖β‖² to the squared error.
    s, t : number or profile on P
        The eigenvalues of Σ, the covariance in training, and of T. They share eigenvectors.
    signal : number or profile on P
        P · Var β along each eigenvector.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    float
        The risk of the fit to one data set.

    Examples
    --------
    >>> import rmt
    >>> s, t = rmt.Profile("P", [1, 10]), rmt.Profile("P", [10, 1])
    >>> round(rmt.Experiment(rmt.experiments.ridge_risk, {"N": 1, "P": 2}, s=s, t=t).limit(), 4)
    4.649
    """
    X, beta, y = linear_model(xp, rng, N, P, s, signal, noise)
    error = X.T @ xp.linalg.solve(X @ X.T + N * lam * xp.eye(N), y) - beta
    return error @ (t * error)


def ridgeless_risk(xp, rng, N, P, s=1, t=1, signal=1, noise=1):
    """The excess risk of least squares if P < N, and of the least-norm interpolant if P > N.

    The model is that of `ridge_risk`. At P = N the risk is infinite.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    t : number or profile on P
        The eigenvalues of the new covariates' covariance, along Σ's eigenvectors.
    signal : number or profile on P
        P · Var β along each eigenvector.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    float
        The risk of the fit to one data set.

    Examples
    --------
    >>> import rmt
    >>> rmt.Experiment(rmt.experiments.ridgeless_risk, {"N": 1, "P": [0.5, 2]}).limit()
    array([1. , 1.5])
    """
    X, beta, y = linear_model(xp, rng, N, P, s, signal, noise)
    fit = xp.linalg.solve(X.T @ X, X.T @ y) if P < N else X.T @ xp.linalg.solve(X @ X.T, y)
    return (fit - beta) @ (t * (fit - beta))


def least_squares(xp, rng, N, P, s=1, noise=1):
    """The error ‖β̂ − β‖² of least squares, for P < N. It does not depend on β.

    The model is that of `ridge_risk`.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    float
        The error in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.least_squares, {"N": 1, "P": 0.75}).limit(), 4)
    3.0
    """
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    error = xp.linalg.solve(X.T @ X, X.T @ (rng.standard_normal(N) * xp.sqrt(noise)))
    return error @ error


def generalised_ridge(xp, rng, N, P, lam=1, d=1, s=1, signal=1, noise=1):
    """The excess risk (β̂ − β)ᵀΣ(β̂ − β) of ridge with the penalty NλβᵀDβ.

    The model is that of `ridge_risk`.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    lam : number
        The penalty λ.
    d : number or profile on P
        D's eigenvalues along Σ's eigenvectors. Positive.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        P · Var β along each eigenvector.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    float
        The risk of the fit to one data set.

    Examples
    --------
    >>> import rmt
    >>> signal, d = rmt.Profile("P", [1, 4]), rmt.Profile("P", [2, 0.5])
    >>> fit = rmt.Experiment(rmt.experiments.generalised_ridge, {"N": 1, "P": 2}, signal=signal)
    >>> round(fit.limit(), 4), round(fit.replace(d=d).limit(), 4)
    (1.716, 1.5358)
    """
    X, beta, y = linear_model(xp, rng, N, P, s, signal, noise)
    weighted = X / d
    error = weighted.T @ xp.linalg.solve(weighted @ X.T + N * lam * xp.eye(N), y) - beta
    return error @ (s * error)


def gcv(xp, rng, N, P, lam=1, s=1, signal=1, noise=1):
    """Ridge's generalised cross-validation score, and the risk that it estimates.

    The model is that of `ridge_risk`.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    lam : number
        The fit adds Nλ‖β‖² to the squared error.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        P · Var β along each eigenvector.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    dict
        "gcv", and "risk": the mean squared error in predicting a new response, noise included.

    Examples
    --------
    >>> import rmt
    >>> limits = rmt.Experiment(rmt.experiments.gcv, {"N": 1, "P": 2}).limit()
    >>> round(limits["gcv"], 4), round(limits["risk"], 4)
    (1.8107, 1.8107)
    """
    X, beta, y = linear_model(xp, rng, N, P, s, signal, noise)
    # The residuals are λRy, and λ cancels from the score.
    R = xp.linalg.inv(X @ X.T / N + lam * xp.eye(N))
    Ry = R @ y
    error = X.T @ Ry / N - beta
    return {
        "gcv": (Ry @ Ry / N) / (xp.trace(R) / N) ** 2,
        "risk": error @ (s * error) + xp.mean(noise * xp.ones(N)),
    }


def random_features(xp, rng, N, P, M, lam=1, s=1, signal=1, noise=1):
    """The excess risk of ridge on M linear random features XW, where Var W = 1/P.

    The fit θ̂ has the penalty Nλ‖θ‖², and the risk is (Wθ̂ − β)ᵀΣ(Wθ̂ − β).
    The model is that of `ridge_risk`.

    Parameters
    ----------
    xp : module
        numpy, or what stands for it.
    rng : numpy.random.Generator
        The source of all randomness.
    N, P : int
        The numbers of rows and of covariates.
    M : int
        The number of features.
    lam : number
        The penalty λ.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        P · Var β along each eigenvector.
    noise : number or profile on N
        The variance of ε in each row.

    Returns
    -------
    float
        The risk of the fit to one data set.

    Examples
    --------
    >>> import rmt
    >>> sizes = {"N": 1, "P": 0.5, "M": 1.5}
    >>> fit = rmt.Experiment(rmt.experiments.random_features, sizes, lam=0.1, noise=0.25)
    >>> round(fit.limit(), 4)
    0.1994
    """
    X, beta, y = linear_model(xp, rng, N, P, s, signal, noise)
    W = rng.standard_normal((P, M)) / xp.sqrt(P)
    F = X @ W
    theta = F.T @ xp.linalg.solve(F @ F.T + N * lam * xp.eye(N), y)
    error = W @ theta - beta
    return error @ (s * error)
