"""Whether a table lists one entry on each line, and which columns hold its ids and its value."""

import numpy as np

from ..reading import Format, Reading, Unclear
from . import titles as known
from .columns import Column

_SURPRISE = 5
"""A table of counts lacks this many expected coincidences less than once in a hundred."""
_FEW = 4
"""Fewer rows or ids show no pattern."""
_AS_EDGES = "--format edges for one graph, without loops"


def _without_index(columns: list[Column]) -> list[Column]:
    """Row numbers stand before two columns of ids."""
    first, *rest = filled = [c for c in columns if c.kind != "empty" or c.title] or columns
    if first.is_index:
        return rest
    if len(rest) < 2 or not first.counts_rows or rest[1].is_titled(known.AMOUNT, known.TIME):
        return filled
    one, other = (known.stem(column.title) for column in rest[:2])
    are_paired = (one and one == other) or known.sides([one, other]) or rest[1].kind == "text"
    is_titled = first.is_titled(known.CORNER) and not first.is_titled(known.THING) and rest[2:]
    return rest if (are_paired or is_titled) and not rest[1].has_fractions else filled


def _possible_ends(columns: list[Column]) -> list[Column]:
    """In the order in which they would be taken."""
    if ends := known.endpoints([column.title for column in columns]):
        return [columns[j] for j in ends]
    rest = _without_index(columns)[:8]
    others = [c for c in rest if len(c.title) < 2 or not c.is_titled(known.TIME, known.AMOUNT)]
    return others if len(others) > 1 else rest


def _are_distinct(one: Column, other: Column) -> bool:
    """Whether no pair of names occurs twice."""
    keys = np.sort(one.names[1] * len(other.names[0]) + other.names[1])
    return bool((keys[1:] != keys[:-1]).all())


def _diagonal(one: Column, other: Column) -> float:
    """The share of the names that some line pairs with themselves."""
    pairs, names = one.shared_with(other)
    return len(np.unique(pairs[pairs[:, 0] == pairs[:, 1], 0])) / len(names)


def _behave_like_ids(one: Column, other: Column, rest: list[Column]) -> bool:
    """Counts would repeat a pair, or meet on a line, and would not be sorted."""
    if one.integers is None or other.integers is None or one.is_distinct:
        return False
    if rest[1:]:
        return len(rest) < 4 and any(column.may_be_times(years_too=False) for column in rest)
    pairs, names = one.shared_with(other)
    rows, size = len(pairs), len(names)
    p, q = (np.bincount(side, minlength=size) / rows for side in pairs.T)
    surprise = rows**2 / 2 * (p @ p) * (q @ q) * _are_distinct(one, other)
    surprise += rows * (p @ q) * (_diagonal(one, other) == 0)
    surprise += rows / 2 * (np.diff(pairs[:, 0]) >= 0).all()
    are_indices = int(names[0]) in (0, 1) and int(names[-1]) < 2 * size and rows > 2 * _FEW
    is_typical = one.body.separator is None or any(
        c.has_fractions or c.may_be_times() for c in rest
    )
    is_listed = surprise > _SURPRISE or (are_indices and is_typical and one.is_bare)
    return bool(size >= _FEW and int(names[0]) >= 0 and is_listed)


def _is_small_list(columns: list[Column], reading: Reading) -> bool:
    """Two or three rows of as many numbers, the first two of them whole."""
    rows = [columns[0].body.row(i) for i in range(len(columns))]
    square = np.array([[row[column.place] for column in columns] for row in rows])
    is_symmetric = bool((square == square.T).all())
    are_ids = all(map(str.isdecimal, square[:, :2].flat))
    if reading.purpose == "operand":
        return not is_symmetric and len(columns) == 3
    if reading.purpose in ("rectangular", "landscape") or (is_symmetric and not are_ids):
        return False
    if not is_symmetric and (reading.is_square or (are_ids and columns[-1].has_fractions)):
        return True
    cause = f"these rows of {len(columns)} numbers may be a matrix or a list of edges"
    raise Unclear(cause, "--format dense", "--format edges")


def is_list(columns: list[Column], reading: Reading) -> bool:
    """Rather than one row of a matrix on each line."""
    ends, filled = _possible_ends(columns)[:2], _without_index(columns)
    if reading.purpose == "ratings" and sum(column.kind == "numbers" for column in filled) < 2:
        return True
    if len(ends) < 2 or any(column.has_fractions for column in ends):
        return False
    one, other = ends
    is_narrow, rows = len(filled) < 4, len(one.body)
    if known.endpoints([column.title for column in columns]):
        return True
    if one.kind == other.kind == "text":
        share_names = len(one.shared_with(other)[1]) < len(one.names[0]) + len(other.names[0])
        is_annotated = reading.purpose in ("rectangular", "ratings") and one.is_distinct
        return is_narrow or (
            not is_annotated and (share_names or reading.purpose in ("square", "ratings"))
        )
    if any(column.kind != "text" and column.has_holes for column in ends):
        return False
    is_labelled = one.is_distinct and other.kind != "text" and rows > 1
    if known.sides([one.title, other.title]) and not is_labelled:
        return True
    if reading.purpose == "ratings":
        holes = [column.has_holes for column in filled if column.kind == "numbers"]
        is_grid = is_labelled or sum(holes) > 2 or (any(holes) and not _are_distinct(one, other))
        return other.kind == "text" or len(filled) < 3 or not is_grid
    if is_labelled and one.kind == "text":
        return False
    if rows == len(filled) and one.kind == other.kind:
        return is_narrow and len(filled) == len(columns) and _is_small_list(filled, reading)
    if reading.purpose == "operand":
        return len(filled) == 3
    if is_narrow and (reading.is_square or (reading.purpose == "any" and len(columns) < 4)):
        return True
    has_diagonal = len(filled) == 3 and len(one.names[0]) >= _FEW and _diagonal(one, other) == 1
    if has_diagonal and _are_distinct(one, other):
        return True
    if not columns[0].is_index and _behave_like_ids(one, other, filled[2:]):
        if reading.is_square:
            return True
        cause = f"{one} and {other} may be ids, as in a list of edges, or columns of a matrix"
        raise Unclear(cause, "--format dense", "--format edges", "--format triplets")
    return False


def ends_of(columns: list[Column], needs_value: bool) -> list[Column]:
    one, *rest = _possible_ends(columns)[:4] or columns
    if not rest:
        raise ValueError("it has one column. Each line needs two ids, and may have a value.")
    if len(rest) < 2 + needs_value or rest[1].is_titled(known.ABOUT_A_LINE):
        return [one, rest[0]]
    other, third = rest[:2]
    if one.kind == other.kind == third.kind == "text":
        a, b, c = (set(column.words[0]) for column in (one, other, third))
        is_doubtful = max(len(a & c), len(b & c)) > len(a & b)
    else:
        is_path = other.rises and other.sequence[-1] == other.sequence[0] + len(one.body) - 1
        is_index = one.counts_rows and len(one.body) >= _FEW and one.body.separator and not is_path
        is_time = one.may_be_times(years_too=False) and not other.may_be_times(years_too=False)
        is_doubtful = third.integers is not None and bool(is_index or is_time)
    if is_doubtful:
        cause = f"the ids may be in any two of {one}, {other} and {third}"
        raise Unclear(cause, "--columns with those two, and then any column of values")
    return [one, other]


def value_of_list(columns: list[Column], ends: list[Column], is_needed: bool) -> list[Column]:
    """The one column of values, or none."""
    others = [
        c for c in _without_index(columns) if c not in ends and (c.place or not c.counts_rows)
    ]
    numeric = [c for c in others if c.kind == "numbers" or c.is_titled(known.WEIGHT)]
    numeric = numeric or [c for c in others if is_needed and c.place > ends[1].place][:1]
    titles = [column.title for column in columns]
    likely = [columns[j] for j in known.likely_weights(titles, [c.place for c in numeric])]
    sure = [c for c in likely if c.is_titled(known.AMOUNT) or not c.may_be_times()]
    if len(sure) == 1:
        return sure
    # A column headed 'time' may also hold durations.
    timed = [c for c in numeric if c.is_titled(known.TIME) and not c.is_titled(known.LABEL)]
    doubtful = sure or likely or [c for c in timed if not c.may_be_times()] or numeric * is_needed
    if not doubtful:
        return []
    flag = f"--columns {ends[0].place + 1},{ends[1].place + 1}"
    choices = [f"{flag},{column.place + 1} for {column}" for column in doubtful[:3]]
    choices += ["--format dense for a grid"] * bool(sure) if is_needed else [f"{flag} for none"]
    cause = "several columns may hold the values" if sure else f"{doubtful[0]} may hold times"
    raise Unclear(cause if sure else f"{cause} or ids, rather than values", *choices)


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
    share_names = len(one.shared_with(other)[1]) < len(one.names[0]) + len(other.names[0])
    if known.sides(titles) and (are_numbers or other.integers is not None or not share_names):
        return "bipartite"
    if is_declared:
        return "edges"
    diagonal, is_graph = _diagonal(one, other), bool(known.endpoints(titles))
    is_matrix = diagonal == 1 or reading.purpose == "operand" or (diagonal and titles == ["i", "j"])
    if has_values and is_matrix and not is_graph:
        return "triplets"
    if has_values and (diagonal >= 0.5 or (diagonal and are_numbers and not is_graph)):
        cause = "some lines pair an id with itself, so it may be a matrix with a diagonal"
        raise Unclear(cause, "--format triplets for that matrix", _AS_EDGES)
    are_unlike = known.stem(one.title) != known.stem(other.title) and len(one.title) > 2
    are_apart = _count_two_sets(one, other) or (diagonal and are_numbers and are_unlike)
    if known.sides(titles) or (are_apart and not is_graph):
        cause = f"{one} and {other} may name two different sets, such as users and items"
        raise Unclear(cause, "--format bipartite for two sets", _AS_EDGES)
    return "edges"
