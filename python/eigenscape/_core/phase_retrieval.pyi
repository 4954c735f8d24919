# To write this from the binding, run: python tests/python/test_stubs.py

from eigenscape import _core
from eigenscape._types import Array

def phase_retrieval(
    arg0: _core.Operator, arg1: Array, arg2: _core.FitOptions, arg3: _core.IntensityOptions, /
) -> tuple[_core.Fit, Array]: ...
