"""Shifts, the small end, mass matrices and preconditioners."""

import warnings

import numpy as np
import pyamg
import pytest
import scipy.linalg
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from matrices import dense, grid, laplacian, matrix_free, random_graph, rod
from scipy.sparse.linalg import splu

import eigenscape as es

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]


def nearest(values, shift, k):
    return values[np.argsort(abs(values - shift), kind="stable")[:k]]


def assert_solves(result, A, M, expected, norm):
    assert result.ok
    is_single = result.values.dtype == np.float32
    errors = abs(np.sort(result.values) - np.sort(expected))
    assert errors.max() <= (2e-5 if is_single else 1e-12) * norm
    V = dense(result.vectors)
    MV = V if M is None else M @ V
    residuals = np.linalg.norm(A @ V - MV * result.values, axis=0)
    size = norm * np.linalg.norm(MV, axis=0).max()
    assert residuals.max() <= (2e-4 if is_single else 1e-8) * size
    rounding = (1e-6 if is_single else 1e-14) * size
    np.testing.assert_allclose(result.residuals, residuals, rtol=0.1, atol=rounding)
    assert abs(V.conj().T @ MV - np.eye(len(expected))).max() < (1e-4 if is_single else 1e-11)


@given(
    st.sampled_from([9, 70, 300]),
    st.sampled_from(["graph", "laplacian", "components", "dense"]),
    st.sampled_from(DTYPES),
    st.booleans(),
    st.sampled_from(["smallest", "largest", "between", "on"]),
    st.integers(0, 10_000),
)
def test_any_pencil_matches_lapack_within_its_bounds(n, kind, dtype, has_mass, aim, seed):
    rng = np.random.default_rng(seed)
    W = random_graph(n, seed)
    A = laplacian(sp.block_diag([W, W, W * 0])) if kind == "components" else W
    A = laplacian(A) if kind == "laplacian" else A
    n, k = A.shape[0], int(rng.integers(1, 8))
    phases = sp.diags_array(
        np.exp(rng.uniform(0, 6, n) * (1j if np.dtype(dtype).kind == "c" else 0))
    )
    A = (10.0 ** rng.integers(-9, 9) * phases @ A @ phases.conj()).astype(dtype)
    A = (A + A.conj().T).toarray() if kind == "dense" else A + A.conj().T
    M = (1e-3 * rod(n)[1]).astype(dtype) if has_mass else None
    spectrum = scipy.linalg.eigvalsh(dense(A), None if M is None else dense(M))
    norm = abs(spectrum).max()
    shifts = {"between": rng.uniform(spectrum[0], spectrum[-1]), "on": rng.choice(spectrum)}
    target = (shifts | {"smallest": -2 * norm, "largest": 2 * norm})[aim]

    asked = {"near": target} if aim in shifts else {"which": aim}
    result = es.eigenpairs(A, k, mass=M, seed=seed, **asked)

    distances = abs(nearest(spectrum, target, k + 1) - target)
    errors = abs(abs(result.values.astype(float) - target) - distances[:k])
    own_rounding = 30 * np.finfo(float).eps * norm + np.finfo(dtype).eps * abs(result.values)
    assert (errors <= result.certificate.value_errors + own_rounding).all()
    assert_solves(result, A, M, spectrum[abs(spectrum[:, None] - result.values).argmin(0)], norm)


def test_near_bounds_the_distance_to_all_other_values():
    A, spectrum = grid(41, 2)
    result = es.eigenpairs(A, 6, near=1.1)
    expected = nearest(spectrum, 1.1, 7)
    np.testing.assert_allclose(result.values, expected[:6], rtol=1e-13)
    certificate = result.certificate
    assert (certificate.which, certificate.near) == ("near", 1.1)
    assert certificate.next_bound <= abs(expected[6] - 1.1) <= certificate.next_estimate + 1e-12


@pytest.mark.parametrize("wrap", [sp.csr_array, dense, matrix_free])
def test_a_shift_on_a_multiple_eigenvalue_of_a_matrix_without_a_diagonal(wrap):
    A, spectrum = grid(14, 2)
    A = sp.csr_array(A - 4 * sp.eye_array(196))
    result = es.eigenpairs(wrap(A), 18, near=0)
    assert_solves(result, A, None, nearest(spectrum - 4, 0, 18), 4)


def test_an_isolated_node_does_not_hide_unstable_factors():
    A = sp.block_diag([random_graph(400), sp.csr_array((1, 1))], format="csr")
    result = es.eigenpairs(A, 3, near=0)
    assert_solves(result, A, None, nearest(scipy.linalg.eigvalsh(dense(A)), 0, 3), 6)


@pytest.mark.parametrize("shift", [0.0, 1.1])
def test_a_large_operator_needs_no_inverse(shift):
    A, spectrum = grid(33, 2)
    result = es.eigenpairs(matrix_free(A), 3, near=shift)
    assert result.report.method == ("shift_invert" if shift else "lanczos")
    assert_solves(result, A, None, nearest(spectrum, shift, 3), 8)
    assert result.certificate.next_bound <= abs(nearest(spectrum, shift, 4)[3] - shift)


def test_the_users_inverse_is_used_and_checked():
    K, M, spectrum = rod(5000)
    inverse = splu(sp.csc_array(K - 0.5 * M)).solve
    result = es.eigenpairs(matrix_free(K), 4, near=0.5, mass=M, inverse=inverse)
    assert_solves(result, K, M, nearest(spectrum, 0.5, 4), 12)
    with pytest.raises(ValueError, match="inverse does not solve"):
        es.eigenpairs(K, 4, near=2.0, mass=M, inverse=inverse)


@pytest.mark.parametrize("offset", [0.0, 5.0, -1.0])
def test_the_small_end_needs_no_shift(offset):
    K, M, spectrum = rod(30_000)
    result = es.eigenpairs(K + offset * M, 5, "smallest", mass=M)
    assert result.report.method == "shift_invert"
    assert result.ok
    np.testing.assert_allclose(result.values - offset, spectrum[:5], rtol=1e-6)


def test_a_small_graded_matrix_keeps_the_digits_of_its_small_values():
    scales = sp.diags_array(np.logspace(-8, 0, 40))
    A = dense(scales @ rod(40)[1] @ scales)
    inverse = dense(sp.diags_array(1 / scales.diagonal()))
    expected = 1 / np.linalg.eigvalsh(inverse @ np.linalg.inv(dense(rod(40)[1])) @ inverse)[::-1]
    np.testing.assert_allclose(es.eigenpairs(A, 3, "smallest").values, expected[:3], rtol=1e-10)


def test_a_mass_operator_gives_the_values_but_no_proof():
    K, M = laplacian(random_graph(1200)), rod(1200)[1]
    with pytest.warns(es.ConvergenceWarning, match="Cholesky"):
        result = es.eigenpairs(K, 3, mass=matrix_free(M))
    assert result.certificate.verdict == "undecided"
    np.testing.assert_allclose(result.values, es.eigenpairs(K, 3, mass=M).values, rtol=1e-12)


def test_certify_near_a_shift_states_the_matrixs_own_residuals_of_rough_vectors():
    A = np.diag(np.arange(1.0, 201))
    X = np.eye(200)[:, [49, 50]] + 1e-4 * np.random.default_rng(0).standard_normal((200, 2))
    Q = np.linalg.qr(X)[0]
    values, rotation = np.linalg.eigh(Q.T @ A @ Q)
    residuals = np.linalg.norm(A @ Q @ rotation - Q @ rotation * values, axis=0)
    certificate = es.certify(A, X, near=50.4)
    assert certificate.verdict == "unconverged"
    np.testing.assert_allclose(certificate.residuals, residuals, rtol=1e-3)


def test_certify_judges_shifts_and_mass_matrices():
    K, M, spectrum = rod(600)
    vectors = scipy.linalg.eigh(dense(K), dense(M))[1][:, np.argsort(abs(spectrum - 1))]
    assert es.certify(K, vectors[:, :3], near=1, mass=M).verdict == "optimal"
    saddle = es.certify(K, vectors[:, 1:4], near=1, mass=M)
    assert saddle.verdict == "saddle"
    assert abs(vectors[:, 0] @ M @ saddle.escape[:, 0]) > 0.5


@pytest.mark.parametrize("has_mass", [False, True])
def test_multigrid_makes_lobpcg_converge_in_few_products(has_mass):
    A, spectrum = grid(70, 2)
    A.indices, A.indptr = A.indices.astype(np.int32), A.indptr.astype(np.int32)
    M = sp.csr_array(sp.eye_array(4900) - A / 12) if has_mass else None
    expected = (spectrum / (1 - has_mass * spectrum / 12))[::-1][:6]
    cycle = pyamg.ruge_stuben_solver(A).aspreconditioner()
    result = es.eigenpairs(A, 6, "smallest", mass=M, preconditioner=cycle)
    assert result.report.method == "lobpcg"
    assert result.report.products - result.certificate.products < 200
    assert_solves(result, A, M, expected, 8)


@pytest.mark.parametrize("dtype", DTYPES)
def test_lobpcg_escapes_from_a_saddle(dtype):
    A = random_graph(400).astype(dtype)
    values, vectors = scipy.linalg.eigh(dense(A))
    result = es.eigenpairs(A, 3, start=vectors[:, -4:-1], method="lobpcg")
    assert_solves(result, A, None, values[-3:], values[-1])


def with_diagonal_entry(n, value):
    return sp.diags_array(np.r_[np.ones(7), value, np.ones(n - 8)])


@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize(
    ("mass", "words"),
    [
        (lambda n: with_diagonal_entry(n, -1), "not positive definite.*negative pivot in row 7"),
        (lambda n: with_diagonal_entry(n, 0), "not positive definite.*singular.*row 7"),
        (lambda n: matrix_free(with_diagonal_entry(n, -1)), "not positive definite"),
        (lambda n: rod(n)[0] - sp.eye_array(n), "not positive definite"),
        (lambda n: with_diagonal_entry(n, np.nan), r"mass matrix is not finite: B\[7, 7\]"),
        (lambda n: sp.eye_array(n) + sp.eye_array(n, k=1), "mass matrix is not symmetric"),
        (lambda n: sp.eye_array(n + 1), "same size"),
    ],
)
def test_a_bad_mass_matrix_is_refused(n, mass, words):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(rod(n)[0], 2, mass=mass(n))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"near": 1, "which": "smallest"}, "contradict"),
        ({"near": np.inf}, "finite shift"),
        ({"near": 1j}, "real number"),
        ({"inverse": np.eye(30)}, "needs its shift"),
        ({"near": 1, "preconditioner": np.eye(30)}, "one end"),
        ({"method": "lanczos", "preconditioner": np.eye(30)}, "only the method lobpcg"),
        ({"method": "lobpcg", "which": "magnitude"}, "one end"),
        ({"method": "gradient", "mass": np.eye(30)}, "takes no mass"),
        ({"mass": "mass.mtx"}, "mass: .*file name"),
    ],
)
def test_options_that_contradict_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        es.eigenpairs(rod(30)[0], 2, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shift", [5, 5 - 1e-7, 5 - 1e-5, 5 + 1e-7])
def test_vectors_that_lack_the_value_on_the_shift_are_a_saddle(shift, dtype):
    A = sp.diags_array(np.arange(1.0, 501)).astype(dtype)
    neighbours = np.eye(500)[:, [3, 5]]
    assert es.certify(A, neighbours, near=shift).verdict == "saddle"
    repaired = es.eigenpairs(A, 3, near=shift, start=neighbours)
    assert_solves(repaired, A, None, [4, 5, 6], 1)


@pytest.mark.parametrize("missing", [1, 2])
def test_a_start_without_the_null_vectors_is_repaired(missing):
    L = sp.block_diag([laplacian(random_graph(200, seed)) for seed in (0, 1)])
    values, V = scipy.linalg.eigh(dense(L))
    others = V[:, missing : missing + 3]
    assert not es.certify(L, others, near=0).ok
    assert_solves(es.eigenpairs(L, 3, near=0, start=others), L, None, values[:3], values[-1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shift", [-1e3, 1e3, -1e17, 1e17])
def test_a_far_shift_costs_no_digits(shift, dtype):
    A, values = grid(30, 2)
    result = es.eigenpairs(A.astype(dtype), 3, near=shift)
    np.testing.assert_allclose(result.values, (values if shift > 0 else values[::-1])[:3], 1e-4)
    assert result.ok
    assert result.certificate.next_bound == pytest.approx(abs(shift), rel=0.01)


@pytest.mark.parametrize("stiffness", [1e8, 1e10, 1e12])
@pytest.mark.parametrize("aim", [{"which": "smallest"}, {"near": 0}, {"near": 0.9}])
@pytest.mark.parametrize("has_mass", [False, True])
def test_a_stiff_link_hides_no_value_in_single_precision(stiffness, aim, has_mass):
    link = stiffness * np.array([[1, -1], [-1, 1]])
    A = sp.block_diag([link, sp.diags_array(np.arange(1.0, 300))]).astype(np.float32)
    mass = sp.eye_array(301, dtype=np.float32) if has_mass else None
    result = es.eigenpairs(A, 3, mass=mass, **aim)
    order = np.argsort(result.values)
    errors = abs(result.values[order] - [0, 1, 2])
    bounds = result.certificate.value_errors[order]
    assert errors.max() < 1e-5 + 1e-13 * stiffness
    assert np.all(errors <= bounds)
    # The error of indefinite factors is measured in single precision, and dwarfs the gaps.
    assert result.certificate.verdict == ("tie" if aim.get("near") else "optimal")


def test_lobpcg_goes_on_while_the_values_fall():
    K = rod(600)[0]
    result = es.eigenpairs(K, 3, "smallest", method="lobpcg")
    assert_solves(result, K, None, 2 - 2 * np.cos(np.pi * np.arange(1, 4) / 601), 4)


def test_operands_made_for_another_aim_are_refused():
    A = grid(40, 2)[0]
    solve = splu(sp.csc_array(A)).solve
    with pytest.raises(ValueError, match="Check its shift"):
        es.eigenpairs(A, 3, near=0.003, inverse=solve)
    with pytest.raises(ValueError, match="favours the smallest"):
        es.eigenpairs(A, 3, preconditioner=solve)
    with pytest.raises(ValueError, match="1600 rows"):
        es.eigenpairs(A, 3, "smallest", preconditioner=lambda x: x[1:])


def test_a_list_of_masses_is_a_diagonal():
    K, masses = rod(200)[0], np.arange(1, 201)
    expected = scipy.linalg.eigvalsh(dense(K), np.diag(masses))[::-1][:2]
    np.testing.assert_allclose(es.eigenpairs(K, 2, mass=masses).values, expected)


def test_a_lead_within_rounding_is_no_saddle():
    L = sp.block_diag([laplacian(random_graph(20, seed)) for seed in range(12)])
    V = scipy.linalg.eigh(dense(L))[1]
    verdicts = {es.certify(L, V[:, j : j + 3], "smallest").verdict for j in range(9)}
    assert verdicts <= {"tie", "undecided"}


@pytest.fixture(scope="module")
def box():
    """Trilinear elements: a mass whose root is dear, and the values in closed form."""
    (Kx, Mx, x), (Ky, My, y), (Kz, Mz, z) = map(rod, (150, 13, 9))
    parts = ((Kx, My, Mz), (Mx, Ky, Mz), (Mx, My, Kz))
    K = sum(sp.kron(sp.kron(a, b), c, "csr") for a, b, c in parts)
    values = np.sort(x[:, None, None] + y[:, None] + z, axis=None)
    return K, sp.kron(sp.kron(Mx, My), Mz, "csr"), values


@pytest.mark.parametrize("lowered", [0, 1, 1 + 1e-6, 3])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_large_consistent_mass_needs_no_root(box, lowered, dtype):
    """Lowered by its first value, the stiffness is singular; by more, it is indefinite."""
    K, M, values = box
    K, values = (K - lowered * values[0] * M).astype(dtype), values - lowered * values[0]
    rounding = 30 * np.finfo(dtype).eps
    for aim in ({"which": "smallest"}, {"near": 0}):
        found = es.eigenpairs(K, 7, mass=M, **aim)
        expected = values[np.argsort(abs(values))[:7] if "near" in aim else slice(7)]
        assert (found.ok, found.report.method) == (True, "shift_invert")
        assert (abs(found.values - expected) <= found.certificate.value_errors + rounding).all()
        assert abs(found.vectors.T @ (M @ found.vectors) - np.eye(7)).max() < 30 * rounding
        assert found.residuals.max() < max(1e-8 * abs(expected).max(), 30 * rounding)


def test_a_large_indefinite_mass_is_refused(box):
    K, M, _ = box
    M = M - 0.045 * sp.eye_array(M.shape[0])
    with pytest.raises(ValueError, match="not positive definite"):
        es.eigenpairs(K, 3, "smallest", mass=M)


@pytest.mark.parametrize("products", [10, 60, 70, 90, 110])
def test_a_limit_leaves_true_vectors_without_the_root(box, products):
    K, M, _ = box
    with pytest.warns(es.ConvergenceWarning):
        found = es.eigenpairs(K, 12, "smallest", mass=M, max_products=products)
    X = found.vectors
    assert abs(X.T @ (M @ X) - np.eye(12)).max() < 1e-10
    residuals = np.linalg.norm(K @ X - M @ X * found.values, axis=0)
    assert found.residuals == pytest.approx(residuals, rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("moved", [0, -1e-4, -0.05])
def test_the_values_near_zero_come_by_distance_on_any_route(moved):
    A, values = grid(40, 2)
    values = values - values.min() + moved
    A = A - (grid(40, 2)[1].min() - moved) * sp.eye_array(1600)
    expected = values[np.argsort(abs(values))[:6]]
    assert es.eigenpairs(A, 6, near=0).values == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize(("dtype", "penalty"), [(np.float64, 1e14), (np.float32, 0)])
def test_zero_inside_the_spectrum_is_not_taken_for_its_end(dtype, penalty):
    """A few steps see no value below zero, and the norm's rounding dwarfs those that are."""
    A = rod(1500)[0] - sp.diags_array(np.r_[-penalty, np.full(1499, 4e-4)])
    values = np.linalg.eigvalsh(dense(A.astype(dtype))[penalty > 0 :, penalty > 0 :])
    found = es.eigenpairs(A.astype(dtype), 2, near=0)
    assert found.values == pytest.approx(values[np.argsort(abs(values))[:2]], rel=1e-3)


def test_a_stop_never_leaves_the_end_in_place_of_the_nearest():
    A = rod(1500)[0] - 2e-4 * sp.eye_array(1500)
    whole = es.eigenpairs(A, 2, near=0)
    for last in whole.report.history:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", es.ConvergenceWarning)
            found = es.eigenpairs(
                A, 2, near=0, callback=lambda s, at=last.products: s.products >= at
            )
        assert not found.ok or found.values == pytest.approx(whole.values)


def test_a_limit_that_was_meant_for_solves_gets_them():
    assert es.eigenpairs(grid(22, 3)[0], 4, near=0, max_products=150).ok
