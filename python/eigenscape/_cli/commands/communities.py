"""`communities`: a graph's communities."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from ... import plot
from ..._files import saved
from ..._models import communities as model
from .. import analysing, display, flags, outputs
from ..inputs import read_square

SUMMARY = "split a graph into communities"

_SIZES_SHOWN = 20


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, help="an edge list, or any file with a square matrix")
    command.add_argument("-k", type=int, help="how many (default: as the spectrum suggests)")
    command.add_argument(
        "--regularisation",
        "--regularization",
        type=float,
        metavar="X",
        help="add X mean degrees to each degree (default: chosen from the graph)",
    )
    command.add_argument(
        "--assignment", choices=get_args(model.Assignment), type=str.lower, default="kmeans"
    )
    command.add_argument(
        "--dimensions", type=int, metavar="N", help="cluster N eigenvectors (default: k)"
    )
    command.add_argument(
        "--starts", type=int, default=10, metavar="N", help="runs of k-means (default: 10)"
    )
    flags.add_reading(command, "edges for two or three columns")
    command.set_defaults(graph="adjacency")
    analysing.add_checks(command)
    flags.add_limits(command, "1e-5, or less where the values crowd")
    flags.add_output(command, "everything as .npz, or each node's community as .csv")


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    found = read_square(arguments, arguments.file, arguments.key)
    options = analysing.options(arguments, "regularisation", "assignment", "dimensions", "starts")
    with display.progress_bar(arguments.k) as callback:
        result = model.communities(found, arguments.k, callback=callback, **options)
    count = len(result.sizes)
    table = [
        f"Communities: {count:,}, with modularity {round(result.modularity, 3) + 0:.3f}; "
        f"regularised by {result.regularisation:g} times the mean degree.",
        f"{'community':>9} {'nodes':>10}",
        *(f"{label:>9} {size:>10,}" for label, size in enumerate(result.sizes[:_SIZES_SHOWN])),
    ]
    if count > _SIZES_SHOWN:
        table.append(f"{'the rest':>9} {result.sizes[_SIZES_SHOWN:].sum():>10,}")
    with analysing.then_showing(
        arguments, result, found, table, nodes=result.nodes, labels=result.labels
    ):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result),
            plot=lambda path: analysing.draw(path, result, plot.embedding),
        )
    return result.ok
