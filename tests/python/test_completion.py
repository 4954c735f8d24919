import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenscape as es


def planted(m=60, n=45, rank=3, share=0.6, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    M = rng.standard_normal((m, rank)) @ rng.standard_normal((rank, n))
    if noise:
        M += 3 + rng.standard_normal((m, 1)) + rng.standard_normal(n)
    return M, np.where(rng.random((m, n)) < share, M + noise * rng.standard_normal((m, n)), np.nan)


def as_sparse(Y):
    places = np.nonzero(~np.isnan(Y))
    return sp.coo_array((Y[places], places), Y.shape)


@settings(max_examples=30)
@given(
    st.integers(30, 70),
    st.integers(30, 70),
    st.integers(1, 4),
    st.sampled_from([1e-100, 1, 3e80]),
    st.sampled_from([np.asarray, np.ma.masked_invalid, as_sparse, lambda Y: as_sparse(Y).tocsc()]),
)
def test_a_noiseless_matrix_is_recovered_in_any_form_and_unit(m, n, rank, unit, form):
    M, Y = planted(m, n, rank)
    fit = es.matrix_completion(form(unit * Y), rank)
    assert fit.report.recovered
    assert fit.solution.ridge == 0
    np.testing.assert_allclose(fit.solution.toarray() / unit, M, atol=1e-5)


@pytest.mark.parametrize("shape", [(400, 150), (150, 400), (200, 200), (6, 9)])
def test_the_warm_start_of_a_rectangle_matches_lapack(shape):
    Y = planted(*shape)[1]
    B = np.nan_to_num(Y) / np.mean(~np.isnan(Y))
    fit = es.matrix_completion(Y, 3, surrogate="plain", refine=False)
    pairs = fit.spectral
    assert pairs.certificate.verdict == "optimal"
    np.testing.assert_allclose(pairs.values, np.linalg.svd(B)[1][:3], rtol=1e-10)
    np.testing.assert_allclose(pairs.vectors.T @ pairs.vectors, np.eye(3), atol=1e-10)
    images = sp.bmat([[None, sp.csr_array(B)], [sp.csr_array(B.T), None]]) @ pairs.vectors
    residuals = np.linalg.norm(images - pairs.vectors * pairs.values, axis=0)
    np.testing.assert_allclose(pairs.residuals, residuals, rtol=0.01, atol=1e-11)
    assert fit.report.products >= pairs.report.products


@pytest.mark.parametrize(("true_rank", "seed"), [(2, 127), (3, 32)])
@pytest.mark.filterwarnings("ignore:.*not unique")
def test_an_exact_fit_found_by_validation_is_tested_for_rivals(true_rank, seed):
    M, Y = planted(50, 40, true_rank, 0.35, seed=seed)
    fit = es.matrix_completion(Y, 4)
    assert not fit.report.recovered or np.allclose(fit.solution.toarray(), M, atol=1e-4)


def test_a_noiseless_matrix_with_offsets_is_recovered():
    M, Y = planted(noise=1e-30)
    fit = es.matrix_completion(Y, 3)
    assert fit.report.recovered
    np.testing.assert_allclose(fit.solution.toarray(), M, atol=1e-4)


@pytest.mark.parametrize("rank", [2, 10, 30])
def test_a_rectangle_keeps_to_its_budget(rank):
    with pytest.warns(es.ConvergenceWarning):
        report = es.matrix_completion(planted(200, 120)[1], rank, max_products=100).report
    assert report.status == "product_limit"
    assert report.products <= 100


def test_too_few_entries_for_the_rank_are_named_as_the_cause():
    with pytest.raises(ValueError, match=r"do not outnumber the unknowns.*not 9"):
        es.matrix_completion(np.arange(1.0, 10)[None], 1)


def test_one_triangle_stands_for_a_symmetric_matrix():
    rng = np.random.default_rng(0)
    F = rng.standard_normal((50, 2))
    Y = np.where(np.triu(rng.random((50, 50)) < 0.5), F @ F.T, np.nan)
    found = es.matrix_completion(Y, 2).solution
    assert found.symmetric
    np.testing.assert_allclose(found, F @ F.T, atol=1e-5)
    best = found.top(3, Y)
    rows = np.arange(50)[:, None]
    assert np.isnan([Y[rows, best], Y.T[rows, best]]).all()


def test_a_noisy_table_is_predicted_better_than_it_is_measured():
    M, Y = planted(200, 150, share=0.3, noise=0.5)
    fit = es.matrix_completion(Y, 6)
    assert fit.ok
    assert not fit.report.recovered
    assert fit.solution.ridge > 0
    assert fit.solution.validation_error == pytest.approx(0.55, rel=0.15)
    assert np.std(fit.solution.toarray() - M) < 0.3
    misfit = np.sqrt(np.nansum((fit.solution.toarray() - Y) ** 2) / np.nansum(Y**2))
    assert fit.report.misfit == pytest.approx(misfit, rel=1e-3)


def test_a_ridge_on_a_full_matrix_shrinks_its_singular_values():
    Y = planted(share=1, noise=0.3)[1]
    found = es.matrix_completion(Y, 3, ridge=5, offsets=False).solution
    U, values, V = np.linalg.svd(Y, full_matrices=False)
    expected = U[:, :3] * (values[:3] - 5) @ V[:3]
    assert np.linalg.norm(found.toarray() - expected) < 1e-2 * np.linalg.norm(expected)


def test_new_rows_are_folded_in_by_ridge_regression():
    Y = planted(noise=0.3)[1]
    found = es.matrix_completion(Y[1:], 3).solution
    seen = ~np.isnan(Y[0])
    design = np.column_stack((found.right, np.ones(45)))
    penalty = np.diag([found.ridge] * 3 + [found.offset_ridge])
    shift = found.mean + found.column_offsets
    row = np.linalg.solve(
        design[seen].T @ design[seen] + penalty, design[seen].T @ (Y[0] - shift)[seen]
    )
    np.testing.assert_allclose(found.fold_in(Y[0]).toarray()[0], shift + design @ row, atol=1e-8)


def test_predictions_and_rankings_agree_with_the_whole_matrix():
    Y = planted(noise=0.3)[1]
    found = es.matrix_completion(Y, 3).solution
    whole = found.toarray()
    np.testing.assert_allclose(found.predict(np.arange(60)[:, None], np.arange(45)), whole)
    unrated = np.where(np.isnan(Y), whole, -np.inf)
    np.testing.assert_array_equal(found.top(4, Y), np.argsort(-unrated)[:, :4])
    average = found.mean + found.column_offsets[2] + found.left.mean(axis=0) @ found.right[2]
    assert found.predict(-1, 2) == pytest.approx(average)
    with pytest.raises(ValueError, match="row index at position 0 is 60"):
        found.predict(60, 0)


def test_repeats_are_averaged_and_stored_zeros_count():
    M = np.outer(np.arange(8), np.arange(1, 7)).astype(float)
    rows, cols = np.indices(M.shape).reshape(2, -1)
    Y = sp.coo_array(([*M.ravel(), 5, 7], ([*rows, 2, 2], [*cols, 2, 2])))
    fit = es.matrix_completion(Y, 1)
    assert "averaged 2 repeated" in " ".join(fit.report.notices)
    np.testing.assert_allclose(fit.solution, M, atol=1e-5)


def test_thin_rows_are_reported_and_prevent_a_recovery():
    Y = planted()[1]
    Y[5, 2:] = Y[:, 7] = np.nan
    fit = es.matrix_completion(Y, 3)
    assert (fit.solution.thin_rows.tolist(), fit.solution.thin_columns.tolist()) == ([5], [7])
    assert not fit.report.recovered


def test_pure_noise_is_no_success():
    rng = np.random.default_rng(0)
    Y = np.where(rng.random((100, 80)) < 0.3, rng.standard_normal((100, 80)), np.nan)
    with pytest.warns(es.ConvergenceWarning):
        assert not es.matrix_completion(Y, 3).ok


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda Y: Y * np.nan, {}, "no entry is observed"),
        (lambda Y: Y * 0, {}, "all observed entries are zero"),
        (lambda Y: np.nan_to_num(Y, nan=np.inf), {}, "is inf"),
        (sp.csr_array, {}, "only a dense matrix marks its holes"),
        (lambda Y: Y * 1j, {}, "complex"),
        (np.asarray, {"rank": 46}, "from 1 to 45"),
        (np.asarray, {"rank": 30, "ridge": 0}, "too few"),
        (np.asarray, {"ridge": -1}, "ridge"),
        (np.asarray, {"symmetric": True}, "cannot be symmetric"),
    ],
)
def test_bad_entries_are_refused(spoil, options, words):
    with pytest.raises(ValueError, match=words):
        es.matrix_completion(spoil(planted()[1]), **{"rank": 3, **options})


def test_a_rank_that_is_too_high_is_no_recovery():
    M, Y = planted(rank=2, seed=1)
    fit = es.matrix_completion(Y, 5)
    assert not fit.report.recovered
    assert "a lower rank fits" in " ".join(fit.report.notices)
    np.testing.assert_allclose(fit.solution, M, atol=1e-5)


def test_an_exact_fit_that_is_not_symmetric_has_stalled():
    Y = planted(40, 40, 2, share=1)[1]
    Y[20:] = Y[:, :20] = np.nan
    with pytest.warns(es.ConvergenceWarning, match="not symmetric"):
        es.matrix_completion(Y, 2)
