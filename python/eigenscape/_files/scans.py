"""One slice of an MRI scan's k-space, as coils × rows × columns."""

import math
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from .._types import Array
from . import hdf5
from .binary import decoding
from .matrix_file import by, counted
from .read import naming
from .stacks import STACK_SUFFIXES, read_stack

_BART_COIL_AXIS = 3
"""After the readout and two directions of phase encoding."""


@dataclass(frozen=True, eq=False)
class ScanFile:
    kspace: Array
    description: str
    notices: tuple[str, ...] = ()


def _slice_of(count: int, wanted: int | None, notices: list[str]) -> int:
    if wanted is not None and not 0 <= wanted < count:
        raise ValueError(f"it has {counted(count, 'slice')}. Choose --slice from 0 to {count - 1}.")
    if count > 1:
        notices.append(f"took slice {count // 2 if wanted is None else wanted} of {count}, from 0")
    return count // 2 if wanted is None else wanted


def _from_fastmri(path: Path, key: str | None, wanted: int | None, notices: list[str]) -> Array:
    import h5py

    path.open("rb").close()  # h5py words its own errors for a missing file badly.
    key = key or "kspace"
    with decoding("an HDF5 file"):
        file = h5py.File(path)
    with file:
        with decoding("an HDF5 file"):
            is_own = isinstance(file.get(key, getlink=True), h5py.HardLink)
            shape = getattr(file[key], "shape", None) if is_own else None
        if not shape or len(shape) != 4 or 0 in shape:
            raise ValueError(
                f"its {key!r} has shape {shape}, where fastMRI's multi-coil files have slices x "
                "coils x rows x columns. One coil is not enough; save one slice of several as .npy."
                if shape
                else f"it has no array {key!r}. Name its k-space with --key."
            )
        at = _slice_of(shape[0], wanted, notices)
        with decoding("an HDF5 file"):
            return hdf5.numbers(file[key], (at,))


def _bart_shape(header: Path) -> list[int]:
    lines = [line.strip() for line in header.read_text("latin-1").splitlines() if line.strip()]
    after = [b for a, b in pairwise(lines) if a.lower() == "# dimensions"]
    if not after or not all(word.isdecimal() and int(word) for word in after[0].split()):
        raise ValueError(f"{header.name} has no lengths under '# Dimensions'. Write it with BART.")
    return [*map(int, after[0].split()), 1, 1, 1, 1]


def _from_bart(path: Path, wanted: int | None, notices: list[str]) -> Array:
    header, data = path.with_suffix(".hdr"), path.with_suffix(".cfl")
    shape = _bart_shape(header)
    if data.stat().st_size != 8 * math.prod(shape):
        raise ValueError(
            f"{data.name} has {data.stat().st_size:,} bytes, but {header.name} promises "
            f"{8 * math.prod(shape):,}. It may be truncated: copy both again."
        )
    space, coils, further = shape[:3], shape[_BART_COIL_AXIS], shape[_BART_COIL_AXIS + 1 :]
    is_volume = min(space) > 1
    if sum(side > 1 for side in further) + is_volume > 1:
        raise ValueError("it has slices along several axes. Take one with BART's slice command.")
    scans = np.memmap(data, "<c8", "r", shape=(math.prod(further), coils, *space[::-1]))
    if not is_volume:
        plane = scans[_slice_of(len(scans), wanted, notices)].transpose(0, 3, 2, 1)
        return np.asarray(plane).squeeze(3 - space[::-1].index(1))
    # The readout is sampled in full, so one row of its inverse transform picks a plane.
    length, at = space[0], _slice_of(space[0], wanted, notices)
    row = np.exp(2j * np.pi * (np.arange(length) - length // 2) * (at - length // 2) / length)
    notices.append("slices lie across the readout")
    return np.asarray(scans[0] @ (row / math.sqrt(length)).astype("c8")).transpose(0, 2, 1)


def _from_stack(
    array: Array, wanted: int | None, coil_axis: int | None, notices: list[str]
) -> Array:
    """NumPy's users put coils and slices before the picture's axes, and MATLAB's after them."""
    if array.dtype.kind != "c" and array.ndim > 3 and array.shape[-1] == 2:
        array = array[..., 0] + 1j * array[..., 1]
        notices.append("took the last axis for real and imaginary parts")
    elif array.dtype.kind != "c":
        if array.ndim > 3 and 2 in array.shape:
            raise ValueError("it may hold real and imaginary parts. Save it as complex numbers.")
        notices.append("the samples are real, though a scanner's are complex")
    if coil_axis is not None and not -array.ndim <= coil_axis < array.ndim:
        raise ValueError(
            f"it has {array.ndim} axes. Choose --coil-axis from 0 to {array.ndim - 1}."
        )
    axes, length = [n for n in range(array.ndim) if array.shape[n] > 1], array.shape.__getitem__
    if len(axes) not in (3, 4):
        raise ValueError(
            f"the array is {by(array.shape)}. Save coils x rows x columns, for two or more coils, "
            "or slices of those."
        )
    if coil_axis is None:
        is_in_order = length(axes[-3]) < min(map(length, axes[-2:]))
        if not is_in_order and not (len(axes) == 3 and min(axes, key=length) == axes[-1]):
            raise ValueError(
                f"the array is {by(array.shape)}. Say which is the --coil-axis, from 0."
            )
        coil_axis = axes[-3] if is_in_order else axes[-1]
    if (coil_axis := coil_axis % array.ndim) not in axes:
        raise ValueError(f"axis {coil_axis} has one coil. Pass the --coil-axis of two or more.")
    notices += [f"took axis {coil_axis}, from 0, for the coils"] * (coil_axis != axes[0])
    others = [n for n in axes if n != coil_axis]
    ends = {axes[-2]: others[-1:], axes[-1]: others[::2]}.get(coil_axis, others[:1])
    sliced = [min(ends, key=length)] * (len(axes) - 3)
    slices = np.moveaxis(array, [*sliced, coil_axis], range(len(sliced) + 1)).squeeze()
    slices = slices if sliced else slices[np.newaxis]
    return np.asarray(slices[_slice_of(len(slices), wanted, notices)])


def read_scan(path: Path, key: str | None, wanted: int | None, coil_axis: int | None) -> ScanFile:
    """`wanted` is the slice. Default: the middle one."""
    suffix, notices = path.suffix.lower(), list[str]()
    with naming(path):
        if suffix in STACK_SUFFIXES:
            array, kind = read_stack(path, key)
            kspace = _from_stack(array, wanted, coil_axis, notices)
        elif coil_axis is not None or (key is not None and suffix in (".cfl", ".hdr")):
            raise ValueError(
                "its format says where the coils are. Leave out --coil-axis and --key."
            )
        elif suffix in (".cfl", ".hdr"):
            kspace, kind = _from_bart(path, wanted, notices), "BART file"
        elif suffix in (".h5", ".hdf5"):
            kspace, kind = _from_fastmri(path, key, wanted, notices), "fastMRI file"
        else:
            raise ValueError("pass k-space as .npy, .npz, .mat, BART's .cfl or fastMRI's .h5.")
    share = kspace.any(axis=0).mean()
    about = f"{counted(len(kspace), 'coil')} of {by(kspace.shape[1:])}, {share:.0%} sampled"
    return ScanFile(kspace, f"{kind}; {about}", tuple(notices))
