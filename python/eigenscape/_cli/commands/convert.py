"""`convert`: writes a matrix so that it can be used without being read."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import scipy.sparse as sp

from ..._files import converted
from ..._files.matrix_file import MatrixFile, by
from ..._labelled import as_samples
from .. import display, flags, outputs
from ..inputs import read_input, transposed

SUMMARY = "write a matrix so that ranks read only their rows, or it is streamed"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command, takes_samples=True)
    command.add_argument("--transpose", action="store_true", help="swap the rows and the columns")
    command.add_argument(
        "-o", "--output", type=Path, metavar="FILE", required=True, help=".npz, or .npy if dense"
    )
    command.add_argument("--json", action="store_true", help="print JSON instead of a line")


def _complete(found: MatrixFile) -> MatrixFile:
    data = as_samples(found)
    annotations = {str(name): tuple(map(str, cells)) for name, cells in data.annotations}
    rows = None if data.rows is None else tuple(map(str, data.rows))
    return MatrixFile(
        data.matrix, found.description, data.notices, rows, found.column_labels, annotations
    )


def run(arguments: Namespace) -> bool:
    path = arguments.output
    outputs.check_name(path, converted.SUFFIXES, [arguments.file])
    try:
        given = read_input(arguments, arguments.file, arguments.key, "any")
    except ValueError as error:
        if arguments.format is None and "is not a number" in str(error):
            raise ValueError(f"{error} For pca, pass --format samples.") from None
        raise
    found = replace(transposed(given) if arguments.transpose else given, notices=())
    if arguments.format == "samples":
        found = _complete(found)
    notices = found.notices
    if arguments.format is None and given._format in ("dense", "edges"):
        notices += (
            "it is the matrix of eig: for svd pass --format dense, for pca --format samples",
        )
    if path.suffix.lower() == ".npy":
        if sp.issparse(found.matrix):
            raise ValueError(
                f"the matrix is sparse, but {path} would be dense. End its name in .npz."
            )
        if found.row_labels or found.column_labels or found.annotations:
            notices += ("left out the labels, which an .npz would keep",)
    converted.save_matrix(path, found)
    size = path.stat().st_size
    if arguments.json:
        about = {"shape": found.matrix.shape, "bytes": size, "notices": notices}
        print(display.dumps({"ok": True, **about, "input": display.about_input(given)}))
    else:
        summary = f"Wrote {path}: {by(found.matrix.shape)}, {size:,} bytes"
        display.say("; ".join((summary, *notices)), False)
    return True
