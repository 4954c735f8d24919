"""Single-cell data, with the cells as rows: 10x Genomics folders and AnnData's .h5ad."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .binary import check_sparse, decoding
from .matrix_file import MatrixFile, counted, listed
from .room import require_room


def _only(folder: Path, *names: str) -> Path:
    """Sample names often come before the standard ones."""
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.name.lower().removesuffix(".gz").endswith(names) and not path.name.startswith(".")
    ]
    if len({path.name.removesuffix(".gz") for path in found}) != 1:
        raise ValueError(
            f"the folder has {counted(len(found), 'file')} named {' or '.join(names)}. A 10x "
            "folder has one each of matrix.mtx, barcodes.tsv and features.tsv, gzipped or not."
        )
    return found[0]


def read_10x(
    folder: Path, contents: Callable[[Path], bytes], parse: Callable[[bytes], MatrixFile]
) -> MatrixFile:
    def names(path: Path, column: int, count: int) -> tuple[str, ...]:
        lines = contents(path).decode("utf-8-sig", "replace").splitlines()
        rows = [line.strip().split("\t") for line in lines if line.strip()]
        if len(rows) != count:
            raise ValueError(
                f"{path.name} has {counted(len(rows), 'line')}, but the matrix needs {count:,}. "
                "Check that the three files belong together, and have no header."
            )
        return tuple(row[min(column, len(row) - 1)] for row in rows)

    stored = parse(contents(_only(folder, "matrix.mtx")))
    genes, cells = stored.matrix.shape
    return MatrixFile(
        sp.csr_array(stored.matrix.T),
        f"10x folder, {counted(cells, 'cell')} of {counted(genes, 'gene')}",
        stored.notices,
        names(_only(folder, "barcodes.tsv"), 0, cells),
        names(_only(folder, "features.tsv", "genes.tsv"), 1, genes),
    )


def _array(node: Any) -> Any:
    require_room(node.nbytes, "the matrix")
    return node[()]


def _matrix(node: Any) -> Any:
    if hasattr(node, "dtype"):
        return _array(node)
    form = {"csr_matrix": sp.csr_array, "csc_matrix": sp.csc_array}[node.attrs["encoding-type"]]
    parts = tuple(_array(node[name]) for name in ("data", "indices", "indptr"))
    matrix = form(parts, shape=tuple(node.attrs["shape"]))
    check_sparse(matrix)
    return matrix


def _names(node: Any) -> Any:
    """HDF5 stores nothing for a list that was never filled in, however long it is."""
    require_room(node.nbytes + 64 * node.size, "its list of names")
    return node


def _words(node: Any) -> tuple[str, ...] | None:
    """A column of text in any of AnnData's encodings."""
    if hasattr(node, "dtype"):
        return tuple(_names(node).asstr()[()]) if node.dtype.kind in "OST" else None
    if "categories" in node:
        names = (*(_words(node["categories"]) or map(str, _names(node["categories"])[()])), "")
        return tuple(names[code] for code in _names(node["codes"])[()])
    return _words(node["values"]) if "values" in node else None


def read_h5ad(path: Path, key: str | None) -> MatrixFile:
    import h5py

    with decoding("an .h5ad file"), path.open("rb") as stream, h5py.File(stream) as file:
        layers = {"X": file.get("X"), **file.get("layers", {})}
        layers = {name: node for name, node in layers.items() if node is not None}
        matrix = _matrix(layers[key or "X"]) if (key or "X") in layers else None
        obs, var = file["obs"], file["var"]
        cells, genes = (_words(table[table.attrs["_index"]]) for table in (obs, var))
        columns = {str(name): _words(obs[name]) for name in obs.attrs["column-order"]}
    if matrix is None:
        raise ValueError(
            f"it has no matrix {key or 'X'!r}. Pick one with --key: {listed(list(layers))}."
        )
    annotations = {name: words for name, words in columns.items() if words}
    lengths = {len(words) for words in (cells, *annotations.values()) if words}
    if (
        np.ndim(matrix) != 2
        or lengths - {matrix.shape[0]}
        or (genes and len(genes) != matrix.shape[1])
    ):
        raise ValueError("its matrix and its names disagree in size. Write the file again.")
    height, width = matrix.shape
    description = (
        f"AnnData, matrix {key or 'X'!r}, {counted(height, 'cell')} of {counted(width, 'gene')}"
    )
    notices = (f"kept {listed(list(annotations))} as labels",) if annotations else ()
    return MatrixFile(matrix, description, notices, cells, genes, annotations)
