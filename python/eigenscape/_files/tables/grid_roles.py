"""Which columns of a grid hold its labels, and which its numbers."""

from itertools import groupby

from ..reading import Reading, Unclear
from . import titles as known
from .columns import Column

_RISING_ROWS = 8
"""So many numbers rise by chance once in 40,000 columns."""


def labels_a_square(columns: list[Column]) -> bool:
    """Whether the first column holds the titles of the others."""
    first, titles = columns[0], {column.title for column in columns[1:]}
    return len(first.body) == len(titles) == len(columns) - 1 and titles == set(first.words[0])


def _is_label(column: Column, is_located: bool, has_codes: bool, reading: Reading) -> bool:
    if column.kind != "numbers":
        # Samples may be grouped by a flag, but a matrix would lose a column.
        flags = ("true", "false") if reading.format != "samples" else ()
        return column.kind == "text" and any(w.lower() not in flags for w in column.words[0])
    if column.is_index or (is_located and column.is_titled(known.LOCUS, known.CHROMOSOME)):
        return True
    if column.is_titled(known.TIME):
        return column.is_titled(known.LABEL) or column.may_be_times(years_too=False)
    if column.title.lower() == "id":
        return not (has_codes and column.place)
    if column.has_fractions:
        return False
    is_corner = column.place == 0 and column.is_titled(known.CORNER) and column.is_distinct
    return is_corner or column.is_titled(known.LABEL)


def _choice(flag: str, columns: list[Column]) -> str:
    """As ranges, which no title that is a number can be taken for."""
    runs = groupby(enumerate(columns), lambda pair: pair[1].place - pair[0])
    places = [[column.place + 1 for _, column in run] for _, run in runs]
    spans = ",".join(f"{run[0]}-{run[-1]}" for run in places)
    return f"{flag} {spans if len(places) < 10 else 'with all that you want'}"


def _doubtful(values: list[Column], first: Column) -> list[Column]:
    """Row numbers, codes, times and positions that no title gives away."""
    rows, doubtful = len(first.body), []
    if values[0] is first and values[1:] and first.is_bare and first.is_distinct:
        is_pattern = values[1].is_bare and values[1].rises and not first.title
        is_numbering = first.rises or first.sequence.max() < first.sequence.min() + rows
        least = 3 if first.counts_rows else _RISING_ROWS
        doubtful += [first] if is_numbering and not is_pattern and rows >= least else []
    if not first.title and all(row[0].startswith("chr") for row in first.body.sample):
        doubtful += [column for column in values[:2] if column.is_bare]
    codes = [column for column in values[:50] if column.is_code]
    doubtful += codes if len(codes) < min(3, len(values)) else []
    times = [c for c in values[:50] if c.may_be_times(years_too=False) and (c.is_bare or c.rises)]
    doubtful += times if len(times) < min(3, len(values)) and rows > 3 else []
    lengths = (c for c in values if first.is_titled(known.GENE) and c.is_titled(known.LOCUS))
    return [*doubtful, *lengths]


def grid_roles(columns: list[Column], reading: Reading) -> tuple[list[Column], list[Column]]:
    titles, first, rows = [column.title for column in columns], columns[0], len(columns[0].body)
    if labels_a_square(columns) and reading.format != "samples" and not reading.columns:
        return columns[:1], columns[1:]
    is_whole = len(columns) == rows and first.kind == "numbers" and not first.is_index
    if reading.is_square and is_whole and not reading.columns:
        return [], columns
    is_located = bool(known.places_of(known.CHROMOSOME, titles))
    has_codes = 2 * sum(len(title) == 2 and title.isupper() for title in titles) > len(titles)
    labels = {column for column in columns if _is_label(column, is_located, has_codes, reading)}
    if reading.columns:
        values = [columns[j] for j in known.find_columns(reading.columns, titles, len(columns))]
        labels = (labels | {first} if first.is_bare and first.is_distinct else labels) - set(values)
        return [column for column in columns if column in labels], values

    # An empty column is a hole in a matrix, and has its place in a grid of ratings.
    keeps_all = reading.purpose == "ratings" and not any(titles)
    keeps_titled = reading.format != "samples"
    values = [c for c in columns if c.kind != "empty" or keeps_all or (keeps_titled and c.title)]
    values = [column for column in values if column not in labels]
    if not values:
        raise ValueError(
            f"it has no column of numbers ({first.body.dialect}). Check that it is the right file."
        )
    if (
        reading.is_square
        and not labels
        and first.rises
        and len(values) in (2, rows + 1)
        and rows > 2
    ):
        return values[:1], values[1:]
    is_square = len(values) == rows and first.body.row(0)[1:2] == first.body.row(1 % rows)[:1]
    if not is_square and (doubtful := _doubtful(values, first)):
        flag = (
            "--format dense --columns"
            if reading.purpose in ("any", "ratings") and not reading.format
            else "--columns"
        )
        kept = [column for column in values if column not in doubtful]
        others = ["--format edges for a graph"] * (len(values) < 4 and reading.purpose != "ratings")
        if reading.purpose == "ratings" and len(kept) == 3:
            others = [f"{_choice('--columns', kept)} for two ids and a value"]
        raise Unclear(
            f"{doubtful[0]} may hold data, or else ids, times or positions",
            *[f"{_choice(flag, kept)} to leave it out"] * bool(kept),
            f"{_choice(flag, values)} to use it",
            *others * (not reading.format),
        )
    return [column for column in columns if column in labels], values
