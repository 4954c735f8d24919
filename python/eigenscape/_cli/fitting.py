"""What the commands that fit measurements share: flags, reading arrays, and the verdict."""

from __future__ import annotations

import io
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from .._arrays import as_array
from .._estimate import intensities
from .._estimate.fit import Bars, Fit, Surrogate
from .._estimate.intensities import Noise
from .._estimate.low_rank import LowRank
from .._files.matrix_file import by
from .._files.read import read_array
from .._types import Array
from . import display, flags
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
    command.add_argument(
        "--error-bar",
        action=BooleanOptionalAction,
        help="also bound the warm start's error, for --json; or bound no error at all",
    )
    flags.add_refine(command)
    flags.add_certify(command, "prove the warm start, and test even a large fit for uniqueness")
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
def options(arguments: Namespace, default_bars: Bars = "solution") -> Iterator[dict[str, Any]]:
    """The keywords of every model, with a progress bar."""
    names = ("surrogate", "refine", "certify", "tol", "seed", "max_products", "time_limit")
    bars = arguments.refine and default_bars if arguments.error_bar is None else arguments.error_bar
    with display.progress_bar(None) as callback:
        given = {name: getattr(arguments, name) for name in names if name in arguments}
        yield given | {"error_bar": bars, "callback": callback}


@contextmanager
def held_back() -> Iterator[list[str]]:
    """Collects what is printed, to follow the outcome. If there is to be none, it is printed."""
    lines: list[str] = []
    try:
        with redirect_stdout(io.StringIO()) as printed:
            yield lines
    except BaseException:
        sys.stdout.write(printed.getvalue())
        raise
    lines += printed.getvalue().splitlines()


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def outcome(fit: Fit[Any]) -> str:
    """In the user's terms."""
    report = fit.report
    if not fit.ok:
        return f"Not recovered: {report.message}."
    if report.method == "spectral":
        return f"A first estimate only, with a misfit of {_percent(report.misfit)}."
    if report.recovered:
        return "Recovered exactly."
    if report.message.startswith(("fitted", "reached")):
        return f"{report.message[0].upper()}{report.message[1:]}."
    bound = fit.error_bar.solution_bound if fit.error_bar else None
    if bound is not None and math.isfinite(bound):
        return f"Recovered, to about {_percent(bound)}: the error is at most that, 19 times in 20."
    doubt = "" if bound is None else ", but the data set no limit to the error"
    return f"Fitted, with a misfit of {_percent(report.misfit)}{doubt}."


def details(fit: Fit[Any]) -> list[str]:
    report = fit.report
    lines = [f"Note: {notice}." for notice in report.notices]
    if fit.error_bar and not math.isnan(fit.error_bar.bound):
        lines.append(f"Error bar: {fit.error_bar}.")
    return [*lines, f"Misfit {report.misfit:.3g}, after {report.seconds:.2g} s."]


def document(fit: Fit[Any]) -> dict[str, Any]:
    about: dict[str, Any] = {"ok": fit.ok, "report": fit.report, "error_bar": fit.error_bar}
    if fit.error_bar and math.isnan(fit.error_bar.bound):
        about["error_bar"] = vars(fit.error_bar) | {"recoverable": None, "gap_resolved": None}
    start = fit.spectral
    about["spectral"] = start and {"values": start.values, "certificate": start.certificate}
    if isinstance(fit.solution, LowRank):
        about |= {"shape": fit.solution.shape, "rank": fit.solution.rank}
    return about


def draw_values(axes: Axes, solution: LowRank) -> None:
    values = np.linalg.norm(solution.left, axis=0) * np.linalg.norm(solution.right, axis=0)
    axes.bar(np.arange(1, len(values) + 1), values)
    axes.set(title="The solution's singular values", xlabel="component")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
