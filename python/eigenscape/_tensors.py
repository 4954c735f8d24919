"""PyTorch's tensors on the CPU, as arrays and back. PyTorch is never imported here."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import scipy.sparse as sp

Result = TypeVar("Result")
Method = TypeVar("Method", bound=Callable[..., Any])


def is_host_tensor(data: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(data, torch.Tensor) and not data.is_cuda


def numpy_name(tensor: Any) -> str:
    """NumPy's type for the entries. It lacks the shortest floats, which single precision holds."""
    name = str(tensor.dtype).removeprefix("torch.")
    if name.startswith(("bfloat", "float8", "complex32")):
        return "complex64" if tensor.is_complex() else "float32"
    return name


def from_tensor(tensor: Any, role: str = "the tensor") -> Any:
    """An array or a sparse matrix, which shares the tensor's memory where it can."""
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        raise ValueError(f"{role} is on the device {tensor.device}. Copy it over with .cpu().")
    if tensor.is_nested:
        raise ValueError(f"{role} is a nested tensor. Pass one with a shape.")
    tensor = tensor.detach().dequantize() if tensor.is_quantized else tensor.detach()
    tensor = tensor.to(getattr(torch, numpy_name(tensor)))
    if tensor.layout == torch.strided:
        return tensor.numpy(force=True)
    if tensor.is_mkldnn or tensor.dense_dim() > 0:
        return from_tensor(tensor.to_dense())

    def values_of(sparse: Any) -> Any:
        values = from_tensor(sparse.values())
        return values.astype(np.float64) if values.dtype == np.float16 else values

    shape = tuple(tensor.shape)
    if tensor.layout == torch.sparse_csr and tensor.ndim == 2:
        places = tensor.col_indices().numpy(), tensor.crow_indices().numpy()
        return sp.csr_array((values_of(tensor), *places), shape)
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((values_of(entries), tuple(entries.indices().numpy())), shape)


def _converted(result: Any, convert: Callable[[Any], Any]) -> Any:
    """A result's class lists the fields that hold its answer in `_answer`."""
    if isinstance(result, tuple | list):
        return type(result)(_converted(part, convert) for part in result)
    if names := getattr(result, "_answer", ()):
        return replace(result, **{n: _converted(getattr(result, n), convert) for n in names})
    return convert(result)


def _to_tensor(array: Any) -> Any:
    if not isinstance(array, np.ndarray):
        return array
    is_shareable = array.flags.writeable and min(array.strides, default=0) >= 0
    return sys.modules["torch"].from_numpy(array if is_shareable else array.copy())


def like(given: Any, result: Result) -> Result:
    """With tensors for its answer, if the user gave a tensor or a list of them."""
    first = given[0] if isinstance(given, list | tuple) and given else given
    return cast(Result, _converted(result, _to_tensor)) if is_host_tensor(first) else result


def with_arrays(result: Result) -> Result:
    """The way back from `like`."""
    return cast(Result, _converted(result, lambda x: from_tensor(x) if is_host_tensor(x) else x))


def on_arrays(method: Method) -> Method:
    """Lets a result's method work on arrays, and return tensors if the result holds those."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        held = getattr(self, self._answer[0])
        own = with_arrays(self) if "torch" in sys.modules else self
        return like(held, method(own, *arguments, **keywords))

    return cast(Method, call)
