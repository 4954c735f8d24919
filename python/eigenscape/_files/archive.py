""".npz files whose arrays are mapped into memory, and not read."""

import math
import struct
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from .._types import Array
from .room import require_room

FORMAT_VERSION = 1
MAPPED_FROM = 100_000_000
"""Bytes. Smaller arrays are read, which also checks an archive's checksum."""

_ALIGNMENT = 64
_PADDING_FIELD = 0xD935
_BYTES_AT_ONCE = 1 << 25


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(f"its format version is {version}. Upgrade eigenscape to read it.")


class Archive(Mapping[str, Array]):
    def __init__(self, file: BinaryIO, members: Any, mapped_from: int) -> None:
        self._file, self._members, self._mapped_from = file, members, mapped_from
        self._entries = {e.filename.removesuffix(".npy"): e for e in members.zip.infolist()}

    @property
    def is_compressed(self) -> bool:
        return any(entry.compress_type != zipfile.ZIP_STORED for entry in self._entries.values())

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Array:
        entry = self._entries[name]
        if self._is_mapped(entry):
            return self._mapped(entry)
        # zipfile unpacks the other kinds whole, whatever size they declare.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{entry.filename} is not compressed as NumPy does it")
        self.require_room_for([name])
        return np.asarray(self._members[name])  # A member that is no array comes as bytes.

    def require_room_for(self, names: Iterable[str]) -> None:
        entries = (self._entries[name] for name in names if name in self)
        size = sum(entry.file_size for entry in entries if not self._is_mapped(entry))
        require_room(size, "unpacking its arrays", "Save it uncompressed, so that it is mapped.")

    def _is_mapped(self, entry: zipfile.ZipInfo) -> bool:
        return entry.compress_type == zipfile.ZIP_STORED and entry.file_size >= self._mapped_from

    def _mapped(self, entry: zipfile.ZipInfo) -> Array:
        file = self._file
        # A member's own header ends in the lengths of its name and of its extra fields.
        file.seek(entry.header_offset + 26)
        begin = entry.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
        file.seek(begin)
        is_old = npy.read_magic(file) == (1, 0)
        header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, by_columns, dtype = header(file)
        if dtype.hasobject:
            raise ValueError("a pickle")
        if file.tell() + math.prod(shape) * dtype.itemsize != begin + entry.file_size:
            raise ValueError(f"{entry.filename} has the wrong length")
        return np.asarray(
            np.memmap(file, dtype, "r", file.tell(), shape, "F" if by_columns else "C")
        )


@contextmanager
def open_archive(path: Path, mapped_from: int | None = None) -> Iterator[Archive]:
    """Mapped arrays are read-only, and outlive it."""
    with path.open("rb") as file, np.load(file) as members:
        yield Archive(file, members, mapped_from or MAPPED_FROM)


def write_array(file: IO[bytes], array: Array, dtype: np.dtype[Any]) -> None:
    """As .npy with contiguous rows. It is converted in pieces, so it need not fit in memory."""
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(file, header)
    rows = np.atleast_1d(array)
    step = max(1, _BYTES_AT_ONCE // max(1, rows[:1].size * dtype.itemsize))
    for first in range(0, len(rows), step):
        file.write(rows[first : first + step].astype(dtype, copy=False).tobytes())


def write_aligned(file: BinaryIO, arrays: Mapping[str, tuple[Array, np.dtype[Any]]]) -> None:
    """NumPy's own archives put an array at any byte, where it cannot be used without a copy."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, (array, dtype) in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            # The fixed header, the name, the ZIP64 field, and the head of the padding's field.
            padding = -(file.tell() + 30 + len(entry.filename) + 20 + 4) % _ALIGNMENT
            entry.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
            with archive.open(entry, "w", force_zip64=True) as member:
                write_array(member, array, dtype)
