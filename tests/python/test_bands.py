"""Bands and counts beside LAPACK and closed forms."""

import os

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matrices import dense, grid, laplacian, matrix_free, planted, random_graph, rod

import eigenscape as es

DRAWS = int(os.environ.get("EIGENSCAPE_DRAWS", 60))
DTYPES = [np.float64, np.complex128, np.float32, np.complex64]
seeds = st.integers(0, 2**32 - 1)


def check(A, band, expected, mass=None, truth_error=0.0, **options):
    """The pairs are all there, orthonormal, and within their bounds of the truth."""
    found = es.eigenpairs(A, between=band, mass=mass, **options)
    assert found.ok
    assert len(found.values) == len(expected)
    assert (np.diff(found.values) >= 0).all()
    errors = np.abs(found.certificate.values - expected)
    assert (errors <= found.certificate.value_errors + truth_error).all()
    X = dense(found.vectors)
    weighted = X if mass is None else mass @ X
    eps = np.finfo(found.values.dtype).eps
    assert np.abs(X.conj().T @ weighted - np.eye(len(expected))).max(initial=0) < 2000 * eps
    if found.report.method == "slicing":
        assert found.certificate.failure_probability == 0
        assert es.count(A, band, mass=mass) == len(expected)
    return found


def band_around(values, rng, most=150):
    """Ends in clear gaps, on values, or far outside."""
    gaps = np.flatnonzero(np.diff(values) > 1e-3 * np.abs(values).max() / 4) + 1
    cuts = np.r_[0, gaps, len(values)]
    first = rng.choice(cuts[:-1])
    later = cuts[cuts > first]
    last = rng.choice(later[later <= max(later[0], first + most)])
    padded = np.r_[values[0] - rng.choice([1, 1e9, np.inf]), values]
    padded = np.r_[padded, values[-1] + rng.choice([1, 1e9, np.inf])]
    low = rng.choice([values[first], (padded[first] + values[first]) / 2])
    high = rng.choice([values[last - 1], (values[last - 1] + padded[last + 1]) / 2])
    return (low, high), values[first:last]


@settings(max_examples=DRAWS)
@given(seeds, st.sampled_from(DTYPES), st.sampled_from([2, 7, 60, 400, 1700]), st.booleans())
def test_planted_clusters(seed, dtype, n, is_dense):
    rng = np.random.default_rng(seed)
    levels = np.round(rng.normal(rng.choice([0, 3]), 1, rng.integers(1, n + 1)), rng.choice([1, 9]))
    spread = rng.choice([0, 1e-13, 1e-9, 1e-6]) * rng.random(n)
    unit = 10.0 ** rng.integers(-12, 12)
    values = np.sort(rng.choice(levels, n) + spread)
    band, expected = band_around(values, rng)
    A = planted(unit * values, seed, dtype)[0]
    A = A.toarray() if is_dense and n < 1000 else A
    rounding = 10 * np.finfo(dtype).eps * unit * np.abs(values).max()
    check(A, (unit * band[0], unit * band[1]), unit * expected, truth_error=rounding, seed=seed)


@example(997827, 5, 0.3, 12)  # The mass has one entry beside a much smaller diagonal one.
@settings(max_examples=DRAWS)
@given(seeds, st.sampled_from([5, 80, 500]), st.sampled_from([0, 0.3]), st.sampled_from([0, 3, 12]))
def test_graded_pencils_with_a_singular_stiffness_or_mass(seed, n, massless, decades):
    """Each unknown has its own units, which leaves the eigenvalues as they are."""
    rng = np.random.default_rng(seed)
    K = laplacian(random_graph(n, seed, degree=4))
    has_mass = np.r_[True, True, rng.random(n - 2) >= massless]
    M = sp.diags_array(has_mass * rng.uniform(0.1, 2, n))
    if rng.random() < 0.5:
        M = M @ rod(n)[1] @ M
    inverses = scipy.linalg.eigh(dense(M), dense(K + M), eigvals_only=True)
    values = 1 / inverses[::-1][: has_mass.sum()] - 1
    values[0] = 0
    band, expected = band_around(values, rng)
    D = sp.diags_array(10.0 ** rng.uniform(-decades, decades, n))
    rounding = 1e-13 * (1 + expected) ** 2
    band = (band[0] * (1 - 1e-11), band[1] * (1 + 1e-11))
    check(sp.csr_array(D @ K @ D), band, expected, sp.csr_array(D @ M @ D), rounding)


@example(11237, True)
@settings(max_examples=DRAWS // 2)
@given(seeds, st.booleans())
def test_graded_values_keep_their_digits(seed, has_both_signs):
    rng = np.random.default_rng(seed)
    values = 10.0 ** rng.uniform(-25, 3, 300) * (rng.choice([-1, 1], 300) if has_both_signs else 1)
    ends = np.sort(rng.choice(np.r_[values, np.zeros(60)], 2))
    expected = np.sort(values[(values >= ends[0]) & (values <= ends[1])])
    found = check(sp.diags_array(values), ends, expected)
    assert found.values == pytest.approx(expected, rel=1e-8, abs=0)


@settings(max_examples=DRAWS // 3)
@given(seeds, st.sampled_from(DTYPES))
def test_an_operator_gets_a_filter(seed, dtype):
    rng = np.random.default_rng(seed)
    values = np.sort(np.round(rng.uniform(-1, 3, 1200) ** rng.choice([1, 2]), rng.choice([2, 9])))
    band, expected = band_around(values, rng, most=40)
    A = planted(values, seed, dtype)[0]
    found = check(matrix_free(A), band, expected, truth_error=90 * np.finfo(dtype).eps, seed=seed)
    assert found.report.method == "filter"
    assert found.certificate.failure_probability == 1e-6


@pytest.mark.parametrize(("side", "dimensions", "band"), [(60, 2, (1, 1.7)), (14, 3, (3, 4))])
def test_a_wide_band_is_sliced(side, dimensions, band):
    A, values = grid(side, dimensions)
    expected = np.sort(values[(values >= band[0] - 1e-13) & (values <= band[1] + 1e-13)])
    found = check(A, band, expected, truth_error=1e-14)
    assert "1 slice" not in found.report.message
    assert np.linalg.norm(A @ found.vectors - found.vectors * found.values, axis=0).max() < 1e-8
    assert found.certificate.subspace_error < 1e-2


def test_bounds_on_the_vectors_hold():
    values = np.linspace(0, 1, 900) ** 2
    A, V = planted(values)
    found = es.eigenpairs(A, between=(0.1, 0.3), tol=1e-3)
    U = dense(V)[:, (values >= 0.1) & (values <= 0.3)]
    X, bounds = found.vectors, found.certificate
    assert (np.linalg.norm(X - U * (U * X).sum(axis=0), axis=0) <= bounds.vector_errors).all()
    assert np.linalg.norm(X - U @ (U.T @ X), 2) <= bounds.subspace_error < 1


@pytest.mark.parametrize("band", [(4, 4), (4, 4.01), (3.99, 4), (3.995, 4.005)])
def test_a_value_with_ninety_copies(band):
    A, values = grid(90, 2)
    expected = np.sort(values[(values >= band[0] - 1e-13) & (values <= band[1] + 1e-13)])
    assert np.count_nonzero(np.abs(expected - 4) < 1e-13) == 90
    check(A, band, expected, truth_error=1e-14)


def test_an_operator_with_many_copies_in_a_gap():
    values = np.r_[np.linspace(-2, -1, 700), np.full(30, 0.25), np.linspace(1, 2, 700)]
    A = matrix_free(planted(values)[0])
    check(A, (0, 0.5), values[700:730], truth_error=1e-14)
    check(A, (0.4, 0.9), np.empty(0))
    check(A, (5, 6), np.empty(0))


def test_an_operator_with_a_mass_matrix():
    K, M, values = rod(1500)
    check(matrix_free(K), (values[700] - 1e-9, values[720] + 1e-9), values[700:721], M, 1e-14)


@pytest.mark.parametrize("band", [(-2, -1), (0.5, 0.5), (13, np.inf), (-np.inf, -np.inf)])
def test_an_empty_band(band):
    K, M, _ = rod(50)
    found = check(K, band, np.empty(0), M)
    assert found.vectors.shape == (50, 0)
    assert found.certificate.verdict == "optimal"


def test_constraints_and_unused_unknowns_add_no_values():
    K, M, _ = rod(200)
    ties = sp.csr_array(([1.0, -1, 1], ([0, 0, 1], [20, 90, 150])), shape=(2, 200))
    A = sp.block_diag([sp.block_array([[K, ties.T], [ties, None]]), sp.csr_array((3, 3))], "csr")
    B = sp.block_diag([M, sp.csr_array((5, 5))], "csr")
    Z = scipy.linalg.null_space(ties.toarray())
    values = scipy.linalg.eigh(Z.T @ K @ Z, Z.T @ M @ Z, eigvals_only=True)
    assert es.count(A, (-np.inf, np.inf), mass=B) == 198
    for low, high in ((-np.inf, 0.1), (1, 2)):
        check(A, (low, high), values[(values > low) & (values < high)], B, 1e-13)


def test_a_value_just_outside_an_end_is_left_out():
    values = np.r_[np.linspace(0, 0.9, 600), 1, 1 + 1e-11, np.linspace(1.1, 2, 600)]
    A = planted(values)[0]
    check(A, (0.89, 1), values[(values >= 0.89) & (values <= 1)], truth_error=1e-15)
    check(A, (1 + 1e-11, 1.11), values[(values > 1) & (values <= 1.11)], truth_error=1e-15)


def test_a_band_beyond_the_memory_is_refused_with_its_count():
    A = sp.diags_array(np.arange(1e6))
    with pytest.raises(ValueError, match=r"holds 900001 eigenvalues.* needs .* GB of memory"):
        es.eigenpairs(A, between=(0, 900_000))


def test_an_operator_is_counted_only_exactly():
    K, _, _ = rod(1500)
    assert es.count(matrix_free(K), (0, 2)) == 750
    with pytest.raises(ValueError, match="exact count needs factors"):
        es.count(matrix_free(rod(20_001)[0]), (0, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"between": (2, 1)}, "lower one first"),
        ({"between": (0, np.nan)}, "Give two numbers"),
        ({"between": 3}, "Pass two numbers"),
        ({"between": ("0", 1)}, "low end of between"),
        ({"between": (0, 1), "k": 2}, "either their number"),
        ({}, "either their number"),
        ({"between": (0, 1), "near": 1}, "takes no near"),
        ({"between": (0, 1), "which": "smallest"}, "takes no which"),
        ({"between": (0, 1), "mass": -np.ones(9)}, "not positive definite"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ValueError, match=message):
        es.eigenpairs(np.eye(9), **options)


def test_a_stopped_run_has_the_lowest_pairs():
    A, values = grid(60, 2)
    steps = []
    with pytest.warns(es.ConvergenceWarning, match="asked to stop"):
        found = es.eigenpairs(
            A, between=(1, 1.7), callback=lambda step: steps.append(step) or step.converged > 100
        )
    expected = np.sort(values[values >= 1])[: len(found.values)]
    assert found.certificate.verdict == "undecided"
    assert len(found.values) > 30
    assert found.values == pytest.approx(expected)
    assert steps[0].certifying


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"max_products": 1}, {"max_products": 150}])
@pytest.mark.parametrize("form", [sp.csr_array, matrix_free])
def test_limits_end_a_band(limit, form):
    with pytest.warns(es.ConvergenceWarning, match="raise"):
        found = es.eigenpairs(form(grid(40, 2)[0]), between=(1, 2), **limit)
    assert found.vectors.shape == (1600, len(found.values))


def test_the_time_limit_ends_a_count_and_a_factorisation():
    A = grid(30, 2)[0]
    with pytest.raises(TimeoutError):
        es.count(A, (1, 2), time_limit=0)
    with pytest.raises(TimeoutError):
        es.factorise(A, 1, time_limit=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("near", [0, 0.3])
def test_kept_factors_serve_several_calls(dtype, near):
    K, M, values = rod(300)
    K, M = 1e6 * K.astype(dtype), M.astype(dtype)
    scratch = K.copy()
    inverse = es.factorise(scratch, 1e6 * near, mass=M)
    scratch.data[:] = 0
    for k in (2, 7):
        expected = 1e6 * values[np.argsort(np.abs(values - near))[:k]]
        found = es.eigenpairs(K, k, near=1e6 * near, mass=M, inverse=inverse)
        assert found.values == pytest.approx(expected, rel=float(np.finfo(dtype).eps) ** 0.5)
    ours = es.eigsh(K, 7, M, sigma=1e6 * near, OPinv=inverse, return_eigenvectors=False)
    assert np.sort(ours.real) == pytest.approx(np.sort(expected), rel=1e-3)
    with pytest.raises(ValueError, match="Check its shift"):
        es.eigenpairs(K, 2, near=2e6, mass=M, inverse=inverse)


def beam(elements, clamped=True):
    """Cubic elements on a unit length. Clamped, its values are the fourth powers of 1.8751, …"""
    h = 1 / elements
    k = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]]) / h**3
    m = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]])
    units, places = np.array([1, h, 1, h]), 2 * np.arange(elements)[:, None] + np.arange(4)
    pattern = np.repeat(places, 4, 1).ravel(), np.tile(places, 4).ravel()
    free = slice(2 * clamped, None)
    return [
        sp.csr_array((np.tile((units[:, None] * a * units).ravel(), elements), pattern))[free, free]
        for a in (k, m * h / 420)
    ]


@pytest.mark.parametrize(("elements", "dtype"), [(1500, np.float64), (60, np.float32)])
def test_a_stiff_model_counts_no_value_from_outside(elements, dtype):
    K, M = (A.astype(dtype) for A in beam(elements))
    assert [es.count(K, band, mass=M) for band in ((0, 6), (25, 600), (6, 25))] == [0, 1, 1]
    assert es.eigenpairs(K, between=(25, 600), mass=M).values == pytest.approx([485.5], rel=0.05)


def test_a_count_that_rounding_would_decide_is_refused():
    K, M = beam(20_000)
    with pytest.raises(ValueError, match="rounding hides on which side"):
        es.count(K, (0, 6), mass=M)


@pytest.mark.parametrize(
    ("form", "stiffness"), [("single", 1), ("single", 1e9), ("double", 1), ("double", 1e4)]
)
@pytest.mark.parametrize("lowered", [0, 500])
def test_multipliers_in_any_units(form, stiffness, lowered):
    K, M = beam(20, clamped=False)
    K = stiffness * (K - lowered * M)
    C, one = sp.eye_array(2, 42), sp.eye_array(2)
    rows = [[K, C.T], [C, None]]
    if form == "double":
        rows = [[K, C.T, C.T], [C, -one, one], [C, one, -one]]
    A = sp.csr_array(sp.block_array(rows))
    B = sp.block_diag([M, sp.csr_array((A.shape[0] - 42,) * 2)], "csr")
    values = scipy.linalg.eigh(dense(K)[2:, 2:], dense(M)[2:, 2:], eigvals_only=True)
    lowest = es.eigenpairs(A, 4, "smallest", mass=B)
    band = es.eigenpairs(A, between=(-np.inf, values[3:5].mean()), mass=B)
    for found in (lowest, band):
        assert found.values == pytest.approx(values[:4], rel=1e-6)
    assert es.count(A, (-np.inf, np.inf), mass=B) == 40
    with pytest.raises(ValueError, match="only 40 eigenvalues are finite"):
        es.eigenpairs(A, 41, "smallest", mass=B)


@pytest.mark.parametrize("digits", [13, 14, 15, 16, 17])
def test_rounded_directions_without_stiffness_or_mass_add_no_values(digits):
    K, M, values = rod(80)
    direction = np.outer(*[[np.cos(0.4), np.sin(0.4)]] * 2)
    grades = sp.diags_array(np.random.default_rng(0).uniform(1, 3, 80))
    A, B = (sp.kron(grades @ X @ grades, direction, "csr") for X in (K, M))
    for X in (A, B):
        X.data[:] = [float(f"{entry:.{digits}g}") for entry in X.data]
    A, B = ((X + X.T) / 2 for X in (A, B))
    found = es.eigenpairs(A, between=(values[1:3].mean(), values[8:10].mean()), mass=B)
    assert found.values == pytest.approx(values[2:9])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("dtype", "band"),
    [
        *((dtype, band) for dtype in (np.float32, float) for band in ((0, 0), (-np.inf, 0))),
        *((float, band) for band in ((3e-17, 3e-17), (-np.inf, -1e-30))),
    ],
)
def test_a_band_may_end_on_a_null_space(dtype, sign, band):
    L = sign * sp.block_diag([laplacian(random_graph(60, seed)) for seed in range(3)], "csr")
    found = es.eigenpairs(L.astype(dtype), between=band)
    assert len(found.values) == (180 if sign < 0 and band[0] < 0 else 3)


def test_a_loose_tolerance_loses_no_value_of_an_operator():
    values = np.linspace(1, 2, 1500)
    band = values[700] - 1e-12, values[710] + 1e-12
    check(matrix_free(sp.diags_array(values)), band, values[700:711], tol=1e-2)


def test_a_mass_operator_is_formed_and_checked():
    K, M, values = rod(1500)
    found = es.eigenpairs(K, between=(values[5] - 1e-9, values[9] + 1e-9), mass=matrix_free(M))
    assert (found.values, found.report.method) == (pytest.approx(values[5:10]), "slicing")
    masses = np.logspace(-4, 0, 1500)
    masses[7] *= -1
    with pytest.raises(ValueError, match="not positive definite"):
        es.count(K, (0, 1), mass=matrix_free(sp.diags_array(masses)))


@pytest.mark.parametrize("seed", range(4))
def test_single_precision_proves_a_band_of_many_decades(seed):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.choice([-1, 1], 400) * 10 ** rng.uniform(-12, 0, 400)).astype(np.float32)
    check(sp.diags_array(values), (values[20], values[240]), values[20:241])


def test_ctrl_c_reaches_the_caller():
    def interrupt(step):
        if step.converged > 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        es.eigenpairs(grid(60, 2)[0], between=(1, 1.7), callback=interrupt)
