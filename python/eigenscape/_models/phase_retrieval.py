"""Phase retrieval: a signal from the intensities of its measurements."""

from pathlib import Path
from typing import Any

from .. import _core
from .._core import phase_retrieval as core
from .._estimate.fit import Bars, Fit, Surrogate, as_fit, save_fit, set_stages
from .._estimate.intensities import Noise, intensity_input
from .._files.saved import save_array
from .._gpu_arrays import on_host
from .._operators import wrap
from .._options import Callback, run_options
from .._places import placed
from .._tensors import like
from .._types import Array, MatrixLike

__all__ = ["phase_retrieval"]


def phase_retrieval(
    A: MatrixLike,
    y: Any,
    *,
    noise: Noise = "unknown",
    start: Any = None,
    surrogate: Surrogate = "improved",
    error_bar: Bars = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    device: str | None = None,
) -> Fit[Array]:
    """The x of y = |A @ x|², up to its sign or phase. It is complex if A is.

    Args:
        A: An array, a sparse matrix, or a LinearOperator with `rmatvec`.
        y: One intensity for each row of A, in any shape. NaN or a mask marks a missing one.
        noise: Fit its likelihood at the end. If it is unknown, amplitudes are fitted.
        start: A guess of any scale, in place of the warm start.
        surrogate: The matrix whose leading eigenvector is the warm start; "plain" is the paper's.
        error_bar: Also bound the errors of the solution and the warm start; "solution" is cheaper.
        refine: If false, the solution is made of the warm start.
        certify: Prove the warm start to be the leading eigenvector; if false, find it roughly.
        tol: The misfit that is small enough. Default: 1e-8, or 1e-5 in single precision.
        seed: The same seed and thread count give the same bits.
        max_products: Budget of products. One with A and one with its adjoint count as one.
        time_limit: In seconds.
        callback: Called after each step. It may return True to stop.
        device: As for `eigenpairs`, which also says how an A on a GPU is taken.

    Warns:
        ConvergenceWarning: The fit is unconfirmed or not unique, or the budget is spent.

    Raises:
        ValueError: A and y disagree in length, are not finite, or are too few; y is zero or holds
            no intensities; or the adjoint of A is wrong.
    """
    options = run_options(_core.FitOptions, tol, seed, max_products, time_limit, callback)
    set_stages(options, surrogate, error_bar, refine, certify)
    with placed(A, device) as place:
        wrapped = wrap(A, place)
        data, model = intensity_input(wrapped, on_host(y), 1, noise, on_host(start))
        found, signal = core.phase_retrieval(wrapped.core, data, options, model)
        return like(A, as_fit(found, place.give(signal), place))


def save(path: Path, fit: Fit[Array], signal: Array) -> None:
    """The whole fit as .npz, or else `signal`, which is the solution in its own shape."""
    if path.suffix.lower() == ".npz":
        save_fit(path, "phase_retrieval", fit, solution=signal)
    else:
        save_array(path, signal)
