"""`sense`: a low-rank matrix from linear or quadratic measurements."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from .._files import saved_fits
from .._files.matrix_file import by
from .._fits.calls import matrix_sensing, quadratic_sensing
from . import display, fitting, outputs


def run(arguments: Namespace) -> bool:
    inputs = [arguments.design, arguments.measurements, *filter(None, [arguments.start])]
    outputs.check(arguments, saved_fits.ARRAY_SUFFIXES, inputs)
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
            fit = matrix_sensing(A, y, arguments.rank, **options)
        else:
            options |= {"noise": arguments.noise, "start": start}
            fit = quadratic_sensing(A, y, arguments.rank, **options)
    model = "matrix_sensing" if is_linear else "quadratic_sensing"

    def save(path: Path) -> None:
        if path.suffix.lower() == ".npz":
            saved_fits.save_fit(path, model, fit)
        else:
            saved_fits.save_array(path, fit.solution.toarray())

    try:
        outputs.write(arguments, fit.ok, output=save, plot=partial(fitting.draw_low_rank, fit=fit))
    finally:
        title = model.replace("_", " ").capitalize()
        found = f"{title}: {by(fit.solution.shape)}, of rank {fit.solution.rank}."
        about = {"model": model, **fitting.document(fit)}
        fitting.show(arguments, [found, *fitting.verdict(fit)], about)
    return fit.ok
