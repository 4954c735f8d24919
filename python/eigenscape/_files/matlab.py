"""MATLAB's files: SciPy decodes them up to version 7, and h5py from 7.3."""

import struct
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import scipy.sparse as sp

from .binary import checked, chosen_key, decoding, described
from .hdf5 import is_group
from .matrix_file import MatrixFile, listed
from .room import require_room

Chooser = Callable[[Mapping[str, int | None], str | None], str]
"""As `chosen_key`."""

_COMPRESSED_VARIABLE = 15
_HEADER_BYTES = 128
_NUMERIC_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_IN_OCTAVE = "In Octave, save it again with -v7."
_NAMESAKES = {
    (b"# Created by Octave", b"# name:"): f"it is in Octave's text format. {_IN_OCTAVE}",
    (b"Octave-1-",): f"it is in Octave's binary format. {_IN_OCTAVE}",
    (b"\x89HDF",): f"it is HDF5 without MATLAB's header, as from Octave's -hdf5. {_IN_OCTAVE}",
    (b"\x1f\x8b",): "it is gzipped, as from Octave's -zip. Unpack it, or save it again with -v7.",
}


class _Variable(NamedTuple):
    shape: tuple[int, ...] | None
    """None unless it holds numbers."""
    stored: Any


def read_mat(path: Path, key: str | None, may_stack: bool = False) -> MatrixFile:
    matrix, key = load_mat(path, key, partial(chosen_key, may_stack=may_stack))
    if matrix.ndim > 2 + may_stack:
        matrix = matrix.squeeze()
    return checked(described(matrix, f"MATLAB file, array {key!r}", may_stack))


def load_mat(path: Path, key: str | None, choose: Chooser) -> tuple[Any, str]:
    """One variable, and its name."""
    from scipy.io import matlab

    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        _refuse_namesakes(start := file.read(_HEADER_BYTES))
        with decoding("a .mat file"):
            version = 2 if start.startswith(b"MATLAB 7.3") else matlab.matfile_version(file)[0]
        kind = "a MAT v7.3 file" if version == 2 else "a .mat file"
        with decoding(kind):
            if version == 2:
                import h5py

                variables = dict(_in_group(stack.enter_context(h5py.File(file)), "", set()))
            else:
                variables = _decoded(file, version)
        key = _chosen(variables, key, choose)
        with decoding(kind):
            return _loaded(variables[key]) if version == 2 else variables[key].stored, key


def _refuse_namesakes(start: bytes) -> None:
    for signatures, complaint in _NAMESAKES.items():
        if start.startswith(signatures):
            raise ValueError(complaint)
    # Every version's header has a zero byte.
    if start and b"\0" not in start and not start.startswith(b"MATLAB"):
        raise ValueError(
            "it is no MAT file, but may be text, as from save -ascii. If it is a table, give it "
            "the extension .txt."
        )


def _chosen(variables: dict[str, _Variable], key: str | None, choose: Chooser) -> str:
    # MATLAB gives scalars and vectors two axes as well.
    axes = {
        name: None if shape is None else sum(side > 1 for side in shape)
        for name, (shape, _) in variables.items()
    }
    others = [name for name, count in axes.items() if count is None]
    if key in others or (key is None and others and not any(axes.values())):
        raise ValueError(
            f"there is no matrix in {listed([key] if key else others)}: text, cell arrays, struct "
            "arrays, tables and other objects are not read. Save the numbers as a plain variable."
        )
    return choose(axes, key)


def _decoded(file: BinaryIO, version: int) -> dict[str, _Variable]:
    from scipy.io import matlab

    if version == 1:
        require_room(_unpacked_size(file), "unpacking its arrays", "Save the matrix alone.")
    # SciPy 1.15 brought this choice, and 1.18 warns unless it is made.
    sparse = {"spmatrix": False} if "spmatrix" in signature(matlab.loadmat).parameters else {}
    with warnings.catch_warnings():
        # SciPy only warns of a variable that it cannot read, and it calls every object None.
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", 'Duplicate variable name "None"')
        values = matlab.loadmat(file, **sparse)
    names = [name for name in values if not name.startswith("__")]
    return dict(found for name in names for found in _in_value(values[name], name))


def _unpacked_size(file: BinaryIO) -> int:
    """Each variable of a version 5 file begins with its type and size, also once unpacked."""
    file.seek(_HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    total, at = 0, file.tell()
    while len(start := file.read(1024)) >= tag.size:
        kind, size = tag.unpack_from(start)
        at = file.seek(at + tag.size + size)
        if kind == _COMPRESSED_VARIABLE:
            size = tag.unpack(zlib.decompressobj().decompress(start[tag.size :], tag.size))[1]
        total += size
    return total


def _in_value(value: Any, name: str) -> Iterator[tuple[str, _Variable]]:
    # Objects come as subclasses.
    is_plain = type(value) is np.ndarray
    if is_plain and value.size == 1 and value.dtype.names:
        for field in value.dtype.names:
            yield from _in_value(value[field].item(), f"{name}.{field}")
    elif is_plain and value.size == 1 and value.dtype == object:
        yield from _in_value(value.item(), name)
    else:
        is_numeric = sp.issparse(value) or (is_plain and value.dtype.kind in "biufc")
        yield name, _Variable(value.shape if is_numeric else None, value)


def _member(group: Any, name: str) -> Any:
    """MATLAB never refers to other files, so nothing is read from them."""
    import h5py

    if isinstance(group.get(name, getlink=True), h5py.HardLink):
        return group[name]
    raise ValueError(f"{name} is missing, or a link")


def _in_group(group: Any, prefix: str, seen: set[Any]) -> Iterator[tuple[str, _Variable]]:
    if group.id in seen:
        raise ValueError("a struct is stored twice")
    seen.add(group.id)
    for name in group:
        if not name.startswith("#"):
            yield from _in_node(_member(group, name), prefix + name, seen)


def _in_node(node: Any, name: str, seen: set[Any]) -> Iterator[tuple[str, _Variable]]:
    is_numeric = "MATLAB_sparse" in node.attrs if is_group(node) else node.dtype.kind in "fiu"
    kind = node.attrs.get("MATLAB_class", "double" if is_numeric else "")
    kind = np.asarray(kind).astype(str).item()
    if node.attrs.get("MATLAB_empty"):
        yield name, _Variable((0, 0) if kind in _NUMERIC_CLASSES else None, node)
    elif kind == "struct" and is_group(node):
        yield from _in_group(node, f"{name}.", seen)
    elif kind == "cell" and node.size == 1:
        yield from _in_node(node.file[_array(node).item()], name, seen)
    elif kind not in _NUMERIC_CLASSES:
        yield name, _Variable(None, node)
    elif is_group(node):
        shape = int(node.attrs["MATLAB_sparse"]), _member(node, "jc").size - 1
        yield name, _Variable(shape, node)
    else:
        yield name, _Variable(node.shape[::-1], node)


def _array(node: Any) -> Any:
    if node.external or node.is_virtual:
        raise ValueError("its numbers lie in another file")
    # HDF5 writes past the array if damage makes the parts of a complex number overlap.
    parts = [node.dtype[name] for name in node.dtype.names or ()]
    if parts and node.dtype != np.dtype([("real", parts[0]), ("imag", parts[0])]):
        raise ValueError("its numbers are of no type that MATLAB has")
    # Complex numbers are held twice while their parts are joined.
    require_room(node.nbytes * (2 if parts else 1), "the matrix")
    values = node[()]
    if not parts:
        return values
    joined = values["real"].astype(np.result_type(parts[0], np.complex64))
    joined.imag = values["imag"]
    return joined


def _loaded(variable: _Variable) -> Any:
    shape, node = variable
    if node.attrs.get("MATLAB_empty"):
        return np.empty((0, 0))
    if not is_group(node):
        return _array(node).T
    # A matrix of zeros has only its offsets.
    parts = [_member(node, name) for name in ("jc", "ir", "data") if name in node]
    require_room(3 * sum(part.nbytes for part in parts), "the matrix")
    offsets, *entries = map(_array, parts)
    rows, values = entries or (np.empty(0, int), np.empty(0))
    places = (part.astype(np.int64, casting="same_kind") for part in (rows, offsets))
    return sp.csc_array((values, *places), shape=shape)
