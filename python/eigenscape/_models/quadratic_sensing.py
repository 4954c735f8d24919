"""Quadratic sensing: a semidefinite matrix from intensities."""

from pathlib import Path
from typing import Any

from .. import _core
from .._core import quadratic_sensing as core
from .._estimate.fit import Bars, Fit, Rank, Surrogate, as_fit, checked_rank, set_stages
from .._estimate.intensities import Noise, intensity_input
from .._estimate.low_rank import LowRank, save_low_rank
from .._operators import wrap
from .._options import Callback, run_options
from .._tensors import like
from .._types import MatrixLike

__all__ = ["quadratic_sensing"]


def quadratic_sensing(
    A: MatrixLike,
    y: Any,
    rank: Rank,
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
) -> Fit[LowRank]:
    """The M = FFᴴ for which y[i] is the squared norm of row i of A @ F.

    `rank` may be "auto": the lowest that leaves only noise. `start` is a guess of F. The other
    arguments are those of `phase_retrieval`.
    """
    options = run_options(_core.FitOptions, tol, seed, max_products, time_limit, callback)
    set_stages(options, surrogate, error_bar, refine, certify)
    r = checked_rank(rank)
    wrapped = wrap(A)
    data, model = intensity_input(wrapped, y, r, noise, start)
    found, M = core.quadratic_sensing(wrapped.core, data, r, options, model)
    return like(A, as_fit(found, LowRank(M.left, M.right)))


def save(path: Path, fit: Fit[LowRank]) -> None:
    save_low_rank(path, "quadratic_sensing", fit)
