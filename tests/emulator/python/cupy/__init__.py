"""A stand-in for CuPy: NumPy on the emulator's memory. Like CuPy's, its arrays neither mix with
NumPy's nor turn into them unasked."""

import ctypes
import math
import weakref
from functools import partial
from types import SimpleNamespace

import numpy as np
from emulated import ask, call, with_open_memory

from . import cuda

uint8 = np.uint8
_DLPACK_CUDA = 2
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ndarray:
    __array_ufunc__ = None

    def __init__(self, entries, device):
        self._entries, self.device = entries, device

    def __array__(self, *_, **__):
        raise TypeError("a CuPy array is not converted to a NumPy array unasked")

    def __repr__(self):
        return f"cupy.{with_open_memory(partial(repr, self._entries))}"

    def __dlpack__(self):
        self._entries.flags.writeable = True  # CuPy knows no other kind.
        capsule = self._entries.__dlpack__()
        after_data = _capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
        (ctypes.c_int * 2).from_address(after_data)[:] = _DLPACK_CUDA, self.device.id
        return capsule

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index):
        return _compute(np.ndarray.__getitem__, self, _index(index))

    def __setitem__(self, index, value):
        _compute(np.ndarray.__setitem__, self, _index(index), value)

    def get(self):
        return with_open_memory(self._entries.copy)


def _index(index):
    """CuPy does take NumPy's arrays as indices."""
    parts = index if isinstance(index, tuple) else (index,)
    return tuple(asarray(part) if isinstance(part, np.ndarray) else part for part in parts)


def _entries_of(given):
    if isinstance(given, list | tuple):
        return type(given)(map(_entries_of, given))
    if isinstance(given, np.ndarray):
        raise TypeError("CuPy takes no NumPy array here")
    return given._entries if isinstance(given, ndarray) else given


def _compute(function, *arguments, **keywords):
    def job():
        result = function(*_entries_of(arguments), **keywords)
        if not isinstance(result, np.ndarray | np.generic):
            return result
        address = ctypes.c_void_p(np.asarray(result).ctypes.data)
        is_view, number = ask("cudaPointerGetAttributes", ctypes.c_int * 2, address)
        return ndarray(result, cuda.Device(number)) if is_view else asarray(result)

    return with_open_memory(job)


def _free(device, address):
    with device:
        call("cudaFreeAsync", address, None)


def empty(shape, dtype=float, order="C"):
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    size, device = max(1, count * np.dtype(dtype).itemsize), cuda.Device()
    address = ask("cudaMalloc", ctypes.c_void_p, ctypes.c_size_t(size))
    memory = (ctypes.c_char * size).from_address(address.value)
    weakref.finalize(memory, _free, device, address)
    return ndarray(np.frombuffer(memory, dtype, count).reshape(shape, order=order), device)


def asarray(given):
    if isinstance(given, ndarray):
        return given
    given = np.asarray(given)
    copy = empty(given.shape, given.dtype, "F" if given.flags.fnc else "C")
    with_open_memory(partial(np.copyto, copy._entries, given))
    return copy


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def _method(function):
    return lambda *arguments, **keywords: _compute(function, *arguments, **keywords)


_PROPERTIES = "dtype flags imag itemsize nbytes ndim real shape size strides T"
_METHODS = "all any astype conj copy item max min ravel reshape sum"
_OPERATORS = "abs add bool complex eq float gt iadd int len lt matmul mul ne neg pow radd rmul rsub"
_OPERATORS += " rtruediv sub truediv"
_FUNCTIONS = "arange ascontiguousarray broadcast_to diag eye hstack ones zeros"
for _name in _PROPERTIES.split():
    setattr(ndarray, _name, property(_method(getattr(np.ndarray, _name).__get__)))
for _name in (*_METHODS.split(), *(f"__{name}__" for name in _OPERATORS.split())):
    setattr(ndarray, _name, _method(getattr(np.ndarray, _name)))
for _name in _FUNCTIONS.split():
    globals()[_name] = _method(getattr(np, _name))
random = SimpleNamespace(standard_normal=_method(np.random.default_rng(0).standard_normal))
