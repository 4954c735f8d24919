"""`eigsh` and `svds` on matrices too large for the direct method, where SciPy's tests do not go."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from matrices import dense, grid, laplacian, matrix_free, planted, random_graph, rod

from eigenscape import ConvergenceWarning, eigsh, svds

PADDING = 5000
K, M = laplacian(random_graph(300)) + sp.eye_array(300), rod(300)[1]


def test_the_signatures_are_scipys():
    for ours, theirs in ((eigsh, sla.eigsh), (svds, sla.svds)):
        mine, scipys = (inspect.signature(f).parameters.values() for f in (ours, theirs))
        expected = [(p.name, p.default) for p in scipys]
        assert [(p.name, p.default) for p in mine][: len(expected)] == expected


@pytest.mark.parametrize("form", [sp.csr_array, matrix_free])
@pytest.mark.parametrize("mass", [None, M])
@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("mode", [None, "normal", "buckling", "cayley"])
def test_every_mode_picks_the_values_that_it_ranks_first(mode, which, mass, form):
    spectrum = scipy.linalg.eigvalsh(dense(K), None if mass is None else dense(mass))
    tops = {"normal": 1, "buckling": spectrum, "cayley": spectrum + 4.4}
    ranked = spectrum if mode is None else tops[mode] / (spectrum - 4.4)
    order = np.argsort(abs(ranked) if which[1] == "M" else ranked)
    chosen = {"L": order[-5:], "S": order[:5], "B": np.r_[order[:2], order[-3:]]}[which[0]]

    shift = {} if mode is None else {"sigma": 4.4, "mode": mode}
    w, V = eigsh(form(K), 5, None if mass is None else form(mass), which=which, **shift)

    MV = V if mass is None else mass @ V
    np.testing.assert_allclose(w, np.sort(spectrum[chosen]), rtol=1e-11)
    assert abs(K @ V - MV * w).max() < 1e-9
    np.testing.assert_allclose(V.T @ (K @ V if mode == "buckling" else MV), np.eye(5), atol=1e-10)
    assert V.flags.c_contiguous


@pytest.mark.parametrize(
    ("which", "expected"),
    [("LM", [3, -4, 5]), ("SM", [0.3, -0.2, 0.1]), ("SA", [-1.5, -2, -4]), ("LA", [2.5, 3, 5])],
)
def test_values_alone_come_in_scipys_order(which, expected):
    values = np.r_[5, -4, 3, 2.5, -2, -1.5, 0.3, -0.2, 0.1, np.linspace(0.5, 1, PADDING)]
    w = eigsh(sp.diags_array(values), 3, which=which, return_eigenvectors=False)
    np.testing.assert_allclose(w, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize("options", [{"which": "SA"}, {"which": "SM"}, {"sigma": 0}])
def test_every_component_of_a_graph_is_found(options, dtype):
    parts = [random_graph(40 + i, i) for i in range(11)] + [sp.csr_array((1, 1))]
    L = sp.block_diag([laplacian(sp.block_diag(parts)), 20 * sp.eye_array(PADDING)]).astype(dtype)
    w, V = eigsh(L, 14, v0=np.ones(L.shape[0]), **options)
    tol = 1e-4 if dtype == np.float32 else 1e-11
    expected = scipy.linalg.eigvalsh(dense(laplacian(sp.block_diag(parts))))[:14]
    assert (w.dtype, V.dtype) == (np.finfo(dtype).dtype, dtype)
    np.testing.assert_allclose(w, expected, atol=tol)
    assert abs(L @ V - V * w).max() < 10 * tol
    np.testing.assert_allclose(V.conj().T @ V, np.eye(14), atol=tol)


@pytest.mark.parametrize("which", ["LA", "SA"])
def test_one_side_of_a_shift_that_is_an_eigenvalue(which):
    w = eigsh(sp.diags_array(np.arange(3000.0)), 3, sigma=70 + 1e-12, which=which)[0]
    np.testing.assert_allclose(w, [71, 72, 73] if which == "LA" else [68, 69, 70], rtol=1e-13)


@pytest.mark.parametrize("scale", [0, 1])
def test_both_ends_are_orthogonal_even_where_they_meet(scale):
    w, V = eigsh(scale * sp.eye_array(500), 5, which="BE")
    np.testing.assert_allclose(w, scale, atol=1e-14)
    np.testing.assert_allclose(V.T @ V, np.eye(5), atol=1e-13)


def test_a_singular_mass_matrix_is_allowed_under_a_shift():
    stiffness = rod(801)[0]
    mass = sp.diags_array(np.arange(801.0) % 2)
    w, V = eigsh(stiffness, 4, mass, sigma=0)
    # Condensing the massless nodes leaves a rod of 400 with half the stiffness.
    np.testing.assert_allclose(w, 2 * np.sin(np.pi * np.arange(1, 5) / 802) ** 2, rtol=1e-9)
    assert abs(stiffness @ V - mass @ V * w).max() < 1e-12
    with pytest.raises(ValueError, match="not positive definite"):
        eigsh(stiffness, 4, mass)


def test_the_users_inverses_are_all_that_is_called():
    stiffness, mass, spectrum = rod(2000)
    stand_in = sla.LinearOperator(mass.shape, lambda x: 1 / 0, dtype=float)
    inverse = sla.LinearOperator(mass.shape, sla.splu(sp.csc_array(stiffness)).solve, dtype=float)
    w, _ = eigsh(stand_in, 3, matrix_free(mass), sigma=0, OPinv=inverse)
    np.testing.assert_allclose(w, spectrum[:3], rtol=1e-9)

    A = random_graph(2000)
    inverse = sla.LinearOperator(mass.shape, sla.splu(sp.csc_array(mass)).solve, dtype=float)
    w, _ = eigsh(A, 3, matrix_free(mass), Minv=inverse)
    np.testing.assert_allclose(w, eigsh(A, 3, mass)[0], rtol=1e-12)


def test_noisy_products_end_the_run_at_their_own_floor():
    A = random_graph(2000)
    rounded = sla.LinearOperator(A.shape, lambda x: (A @ x).astype(np.float32), dtype=float)
    np.testing.assert_allclose(eigsh(rounded, 3)[0], eigsh(A, 3)[0], rtol=1e-6)


def test_signs_do_not_depend_on_the_seed_where_entries_tie_in_size():
    first, *others = (eigsh(rod(300)[0], 4, rng=seed)[1] for seed in range(4))
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-8)


def test_giving_up_raises_scipys_exception_with_what_has_converged():
    A = sp.diags_array(np.r_[50, np.linspace(0, 1, 20_000)])
    with pytest.raises(sla.ArpackNoConvergence) as caught:
        eigsh(A, 3, maxiter=1)
    copy = pickle.loads(pickle.dumps(caught.value))
    np.testing.assert_allclose(copy.eigenvalues, [50])
    assert copy.eigenvectors.shape == (20_001, 1)
    with pytest.raises(sla.ArpackNoConvergence):
        svds(A, 3, maxiter=1)


def test_products_too_noisy_to_converge_warn():
    A, rng, count = random_graph(6000), np.random.default_rng(0), iter(range(10**9))

    def product(x):
        return A @ x + (next(count) > 5) * 1e-3 * rng.standard_normal(6000)

    with pytest.warns(ConvergenceWarning, match="unconverged"):
        eigsh(sla.LinearOperator(A.shape, product, dtype=float), 1)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"which": "lm"},
        {"ncv": 6},
        {"maxiter": 0},
        {"M": np.eye(3)},
        {"OPinv": M},
        {"Minv": M},
        {"M": M, "Minv": M, "sigma": 1},
        {"sigma": 1, "mode": "other"},
        {"sigma": 0, "mode": "cayley"},
        {"v0": np.ones(3)},
    ],
)
def test_bad_options_are_value_errors(options):
    with pytest.raises(ValueError):  # noqa: PT011
        eigsh(K, **options)


def test_number_types_follow_scipy():
    W = random_graph(200).astype(bool)
    assert {eigsh(W.astype(t), 2)[0].dtype for t in (bool, int, float)} == {np.dtype(float)}
    assert eigsh(W.toarray().astype(np.float16), 2)[0].dtype == float
    for call, dtype in ((eigsh, np.longdouble), (svds, np.longdouble), (svds, bool)):
        with pytest.raises(ValueError, match="type"):
            call(W.astype(dtype), 2)


@pytest.mark.parametrize("solver", ["arpack", "propack", "lobpcg"])
@pytest.mark.parametrize("form", [sp.csr_array, matrix_free])
def test_svds_finds_every_copy_in_ascending_order(solver, form):
    A, spectrum = grid(9, 3)
    A = sp.hstack([1j * A, sp.csr_array((729, 50))], format="csr")
    U, s, Vh = svds(form(A), 7, solver=solver, v0=np.ones(729), random_state=3)
    np.testing.assert_allclose(s, spectrum[:7][::-1], rtol=1e-13)
    np.testing.assert_allclose(U.conj().T @ A @ Vh.conj().T, np.diag(s), atol=1e-12)


@pytest.mark.parametrize("rank", [5, 60, 200])
def test_a_dense_semidefinite_mass_is_solved_with_a_shift(rank):
    A = grid(15, 2)[0]
    X = np.random.default_rng(rank).standard_normal((225, rank))
    expected = 1 / scipy.linalg.eigvalsh(X @ X.T, dense(A))[::-1][:3]
    w, V = eigsh(A, 3, M=X @ X.T, sigma=0)
    np.testing.assert_allclose(w, expected, rtol=1e-9)
    np.testing.assert_allclose(A @ V, X @ (X.T @ V) * w, atol=1e-9)


def test_arguments_that_scipy_takes_in_passing():
    values = scipy.linalg.eigvalsh(dense(K))
    np.testing.assert_allclose(eigsh(K.astype(complex), 2, which="LR")[0], values[-2:])
    np.testing.assert_allclose(eigsh(K, 2, mode="unused")[0], values[-2:])
    np.testing.assert_allclose(svds(K, 2, rng=np.random.SeedSequence(1))[1], values[-2:])


@pytest.mark.parametrize("form", [sp.csr_array, matrix_free])
def test_all_but_one_pair_of_a_complex_matrix_that_is_not_dense(form):
    A = planted(np.arange(1.0, 10), dtype=np.complex128)[0]
    w, V = eigsh(form(A), 8, which="LA")
    np.testing.assert_allclose(w, np.arange(2.0, 10))
    np.testing.assert_allclose(A @ V, V * w, atol=1e-12)
