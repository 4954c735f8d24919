"""A stack of small matrices, solved in one call."""

import time
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._arrays import as_array, cast, working_dtype
from ._gpu_arrays import library_of
from ._results import Certificate, Eigenpairs, as_report

_BEST_TO_WORST = ("optimal", "tie", "undecided", "saddle", "unconverged")


def is_stack(A: Any) -> bool:
    """Whether A is an array with three axes, or a list of matrices."""
    if isinstance(A, list | tuple):
        return len(A) > 0 and np.ndim(A[0]) == 2
    return (isinstance(A, np.ndarray) or library_of(A) is not None) and len(A.shape) == 3


def solve_batch(
    A: Any, k: int, options: dict[str, Any], aim: dict[str, Any], **operands: Any
) -> Eigenpairs:
    for name, operand in operands.items():
        if operand is not None:
            raise ValueError(f"a batch takes no {name}. Solve its matrices one by one.")
    if not isinstance(A, np.ndarray) and any(map(sp.issparse, A)):
        raise ValueError(
            "a batch takes dense matrices. Call toarray() on each, or solve one by one."
        )
    if not isinstance(A, np.ndarray) and len({np.shape(matrix) for matrix in A}) > 1:
        raise ValueError("the matrices of a batch differ in shape. Solve each shape on its own.")
    stack = as_array(A, "the batch")
    stack = cast(stack, working_dtype(stack.dtype), "the batch")
    if stack.size == 0:
        raise ValueError(f"the batch has shape {stack.shape}. Pass at least one matrix.")
    if stack.itemsize not in stack.strides[1:]:
        stack = np.ascontiguousarray(stack)
    began = time.perf_counter()
    fields = _core.batch(stack, k, options | operands)
    return Eigenpairs(
        values=fields["values"].reshape(-1, k),
        vectors=fields["vectors"].reshape(len(stack), k, -1).transpose(0, 2, 1),
        residuals=fields["residuals"].reshape(-1, k),
        converged=fields["converged"].reshape(-1, k).astype(bool),
        resolved=fields["resolved"].reshape(-1, k).astype(bool),
        certificate=fields["certificate"] and _certificate(fields["certificate"], k, aim),
        report=as_report(fields["report"] | {"seconds": time.perf_counter() - began}),
        labels=None,
        path=None,
    )


def _certificate(fields: dict[str, Any], k: int, aim: dict[str, Any]) -> Certificate:
    verdicts, messages = tuple(fields.pop("verdicts")), fields.pop("messages")
    worst = max(set(verdicts), key=_BEST_TO_WORST.index)
    first = verdicts.index(worst)
    message = (
        f"no eigenvalue of the {len(verdicts):,} matrices is missed"
        if worst == "optimal"
        else f"{verdicts.count(worst):,} of {len(verdicts):,} matrices, "
        f"such as matrix {first} (from 0): {messages[first]}"
    )
    for name in ("values", "residuals", "value_errors", "vector_errors"):
        fields[name] = fields[name].reshape(-1, k)
    fields["products"] = int(fields["products"].sum())
    fields["failure_probability"] = min(1.0, float(fields["failure_probability"].sum()))
    fields |= {"verdict": worst, "message": message, "verdicts": verdicts, "escape": None}
    return Certificate(**aim, **fields)
