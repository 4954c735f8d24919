"""The cost, its derivatives and the manifold. Each raises ValueError unless X is orthonormal."""

from typing import Any, Literal

from .._core import geometry
from .._options import choice
from .._types import Array, MatrixLike
from ._input import alike, shaped_like, weight_list, with_matrix

Retraction = Literal["polar", "qr"]


def cost(M: MatrixLike, X: Any, weights: Any = None) -> float:
    """−½ tr(XᴴMXD). The weights in D are positive and distinct; by default (r, …, 1)."""
    core, (point,) = with_matrix(M, X=X)
    return geometry.cost(core, point, weight_list(weights))


def gradient(M: MatrixLike, X: Any, weights: Any = None) -> Array:
    """The Riemannian gradient of the cost."""
    core, (point,) = with_matrix(M, X=X)
    return shaped_like(X, geometry.gradient(core, point, weight_list(weights)))


def hessian(M: MatrixLike, X: Any, U: Any, weights: Any = None) -> Array:
    """The product of the Riemannian Hessian with the tangent part of U."""
    core, (point, direction) = with_matrix(M, X=X, U=U)
    return shaped_like(X, geometry.hessian(core, point, direction, weight_list(weights)))


def project(X: Any, Z: Any) -> Array:
    """The part of Z in the tangent space at X."""
    return shaped_like(X, geometry.project(*alike(X=X, Z=Z)))


def retract(X: Any, U: Any, method: Retraction = "polar") -> Array:
    """The point reached from X by the tangent part of U.

    "polar" gives the nearest point to X + U, and is accurate to second order; "qr" to first.
    """
    point, step = alike(X=X, U=U)
    return shaped_like(
        X, geometry.retract(point, step, choice(method, geometry.Retraction, "method"))
    )


def distance(X: Any, V: Any) -> float:
    """‖X − V‖ in Frobenius norm, once each column of V has the nearest sign or phase."""
    return geometry.distance(*alike(X=X, V=V))


def sines(X: Any, V: Any) -> Array:
    """The sines of the principal angles between the spans of X and V, largest first."""
    return geometry.sines(*alike(X=X, V=V))
