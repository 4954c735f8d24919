"""Other libraries' containers as arrays and sparse matrices. None of those is imported here."""

import sys
from itertools import combinations
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._files.matrix_file import MatrixFile, listed
from ._tensors import from_tensor, is_host_tensor
from ._types import MatrixLike, Names


def is_a(data: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], kind, ()))


def is_frame(data: Any) -> bool:
    return is_a(data, "pandas", "DataFrame")


def is_networkx(data: Any) -> bool:
    return is_a(data, "networkx", "Graph")


def is_anndata(data: Any) -> bool:
    """Its `raw` too."""
    return is_a(data, "anndata", "AnnData") or is_a(data, "anndata", "Raw")


def plain(data: Any, role: str = "the matrix") -> MatrixLike:
    """The numbers in a container that we know, and anything else as it is."""
    if type(data) is np.ndarray or sp.issparse(data):
        return data
    if isinstance(data, MatrixFile):
        return data.matrix
    if is_host_tensor(data):
        return from_tensor(data, role)
    if is_frame(data):
        return _from_frame(data, role)
    if is_a(data, "pandas", "Series"):
        column = _from_frame(data.to_frame(), role)
        return (column.toarray() if sp.issparse(column) else column).ravel()
    if is_networkx(data):
        return _from_graph(data)
    if is_anndata(data):
        data = data.X  # A view copies its rows, or reads them from disk, on each access.
        if data is None:
            raise ValueError(f"{role} is an AnnData without X. Pass one of its layers.")
    return _in_memory(data, role)


def names_of(data: Any) -> tuple[Names | None, Names | None]:
    """Of the rows, and of the columns."""
    if isinstance(data, MatrixFile):
        return data.row_labels, data.column_labels
    if is_frame(data):
        return tuple(data.index), tuple(data.columns)
    if is_anndata(data):
        return tuple(data.obs_names), tuple(data.var_names)
    return (tuple(data),) * 2 if is_networkx(data) else (None, None)


def require_one_order(A: Any, **others: Any) -> None:
    """Entries are matched by position, so the names of one problem's unknowns must not disagree."""
    lists = {}
    for role, data in {"the matrix": A, **others}.items():
        if is_frame(data) or is_networkx(data):
            lists[f"the rows of {role}"], lists[f"the columns of {role}"] = names_of(data)
        elif is_a(data, "pandas", "Series"):
            lists[role] = tuple(data.index)
    for (one, first), (other, second) in combinations(lists.items(), 2):
        if first != second and set(first or ()) == set(second or ()):
            raise ValueError(
                f"{one} and {other} have the same names in another order. Put both in one order, "
                "as with reindex."
            )


def with_inferred_types(frame: Any) -> Any:
    """Columns of objects become numbers if they hold only those, and missing values."""
    places = [j for j, dtype in enumerate(frame.dtypes) if dtype == np.dtype(object)]
    frame = frame.copy(deep=False) if places else frame
    for j in places:
        if (column := frame.iloc[:, j].convert_dtypes().infer_objects()).dtype.kind in "biufc":
            frame.isetitem(j, column)
    return frame


def _stores_no_zeros(dtype: Any) -> bool:
    return is_a(dtype, "pandas", "SparseDtype") and str(dtype.fill_value) in ("0", "0.0", "False")


def _from_frame(frame: Any, role: str) -> MatrixLike:
    """A missing value becomes NaN."""
    frame = with_inferred_types(frame)
    if text := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biufc"]:
        raise ValueError(
            f"{role} holds no numbers in {listed(text)}. Convert such columns with "
            "pandas.to_numeric, make them the index, or drop them."
        )
    types = set(frame.dtypes)
    if types and all(map(_stores_no_zeros, types)):
        return sp.csr_array(frame.sparse.to_coo())
    if len(types) == 1 and isinstance(frame.dtypes.iloc[0], np.dtype):
        return frame.to_numpy()
    if any(dtype.kind == "c" for dtype in types):
        return frame.to_numpy(np.complex128, na_value=np.nan)
    is_single = all(str(dtype).lower().endswith("float32") for dtype in types)
    return frame.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)


def _from_graph(graph: Any) -> MatrixLike:
    if len(graph) == 0:
        raise ValueError("the graph has no nodes. Check the input.")
    weights = sys.modules["networkx"].to_scipy_sparse_array(graph, dtype=np.complex128)
    return weights if weights.data.imag.any() else weights.real.copy()


def _is_backed(data: Any) -> bool:
    return type(data).__module__.startswith("anndata") and hasattr(data, "to_memory")


def _in_memory(X: Any, role: str) -> MatrixLike:
    """A backed matrix is read whole, since the solvers pass over it many times."""
    remedy = "Pass some of its rows, or use a larger machine."
    if _is_backed(X):
        size = sum(X.group[part].size * X.group[part].dtype.itemsize for part in X.group)
        _core.require_memory(size, f"reading {role}", remedy)
        return X.to_memory()
    if is_a(X, "h5py", "Dataset"):
        _core.require_memory(X.nbytes, f"reading {role}", remedy)
        return X[()]
    return X
