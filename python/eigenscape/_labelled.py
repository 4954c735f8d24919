"""Data with names: files, pandas frames, AnnData and networkx graphs."""

import sys
from collections.abc import Hashable, Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from . import _core
from ._arrays import as_array
from ._files.matrix_file import MatrixFile, counted, listed
from ._files.tables.titles import ROW_NUMBER, endpoints, likely_weights
from ._objects import is_a, is_anndata, is_frame, names_of, plain, with_inferred_types
from ._types import Array, MatrixLike, Names


class Labelled(NamedTuple):
    matrix: MatrixLike
    rows: Names | None = None
    columns: Names | None = None
    annotations: tuple[tuple[Hashable, Names], ...] = ()
    notices: tuple[str, ...] = ()


def _numbers(frame: Any) -> MatrixLike:
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise ValueError("the frame has complex numbers. Pass real ones.")
    return plain(frame, "the frame")


def _is_numeric(frame: Any) -> Array:
    return np.array([dtype.kind in "biufc" for dtype in frame.dtypes], bool)


def _text_of(frame: Any) -> tuple[tuple[Hashable, Names], ...]:
    return tuple((name, tuple(cells)) for name, cells in frame.loc[:, ~_is_numeric(frame)].items())


def _from_anndata(data: Any) -> Labelled:
    X = plain(data)
    text = _text_of(data.obs) if is_a(data, "anndata", "AnnData") else ()
    is_marked = "highly_variable" in data.var and not data.var["highly_variable"].all()
    notice = "used every gene; for scanpy's choice, pass adata[:, adata.var.highly_variable]"
    X = X if sp.issparse(X) else as_array(X, "X")
    return Labelled(X, *names_of(data), text, (notice,) * is_marked)


def _from_frame(frame: Any) -> Labelled:
    frame = with_inferred_types(frame)
    is_numeric = _is_numeric(frame)
    if not is_numeric.any():
        raise ValueError("the frame has no column of numbers. Convert some with pandas.to_numeric.")
    numbers = frame if is_numeric.all() else frame.loc[:, is_numeric]
    text = _text_of(frame)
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
    if is_frame(X):
        return _complete_rows(_from_frame(X))
    if is_anndata(X):
        return _complete_rows(_from_anndata(X))
    if isinstance(X, MatrixFile):
        return _complete_rows(from_file(X))
    return Labelled(plain(X), *names_of(X))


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
    if is_a(graph, "anndata", "AnnData") and "connectivities" in graph.obsp:
        notices = ('took obsp["connectivities"] as the graph',)
        return Labelled(graph.obsp["connectivities"], tuple(graph.obs_names), notices=notices)
    if is_frame(graph):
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
    return Labelled(plain(graph), names_of(graph)[0])
