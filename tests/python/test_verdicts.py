"""`recovered`, `ok` and the automatic rank, on inputs that invite a wrong word."""

import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
from bench.problems import measurements as draw
from bench.problems.measurements import distance

import eigenscape as es

pytestmark = pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
both_ways = pytest.mark.parametrize("certify", [True, False])


def low_rank(rng, m, n, values):
    return (rng.standard_normal((m, len(values))) * values) @ rng.standard_normal((len(values), n))


def linked_blocks(rng, links, has_offsets=False):
    """Blocks of 24 and 16 lines a side, of rank 2."""
    M = low_rank(rng, 40, 40, (1, 1))
    if has_offsets:
        M += 3 + rng.standard_normal((40, 1)) + rng.standard_normal(40)
    is_seen = (np.arange(40)[:, None] < 24) == (np.arange(40) < 24)
    for link in range(links):
        is_seen[(link, 24 + link) if link % 2 else (24 + link, link)] = True
    return M, np.where(is_seen, M, np.nan)


@both_ways
@pytest.mark.parametrize("links", [0, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_blocks_with_too_few_links_are_named_as_loose(seed, links, certify):
    fit = es.matrix_completion(
        linked_blocks(np.random.default_rng(seed), links)[1], 2, certify=certify
    )
    assert not fit.report.recovered
    assert not fit.ok
    assert (
        fit.solution.loose_rows.tolist() == fit.solution.loose_columns.tolist() == [*range(24, 40)]
    )
    assert np.isinf(fit.solution.interval(0, 30)).all()


@pytest.mark.parametrize("has_offsets", [False, True])
@pytest.mark.parametrize("links", [5, 8, 12])
def test_linked_blocks_are_recovered_only_if_they_are_right(links, has_offsets):
    recoveries = 0
    for seed in range(4):
        M, Y = linked_blocks(np.random.default_rng(seed), links, has_offsets)
        fit = es.matrix_completion(Y, 2)
        is_right = np.allclose(fit.solution, M, atol=1e-3)
        assert is_right or not (fit.report.recovered or (fit.ok and fit.report.misfit < 1e-6))
        recoveries += fit.report.recovered
    # With offsets, two blocks can slide against each other in nine ways.
    assert recoveries == 0 if has_offsets and links < 9 else has_offsets or links < 12 or recoveries


@pytest.mark.parametrize(("links", "is_ok"), [(3, False), (16, True)])
def test_noisy_blocks_need_their_links_too(links, is_ok):
    rng = np.random.default_rng(0)
    Y = linked_blocks(rng, links)[1] + 0.1 * rng.standard_normal((40, 40))
    fit = es.matrix_completion(Y, 2)
    assert (fit.ok, len(fit.solution.loose_rows)) == (is_ok, 0 if is_ok else 16)


@pytest.mark.parametrize("seed", range(1, 5))
def test_blocks_that_share_too_few_rows_are_loose(seed):
    M = low_rank(np.random.default_rng(seed), 40, 40, (1, 1, 1))
    is_seen = (np.arange(40)[:, None] < 24) == (np.arange(40) < 24)
    is_seen[:2] = True
    fit = es.matrix_completion(np.where(is_seen, M, np.nan), 3)
    assert not fit.ok
    assert len(fit.solution.loose_columns) in (16, 24)
    is_seen[2] = True
    assert es.matrix_completion(np.where(is_seen, M, np.nan), 3).report.recovered


@pytest.mark.parametrize(("entries", "loose"), [(2, [7]), (3, [])])
def test_a_row_needs_as_many_entries_as_the_rank(entries, loose):
    Y = low_rank(np.random.default_rng(0), 300, 200, (1, 1, 1))
    Y[7, entries:] = np.nan
    fit = es.matrix_completion(Y, 3, error_bar="solution")
    assert fit.ok
    assert (fit.report.recovered, fit.solution.loose_rows.tolist()) == (not loose, loose)
    assert np.isinf(fit.error_bar.solution_bound) == bool(loose)


def ambiguous_designs():
    rng = np.random.default_rng(0)
    plane = np.kron(*[la.dft(12)[:, :5]] * 2)
    real = la.block_diag(*rng.standard_normal((2, 80, 10)))
    return {
        "copies": np.tile(np.eye(20), (5, 1)),
        "a line's spectrum": la.dft(64)[:, :16],
        "a picture's spectrum, with its twin": plane,
        "two real blocks": real,
        "two complex blocks": la.block_diag(*draw.gaussian(rng, (2, 80, 10), True)),
    }


@both_ways
@pytest.mark.parametrize("name", ambiguous_designs())
@pytest.mark.parametrize("is_single", [False, True])
def test_one_of_many_exact_signals_is_no_recovery(name, is_single, certify):
    A = ambiguous_designs()[name]
    x = draw.gaussian(np.random.default_rng(1), A.shape[1:], np.iscomplexobj(A))
    single = np.complex64 if np.iscomplexobj(A) else np.float32
    design = A.astype(single) if is_single else A
    fit = es.phase_retrieval(design, abs(A @ x) ** 2, start=x, certify=certify)
    assert "not unique" in fit.report.message
    assert (fit.ok, fit.report.recovered) == (False, False)


@both_ways
@pytest.mark.parametrize("seed", range(3))
def test_the_one_free_sign_of_a_large_signal_is_found(seed, certify):
    rng = np.random.default_rng(seed)
    rows, cols = np.repeat(np.arange(12_000), 12), rng.integers(3000, size=144_000)
    A = sp.block_diag([sp.csr_array((rng.standard_normal(144_000), (rows, cols)))] * 2).tocsr()
    x = rng.standard_normal(6000)
    assert (
        "not unique" in es.phase_retrieval(A, (A @ x) ** 2, start=x, certify=certify).report.message
    )


def test_repeated_measurements_determine_no_more():
    rng = np.random.default_rng(0)
    F, A = rng.standard_normal((12, 2)), np.tile(rng.standard_normal((15, 12, 12)), (10, 1, 1))
    assert not es.matrix_sensing(A, np.tensordot(A, F @ F.T), 2).ok


@both_ways
def test_a_large_fit_is_recovered_only_after_its_test(certify):
    rng = np.random.default_rng(0)
    A = es.coded_diffraction(1j ** rng.integers(4, size=(6, 80, 80)))
    fit = es.phase_retrieval(A, abs(A @ draw.gaussian(rng, (6400,), True)) ** 2, certify=certify)
    assert (fit.ok, fit.report.recovered) == (True, certify)
    assert fit.report.products < (330 if certify else 80)


@pytest.mark.parametrize("seed", range(3))
def test_a_spectrograms_wrong_minimum_is_left(seed):
    x = draw.gaussian(np.random.default_rng(seed), (64,), True)
    window = np.exp(-0.5 * ((np.arange(64) - 32) / 8) ** 2)
    A = np.vstack([la.dft(64) * np.roll(window, hop) for hop in range(0, 64, 4)])
    fit = es.phase_retrieval(A, abs(A @ x) ** 2)
    assert fit.report.recovered
    assert distance(fit.solution, x) < 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_a_wrong_answer_of_scarce_data_is_not_ok(seed):
    rng = np.random.default_rng(seed)
    for problem in (draw.phase(rng, 64, 100), draw.phase(rng, 64, 76), draw.table(rng, 1.15, 10)):
        fit = problem.fit()
        assert problem.error(fit) < 1e-4 or not fit.ok


@pytest.mark.parametrize("seed", [(14, 77), (17, 77), (85, 1200)])
def test_a_line_that_magnifies_the_misfit_is_not_recovered_wrongly(seed):
    problem = draw.table(np.random.default_rng(seed), 1.2, 100)
    fit = problem.fit()
    assert problem.error(fit) < 1e-5 or not fit.ok


@pytest.mark.parametrize(("seed", "series"), [(70, 2), (136, 2), (146, 3)])
def test_a_cooled_fit_in_a_wrong_minimum_is_not_ok(seed, series):
    problem = draw.completion(np.random.default_rng([seed, 2000, series]), 150, 894, (10, 5.5, 1))
    fit = problem.fit(seed=seed)
    assert problem.error_where_fixed(fit) < 1e-4 or not fit.ok


def test_a_scarce_fit_with_faint_noise_is_ok():
    problem = draw.phase(np.random.default_rng(0), 64, 106, noise=1e-5)
    assert problem.fit().ok


@pytest.mark.parametrize("seed", [2, 4, 12, 17])
def test_scarce_noisy_entries_leave_an_error_like_their_noise(seed):
    problem = draw.table(np.random.default_rng(seed), 2, 3, 0.05)
    fit = problem.fit()
    assert fit.ok
    assert problem.error(fit) < 0.08


def test_a_missing_corner_is_filled():
    rng = np.random.default_rng(0)
    M = low_rank(rng, 300, 200, (1, 1, 1))
    Y = M + 0.1 * rng.standard_normal(M.shape)
    Y[100:, 60:] = np.nan
    fit = es.matrix_completion(Y, "auto")
    assert fit.solution.rank == 3
    assert np.std((fit.solution.toarray() - M)[100:, 60:]) < 0.05


@pytest.mark.parametrize("largest", [1, 300, 1e6, 1e10])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_columns_may_be_in_mixed_units(noise, largest):
    rng = np.random.default_rng(0)
    plain, units = low_rank(rng, 400, 20, (1, 1, 1)) + 5, np.geomspace(1, largest, 20)
    is_hidden = rng.random(plain.shape) < 0.2
    Y = np.where(is_hidden, np.nan, (plain + noise * rng.standard_normal(plain.shape)) * units)
    found = es.matrix_completion(Y[20:], "auto").solution
    for rows, part in ((slice(20, None), found), (slice(20), found.fold_in(Y[:20]))):
        errors = ((part.toarray() / units - plain[rows]) / plain.std(axis=0))[is_hidden[rows]]
        assert np.sqrt(np.mean(errors**2)) < noise + 1e-5
    lower, upper = found.interval(0, np.arange(20))
    assert noise == 0 or np.ptp(np.log((upper - lower) / units)) < 2


@pytest.mark.parametrize(("mean", "spread"), [(2000, 5), (1e5, 10), (1.7e9, 100)])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("rank", [2, "auto"])
def test_a_column_may_be_a_year_or_a_time(rank, noise, mean, spread):
    rng = np.random.default_rng(0)
    plain, is_hidden = low_rank(rng, 100, 10, (1, 1)), rng.random((100, 10)) < 0.2
    Y = plain + noise * rng.standard_normal(plain.shape)
    Y[:, 0] = mean + spread * Y[:, 0]
    fit = es.matrix_completion(np.where(is_hidden, np.nan, Y), rank)
    found = fit.solution.toarray()
    found[:, 0] = (found[:, 0] - mean) / spread
    assert fit.ok
    assert np.std((found - plain)[is_hidden]) < 2 * noise + 1e-3


@pytest.mark.parametrize("entries", [0, 1, 2, 3, 5, 20])
def test_a_new_rows_intervals_grow_as_its_entries_dwindle(entries):
    rng = np.random.default_rng(0)
    Y = low_rank(rng, 500, 60, (1, 1, 1)) + 0.05 * rng.standard_normal((500, 60))
    found = es.matrix_completion(np.where(rng.random((200, 60)) < 0.5, Y[:200], np.nan), 3).solution
    is_seen = rng.random((300, 60)).argsort(axis=1) < entries
    new = found.fold_in(np.where(is_seen, Y[200:], np.nan))
    lower, upper = new.interval(*np.nonzero(~is_seen))
    assert 0.88 < np.mean((lower <= Y[200:][~is_seen]) & (Y[200:][~is_seen] <= upper)) < 0.995


@pytest.mark.parametrize("seed", range(6))
def test_a_twisted_band_is_not_ok(seed):
    rng = np.random.default_rng(seed)
    M, is_seen = low_rank(rng, 60, 60, (1, 1)), abs(np.subtract.outer(range(60), range(60))) <= 6
    fit = es.matrix_completion(
        np.where(is_seen, M + 0.01 * rng.standard_normal(M.shape), np.nan), 2
    )
    assert fit.report.misfit < 0.02 or not fit.ok


@pytest.mark.parametrize("rank", [2, "auto"])
@pytest.mark.parametrize("seed", [1, 3])
def test_a_noisy_band_is_untwisted(seed, rank):
    problem = draw.band(np.random.default_rng(seed), 8, 0.015)
    fit = problem.fit(rank=rank)
    assert fit.ok
    assert problem.error(fit) < 0.04


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("empty_columns", [0, 1])
def test_noise_or_an_unmeasured_entry_hides_no_ambiguity(empty_columns, noise):
    rng = np.random.default_rng(0)
    A = np.pad(la.block_diag(*rng.standard_normal((2, 100, 10))), ((0, 0), (0, empty_columns)))
    x = rng.standard_normal(A.shape[1])
    assert not es.phase_retrieval(A, (A @ x + noise * rng.standard_normal(200)) ** 2).ok


@pytest.mark.parametrize("noise", [0, 0.01])
def test_pixels_that_every_mask_hides_leave_no_bound(noise):
    rng = np.random.default_rng(0)
    masks, x = 1j ** rng.integers(4, size=(8, 9, 9)), draw.gaussian(rng, (81,), True)
    masks[:, 0, 0] = 0
    A = es.coded_diffraction(masks)
    y = (abs(A @ x) + noise * rng.standard_normal(A.shape[0])) ** 2
    fit = es.phase_retrieval(A, y, error_bar="solution")
    assert (fit.ok, fit.report.recovered, fit.error_bar.solution_bound) == (True, False, np.inf)
    assert distance(fit.solution[1:], x[1:]) < 2 * noise + 1e-6


@pytest.mark.parametrize("fault", ["none", "a negative value", "unequal factors", "a higher rank"])
@pytest.mark.parametrize("seed", range(3))
def test_a_sensed_matrix_outside_the_model_gets_no_small_bound(seed, fault):
    rng = np.random.default_rng(seed)
    F, A = draw.planted(rng, 20, (1, 1, 1)), rng.standard_normal((300, 20, 20))
    (a, _, c), M = F.T, F[:, :2] @ F[:, :2].T
    M += (
        0.1
        * {
            "none": 0,
            "a negative value": -np.outer(c, c),
            "unequal factors": np.outer(a, c) - np.outer(c, a),
            "a higher rank": np.outer(c, c),
        }[fault]
    )
    y = np.tensordot(A, M) + 0.02 * rng.standard_normal(300)
    fit = es.matrix_sensing(A, y, 2, error_bar="solution")
    assert la.norm(fit.solution.toarray() - M) / la.norm(M) < fit.error_bar.solution_bound
    assert np.isfinite(fit.error_bar.solution_bound) == (fault == "none")


@pytest.mark.parametrize("noise", [0, 1e-9])
@pytest.mark.parametrize("is_complex", [False, True])
def test_an_exact_fits_bound_is_tight(is_complex, noise):
    problem = draw.phase(np.random.default_rng(0), 64, 400, is_complex, noise)
    fit = problem.fit(error_bar="solution")
    error = problem.bounded_error(fit)
    assert error < fit.error_bar.solution_bound < 2 * error + 1e-14


@pytest.mark.parametrize("ridge", [0, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_separate_blocks_are_each_fitted_and_get_no_bound(seed, ridge):
    M, Y = linked_blocks(np.random.default_rng(seed), 0)
    fit = es.matrix_completion(Y, 2, ridge=ridge, error_bar="solution")
    assert np.nanmax(abs(fit.solution.toarray() - Y)) < 0.05 * abs(M).max()
    assert np.isinf(fit.error_bar.solution_bound)


def test_a_fit_without_a_ridge_is_not_taken_for_noiseless():
    fit = draw.table(np.random.default_rng(0), 8, 10).fit(rank=2, ridge=0, error_bar="solution")
    assert np.isinf(fit.error_bar.solution_bound)


@pytest.mark.parametrize("seed", [6, 19, 27, 31])
def test_a_noisy_bands_bound_holds(seed):
    rng = np.random.default_rng(seed)
    M, is_seen = low_rank(rng, 60, 60, (1, 1)), abs(np.subtract.outer(range(60), range(60))) <= 6
    Y = np.where(is_seen, M + 0.2 * rng.standard_normal(M.shape), np.nan)
    fit = es.matrix_completion(Y, 2, error_bar="solution")
    assert la.norm(fit.solution.toarray() - M) < fit.error_bar.solution_bound * la.norm(M)


def test_too_low_a_rank_gets_no_bound():
    rng = np.random.default_rng(0)
    for problem in (draw.table(rng, 8, 10, 0.02), draw.quadratic(rng, 24, 700, (1, 1, 0.2), 0.01)):
        fit = problem.fit(rank=2, error_bar="solution")
        assert np.isinf(fit.error_bar.solution_bound)
        assert "the rank may be too low" in fit.report.notices[-1]


def test_small_loadings_are_not_taken_for_other_units():
    rng = np.random.default_rng(0)
    M = low_rank(rng, 200, 300, (1,))
    Y = np.where(rng.random(M.shape) < 0.5, M + 0.01 * rng.standard_normal(M.shape), np.nan)
    found = es.matrix_completion(Y, "auto").solution
    assert (found.rank, len(found.column_scales)) == (1, 0)


@pytest.mark.parametrize("is_complex", [False, True])
def test_the_rank_of_a_rectangle_is_sensed(is_complex):
    rng = np.random.default_rng(0)
    left, right = (draw.gaussian(rng, (side, 3), is_complex) for side in (9, 14))
    M, A = left * (1, 0.2, 0.02) @ right.T, draw.gaussian(rng, (250, 9, 14), is_complex)
    fit = es.matrix_sensing(A, np.tensordot(A.conj(), M), "auto")
    assert (fit.solution.rank, fit.report.recovered) == (3, True)
    np.testing.assert_allclose(fit.solution, M, atol=1e-5)


@pytest.mark.parametrize("limit", [30, 90, 150, 250, 400, 700])
def test_every_stage_keeps_to_the_budget(limit):
    rng = np.random.default_rng(0)
    for problem, rank in (
        (draw.table(rng, 1.5, 10), {}),
        (draw.table(rng, 5, 10, 0.05), {"rank": "auto"}),
        (draw.phase(rng, 12, 80), {}),
        (draw.sensing(rng, 10, 120, (1, 0.5), 0.01), {"rank": "auto"}),
    ):
        report = problem.fit(max_products=limit, error_bar="solution", **rank).report
        assert report.products <= limit + 12
        assert report.status in ("converged", "product_limit")
