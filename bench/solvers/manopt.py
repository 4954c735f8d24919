"""Pymanopt on the Brockett cost, with analytic derivatives and no product made twice."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from eigenscape._operators import wrap

from ..problems.case import Array, Case
from .interface import Setting


def first_setting(method: str) -> Setting:
    rule = {"beta_rule": "PolakRibiere"} if method == "riemannian_cg" else {"theta": 0.5}
    return {"products": "eigenscape", "retraction": "polar", "optimiser": rule}


def alternatives(method: str) -> Iterator[Setting]:
    """Changes to try, one after another, on the best setting so far."""
    yield {"products": "numpy"}
    yield {"products": "transposed"}
    yield {"retraction": "qr"}
    rules = ("HestenesStiefel", "HagerZhang") if method == "riemannian_cg" else ()
    yield from ({"optimiser": {"beta_rule": rule}} for rule in rules)
    if method == "trust_region":
        yield {"optimiser": {"theta": 1.0}}


def minimise(
    case: Case, method: str, setting: Setting, start: Array, target: float, limit: float
) -> Array:
    import pymanopt

    A, weights = case.matrix, np.arange(case.k, 0.0, -1)
    choices: dict[str, Callable[[Array], Array]] = {
        "numpy": lambda X: A @ X,
        "transposed": lambda X: (X.T @ A).T,
        "eigenscape": wrap(A).core.multiply,
    }
    times = choices[setting["products"]]
    manifold = pymanopt.manifolds.Stiefel(case.size, case.k, retraction=setting["retraction"])
    recent: list[tuple[Array, Array, Array]] = []

    def at(X: Array) -> tuple[Array, Array]:
        """MXD and sym(XᵀMXD). The line search retracts to its last point a second time."""
        for point, MXD, S in recent:
            if point is X or (point[0, 0] == X[0, 0] and np.array_equal(point, X)):
                return MXD, S
        MXD = times(X) * weights
        S = X.T @ MXD
        recent[:] = [(X, MXD, (S + S.T) / 2), *recent[:1]]
        return at(X)

    def gradient(X: Array) -> Any:
        MXD, S = at(X)
        return X @ S - MXD

    analytic = pymanopt.function.numpy(manifold)
    problem = pymanopt.Problem(
        manifold,
        analytic(lambda X: -np.trace(at(X)[1]) / 2),
        riemannian_gradient=analytic(gradient),
        riemannian_hessian=analytic(
            lambda X, U: manifold.projection(X, U @ at(X)[1] - times(U) * weights)
        ),
    )
    kinds = pymanopt.optimizers
    optimiser = (kinds.TrustRegions if method == "trust_region" else kinds.ConjugateGradient)(
        min_gradient_norm=target,
        min_step_size=0,
        max_iterations=10**6,
        max_cost_evaluations=10**7,
        max_time=limit,
        verbosity=0,
        **setting["optimiser"],
    )
    # Two thread pools that take turns spin against each other.
    with threadpool_limits(1 if setting["products"] == "eigenscape" else None, "blas"):
        return np.asarray(optimiser.run(problem, initial_point=start).point)
