"""The numbers in a table's columns, under one decimal mark."""

from collections.abc import Sequence

import numpy as np

from ..._types import Array
from ..reading import Decimal, Reading, Unclear
from .columns import Column
from .spelling import is_missing, is_plain, value_of

_CURRENCIES = "$€£¥₹"


def _doubt_points(columns: Sequence[Column]) -> None:
    """Semicolons come with the decimal comma, where '1.250' is a whole number."""
    body = columns[0].body
    if "semicolons" in body.dialect:
        rows = [body.row(0), *body.sample]
        cells = [(c, row[c.place]) for row in rows for c in columns if c.place < len(row)]
        cells = [(column, cell) for column, cell in cells if "." in cell]
        if cells and all(value_of(cell, "comma") is not None for _, cell in cells):
            raise _ask_for_mark(*cells[0])


def _ask_for_mark(column: Column, word: str) -> Unclear:
    mark = "point" if "." in word else "comma"
    cause = f"{column.where(word)} may have a decimal {mark} or a thousands separator"
    return Unclear(cause, "--decimal point", "--decimal comma")


def _decimal_of(columns: Sequence[Column]) -> Decimal:
    """'1,250' and '1.250' may be either, so other cells must settle the mark."""
    is_odd = any("," in word or word.count(".") > 1 for c in columns for word in c.spelled)
    if columns[0].decimal == "point" and not is_odd:
        _doubt_points(columns)
        return "point"
    shown_by: dict[Decimal, str] = {}
    doubts = []
    for column in columns:
        either, sure = None, []
        for word in column.words[0] if column.plain is None else ():
            if "." in word or "," in word:
                point, comma = value_of(word, "point"), value_of(word, "comma")
                if (point is None) != (comma is None):
                    sure.append(word)
                    mark: Decimal = "comma" if point is None else "point"
                    shown_by[mark] = shown_by.get(mark) or column.where(word)
                elif point != comma and not either:
                    either = word
        if column.plain is not None and column.has_fractions:
            shown_by.setdefault(column.decimal, str(column))
        # Among ungrouped decimals, the other mark may be a slip of the hand.
        may_slip = sure and not any(word.count(".") + word.count(",") > 1 for word in sure)
        doubts += [(column, either, may_slip)] if either else []
    if len(shown_by) == 2:
        raise ValueError(
            f"{shown_by['comma']} has a decimal comma, but {shown_by['point']} has a decimal "
            "point. Write all numbers alike."
        )
    decimal = next(iter(shown_by), None)
    for column, word, may_slip in doubts:
        if not decimal or (may_slip and ("," if decimal == "point" else ".") in word):
            raise _ask_for_mark(column, word)
    return decimal or "point"


def _spelled_values(column: Column, decimal: Decimal, reading: Reading, hint: str) -> Array:
    words, places = column.words
    values = np.full(len(words), np.nan, complex)
    for at, word in enumerate(words):
        if decimal == "point" and is_plain(word):
            values[at] = float(word)
        elif (value := value_of(word, decimal)) is not None:
            values[at] = value / 100 if reading.percent == "fraction" and "%" in word else value
        elif word.startswith("(") and word.endswith(")"):
            raise ValueError(
                f"{column.where(word)} is in brackets. If it is negative, give it a minus sign."
            )
        elif not is_missing(word):
            raise ValueError(
                f"{column.where(word)} is not a number. Write a plain number there{hint}."
            )
    signs = {sign: word for word in column.spelled for sign in _CURRENCIES + "%" if sign in word}
    if len(signs) > 1:
        raise ValueError(f"{column} mixes {' and '.join(signs)}. Convert it to one unit.")
    if "%" in signs and reading.percent is None:
        raise Unclear(
            f"{column.where(signs['%'])} is not a number until its scale is known",
            "--percent fraction to read 50% as 0.5",
            "--percent points to read it as 50",
        )
    return (values if values.imag.any() else values.real)[places]


def values_in(columns: Sequence[Column], reading: Reading, may_lack: bool = False) -> Array:
    """With `may_lack`, a missing cell becomes NaN."""
    decimal = reading.decimal or _decimal_of(columns)
    hint = ", or choose the columns with --columns" * (reading.has_flags and not reading.columns)
    values = np.column_stack(
        [
            _spelled_values(c, decimal, reading, hint) if c.plain is None else c.plain
            for c in columns
        ]
    )
    is_bad = np.isinf(values) if may_lack else ~np.isfinite(values)
    if is_bad.any():
        row, at = divmod(int(is_bad.argmax()), len(columns))
        where = columns[at].where(row)
        is_nan = where.lower().endswith("'nan'") or np.isinf(values[row, at])
        fault = "NaN or infinite" if is_nan else "not a number"
        raise ValueError(f"{where} is {fault}. Write a plain number there{hint}.")
    return values
