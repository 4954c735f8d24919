"""What the commands that fit measurements share: flags, reading arrays, and the verdict."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from .._arrays import as_array
from .._estimate import intensities
from .._estimate.fit import Fit, Surrogate
from .._estimate.intensities import Noise
from .._estimate.low_rank import LowRank
from .._files.matrix_file import by
from .._files.read import read_array
from .._types import Array
from . import display, flags, outputs
from .inputs import reading_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def rank(text: str) -> int | str:
    if text.lower() != "auto" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a whole number nor 'auto'")
    return int(text) if text.isdecimal() else "auto"


def add_stages(command: ArgumentParser) -> None:
    command.add_argument(
        "--surrogate",
        choices=get_args(Surrogate),
        type=str.lower,
        default="improved",
        help="the matrix behind the warm start; plain is the paper's",
    )
    for flag, meaning in (
        ("--error-bar", "estimate how far the warm start lies from the truth"),
        ("--refine", "go on from the warm start"),
    ):
        command.add_argument(flag, action=BooleanOptionalAction, default=True, help=meaning)
    flags.add_certify(command, "prove that the warm start misses no eigenvector")
    flags.add_reading(command)


def add_measurements(command: ArgumentParser) -> None:
    command.add_argument("--y-key", metavar="KEY", help="as --key, for the measurements")
    command.add_argument(
        "--noise",
        choices=get_args(Noise),
        type=str.lower,
        default="unknown",
        help="on the intensities",
    )
    command.add_argument(
        "--start", type=Path, metavar="FILE", help="a guess or a saved fit, for the warm start"
    )
    add_stages(command)


def add_limits(command: ArgumentParser) -> None:
    flags.add_limits(command, "1e-8; 1e-5 in single precision", "misfit that is small enough")


def read_design(arguments: Namespace, path: Path, key: str | None) -> Any:
    found = read_array(path, replace(reading_of(arguments), key=key))
    display.say_input(f"Read {path}", found, arguments.json)
    return found.matrix


def read_dense(arguments: Namespace, path: Path, key: str | None) -> Array:
    return as_array(read_design(arguments, path, key), str(path))


def read_start(arguments: Namespace) -> Array | None:
    if arguments.start is None:
        return None
    solution = intensities.read_start(arguments.start)
    return read_dense(arguments, arguments.start, None) if solution is None else solution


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
