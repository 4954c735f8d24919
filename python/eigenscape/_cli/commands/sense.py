"""`sense`: a low-rank matrix from linear or quadratic measurements."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from ..._estimate.fit import Fit
from ..._estimate.low_rank import LowRank
from ..._files import saved
from ..._files.matrix_file import by
from ..._models import matrix_sensing, quadratic_sensing
from .. import display, fitting, flags, outputs

SUMMARY = "recover a low-rank matrix from linear or quadratic measurements"

_MOST_PIXELS = 1000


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


def _fit(arguments: Namespace) -> tuple[Fit[LowRank], bool]:
    """Also returns whether the measurements are linear."""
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
    return fit, is_linear


def _draw(path: Path, solution: LowRank) -> None:
    figure = outputs.new_figure(10, 4)
    sizes, matrix = figure.subplots(1, 2)
    fitting.draw_values(sizes, solution)
    step = -(-max(solution.shape) // _MOST_PIXELS)
    entries = LowRank(solution.left[::step], solution.right[::step]).toarray()
    is_complex = np.iscomplexobj(entries)
    figure.colorbar(matrix.imshow(abs(entries) if is_complex else entries))
    matrix.set_title("The sizes of its entries" if is_complex else "Its entries")
    matrix.set_axis_off()
    outputs.save_figure(path, figure)


def run(arguments: Namespace) -> bool:
    inputs = [arguments.design, arguments.measurements, *filter(None, [arguments.start])]
    outputs.check(arguments, saved.ARRAY_SUFFIXES, inputs)
    with fitting.held_back() as reading:
        fit, is_linear = _fit(arguments)
    model = "matrix_sensing" if is_linear else "quadratic_sensing"
    save = partial(matrix_sensing.save if is_linear else quadratic_sensing.save, fit=fit)
    try:
        outputs.write(arguments, fit.ok, output=save, plot=partial(_draw, solution=fit.solution))
    finally:
        title = model.replace("_", " ").capitalize()
        found = f"{title}: {by(fit.solution.shape)}, of rank {fit.solution.rank}."
        about = {"model": model, **fitting.document(fit)}
        display.show(
            arguments, [fitting.outcome(fit), found, *reading, *fitting.details(fit)], about
        )
    return fit.ok
