"""`Experiment`: one replicate as a numpy function, and all that follows from it."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rmt._common.domains import POSITIVE
from rmt._common.types import Numbers, Reals, Value
from rmt.theory.arithmetic.base import Kind
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.numerical import numerical_values

if TYPE_CHECKING:
    from rmt.experimenting.report import ExperimentReport
    from rmt.theory.laws.base import Law


class Experiment:
    """One replicate of an estimator, written in numpy, and its limit as the sizes grow.

    Parameters
    ----------
    function : callable
        `function(xp, rng, **sizes, **parameters)`, where `xp` stands for numpy and `rng` for a
        generator. It returns a scalar, a dict of scalars or a symmetric matrix.
    sizes : dict
        Each size's proportion: at n, the size d is round(d·n).
    **parameters
        Numbers, arrays of them, and profiles. Sizes and parameters broadcast, and their type
        chooses the arithmetic. Anything else, such as text, reaches the function as it is.

    Examples
    --------
    >>> import rmt
    >>> def resolvent(xp, rng, N, P, lam):
    ...     X = rng.standard_normal((N, P))
    ...     return xp.trace(xp.linalg.inv(X.T @ X / N + lam * xp.eye(P))) / P
    >>> round(rmt.Experiment(resolvent, {"N": 1, "P": 1}, lam=1).limit(), 10)
    0.6180339887
    """

    def __init__(
        self, function: Callable[..., Any], /, sizes: Mapping[str, Numbers], **parameters: Any
    ) -> None:
        self._arguments = Arguments.checked(function, sizes, parameters)
        self.function, self.sizes, self.parameters = function, dict(sizes), parameters

    def replace(self, **changes: Any) -> "Experiment":
        """The same experiment, with these sizes and parameters changed.

        Parameters
        ----------
        **changes
            New values, under the names that the function gives them.

        Returns
        -------
        Experiment
            A new one. This one stays as it is.

        Examples
        --------
        >>> import rmt
        >>> share = rmt.Experiment(lambda xp, rng, N, P: P / (N + P), {"N": 1, "P": 1})
        >>> share.replace(P=[1, 3]).limit()
        array([0.5 , 0.75])
        """
        sizes = {name: changes.pop(name, value) for name, value in self.sizes.items()}
        return Experiment(self.function, sizes, **self.parameters | changes)

    def limit(self) -> Value:
        """The value that the result tends to, or a dict of them. Floats keep 10 digits.

        If any argument is from sympy, the result is an exact expression. An inverse's response is
        written out if it is rational, or has one square root whose sign follows from the symbols'
        assumptions. Otherwise it is a function v, which sympy can evaluate and differentiate.
        Where an inverse does not exist, the expression has no value.

        Returns
        -------
        number, array or dict
            In the shape and the arithmetic of the sizes and parameters.

        Examples
        --------
        >>> import rmt
        >>> def mean_square(xp, rng, N, sd):
        ...     return xp.mean(rng.normal(0, sd, N) ** 2)
        >>> rmt.Experiment(mean_square, {"N": 1}, sd=[1, 2]).limit()
        array([1., 4.])
        >>> import sympy
        >>> def variance(xp, rng, N, P):
        ...     X = rng.standard_normal((N, P))
        ...     return xp.trace(xp.linalg.inv(X.T @ X))
        >>> rmt.Experiment(variance, {"N": 1, "P": sympy.Symbol("r")}).limit()
        Piecewise((-r/(r - 1), r < 1), (nan, True))
        """
        return _unpacked(self._values(attrgetter("limits"), self._arguments.kind))

    def sd(self, n: Numbers) -> Value:
        """The result's standard deviation at n, to first order in 1/√n, or a dict of them.

        It is 0 for a bare trace, which fluctuates only by O(1/n).

        Parameters
        ----------
        n : number, array or sympy expression
            At n, the size d is round(d·n).

        Returns
        -------
        number, array or dict
            In the units of the function's result.

        Examples
        --------
        >>> import rmt
        >>> def mean_square(xp, rng, N):
        ...     return xp.mean(rng.standard_normal(N) ** 2)
        >>> round(rmt.Experiment(mean_square, {"N": 1}).sd(n=200), 10)
        0.1
        """
        ops = arithmetic_for(n, least=self._arguments.kind)
        n = ops.argument("n", n, POSITIVE)
        variances = self._values(attrgetter("scaled_variances"), ops.kind)
        if ops.kind == Kind.SYMPY:
            from rmt.symbolic.exact_limits.values import standard_deviations

            return _unpacked({k: standard_deviations(v, n) for k, v in variances.items()})
        root = partial(ops.run, lambda variance, n: (variance / n) ** 0.5)
        return _unpacked({name: root(value, n) for name, value in variances.items()})

    def formula(self, of: Literal["limit", "sd"] = "limit") -> Any:
        """The result as a solved `Formula` in the function's parameters, or a dict of them.

        The first size is the unit, so the others enter as ratios to it. Profiles enter through
        integrals over their law. `values` holds each symbol's value, with the roots.

        Parameters
        ----------
        of : {"limit", "sd"}
            "sd" gives √N times the standard deviation, where N is the first size.

        Returns
        -------
        Formula or dict
            With the sympy `expression`, and `latex()` and `python()` to write it out.

        Examples
        --------
        >>> import rmt
        >>> def least_squares(xp, rng, N, P, sigma):
        ...     X, noise = rng.standard_normal((N, P)), rng.normal(0, sigma, N)
        ...     return xp.sum(xp.linalg.solve(X.T @ X, X.T @ noise) ** 2)
        >>> rmt.Experiment(least_squares, {"N": 2, "P": 1}, sigma=1).formula().expression
        r*sigma**2/(1 - r)
        """
        from rmt.symbolic.derived.formulas import derived_formulas

        return _unpacked(derived_formulas(self._arguments, of))

    def law(self) -> "Law":
        """The limiting law of the eigenvalues, if the function returns a symmetric matrix.

        It is a law like any other, with its bulks and atoms, in float64 only.

        Returns
        -------
        Law
            With `pdf`, `cdf`, `stieltjes` and the rest.

        Examples
        --------
        >>> import rmt
        >>> def gram(xp, rng, N, P):
        ...     X = rng.standard_normal((N, P))
        ...     return X.T @ X / N
        >>> law = rmt.Experiment(gram, {"N": 1, "P": 4}).law()
        >>> [round(edge, 10) for edge in law.bulks()[0]], round(law.atoms()[0], 10)
        ([1.0, 9.0], 0.75)
        """
        from rmt.experimenting.law import law_of

        return law_of(self)

    def simulate(
        self,
        n: int,
        reps: int = 200,
        seed: int = 0,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Any:
        """The function's own results on numpy, with the replicates first, or a dict of them.

        The next axes are those of the sizes and parameters, whose points share each replicate's
        random numbers. A matrix adds a last axis of sorted eigenvalues.

        Parameters
        ----------
        n : int
            The size d is round(d·n).
        reps, seed : int
            The number of replicates, and the seed of their random numbers.
        jobs : int, optional
            The number of worker processes, as in `rmt.simulate`. The results do not depend on it.
        scheduler : str, optional
            The address of a dask cluster to run on instead.
        progress : callable, optional
            Called with the number of replicates that are done, and their total.

        Returns
        -------
        array or dict
            With a first axis of length `reps`.

        Examples
        --------
        >>> import rmt
        >>> def mean_square(xp, rng, N, sd):
        ...     return xp.mean(rng.normal(0, sd, N) ** 2)
        >>> draws = rmt.Experiment(mean_square, {"N": 1}, sd=[1, 2]).simulate(n=400, reps=100)
        >>> draws.shape, draws.mean(axis=0).round(1)
        ((100, 2), array([1., 4.]))
        """
        from rmt.experimenting.literal import literal
        from rmt.simulation.parallel.workers import workers

        with workers(jobs, scheduler, progress):
            draws = literal(self._arguments).simulate(n, reps, seed)
        shape = self._arguments.shape
        return _unpacked({k: v.reshape(len(v), *shape, *v.shape[2:]) for k, v in draws.items()})

    def verify(
        self,
        formula: Any = None,
        *,
        n: int | None = None,
        reps: int | None = None,
        max_reps: int | None = None,
        points: int = 7,
        seed: int = 0,
        false_alarm_rate: float = 0.001,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> "ExperimentReport":
        """Check the limit and the standard deviation, or the law, by running the function.

        It runs at n/4 and at n, and the results are extrapolated in 1/n. Each row states the error
        that it could have seen, and is inconclusive if that is over 5%. `.plot()` draws the report.

        Parameters
        ----------
        formula : optional
            Your own limit, to check instead: numbers, a function of any of the sizes and parameters
            by name, a sympy expression, a `Formula`, or a dict of them; for a matrix, a `Law`. It
            must also match the derived limit to six digits, unless none can be derived.
        n : int, optional
            The larger simulation's n. By default the sizes are near 150.
        reps : int, optional
            Replicates at n, 200 or more: by default 1,600, and fewer for a curve or a matrix.
        max_reps : int, optional
            A blunt check is run again with up to this many, if they would let it see 5%. It is
            twice `reps` by default. If neither is given, a blunt limit is run again with the n and
            the replicates that it needs, for up to about 20 times the cost.
        points : int
            A longer curve is simulated at this many of its points, evenly spread.
        seed : int
            Of the replicates' random numbers.
        false_alarm_rate : float
            The chance that a right formula fails, as in `rmt.verify`.
        jobs : int, optional
            The number of worker processes, as in `rmt.simulate`. The results do not depend on it.
        scheduler : str, optional
            The address of a dask cluster to run on instead.
        progress : callable, optional
            Called with the number of replicates that are done, and their total.

        Returns
        -------
        ExperimentReport
            A row for each check, and `passed` for them all.

        Examples
        --------
        >>> import rmt
        >>> def trace(xp, rng, N, P):
        ...     X = rng.standard_normal((N, P))
        ...     return xp.trace(X.T @ X @ X.T @ X) / (P * N**2)
        >>> experiment = rmt.Experiment(trace, {"N": 1, "P": 0.5})
        >>> experiment.verify(lambda N, P: 1 + P / N, reps=200).passed
        True
        >>> experiment.verify(lambda N, P: 1 + N / P, reps=200).passed
        False
        """
        from rmt.experimenting.checking import Effort, verified
        from rmt.simulation.parallel.workers import workers

        effort = Effort(n, reps, max_reps, points, seed, false_alarm_rate)
        with workers(jobs, scheduler, progress):
            return verified(self, self._arguments, formula, effort)

    def normal(self, n: Reals) -> Any:
        """The result's normal law at n, as a frozen `scipy.stats.norm`, or a dict of them.

        Its mean is the limit, and its standard deviation is `sd(n)`.

        Parameters
        ----------
        n : number or array
            At n, the size d is round(d·n).

        Returns
        -------
        scipy.stats frozen distribution or dict
            In the units of the function's result.

        Examples
        --------
        >>> import rmt
        >>> def mean_square(xp, rng, N):
        ...     return xp.mean(rng.standard_normal(N) ** 2)
        >>> float(rmt.Experiment(mean_square, {"N": 1}).normal(n=200).cdf(1.1).round(4))
        0.8413
        """
        from rmt.experimenting.normal import normal_law

        return normal_law(self._arguments, self.limit(), self.sd(n))

    def _values(self, limits_of: Callable[..., Any], kind: Kind) -> dict[Any, Any]:
        if kind == Kind.SYMPY:
            from rmt.symbolic.exact_limits.values import exact_values

            values = exact_values(self._arguments, limits_of)
        else:
            values = numerical_values(self._arguments, limits_of, kind)
        return {name: value.reshape(self._arguments.shape)[()] for name, value in values.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.function, self.sizes, self.parameters)

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", "function")
        return f"<Experiment {name}({', '.join([*self.sizes, *self.parameters])})>"


def _rebuilt(function: Any, sizes: Any, parameters: Any) -> Experiment:
    return Experiment(function, sizes, **parameters)


def _unpacked(values: dict[Any, Any]) -> Any:
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in values.items()}
    return plain.get(None, plain)
