"""Tensors: as arrays, or as long tables with a column of labels for each axis and one of values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any

import numpy as np

from .._types import Array
from .formats import suffix_of
from .matrix_file import by, counted, listed
from .read import naming
from .reading import Reading
from .room import contents_of
from .stacks import STACK_SUFFIXES, read_stack
from .tables.columns import Column
from .tables.lists import named
from .tables.sheets import TextSheet
from .tables.spelling import is_number, is_plain
from .tables.titles import AMOUNT, find_columns

_FEWEST_AXES = 3
_CHOOSE = "Name the axes and then the values with --columns."
_LABEL_WIDTH = 24
_FULL = 0.6
"""No table comes this near to a full grid with its values in place of an axis."""
_FEW_ROWS = 20
"""So few may differ in a label, or agree in two, by chance."""


@dataclass(frozen=True, eq=False)
class TensorEntries:
    """The entries of a tensor that were seen. All others are holes, and take no memory."""

    indices: Any = field(repr=False)
    """A row for each entry, with an index from 0 for each axis."""
    values: Any = field(repr=False)
    """Those at one place are averaged."""
    shape: Sequence[int] | None = None
    """Default: just large enough."""


@dataclass(frozen=True, eq=False)
class TensorFile:
    data: Array | TensorEntries
    axes: tuple[str, ...]
    labels: tuple[tuple[str, ...] | None, ...]
    description: str
    notices: tuple[str, ...] = ()


def short_label(label: str) -> str:
    """For a figure or a printed table."""
    if is_plain(label) and "." in label:
        return f"{float(label):.6g}"
    return label if len(label) <= _LABEL_WIDTH else f"{label[: _LABEL_WIDTH - 3]}..."


def _is_grid(axes: Sequence[Array], *, may_repeat: bool) -> bool:
    """Whether these places come near to naming each cell of their grid once."""
    shape, rows = [int(places.max()) + 1 for places in axes], len(axes[0])
    if (cells := math.prod(shape)) * _FULL > rows:
        return False
    filled = int(np.count_nonzero(np.bincount(np.ravel_multi_index(tuple(axes), shape))))
    return filled / cells * filled / rows > _FULL and (may_repeat or filled == rows)


def _value_column(columns: list[Column]) -> Column:
    """The one without which the others form a grid; or else by its title, or as the last."""
    numeric = [column for column in columns if column.kind == "numbers"]
    if len(numeric) < 2:
        return (numeric or columns)[-1]
    levels = {
        c: np.unique(c.sequence, return_inverse=True)[1] if c in numeric else c.words[1]
        for c in columns
    }
    varied = [column for column in numeric if levels[column].any()]
    of_grid = [
        c for c in varied if _is_grid([levels[o] for o in columns if o is not c], may_repeat=True)
    ]
    titled = [column for column in of_grid or numeric if column.is_titled(AMOUNT)]
    for chosen in (of_grid, titled):
        if len(chosen) == 1:
            return chosen[0]
    richest = max(reversed(numeric), key=lambda column: int(levels[column].max()))
    is_likeliest = richest is numeric[-1] or not any(c.has_fractions for c in numeric[:-1])
    if is_likeliest and (numeric[-1] is columns[-1] or numeric[-1].has_fractions):
        return numeric[-1]
    raise ValueError(f"the values may be in {listed([c.name for c in numeric])}. {_CHOOSE}")


def _axis(sheet: TextSheet, column: Column) -> tuple[Array, tuple[str, ...]]:
    """Each row's slice, and their labels: numbers in their order, and names in the file's."""
    if column.kind == "numbers" and column.integers is None and not column.is_code:
        words, places = column.words
        uses = zip(words, np.bincount(places), strict=True)
        # A word among numbers is a level, such as 'control', if it recurs.
        if not any(word and count > 2 and not is_number(word) for word, count in uses):
            levels, places = np.unique(sheet.numbers([column.place])[:, 0], return_inverse=True)
            names = [f"{level:.15g}" for level in levels]
            is_new = [one != other for one, other in pairwise(["", *names])]
            return (np.cumsum(is_new) - 1)[places], tuple(dict.fromkeys(names))
    places, labels, notices = named(sheet.reading, column)
    sheet.notices += notices
    if column.integers is not None:
        return places[:, 0], labels
    order = np.argsort(np.unique(places[:, 0], return_index=True)[1])
    return np.argsort(order)[places[:, 0]], tuple(labels[i] for i in order)


def _doubt_axes(axes: dict[Column, tuple[Array, tuple[str, ...]]]) -> None:
    """A table has further columns as often as not, and each would become an axis."""
    for column, (places, labels) in axes.items():
        if len(places) > _FEW_ROWS and 2 * len(labels) > len(places):
            raise ValueError(f"{column} differs in most rows, so it may be no axis. {_CHOOSE}")
        others = [theirs for other, (theirs, _) in axes.items() if other is not column]
        if len(others) >= _FEWEST_AXES and _is_grid(others, may_repeat=False):
            raise ValueError(f"the rows differ without {column}, so it may be no axis. {_CHOOSE}")
    for (one, (places, labels)), (other, (theirs, _)) in permutations(axes.items(), 2):
        implied = np.empty(len(labels), np.int64)
        implied[places] = theirs
        if len(places) > _FEW_ROWS and (implied[places] == theirs).all():
            raise ValueError(f"{other} follows from {one}, so they are not two axes. {_CHOOSE}")


def _from_table(contents: bytes, suffix: str, reading: Reading) -> TensorFile:
    sheet = TextSheet(contents, suffix, replace(reading, format="triplets"), lambda _: False)
    wanted = reading.columns and find_columns(reading.columns, sheet.titles, len(sheet.titles))
    columns = [sheet.columns[j] for j in wanted or sheet.used_places()]
    columns = [column for column in columns if wanted or column.title or column.kind != "empty"]
    if len(columns) <= _FEWEST_AXES:
        raise ValueError(
            f"it has {counted(len(columns), 'column')} to use. Give each entry a row: a label for "
            "each of at least three axes, and then its value."
        )
    valued = columns[-1] if wanted else _value_column(columns)
    values = sheet.numbers([valued.place], may_lack=True)[:, 0]
    axes = {column: _axis(sheet, column) for column in columns if column is not valued}
    if not wanted:
        varied = {column: axis for column, axis in axes.items() if len(axis[1]) > 1}
        if _FEWEST_AXES <= len(varied) < len(axes):
            constant = [column.name for column in axes if column not in varied]
            sheet.notices.append(f"ignored {listed(constant)}, with one label")
            axes = varied
        _doubt_axes(varied)
    places, labels = zip(*axes.values(), strict=True)
    shape, names = tuple(map(len, labels)), tuple(column.name for column in axes)
    seen = int(np.count_nonzero(~np.isnan(values)))
    about = f"{counted(seen, 'value')} in {valued.name}, by {listed(names, 16)}: {by(shape)}"
    about += ", whose other entries are holes" * (seen < math.prod(shape))
    entries = TensorEntries(np.column_stack(places), values, shape)
    return TensorFile(entries, names, labels, f"{about}; {sheet.dialect}", tuple(sheet.notices))


def read_tensor(path: Path, reading: Reading) -> TensorFile:
    with naming(path):
        if path.suffix.lower() not in STACK_SUFFIXES:
            if reading.key is not None:
                raise ValueError("only .npz and .mat files have keys. Leave --key out.")
            return _from_table(contents_of(path), suffix_of(path), reading)
        if reading.columns:
            raise ValueError("only a table takes --columns. Leave it out.")
        array, about = read_stack(path, reading.key)
        names = tuple(f"axis {n}" for n in range(array.ndim))
        return TensorFile(array, names, (None,) * array.ndim, about)
