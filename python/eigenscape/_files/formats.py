"""Picks a reader by a file's name and its first bytes."""

from pathlib import Path

from .binary import read_mat, read_npy, read_npz
from .cells import read_10x, read_h5ad
from .matrix_file import MatrixFile
from .matrix_market import read_matrix_market
from .reading import Reading
from .room import contents_of

_UNSUPPORTED = {".gml", ".graphml", ".h5", ".json", ".parquet", ".xls", ".xlsx", ".zip", ".tar"}
_FORMATS = "Matrix Market, .npy, .npz, .mat, CSV, TSV or an edge list"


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
        return read_10x(path, contents_of, read_matrix_market)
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
        return read_matrix_market(contents)
    return contents
