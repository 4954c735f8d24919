"""Users' LinearOperators as the core's callbacks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._places import Place
from ._types import Array

Product = Callable[[Array], Array]

_NO_ADJOINT = "the operator has no adjoint product. Supply rmatvec."


def callback(
    shape: tuple[int, int],
    dtype: np.dtype[Any],
    products: tuple[Product, Product],
    blocks: bool,
    place: Place,
) -> _core.Operator:
    """`products` are those with the operator and with its adjoint."""
    empty = partial(place.empty, dtype=dtype)
    ranks = place.ranks if place.is_square else None
    communicates = ranks is not None and not ranks.any(shape[0] != shape[1])
    like = np.zeros(1, dtype)
    return _core.callback(*shape, like, *products, blocks, communicates, place.core, empty)


def _base_class(A: Any) -> type | None:
    """SciPy's or CuPy's LinearOperator, which are built alike."""
    bases = (kind for kind in type(A).__mro__ if kind.__name__ == "LinearOperator")
    return next((kind for kind in bases if "scipy.sparse.linalg" in kind.__module__), None)


def takes_blocks(A: Any, adjoint: bool = False) -> bool:
    """Whether the user supplied `matmat`. SciPy's stand-in for it passes `matvec` columns of shape
    (n, 1), on which many functions are silently wrong."""
    base = _base_class(A)
    if base is None:
        return hasattr(A, "rmatmat" if adjoint else "matmat")
    if hasattr(A, "_CustomLinearOperator__matmat_impl"):
        return getattr(A, f"_CustomLinearOperator__{'r' * adjoint}matmat_impl") is not None
    if type(A).__module__ == base.__module__:
        flips = type(A).__name__ in ("_AdjointLinearOperator", "_TransposedLinearOperator")
        parts = [part for part in getattr(A, "args", ()) if isinstance(part, base)]
        return all(takes_blocks(part, adjoint != flips) for part in parts)
    method = "_rmatmat" if adjoint else "_matmat"
    return getattr(type(A), method) is not getattr(base, method)


def checked_product(A: Any, adjoint: bool, dtype: np.dtype[Any], place: Place) -> Product:
    prefix = "r" if adjoint else ""
    length = int(A.shape[adjoint])
    in_blocks = takes_blocks(A, adjoint)

    def checked(result: Any, width: int) -> Array:
        Y = place.columns(result, dtype, "the operator's result")
        if Y.shape != (length, width):
            raise ValueError(
                f"the operator returned shape {tuple(np.shape(result))} for {width} vector(s). "
                f"It must return {length} rows for each."
            )
        return Y

    def apply(X: Array) -> Array:
        try:
            return multiply(X)
        except NotImplementedError as error:
            if not adjoint:
                raise
            raise ValueError(_NO_ADJOINT) from error

    def multiply(X: Array) -> Array:
        if not hasattr(A, f"{prefix}matvec"):
            raise NotImplementedError
        if in_blocks:
            return checked(getattr(A, f"{prefix}matmat")(X), X.shape[1])
        Y: Array = place.empty(length, X.shape[1], dtype)
        for j, x in enumerate(X.T):
            y = checked(getattr(A, f"{prefix}matvec")(x), 1)
            Y[:, j : j + 1] = place.give(y) if isinstance(y, np.ndarray) else y
        return Y

    return apply
