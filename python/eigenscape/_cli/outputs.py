"""The files that the commands write."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from .._files.replacing import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check(arguments: Namespace, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    """Finds a bad output path before the work is done."""
    if not arguments.spread.is_first:
        return
    for path, allowed in ((arguments.output, suffixes), (arguments.plot, PLOT_SUFFIXES)):
        if path is not None:
            check_name(path, allowed, inputs)
    if (
        arguments.output
        and arguments.plot
        and arguments.output.resolve() == arguments.plot.resolve()
    ):
        raise ValueError(f"-o and --plot both name {arguments.plot}. Choose two names.")


def check_name(path: Path, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {path}. End its name in {' or '.join(suffixes)}.")
    check_writable(path, inputs)


def check_writable(path: Path, inputs: list[Path]) -> None:
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(
            f"cannot write {path}: its folder is missing or read-only. Choose another."
        )
    if path.exists() and (not path.is_file() or any(map(path.samefile, inputs))):
        raise ValueError(f"cannot write {path}: it is an input or a folder. Choose another name.")


def new_figure(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(path: Path, figure: Figure, dpi: int = 130) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=dpi)
