"""Picks a reader by a file's name and its first bytes."""

from pathlib import Path

import scipy.sparse as sp

from .. import _core
from .binary import read_mat, read_npy, read_npz
from .cells import read_10x, read_h5ad
from .matrix_file import MatrixFile
from .reading import Reading
from .room import contents_of

_UNSUPPORTED = {".gml", ".graphml", ".h5", ".json", ".parquet", ".xls", ".xlsx", ".zip", ".tar"}
_FORMATS = "Matrix Market, .npy, .npz, .mat, CSV, TSV or an edge list"
_NO_LINE_END = "the last line has no line end; if the file was cut short, its last number is wrong"


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_unless_table(path: Path, reading: Reading, may_stack: bool = False) -> MatrixFile | bytes:
    """The matrix, or else the contents of a text table."""
    suffix, key = suffix_of(path), reading.key
    if suffix in _UNSUPPORTED:
        raise ValueError(f"{suffix} files are not read. Save the matrix as {_FORMATS}.")
    if key is not None and suffix not in (".npz", ".mat", ".h5ad"):
        raise ValueError("only .npz, .mat and .h5ad files have keys. Leave the key out.")
    if path.is_dir():
        return read_10x(path, contents_of, _read_matrix_market)
    if suffix in (".npy", ".npz", ".mat", ".h5ad") and path.suffix.lower() == ".gz":
        raise ValueError(f"gzipped {suffix} files are not read. Unpack it first.")
    if suffix == ".h5ad":
        return read_h5ad(path, key)
    if suffix == ".npy":
        return read_npy(path, may_stack)
    if suffix in (".npz", ".mat"):
        return (read_npz if suffix == ".npz" else read_mat)(path, key, may_stack)
    contents = contents_of(path)
    if suffix in (".mtx", ".mm") or b"%matrixmarket" in contents[:200].lower():
        return _read_matrix_market(contents)
    return contents


def _read_matrix_market(contents: bytes) -> MatrixFile:
    values, indices, offsets, shape, is_dense = _core.parse_matrix_market(contents)
    matrix = sp.csr_array((values, indices, offsets), shape=shape)
    size = f"Matrix Market, {shape[0]:,} x {shape[1]:,}"
    notices = () if contents[-1:].isspace() else (_NO_LINE_END,)
    if is_dense:
        return MatrixFile(matrix.toarray(), f"{size}, dense", notices, _format="matrix market")
    matrix.sum_duplicates()
    return MatrixFile(matrix, f"{size}, {matrix.nnz:,} entries", notices, _format="matrix market")
