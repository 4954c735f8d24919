"""Which columns of a list hold its two ids, and which its value."""

import numpy as np

from ..reading import Unclear
from . import titles as known
from .columns import Column

_MOSTLY_NEW = 0.7
"""The share of lines whose pair of ids is new, below which another column must tell them apart."""
_LONG_RUN, _SECONDS_A_DAY = 8, 86_400
_ONE_SET = 0.3
"""The share of their names that the two ends of a graph's edges have in common, at least."""


def without_index(columns: list[Column]) -> list[Column]:
    """Row numbers stand before two columns of ids."""
    first, *rest = filled = [c for c in columns if c.kind != "empty" or c.title] or columns
    if first.is_index:
        return [column for column in rest if not column.is_index]
    if len(rest) < 2 or not first.counts_rows or rest[1].is_titled(known.AMOUNT, known.TIME):
        return filled
    one, other = (known.stem(column.title) for column in rest[:2])
    are_paired = (one and one == other) or known.sides([one, other]) or rest[1].kind == "text"
    is_titled = first.is_titled(known.CORNER) and not first.is_titled(known.THING) and rest[2:]
    return rest if (are_paired or is_titled) and not rest[1].has_fractions else filled


def possible_ends(columns: list[Column]) -> list[Column]:
    """In the order in which they would be taken."""
    if ends := known.endpoints([column.title for column in columns]):
        return [columns[j] for j in ends]
    rest = without_index(columns)[:8]
    others = [c for c in rest if len(c.title) < 2 or not c.is_titled(known.TIME, known.AMOUNT)]
    return others if len(others) > 1 else rest


def count_pairs(one: Column, other: Column) -> int:
    keys = np.sort(one.names[1] * len(other.names[0]) + other.names[1])
    return 1 + int((keys[1:] != keys[:-1]).sum())


def share_names(one: Column, other: Column) -> float:
    """The share of their names that both have."""
    return (len(one.names[0]) + len(other.names[0])) / len(one.shared_with(other)[1]) - 1


def _ask_for_ends(columns: list[Column], *others: str) -> Unclear:
    cause = f"the ids may be in any two of {', '.join(map(str, columns[:4]))}"
    return Unclear(cause, "--columns with those two and then any column of values", *others)


def _ends_of_entries(columns: list[Column], rest: list[Column]) -> list[Column]:
    """The ids of ratings or triplets tell the lines apart, and may be years or dates."""
    filled = without_index(columns)
    if sides := known.sides([column.title for column in rest]):
        return [rest[j] for j in sides]
    if known.endpoints([column.title for column in columns]) or len(filled) < 3:
        return rest[:2]
    is_timed = [column.may_be_times(years_too=False) for column in filled[:3]]
    is_passed_over = any(c.is_titled(known.AMOUNT) for c in filled[:2]) or (
        any(is_timed[:2]) and (len(filled) > 3 or is_timed[2])
    )
    if len(filled) == 3:
        return rest[:2] if is_passed_over else filled[:2]
    choices = [rest[:2]] if is_passed_over or rest[:2] == filled[:2] else [filled[:2], rest[:2]]
    fitting = [
        [one, other]
        for one, other in choices
        if count_pairs(one, other) >= _MOSTLY_NEW * len(one.body)
        and not (one.counts_rows or (other.has_fractions and len(choices) > 1))
        and count_pairs(one, other) > len(one.names[0]) - one.is_distinct
    ]
    spare = [c for c in rest[2:] if not (c.has_fractions or c.may_be_times())]
    has_value = len(spare) < len(rest[2:]) or any(c.is_titled(known.AMOUNT) for c in filled)
    is_one_id = count_pairs(*rest[:2]) == len(rest[0].names[0]) < len(rest[0].body)
    if len(fitting) == 1 or not (fitting or is_one_id or len(spare) + has_value > 1):
        return (fitting or [rest[:2]])[0]
    raise _ask_for_ends(filled, "--format dense for a grid")


def ends_of(columns: list[Column], needs_value: bool) -> list[Column]:
    rest = possible_ends(columns)
    if len(rest) < 2:
        raise ValueError("it has one column. Each line needs two ids, and may have a value.")
    if needs_value:
        return _ends_of_entries(columns, rest)
    if len(rest) == 2 or rest[2].is_titled(known.ABOUT_A_LINE) or rest[2].has_fractions:
        return rest[:2]
    one, other, third = rest[:3]
    if one.kind == other.kind == "text":
        is_doubtful = third.kind == "text" and (
            not third.title
            or max(share_names(one, third), share_names(other, third)) > share_names(one, other)
        )
    elif other.kind == "text" and (third.kind == "text" or len(other.names[0]) == 1):
        is_doubtful = True
    else:
        is_path = other.rises and other.sequence[-1] == other.sequence[0] + len(one.body) - 1
        is_index = one.counts_rows and len(one.body) > 3 and one.body.separator and not is_path
        is_time = one.may_be_times(years_too=False) and not other.may_be_times(years_too=False)
        # Nodes come from one set. Small weights may lie among them, but not so an id or a time.
        is_outside = one.kind == "text" or one.sequence.min() > other.sequence.max() or one.title
        usual = max(_ONE_SET, 2 * share_names(one, other))
        is_doubtful = third.integers is not None and bool(
            is_index or is_time or (is_outside and share_names(other, third) > usual)
        )
    if is_doubtful and known.are_paired(other.title, third.title):
        return [other, third]
    if is_doubtful:
        raise _ask_for_ends(rest)
    return [one, other]


def _may_be_clock(column: Column) -> bool:
    """Times may also count from the first line, as ids do."""
    x = column.sequence
    runs = len(x) > _LONG_RUN and (x[1:] >= x[:-1]).all() and x[-1] > _SECONDS_A_DAY + x[0]
    is_id = len(x) > _LONG_RUN and column.counts_rows
    return is_id or column.may_be_times() or bool(runs and column.is_bare)


def value_of_list(columns: list[Column], ends: list[Column], is_needed: bool) -> list[Column]:
    """The one column of values, or none."""
    others = [c for c in without_index(columns) if c not in ends and (c.place or not c.counts_rows)]
    numeric = [c for c in others if c.kind == "numbers" or c.is_titled(known.WEIGHT)]
    numeric = numeric or [c for c in others if is_needed and c.place > ends[1].place][:1]
    titles = [column.title for column in columns]
    likely = [columns[j] for j in known.likely_weights(titles, [c.place for c in numeric])]
    sure = [c for c in likely if c.is_titled(known.AMOUNT) or not _may_be_clock(c)]
    if len(sure) == 1:
        return sure
    # A column headed 'time' may also hold durations.
    timed = [c for c in numeric if c.is_titled(known.TIME) and not c.is_titled(known.LABEL)]
    doubtful = sure or likely or [c for c in timed if not c.may_be_times()] or numeric * is_needed
    if not doubtful:
        return []
    flag = f"--columns {ends[0].place + 1},{ends[1].place + 1}"
    choices = [f"{flag},{column.place + 1} for {column}" for column in doubtful[:3]]
    choices += [f"{flag} for none"] * (not is_needed) + ["--format dense for a grid"] * bool(sure)
    cause = "several columns may hold the values" if sure else f"{doubtful[0]} may hold times"
    raise Unclear(cause if sure else f"{cause} or ids, rather than values", *choices)
