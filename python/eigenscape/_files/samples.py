"""A text table of samples: columns of numbers, columns of labels, and missing cells."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._types import Array
from .dense_table import may_be_entries, without_totals
from .matrix_file import MatrixFile, counted, listed
from .table import ASK_HEADER, Table, counts_columns, is_missing, is_number

_NO_FEATURE = re.compile(
    r"|unnamed: 0|index|year|date|(?:.*[ _.-])?id|"
    r"(?-i:.*[a-z]I[dD])|(?:sample|row|cell|subject|patient)id|gene|no\.?",
    re.I,
)


def _split_off_header(table: Table, header: bool | None) -> tuple[Table, list[str]]:
    """The body, with all rows equally wide, and a name for each column or none at all."""
    head = table.head()

    def is_data(index: int) -> bool:
        row = head[index]
        follows_names = index > 0 and len(head[index - 1]) >= max(table.width, len(row), 2)
        if follows_names and any(map(is_missing, row)):
            return True
        if len(row) < table.width:
            return all(is_number(cell) or is_missing(cell) for cell in row)
        return row[0] != "" and any(map(is_number, row[1:] or row))

    first = next(filter(is_data, range(len(head))), 0)
    if header is None:
        first += counts_columns(head[first]) and table.separator is not None and table.width > 1
    else:
        titles = next((i for i, row in enumerate(head) if len(row) >= table.width), first)
        first = min(titles, first) + header
    names = table.row(first - 1) if first > 0 and header is not False else []
    lines = range(first, len(table))
    width = max((table.count_cells(index) for index in lines), default=table.width)
    if len(names) < width - 1 or (len(names) == 1 and width == 2 and header is None):
        names = []
    if header is None and names[1:] and may_be_entries(names[1:]):
        raise ValueError(
            f"line {table.line_numbers[first - 1]} may be a header, or a row whose first cell is "
            f"missing. {ASK_HEADER}"
        )
    # The last rows may all end in missing cells; a rare longer row is rather a fault.
    usual = table.count_cells(-1, trimmed=False) if table.separator else table.width
    width = max(len(names), min(width, max(usual, table.width)))
    body = replace(table, width=width).below(first, bool(names), filled=0).padded()
    return body, [""] * (width - len(names)) + names if names else []


def find_columns(wanted: Sequence[str], names: Sequence[str], count: int) -> list[int]:
    """Each is a name, a number from 1, or a range of numbers such as 3-6."""
    places = {name.casefold(): j for j, name in enumerate(names)}
    places |= {name: j for j, name in reversed(list(enumerate(names)))}
    found: list[int] = []
    for word in wanted:
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word)
        if word in places or word.casefold() in places:
            found.append(places[word if word in places else word.casefold()])
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
            found += range(int(span[1]) - 1, int(span[2] or span[1]))
        else:
            choices = f"{listed(names, 12)}, or " if names else ""
            raise ValueError(f"it has no column {word!r}. Choose from {choices}1 to {count:,}.")
    return list(dict.fromkeys(found))


def _kinds(body: Table) -> list[str]:
    """Whether each column is mostly numbers, mostly text, or empty."""
    step = max(1, len(body) // 50)
    rows = [body.row(index) for index in range(0, len(body), step)]
    unseen = [j for j in range(body.width) if all(is_missing(row[j]) for row in rows)]
    whole = body.words_by_column(unseen)
    kinds = []
    for j in range(body.width):
        cells = [cell for cell in whole.get(j) or (row[j] for row in rows) if not is_missing(cell)]
        numbers = sum(map(is_number, cells))
        kinds.append("empty" if not cells else "numbers" if 2 * numbers > len(cells) else "text")
    return kinds


def _doubt_first_row(body: Table, kinds: list[str]) -> None:
    """Years, wavelengths or running numbers head many tables."""
    cells = [cell for cell, kind in zip(body.row(0), kinds, strict=True) if kind == "numbers"]
    whole = [int(cell) for cell in cells if re.fullmatch(r"\d{1,9}", cell)]
    steps = set(np.diff(whole))
    rises = len(whole) == len(cells) and len(steps) == 1 and min(steps) > 0
    is_series = rises and (len(whole) > 2 or 1800 < whole[0] < 2100) and kinds[0] == "text"
    if is_series or not all(is_number(cell) or is_missing(cell) for cell in cells):
        raise ValueError(f"line {body.line_numbers[0]} may be a header or a sample. {ASK_HEADER}")


def read_samples(
    table: Table, header: bool | None, columns: Sequence[str] | None = None
) -> MatrixFile:
    """A missing cell becomes NaN."""
    body, names = _split_off_header(table, header)
    titles = [name or f"column {j + 1}" for j, name in enumerate(names or [""] * body.width)]
    kinds = _kinds(body)
    if header is None and not names:
        _doubt_first_row(body, kinds)
    for j, name in enumerate(names):
        if kinds[j] == "numbers" and _NO_FEATURE.fullmatch(name) and (name or j == 0):
            kinds[j] = "text"
    if columns is None:
        used = [j for j, kind in enumerate(kinds) if kind == "numbers"]
    else:
        used = find_columns(columns, names, body.width)
    if not used:
        raise ValueError(
            f"it has no column of numbers ({body.dialect}). Check that it is the right file."
        )
    matrix: Array = body.numbers(used, may_lack=True)
    if np.iscomplexobj(matrix):
        raise ValueError("it has complex numbers. Use svd for those.")
    unused = sorted(set(range(body.width)) - set(used))
    text = [j for j in unused if kinds[j] == "text"]
    words = body.words_by_column(text)
    notices = body.notices
    if text:
        notices += (f"kept {listed([titles[j] for j in text])} as labels",)
    if empty := [titles[j] for j in unused if kinds[j] == "empty"]:
        notices += (f"left out {listed(empty)}, with no values",)
    features = tuple(titles[j] for j in used)
    matrix, totals = without_totals(
        matrix, words[text[0]] if text else None, features if columns is None else None
    )
    words = {j: cells[: len(matrix)] for j, cells in words.items()}
    features, notices = features[: matrix.shape[1]], notices + totals
    is_named = bool(text) and len(set(words[text[0]])) == len(matrix)
    rows = words.pop(text[0]) if is_named else None
    first = {title: j for j, title in reversed(list(enumerate(titles)))}
    annotations = {
        titles[j] if first[titles[j]] == j else f"{titles[j]} ({j + 1})": cells
        for j, cells in words.items()
    }
    description = f"table, {counted(len(matrix), 'row')} of {counted(len(features), 'number')}"
    return MatrixFile(matrix, description, notices, rows, features, annotations)
