"""Solvers for a structure's modes. Each imports its own libraries, as SLEPc's Python lacks ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, eigsh

from ..problems.structures import Structure
from .interface import Answer, Run, Setting

BELOW_RIGID_MODES = -1e-4
"""The peers are told a good shift for a free solid: a tenth of its first elastic value."""

PARDISO_SETTINGS = {1: 1, 2: 3, 8: 0, 10: 8, 21: 1}
"""The usual pivoting, a threaded ordering, and no iterative refinement."""


def _shift(case: Structure) -> float:
    return sum(case.band) / 2 if case.band else BELOW_RIGID_MODES if case.rigid_modes else 0.0


def _eigenscape(case: Structure, setting: Setting) -> Run:
    import eigenscape as es

    def run() -> Answer:
        if case.band:
            found = es.eigenpairs(case.K, between=case.band, mass=case.M)
        else:
            found = es.eigenpairs(case.K, case.k, which="smallest", mass=case.M)
        values = found.values if found.ok else np.empty(0)
        return Answer(values, found.vectors, found.report.products)

    return run


def _pardiso(case: Structure, setting: Setting) -> Run:
    """ARPACK on PARDISO's symmetric factors. For a band it is told how many values there are."""
    from pypardiso import PyPardisoSolver

    def run() -> Answer:
        shift = _shift(case)
        mass = sp.eye_array(case.K.shape[0]) if case.M is None else case.M
        upper = sp.csr_matrix(sp.triu(case.K - shift * mass, format="csr"))
        solver = PyPardisoSolver(mtype=-2 if case.band else 2)
        for number, value in PARDISO_SETTINGS.items():
            solver.set_iparm(number, value)
        solver.factorize(upper)
        solver.set_phase(33)  # Its own `solve` would compare the matrix with the last each time.
        inverse = LinearOperator(upper.shape, lambda b: solver._call_pardiso(upper, b), dtype=float)
        basis = round(setting["basis"] * case.k)
        values, vectors = eigsh(
            case.K, case.k, case.M, shift, OPinv=inverse, ncv=basis, tol=setting["tol"]
        )
        solver.free_memory(everything=True)
        return Answer(values, vectors, 0)

    return run


def _slepc(case: Structure, setting: Setting) -> Run:
    """Krylov–Schur on MUMPS's LDLᵀ in METIS's order. Distributing the matrices is not timed."""
    from petsc4py import PETSc
    from slepc4py import SLEPc

    from .slepc import distributed, gathered

    matrices = [distributed(A) for A in (case.K, case.M) if A is not None]
    options: dict[str, Any] = {
        "st_type": "sinvert",
        "st_ksp_type": "preonly",
        "st_pc_type": "cholesky",
        "st_pc_factor_mat_solver_type": "mumps",
        "st_mat_mumps_icntl_7": 5,
        "st_mat_mumps_icntl_14": 100 if case.band else 20,
        "eps_hermitian" if case.M is None else "eps_gen_hermitian": True,
        "eps_tol": setting["tol"],
    }
    if case.band:
        options |= {
            "eps_interval": f"{case.band[0]!r},{case.band[1]!r}",
            "eps_krylovschur_partitions": setting["partitions"],
            "eps_krylovschur_nev": setting["slice"],
            "st_mat_mumps_icntl_13": 1,  # Or the inertia is not counted.
        }
    else:
        basis = round(setting["basis"] * case.k)
        options |= {"eps_target": _shift(case), "eps_nev": case.k, "eps_ncv": basis}
        for A in matrices:
            A.setOption(PETSc.Mat.Option.SPD, True)
    for name, value in options.items():
        PETSc.Options()[name] = value

    def run() -> Answer:
        solver = SLEPc.EPS().create()
        solver.setOperators(*matrices)
        solver.setFromOptions()
        solver.solve()
        return gathered(solver, matrices[0], case.k)

    return run


SOLVERS: dict[str, Callable[[Structure, Setting], Run]] = {
    "eigenscape": _eigenscape,
    "PARDISO": _pardiso,
    "SLEPc": _slepc,
}


def candidates(peer: str, case: Structure) -> list[Setting]:
    """What to try besides the tolerance. `basis` is a multiple of k."""
    if peer == "SLEPc" and case.band:
        return [{"partitions": 2, "slice": size} for size in (80, 160)]
    bases = (1.5, 2) if case.k > 100 else (2, 3)
    return [{"basis": basis} for basis in bases]
