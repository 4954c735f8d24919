"""The flags of `phase`, `sense` and `complete`."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import get_args

from .._fits.calls import Noise, Surrogate
from .shared_arguments import add_certify, add_device, add_reading, column_names


def _rank(text: str) -> int | str:
    if text.lower() != "auto" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a whole number nor 'auto'")
    return int(text) if text.isdecimal() else "auto"


def _shape(text: str) -> tuple[int, ...]:
    if not (sides := re.fullmatch(r"(\d+) *[,xX×] *(\d+)", text)):
        raise ArgumentTypeError(f"{text!r} is not a height and a width, such as 48,64")
    return tuple(map(int, sides.groups()))


def _background(text: str) -> float | str:
    if text.lower() == "median":
        return "median"
    try:
        if math.isfinite(level := float(text)):
            return level
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is neither a number nor 'median'")


def _add_stages(command: ArgumentParser) -> None:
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
    add_certify(command, "prove that the warm start misses no eigenvector")
    add_reading(command)


def _add_measurements(command: ArgumentParser) -> None:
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
    _add_stages(command)


def _add_phase(command: ArgumentParser) -> None:
    command.add_argument("design", type=Path, nargs="?", help="the matrix A, or a stack of masks")
    command.add_argument("intensities", type=Path, help="an array, a table or an image")
    command.add_argument("--shape", type=_shape, metavar="H,W", help="of the picture behind A")
    command.add_argument(
        "--centred",
        "--centered",
        action="store_true",
        default=None,
        help="the diffraction patterns have the zero frequency in their middle",
    )
    command.add_argument(
        "--background", type=_background, metavar="X", help="subtract this number, or the 'median'"
    )
    group = command.add_argument_group("a microscope's stack, with no design; lengths in one unit")
    for name, meaning in (
        ("wavelength", "in vacuum"),
        ("pixel", "a pixel's size in the sample"),
        ("aperture", "the numerical aperture"),
        ("index", "the medium's refractive index (default: 1)"),
        ("step", "from one plane to the next"),
        ("focus", "the plane in focus, counted from 1 (default: the brightest pixel's)"),
    ):
        group.add_argument(f"--{name}", type=float, metavar="X", help=meaning)
    group.add_argument("--crop", type=int, metavar="N", help="keep N x N about the brightest pixel")
    _add_measurements(command)
    add_device(command)


def _add_sense(command: ArgumentParser) -> None:
    command.add_argument(
        "design", type=Path, help="a stack of matrices; or vectors as rows, for quadratic sensing"
    )
    command.add_argument("measurements", type=Path, help="one value for each")
    command.add_argument("--rank", type=_rank, default="auto", help="a number (default: auto)")
    command.add_argument(
        "--rows", type=int, metavar="N", help="each row of the design is a matrix of N rows"
    )
    command.add_argument(
        "--semidefinite", action=BooleanOptionalAction, help="default: if the matrix is square"
    )
    _add_measurements(command)


def _add_complete(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, help="a table of ratings, a matrix or a saved fit")
    command.add_argument(
        "--columns",
        type=column_names,
        metavar="ROW,COLUMN,VALUE",
        help="titles, or numbers from 1 (default: as the table shows)",
    )
    command.add_argument(
        "--format",
        choices=("triplets", "dense"),
        type=str.lower,
        help="whether a table has one value on each line, or is a grid with holes",
    )
    command.add_argument("--rank", type=_rank, help="a number (default: auto)")
    command.add_argument("--ridge", type=float, help="0 for an exact fit (default: from the data)")
    command.add_argument(
        "--symmetric", action=BooleanOptionalAction, help="whether a,b and b,a are one entry"
    )
    command.add_argument(
        "--offsets", action=BooleanOptionalAction, default=True, help="for rows and columns"
    )
    wanted = command.add_mutually_exclusive_group()
    wanted.add_argument("--predict", type=Path, metavar="PAIRS", help="a table of two ids a line")
    wanted.add_argument("--top", type=int, metavar="N", help="each row's best unrated columns")
    command.add_argument("--test", type=Path, metavar="FILE", help="score the fit on these ratings")
    _add_stages(command)


COMMANDS = (
    (
        "phase",
        "recover a signal or a picture from intensities",
        _add_phase,
        "the fit as .npz, the signal as .npy or .csv, or its magnitude as .png or .tif",
    ),
    (
        "sense",
        "recover a low-rank matrix from linear or quadratic measurements",
        _add_sense,
        "the fit as .npz, or the matrix as .npy or .csv",
    ),
    (
        "complete",
        "fill in a matrix or a table of ratings from some of its entries",
        _add_complete,
        "the fit as .npz, the matrix as .npy, or the predictions (else the matrix) as .csv",
    ),
)
