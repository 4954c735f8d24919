# To write this from the binding, run: python tests/python/test_stubs.py

from eigenscape import _core
from eigenscape._types import Array

class Deconvolution:
    @property
    def kernel(self) -> Array: ...
    @property
    def message(self) -> Array: ...

def blind_deconvolution(
    arg0: Array, arg1: Array, arg2: int, arg3: _core.FitOptions, /
) -> tuple[_core.Fit, Deconvolution]: ...
