"""SLEPc's Krylov–Schur method, with one MPI process for each core."""

from typing import Any

import numpy as np
from mpi4py import MPI
from petsc4py import PETSc
from slepc4py import SLEPc

from ..problems.case import Case
from .interface import Answer, Run, Setting


def distributed(matrix: Any) -> Any:
    world, n = MPI.COMM_WORLD, matrix.shape[0]
    rows = matrix[n * world.rank // world.size : n * (world.rank + 1) // world.size]
    A = PETSc.Mat().createAIJ(((rows.shape[0], n),) * 2, csr=(rows.indptr, rows.indices, rows.data))
    A.assemble()
    world.Barrier()
    return A


def gathered(solver: Any, A: Any, k: int) -> Answer:
    """Up to k converged pairs, on every process. It ends the solver."""
    found = min(k, solver.getConverged())
    vector = A.createVecRight()
    values, vectors = np.empty(found), np.empty((found, vector.size))
    counts = MPI.COMM_WORLD.allgather(vector.local_size)
    for i in range(found):
        values[i] = solver.getEigenpair(i, vector).real
        MPI.COMM_WORLD.Allgatherv(vector.array_r, (vectors[i], counts))
    solver.destroy()
    return Answer(values, vectors.T, 0)


def prepare(case: Case, setting: Setting) -> Run:
    """Distributing the matrix is left out of the time, in SLEPc's favour."""
    A = distributed(case.matrix)

    def run() -> Answer:
        solver = SLEPc.EPS().create()
        solver.setOperators(A)
        solver.setProblemType(SLEPc.EPS.ProblemType.HEP)
        solver.setWhichEigenpairs(SLEPc.EPS.Which.LARGEST_REAL)
        solver.setDimensions(case.k, setting["basis"])
        solver.setTolerances(setting["tol"], 10_000)
        solver.solve()
        return gathered(solver, A, case.k)

    return run
