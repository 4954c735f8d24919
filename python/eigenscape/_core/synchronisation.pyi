# To write this from the binding, run: python tests/python/test_stubs.py

import enum

from eigenscape import _core
from eigenscape._types import Array

class Group(enum.Enum):
    angle = 0

    rotation = 1

    pose = 2

    cyclic = 3

    permutation = 4

class Synchronisation:
    @property
    def nodes(self) -> Array: ...
    @property
    def solution(self) -> Array: ...
    @property
    def components(self) -> Array: ...
    @property
    def cost(self) -> float: ...
    @property
    def lower_bound(self) -> float: ...
    @property
    def optimal(self) -> bool: ...
    @property
    def residuals(self) -> Array: ...
    @property
    def outliers(self) -> Array: ...
    @property
    def margins(self) -> Array: ...
    @property
    def spectral(self) -> _core.Eigenpairs | None: ...
    @property
    def report(self) -> _core.FitReport: ...

class PoseGraph:
    @property
    def first(self) -> Array: ...
    @property
    def second(self) -> Array: ...
    @property
    def relative(self) -> Array: ...
    @property
    def weights(self) -> Array: ...
    @property
    def notices(self) -> list[str]: ...

def synchronise(
    arg0: Array,
    arg1: Array,
    arg2: Array,
    arg3: Array,
    arg4: Group,
    arg5: int | None,
    arg6: bool,
    arg7: Array,
    arg8: _core.FitOptions,
    /,
) -> Synchronisation: ...
def parse_pose_graph(arg: str, /) -> PoseGraph: ...
def solved_pose_graph(arg0: str, arg1: Array, arg2: Array, arg3: Array, arg4: Array, /) -> str: ...
