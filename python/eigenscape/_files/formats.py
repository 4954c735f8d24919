"""Picks a reader by a file's name and its first bytes."""

from pathlib import Path

from .binary import read_npy, read_npz
from .cells.read import read_cells
from .exports.abaqus import is_coordinate_form, read_abaqus
from .exports.harwell_boeing import read_harwell_boeing
from .foreign import START_BYTES, refuse_foreign
from .graphs.read import read_graph_file
from .matlab import read_mat
from .matrix_file import MatrixFile
from .matrix_market import read_matrix_market
from .reading import Reading
from .room import contents_of

_NO_KEYS = "only .npz, .mat, .h5ad, .h5 and graph files have keys. Leave the key out."


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_unless_table(path: Path, reading: Reading, may_stack: bool = False) -> MatrixFile | bytes:
    """The matrix, or else the contents of a text table."""
    suffix = suffix_of(path)
    if found := read_cells(path, suffix, reading):
        return found
    if suffix in (".npy", ".npz", ".mat"):
        return _read_arrays(path, suffix, reading.key, may_stack)
    _refuse_binary(path, suffix)
    contents = contents_of(path)
    # Before the refusals, which take in all other XML.
    if found := read_graph_file(contents, suffix, reading):
        return found
    refuse_foreign(contents, suffix)
    if reading.key is not None:
        raise ValueError(_NO_KEYS)
    if b"%matrixmarket" in contents[:200].lower():
        return read_matrix_market(contents)
    for reader in (read_harwell_boeing, read_abaqus):
        if found := reader(contents, suffix, reading):
            return found
    if suffix in (".mtx", ".mm") and not is_coordinate_form(contents):
        return read_matrix_market(contents)
    return contents


def _read_arrays(path: Path, suffix: str, key: str | None, may_stack: bool) -> MatrixFile:
    if path.suffix.lower() == ".gz":
        raise ValueError(f"gzipped {suffix} files are not read. Unpack it first.")
    if suffix != ".npy":
        return (read_npz if suffix == ".npz" else read_mat)(path, key, may_stack)
    if key is not None:
        raise ValueError(_NO_KEYS)
    return read_npy(path, may_stack)


def _refuse_binary(path: Path, suffix: str) -> None:
    """Names a large file without reading it all. A pipe can be read only once."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        if b"\0" in start and not start.startswith(b"\x1f\x8b"):
            refuse_foreign(start, suffix)
