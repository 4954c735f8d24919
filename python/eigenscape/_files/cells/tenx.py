"""The count matrices of 10x Genomics, as a folder or an .h5 file."""

import csv
import io
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import scipy.sparse as sp

from .. import hdf5
from ..binary import decoding
from ..matrix_file import MatrixFile, counted, listed
from ..matrix_market import read_matrix_market
from ..reading import Reading, Unclear
from ..room import contents_of, require_room
from ..text import decoded
from .feature_types import GENES, of_one_type, with_columns

_BYTES_FOR_A_CELL = 120
"""A short string of Python's, and a list around it."""


def read_folder(folder: Path, reading: Reading) -> MatrixFile:
    if reading.key is not None:
        raise ValueError("a 10x folder has no keys. Leave the key out.")
    matrix_path = _only(folder, "matrix.mtx")
    barcodes_path = _only(folder, "barcodes.tsv")
    features_path = _only(folder, "features.tsv", "genes.tsv", otherwise="peaks.bed")
    stored = read_matrix_market(contents_of(matrix_path))
    barcodes, first = _rows(barcodes_path, stored.matrix.shape[1], reading.encoding)
    features, second = _rows(features_path, stored.matrix.shape[0], reading.encoding)
    if _name(features_path).endswith("peaks.bed"):
        features = [["", f"{row[0]}:{'-'.join(row[1:3])}", "Peaks"] for row in features]
    elif any(len(row) < 3 and GENES in row[-1] for row in features):
        raise ValueError(
            f"{features_path.name} has feature types, but not in a third column. "
            "Separate each line's id, name and type by tabs."
        )
    found = MatrixFile(
        sp.csr_array(stored.matrix.T),
        "10x folder",
        (*stored.notices, *first, *second),
        tuple(row[0] for row in barcodes),
        tuple(row[1] if row[1:] and row[1] else row[0] for row in features),
    )
    return of_one_type(found, [row[2] if row[2:] else "" for row in features], reading.feature_type)


def _name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")


def _only(folder: Path, *names: str, otherwise: str | None = None) -> Path:
    """Sample names often come before the standard ones."""
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    found = [path for path in paths if _name(path).endswith(names)]
    if not found and otherwise:
        found = [path for path in paths if _name(path).endswith(otherwise)]
    if len({path.name.removesuffix(".gz") for path in found}) != 1:
        raise ValueError(
            f"the folder has {counted(len(found), 'file')} named {' or '.join(names)}. A 10x "
            "folder has one each of matrix.mtx, barcodes.tsv and features.tsv, gzipped or not."
        )
    return found[0]


def _rows(path: Path, count: int, encoding: str | None) -> tuple[list[list[str]], list[str]]:
    """The cells of `count` lines, and notices."""
    try:
        contents = contents_of(path)
        cells = sum(map(contents.count, (b"\n", b"\r", b"\t")))
        require_room(6 * len(contents) + _BYTES_FOR_A_CELL * cells, "its list of names")
        text, notices = decoded(contents, encoding)
        lines = csv.reader(io.StringIO(text), delimiter="\t")
        rows = [row for line in lines if any(row := [cell.strip() for cell in line])]
    except csv.Error as error:
        raise ValueError(f"{path.name}: {error}. Check its quotes and line ends.") from None
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    if len(rows) != count:
        raise ValueError(
            f"{path.name} has {counted(len(rows), 'line')}, but the matrix needs {count:,}. "
            "Check that the three files belong together, and have no header."
        )
    return rows, [f"{path.name}: {notice}" for notice in notices]


def matrix_groups(file: Any) -> dict[str, Any]:
    """Cell Ranger 2 writes one for each genome; later versions write one in all."""
    return {
        name: node
        for name, node in file.items()
        if hdf5.is_group(node) and "indptr" in node and "barcodes" in node
    }


def read_h5(groups: Mapping[str, Any], reading: Reading) -> MatrixFile:
    """The key names a genome."""
    key = reading.key
    if key not in groups and len(groups) > 1:
        cause = "it has a matrix for each genome" if key is None else f"it has no genome {key!r}"
        raise Unclear(cause, *(f"--key {name}" for name in groups))
    name = key if key and key in groups else next(iter(groups))
    with decoding("Cell Ranger's .h5 file"):
        group = groups[name]

        def names(*places: str) -> tuple[str, ...] | None:
            return next((hdf5.words(hdf5.column(group[at])) for at in places if at in group), None)

        matrix = hdf5.compressed(group, "csc", hdf5.numbers(group["shape"])).T
        barcodes = names("barcodes")
        features = names("features/name", "features/id", "gene_names", "genes")
        types, genomes = names("features/feature_type"), names("features/genome")
        hdf5.require_lengths(matrix.shape[0], barcodes)
        hdf5.require_lengths(matrix.shape[1], features, types, genomes)
    genome = key or name
    description = "10x .h5" if genome == "matrix" else f"10x .h5, genome {genome!r}"
    found = MatrixFile(matrix, description, (), barcodes, features)
    if key is not None and key != name:
        if genomes is None or key not in genomes:
            known = listed([genome for genome in dict.fromkeys(genomes or [name]) if genome])
            raise ValueError(f"it has no genome {key!r}, only {known or 'none'}. Check --key.")
        is_kept = [genome == key for genome in genomes]
        found, types = with_columns(found, is_kept), types and tuple(compress(types, is_kept))
    return of_one_type(found, types, reading.feature_type)
