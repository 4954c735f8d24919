"""The matrices that the commands read."""

from argparse import Namespace
from pathlib import Path

from .._files.matrix_file import MatrixFile
from .._files.read import Format, read_with_fallback
from .._files.saved import Vectors, read_vectors
from . import display


def read_input(
    arguments: Namespace, path: Path, key: str | None, fallback: Format | None = None
) -> MatrixFile:
    flags = {name: getattr(arguments, name) for name in ("format", "graph", "largest_component")}
    found = read_with_fallback(path, fallback, key=key, header=arguments.header, **flags)
    display.say_input(f"Read {path}", found, arguments.json)
    rows, cols = found.matrix.shape
    if rows > cols and found.description.startswith("dense table"):
        raise ValueError(
            f"the table is {rows} x {cols}, not square. If it lists edges, pass --format edges."
        )
    return found


def read_columns(arguments: Namespace, path: Path, matrix: MatrixFile) -> Vectors:
    vectors = read_vectors(path, matrix)
    display.say(f"Read {path}: {vectors.description}", arguments.json)
    return vectors
