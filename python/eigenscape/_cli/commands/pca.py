"""`pca`: the principal components of a table of samples."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from ... import plot
from ..._files import saved
from ..._files.matrix_file import MatrixFile, counted
from ..._files.read import read_matrix
from ..._labelled import as_samples, from_file
from ..._models import pca as model
from .. import analysing, display, flags, outputs
from ..inputs import read_columns, reading_of, transposed

SUMMARY = "find the principal components of dense or sparse data"


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "file", type=Path, help="samples as rows: a table, a 10x folder, .h5ad, or any matrix file"
    )
    command.add_argument("-k", type=int, help="how many components (default: 10, or all if fewer)")
    command.add_argument("--transpose", action="store_true", help="the samples are the columns")
    command.add_argument("--scale", action="store_true", help="give each feature variance 1")
    command.add_argument(
        "--log-normalise",
        "--log-normalize",
        action="store_true",
        help="first scale each sample's counts to a sum of 10,000, and take ln(1 + x)",
    )
    command.add_argument(
        "--components", type=Path, metavar="FILE", help="save the components as .csv"
    )
    command.add_argument(
        "--start", type=Path, metavar="FILE", help="a saved result, or guesses of components"
    )
    analysing.add_checks(command)
    flags.add_reading(command, takes_samples=True)
    flags.add_device(command)
    flags.add_mpi(command)
    flags.add_limits(command, "1e-8; 1e-4 in single precision")
    flags.add_output(command, "everything as .npz, or the scores as .csv")


def run(arguments: Namespace) -> bool:
    inputs = list(arguments.file.iterdir()) if arguments.file.is_dir() else [arguments.file]
    outputs.check(arguments, saved.RESULT_SUFFIXES, inputs)
    spread = arguments.spread
    if arguments.components and spread.is_first:
        outputs.check_name(arguments.components, (".csv",), inputs)
        if arguments.output and arguments.output.resolve() == arguments.components.resolve():
            raise ValueError(f"-o and --components both name {arguments.output}. Choose two names.")
    found = _read_samples(arguments)
    # Looking for incomplete rows would make every rank read them all.
    data = from_file(found) if spread.is_mapped else as_samples(found)
    own = spread.own_rows(data.matrix)
    k = min(10, *data.matrix.shape) if arguments.k is None else arguments.k
    start = arguments.start and read_columns(arguments, arguments.start, found, False).columns
    options = analysing.options(arguments, "scale", "log_normalise", "device")
    with display.progress_bar(k) as callback:
        result = model.pca(own, k, start=start, callback=callback, comm=spread.comm, **options)
    result = replace(
        result,
        scores=spread.collect(result.scores, arguments),
        samples=data.rows,
        features=data.columns,
        annotations=dict(data.annotations),
        notices=data.notices + result.notices,
    )
    if not spread.is_first:
        return result.ok
    with analysing.then_showing(
        arguments, result, found, _variance_table(result, data.matrix.shape[0])
    ):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result),
            components=lambda path: model.save_components(path, result),
            plot=lambda path: analysing.draw(path, result, plot.scree, plot.scores),
        )
    return result.ok


def _read_samples(arguments: Namespace) -> MatrixFile:
    read = partial(read_matrix, arguments.file, reading_of(arguments, format="samples"))
    is_plain = arguments.columns is None and not arguments.transpose
    found: MatrixFile = arguments.spread.read(arguments, is_plain, read)
    if arguments.transpose:
        found = transposed(found)
    elif arguments.file.name.lower().removesuffix(".gz").endswith("matrix.mtx"):
        notice = "its rows are taken as samples; for 10x data, name the folder"
        found = replace(found, notices=(*found.notices, notice))
    display.say_input(f"Read {arguments.file}", found, arguments.json)
    return found


def _variance_table(result: model.Pca, samples: int) -> list[str]:
    noise = result.significance
    lines = [
        f"PCA of {samples:,} samples and {counted(len(result.components), 'feature')}.",
        f"{'':>4} {'singular value':>18} {'variance':>12} {'share':>7} {'so far':>7}"
        + ("  error bar" if noise else ""),
    ]
    digits = 12 if result.singular_values.itemsize == 8 else 6
    shares = result.explained_variance_ratio
    for j, so_far in enumerate(shares.cumsum()):
        line = f"{j + 1:>4} {result.singular_values[j]:>18.{digits}g} "
        line += f"{result.explained_variance[j]:>12.5g} {shares[j]:>7.1%} {so_far:>7.1%}"
        if noise and noise.bounds[j] == 1:
            line += "  not recoverable"
        elif noise:
            line += (
                f"  {noise.bounds[j]:.2g}{'' if noise.gaps_resolved[j] else ', gap not resolved'}"
            )
        lines.append(line)
    return lines
