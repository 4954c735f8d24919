"""Arrays of three or more axes, from NumPy's and MATLAB's files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .._types import Array
from .archive import open_archive
from .binary import chosen_key, decoding, map_npy
from .matlab import load_mat
from .matrix_file import by, listed

STACK_SUFFIXES = (".npy", ".npz", ".mat")


def _chosen(axes: Mapping[str, int | None], key: str | None) -> str:
    stacks = [name for name, count in axes.items() if (count or 0) > 2]
    if key is None and len(stacks) > 1:
        raise ValueError(f"it holds several such arrays: {listed(stacks)}. Pick one with --key.")
    return stacks[0] if key is None and stacks else chosen_key(axes, key, False)


def read_stack(path: Path, key: str | None) -> tuple[Array, str]:
    """And its description. A .npy file is mapped."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        if key is not None:
            raise ValueError("a .npy file has no keys. Leave --key out.")
        array, kind = map_npy(path), "NumPy array"
    elif suffix == ".mat":
        array, key = load_mat(path, key, _chosen)
        kind = f"MATLAB file, array {key!r}"
    else:
        with decoding("an .npz file"), open_archive(path) as archive:
            archive.require_room_for(archive if key is None else [key])
            arrays = {name: archive[name] if key in (None, name) else None for name in archive}
        key = _chosen({name: getattr(each, "ndim", None) for name, each in arrays.items()}, key)
        array, kind = np.asarray(arrays[key]), f"NumPy archive, array {key!r}"
    if array.ndim < 3 or array.dtype.kind not in "biufc" or 0 in array.shape:
        raise ValueError(
            f"the array has shape {array.shape} and type {array.dtype}. Save numbers, with at "
            "least three axes."
        )
    return array, f"{kind}, {by(array.shape)}"
