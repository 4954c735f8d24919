"""`deconvolve`: a message in a known code, and the channel that it has crossed."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from pathlib import Path

from ... import plot
from ..._estimate.fit import Fit
from ..._files import saved
from ..._files.matrix_file import counted
from ..._models import blind_deconvolution as model
from .. import display, fitting, flags, outputs, staging

SUMMARY = "recover a coded message and the unknown channel that has blurred it"


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("samples", type=Path, help="what was received")
    command.add_argument("code", type=Path, help="a row for each sample, a column for each symbol")
    command.add_argument(
        "--taps", type=int, required=True, metavar="N", help="the length of the channel's kernel"
    )
    command.add_argument(
        "--error-bar",
        action=BooleanOptionalAction,
        help="also bound the warm start's error, for --json; or bound no error at all",
    )
    command.add_argument("--y-key", metavar="KEY", help="as --key, for the samples")
    flags.add_reading(command)
    staging.add_stages(command, "prove the warm start, and test even a large fit for uniqueness")
    flags.add_output(command, "the fit as .npz, or the message as .npy or .csv")


def _draw(path: Path, fit: Fit[model.Deconvolution]) -> None:
    figure = outputs.new_figure(11, 4)
    plot.deconvolution(fit, "kernel", figure.add_subplot(1, 2, 1))
    plot.deconvolution(fit, "message", figure.add_subplot(1, 2, 2))
    figure.suptitle(fitting.outcome(fit).partition(":")[0].rstrip("."))
    outputs.save_figure(path, figure)


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.ARRAY_SUFFIXES, [arguments.samples, arguments.code])
    with fitting.held_back() as reading:
        y = fitting.read_dense(arguments, arguments.samples, arguments.y_key)
        code = fitting.read_dense(arguments, arguments.code, arguments.key)
        with fitting.options(arguments) as options:
            fit = model.blind_deconvolution(y, code, arguments.taps, **options)
    try:
        save = partial(model.save, fit=fit)
        outputs.write(arguments, fit.ok, output=save, plot=partial(_draw, fit=fit))
    finally:
        kernel, message = fit.solution.kernel, fit.solution.message
        found = f"A kernel of {counted(len(kernel), 'tap')}, largest at {abs(kernel).argmax()}"
        found += f" (from 0), and a message of {counted(len(message), 'symbol')}."
        about = {"model": "blind_deconvolution", **fitting.document(fit)}
        about |= {"taps": len(kernel), "symbols": len(message)}
        lines = [fitting.outcome(fit), found, *reading, *fitting.details(fit)]
        display.show(arguments, lines, about)
    return fit.ok
