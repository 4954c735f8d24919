"""Which columns of an edge list hold the two ends and the weight."""

import re
from dataclasses import replace
from typing import NamedTuple

from .table import Table, counts_columns, is_number

_SUFFIX = r"[ _.-]?(?:node)?[ _.-]?(?:id|name)?"
_NODE = r"(?:node|vertex|id)[ _.-]?"
_SOURCE = re.compile(rf"(?:source|src|from|row){_SUFFIX}|{_NODE}(?:1|a|from)", re.I)
_TARGET = re.compile(
    rf"(?:target|tgt|dst|dest|destination|to|col|column){_SUFFIX}|{_NODE}(?:2|b|to)", re.I
)
_WEIGHT = re.compile("weights?|values?", re.I)
ROW_NUMBER = re.compile(r"|unnamed: 0|index", re.I)
_NO_WEIGHT = re.compile(
    r"(?:edge[ _.-]?)?(?:id|key|index|label|type)|year|date|time(?:stamp)?", re.I
)


class Columns(NamedTuple):
    body: Table
    ends: list[int]
    weight: int | None
    titles: list[str]
    """One for each column, or none."""


def _find(pattern: re.Pattern[str], row: list[str]) -> int | None:
    return next((j for j, cell in enumerate(row) if pattern.fullmatch(cell)), None)


def names_endpoints(row: list[str]) -> bool:
    """Whether this is a header such as 'source,target'."""
    has_both = _find(_SOURCE, row) is not None and _find(_TARGET, row) is not None
    is_node_list = sum(bool(re.match(_NODE, cell, re.I)) for cell in row) > 2
    return has_both and not is_node_list and not any(map(is_number, row))


def names_positions(row: list[str]) -> bool:
    """Whether this is a header such as 'row,col,value'."""
    starts = {cell[:3].lower() for cell in row if cell}
    return names_endpoints(row) and {"row", "col"} < starts


def first_data_row(table: Table) -> int:
    head = table.head()
    for index, row in enumerate(head):
        if len(row) == table.width and names_endpoints(row):
            return index + 1
    if len(head[0]) == table.width and len(table) > 1:
        heads_row_numbers = table.width > 2 and head[0][0] == ""
        if heads_row_numbers or (counts_columns(head[0]) and not is_number(head[1][0])):
            return 1
    # A column that ends in numbers is headed by whatever is no number.
    last_rows = [table.row(-1 - index) for index in range(len(head) // 2 + 1)[: len(table)]]
    numeric = [
        j for j in range(table.width) if all(is_number(row[j]) for row in last_rows if j < len(row))
    ]
    for index, row in enumerate(head):
        fits = len(row) == table.width and (not numeric or any(is_number(row[j]) for j in numeric))
        if fits or all(map(is_number, row)):
            return index
    return 0


def titles_above(table: Table, first: int) -> list[str]:
    """The header above row `first`. R's write.table leaves out the title of its row numbers."""
    row = table.row(first - 1)
    if len(row) == table.width:
        return row
    if len(row) != table.width - 1 or len(row) < 2 or first >= len(table):
        return []
    if table.lines[first - 1].startswith('"') and table.lines[first].startswith('"'):
        starts = [cells[0] for cells in table.head()[first:]]
        if all(map(str.isdecimal, starts)) and len(set(starts)) == len(starts):
            return ["", *row]
    if names_endpoints(row):
        raise ValueError(
            f"the header on line {table.line_numbers[first - 1]} names {len(row)} of "
            f"{table.width} columns. Name the other too: 'index' for row numbers, or 'weight'."
        )
    return []


def _ends(titles: list[str]) -> list[int]:
    source, target = _find(_SOURCE, titles), _find(_TARGET, titles)
    if source is not None and target is not None:
        return [source, target]
    return [1, 2] if len(titles) > 2 and ROW_NUMBER.fullmatch(titles[0]) else [0, 1]


def find_columns(table: Table, header: bool | None) -> Columns:
    if table.width < 2:
        raise ValueError("it has one column. Each row needs two names, and may have a weight.")
    first = first_data_row(table) if header is None else table.title_rows() + header
    titles = titles_above(table, first) if first > 0 and header is not False else []
    body = table.below(first, bool(titles))
    if not titles:
        return Columns(body, [0, 1], 2 if table.width > 2 else None, titles)

    is_numeric = list(map(is_number, body.row(-1)))
    ends, weight, unused = columns_by_name(titles, is_numeric)
    if ignored := [repr(titles[j][:30]) for j in unused]:
        notice = f"ignored {', '.join(ignored[:5])}; to use a column, head it 'weight'"
        body = replace(body, notices=(*body.notices, notice))
    return Columns(body, ends, weight, titles)


def columns_by_name(
    titles: list[str], is_numeric: list[bool]
) -> tuple[list[int], int | None, list[int]]:
    """The two ends, the weight, and the other columns of numbers."""
    ends = _ends(titles)
    others = [j for j in range(len(titles)) if j not in ends]
    others = [j for j in others if j > 0 or not ROW_NUMBER.fullmatch(titles[j])]
    numeric = [j for j in others if is_numeric[j]]
    named = [j for j in others if _WEIGHT.fullmatch(titles[j])]
    weight = next(iter(named + [j for j in numeric if not _NO_WEIGHT.fullmatch(titles[j])]), None)
    return ends, weight, [j for j in numeric if j != weight]
