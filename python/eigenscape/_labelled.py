"""Data with names: files, pandas frames and networkx graphs. Neither library is imported here."""

import sys
from collections.abc import Hashable, Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from . import _core
from ._files.matrix_file import MatrixFile, counted, listed
from ._files.tables.titles import ROW_NUMBER, endpoints, likely_weights
from ._types import MatrixLike, Names


class Labelled(NamedTuple):
    matrix: MatrixLike
    rows: Names | None = None
    columns: Names | None = None
    annotations: tuple[tuple[Hashable, Names], ...] = ()
    notices: tuple[str, ...] = ()


def is_a(data: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], kind))


def _numbers(frame: Any) -> MatrixLike:
    is_single = all(str(dtype).lower().endswith("float32") for dtype in frame.dtypes)
    if all(
        is_a(dtype, "pandas", "SparseDtype") and dtype.fill_value == 0 for dtype in frame.dtypes
    ):
        return sp.csr_array(frame.sparse.to_coo())
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise ValueError("the frame has complex numbers. Pass real ones.")
    return frame.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)


def _from_frame(frame: Any) -> Labelled:
    frame = frame.infer_objects()
    is_numeric = np.array([dtype.kind in "biufc" for dtype in frame.dtypes], bool)
    if not is_numeric.any():
        raise ValueError("the frame has no column of numbers. Convert some with pandas.to_numeric.")
    numbers = frame if is_numeric.all() else frame.loc[:, is_numeric]
    text = tuple((name, tuple(cells)) for name, cells in frame.loc[:, ~is_numeric].items())
    notices = (f"kept {listed([name for name, _ in text])} as labels",) if text else ()
    return Labelled(_numbers(numbers), tuple(frame.index), tuple(numbers.columns), text, notices)


def _complete_rows(data: Labelled) -> Labelled:
    X = data.matrix
    if sp.issparse(X) or X.dtype.kind != "f" or not np.isnan(X.min(initial=0)):
        return data
    remedy = "Leave those that have NaN out of the file."
    _core.require_memory(1.25 * X.nbytes, "leaving out the incomplete rows", remedy)
    holes = np.isnan(X)
    kept = ~holes.any(axis=1)
    names = data.rows or tuple(map(str, range(len(X))))
    if kept.sum() < 2:
        worst = int(holes.sum(axis=0).argmax())
        raise ValueError(
            f"{kept.sum()} of {counted(len(X), 'sample')} are complete; the feature "
            f"{listed([data.columns[worst] if data.columns else worst])} lacks the most. "
            "Leave it out, or fill it in."
        )

    def of_kept(cells: Iterable[Hashable]) -> Names:
        return tuple(compress(cells, kept))

    lost = list(compress(names, ~kept))
    notice = f"left out {counted(len(lost), 'incomplete row')}: {listed(lost)}"
    notice += "" if data.rows else " (counted from 0)"
    annotations = tuple((name, of_kept(cells)) for name, cells in data.annotations)
    return Labelled(X[kept], of_kept(names), data.columns, annotations, (*data.notices, notice))


def as_samples(X: Any) -> Labelled:
    """Rows that have names can be left out without confusion, and so may be incomplete."""
    if is_a(X, "pandas", "DataFrame"):
        return _complete_rows(_from_frame(X))
    if isinstance(X, MatrixFile):
        return _complete_rows(from_file(X))
    return Labelled(X)


def from_file(X: MatrixFile) -> Labelled:
    return Labelled(X.matrix, X.row_labels, X.column_labels, tuple(X.annotations.items()))


def _from_edges(frame: Any) -> Labelled:
    titles = list(map(str, frame.columns))
    is_numeric = [dtype.kind in "biuf" for dtype in frame.dtypes]
    has_index = len(titles) > 2 and ROW_NUMBER.fullmatch(titles[0])
    columns = endpoints(titles) or ([1, 2] if has_index else [0, 1])
    numeric = [j for j in range(len(titles)) if is_numeric[j] and j not in columns]
    weight = next(iter(likely_weights(titles, numeric)), None)
    if not (len(titles) in (2, 3) or endpoints(titles)) or frame.iloc[:, columns].isna().any(
        axis=None
    ):
        raise ValueError(
            "the frame is no graph. Pass a square one whose index and columns name the same nodes, "
            "or edges as two complete columns of nodes and perhaps a third of weights."
        )
    ends, nodes = sys.modules["pandas"].factorize(frame.iloc[:, columns].to_numpy(object).ravel())
    is_weighted = weight is not None
    weights = frame.iloc[:, weight].to_numpy(float) if is_weighted else np.ones(len(frame))
    edges = sp.csr_array((weights, (ends[::2], ends[1::2])), shape=(len(nodes),) * 2)
    notices = (f"took {listed([titles[weight or 0]])} as the weights",) if is_weighted else ()
    return Labelled(edges if is_weighted else edges.astype(bool), tuple(nodes), notices=notices)


def is_networkx(graph: Any) -> bool:
    return is_a(graph, "networkx", "Graph")


def as_graph(graph: Any) -> Labelled:
    """The core refuses negative weights too, but cannot name their nodes."""
    data = _with_names(graph)
    A, names = data.matrix, data.rows
    if names and A.shape[0] == A.shape[1] and A.dtype.kind in "if" and A.min() < 0:
        i, j = (int(ends[0]) for ends in (A < 0).nonzero())
        raise ValueError(
            f"the edge {listed([names[i], names[j]])} has the weight {A[i, j]:g}. "
            "Weights must not be negative: drop such edges."
        )
    return data


def _with_names(graph: Any) -> Labelled:
    if is_networkx(graph):
        if len(graph) == 0:
            raise ValueError("the graph has no nodes, and so no communities. Check the input.")
        weights = sys.modules["networkx"].to_scipy_sparse_array(graph, dtype=np.float64)
        return Labelled(weights, tuple(graph))
    if is_a(graph, "pandas", "DataFrame"):
        rows, place = list(map(str, graph.index)), {str(name): j for j, name in enumerate(graph)}
        if len(rows) == len(place) == graph.shape[1] and set(rows) == set(place):
            return Labelled(
                _numbers(graph.iloc[:, [place[name] for name in rows]]), tuple(graph.index)
            )
        if (
            len(rows) == graph.shape[1] > 3
            and rows == list(map(str, range(len(rows))))
            and not endpoints(list(place))
        ):
            return Labelled(_numbers(graph), tuple(graph.columns))
        return _from_edges(graph)
    if isinstance(graph, MatrixFile):
        return Labelled(graph.matrix, graph.row_labels)
    return Labelled(graph)
