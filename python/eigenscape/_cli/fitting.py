"""What `phase`, `sense` and `complete` share: reading arrays, options and the verdict."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import as_array
from .._files.matrix_file import by
from .._files.read import read_array
from .._files.saved_fits import read_fit
from .._fits.results import Fit
from .._fits.solutions import LowRank
from .._types import Array
from . import display, outputs
from .inputs import reading_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def read_design(arguments: Namespace, path: Path, key: str | None) -> Any:
    found = read_array(path, replace(reading_of(arguments), key=key))
    display.say_input(f"Read {path}", found, arguments.json)
    return found.matrix


def read_dense(arguments: Namespace, path: Path, key: str | None) -> Array:
    return as_array(read_design(arguments, path, key), str(path))


def read_start(arguments: Namespace) -> Array | None:
    if arguments.start is None:
        return None
    saved = read_fit(arguments.start, "phase_retrieval", "quadratic_sensing")
    if saved is None or not {"solution", "left"} & set(saved):
        return read_dense(arguments, arguments.start, None)
    return saved["solution" if "solution" in saved else "left"]


def check_count(path: Path, y: Array, count: int) -> None:
    if y.size != count:
        raise ValueError(
            f"{path} holds {by(y.shape)} values, but the design makes {count:,} measurements. "
            "Give one value for each, and check how both files were read."
        )


@contextmanager
def options(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The keywords of every model, with a progress bar."""
    names = ("surrogate", "error_bar", "refine", "certify", "tol", "seed", "max_products")
    with display.progress_bar(None) as callback:
        given = {name: getattr(arguments, name) for name in names}
        yield given | {"time_limit": arguments.time_limit, "callback": callback}


def verdict(fit: Fit[Any]) -> list[str]:
    report = fit.report
    lines = [f"Note: {notice}." for notice in report.notices]
    if fit.spectral and fit.spectral.certificate:
        lines.append(f"Warm start: {fit.spectral.certificate}.")
    if fit.error_bar:
        lines.append(f"Error bar: {fit.error_bar}.")
    return [*lines, f"Fit ({report.method}, {report.seconds:.2g} s): {report.message}."]


def document(fit: Fit[Any]) -> dict[str, Any]:
    about: dict[str, Any] = {"ok": fit.ok, "report": fit.report, "error_bar": fit.error_bar}
    start = fit.spectral
    about["spectral"] = start and {"values": start.values, "certificate": start.certificate}
    if isinstance(fit.solution, LowRank):
        about |= {"shape": fit.solution.shape, "rank": fit.solution.rank}
    return about


def show(arguments: Namespace, lines: list[str], about: dict[str, Any]) -> None:
    print(display.dumps(about) if arguments.json else "\n".join(map(display.printable, lines)))


def _draw_misfit(axes: Axes, fit: Fit[Any]) -> None:
    steps = fit.report.history[len(fit.report.history) - fit.report.iterations :]
    axes.plot([step.products for step in steps], [step.excess for step in steps], ".-")
    axes.set(title="Refinement", xlabel="products", ylabel="misfit / tolerance", yscale="log")


def draw_low_rank(path: Path, fit: Fit[LowRank]) -> None:
    figure = outputs.new_figure(11, 4)
    sizes, history = figure.subplots(1, 2)
    values = np.linalg.norm(fit.solution.left, axis=0) ** 2
    sizes.bar(np.arange(1, len(values) + 1), values)
    sizes.set(title="The solution's singular values")
    sizes.locator_params(axis="x", integer=True, min_n_ticks=1)
    _draw_misfit(history, fit)
    outputs.save_figure(path, figure)
