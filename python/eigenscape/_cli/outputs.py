"""The files that the commands write."""

from __future__ import annotations

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .._files import marks
from .._files.replacing import replacing
from .display import printable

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


def write(
    arguments: Namespace,
    is_ok: bool,
    *,
    is_verdict: bool = False,
    **savers: Callable[[Path], object],
) -> None:
    """Calls each saver whose flag names a file, even if another fails.

    A result that is not ok goes beside a good earlier one. But a verdict against the input is what
    was asked for, and must not leave an earlier one in its favour standing.
    """
    faults: list[Exception] = []
    for flag, save in savers.items():
        path = getattr(arguments, flag)
        try:
            if path and not (is_ok or is_verdict) and marks.may_be_good(path):
                _write_beside(arguments, path, save)
            elif path:
                save(path)
                marks.mark(path, is_ok)
        except (OSError, MemoryError, ValueError) as fault:
            faults.append(fault)
    if faults:
        raise faults[0]


def _write_beside(arguments: Namespace, path: Path, save: Callable[[Path], object]) -> None:
    # The run's start may give way to what was made of it; no other file that it names may.
    named = {
        value.resolve()
        for flag, value in vars(arguments).items()
        if isinstance(value, Path) and flag != "start"
    }
    beside = path.resolve() if path.is_symlink() else path
    while beside.resolve() in named or beside.is_dir():
        beside = beside.with_name(f"{beside.stem}{marks.MARK}{path.suffix}")
    save(beside)
    shutil.copymode(path, beside)
    notice = f"the result is not ok, so it is in {beside}, and the earlier {path} is kept."
    print(f"eigenscape: {printable(notice)}", file=sys.stderr)


def new_figure(width: float, height: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(path: Path, figure: Figure, dpi: int = 130) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=dpi)
