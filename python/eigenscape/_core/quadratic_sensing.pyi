# To write this from the binding, run: python tests/python/test_stubs.py

from eigenscape import _core
from eigenscape._types import Array

def quadratic_sensing(
    arg0: _core.Operator,
    arg1: Array,
    arg2: int | None,
    arg3: _core.FitOptions,
    arg4: _core.IntensityOptions,
    /,
) -> tuple[_core.Fit, _core.LowRank]: ...
