"""Puts the emulated back end in the package's place for it: `pytest -p emulated`."""

import ctypes
from importlib import import_module
from pathlib import Path

import eigenscape

eigenscape.__path__.insert(0, str(Path(__file__).parents[3] / "build" / "kernels" / "emulator"))
_runtime = ctypes.CDLL(import_module("eigenscape._cuda").__file__)
_runtime.cudaGetErrorString.restype = ctypes.c_char_p
_OUT_OF_MEMORY = 1


def call(name, *arguments):
    status = getattr(_runtime, name)(*arguments)
    if status == _OUT_OF_MEMORY:
        raise MemoryError
    if status:
        raise RuntimeError(_runtime.cudaGetErrorString(status).decode())


def ask(name, kind, *arguments):
    """What the function leaves in its first argument."""
    answer = kind()
    call(name, ctypes.byref(answer), *arguments)
    return answer


def with_open_memory(job):
    outcome = []

    def run():
        try:
            outcome.append(job())
        except BaseException as error:  # ctypes would only print it.
            outcome.append(error)

    call("with_open_memory", ctypes.CFUNCTYPE(None)(run))
    if isinstance(outcome[0], BaseException):
        raise outcome.pop()
    return outcome.pop()
