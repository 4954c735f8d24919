"""The solvers on several ranks, against LAPACK and against one process."""

import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from shares import hermitian, mesh, share, table

import eigenscape as es

FORMS = {"dense": np.asarray, "sparse": sp.csr_array, "operator": aslinearoperator}
every_form = pytest.mark.parametrize("form", FORMS)
every_split = pytest.mark.parametrize("split", ["even", "lopsided"])


def whole(comm, rows):
    return np.concatenate(comm.allgather(rows))


@every_form
@every_split
@pytest.mark.parametrize(
    ("n", "dtype"), [(300, "f8"), (300, "f4"), (300, "c16"), (300, "c8"), (20, "f8")]
)
def test_eigenpairs_match_lapack(comm, form, split, n, dtype):
    A = hermitian(n, dtype)
    top = es.eigenpairs(FORMS[form](A[share(comm, n, split)]), 4, comm=comm)
    V, tol = whole(comm, top.vectors), 1e-4 if dtype in ("f4", "c8") else 1e-8
    assert top.certificate.verdict == "optimal"
    np.testing.assert_allclose(top.values, np.linalg.eigvalsh(A)[::-1][:4], rtol=tol)
    assert (np.linalg.norm(A @ V - V * top.values, axis=0) < 1.1 * tol * top.values).all()
    assert len(set(comm.allgather((top.values.tobytes(), top.report.products)))) == 1


@every_split
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"which": "smallest"},
        {"which": "magnitude", "certify": False},
        {"near": -0.5},
        {"method": "lobpcg"},
        {"method": "trust_region"},
        {"method": "direct"},
    ],
    ids=str,
)
def test_each_route_finds_repeated_values(comm, split, options):
    A = mesh(16)
    top = es.eigenpairs(A[share(comm, 256, split)], 3, comm=comm, **options)
    assert top.ok
    np.testing.assert_allclose(top.values, es.eigenpairs(A, 3, **options).values, rtol=1e-8)


@pytest.mark.parametrize("near", [0.3, 2, 100])
def test_a_single_entry_is_near_any_shift(comm, near):
    assert es.eigenpairs(
        np.array([[2.0]])[share(comm, 1)], 1, near=near, comm=comm
    ).values == pytest.approx([2])


def test_a_band(comm):
    A = sp.csr_array(mesh(20))
    values = np.linalg.eigvalsh(A.toarray())
    low, high = (values[at] + 1e-6 for at in (60, 70))
    band = es.eigenpairs(A[share(comm, 400)], between=(low, high), comm=comm)
    assert band.ok
    np.testing.assert_allclose(band.values, values[(values > low) & (values < high)], rtol=1e-10)


def test_the_filter_and_the_escape_from_a_saddle(comm):
    A = sp.csr_array(sp.kronsum(mesh(14), sp.csr_array(mesh(14)[:14, :14] - 2 * sp.eye(14))))
    top, serial = es.eigenpairs(A[share(comm, 14**3)], 17, comm=comm), es.eigenpairs(A, 17)
    assert top.certificate.verdict == serial.certificate.verdict == "optimal"
    np.testing.assert_allclose(top.values, serial.values, rtol=1e-10)


def test_the_random_start_does_not_depend_on_the_ranks(comm):
    A = mesh(30)
    with pytest.warns(es.ConvergenceWarning):
        spread = es.eigenpairs(A[share(comm, 900, "lopsided")], 3, max_products=40, comm=comm)
    with pytest.warns(es.ConvergenceWarning):
        serial = es.eigenpairs(A, 3, max_products=40)
    np.testing.assert_allclose(whole(comm, spread.vectors), serial.vectors, atol=1e-12)


@every_split
def test_certify_and_start_take_own_rows_or_all(comm, split):
    A, own = hermitian(200), share(comm, 200, split)
    V = np.linalg.eigh(A)[1][:, ::-1]
    assert es.certify(A[own], V[own, :3], comm=comm).verdict == "optimal"
    saddle = es.certify(A[own], V[:, 1:4], comm=comm)
    assert saddle.verdict == "saddle"
    assert abs(whole(comm, saddle.escape)[:, 0] @ V[:, 0]) > 0.3
    assert es.eigenpairs(A[own], 3, start=V[own, 1:4], comm=comm).certificate.ok


@every_split
def test_an_operator_may_send_its_own_messages(comm, split):
    A, own = hermitian(200), share(comm, 200, split)
    rows = len(A[own])
    operator = LinearOperator((rows, rows), lambda x: A[own] @ whole(comm, x), dtype=float)
    top = es.eigenpairs(operator, 2, comm=comm)
    np.testing.assert_allclose(top.values, np.linalg.eigvalsh(A)[::-1][:2])


@every_split
def test_a_preconditioner_and_a_mass_matrix_are_spread_alike(comm, split):
    diagonal, own = np.linspace(1, 20, 144) ** 2, share(comm, 144, split)
    A = sp.csr_array(mesh(12) + sp.diags_array(diagonal))
    low = es.eigenpairs(
        A[own], 2, "smallest", preconditioner=lambda x: x / diagonal[own], comm=comm
    )
    np.testing.assert_allclose(low.values, np.linalg.eigvalsh(A.toarray())[:2])
    masses = np.linspace(2, 1, 144)
    top = es.eigenpairs(A[own], 2, mass=masses[own], certify=False, comm=comm)
    np.testing.assert_allclose(top.values, es.eigenpairs(A, 2, mass=masses).values)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", es.ConvergenceWarning)
        top = es.eigenpairs(A[own], 2, mass=masses[own], comm=comm)
    assert top.certificate.verdict == ("optimal" if comm.size == 1 else "undecided")
    assert top.resolved.all()


@every_form
@every_split
@pytest.mark.parametrize(
    ("shape", "dtype"), [((900, 60), "f8"), ((40, 700), "c16"), ((250, 250), "f8"), ((30, 5), "f8")]
)
def test_singular_triplets_match_lapack(comm, form, split, shape, dtype):
    A = table(*shape, dtype, 0.05 if shape[1] > 5 else 1)
    found = es.svd(FORMS[form](A[share(comm, len(A), split)]), 3, comm=comm)
    assert found.ok
    np.testing.assert_allclose(found.values, np.linalg.svd(A, compute_uv=False)[:3])
    np.testing.assert_allclose(A @ found.right, whole(comm, found.left) * found.values, atol=1e-6)


def test_smallest_singular_values(comm):
    A = table(300, 40, density=1)
    found = es.svd(A[share(comm, 300)], 2, "smallest", comm=comm)
    np.testing.assert_allclose(found.values, np.linalg.svd(A, compute_uv=False)[::-1][:2])


@every_form
@every_split
def test_a_gram_operator_is_split_by_samples(comm, form, split):
    A, weights, own = table(500, 120), np.linspace(-0.2, 1, 500), share(comm, 500, split)
    formed = A.T @ (weights[:, None] * A)
    gram = es.weighted_gram(FORMS[form](A[own]), weights[own], comm=comm)
    np.testing.assert_allclose(gram @ np.ones(120), formed.sum(axis=1))
    top = es.eigenpairs(gram, 2, comm=comm)
    np.testing.assert_allclose(top.values, np.linalg.eigvalsh(formed)[::-1][:2])
    np.testing.assert_allclose(formed @ top.vectors, top.vectors * top.values, atol=1e-4)


@every_split
@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((400, 30), {"scale": True}),
        ((400, 12), {"error_bar": True}),
        ((60, 500), {"log_normalise": True}),
    ],
    ids=str,
)
def test_pca_matches_one_process(comm, split, form, shape, options):
    X = abs(table(*shape, density=0.3))
    X[:, 5] += 1e6 * ("scale" in options)
    serial = es.pca(FORMS[form](X), 3, **options)
    found = es.pca(FORMS[form](X[share(comm, len(X), split)]), 3, comm=comm, **options)
    assert (found.ok, found.notices) == (True, serial.notices)
    for name in ("components", "explained_variance_ratio", "mean", "scale"):
        np.testing.assert_allclose(getattr(found, name), getattr(serial, name), atol=1e-6)
    np.testing.assert_allclose(whole(comm, found.scores), serial.scores, atol=1e-5)
    if serial.significance:
        np.testing.assert_allclose(found.significance.bounds, serial.significance.bounds, rtol=1e-3)


def test_part_of_the_ranks_may_solve_alone(comm):
    part = comm.Split(comm.rank % 2)
    top = es.eigenpairs((1 + comm.rank % 2) * mesh(12)[share(part, 144)], 1, comm=part)
    part.Free()
    assert top.values[0] == pytest.approx((1 + comm.rank % 2) * (4 + 4 * np.cos(np.pi / 13)))
