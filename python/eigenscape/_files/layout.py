"""The one step that decides a table's title, header and format, and each column's role."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from .._types import Array
from . import titles as known
from .columns import Column, columns_of, numbered
from .header import find_header
from .matrix_file import counted, listed
from .reading import Format, Reading, Unclear
from .spelling import is_integer
from .table import Table

_SURPRISE = 5
"""A table of counts lacks this many expected coincidences less than once in a hundred."""
_FEW = 4
"""Fewer rows or ids show no pattern."""


@dataclass(frozen=True)
class Layout:
    format: Format
    names: list[Column]
    """A grid's labels, or the two ids on each line of a list."""
    values: list[Column]
    notices: tuple[str, ...]
    is_titled: bool
    is_declared: bool
    """Whether a flag or the header names the format."""
    dialect: str


def shared_names(one: Column, other: Column) -> tuple[Array, tuple[str, ...]]:
    """Each line's two places among the sorted names of both columns, and those."""
    if one.integers is not None and other.integers is not None:
        distinct, places = numbered(np.concatenate([one.integers, other.integers]))
        return places.reshape(2, -1).T, tuple(map(str, distinct.tolist()))
    names = sorted({*one.words[0], *other.words[0]})
    place = {name: i for i, name in enumerate(names)}
    sides = [np.array([place[word] for word in c.words[0]])[c.words[1]] for c in (one, other)]
    return np.column_stack(sides), tuple(names)


def _is(pattern: re.Pattern[str], column: Column) -> bool:
    return bool(column.title and known.places_of(pattern, [column.title]))


def _has_index(columns: list[Column], is_titled: bool) -> bool:
    return is_titled and len(columns) > 1 and bool(known.ROW_NUMBER.fullmatch(columns[0].title))


def _are_labels_of_a_square(columns: list[Column]) -> bool:
    first, titles = columns[0], {column.title for column in columns[1:]}
    return len(first.body) == len(titles) == len(columns) - 1 and titles == set(first.words[0])


def _possible_ends(columns: list[Column], is_titled: bool) -> list[Column]:
    """The columns that may hold a list's ids, in the order in which they would be taken."""
    titles = [column.title for column in columns]
    if ends := known.endpoints(titles):
        return [columns[j] for j in ends]
    rest = [c for c in columns[_has_index(columns, is_titled) :] if c.kind != "empty" or c.title][
        :8
    ]
    if len(rest) > 2 and rest[0].kind == "numbers" and rest[0].counts_rows():
        is_edge_id = rest[0].title.lower() in ("id", "edge", "edge_id", "no", "nr")
        if is_edge_id or rest[1].kind == rest[2].kind == "text":
            rest = rest[1:]
    others = [c for c in rest if not (_is(known.TIME, c) or _is(known.AMOUNT, c))]
    return others if len(others) > 1 and rest[0].title not in ("t", "n", "w") else rest


def _are_distinct(one: Column, other: Column) -> bool:
    """Whether no pair of names occurs twice."""
    keys = one.names[1] * len(other.names[0]) + other.names[1]
    return len(np.unique(keys)) == len(keys)


def _looks_listed(columns: list[Column]) -> bool:
    """Whether two columns of whole numbers behave like ids, rather than like counts."""
    one, other = columns[:2]
    if one.integers is None or other.integers is None or len(columns) > 5:
        return False
    pairs, names = shared_names(one, other)
    rows, size = len(pairs), len(names)
    if size < _FEW or one.is_distinct or int(names[0]) < 0:
        return False
    p, q = (np.bincount(side, minlength=size) / rows for side in pairs.T)
    surprise = rows**2 / 2 * (p @ p) * (q @ q) * _are_distinct(one, other)
    surprise += rows * (p @ q) * (not (pairs[:, 0] == pairs[:, 1]).any())
    surprise += rows / 2 * bool((np.diff(pairs[:, 0]) >= 0).all())
    is_filled = int(names[0]) < 2 and int(names[-1]) < 2 * size
    is_typical = one.body.separator is None or any(c.has_fractions for c in columns[2:3])
    has_times = any(column.may_be_times(years_too=False) for column in columns[2:])
    return bool(surprise > _SURPRISE or has_times or (is_filled and is_typical and rows > 2 * _FEW))


def _is_symmetric(columns: list[Column]) -> bool:
    cells = [columns[0].body.row(i) for i in range(len(columns))]
    square = np.array([[row[column.place] for column in columns] for row in cells])
    return bool((square == square.T).all())


def _is_grid_of_ratings(ends: list[Column], columns: list[Column]) -> bool:
    numeric = [column for column in columns if column.kind != "text"]
    if any(column.has_fractions or (column.kind != "text" and column.has_holes) for column in ends):
        return True
    if ends[1].kind == "text" or len(numeric) < 2:
        return False
    holes = sum(column.has_holes for column in numeric)
    is_labelled = ends[0].is_distinct and len(ends[0].body) > 1
    return is_labelled or (holes > 0 and (holes > 2 or not _are_distinct(*ends)))


def _is_list(columns: list[Column], is_titled: bool, reading: Reading) -> bool:
    """Whether each line holds one entry, rather than one row of a matrix."""
    titles, rest = [column.title for column in columns], _possible_ends(columns, is_titled)
    if len(rest) < 2 or _are_labels_of_a_square(columns):
        return False
    one, other = ends = rest[:2]
    is_named = known.endpoints(titles) or known.sides([one.title, other.title])
    if is_named and not (one.has_fractions or other.has_fractions):
        if known.endpoints(titles) or not one.is_distinct or other.kind == "text":
            return True
    filled = [c for c in columns[_has_index(columns, is_titled) :] if c.kind != "empty"]
    if reading.purpose == "ratings":
        return not _is_grid_of_ratings(ends, filled)
    is_narrow, rows = len(filled) < 4, len(one.body)
    if one.kind == other.kind == "text":
        share_names = not set(one.words[0]).isdisjoint(other.words[0])
        is_annotated = reading.purpose == "rectangular" and one.is_distinct and len(filled) > 3
        return not is_annotated and (is_narrow or share_names or reading.is_square)
    if any(
        c.has_fractions or c.kind == "empty" or (c.kind == "numbers" and c.has_holes) for c in ends
    ):
        return False
    if one.kind == "text" and one.is_distinct:
        return False
    if rows == len(filled) and one.kind == other.kind:
        return is_narrow and _is_small_list(filled, is_titled, reading)
    if reading.purpose == "operand":
        return len(filled) == 3
    if is_narrow and (reading.is_square or (reading.purpose == "any" and len(columns) < 4)):
        return True
    if len(filled) == 3 and _diagonal(one, other) == 1 and _are_distinct(one, other):
        return len(one.names[0]) >= _FEW
    if not _has_index(columns, is_titled) and _looks_listed(filled):
        raise Unclear(
            "the first two columns may be ids, as in a list of edges or entries, or columns of a matrix",
            "--format dense",
            "--format edges",
            "--format triplets",
        )
    return False


def _is_small_list(columns: list[Column], is_titled: bool, reading: Reading) -> bool:
    """Two or three rows of as many whole numbers."""
    is_symmetric = _is_symmetric(columns)
    are_ids = all(
        is_integer(c) and c[0] != "-"
        for c in columns[0].body.row(0)[:2] + columns[0].body.row(1)[:2]
    )
    if reading.purpose == "rectangular" or (is_symmetric and not are_ids) or columns[0].place > 0:
        return False
    if reading.purpose in ("operand", "landscape"):
        return not is_symmetric and reading.purpose == "operand" and len(columns) == 3
    if not is_symmetric and (reading.is_square or (are_ids and columns[-1].has_fractions)):
        return True
    raise Unclear(
        f"these rows of {len(columns)} numbers may be a matrix or a list of edges",
        "--format dense",
        "--format edges",
    )


def _diagonal(one: Column, other: Column) -> float:
    """The share of the names that some line pairs with themselves."""
    pairs, names = shared_names(one, other)
    return len(np.unique(pairs[pairs[:, 0] == pairs[:, 1], 0])) / len(names)


def _number_two_sets(one: Column, other: Column) -> bool:
    """Whether each column counts from the same start without gaps, one much further."""
    if one.integers is None or other.integers is None:
        return False
    (first, short), (start, long) = (
        (int(c.names[0][0]), int(c.names[0][-1])) for c in (one, other)
    )
    is_full = all(
        len(c.names[0]) > 0.95 * (end - first + 1) for c, end in ((one, short), (other, long))
    )
    return is_full and first == start < 2 and _FEW < min(short, long) < 0.8 * max(short, long)


def _kind_of_list(ends: list[Column], has_values: bool, reading: Reading) -> Format:
    one, other = ends
    titles = [one.title, other.title]
    if known.sides(titles):
        return "bipartite"
    is_graph, are_indices = bool(known.endpoints(titles)), one.integers is not None
    diagonal = _diagonal(one, other)
    is_matrix = diagonal == 1 or reading.purpose == "operand" or (diagonal and titles == ["i", "j"])
    if has_values and is_matrix and not is_graph:
        return "triplets"
    choices = ["--format edges for one graph, without loops"]
    if has_values and (diagonal >= 0.5 or (diagonal and are_indices and not is_graph)):
        cause = "some lines name one index twice, so it may be a matrix with a diagonal"
        raise Unclear(cause, "--format triplets for that matrix", *choices)
    are_unlike = are_indices and known.stem(one.title) != known.stem(other.title)
    if not is_graph and (
        _number_two_sets(one, other) or (diagonal and are_unlike and len(one.title) > 2)
    ):
        cause = f"{one} and {other} may number two different sets, such as users and items"
        raise Unclear(cause, "--format bipartite for two sets", *choices)
    return "edges"


def _ends(columns: list[Column], is_titled: bool, needs_value: bool) -> list[Column]:
    rest = _possible_ends(columns, is_titled)
    if len(rest) < 2:
        raise ValueError("it has one column. Each line needs two ids, and may have a value.")
    one, other, third = *rest[:2], rest[2] if rest[2:] else None
    is_indexed = (
        one.counts_rows() and len(one.body) >= _FEW and one.body.separator and not is_titled
    )
    if third and third.integers is not None and not (needs_value and len(rest) == 3):
        is_path = (
            one.plain is not None
            and other.plain is not None
            and np.ptp(other.plain - one.plain) == 0
        )
        is_doubtful = (is_indexed and not is_path) or (
            one.may_be_times(False) and not other.may_be_times(False)
        )
    else:
        is_doubtful = False
    if third and third.kind == one.kind == other.kind == "text":
        a, b, c = (set(column.words[0]) for column in (one, other, third))
        is_doubtful = max(len(a & c), len(b & c)) > len(a & b)
    if third and is_doubtful:
        raise Unclear(
            f"the ids may be in any two of {one}, {other} and {third}",
            "--columns with those two, and then any column of values, such as --columns 2,3",
        )
    return [one, other]


def _weight(columns: list[Column], ends: list[Column], needs_value: bool) -> list[Column]:
    others = [column for column in columns if column not in ends]
    numeric = [c.place for c in others if c.kind == "numbers" or _is(known.WEIGHT, c)]
    if needs_value:
        numeric = numeric or [c.place for c in others if c.place > ends[1].place][:1]
    if numeric[:1] == [0] and columns[0].title == "":
        numeric = numeric[1:]
    titles = [column.title for column in columns]
    likely = [columns[j] for j in known.likely_weights(titles, numeric)]
    sure = [c for c in likely if _is(known.AMOUNT, c) or not c.may_be_times()]
    if len(sure) == 1:
        return sure
    # A column headed 'time' may also hold durations.
    durations = [
        c for c in others if c.place in numeric and _is(known.TIME, c) and not c.may_be_times()
    ]
    doubtful = sure or likely or [c for c in durations if c.title.lower() not in ("year", "date")]
    doubtful = doubtful or [columns[j] for j in numeric if needs_value]
    if not doubtful:
        return []
    places = f"--columns {ends[0].place + 1},{ends[1].place + 1}"
    choices = [f"{places},{column.place + 1} for {column}" for column in doubtful[:3]]
    if sure:
        choices += ["--format dense for a grid"] * needs_value
    cause = (
        "the values may be in several columns"
        if sure
        else f"{doubtful[0]} may hold times, not values"
    )
    raise Unclear(cause, *choices, *[f"{places} for no weights"] * (not needs_value))


def _is_label(column: Column, first: Column, is_located: bool) -> bool:
    if column.kind == "text":
        return True
    if is_located and (_is(known.LOCUS, column) or _is(known.CHROMOSOME, column)):
        return True
    if column is first and _is(known.CORNER, column) and not column.has_fractions:
        return _is(known.LABEL, column) or column.is_distinct
    is_time = _is(known.TIME, column) and (_is(known.LABEL, column) or column.may_be_times(False))
    return is_time or (_is(known.LABEL, column) and not column.has_fractions)


def _doubt_values(values: list[Column], columns: list[Column], reading: Reading) -> None:
    """Row numbers, times and lengths of genes that no title gives away."""
    first, body = columns[0], columns[0].body
    is_rising = first.plain is not None and bool((first.plain[1:] > first.plain[:-1]).all())
    is_id = first in values and is_rising and all(is_integer(row[0]) for row in body.sample)
    is_id = (
        is_id and len(body) >= (_FEW - 1 if first.counts_rows() else 2 * _FEW) and len(values) > 1
    )
    if is_id and values[1].plain is not None and (values[1].plain[1:] > values[1].plain[:-1]).all():
        is_id = first.counts_rows() and not all(is_integer(row[1]) for row in body.sample)
    is_square = (
        len(values) == len(body)
        and reading.purpose != "rectangular"
        and reading.format != "samples"
    )
    doubtful = [first] if is_id and not is_square else []
    times = [
        column for column in values[:50] if column.may_be_times(False) and not column.has_fractions
    ]
    doubtful += times if len(times) < min(3, len(values)) and len(body) >= _FEW else []
    doubtful += [column for column in values if _is(known.GENE, first) and _is(known.LOCUS, column)]
    if doubtful:
        odd = doubtful[0].place + 1
        kept = [c.place + 1 for c in values if c not in doubtful]
        spans = (
            ",".join(map(str, kept)) if len(kept) < 8 or odd > kept[0] else f"{kept[0]}-{kept[-1]}"
        )
        raise Unclear(
            f"{doubtful[0]} may hold data, or ids, times or positions",
            f"--columns {spans[:60]} to leave it out",
            f"--columns {values[0].place + 1}-{values[-1].place + 1} to use it",
        )


def _grid_roles(
    columns: list[Column], is_titled: bool, reading: Reading
) -> tuple[list[Column], list[Column]]:
    """The labels and the values."""
    titles, first = [column.title for column in columns], columns[0]
    if _are_labels_of_a_square(columns) and reading.format != "samples":
        return columns[:1], columns[1:]
    is_located = bool(known.places_of(known.CHROMOSOME, titles))
    is_whole = reading.is_square and len(columns) == len(first.body)
    labels = [
        c
        for c in columns
        if c.kind != "empty"
        and _is_label(c, first, is_located)
        and not (is_whole and c.kind == "numbers")
    ]
    if _has_index(columns, is_titled) and first.kind != "empty" and first not in labels:
        labels.insert(0, first)
    if reading.columns:
        values = [columns[j] for j in known.find_columns(reading.columns, titles, len(columns))]
        labels += [first] * (first not in labels and first.integers is not None)
        chosen = set(values)
        return sorted((c for c in labels if c not in chosen), key=lambda c: c.place), values
    if reading.format != "samples":  # A matrix has no room for flags.
        labels = [
            c
            for c in labels
            if c.kind != "text" or not {w.lower() for w in c.words[0]} <= {"true", "false"}
        ]
    is_kept, unused = reading.format != "samples", set(labels)
    values = [
        c for c in columns if c not in unused and (c.kind != "empty" or (is_kept and c.title))
    ]
    if reading.purpose == "ratings":
        values = [
            c
            for c in columns
            if c not in unused and (c.kind != "empty" or c.title or not is_titled)
        ]
    if not values:
        raise ValueError(
            f"it has no column of numbers ({first.body.dialect}). Check that it is the right file."
        )
    counts_rows = not labels and first.counts_rows() and len(values) > 1
    if counts_rows and reading.is_square and len(values) - 1 in (len(first.body), 1):
        return values[:1], values[1:]
    _doubt_values(values, columns, reading)
    return labels, values


def lay_out(
    table: Table, reading: Reading, expected: Sequence[str] = (), ids: Collection[str] = ()
) -> Layout:
    """A further table of ratings is `expected` to have the titles and the `ids` of the first."""
    first, titled, titles = find_header(table, reading, expected or reading.columns or (), ids)
    columns = columns_of(table.below(first), titles, reading)
    notices = table.notices
    if skipped := first - (titled is not None):
        notices += (f"skipped {counted(skipped, 'title line')}",)
    if titled is not None:
        notices += (f"line {table.line_numbers[titled]} is the header",)
        header = table.lines[titled]
        if (
            not any(column.kind == "numbers" for column in columns[:3])
            and header in table.lines[first:]
        ):
            line = table.line_numbers[table.lines.index(header, first)]
            raise ValueError(f"line {line} repeats the header. Delete it.")
    is_titled, titles = bool(titles), [column.title for column in columns]
    chosen = _as_expected(columns, expected) or _chosen(columns, reading, is_further=bool(ids))

    format = reading.format or (
        "triplets"
        if known.names_positions(titles) and not _are_labels_of_a_square(columns)
        else None
    )
    is_declared, needs_value = format is not None, reading.purpose == "ratings"
    if reading.purpose == "pairs" or (needs_value and len(chosen) == 3 and not format):
        format = "bipartite"
    if format is None and not _is_list(chosen or columns, is_titled and not chosen, reading):
        format = "dense"
    if format in ("dense", "samples"):
        names, values = _grid_roles(columns, is_titled, reading)
    else:
        if chosen and len(chosen) not in (2, 3):
            raise ValueError(
                "a list has two columns of ids, and may have one of values. Choose 2 or 3 with --columns."
            )
        names = chosen[:2] or _ends(columns, is_titled, needs_value or format == "triplets")
        is_settled = reading.purpose == "pairs" or len(chosen) == 3 or (reading.columns and chosen)
        values = (
            chosen[2:]
            if is_settled
            else _weight(columns, names, needs_value or format == "triplets")
        )
        format = format or (
            "bipartite" if needs_value else _kind_of_list(names, bool(values), reading)
        )
    used = {*names, *values}
    if unused := [
        c.title or f"column {c.place + 1}"
        for c in columns
        if c not in used and (c.title or (c.place and c.kind != "empty"))
    ]:
        notices += (f"ignored {listed(unused)}",)
    return Layout(format, names, values, notices, is_titled, is_declared, table.dialect)


def _chosen(columns: list[Column], reading: Reading, is_further: bool) -> list[Column]:
    """In a list, numbers are places even if the titles are numbers too."""
    wanted, titles = reading.columns or (), [column.title for column in columns]
    try:
        are_places = all(map(str.isdecimal, wanted)) and all(int(w) <= len(columns) for w in wanted)
        places = known.find_columns(wanted, [] if are_places else titles, len(columns))
    except ValueError:
        if not (is_further and len(columns) == len(wanted)):
            raise
        places = []
    return [columns[j] for j in places]


def _as_expected(columns: list[Column], expected: Sequence[str]) -> list[Column]:
    """The columns that have the first table's titles, if its ids are among them."""
    places = {column.title.casefold(): column for column in columns}
    found = [places.get(title.casefold()) for title in expected]
    return [column for column in found if column] if found and None not in found[:2] else []
