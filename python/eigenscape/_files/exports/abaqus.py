"""Abaqus' matrix export: a node and a degree of freedom for row and column, and the value."""

import math
import re
from array import array

import numpy as np
import scipy.sparse as sp

from ..._types import Array
from ..matrix_file import MatrixFile, by, counted, listed
from ..reading import Reading
from ..room import require_room
from ..text import decoded
from .entries import completed, lists_both_triangles, opening

_AS_PRINTED = re.compile(r" *(-?\d+,\d+, +){2}-?\d\.\d{15}[eE][+-]\d+ *")
_KEYWORD = re.compile(r"^ *\*(MATRIX( INPUT)?|USER ELEMENT|CLOAD) *(,|$)", re.I | re.M)
_OTHER_EXPORTS = {
    "*USERELEMENT": "Abaqus' element and substructure matrices are not read",
    "*CLOAD": "it holds Abaqus' loads, not a matrix",
}
_EXPORT = "Export the assembled matrix with *MATRIX GENERATE and *MATRIX OUTPUT."
_FIXED = 1e36
"""What Abaqus puts on the diagonal for a boundary condition."""
_DOFS = 1000
"""Abaqus numbers a node's degrees of freedom far below this."""
_NODES = 10**10
"""Its node numbers have at most nine digits."""
_BYTES_PER_LINE = 250
"""A Python string, and the arrays that sort the unknowns and mirror the entries."""


def _cells(line: str) -> list[str]:
    return (line.rstrip(", \t").split(",") if "," in line else line.split()) or [""]


def _first_entry(start: str) -> str:
    return next((line for line in start.split("\n") if line.strip()[:1] not in "*#%"), "")


def is_coordinate_form(contents: bytes) -> bool:
    """Row, column and value, and no size line of a Matrix Market file that lost its banner."""
    cells = [cell.strip() for cell in _cells(_first_entry(opening(contents)))]
    if len(cells) != 3 or not (cells[0] + cells[1]).isdigit():
        return False
    return not cells[2].isdigit() or cells[:2] == ["1", "1"]


def _is_export(contents: bytes, suffix: str, reading: Reading) -> bool:
    start = opening(contents)
    first = _first_entry(start)
    if _KEYWORD.search(start) or (suffix == ".mtx" and len(_cells(first)) in (5, 6)):
        return True
    # Under another name five columns are a table, unless they have Abaqus' uneven spacing.
    return reading.format is None and bool(_AS_PRINTED.fullmatch(first))


def read_abaqus(contents: bytes, suffix: str, reading: Reading) -> MatrixFile | None:
    """None if it is another kind of file."""
    if not _is_export(contents, suffix, reading):
        return None
    count = max(contents.count(b"\n"), contents.count(b"\r"))
    require_room(3 * len(contents) + _BYTES_PER_LINE * count, f"a table of {count:,} lines")
    text, notices = decoded(contents, reading.encoding)
    places, values, options = _entries(text.split("\n"))
    unknowns, indices = np.unique(places, return_inverse=True)
    labels = tuple(f"{unknown // _DOFS}.{unknown % _DOFS}" for unknown in unknowns.tolist())
    A = sp.coo_array((values, (indices[::2], indices[1::2])), shape=(len(labels),) * 2)
    _check_entries(A, labels)
    is_symmetric = reading.symmetric
    if is_symmetric is None and options.get("TYPE") in ("SYMMETRIC", "UNSYMMETRIC"):
        is_symmetric = options["TYPE"] == "SYMMETRIC"
    if is_symmetric is None:
        is_symmetric = not lists_both_triangles(A)
    whole = completed(A, A.data, "Keep one triangle.") if is_symmetric else sp.csr_array(A)
    about = f"Abaqus matrix, {by(A.shape)}, {whole.nnz:,} entries"
    about += "; one triangle, mirrored" if whole.nnz > A.nnz else ""
    if fixed := int((whole.diagonal() >= _FIXED).sum()):
        notices += (f"kept {counted(fixed, 'fixed unknown')}, with 1e36 on the diagonal",)
    if unused := len(labels) - len(np.unique(whole.nonzero()[0])):
        notices += (f"kept {counted(unused, 'row')} of zeros",)
    return MatrixFile(whole, about, notices, labels, labels, _format="triplets")


def _entries(lines: list[str]) -> tuple[Array, Array, dict[str, str]]:
    """Each entry's two unknowns in turn, the values, and the keyword's parameters."""
    places, values = array("q"), array("d")
    options: dict[str, str] = {}
    scale, last_two, has_exponents = 1.0, ("", ""), True
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if not line.strip(", ") or line.startswith(("**", "# ", "% ")):
            continue
        if line.startswith("*"):
            options = _parameters(line, number, has_begun=bool(values or options))
            scale = _value(options.get("SCALEFACTOR", "1"), number)
            continue
        try:
            *cells, word = _cells(line)
            row, row_dof, col, col_dof = map(int, cells)
            if not (0 <= row_dof < _DOFS > col_dof >= 0 and abs(row) < _NODES > abs(col)):
                raise ValueError
        except ValueError:
            raise ValueError(
                f"line {number} is {line[:60]!r}, where Abaqus' format has a node, a degree of "
                "freedom, another of each, and a value. Fetch the file again if it is truncated, "
                "export it assembled if it lists elements, or name it .txt if it is a table."
            ) from None
        places.extend((row * _DOFS + row_dof, col * _DOFS + col_dof))
        values.append(_value(word, number, scale))
        last_two = last_two[1], word
        has_exponents = len(values) == 1 or (has_exponents and "e" in last_two[0].lower())
    if not values:
        raise ValueError(f"it lists no entries. {_EXPORT}")
    before, last = (word.strip().lstrip("+-") for word in last_two)
    if lines[-1] == lines[-1].rstrip() != "" and has_exponents and len(last) < len(before):
        raise ValueError(
            "its last number is shorter than the one before, and has no line end, so it may be "
            "truncated. Fetch the file again, or end the line."
        )
    return np.frombuffer(places, np.int64), np.frombuffer(values), options


def _value(word: str, number: int, scale: float = 1.0) -> float:
    try:
        if math.isfinite(value := scale * float(word.replace("D", "E").replace("d", "e"))):
            return value
    except ValueError:
        pass
    raise ValueError(f"line {number}: {word.strip()[:30]!r} is no finite number. Correct it.")


def _parameters(line: str, number: int, has_begun: bool) -> dict[str, str]:
    keyword, *parameters = "".join(line.upper().split()).split(",")
    if keyword in _OTHER_EXPORTS:
        raise ValueError(f"{_OTHER_EXPORTS[keyword]}. {_EXPORT}")
    if keyword not in ("*MATRIX", "*MATRIXINPUT") or has_begun:
        raise ValueError(
            f"line {number} starts {line[:40]!r}. Keep one matrix in each file, and nothing else."
        )
    options = dict(parameter.partition("=")[::2] for parameter in (keyword, *parameters))
    if unknown := set(options) - {keyword, "", "NAME", "TYPE", "MATRIX", "SCALEFACTOR"}:
        raise ValueError(
            f"line {number}: the parameter {min(unknown)[:30]!r} is not read. {_EXPORT}"
        )
    return options


def _check_entries(A: sp.coo_array, labels: tuple[str, ...]) -> None:
    n = len(labels)
    places = np.sort(A.row.astype(np.int64) * n + A.col)
    if len(repeats := places[1:][places[1:] == places[:-1]]):
        row, col = divmod(int(repeats[0]), n)
        raise ValueError(
            f"it lists row {labels[row]}, column {labels[col]} twice, which Abaqus' export never "
            "does. Keep one assembled matrix in each file, or name it .txt if it is a table."
        )
    # Abaqus writes even a zero there, and the last one is lost first.
    if len(lacking := np.setdiff1d(np.arange(n), A.row[A.row == A.col])):
        raise ValueError(
            f"it lists no diagonal entry for {listed([labels[i] for i in lacking])}, so it may be "
            "truncated. Fetch the file again, or list those entries as zeros."
        )
