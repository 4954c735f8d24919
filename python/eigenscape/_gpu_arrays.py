"""What CuPy and PyTorch spell differently. Neither is imported unless the user has done so."""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from ._tensors import from_tensor, is_host_tensor, numpy_name
from ._types import Array


class Library(ABC):
    """A library of GPU arrays. Conversions copy only if they must."""

    name: str

    @property
    def module(self) -> Any:
        return sys.modules[self.name.lower()]

    @abstractmethod
    def owns(self, data: Any) -> bool: ...
    @abstractmethod
    def gpu_of(self, data: Any) -> int: ...
    @abstractmethod
    def on_gpu(self, number: int) -> AbstractContextManager[Any]: ...
    @abstractmethod
    def stream(self) -> tuple[int, object]:
        """The current stream's address, and the object that keeps it alive."""

    @abstractmethod
    def dtype(self, data: Any) -> np.dtype[Any]: ...
    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any: ...
    @abstractmethod
    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any: ...
    @abstractmethod
    def contiguous(self, array: Any) -> Any: ...
    @abstractmethod
    def has_unit_stride(self, array: Any) -> bool: ...
    @abstractmethod
    def to_numpy(self, array: Any) -> Array: ...
    @abstractmethod
    def from_numpy(self, array: Array) -> Any: ...
    @abstractmethod
    def is_sparse(self, data: Any) -> bool: ...
    @abstractmethod
    def compressed(self, A: Any) -> tuple[Any, Any, Any, bool]:
        """A sparse matrix's offsets, indices and values, and whether they go by rows."""


class CuPy(Library):
    name = "CuPy"

    def owns(self, data: Any) -> bool:
        return any(
            kind.__module__.split(".")[0] in ("cupy", "cupyx") for kind in type(data).__mro__
        )

    def gpu_of(self, data: Any) -> int:
        if hasattr(data, "matvec"):
            return int(self.module.cuda.Device().id)
        return int((data.data if self.is_sparse(data) else data).device.id)

    def on_gpu(self, number: int) -> Any:
        return self.module.cuda.Device(number)

    def stream(self) -> tuple[int, object]:
        stream = self.module.cuda.get_current_stream()
        return stream.ptr, stream

    def dtype(self, data: Any) -> np.dtype[Any]:
        given: np.dtype[Any] = np.dtype(data.dtype)
        return given

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype)

    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any:
        # CuPy 14 exports negative strides wrongly, and cuBLAS cannot use them anyway.
        return array.astype(dtype, copy=min(array.strides, default=0) < 0)

    def contiguous(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)

    def has_unit_stride(self, array: Any) -> bool:
        return array.itemsize in array.strides

    def to_numpy(self, array: Any) -> Array:
        return np.asarray(array.get())

    def from_numpy(self, array: Array) -> Any:
        return self.module.asarray(array)

    def is_sparse(self, data: Any) -> bool:
        return hasattr(data, "tocsr")

    def compressed(self, A: Any) -> tuple[Any, Any, Any, bool]:
        A = A if A.format in ("csr", "csc") else A.tocsr()
        return A.indptr, A.indices, A.data, A.format == "csr"


class Torch(Library):
    name = "torch"

    def owns(self, data: Any) -> bool:
        return isinstance(data, self.module.Tensor) and data.is_cuda

    def gpu_of(self, data: Any) -> int:
        return int(data.device.index)

    def on_gpu(self, number: int) -> Any:
        return self.module.cuda.device(number)

    def stream(self) -> tuple[int, object]:
        stream = self.module.cuda.current_stream()
        return stream.cuda_stream, stream

    def dtype(self, data: Any) -> np.dtype[Any]:
        return np.dtype(numpy_name(data))

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype.name), device="cuda")

    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any:
        return array.detach().resolve_conj().resolve_neg().to(getattr(self.module, dtype.name))

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def has_unit_stride(self, array: Any) -> bool:
        return 1 in array.stride()

    def to_numpy(self, array: Any) -> Array:
        return np.asarray(self.cast(array, self.dtype(array)).cpu())

    def from_numpy(self, array: Array) -> Any:
        return self.module.from_numpy(array.copy()).cuda()

    def is_sparse(self, data: Any) -> bool:
        return bool(data.layout != self.module.strided)

    def compressed(self, A: Any) -> tuple[Any, Any, Any, bool]:
        if A.layout == self.module.sparse_csc:
            return A.ccol_indices(), A.row_indices(), A.values(), False
        A = A.detach().to_sparse_csr()
        return A.crow_indices(), A.col_indices(), A.values(), True


_LIBRARIES = (CuPy(), Torch())


def library_of(data: Any) -> Library | None:
    """None for what is not on a GPU."""
    for library in _LIBRARIES:
        if library.name.lower() in sys.modules and library.owns(data):
            return library
    return None


def dtype_of(data: Any) -> Any:
    library = library_of(data)
    return getattr(data, "dtype", None) if library is None else library.dtype(data)


def on_host(data: Any) -> Any:
    if is_host_tensor(data):
        return from_tensor(data)
    library = library_of(data)
    return data if library is None else library.to_numpy(data)
