"""`tensor`: the CP or Tucker decomposition of an array or a long table."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from ... import plot
from ..._files import saved
from ..._files.matrix_file import by
from ..._files.tensors import TensorFile, read_tensor, short_label
from ..._models import tensor as model
from .. import fitting, flags, outputs, staging
from ..inputs import reading_of

SUMMARY = "split an array of three or more axes into components (CP), or compress it (Tucker)"


def _ranks(text: str) -> int | str | list[int]:
    parts = text.lower().replace("x", ",").replace(",", " ").split()
    if len(parts) < 2:
        return fitting.rank(text)
    if not all(map(str.isdecimal, parts)):
        raise ArgumentTypeError(f"{text!r} is no list of whole numbers, such as 20,20,10")
    return list(map(int, parts))


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, help=".npy, .npz or .mat; or a row for each entry")
    command.add_argument(
        "--rank",
        "--ranks",
        type=_ranks,
        default="auto",
        help="a number for CP (default: auto); or one for each axis, as 20,20,10, for Tucker",
    )
    group = command.add_argument_group("CP")
    group.add_argument("--nonnegative", action="store_true", help="keep the factors at or above 0")
    group.add_argument(
        "--ridge", type=float, help="default: 0, or up to 1e-3 if no best fit exists"
    )
    group.add_argument("--starts", type=int, metavar="N", help="keep the best of N (default: 3)")
    group.add_argument(
        "--error-bar",
        action=BooleanOptionalAction,
        help="bound the angle of each column to the truth",
    )
    group = command.add_argument_group("reading the file")
    group.add_argument("--key", help="which array, if the file has several")
    group.add_argument(
        "--columns",
        type=flags.column_names,
        metavar="A,B,...",
        help="of a table: the axes, and then the values",
    )
    flags.add_spelling(group)
    staging.add_stages(command, "prove the lower bound, and test that the components are unique")
    flags.add_output(command, "everything as .npz, the factors as .csv, or the model as .npy")


def _components(result: model.Cp, source: TensorFile) -> list[str]:
    """Each with the slice along each axis that has most of it."""
    has_errors = result.errors is not None
    rows = [["", "weight", *["worst sine"] * has_errors, *(f"peak in {a}" for a in source.axes)]]
    for r, weight in enumerate(result.weights):
        places = [int(abs(A[:, r]).argmax()) for A in result.factors]
        peaks = [own[i] if own else str(i) for own, i in zip(source.labels, places, strict=True)]
        errors = [] if result.errors is None else [f"{result.errors[:, r].max():.2g}"]
        rows.append([str(r + 1), f"{weight:.5g}", *errors, *map(short_label, peaks)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    return [*lines, f"Rank {result.rank}. Starts that reached this fit: {result.agreeing}."]


def _draw(path: Path, result: model.Cp | model.Tucker, source: TensorFile) -> None:
    columns = 2 if len(source.axes) == 4 else 3
    rows = -(-len(source.axes) // columns)
    figure = outputs.new_figure(4.2 * columns, 0.6 + 3.2 * rows)
    for n, name in enumerate(source.axes):
        axes = figure.add_subplot(rows, columns, n + 1)
        plot.components(result, n, axes, labels=source.labels[n])
        axes.set_xlabel(name, parse_math=False)
        if legend := axes.get_legend():
            legend.set_visible(n == 0 or isinstance(result, model.Tucker))
    kind = "CP" if isinstance(result, model.Cp) else "Tucker"
    figure.suptitle(f"{kind} factors; the misfit is {result.report.misfit:.3g}")
    outputs.save_figure(path, figure)


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.ARRAY_SUFFIXES, [arguments.file])
    given = {name: getattr(arguments, name) for name in ("ridge", "starts", "error_bar")}
    given["nonnegative"] = arguments.nonnegative or None
    own = {name: value for name, value in given.items() if value is not None}
    if own and isinstance(arguments.rank, list):
        flag = next(iter(own)).replace("_", "-")
        raise ValueError(f"--{flag} is for CP. Leave it out, or give --rank one number.")
    source = read_tensor(arguments.file, reading_of(arguments))
    result: model.Cp | model.Tucker
    with staging.options(arguments, source) as stages:
        if isinstance(arguments.rank, list):
            result = model.tucker(source.data, arguments.rank, **stages)
            about: dict[str, Any] = {"model": "tucker", "ranks": result.core.shape}
            table = [f"Tucker: a core of {by(result.core.shape)}."]
        else:
            result = model.cp(source.data, arguments.rank, **own, **stages)
            names = ("rank", "weights", "errors", "ridge", "degenerate", "agreeing")
            about = {"model": "cp"} | {name: getattr(result, name) for name in names}
            table = _components(result, source)
    about |= {"shape": result.shape, "axes": source.axes, "lower_bound": result.lower_bound}
    with staging.then_showing(arguments, source, result.report, table, about):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result, source),
            plot=lambda path: _draw(path, result, source),
        )
    return result.ok
