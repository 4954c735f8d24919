# To write this from the binding, run: python tests/python/test_stubs.py

from eigenscape import _core
from eigenscape._types import Array

class SensingOptions:
    def __init__(self) -> None: ...
    @property
    def rows(self) -> int | None: ...
    @rows.setter
    def rows(self, arg: int | None, /) -> None: ...
    @property
    def semidefinite(self) -> bool | None: ...
    @semidefinite.setter
    def semidefinite(self, arg: bool | None, /) -> None: ...

def matrix_sensing(
    arg0: _core.Operator,
    arg1: Array,
    arg2: int | None,
    arg3: _core.FitOptions,
    arg4: SensingOptions,
    /,
) -> tuple[_core.Fit, _core.LowRank]: ...
