"""Whether a table lists one entry on each line, and of what kind of matrix."""

import numpy as np

from ..reading import Format, Reading, Unclear
from . import titles as known
from .columns import Column
from .list_roles import count_pairs, possible_ends, share_names, without_index

_SURPRISE = 5
"""A table of counts lacks this many expected coincidences less than once in a hundred."""
_AS_SIDES = "--format bipartite for two sets"
_FEW = 4
"""Fewer rows or ids show no pattern."""


def _diagonal(one: Column, other: Column) -> float:
    """The share of the names that some line pairs with themselves."""
    pairs, names = one.shared_with(other)
    return len(np.unique(pairs[pairs[:, 0] == pairs[:, 1], 0])) / len(names)


def _behave_like_ids(one: Column, other: Column, rest: list[Column]) -> bool:
    """Counts would repeat a pair, or meet on a line, and would not be sorted."""
    if (
        one.is_distinct
        or len(rest) > 3
        or any(c.kind == "numbers" and c.integers is None for c in (one, other))
    ):
        return False
    if any(column.may_be_times(years_too=False) for column in rest):
        return one.kind == other.kind
    rows, sides = len(one.body), [column.names[1] for column in (one, other)]
    p, q = (np.bincount(side) / rows for side in sides)
    surprise = rows**2 / 2 * (p @ p) * (q @ q) * (count_pairs(one, other) == rows)
    if one.kind != other.kind:
        return not rest[1:] and bool(surprise > _SURPRISE)
    pairs, names = one.shared_with(other)
    p, q = (np.bincount(side, minlength=len(names)) / rows for side in pairs.T)
    surprise += rows * (p @ q) * (_diagonal(one, other) == 0)
    surprise += rows / 2 * (np.diff(sides[0]) >= 0).all() * (not rest[1:])
    are_indices = int(names[0]) in (0, 1) and int(names[-1]) < 2 * len(names) and rows > 2 * _FEW
    is_typical = one.body.separator is None or any(c.has_fractions for c in rest)
    if one.place > 0 or rest[1:]:  # Beside pandas' index or more columns, a matrix is likelier.
        surprise, is_typical = surprise / 2, False
    is_listed = surprise > _SURPRISE or (are_indices and is_typical and one.is_bare)
    return bool(len(names) >= _FEW and int(names[0]) >= 0 and is_listed)


def _is_small_list(columns: list[Column], reading: Reading) -> bool:
    """Two or three rows of as many numbers, the first two of them whole."""
    rows = [columns[0].body.row(i) for i in range(len(columns))]
    square = np.array([[row[column.place] for column in columns] for row in rows])
    is_symmetric = bool((square == square.T).all())
    are_ids = all(map(str.isdecimal, square[:, :2].flat))
    is_matrix = is_symmetric and (not are_ids or (reading.is_square and len(columns) == 3))
    if reading.purpose == "operand":
        return not is_symmetric and len(columns) == 3
    if reading.purpose in ("rectangular", "landscape") or is_matrix:
        return False
    if not is_symmetric and (reading.is_square or (are_ids and columns[-1].has_fractions)):
        return True
    cause = f"these rows of {len(columns)} numbers may be a matrix or a list of edges"
    raise Unclear(cause, "--format dense", "--format edges")


def _is_grid_of_ratings(ends: list[Column], filled: list[Column]) -> bool:
    one, other = ends
    holes = [column.has_holes for column in filled if column.kind == "numbers"]
    if len(holes) < 2 or "text" == one.kind == other.kind:
        return False
    if one.has_fractions or any(c.kind != "text" and c.has_holes for c in (one, other)):
        return True
    if other.kind == "text" or (known.sides([one.title, other.title]) and not one.is_distinct):
        return False
    repeats = count_pairs(one, other) < len(one.body)
    is_labelled = one.is_distinct and len(one.body) > 1
    is_wide = sum(holes) > 2 or (any(holes) and len(holes) > 5)
    return is_labelled or is_wide or any(holes) + repeats + other.has_fractions > 1


def is_list(columns: list[Column], reading: Reading) -> bool:
    """Rather than one row of a matrix on each line."""
    ends, filled = possible_ends(columns)[:2], without_index(columns)
    if len(ends) < 2 or known.endpoints([column.title for column in columns]):
        return len(ends) == 2 or reading.purpose == "ratings"
    if reading.purpose == "ratings":
        return not _is_grid_of_ratings(filled[:2] if len(filled) == 3 else ends, filled)
    one, other = ends
    is_narrow, rows = len(filled) < 4, len(one.body)
    amounts = [c for c in filled if c.kind == "numbers" and c not in ends]
    has_one_amount = len([c for c in amounts if not c.is_titled(known.TIME)]) < 2
    if one.kind == other.kind == "text":
        is_annotated = not has_one_amount or one.is_distinct or not share_names(one, other)
        return is_narrow or reading.purpose == "square" or not is_annotated
    is_labelled = one.is_distinct and other.kind != "text" and rows > 1
    if any(c.has_fractions or (c.kind != "text" and c.has_holes) for c in ends):
        return False
    if known.sides([one.title, other.title]) and not is_labelled and has_one_amount:
        return True
    if is_labelled and one.kind == "text":
        return False
    if rows == len(filled) and one.kind == other.kind:
        return is_narrow and len(filled) == len(columns) and _is_small_list(filled, reading)
    if reading.purpose == "operand":
        return len(filled) == 3
    if is_narrow and (reading.is_square or (reading.purpose == "any" and len(columns) < 4)):
        return True
    has_diagonal = len(filled) == 3 and len(one.names[0]) >= _FEW and _diagonal(one, other) == 1
    if has_diagonal and count_pairs(one, other) == rows:
        return True
    if not _behave_like_ids(one, other, filled[2:]):
        return False
    if not reading.is_square:
        cause = f"{one} and {other} may be ids, as in a list of edges, or columns of a matrix"
        formats = ("dense", "edges", "bipartite", "triplets")
        raise Unclear(cause, *(f"--format {name}" for name in formats))
    return True


def _count_two_sets(one: Column, other: Column) -> bool:
    """Whether both count from the same start almost without gaps, and one much further."""
    if one.integers is None or other.integers is None:
        return False
    starts = {int(column.names[0][0]) for column in (one, other)}
    sizes = [int(column.names[0][-1]) + 1 - min(starts) for column in (one, other)]
    is_full = all(len(c.names[0]) > 0.95 * n for c, n in zip((one, other), sizes, strict=True))
    return starts in ({0}, {1}) and is_full and _FEW < min(sizes) < 0.8 * max(sizes)


def kind_of_list(
    ends: list[Column], has_values: bool, is_declared: bool, reading: Reading
) -> Format:
    one, other = ends
    titles, are_numbers = [one.title, other.title], one.integers is not None
    overlap = share_names(one, other)
    if known.sides(titles) and (are_numbers or other.integers is not None or not overlap):
        return "bipartite"
    if is_declared:
        return "edges"
    diagonal, is_graph = _diagonal(one, other), bool(known.endpoints(titles))
    is_matrix = diagonal == 1 or reading.purpose == "operand" or (diagonal and titles == ["i", "j"])
    if has_values and is_matrix and not is_graph:
        return "triplets"
    others = ["--format edges for one graph, without loops"]
    others += ["--format dense for its columns"] * (are_numbers and not reading.is_square)
    if has_values and (diagonal >= 0.5 or (diagonal and are_numbers and not is_graph)):
        cause = "some lines pair an id with itself, so it may be a matrix with a diagonal"
        raise Unclear(cause, "--format triplets for that matrix", *others, _AS_SIDES)
    are_unlike = known.stem(one.title) != known.stem(other.title) and len(one.title) > 2
    are_ids = one.is_titled(known.ID) and other.is_titled(known.ID) and not known.are_people(titles)
    are_unlike = are_unlike and are_numbers and bool(diagonal or are_ids)
    are_apart = are_unlike or _count_two_sets(one, other)
    if known.sides(titles) or (are_apart and overlap and not is_graph):
        cause = f"{one} and {other} may name two different sets, such as users and items"
        raise Unclear(cause, _AS_SIDES, *others)
    return "edges"
