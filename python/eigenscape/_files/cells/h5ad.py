"""AnnData's .h5ad, in the layouts of 0.6, of 0.7, and of later versions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..._types import Array, Sparse
from .. import hdf5
from ..binary import decoding
from ..matrix_file import MatrixFile, listed
from ..reading import Reading
from .feature_types import GENES, of_one_type

Words = tuple[str, ...] | None
Columns = dict[str, Callable[[], Words]]
"""Each is read when it is called; a column of numbers gives None."""

_RAW = "raw.X"
_OTHER_TYPES = ("feature_type", "Type", "modality")
"""What other tools call `feature_types`. CELLxGENE keeps the genes' biotypes under the first."""


def read_anndata(file: Any, reading: Reading) -> MatrixFile:
    key = reading.key or "X"
    with decoding("an .h5ad file"):
        places = _matrices(file)
    place = places.get(key, key)
    if place not in places.values():
        others = f"Pick one with --key: {listed(list(places), 20)}."
        raise ValueError(f"it has no matrix {key!r}. {others if places else 'Save it with X.'}")
    with decoding("an .h5ad file"):
        matrix = _matrix(file[place])
        cells, obs = _table(file.get("obs"), file.get("uns"))
        var_at = {"raw/X": "raw/var", _RAW: "raw.var"}.get(place, "var")
        genes, var = _table(file.get(var_at), file.get("raw.cat" if place == _RAW else "uns"))
        annotations = {name: words for name, read in obs.items() if (words := read())}
        types = _types(var)
        if types is None and var_at != "var" and genes:
            names, var = _table(file.get("var"), file.get("uns"))
            if known := dict(zip(names or (), _types(var) or (), strict=False)):
                types = tuple(known.get(gene, GENES) for gene in genes)
        hdf5.require_lengths(matrix.shape[0], cells, *annotations.values())
        hdf5.require_lengths(matrix.shape[1], genes, types)
    notices = [f"kept {listed(list(annotations))} as labels"] if annotations else []
    if place == "layers/raw" and _RAW in places:
        notices.append(f"read the layer named 'raw'; for AnnData's own raw, pass --key {_RAW}")
    found = MatrixFile(matrix, f"AnnData, matrix {key!r}", (*notices,), cells, genes, annotations)
    return of_one_type(found, types, reading.feature_type)


def _matrices(file: Any) -> dict[str, str]:
    """Where the matrix of each key lies."""
    places = {"X": "X"} if "X" in file else {}
    for name in file.get("layers", ()):
        places[f"layers/{name}" if name in places else name] = f"layers/{name}"
    for place in ("raw/X", _RAW):
        if place in file:
            places.setdefault("raw", place)
            places[_RAW] = place
    return places


def _types(var: Columns) -> Words:
    if "feature_types" in var:
        return var["feature_types"]()
    others = (var[name]() for name in _OTHER_TYPES if name in var)
    return next((types for types in others if types and GENES in types), None)


def _matrix(node: Any) -> Array | Sparse:
    if not hdf5.is_group(node):
        if node.ndim != 2:
            raise ValueError(f"{node.name} is no matrix")
        return hdf5.numbers(node)
    is_old = "h5sparse_format" in node.attrs
    form, shape = ("h5sparse_format", "h5sparse_shape") if is_old else ("encoding-type", "shape")
    (name,) = hdf5.words(node.attrs[form])
    return hdf5.compressed(node, name.removesuffix("_matrix"), np.asarray(node.attrs[shape]))


def _table(node: Any, categories: Any) -> tuple[Words, Columns]:
    """The index, and the other columns."""
    if node is None:
        return None, {}
    if hdf5.is_group(node):
        (index,) = hdf5.words(node.attrs.get("_index", "index" if "index" in node else "_index"))
        order = node.attrs.get("column-order")
        # An empty list may be HDF5's null, and SeuratDisk gives raw's features none.
        names = [*(hdf5.words(order) if isinstance(order, np.ndarray) else ()), *node]
        names = [name for name in names if name in node and name not in (index, "__categories")]
        labels = _column(node, index, True) if index in node or "_index" in node.attrs else None
        return labels, {name: partial(_column, node, name) for name in names}
    records = hdf5.column(node)
    index, *fields = node.dtype.names

    def field(name: str) -> Words:
        values = records[name]
        if values.dtype.kind == "i" and f"{name}_categories" in (categories or ()):
            return _named(values, hdf5.words(hdf5.column(categories[f"{name}_categories"])))
        return _text(values)

    return hdf5.words(records[index]), {name: partial(field, name) for name in fields}


def _column(table: Any, name: str, is_label: bool = False) -> Words:
    """Numbers count as words if they are labels."""
    node = table[name]
    if not hdf5.is_group(node):
        values = hdf5.column(node)
        if f"__categories/{name}" in table:
            return _named(values, _column(table["__categories"], name, True))
        return hdf5.words(values) if is_label else _text(values)
    if "categories" in node:
        return _named(hdf5.column(node["codes"]), _column(node, "categories", True))
    words = _column(node, "values", is_label) if "values" in node else None
    if words is None or "mask" not in node:
        return words
    pairs = zip(words, hdf5.column(node["mask"]).tolist(), strict=True)
    return tuple("" if is_missing else word for word, is_missing in pairs)


def _text(values: Array) -> Words:
    return hdf5.words(values) if values.dtype.kind in "OSTU" else None


def _named(codes: Array, categories: Words) -> Words:
    """A missing value has the code -1, or from R the least integer."""
    names = categories or ()
    return tuple(names[code] if code >= 0 else "" for code in codes.tolist())
