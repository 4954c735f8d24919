"""The command line's flags."""

import re
from argparse import ArgumentParser
from pathlib import Path
from typing import get_args

from .. import __version__, instruction_set, thread_count
from .._solve import Method, Which
from . import analysis_arguments, fit_arguments
from .shared_arguments import add_certify, add_device, add_mpi, add_reading


def parser() -> ArgumentParser:
    # Abbreviations would break as flags are added.
    root = ArgumentParser(
        prog="eigenscape",
        description="Leading eigenpairs of large matrices, with a certificate that none is missed.",
        epilog="Exit status: 0 fine, 2 bad input, 3 not converged or not certified.",
        allow_abbrev=False,
    )
    about = f"eigenscape {__version__} (kernels: {instruction_set()}, threads: {thread_count()})"
    root.add_argument("--version", action="version", version=about)
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Before Python 3.14, argparse takes the value of `--near -1e-3` for a flag.
        added._negative_number_matcher = re.compile(r"-\.?\d")
        return added

    eig = command("eig", "find and certify the extreme eigenpairs of a matrix or graph")
    _add_input(eig)
    _add_starting(eig)
    eig.add_argument("--method", choices=get_args(Method), type=str.lower, default="auto")
    _add_pencil(eig, "largest")
    eig.add_argument(
        "--preconditioner", type=Path, metavar="FILE", help="a rough inverse; selects LOBPCG"
    )
    _add_solving(eig)
    _add_output(eig, "everything as .npz, or the vectors as .csv")

    svd = command("svd", "find and certify the extreme singular triplets of any matrix")
    _add_input(svd, "dense, unless its header says otherwise")
    _add_starting(svd)
    svd.add_argument("--which", choices=("largest", "smallest"), type=str.lower, default="largest")
    _add_solving(svd)
    _add_output(svd, "everything as .npz, or the left and right vectors as .csv")

    certify = command("certify", "judge whether any solver's vectors are the wanted eigenvectors")
    _add_input(certify)
    certify.add_argument(
        "vectors", type=Path, help="a saved result, or a file with vectors as columns"
    )
    _add_pencil(certify, "that of a saved result, or else largest")
    _add_solving(certify)
    _add_output(certify, "the certificate as .npz")

    convert = command(
        "convert", "write a matrix so that ranks read only their rows, or it is streamed"
    )
    _add_input(convert, takes_samples=True)
    convert.add_argument("--transpose", action="store_true", help="swap the rows and the columns")
    convert.add_argument(
        "-o", "--output", type=Path, metavar="FILE", required=True, help=".npz, or .npy if dense"
    )
    convert.add_argument("--json", action="store_true", help="print JSON instead of a line")

    landscape = command("landscape", "classify a point, or compare a matrix with its estimate")
    _add_input(landscape, "as for eig, but dense if that is unclear")
    _add_landscape(landscape)
    _add_limits(landscape, "1e-10")
    _add_output(landscape, "everything as .npz")

    figures = command("figures", "recompute the three figures of Li, Tang and Wakin")
    figures.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=True, help="folder for PNG and CSV"
    )
    figures.add_argument("--seed", type=int, default=0)
    figures.add_argument("--json", action="store_true", help="print JSON instead of a table")

    for name, summary, add_flags, saved in fit_arguments.COMMANDS:
        model = command(name, summary)
        add_flags(model)
        _add_limits(model, "1e-8; 1e-5 in single precision", "misfit that is small enough")
        _add_output(model, saved)

    for name, summary, add_flags, tol, saved in analysis_arguments.COMMANDS:
        analysis = command(name, summary)
        add_flags(analysis)
        _add_limits(analysis, tol)
        _add_output(analysis, saved)

    demo = command("demo", "solve a problem whose eigenvalues repeat, and recover a picture")
    demo.add_argument(
        "--picture",
        type=Path,
        default="eigenscape-demo.png",
        metavar="FILE",
        help="where to draw truth, warm start and result (default: %(default)s)",
    )
    _add_output(demo, "everything as .npz, or the vectors as .csv")
    return root


def _add_input(
    command: ArgumentParser,
    table: str = "edges for two or three columns",
    takes_samples: bool = False,
) -> None:
    command.add_argument("file", type=Path, help="a matrix or graph file, a table or an edge list")
    add_reading(command, table, takes_graph=True, takes_samples=takes_samples)


def _add_starting(command: ArgumentParser) -> None:
    command.add_argument("-k", type=int, help="how many values (default: 6, or all if fewer)")
    command.add_argument(
        "--start", type=Path, metavar="FILE", help="a saved result, or guesses as columns"
    )
    add_certify(command)


def _add_pencil(command: ArgumentParser, default: str) -> None:
    wanted = command.add_mutually_exclusive_group()
    wanted.add_argument(
        "--which",
        choices=get_args(Which),
        type=str.lower,
        help=f"the wanted end of the spectrum (default: {default})",
    )
    wanted.add_argument("--near", type=float, metavar="X", help="the values nearest to X")
    command.add_argument(
        "--mass", type=Path, metavar="FILE", help="B of Ax = λBx; one column is its diagonal"
    )
    command.add_argument("--mass-key", metavar="KEY", help="as --key, for that file")
    command.add_argument(
        "--inverse", type=Path, metavar="FILE", help="of A - XB, to spare the factorisation"
    )


def _add_solving(command: ArgumentParser) -> None:
    _add_limits(command, "1e-8; 1e-4 in single precision")
    command.add_argument(
        "--failure-probability",
        type=float,
        default=1e-6,
        metavar="P",
        help="of the certificate (default: 1e-6)",
    )
    add_device(command)
    add_mpi(command)


def _add_limits(
    command: ArgumentParser, tol: str, meaning: str = "residual allowed, relative to each value"
) -> None:
    command.add_argument("--tol", type=float, help=f"{meaning} (default: {tol})")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument(
        "--max-products", type=int, metavar="N", help="budget of matrix-vector products"
    )
    command.add_argument("--time-limit", type=float, metavar="SECONDS")


def _add_landscape(command: ArgumentParser) -> None:
    subject = command.add_mutually_exclusive_group()
    subject.add_argument(
        "--point",
        type=Path,
        metavar="FILE",
        help="classify these orthonormal columns, or a saved result (default: the minimum)",
    )
    subject.add_argument(
        "--empirical", type=Path, metavar="FILE", help="compare the matrix with this estimate of it"
    )
    command.add_argument("--empirical-key", metavar="KEY", help="as --key, for that file")
    command.add_argument("-r", type=int, help="how many columns (default: the point's, or 1)")


def _add_output(command: ArgumentParser, saved: str) -> None:
    group = command.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON instead of a table")
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"save {saved}")
    group.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the result as .png, .svg or .pdf"
    )
