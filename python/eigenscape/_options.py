"""Users' options in the forms that the core reads."""

import numbers
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from . import _core
from ._from_core import as_progress
from ._results import Progress

Callback = Callable[[Progress], bool | None]


class RunOptions(Protocol):
    """What each of the core's classes of options for a run has."""

    tol: float | None
    seed: int
    max_products: int | None
    time_limit: float | None
    callback: Callable[[_core.Progress], bool]


Choice = TypeVar("Choice", bound=Enum)
Options = TypeVar("Options", bound=RunOptions)


@cache
def _members(kind: type[Choice]) -> dict[str, Choice]:
    return dict(kind.__members__)


def choice(value: str, kind: type[Choice], name: str, among: tuple[str, ...] = ()) -> Choice:
    """The member of that name. `among` names those allowed, unless all are."""
    members = _members(kind)
    if value not in (names := among or tuple(members)):
        raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(names)}.")
    return cast(Choice, members[value])


def integer(value: Any, name: str, least: int = -(2**63), most: int = 2**63 - 1) -> int:
    is_whole = isinstance(value, (int, numbers.Integral)) or (
        isinstance(value, float) and value.is_integer()
    )
    if isinstance(value, bool) or not is_whole:
        raise ValueError(f"{name} is {value!r}. Pass a whole number.")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}. Choose it from {max(least, 0)} to {most}.")
    return int(value)


def real(value: Any, name: str) -> float:
    if not isinstance(value, (float, numbers.Real)):
        raise ValueError(f"{name} is {value!r}. Pass a real number.")
    return float(value)


def band_ends(between: Any) -> tuple[float, float]:
    try:
        low, high = between
    except (TypeError, ValueError):
        raise ValueError(f"between is {between!r}. Pass two numbers, as (low, high).") from None
    return real(low, "the low end of between"), real(high, "the high end of between")


def switch(value: Any, name: str) -> bool | None:
    if value is not None and not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} is {value!r}. Pass True, False or None.")
    return None if value is None else bool(value)


def checked_seed(seed: Any) -> int:
    return integer(seed, "seed", 0, 2**64 - 1)


def run_options(
    kind: type[Options],
    tol: float | None,
    seed: int,
    max_products: int | None,
    time_limit: float | None,
    callback: Callback | None,
) -> Options:
    if callback is not None and not callable(callback):
        raise ValueError(f"callback is {callback!r}. Pass a function of one argument.")
    options = kind()
    options.tol = None if tol is None else real(tol, "tol")
    options.seed = checked_seed(seed)
    options.max_products = None if max_products is None else integer(max_products, "max_products")
    options.time_limit = None if time_limit is None else real(time_limit, "time_limit")
    if callback is not None:
        options.callback = lambda step: _asks_to_stop(callback, step)
    return options


def _asks_to_stop(callback: Callback, step: _core.Progress) -> bool:
    # Only a boolean counts: `lambda p: log.write(...)` returns a number, and means no stop.
    answer = callback(as_progress(step))
    return isinstance(answer, bool | np.bool_) and bool(answer)
