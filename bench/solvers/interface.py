"""A solver takes a case and a setting, prepares what is not timed, and returns what is."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..problems.case import Array, Case

Setting = dict[str, Any]


class Answer(NamedTuple):
    values: Array
    vectors: Array
    products: int


Run = Callable[[], Answer]
Solver = Callable[[Case, Setting], Run]
