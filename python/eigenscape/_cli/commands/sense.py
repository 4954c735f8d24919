"""`sense`: a low-rank matrix from linear or quadratic measurements."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path

from ..._files import saved
from ..._files.matrix_file import by
from ..._models import matrix_sensing, quadratic_sensing
from .. import display, fitting, flags, outputs

SUMMARY = "recover a low-rank matrix from linear or quadratic measurements"


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "design", type=Path, help="a stack of matrices; or vectors as rows, for quadratic sensing"
    )
    command.add_argument("measurements", type=Path, help="one value for each")
    command.add_argument(
        "--rank", type=fitting.rank, default="auto", help="a number (default: auto)"
    )
    command.add_argument(
        "--rows", type=int, metavar="N", help="each row of the design is a matrix of N rows"
    )
    command.add_argument(
        "--semidefinite", action=BooleanOptionalAction, help="default: if the matrix is square"
    )
    fitting.add_measurements(command)
    fitting.add_limits(command)
    flags.add_output(command, "the fit as .npz, or the matrix as .npy or .csv")


def run(arguments: Namespace) -> bool:
    inputs = [arguments.design, arguments.measurements, *filter(None, [arguments.start])]
    outputs.check(arguments, saved.ARRAY_SUFFIXES, inputs)
    A = fitting.read_design(arguments, arguments.design, arguments.key)
    y = fitting.read_dense(arguments, arguments.measurements, arguments.y_key)
    fitting.check_count(arguments.measurements, y, A.shape[0])
    is_linear = A.ndim == 3 or arguments.rows is not None
    if is_linear and (arguments.start or arguments.noise != "unknown"):
        raise ValueError("--start and --noise apply to quadratic sensing only. Leave them out.")
    if not is_linear and arguments.semidefinite is False:
        raise ValueError("quadratic sensing finds semidefinite matrices. For linear, pass --rows.")
    if not is_linear:
        display.say("Took each row as a vector; if it is a matrix, pass --rows", arguments.json)
    start = fitting.read_start(arguments)
    with fitting.options(arguments) as options:
        if is_linear:
            options |= {"rows": arguments.rows, "semidefinite": arguments.semidefinite}
            fit = matrix_sensing.matrix_sensing(A, y, arguments.rank, **options)
        else:
            options |= {"noise": arguments.noise, "start": start}
            fit = quadratic_sensing.quadratic_sensing(A, y, arguments.rank, **options)
    model = "matrix_sensing" if is_linear else "quadratic_sensing"
    save = partial(matrix_sensing.save if is_linear else quadratic_sensing.save, fit=fit)
    try:
        outputs.write(arguments, fit.ok, output=save, plot=partial(fitting.draw_low_rank, fit=fit))
    finally:
        title = model.replace("_", " ").capitalize()
        found = f"{title}: {by(fit.solution.shape)}, of rank {fit.solution.rank}."
        about = {"model": model, **fitting.document(fit)}
        display.show(arguments, [found, *fitting.verdict(fit)], about)
    return fit.ok
