"""eigenscape on its defaults. It is imported late, as SLEPc's Python has to do without it."""

import numpy as np

from ..problems.case import Case
from .interface import Answer, Run, Setting, Solver


def _on_ranks(case: Case, certify: bool) -> Run:
    """Unlike SLEPc's, this time includes working out which entries the ranks exchange."""
    from mpi4py import MPI

    import eigenscape as es

    world, n = MPI.COMM_WORLD, case.size
    rows = case.matrix[n * world.rank // world.size : n * (world.rank + 1) // world.size]
    counts = world.allgather(rows.shape[0])

    def run() -> Answer:
        top = es.eigenpairs(rows, case.k, certify=certify, comm=world)
        vectors = np.empty((case.k, n))
        for own, whole in zip(top.vectors.T, vectors, strict=True):
            world.Allgatherv(own, (whole, counts))
        return Answer(top.values if top.ok else np.empty(0), vectors.T, top.report.products)

    return run


def eigenscape(certify: bool) -> Solver:
    def prepare(case: Case, setting: Setting) -> Run:
        import eigenscape as es

        if setting.get("ranks"):
            return _on_ranks(case, certify)

        def run() -> Answer:
            if case.is_svd:
                found = es.svd(case.matrix, case.k, certify=certify)
                squares = found.values**2 if found.ok else np.empty(0)
                return Answer(squares, found.right, found.report.products)
            A = case.matrix if case.weights is None else es.weighted_gram(case.matrix, case.weights)
            top = es.eigenpairs(A, case.k, certify=certify)
            return Answer(top.values if top.ok else np.empty(0), top.vectors, top.report.products)

        return run

    return prepare
