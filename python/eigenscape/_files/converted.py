"""Matrices in the forms that are used straight from the disk."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._arrays import working_dtype
from .._types import Array, Sparse
from .archive import FORMAT_VERSION, Archive, write_aligned, write_array
from .matrix_file import MatrixFile
from .replacing import replacing

SUFFIXES = (".npz", ".npy")


def save_matrix(path: Path, found: MatrixFile) -> None:
    A, dtype = found.matrix, working_dtype(found.matrix.dtype)
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            write_array(file, A, dtype)
            return
        small: dict[str, Any] = {"format_version": FORMAT_VERSION, "model": "matrix"}
        small |= {"row_labels": found.row_labels, "column_labels": found.column_labels}
        if found.annotations:
            small["annotation_names"] = list(found.annotations)
            small["annotations"] = np.array(list(found.annotations.values())).T
        if sp.issparse(A):
            A = sp.csr_array(A)
            index = np.dtype(np.int32 if max(A.nnz, *A.shape) < 2**31 else np.int64)
            small |= {"format": b"csr", "shape": A.shape, "_is_array": True}
            large = {
                "indptr": (A.indptr, index),
                "indices": (A.indices, index),
                "data": (A.data, dtype),
            }
        else:
            large = {"matrix": (A, dtype)}
        arrays = {name: np.array(value) for name, value in small.items() if value is not None}
        write_aligned(file, {name: (array, array.dtype) for name, array in arrays.items()} | large)


def with_names(found: MatrixFile, archive: Archive) -> MatrixFile:
    """Adds the names that `save_matrix` has stored."""

    def words(name: str, count: int, axes: int = 1) -> Any:
        if name in archive and (archive[name].ndim != axes or len(archive[name]) != count):
            raise ValueError(f"{name} does not have {count:,} entries")
        return tuple(archive[name].astype(str).tolist()) if name in archive else None

    rows, cols = found.matrix.shape
    text = zip(*words("annotations", rows, 2) or (), strict=True)
    annotations = dict(zip(map(str, archive.get("annotation_names", ())), text, strict=True))
    labels = {
        "row_labels": words("row_labels", rows),
        "column_labels": words("column_labels", cols),
    }
    return replace(found, annotations=annotations, **labels)


def unchecked_csr(shape: tuple[int, int], offsets: Array, indices: Array, values: Array) -> Sparse:
    """SciPy's constructor may copy the arrays or read them through. The core checks them."""
    is_whole = offsets.dtype.kind in "iu" and indices.dtype.kind in "iu"
    if (
        not is_whole
        or offsets.shape != (shape[0] + 1,)
        or not indices.shape == values.shape == (values.size,)
    ):
        raise ValueError("its CSR arrays do not fit together")
    offsets, indices = (
        a.astype(np.int64) if a.dtype.kind == "u" else a for a in (offsets, indices)
    )
    A = sp.csr_array(shape, dtype=values.dtype)
    A.indptr, A.indices, A.data = offsets, indices, values
    return A
