"""What the commands that analyse a data matrix share: flags, options and the verdict."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._estimate.analysis import Analysis
from .._files.matrix_file import MatrixFile
from . import display, flags, outputs


def add_checks(command: ArgumentParser) -> None:
    command.add_argument(
        "--error-bar",
        action=BooleanOptionalAction,
        default=False,
        help="say which vectors stand above the noise; it takes many times as long",
    )
    flags.add_certify(command)


def options(arguments: Namespace, *own: str) -> dict[str, Any]:
    names = ("error_bar", "certify", "tol", "seed", "max_products", "time_limit", *own)
    return {name: getattr(arguments, name) for name in names}


@contextmanager
def then_showing(
    arguments: Namespace, result: Analysis, found: MatrixFile, table: list[str], **more: Any
) -> Iterator[None]:
    """Files come first, so that a closed pipe cannot lose them; a failed write still prints.

    `more` goes into the JSON.
    """
    try:
        yield
    finally:
        lines = [*table, *(f"Note: {notice}." for notice in result.notices)]
        if noise := result.significance:
            lines.append(
                f"Above the noise: {noise.count}. Error bar of all together: {noise.span}."
            )
        report = result.report
        lines.append(f"Solver ({report.method}, {report.seconds:.2g} s): {report.message}.")
        if result.certificate:
            lines.append(f"Certificate: {result.certificate}.")
        about = {"ok": result.ok, **display.plain(result), "input": display.about_input(found)}
        display.show(arguments, lines, about | more)


def draw(path: Path, result: Any, *panels: Callable[..., Any]) -> None:
    figure = outputs.new_figure(1 + 5.5 * len(panels), 4.5)
    for place, draw in enumerate(panels, 1):
        draw(result, figure.add_subplot(1, len(panels), place))
    outputs.save_figure(path, figure)
