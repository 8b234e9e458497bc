"""The error γ̂ − γ of a treatment's effect, adjusted by ridge for many confounders."""

from rmt.errors import InputError


def confounded(xp, rng, N, P, eta, omega, s, signal):
    """X, the treatment A, and the outcome without the treatment's effect."""
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    phi = rng.standard_normal(P) * xp.sqrt(signal / (N * eta))
    beta = omega * phi + rng.standard_normal(P) * xp.sqrt(signal / (N * eta))
    return X, X @ phi + rng.standard_normal(N), X @ beta + rng.standard_normal(N)


def naive(xp, rng, N, P, lam=1, eta=1, omega=1, s=1, signal=1):
    """The error of the treatment's coefficient in a ridge fit that leaves it unpenalised.

    The model is A = Xφ + ν and Y = Xβ + γA + ε, with unit noise. The entries of φ and of β − ωφ
    are independent, with variance `signal`/(Nη). The error does not depend on γ.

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
    eta : number
        The penalty that suits the treatment's signal, where `signal` is 1.
    omega : number
        The strength of confounding.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        The signal's relative variance along each of Σ's eigenvectors.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.naive, {"N": 1, "P": 2}, eta=0.4).limit(), 4)
    0.7795
    """
    X, A, Y = confounded(xp, rng, N, P, eta, omega, s, signal)
    RA = xp.linalg.solve(X @ X.T / N + lam * xp.eye(N), A)
    return (RA @ Y) / (RA @ A)


def zprior(xp, rng, N, P, lam=1, eta=1, omega=1, s=1, signal=1):
    """The error of ridge with the fitted treatment Â as a second unpenalised regressor.

    The model is that of `naive`. Both stages have the penalty `lam`.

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
    eta : number
        The penalty that suits the treatment's signal, where `signal` is 1.
    omega : number
        The strength of confounding.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        The signal's relative variance along each of Σ's eigenvectors.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.zprior, {"N": 1, "P": 2}, eta=0.4).limit(), 4)
    0.2955
    """
    X, A, Y = confounded(xp, rng, N, P, eta, omega, s, signal)
    M = lam * xp.linalg.inv(X @ X.T / N + lam * xp.eye(N))
    fitted = A - M @ A
    target = A - fitted * (fitted @ M @ A) / (fitted @ M @ fitted)
    return (target @ M @ Y) / (target @ M @ A)


def debiased(xp, rng, N, P, lam=1, eta=1, omega=1, gamma=1, s=1, signal=1):
    """The error of ridge with the residual A − Â in place of the treatment.

    The model is that of `naive`.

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
    eta : number
        The penalty that suits the treatment's signal, where `signal` is 1.
    omega : number
        The strength of confounding.
    gamma : number
        The true effect.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        The signal's relative variance along each of Σ's eigenvectors.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.debiased, {"N": 1, "P": 2}).limit(), 4)
    2.0
    """
    X, A, Y = confounded(xp, rng, N, P, eta, omega, s, signal)
    M = lam * xp.linalg.inv(X @ X.T / N + lam * xp.eye(N))
    residual = M @ A
    return (residual @ M @ (Y + gamma * A)) / (residual @ M @ residual) - gamma


def penalised_treatment(xp, rng, N, P, lam=1, eta=1, omega=1, gamma=1, s=1, signal=1):
    """The error of ridge that penalises the treatment like a covariate, by Nλ(γ² + ‖β‖²).

    The model is that of `naive`.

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
    eta : number
        The penalty that suits the treatment's signal, where `signal` is 1.
    omega : number
        The strength of confounding.
    gamma : number
        The true effect.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        The signal's relative variance along each of Σ's eigenvectors.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.penalised_treatment, {"N": 1, "P": 2}).limit(), 4)
    -0.2071
    """
    X, A, Y = confounded(xp, rng, N, P, eta, omega, s, signal)
    RA = xp.linalg.solve(X @ X.T / N + lam * xp.eye(N), A)
    return RA @ (Y + gamma * A) / (RA @ A + N) - gamma


def dml(xp, rng, N, P, lam=1, eta=1, omega=1, s=1, signal=1, folds=5):
    """The error of cross-fit double machine learning, with ridge for both regressions.

    A and Y are each predicted from the other folds, with the penalty Nλ, and the estimate is the
    pooled slope of the residuals. The model is that of `naive`. The error does not depend on γ.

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
    eta : number
        The penalty that suits the treatment's signal, where `signal` is 1.
    omega : number
        The strength of confounding.
    s : number or profile on P
        The eigenvalues of the covariates' covariance Σ.
    signal : number or profile on P
        The signal's relative variance along each of Σ's eigenvectors.
    folds : int
        The number of folds, 2 or more.

    Returns
    -------
    float
        γ̂ − γ in one data set.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.Experiment(rmt.experiments.dml, {"N": 1, "P": 1}, lam=0.5, folds=2).limit(), 4)
    0.3333
    """
    if folds < 2:
        raise InputError("folds must be 2 or more")
    X, A, Y = confounded(xp, rng, N, P, eta, omega, s, signal)
    fold = xp.concatenate(
        [xp.full(N, k)[k * N // folds : (k + 1) * N // folds] for k in range(folds)]
    )
    covariance = variance = 0
    for k in range(folds):
        held, rest = fold == k, fold != k
        X_held, X_rest = X[held], X[rest]
        gram = X_rest.T @ X_rest + N * lam * xp.eye(P)
        a, y = (v[held] - X_held @ xp.linalg.solve(gram, X_rest.T @ v[rest]) for v in (A, Y))
        covariance, variance = covariance + a @ y, variance + a @ a
    return covariance / variance
