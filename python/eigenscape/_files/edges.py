"""Text tables with one entry on each row: edge lists and triplets."""

import re
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._types import Array
from .matrix_file import MatrixFile, counted
from .table import Table, is_number

_SUFFIX = r"[ _.-]?(?:node)?[ _.-]?(?:id|name)?"
_NODE = r"(?:node|vertex|id)[ _.-]?"
_SOURCE = re.compile(rf"(?:source|src|from|row){_SUFFIX}|{_NODE}(?:1|a|from)", re.I)
_TARGET = re.compile(
    rf"(?:target|tgt|dst|dest|destination|to|col|column){_SUFFIX}|{_NODE}(?:2|b|to)", re.I
)
_WEIGHT = re.compile("weights?|values?", re.I)
_ASK_HEADER = "Say which, with --header or --no-header (in Python, header=)."


class _Columns(NamedTuple):
    body: Table
    ends: list[int]
    weight: int | None


def _find(pattern: re.Pattern[str], row: list[str]) -> int | None:
    return next((j for j, cell in enumerate(row) if pattern.fullmatch(cell)), None)


def names_endpoints(row: list[str]) -> bool:
    """Whether this is a header such as 'source,target'."""
    has_both = _find(_SOURCE, row) is not None and _find(_TARGET, row) is not None
    is_node_list = sum(bool(re.match(_NODE, cell, re.I)) for cell in row) > 2
    return has_both and not is_node_list and not any(map(is_number, row))


def _first_data_row(table: Table) -> int:
    head = table.head()
    for index, row in enumerate(head):
        if len(row) == table.width and names_endpoints(row):
            return index + 1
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


def _columns(table: Table, header: bool | None) -> _Columns:
    if table.width < 2:
        raise ValueError("it has one column. Each row needs two names, and may have a weight.")
    first = _first_data_row(table) if header is None else table.title_rows() + header
    names = table.row(first - 1) if first > 0 and header is not False else []
    body = table.below(first, len(names) == table.width)
    source, target = _find(_SOURCE, names), _find(_TARGET, names)
    if len(names) != table.width or source is None or target is None:
        source, target = 0, 1
    weight = _find(_WEIGHT, names) if len(names) == table.width else None
    others = [j for j in range(table.width) if j not in (source, target)]
    if weight not in others:
        # A column without a name, before the two ends, only numbers the rows.
        weight = next((j for j in others if j > min(source, target) or names[j]), None)
        if len(names) == table.width and weight is not None and not is_number(body.row(-1)[weight]):
            weight = None
    return _Columns(body, [source, target], weight)


def _nodes(body: Table, ends: list[int]) -> tuple[Array, tuple[str, ...]]:
    """Each row's two node numbers, and the nodes' names in order."""
    integers = body.integers(ends)
    if integers is not None and not re.search(r"(?<![\d.+-])0\d", "\n".join(body.lines)):
        distinct, numbered = np.unique(integers, return_inverse=True)
        return numbered.reshape(-1, 2), tuple(map(str, distinct.tolist()))
    words = body.words(ends)
    if "" in words:
        at = words.index("")
        raise body.fault(at // 2, ends[at % 2], "is no node name. Fill it in.")
    spelled = set(words)
    whole = {word: _whole_number(word) for word in spelled}
    is_numbered = None not in whole.values()
    name = {word: str(whole[word]) if is_numbered else word for word in spelled}
    names = sorted(set(name.values()), key=int if is_numbered else None)
    place = {label: i for i, label in enumerate(names)}
    return np.array([place[name[word]] for word in words]).reshape(-1, 2), tuple(names)


def _whole_number(word: str) -> int | None:
    """The value of '3', '3.0' or '3.000e+00'. Codes such as '007' and '1e5' stay names."""
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,99})(?:[.,]0+)?", word):
        return int(re.split("[.,]", word)[0])
    is_scientific = re.fullmatch(r"-?\d\.\d+e\+\d\d", word)
    return int(float(word)) if is_scientific and float(word).is_integer() else None


def _doubt_first_row(body: Table, pairs: Array, names: tuple[str, ...]) -> tuple[str, ...]:
    """Two names that never recur may be a header rather than an edge."""
    one, other = (names[node] for node in pairs[0])
    if is_number(one) or len(pairs) < 3 or np.isin(pairs[1:], pairs[0]).any():
        return ()
    line = f"line {body.line_numbers[0]} ({one[:30]!r}, {other[:30]!r})"
    if one[:-1] == other[:-1] and (one[-1] + other[-1]).lower() in ("12", "ab", "uv", "ij", "xy"):
        raise ValueError(f"{line} may be a header or an edge. {_ASK_HEADER}")
    return (f"{line} is taken as an edge; pass --header if it names the columns",)


def read_edges(table: Table, header: bool | None) -> MatrixFile:
    body, ends, weight = _columns(table, header)
    pairs, names = _nodes(body, ends)
    notices = body.notices
    has_header = any(notice.endswith("header") for notice in notices)
    if header is None and weight is None and not has_header:
        notices += _doubt_first_row(body, pairs, names)
    weights = np.ones(len(pairs)) if weight is None else body.numbers([weight])[:, 0]
    if np.iscomplexobj(weights):
        raise ValueError("the weights are complex. Read it with --format triplets.")

    is_edge = pairs[:, 0] != pairs[:, 1]
    pairs = np.sort(pairs[is_edge], axis=1).astype(np.int32)
    upper = sp.csr_array((weights[is_edge], tuple(pairs.T)), shape=(len(names), len(names)))
    if weight is None:
        upper.data[:] = 1
    if loops := len(is_edge) - len(pairs):
        notices += (f"dropped {counted(loops, 'self-loop')}",)
    if repeats := len(pairs) - upper.nnz:
        fate = "counted once" if weight is None else "added up"
        notices += (f"{counted(repeats, 'repeated edge')} {fate}",)
    weighting = "unweighted" if weight is None else f"weights in column {weight + 1}"
    description = (
        f"undirected edge list, {counted(len(names), 'node')}, {counted(upper.nnz, 'edge')}, "
        f"{weighting}"
    )
    return MatrixFile(sp.csr_array(upper + upper.T), description, notices, names, names)


def read_triplets(table: Table, header: bool | None) -> MatrixFile:
    body, ends, weight = _columns(table, header)
    if weight is None:
        raise ValueError("triplets need three columns: row, column and value.")
    pairs, names = _nodes(body, ends)
    numbers = [_whole_number(name) for name in names]
    indices = [number for number in numbers if number is not None and number >= 0]
    if len(indices) == len(names):
        base = min(indices[0], 1)
        size, labels, naming = indices[-1] + 1 - base, None, f"indices from {base}"
        _core.require_memory(256.0 * size, f"a matrix of size {size}", "Check the largest index.")
        pairs = np.array(indices)[pairs] - base
    else:
        size, labels, naming = len(names), names, "named rows and columns"
    matrix = sp.csr_array((body.numbers([weight])[:, 0], tuple(pairs.T)), shape=(size, size))
    notices = body.notices
    if repeats := len(pairs) - matrix.nnz:
        notices += (f"{counted(repeats, 'repeated position')} added up",)
    description = f"triplets, {size:,} x {size:,}, {matrix.nnz:,} entries, {naming}"
    return MatrixFile(matrix, description, notices, labels, labels)
