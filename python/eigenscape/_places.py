"""Where a call runs, and the kind of array that it returns."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from . import _core
from ._arrays import cast, is_complex, is_ready, refuse_gpu, require_columns, require_real
from ._gpu_arrays import Library, library_of
from ._ranks import Ranks, jointly
from ._types import Array, MatrixLike


@dataclass(frozen=True)
class Place:
    core: _core.Device | _core.Communicator
    gpu: int | None = None
    library: Library | None = None
    """That of the matrix, if the matrix is on the GPU already."""
    ranks: Ranks | None = None
    is_square: bool = False
    """The matrices must be square, so an operator that is square on each rank works on shares."""

    @property
    def module(self) -> Any:
        return np if self.library is None else self.library.module

    def admit(self, data: Any, role: str) -> Library | None:
        """The library of `data`, which must be on the host or beside the matrix."""
        library = library_of(data)
        if library is None:
            return None
        if self.library is None:
            refuse_gpu(data, role)
        elif library is not self.library:
            raise ValueError(
                f"{role} comes from {library.name}, but the matrix from {self.library.name}. "
                f"Convert it with {self.module.__name__}.from_dlpack."
            )
        elif library.gpu_of(data) != self.gpu:
            raise ValueError(
                f"{role} is on GPU {library.gpu_of(data)}, but the matrix on GPU {self.gpu}. "
                "Put both on the same."
            )
        return library

    def cast(self, values: Any, dtype: np.dtype[Any], role: str) -> Array:
        """As `_arrays.cast`, leaving each array where it is."""
        library = self.admit(values, role)
        if library is None:
            return cast(values, dtype, role)
        if library.is_sparse(values):
            raise ValueError(f"{role} is sparse. Pass a dense array.")
        if is_complex(values) and dtype.kind != "c":
            values = require_real(values, dtype, role)
        array: Array = library.cast(values, dtype)
        return array

    def contiguous(self, values: Any, dtype: np.dtype[Any], role: str) -> Array:
        if is_ready(values, dtype):
            return np.ascontiguousarray(values)
        array = self.cast(values, dtype, role)
        library = library_of(array)
        return np.ascontiguousarray(array) if library is None else library.contiguous(array)

    def columns(self, vectors: Any, dtype: np.dtype[Any], role: str) -> Array:
        return require_columns(
            vectors, role, lambda: self.cast(vectors, dtype, role), self.ranks is not None
        )

    def empty(self, rows: int, cols: int, dtype: np.dtype[Any]) -> Any:
        """A column-major array."""
        empty = np.empty if self.library is None else self.library.empty
        return empty((cols, rows), dtype).T

    def output(self, rows: int, k: int, dtype: np.dtype[Any]) -> Any:
        """Where the core is to write k vectors, or None if it is to return them."""
        return self.empty(rows, k, dtype) if self.library and 0 < k <= rows else None

    def give(self, array: Any) -> Any:
        """A NumPy array, or None, as the kind that the matrix is."""
        return array if self.library is None or array is None else self.library.from_numpy(array)


HOST = Place(_core.Device())


def placed(A: MatrixLike, device: Any = None, comm: Any = None) -> AbstractContextManager[Place]:
    """The place of A, or `device` if A is on the host. With `comm`, errors end every rank."""
    if device is None and comm is None and library_of(getattr(A, "_placed_with", A)) is None:
        return nullcontext(HOST)
    return _elsewhere(A, device, comm)


@contextmanager
def _elsewhere(A: MatrixLike, device: Any, comm: Any) -> Iterator[Place]:
    with jointly(comm) as ranks:
        if ranks and (
            library_of(getattr(A, "_placed_with", A)) or str(device).lower() not in ("none", "cpu")
        ):
            raise ValueError(
                "several ranks work on their CPUs. Leave out the GPU, or use one rank."
            )
        with (
            nullcontext(Place(ranks.core, ranks=ranks)) if ranks else _on_device(A, device) as place
        ):
            yield place


@contextmanager
def _on_device(A: MatrixLike, device: Any) -> Iterator[Place]:
    named = re.fullmatch(r"cpu|cuda(?::([0-9]{1,9}))?", str(device).lower())
    if device is not None and named is None:
        raise ValueError(f'device is {device!r}. Choose "cpu", "cuda" or one such as "cuda:1".')
    A = getattr(A, "_placed_with", A)
    library = library_of(A)
    if library is None and (named is None or named[0] == "cpu"):
        yield HOST
        return
    asked = int(named[1]) if named and named[1] else None
    number = asked or 0 if library is None else library.gpu_of(A)
    if named is not None and (named[0] == "cpu" or asked not in (None, number)):
        raise ValueError(
            f"the matrix is on GPU {number}, but device is {named[0]!r}. "
            "Leave device out, or move the matrix."
        )
    with nullcontext() if library is None else library.on_gpu(number):
        stream = (0, None) if library is None else library.stream()
        place = Place(_gpu(number, *stream), number, library)
        try:
            yield place
        except ValueError:
            # A device gives back spare memory as it ends, but the traceback keeps this one alive.
            _gpu(number, *stream)
            raise


def _gpu(number: int, stream: int, owner: object) -> _core.Device:
    try:
        device: _core.Device = import_module("._cuda", __package__).device(number, stream, owner)
    except ModuleNotFoundError:
        raise ValueError(
            "eigenscape was built without GPU support. Install it again with EIGENSCAPE_CUDA=ON "
            "in the environment, or use the CPU."
        ) from None
    except ImportError as error:
        raise ValueError(
            f"the CUDA libraries do not load: {error}. Put the CUDA toolkit that eigenscape was "
            "built with on LD_LIBRARY_PATH, or use the CPU."
        ) from error
    return device
