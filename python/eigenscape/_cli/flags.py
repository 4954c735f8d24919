"""The flags that several families of commands take."""

import csv
from argparse import ArgumentParser, BooleanOptionalAction, _ArgumentGroup
from pathlib import Path
from typing import get_args

from .._files.graphs.matrices import Graph
from .._files.reading import Decimal, Format, Lookalikes, Percent, Repeats


def column_names(text: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True))] or [""]


def add_input(
    command: ArgumentParser,
    table: str = "edges for two or three columns",
    takes_samples: bool = False,
) -> None:
    command.add_argument("file", type=Path, help="a matrix or graph file, a table or an edge list")
    add_reading(command, table, takes_graph=True, takes_samples=takes_samples)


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
    if table:
        group.add_argument(
            "--symmetric",
            action=BooleanOptionalAction,
            help="whether each edge or entry also stands for its mirror image",
        )
        meaning = "the weight of an edge that is listed more than once"
        group.add_argument("--repeats", choices=get_args(Repeats), type=str.lower, help=meaning)
    if table or takes_samples:
        group.add_argument(
            "--columns",
            type=column_names,
            metavar="A,B,3-6",
            help="use only these: titles, or numbers from 1. For a list: two ids, and any values",
        )
        meaning = "which features of single-cell data, or all (default: the genes)"
        group.add_argument("--feature-type", metavar="TYPE", help=meaning)
    group.add_argument("--key", help="which array, layer or genome, if the file has several")
    add_spelling(group)


def add_spelling(group: _ArgumentGroup) -> None:
    for flag, meaning in (
        ("--header", "whether the first row names the columns"),
        ("--comments", "whether lines that fit the table are comments if they start with # or %%"),
    ):
        group.add_argument(flag, action=BooleanOptionalAction, help=meaning)
    for flag, choices, meaning in (
        ("--decimal", Decimal, "the decimal mark"),
        ("--percent", Percent, "whether 50%% is the fraction 0.5, or 50 points"),
        ("--lookalikes", Lookalikes, "whether names such as Ann and ANN are one"),
    ):
        group.add_argument(flag, choices=get_args(choices), type=str.lower, help=meaning)
    group.add_argument("--encoding", help="of text that is neither UTF-8 nor Windows-1252")


def add_limits(
    command: ArgumentParser, tol: str, meaning: str = "residual allowed, relative to each value"
) -> None:
    command.add_argument("--tol", type=float, help=f"{meaning} (default: {tol})")
    add_budget(command)


def add_budget(command: ArgumentParser) -> None:
    command.add_argument("--seed", type=int, default=0)
    command.add_argument(
        "--max-products", type=int, metavar="N", help="budget of matrix-vector products"
    )
    command.add_argument("--time-limit", type=float, metavar="SECONDS")


def add_output(command: ArgumentParser, saved: str) -> None:
    group = command.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON instead of a table")
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"save {saved}")
    group.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the result as .png, .svg or .pdf"
    )


def add_refine(command: ArgumentParser) -> None:
    command.add_argument(
        "--refine", action=BooleanOptionalAction, default=True, help="go on from the warm start"
    )


def add_certify(command: ArgumentParser, meaning: str = "prove that nothing is missed") -> None:
    command.add_argument("--certify", action=BooleanOptionalAction, default=True, help=meaning)


def add_device(command: ArgumentParser) -> None:
    command.add_argument("--device", help="where to solve: cpu (the default), cuda, cuda:1, ...")


def add_mpi(command: ArgumentParser) -> None:
    command.add_argument("--mpi", action="store_true", help="share the rows among mpirun's ranks")
