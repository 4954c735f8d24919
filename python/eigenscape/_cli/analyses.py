"""`pca` and `communities`. Each returns whether its answer is a good one."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .. import plot
from .._analyses.calls import communities, pca
from .._analyses.labelled import as_samples, from_file
from .._analyses.results import Analysis, Communities, Pca
from .._files import saved, saved_analyses
from .._files.matrix_file import MatrixFile, counted
from .._files.read import read_matrix
from . import display, fitting, outputs
from .inputs import read_columns, read_square, reading_of, transposed

_SIZES_SHOWN = 20


def _options(arguments: Namespace, *own: str) -> dict[str, Any]:
    names = ("error_bar", "certify", "tol", "seed", "max_products", "time_limit", *own)
    return {name: getattr(arguments, name) for name in names}


@contextmanager
def _then_showing(
    arguments: Namespace, result: Analysis, found: MatrixFile, table: list[str]
) -> Iterator[None]:
    """Files come first, so that a closed pipe cannot lose them; a failed write still prints."""
    try:
        yield
    finally:
        lines = [*table, *(f"Note: {notice}." for notice in result.notices)]
        if noise := result.significance:
            lines.append(
                f"Above the noise: {noise.count}. Error bar of all together: {noise.span}."
            )
        report = result.report
        lines.append(f"Solver ({report.method}, {report.seconds:.2g} s): {report.message}.")
        if result.certificate:
            lines.append(f"Certificate: {result.certificate}.")
        about = {"ok": result.ok, **display.plain(result), "input": display.about_input(found)}
        if isinstance(result, Communities) and arguments.json:
            about |= {"nodes": result.nodes, "labels": result.labels}
        fitting.show(arguments, lines, about)


def _draw(path: Path, result: Any, *panels: Callable[..., Any]) -> None:
    figure = outputs.new_figure(1 + 5.5 * len(panels), 4.5)
    for place, draw in enumerate(panels, 1):
        draw(result, figure.add_subplot(1, len(panels), place))
    outputs.save_figure(path, figure)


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


def _variance_table(result: Pca, samples: int) -> list[str]:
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


def run_pca(arguments: Namespace) -> bool:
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
    options = _options(arguments, "scale", "log_normalise", "device")
    with display.progress_bar(k) as callback:
        result = pca(own, k, start=start, callback=callback, comm=spread.comm, **options)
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
    with _then_showing(arguments, result, found, _variance_table(result, data.matrix.shape[0])):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: saved_analyses.save_pca(path, result),
            components=lambda path: saved_analyses.save_components(path, result),
            plot=lambda path: _draw(path, result, plot.scree, plot.scores),
        )
    return result.ok


def run_communities(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    found = read_square(arguments, arguments.file, arguments.key)
    options = _options(arguments, "regularisation", "assignment", "dimensions", "starts")
    with display.progress_bar(arguments.k) as callback:
        result = communities(found, arguments.k, callback=callback, **options)
    count = len(result.sizes)
    table = [
        f"Communities: {count:,}, with modularity {round(result.modularity, 3) + 0:.3f}; "
        f"regularised by {result.regularisation:g} times the mean degree.",
        f"{'community':>9} {'nodes':>10}",
        *(f"{label:>9} {size:>10,}" for label, size in enumerate(result.sizes[:_SIZES_SHOWN])),
    ]
    if count > _SIZES_SHOWN:
        table.append(f"{'the rest':>9} {result.sizes[_SIZES_SHOWN:].sum():>10,}")
    with _then_showing(arguments, result, found, table):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: saved_analyses.save_communities(path, result),
            plot=lambda path: _draw(path, result, plot.embedding),
        )
    return result.ok
