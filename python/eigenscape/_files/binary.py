"""NumPy's and MATLAB's files."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._types import Array, Sparse
from . import archive
from .converted import unchecked_csr, with_names
from .matrix_file import MatrixFile, by
from .room import TooLarge, require_room

_COMPRESSED_VARIABLE = 15


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Damaged bytes surface as almost any exception in the decoders."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError, TooLarge):
        raise
    except MemoryError:
        raise ValueError(
            "its header promises more than memory holds. Check the file, or use a larger machine."
        ) from None
    except Exception as error:
        cause = "it holds pickled objects, or is no such file" if "pickle" in str(error) else error
        raise ValueError(
            f"cannot read it as {kind} ({cause}). It may be truncated or damaged: "
            "save the numbers again."
        ) from None


def is_large(path: Path) -> bool:
    return path.stat().st_size >= archive.MAPPED_FROM


def _map_npy(path: Path) -> Array:
    with decoding("a .npy file"):
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))


def read_npy(path: Path, may_stack: bool = False) -> MatrixFile:
    # Mapping first checks the header against the file's length, before any allocation.
    mapped = _map_npy(path)
    return _described(mapped if is_large(path) else np.array(mapped), "NumPy array", may_stack)


def read_npz(path: Path, key: str | None, may_stack: bool = False) -> MatrixFile:
    with ExitStack() as stack:
        with decoding("an .npz file"):
            members = stack.enter_context(archive.open_archive(path))
        return _checked(_from_archive(path, members, key, may_stack, True))


def map_matrix(path: Path, key: str | None, wants_names: bool) -> MatrixFile | None:
    """The matrix with none of its entries read, or None if the file does not allow that."""
    if path.suffix.lower() == ".npy" and key is None:
        return _described(_map_npy(path), "NumPy array", False)
    if path.suffix.lower() != ".npz":
        return None
    with ExitStack() as stack:
        with decoding("an .npz file"):
            members = stack.enter_context(
                archive.open_archive(path, min(archive.MAPPED_FROM, 1_000_000))
            )
            if members.is_compressed or _sparse_format(members, key) not in (None, "csr"):
                return None
        return _from_archive(path, members, key, False, wants_names)


def _sparse_format(members: archive.Archive, key: str | None) -> str | None:
    is_sparse = key is None and {"format", "data", "shape"} <= set(members)
    return str(members["format"].astype(str)) if is_sparse else None


def _from_archive(
    path: Path, members: archive.Archive, key: str | None, may_stack: bool, wants_names: bool
) -> MatrixFile:
    with decoding("an .npz file"):
        members.require_room_for(members if key is None else [key])
        if (form := _sparse_format(members, key)) is None:
            arrays = {name: members[name] if key in (None, name) else None for name in members}
        elif form == "csr" and len(shape := tuple(members["shape"].tolist())) == 2:
            parts = (members[name] for name in ("indptr", "indices", "data"))
            arrays = {"": unchecked_csr(shape, *parts)}
        else:
            arrays = {"": sp.load_npz(path)}
    found = _chosen(arrays, key, "NumPy archive", may_stack)
    with decoding("an .npz file"):
        if "format_version" not in members or str(members.get("model")) != "matrix":
            return found
        version = int(members["format_version"])
    archive.check_version(version)
    with decoding("an .npz file"):
        return with_names(found, members) if wants_names and key in (None, "matrix") else found


def read_mat(path: Path, key: str | None, may_stack: bool = False) -> MatrixFile:
    from scipy.io import matlab

    # SciPy 1.15 brought this choice, and 1.18 warns unless it is made.
    sparse = {"spmatrix": False} if "spmatrix" in signature(matlab.loadmat).parameters else {}
    with decoding("a .mat file"), path.open("rb") as file:
        version = matlab.matfile_version(file)[0]
        if version == 1:
            require_room(_unpacked_size(file), "unpacking its arrays", "Save the matrix alone.")
        is_hdf5 = version == 2
        variables = {} if is_hdf5 else matlab.loadmat(file, simplify_cells=True, **sparse)
    if is_hdf5:
        raise ValueError("MAT v7.3 files are not read. In MATLAB, save it again with '-v7'.")
    return _checked(_chosen(dict(_flattened(variables)), key, "MATLAB file", may_stack))


def _unpacked_size(file: BinaryIO) -> int:
    """Each variable of a version 5 file begins with its type and size, also once unpacked."""
    file.seek(126)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    total, at = 0, file.tell()
    while len(start := file.read(1024)) >= tag.size:
        kind, size = tag.unpack_from(start)
        at = file.seek(at + tag.size + size)
        if kind == _COMPRESSED_VARIABLE:
            size = tag.unpack(zlib.decompressobj().decompress(start[tag.size :], tag.size))[1]
        total += size
    return total


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__") and not isinstance(value, list):
            yield prefix + name, value if sp.issparse(value) else np.asarray(value)


def _chosen(arrays: Mapping[str, Any], key: str | None, kind: str, may_stack: bool) -> MatrixFile:
    if key is None:
        numeric = [name for name, array in arrays.items() if array.dtype.kind in "biufc"]
        axes = (1, 2, 3) if may_stack else (2,)
        candidates = [name for name in numeric if arrays[name].ndim in axes] or numeric
        if not candidates:
            raise ValueError("it holds no array of numbers. Save the matrix again.")
        if len(candidates) > 1:
            other = "--y-key for measurements" if may_stack else "--mass-key for a mass matrix"
            raise ValueError(
                f"it holds several arrays: {', '.join(candidates)}. "
                f"Pick one with --key, or {other} (in Python, key=)."
            )
        key = candidates[0]
    if key not in arrays:
        raise ValueError(f"it has no array {key!r}. Its keys are: {', '.join(arrays)}.")
    return _described(arrays[key], f"{kind}, array {key!r}" if key else kind, may_stack)


def check_sparse(A: Sparse) -> None:
    """SciPy's conversions trust the index arrays, and allocate for every row and column."""
    if max(A.shape) > A.data.size:
        require_room(256.0 * max(A.shape), f"a {by(A.shape)} matrix", "Check its shape.")
    if hasattr(A, "indptr"):
        A.check_format()
        # SciPy leaves this out if the last offset is not positive.
        if (A.indptr[1:] < A.indptr[:-1]).any():
            raise ValueError("its offsets fall")


def _checked(found: MatrixFile) -> MatrixFile:
    if not sp.issparse(found.matrix):
        return found
    with decoding("a sparse matrix"):
        check_sparse(found.matrix)
        A = sp.csr_array(found.matrix)
    # SciPy sorts in place, which a mapped file does not allow.
    if not (A.indices.flags.writeable and A.data.flags.writeable) and not A.has_canonical_format:
        remedy = "Pass the file to eig, svd or pca as it is, or sort each row's indices."
        _core.require_memory(A.indices.nbytes + A.data.nbytes, "sorting the entries", remedy)
        A = A.copy()
    return replace(found, matrix=A)


def _described(matrix: Array | Sparse, kind: str, may_stack: bool) -> MatrixFile:
    has_axes = matrix.ndim == 2 if sp.issparse(matrix) else matrix.ndim <= 2 + may_stack
    if matrix.dtype.kind not in "biufc" or not has_axes or 0 in matrix.shape:
        raise ValueError(
            f"the array has shape {matrix.shape} and type {matrix.dtype}. Save a matrix of numbers."
        )
    if not sp.issparse(matrix) and matrix.ndim < 2:
        matrix = matrix.reshape(-1, 1)
    storage = f"{matrix.size:,} entries" if sp.issparse(matrix) else "dense"
    return MatrixFile(matrix, f"{kind}, {by(matrix.shape)}, {storage}")
