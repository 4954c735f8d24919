"""Users' options in the forms that the core reads."""

import numbers
from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from ._results import Progress

Callback = Callable[[Progress], bool | None]


def choice(value: str, choices: Any, name: str) -> int:
    if value not in get_args(choices):
        raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(get_args(choices))}.")
    return get_args(choices).index(value)


def integer(value: Any, name: str, least: int = -(2**63), most: int = 2**63 - 1) -> int:
    is_whole = isinstance(value, numbers.Integral) or (
        isinstance(value, float) and value.is_integer()
    )
    if isinstance(value, bool) or not is_whole:
        raise ValueError(f"{name} is {value!r}. Pass a whole number.")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} is {value}. Choose it from {max(least, 0)} to {most}.")
    return int(value)


def real(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} is {value!r}. Pass a real number.")
    return float(value)


def switch(value: Any, name: str) -> bool | None:
    if value is not None and not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} is {value!r}. Pass True, False or None.")
    return None if value is None else bool(value)


def checked_seed(seed: Any) -> int:
    return integer(seed, "seed", 0, 2**64 - 1)


def run_options(
    tol: float | None,
    seed: int,
    max_products: int | None,
    time_limit: float | None,
    callback: Callback | None,
) -> dict[str, Any]:
    if callback is not None and not callable(callback):
        raise ValueError(f"callback is {callback!r}. Pass a function of one argument.")
    return {
        "tol": None if tol is None else real(tol, "tol"),
        "seed": checked_seed(seed),
        "max_products": None if max_products is None else integer(max_products, "max_products"),
        "time_limit": None if time_limit is None else real(time_limit, "time_limit"),
        "callback": None if callback is None else lambda step: _asks_to_stop(callback, step),
    }


def _asks_to_stop(callback: Callback, step: tuple[Any, ...]) -> bool:
    # Only a boolean counts: `lambda p: log.write(...)` returns a number, and means no stop.
    answer = callback(Progress(*step))
    return isinstance(answer, bool | np.bool_) and bool(answer)
