"""`count` and `factorise`."""

from typing import Any

from scipy.sparse.linalg import LinearOperator

from . import _core
from ._operators import CoreOperator, Wrapped, wrap_together
from ._options import band_ends, real
from ._places import Place, placed
from ._types import MatrixLike


def _prepared(
    A: MatrixLike, place: Place, mass: MatrixLike, time_limit: float | None
) -> tuple[Wrapped, _core.FactorOptions]:
    options = _core.FactorOptions()
    wrapped, (options.mass,) = wrap_together(A, place, mass=mass)
    options.time_limit = None if time_limit is None else real(time_limit, "time_limit")
    return wrapped, options


def _too_late(time_limit: Any) -> TimeoutError:
    return TimeoutError(f"the factors took more than the time limit of {time_limit} s. Raise it.")


def count(
    A: MatrixLike,
    between: tuple[float, float],
    *,
    mass: MatrixLike = None,
    time_limit: float | None = None,
) -> int:
    """How many eigenvalues lie in the closed interval `between`, by the inertia of two factors.

    The arguments are those of `eigenpairs`. An operator is formed first, up to 20,000 rows.

    Raises:
        TimeoutError: The time limit came first.
        ValueError: As in `eigenpairs`, or the count could not be exact.
    """
    with placed(A) as place:
        band = _core.Band(*band_ends(between))
        wrapped, options = _prepared(A, place, mass, time_limit)
        found = _core.count(wrapped.core, band, options)
    if found is None:
        raise _too_late(time_limit)
    return found


def factorise(
    A: MatrixLike, near: float, *, mass: MatrixLike = None, time_limit: float | None = None
) -> LinearOperator:
    """(A − near · B)⁻¹, as factors that later calls with this shift can share.

    Pass it as the `inverse` of `eigenpairs` and `certify`, or as the `OPinv` of `eigsh`. It does
    not follow later changes to the matrices. The arguments and errors are those of `count`.
    """
    with placed(A) as place:
        wrapped, options = _prepared(A, place, mass, time_limit)
        core = _core.factorise(wrapped.core, real(near, "near"), options)
    if core is None:
        raise _too_late(time_limit)
    inverse = wrapped._replace(core=core)
    return CoreOperator(lambda: inverse)
