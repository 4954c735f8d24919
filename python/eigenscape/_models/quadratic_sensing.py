"""Quadratic sensing: a semidefinite matrix from intensities."""

from pathlib import Path
from typing import Any

from .._estimate.fit import Fit, Rank, Surrogate, as_fit, checked_rank, stages
from .._estimate.intensities import Noise, fit_intensities
from .._estimate.low_rank import LowRank, save_low_rank
from .._operators import wrap
from .._options import Callback, run_options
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
    error_bar: bool = False,
    refine: bool = True,
    certify: bool = True,
    tol: float | None = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[LowRank]:
    """The M = FFᴴ for which y[i] is the squared norm of row i of A @ F.

    `rank` may be "auto": the largest that the data support. `start` is a guess of F. The other
    arguments are those of `phase_retrieval`.
    """
    options = run_options(tol, seed, max_products, time_limit, callback)
    options |= stages(surrogate, error_bar, refine, certify) | checked_rank(rank)
    return as_fit(fit_intensities(wrap(A), y, noise, start, options), lambda M: LowRank(**M))


def save(path: Path, fit: Fit[LowRank]) -> None:
    save_low_rank(path, "quadratic_sensing", fit)
