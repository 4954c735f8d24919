"""Pairs of ids of any kind as the whole numbers that the core reads, and the lists beside them."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ._arrays import cast, vetted
from ._objects import is_a, is_frame, plain
from ._tensors import from_tensor, is_host_tensor
from ._types import Array


class Pairs(NamedTuple):
    first: Array
    second: Array
    names: Array | None
    """What each number stands for, unless the ids are these numbers."""

    def ids(self, numbers: Array) -> Array:
        return numbers if self.names is None else self.names[numbers]


def objects(values: Iterable[Any]) -> Array:
    """One entry each, even if they are tuples."""
    return np.fromiter(values, object)


def _is_pandas(values: Any) -> bool:
    return any(is_a(values, "pandas", kind) for kind in ("Series", "Index", "Categorical"))


def _whole_numbers(ids: Any) -> Array | None:
    if not hasattr(ids, "dtype"):
        are_whole = all(isinstance(each, int | np.integer) for each in ids)
        ids = np.array(ids) if are_whole else objects(())
    if ids.dtype.kind not in "iuf" or (values := np.asarray(ids)).dtype.kind not in "iuf":
        return None
    if not np.can_cast(values.dtype, np.int64) and not (
        (abs(values) < 2**63).all() and (values % 1 == 0).all()
    ):
        return None
    return np.ascontiguousarray(values, np.int64)


def distinct(values: Any) -> tuple[list[Any], Array]:
    """The different entries, and each entry's place among them."""
    if _is_pandas(values):
        places, found = values.factorize(use_na_sentinel=False)
        return list(found.tolist()), np.asarray(places)
    entries = values.tolist() if hasattr(values, "tolist") else values
    place = {entry: at for at, entry in enumerate(dict.fromkeys(entries))}
    return list(place), np.fromiter(map(place.__getitem__, entries), np.int64, len(entries))


def is_absent(entry: Any) -> bool:
    """pandas' missing values have no truth, or differ from themselves as NaN does."""
    return entry is None or repr(entry) == "<NA>" or entry != entry


def as_list(values: Any, role: str) -> Any:
    """One name counts as a list of one."""
    values = from_tensor(values, role) if is_host_tensor(values) else values
    if isinstance(values, str) or np.ndim(values if hasattr(values, "ndim") else []) == 0:
        return [values]
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{role} has shape {tuple(values.shape)}. Pass one column.")
    if np.ma.is_masked(values):
        raise ValueError(f"{role} has masked entries. Fill them in, or leave those rows out.")
    if _is_pandas(values) or isinstance(values, np.ndarray):
        return values
    if hasattr(values, "__array__"):
        return np.asarray(values)
    return list(values) if isinstance(values, Iterable) else [values]


def _named(ids: Any, role: str) -> tuple[list[Hashable], Array]:
    try:
        names, places = distinct(ids)
    except TypeError as error:
        raise ValueError(f"{role} holds an {error}. Pass names or whole numbers.") from None
    for at, name in enumerate(names):
        if is_absent(name) or name in (np.inf, -np.inf):
            raise ValueError(
                f"{role}[{np.argmax(places == at)}] is {name}. Fill it in, or leave that row out."
            )
    return names, places


def as_pairs(first: Any, second: Any, roles: Sequence[str] = ("first", "second")) -> Pairs:
    """Names are numbered in their sorted order, if they have one."""
    lists = [as_list(ids, role) for ids, role in zip((first, second), roles, strict=True)]
    one, other = map(_whole_numbers, lists)
    if one is not None and other is not None:
        return Pairs(one, other, None)
    sides = [_named(ids, role) for ids, role in zip(lists, roles, strict=True)]
    names: list[Any] = list(dict.fromkeys(sides[0][0] + sides[1][0]))
    with suppress(TypeError):
        names = sorted(names)
    place = {name: at for at, name in enumerate(names)}
    one, other = (np.array([place[n] for n in own], np.int64)[places] for own, places in sides)
    return Pairs(one, other, objects(names))


def as_floats(values: Any, role: str) -> Array:
    """Missing values become NaN, which the core refuses by their place."""
    is_pandas = _is_pandas(values) or is_frame(values)
    values = values if is_pandas else vetted(plain(values, role), role)
    try:
        if is_pandas:
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
        given = values if hasattr(values, "dtype") else np.asarray(values)
        given = given.astype(np.float64) if given.dtype == object else given
    except (TypeError, ValueError) as error:
        raise ValueError(f"{role} is no array of numbers ({error}). Convert it.") from None
    if np.asarray(given).dtype.kind not in "biufc":
        raise ValueError(f"{role} holds text or dates. Convert it to numbers.")
    return cast(given, np.dtype(np.float64), role)


def as_rows(values: Any, role: str) -> Array:
    """With a row for each pair. None has no columns."""
    if values is None:
        return np.empty((0, 0))
    rows = np.atleast_1d(as_floats(values, role))
    if rows.ndim > 2:
        raise ValueError(f"{role} has shape {rows.shape}. Pass one column, or several.")
    return rows if rows.ndim == 2 else rows[:, np.newaxis]
