"""The flags of `pca` and `communities`."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import get_args

from .._analyses.calls import Assignment
from .shared_arguments import add_certify, add_device, add_mpi, add_reading


def _add_checks(command: ArgumentParser) -> None:
    command.add_argument(
        "--error-bar",
        action=BooleanOptionalAction,
        default=False,
        help="say which vectors stand above the noise; it takes many times as long",
    )
    add_certify(command)


def _add_pca(command: ArgumentParser) -> None:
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
    _add_checks(command)
    add_reading(command, takes_samples=True)
    add_device(command)
    add_mpi(command)


def _add_communities(command: ArgumentParser) -> None:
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
        "--assignment", choices=get_args(Assignment), type=str.lower, default="kmeans"
    )
    command.add_argument(
        "--dimensions", type=int, metavar="N", help="cluster N eigenvectors (default: k)"
    )
    command.add_argument(
        "--starts", type=int, default=10, metavar="N", help="runs of k-means (default: 10)"
    )
    add_reading(command, "edges for two or three columns")
    command.set_defaults(graph="adjacency")
    _add_checks(command)


COMMANDS = (
    (
        "pca",
        "find the principal components of dense or sparse data",
        _add_pca,
        "1e-8; 1e-4 in single precision",
        "everything as .npz, or the scores as .csv",
    ),
    (
        "communities",
        "split a graph into communities",
        _add_communities,
        "1e-5, or less where the values crowd",
        "everything as .npz, or each node's community as .csv",
    ),
)
