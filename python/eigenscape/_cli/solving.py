"""What `eig`, `count`, `svd` and `certify` share: flags, operands, and the delivery of a result."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from .. import plot
from .._files import saved
from .._files.matrix_file import MatrixFile
from .._results import Certificate, Eigenpairs, Svd
from .._solve import Which
from . import display, flags, frequencies, outputs
from .inputs import read_beside, read_columns
from .spread import OPERANDS


def add_starting(command: ArgumentParser) -> None:
    command.add_argument("-k", type=int, help="how many values (default: 6, or all if fewer)")
    command.add_argument(
        "--start", type=Path, metavar="FILE", help="a saved result, or guesses as columns"
    )
    flags.add_certify(command)


def add_band(command: Any, required: bool = False) -> None:
    """To a command, or to a group of its flags."""
    command.add_argument(
        "--between",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        required=required,
        help="every value in this closed interval",
    )


def add_mass(command: ArgumentParser) -> None:
    command.add_argument(
        "--mass", type=Path, metavar="FILE", help="B of Ax = λBx; one column is its diagonal"
    )
    command.add_argument("--mass-key", metavar="KEY", help="as --key, for that file")


def add_pencil(command: ArgumentParser, default: str, takes_band: bool = False) -> None:
    wanted = command.add_mutually_exclusive_group()
    wanted.add_argument(
        "--which",
        choices=get_args(Which),
        type=str.lower,
        help=f"the wanted end of the spectrum (default: {default})",
    )
    wanted.add_argument("--near", type=float, metavar="X", help="the values nearest to X")
    if takes_band:
        add_band(wanted)
        frequencies.add_flag(command)
    add_mass(command)
    command.add_argument(
        "--inverse", type=Path, metavar="FILE", help="of A - XB, to spare the factorisation"
    )


def add_solving(command: ArgumentParser) -> None:
    flags.add_limits(command, "1e-8; 1e-4 in single precision")
    command.add_argument(
        "--failure-probability",
        type=float,
        default=1e-6,
        metavar="P",
        help="of the certificate (default: 1e-6)",
    )
    flags.add_device(command)
    flags.add_mpi(command)


def own_rows(arguments: Namespace, found: MatrixFile) -> MatrixFile:
    """It keeps the labels of all rows, for the collected result."""
    return replace(found, matrix=arguments.spread.own_rows(found.matrix))


def collected(arguments: Namespace, certificate: Certificate) -> Certificate:
    return replace(certificate, escape=arguments.spread.collect(certificate.escape, arguments))


def operand_files(arguments: Namespace) -> list[Path]:
    return [path for name in OPERANDS if (path := getattr(arguments, name, None))]


def aim_of(arguments: Namespace, earlier: saved.Aim | None = None) -> saved.Aim:
    has_mass = arguments.mass is not None
    if arguments.mass_key is not None and not has_mass:
        raise ValueError("--mass-key needs --mass FILE. It may be the matrix's own file.")
    if earlier and earlier.has_mass and not has_mass:
        raise ValueError("the result was solved with a mass matrix. Pass it with --mass.")
    if getattr(arguments, "between", None):
        return saved.Aim("between", None, has_mass, frequencies.band(arguments))
    if arguments.near is not None:
        return saved.Aim("near", frequencies.near(arguments), has_mass)
    if earlier and not arguments.which:
        return _without_band(earlier)._replace(has_mass=has_mass)
    usual = "smallest" if getattr(arguments, "hz", False) else "largest"
    return saved.Aim(arguments.which or usual, None, has_mass)


def _without_band(aim: saved.Aim) -> saved.Aim:
    """A band's values are those nearest to its middle."""
    if aim.between is None:
        return aim
    low, high = aim.between
    if math.isfinite(high - low):
        return saved.Aim("near", (low + high) / 2)
    return saved.Aim("largest" if math.isfinite(low) else "smallest")


def read_pencil(arguments: Namespace, aim: saved.Aim, found: MatrixFile) -> dict[str, Any]:
    operands = {
        name: arguments.spread.own_rows(
            read_beside(arguments, path, arguments.mass_key if name == "mass" else None, found)
        )
        for name in OPERANDS
        if (path := getattr(arguments, name, None))
    }
    if aim.between:
        return operands | {"between": aim.between}
    return operands | ({"which": aim.which} if aim.near is None else {"near": aim.near})


def limits(arguments: Namespace) -> dict[str, Any]:
    names = ("tol", "seed", "max_products", "time_limit", "failure_probability", "device")
    return {name: getattr(arguments, name) for name in names} | {"comm": arguments.spread.comm}


def k_and_start(
    arguments: Namespace, found: MatrixFile, by_rows: bool
) -> tuple[int, dict[str, Any]]:
    k = min(6, *found.matrix.shape) if arguments.k is None else arguments.k
    start = arguments.start and read_columns(arguments, arguments.start, found, by_rows).columns
    return k, {"start": start, "certify": arguments.certify, **limits(arguments)}


def deliver(
    result: Eigenpairs | Svd | Certificate,
    found: MatrixFile,
    aim: saved.Aim,
    arguments: Namespace,
    modes: frequencies.Modes | None = None,
    **more: Any,
) -> bool:
    if not arguments.spread.is_first:
        return result.ok
    is_verdict = isinstance(result, Certificate) and result.verdict != "undecided"
    of_modes = modes._asdict() if modes else {}
    # Files come first, so that a closed pipe cannot lose them; a failed write still prints.
    try:
        outputs.write(
            arguments,
            result.ok,
            is_verdict=is_verdict,
            output=lambda path: _save(path, result, aim, of_modes),
            plot=lambda path: _save_plot(path, result, modes),
        )
    finally:
        if arguments.json:
            print(display.as_json(result, found, more | of_modes))
        else:
            print(display.as_table(result, modes))
    return result.ok


def _save(
    path: Path, result: Eigenpairs | Svd | Certificate, aim: saved.Aim, more: dict[str, Any]
) -> None:
    if isinstance(result, Certificate):
        saved.save_certificate(path, result, aim)
    else:
        saved.save_result(path, result, aim, **more)


def _save_plot(
    path: Path, result: Eigenpairs | Svd | Certificate, modes: frequencies.Modes | None
) -> None:
    panels = 1 if isinstance(result, Certificate) else 2
    figure = outputs.new_figure(5.5 * panels, 4)
    axes = plot.spectrum(result, figure.add_subplot(1, panels, 1))
    if modes:
        axes.secondary_yaxis("right", (frequencies.hertz, frequencies.squared)).set_ylabel("Hz")
    if not isinstance(result, Certificate):
        plot.convergence(result, figure.add_subplot(1, panels, 2))
    outputs.save_figure(path, figure)
