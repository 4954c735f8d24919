"""`eig`, `svd` and `certify`. Each returns whether its answer is a good one."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import _solve, plot
from .._files import saved
from .._files.matrix_file import MatrixFile
from .._results import Certificate, Eigenpairs, Svd
from . import display, outputs
from .inputs import read_beside, read_columns, read_input, read_square
from .spread import OPERANDS


def eig(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file, *_operand_files(arguments)])
    aim = _aim(arguments)
    found = read_square(arguments, arguments.file, arguments.key)
    own = _own_rows(arguments, found)
    pencil = _pencil(arguments, aim, found)
    k, starting = _k_and_start(arguments, found, by_rows=True)
    with display.progress_bar(k) as callback:
        result = _solve.eigenpairs(
            own, k, method=arguments.method, callback=callback, **pencil, **starting
        )
    certificate = result.certificate and _collected(arguments, result.certificate)
    vectors = arguments.spread.collect(result.vectors, arguments)
    return deliver(replace(result, vectors=vectors, certificate=certificate), found, aim, arguments)


def svd(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    found = read_input(arguments, arguments.file, arguments.key, "rectangular")
    own = _own_rows(arguments, found)
    k, starting = _k_and_start(arguments, found, by_rows=False)
    with display.progress_bar(k) as callback:
        result = _solve.svd(own, k, arguments.which, callback=callback, **starting)
    result = replace(result, left=arguments.spread.collect(result.left, arguments))
    return deliver(result, found, saved.Aim(arguments.which), arguments)


def certify(arguments: Namespace) -> bool:
    inputs = [arguments.file, arguments.vectors, *_operand_files(arguments)]
    outputs.check(arguments, (".npz",), inputs)
    found = read_square(arguments, arguments.file, arguments.key)
    own = _own_rows(arguments, found)
    vectors = read_columns(arguments, arguments.vectors, found)
    aim = _aim(arguments, vectors.aim)
    pencil = _pencil(arguments, aim, found)
    with display.progress_bar(None) as callback:
        certificate = _solve.certify(
            own, vectors.columns, callback=callback, **pencil, **_limits(arguments)
        )
    return deliver(_collected(arguments, certificate), found, aim, arguments)


def _own_rows(arguments: Namespace, found: MatrixFile) -> MatrixFile:
    """It keeps the labels of all rows, for the collected result."""
    return replace(found, matrix=arguments.spread.own_rows(found.matrix))


def _collected(arguments: Namespace, certificate: Certificate) -> Certificate:
    return replace(certificate, escape=arguments.spread.collect(certificate.escape, arguments))


def _operand_files(arguments: Namespace) -> list[Path]:
    return [path for name in OPERANDS if (path := getattr(arguments, name, None))]


def _aim(arguments: Namespace, earlier: saved.Aim | None = None) -> saved.Aim:
    has_mass = arguments.mass is not None
    if arguments.mass_key is not None and not has_mass:
        raise ValueError("--mass-key needs --mass FILE. It may be the matrix's own file.")
    if earlier and earlier.has_mass and not has_mass:
        raise ValueError("the result was solved with a mass matrix. Pass it with --mass.")
    if arguments.near is not None:
        return saved.Aim("near", arguments.near, has_mass)
    if earlier and not arguments.which:
        return earlier._replace(has_mass=has_mass)
    return saved.Aim(arguments.which or "largest", None, has_mass)


def _pencil(arguments: Namespace, aim: saved.Aim, found: MatrixFile) -> dict[str, Any]:
    operands = {
        name: arguments.spread.own_rows(
            read_beside(arguments, path, arguments.mass_key if name == "mass" else None, found)
        )
        for name in OPERANDS
        if (path := getattr(arguments, name, None))
    }
    return operands | ({"which": aim.which} if aim.near is None else {"near": aim.near})


def _limits(arguments: Namespace) -> dict[str, Any]:
    names = ("tol", "seed", "max_products", "time_limit", "failure_probability", "device")
    return {name: getattr(arguments, name) for name in names} | {"comm": arguments.spread.comm}


def _k_and_start(
    arguments: Namespace, found: MatrixFile, by_rows: bool
) -> tuple[int, dict[str, Any]]:
    k = min(6, *found.matrix.shape) if arguments.k is None else arguments.k
    start = arguments.start and read_columns(arguments, arguments.start, found, by_rows).columns
    return k, {"start": start, "certify": arguments.certify, **_limits(arguments)}


def deliver(
    result: Eigenpairs | Svd | Certificate,
    found: MatrixFile,
    aim: saved.Aim,
    arguments: Namespace,
    **more: Any,
) -> bool:
    if not arguments.spread.is_first:
        return result.ok
    is_verdict = isinstance(result, Certificate) and result.verdict != "undecided"
    # Files come first, so that a closed pipe cannot lose them; a failed write still prints.
    try:
        outputs.write(
            arguments,
            result.ok,
            is_verdict=is_verdict,
            output=lambda path: _save(path, result, aim),
            plot=lambda path: _save_plot(path, result),
        )
    finally:
        print(display.as_json(result, found, more) if arguments.json else display.as_table(result))
    return result.ok


def _save(path: Path, result: Eigenpairs | Svd | Certificate, aim: saved.Aim) -> None:
    if isinstance(result, Certificate):
        saved.save_certificate(path, result, aim)
    else:
        saved.save_result(path, result, aim)


def _save_plot(path: Path, result: Eigenpairs | Svd | Certificate) -> None:
    panels = 1 if isinstance(result, Certificate) else 2
    figure = outputs.new_figure(5.5 * panels, 4)
    plot.spectrum(result, figure.add_subplot(1, panels, 1))
    if not isinstance(result, Certificate):
        plot.convergence(result, figure.add_subplot(1, panels, 2))
    outputs.save_figure(path, figure)
