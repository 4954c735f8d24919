"""NumPy's files, and the checks that binary formats share."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._types import Array, Sparse
from . import archive
from .converted import unchecked_csr, with_names
from .matrix_file import MatrixFile, by
from .room import TooLarge, require_room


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


def map_npy(path: Path) -> Array:
    with decoding("a .npy file"):
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))


def read_npy(path: Path, may_stack: bool = False) -> MatrixFile:
    # Mapping first checks the header against the file's length, before any allocation.
    mapped = map_npy(path)
    return described(mapped if is_large(path) else np.array(mapped), "NumPy array", may_stack)


def read_npz(path: Path, key: str | None, may_stack: bool = False) -> MatrixFile:
    with ExitStack() as stack:
        with decoding("an .npz file"):
            members = stack.enter_context(archive.open_archive(path))
        return checked(_from_archive(path, members, key, may_stack, True))


def map_matrix(path: Path, key: str | None, wants_names: bool) -> MatrixFile | None:
    """The matrix with none of its entries read, or None if the file does not allow that."""
    if path.suffix.lower() == ".npy" and key is None:
        return described(map_npy(path), "NumPy array", False)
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
    found = _chosen(arrays, key, may_stack)
    with decoding("an .npz file"):
        if "format_version" not in members or str(members.get("model")) != "matrix":
            return found
        version = int(members["format_version"])
    archive.check_version(version)
    with decoding("an .npz file"):
        return with_names(found, members) if wants_names and key in (None, "matrix") else found


def _chosen(arrays: Mapping[str, Any], key: str | None, may_stack: bool) -> MatrixFile:
    axes = {
        name: array.ndim if array is not None and array.dtype.kind in "biufc" else None
        for name, array in arrays.items()
    }
    key = chosen_key(axes, key, may_stack)
    kind = f"NumPy archive, array {key!r}" if key else "NumPy archive"
    return described(arrays[key], kind, may_stack)


def chosen_key(axes: Mapping[str, int | None], key: str | None, may_stack: bool) -> str:
    """`axes` counts each array's axes, and is None for one that holds no numbers."""
    if key is not None:
        if key not in axes:
            raise ValueError(f"it has no array {key!r}. Its keys are: {', '.join(axes)}.")
        return key
    numeric = [name for name, count in axes.items() if count is not None]
    wanted = (1, 2, 3) if may_stack else (2,)
    candidates = (
        [name for name in numeric if axes[name] in wanted]
        or [name for name in numeric if axes[name]]
        or numeric
    )
    if not candidates:
        raise ValueError("it holds no array of numbers. Save the matrix again.")
    if len(candidates) > 1:
        other = "--y-key for measurements" if may_stack else "--mass-key for a mass matrix"
        raise ValueError(
            f"it holds several arrays: {', '.join(candidates)}. "
            f"Pick one with --key, or {other} (in Python, key=)."
        )
    return candidates[0]


def check_sparse(A: Sparse) -> None:
    """SciPy's conversions trust the index arrays, and allocate for every row and column."""
    if max(A.shape) > A.data.size:
        require_room(256.0 * max(A.shape), f"a {by(A.shape)} matrix", "Check its shape.")
    if hasattr(A, "indptr"):
        A.check_format()
        # SciPy leaves this out if the last offset is not positive.
        if (A.indptr[1:] < A.indptr[:-1]).any():
            raise ValueError("its offsets fall")


def checked(found: MatrixFile) -> MatrixFile:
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


def described(matrix: Array | Sparse, kind: str, may_stack: bool) -> MatrixFile:
    has_axes = matrix.ndim == 2 if sp.issparse(matrix) else matrix.ndim <= 2 + may_stack
    if matrix.dtype.kind not in "biufc" or not has_axes or 0 in matrix.shape:
        raise ValueError(
            f"the array has shape {matrix.shape} and type {matrix.dtype}. Save a matrix of numbers."
        )
    if not sp.issparse(matrix) and matrix.ndim < 2:
        matrix = matrix.reshape(-1, 1)
    storage = f"{matrix.size:,} entries" if sp.issparse(matrix) else "dense"
    return MatrixFile(matrix, f"{kind}, {by(matrix.shape)}, {storage}")
