"""The flags that several families of commands take."""

import csv
from argparse import ArgumentParser, BooleanOptionalAction
from typing import get_args

from .._files.graph import Graph
from .._files.matrix_file import Format


def column_names(text: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True))] or [""]


def add_reading(
    command: ArgumentParser,
    table: str | None = None,
    takes_graph: bool = False,
    takes_samples: bool = False,
) -> None:
    """`table` is what a text table holds by default, if the command lets the user choose."""
    group = command.add_argument_group("reading the file")
    if table:
        group.add_argument(
            "--format",
            choices=[name for name in get_args(Format) if takes_samples or name != "samples"],
            type=str.lower,
            help=f"what a text table holds (default: {table})",
        )
        group.add_argument(
            "--largest-component", action="store_true", help="keep only that part of the graph"
        )
    if takes_graph:
        group.add_argument(
            "--graph",
            choices=get_args(Graph),
            type=str.lower,
            default="adjacency",
            help="adjacency A (the default), normalised adjacency, or Laplacian D - A",
        )
    group.add_argument("--key", help="which array of an .npz or .mat, or layer of an .h5ad")
    group.add_argument(
        "--header", action=BooleanOptionalAction, help="whether the first row names the columns"
    )


def add_certify(command: ArgumentParser, meaning: str = "prove that nothing is missed") -> None:
    command.add_argument("--certify", action=BooleanOptionalAction, default=True, help=meaning)


def add_device(command: ArgumentParser) -> None:
    command.add_argument("--device", help="where to solve: cpu (the default), cuda, cuda:1, ...")


def add_mpi(command: ArgumentParser) -> None:
    command.add_argument("--mpi", action="store_true", help="share the rows among mpirun's ranks")
