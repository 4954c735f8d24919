"""What goes wrong on one rank ends the call on all. Each test also shows that the one before it
left the ranks in step."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from shares import hermitian, mesh, share

import eigenscape as es


def is_last(comm):
    return comm.rank == comm.size - 1


@pytest.mark.parametrize("solve", [es.eigenpairs, es.svd, es.pca])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_nan_is_named_by_its_place_in_the_whole(comm, solve, form):
    A = hermitian(150)
    A[147, 3] = np.nan
    with pytest.raises(ValueError, match=r"\[147, 3\] \(indices from 0\) is NaN"):
        solve(form(A[share(comm, 150)]), 2, comm=comm)


def test_asymmetry_across_ranks_is_named(comm):
    A = mesh(12).tolil()
    A[140, 2] = 5
    with pytest.raises(ValueError, match=r"not symmetric.*A\[140, 2\] = 5"):
        es.eigenpairs(A.tocsr()[share(comm, 144)], 2, comm=comm)


def test_a_bad_weight_and_a_broken_index(comm):
    own = share(comm, 144)
    with pytest.raises(ValueError, match="weight 143 "):
        es.weighted_gram(mesh(12)[own], np.r_[np.ones(143), np.inf][own], comm=comm)
    rows = mesh(12)[own]
    rows.indices[-1] += 1000 * is_last(comm)
    with pytest.raises(ValueError, match="CSR arrays are broken"):
        es.eigenpairs(rows, 2, comm=comm)


@pytest.mark.parametrize("where", ["rows", "communicating", "callback"])
@pytest.mark.parametrize("good_calls", [0, 7])
def test_an_exception_reaches_every_rank(comm, where, good_calls):
    rows, calls = mesh(20)[share(comm, 400)], iter(range(10**6))

    def fail_in_time(result):
        if is_last(comm) and next(calls) == good_calls:
            raise ZeroDivisionError("the sensor is off")
        return result

    def gathered(x):
        return np.concatenate(comm.allgather(x))

    A, options = rows, {"callback": fail_in_time}
    if where != "callback":
        fetch, cols = (np.asarray, 400) if where == "rows" else (gathered, rows.shape[0])
        shape, options = (rows.shape[0], cols), {}
        A = LinearOperator(shape, lambda x: fail_in_time(rows @ fetch(x)), dtype=float)
    with pytest.raises(ZeroDivisionError if is_last(comm) else RuntimeError, match="sensor is off"):
        es.eigenpairs(A, 2, comm=comm, **options)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"k": 3}, "differ in k: 2 on rank 0, but 3"),
        ({"tol": 1e-5}, "differ in tol: none on rank 0, but 1e-05"),
        ({"seed": 1}, "differ in seed"),
        ({"which": "smallest"}, "differ in which"),
        ({"certify": False}, "differ in certify"),
        ({"start": np.ones(144)}, "differ in the number of start vectors"),
        ({"k": "two"}, "Pass a whole number"),
        ({"device": "cuda"}, "work on their CPUs"),
        ({"A": lambda A: A.astype("f4")}, "number type: float64 on rank 0, but float32"),
        ({"A": lambda A: A.toarray()}, "differ in the matrix's form"),
        ({"A": lambda A: A[:, :100]}, "differ in the number of columns"),
        ({"A": lambda A: A[1:]}, "143 rows in all, of 144 columns"),
        ({"A": aslinearoperator}, "form: sparse on rank 0, but an operator"),
        (
            {"preconditioner": np.ones(5)},
            "differ in preconditioner: none on rank 0, but a diagonal",
        ),
        ({"mass": mesh(12)}, "differ in mass"),
        ({"solve": es.svd}, "make different calls"),
        ({"solve": es.pca}, "make different calls"),
    ],
)
def test_ranks_that_differ_are_refused(several, change, words):
    given = {"solve": es.eigenpairs, "A": lambda A: A, "k": 2} | (
        change if is_last(several) else {}
    )
    solve, rows = given.pop("solve"), given.pop("A")(mesh(12)[share(several, 144)])
    with pytest.raises(ValueError, match=words):
        solve(rows, comm=several, **given)


@pytest.mark.parametrize("solve", [es.eigenpairs, es.svd, es.pca])
@pytest.mark.parametrize(
    ("limit", "status"),
    [({"time_limit": 0}, "time_limit"), ({"callback": lambda _: True}, "stopped")],
)
def test_one_rank_stops_all(comm, solve, limit, status):
    with pytest.warns(es.ConvergenceWarning):
        found = solve(mesh(20)[share(comm, 400)], 2, comm=comm, **(limit if is_last(comm) else {}))
    assert found.report.status == status


@pytest.mark.parametrize("solve", [es.svd, es.pca])
def test_frames_whose_columns_are_in_another_order_are_refused(several, solve):
    frame = pd.DataFrame(np.eye(5), columns=list("abced" if is_last(several) else "abcde"))
    with pytest.raises(ValueError, match=r"differ in the \w+' names"):
        solve(frame, 1, comm=several)


def test_what_cannot_be_spread_is_refused(several):
    with pytest.raises(ValueError, match="0 x 5"):
        es.svd(np.ones((0, 5)), 1, comm=several)
    with pytest.raises(ValueError, match="a batch runs on one CPU"):
        es.eigenpairs(np.ones((2, 3, 3)), 1, comm=several)
    own = share(several, 25)
    with pytest.raises(ValueError, match="a mass matrix needs"):
        es.eigenpairs(mesh(5)[own], 1, mass=np.ones(25)[own], comm=several)
    with pytest.raises(ValueError, match="not spread over the ranks as the matrix is"):
        es.eigenpairs(mesh(5)[own], 1, mass=mesh(5)[share(several, 25, "lopsided")], comm=several)
    with pytest.raises(ValueError, match="Pass the same comm"):
        es.eigenpairs(es.weighted_gram(mesh(5)[own], comm=several), 1)
    with pytest.raises(ValueError, match="Pass the same comm"):
        es.eigenpairs(es.weighted_gram(mesh(5)), 1, comm=several)
    with pytest.raises(ValueError, match="Pass an mpi4py communicator"):
        es.eigenpairs(mesh(5), 1, comm="world")
