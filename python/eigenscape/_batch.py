"""A stack of small matrices, solved in one call."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._arrays import as_array, cast, vetted, working_dtype
from ._core import batch as core
from ._from_core import as_report
from ._gpu_arrays import library_of
from ._objects import plain
from ._results import Certificate, Eigenpairs, Verdict
from ._tensors import is_host_tensor

_WORST_TO_BEST: tuple[Verdict, ...] = ("unconverged", "saddle", "undecided", "tie", "optimal")


def is_stack(A: Any) -> bool:
    """Whether A is an array with three axes, or a list of matrices."""
    if isinstance(A, list | tuple):
        return len(A) > 0 and np.ndim(_matrix_of(A[0])) == 2
    is_array = isinstance(A, np.ndarray) or is_host_tensor(A) or library_of(A) is not None
    return is_array and len(A.shape) == 3


def _matrix_of(part: Any) -> Any:
    matrix = plain(part)
    return matrix if hasattr(matrix, "ndim") else vetted(matrix, "the matrix")


def solve_batch(A: Any, k: int, options: _core.EigenpairOptions, **operands: Any) -> Eigenpairs:
    for name, operand in operands.items():
        if operand is not None:
            raise ValueError(f"a batch takes no {name}. Solve its matrices one by one.")
    A = list(map(_matrix_of, A)) if isinstance(A, list | tuple) else as_array(A, "the batch")
    if not isinstance(A, np.ndarray) and any(map(sp.issparse, A)):
        raise ValueError(
            "a batch takes dense matrices. Make each one dense, or solve them one by one."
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
    found = core.eigenpairs(stack, k, options)
    certificates = found.certificates
    return Eigenpairs(
        values=found.values.reshape(-1, k),
        vectors=found.vectors.reshape(len(stack), k, -1).transpose(0, 2, 1),
        residuals=found.residuals.reshape(-1, k),
        converged=found.converged.reshape(-1, k).astype(bool),
        resolved=found.resolved.reshape(-1, k).astype(bool),
        certificate=None if certificates is None else _certificate(certificates, k, options),
        report=replace(as_report(found.report), seconds=time.perf_counter() - began),
        labels=None,
        path=None,
    )


def _certificate(found: core.Certificates, k: int, options: _core.EigenpairOptions) -> Certificate:
    verdicts = tuple(found.verdicts)
    worst = next(verdict for verdict in _WORST_TO_BEST if verdict in verdicts)
    first = verdicts.index(worst)
    message = (
        f"no eigenvalue of the {len(verdicts):,} matrices is missed"
        if worst == "optimal"
        else f"{verdicts.count(worst):,} of {len(verdicts):,} matrices, "
        f"such as matrix {first} (from 0): {found.messages[first]}"
    )
    each: Any = found.next_estimate, found.next_bound, found.subspace_error
    next_estimate, next_bound, subspace_error = each  # Arrays, where one matrix has numbers.
    return Certificate(
        verdict=worst,
        message=message,
        which=options.which.name if options.near is None else "near",
        values=found.values.reshape(-1, k),
        residuals=found.residuals.reshape(-1, k),
        next_estimate=next_estimate,
        next_bound=next_bound,
        value_errors=found.value_errors.reshape(-1, k),
        vector_errors=found.vector_errors.reshape(-1, k),
        subspace_error=subspace_error,
        failure_probability=min(1.0, float(found.failure_probability.sum())),
        escape=None,
        products=int(found.products.sum()),
        near=options.near,
        verdicts=verdicts,
    )
