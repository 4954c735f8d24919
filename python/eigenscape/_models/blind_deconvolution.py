"""A message in a known code, which has crossed an unknown channel."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .._arrays import as_array, as_columns, cast, is_complex
from .._core import deconvolution as core
from .._estimate.fit import Bars, Fit, as_fit, save_fit, set_stages, stage_options
from .._files.saved import save_array
from .._options import Callback, integer
from .._tensors import like
from .._types import Array

__all__ = ["Deconvolution", "blind_deconvolution"]


@dataclass(frozen=True, eq=False)
class Deconvolution:
    """The data show only the two together, so the kernel's scale is a convention."""

    _answer: ClassVar[tuple[str, ...]] = ("kernel", "message")

    kernel: Array
    """Of unit norm, with its largest entry positive."""
    message: Array


def blind_deconvolution(
    y: Any,
    code: Any,
    taps: int,
    *,
    error_bar: Bars = False,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Fit[Deconvolution]:
    """The kernel h and the message m for which y is the circular convolution of h with code @ m.

    Args:
        y: The samples, real or complex.
        code: A row for each sample, and a column for each symbol of the message.
        taps: The length of the kernel.
        error_bar: Whether to bound the relative error of numpy.outer(h, m).

    The other arguments are those of `phase_retrieval`.

    Warns:
        ConvergenceWarning: The fit has stalled, was cut short, or is not the only one.

    Raises:
        ValueError: A number is not finite, lengths differ, the code's columns are dependent, or
            there are fewer samples than unknowns.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    set_stages(options, "improved", error_bar, refine, certify)
    samples, columns = as_array(y, "y"), as_array(code, "code")
    if sum(side > 1 for side in samples.shape) > 1:
        raise ValueError(f"y has shape {samples.shape}. Pass one list of samples.")
    dtype = np.dtype(complex if is_complex(samples) or is_complex(columns) else float)
    given = cast(samples, dtype, "y").ravel(), as_columns(columns, dtype, "code")
    found, solution = core.blind_deconvolution(*given, integer(taps, "taps"), options)
    return like(y, as_fit(found, Deconvolution(solution.kernel, solution.message)))


def save(path: Path, fit: Fit[Deconvolution]) -> None:
    """The whole fit as .npz, or else the message."""
    if path.suffix.lower() == ".npz":
        parts = {f"solution.{name}": part for name, part in vars(fit.solution).items()}
        save_fit(path, "blind_deconvolution", fit, **parts)
    else:
        save_array(path, fit.solution.message)
