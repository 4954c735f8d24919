"""CP and Tucker, against known components, NumPy's SVD, and TensorLy's real data."""

import numpy as np
import pytest
import scipy.sparse as sp
from bench.problems.tensors import (
    collinear,
    scattered_entries,
    sines_to,
    whole,
    with_noise,
    worst_sine,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from tensorly import datasets

import eigenscape as es

SHAPES = st.lists(st.integers(3, 8), min_size=3, max_size=4)
SEEDS = st.integers(0, 1000)
rng_of = np.random.default_rng


def gaussian(rng, shape, rank):
    return [rng.standard_normal((n, rank)) for n in shape]


def holed(rng, X, seen):
    return np.where(rng.random(X.shape) < seen, X, np.nan)


def misfit(X, fit):
    return np.sqrt(np.nansum((X - fit.toarray()) ** 2) / np.nansum(X**2))


def unfolding(X, axis):
    return np.moveaxis(X, axis, 0).reshape(X.shape[axis], -1)


def tail_bound(X, ranks):
    tails = (np.linalg.svd(unfolding(X, n), compute_uv=False)[r:] for n, r in enumerate(ranks))
    return max(map(np.linalg.norm, tails)) / np.linalg.norm(X)


def multilinear(rng, shape, ranks):
    X = rng.standard_normal(ranks)
    for n, r in zip(shape, ranks, strict=True):
        X = np.tensordot(X, rng.standard_normal((r, n)), (0, 0))
    return X


NOISY = with_noise(rng_of(0), whole(gaussian(rng_of(1), (9, 8, 7), 2)), 0.05)
BOTH = pytest.mark.parametrize("model", [es.cp, es.tucker])


@given(SHAPES, st.integers(1, 3), SEEDS)
def test_exact_components_are_recovered(shape, rank, seed):
    truth = gaussian(rng_of(seed), shape, rank)
    fit = es.cp(whole(truth), rank)
    assert fit.report.recovered
    assert worst_sine(fit.factors, truth) < 1e-5
    assert (np.diff(fit.weights) <= 0).all()
    assert_allclose([np.linalg.norm(A, axis=0) for A in fit.factors], 1)
    assert_allclose(fit.toarray(), whole([fit.factors[0] * fit.weights, *fit.factors[1:]]))


@settings(max_examples=30)
@given(SHAPES, SEEDS, st.sampled_from([1, 0.9]))
def test_a_noisy_fit_is_stationary_and_above_its_bound(shape, seed, seen):
    rng = rng_of(seed)
    X = holed(rng, with_noise(rng, whole(collinear(rng, shape, 2, 0.3)), 0.02), seen)
    fit = es.cp(X, 2, ridge=0)
    assert_allclose(fit.report.misfit, misfit(X, fit))
    bound = 0 if np.isnan(X).any() else tail_bound(X, [2] * X.ndim)
    assert_allclose(fit.lower_bound, bound, rtol=1e-4)
    assert fit.lower_bound <= min(bound, fit.report.misfit)
    residual = np.nan_to_num(X - fit.toarray())
    for n, r in np.ndindex(X.ndim, 2):
        others = whole([A[:, [r]] for m, A in enumerate(fit.factors) if m != n])
        assert abs(unfolding(residual, n) @ others.ravel()).max() < 1e-4 * np.linalg.norm(residual)


@pytest.mark.parametrize("seed", range(4))
def test_a_swamp_is_crossed_and_scarce_entries_are_filled(seed):
    rng = rng_of(seed)
    truth = collinear(rng, (50, 50, 50), 5, 0.9)
    fit = es.cp(with_noise(rng, whole(truth), 0.01), 5)
    assert worst_sine(fit.factors, truth) <= 0.003
    assert (fit.degenerate, fit.ridge) == (False, 0)
    X = whole(collinear(rng, (50, 50, 50), 5, 0.5))
    fit = es.cp(holed(rng, X, 0.05), 5)
    assert fit.report.recovered
    assert_allclose(fit.toarray(), X, atol=1e-8)


@pytest.mark.parametrize(("seen", "noise"), [(1, 0), (1, 1e-7), (0.7, 0), (0.3, 0)])
def test_weak_components_are_kept(seen, noise):
    rng = rng_of(2)
    truth = gaussian(rng, (20, 20, 20), 3)
    X = with_noise(rng, whole([truth[0] * [1, 1e-2, 1e-4], *truth[1:]]), noise)
    assert worst_sine(es.cp(holed(rng, X, seen), 3).factors, truth) < 1e-3


def test_few_entries_need_no_whole_array():
    rng = rng_of(0)
    truth = [1 + rng.random((1000, 1)) for _ in range(4)]  # 8 TB as an array.
    fit, unseen = es.cp(scattered_entries(rng, truth, 20_000), 1), scattered_entries(rng, truth, 9)
    assert_allclose(fit.predict(unseen.indices), unseen.values, rtol=1e-6)
    with pytest.raises(ValueError, match="predict"):
        fit.toarray()


@BOTH
@pytest.mark.parametrize("seen", [1, 0.8, 0.4])
def test_the_form_and_the_units_do_not_matter(model, seen):
    X = holed(rng_of(3), NOISY, seen)
    expected, places = model(X, 2).toarray(), np.argwhere(~np.isnan(X))[::-1]
    for form, unit in (
        (np.asfortranarray(X), 1),
        (np.repeat(X[::-1], 2, axis=2)[::-1, :, ::2], 1),
        (X.astype(np.float32), 1),
        (X.astype(">f8"), 1),
        (X.tolist(), 1),
        (np.ma.array(np.nan_to_num(X, nan=9), mask=np.isnan(X)), 1),
        (es.TensorEntries(places, X[tuple(places.T)]), 1),
        (list(np.ma.array(np.nan_to_num(X, nan=9), mask=np.isnan(X))), 1),
        (es.TensorEntries(tuple(places.T), X[tuple(places.T)]), 1),
        (X * 1e-200, 1e-200),
        (X * -1e200, -1e200),
    ):
        assert_allclose(model(form, 2).toarray() / unit, expected, atol=2e-3)


@BOTH
def test_predict_gives_entries_of_the_array(model):
    fit, places = model(NOISY, 2), np.array([[8, 0, 3], [1, 7, 6]])
    assert_allclose(fit.predict(places), fit.toarray()[tuple(places.T)])
    with pytest.raises(ValueError, match="outside"):
        fit.predict([9, 0, 0])


def test_entries_at_one_place_are_averaged():
    places = np.argwhere(np.isfinite(NOISY))
    values = np.r_[NOISY.ravel() + 1, NOISY.ravel() - 1]
    fit = es.cp(es.TensorEntries(np.r_[places, places], values), 2)
    assert_allclose(fit.weights, es.cp(NOISY, 2).weights, rtol=1e-6)
    assert "averaged" in fit.report.notices[0]


@pytest.mark.parametrize("seen", [1, 0.7, 0.3])
def test_nonnegative_factors_meet_the_conditions_for_a_minimum(seen):
    rng = rng_of(4)
    truth = [np.maximum(A, 0) for A in gaussian(rng, (20, 18, 16), 3)]
    X = holed(rng, with_noise(rng, whole(truth), 0.05), seen)
    fit = es.cp(X, 3, nonnegative=True)
    assert worst_sine(fit.factors, truth) < 0.05
    A, B, C = fit.factors
    slope = np.einsum("ijk,jr,kr->ir", np.nan_to_num(fit.toarray() - X), B, C)
    assert min(F.min() for F in fit.factors) == 0
    assert slope.min() > -1e-3
    assert abs(slope[A > 0]).max() < 1e-3


@pytest.mark.parametrize(("rank", "seen"), [(1, 1), (4, 1), (3, 0.3)])
def test_the_rank_is_found(rank, seen):
    rng = rng_of(rank)
    X = with_noise(rng, whole(collinear(rng, (30, 30, 30), rank, 0.5)), 0.1)
    assert es.cp(holed(rng, X, seen), "auto").rank == rank


def test_a_search_that_is_cut_short_keeps_its_best_fit():
    needed = es.cp(NOISY, "auto").report.products
    with pytest.warns(es.ConvergenceWarning, match="cut short"):
        assert misfit(NOISY, es.cp(NOISY, "auto", max_products=needed // 2)) < 0.06


@pytest.mark.parametrize("seen", [1, 0.4])
def test_the_errors_cover_the_truth_and_little_more(seen):
    ratios = []
    for rng in map(rng_of, range(20)):
        truth = collinear(rng, (15, 15, 15), 3, 0.6)
        fit = es.cp(holed(rng, with_noise(rng, whole(truth), 0.05), seen), 3, error_bar=True)
        ratios.append(sines_to(fit.factors, truth) / fit.errors)
    assert 0.88 < np.mean(np.less(ratios, 1)) < 0.995
    assert np.median(ratios) > 0.6


def without_a_best_fit():
    """It has rank 3, and is a limit of arrays of rank 2."""
    rng = rng_of(5)
    a, b = np.linalg.qr(rng.standard_normal((8, 2)))[0].T
    return with_noise(rng, whole([np.c_[b, a, a], np.c_[a, b, a], np.c_[a, a, b]]), 0)


def test_a_degenerate_fit_is_tamed_or_refused():
    fit = es.cp(without_a_best_fit(), 2)
    assert (fit.degenerate, fit.ridge, fit.ok) == (True, 1e-3, True)
    assert fit.weights[0] < 20
    with pytest.warns(es.ConvergenceWarning, match="no best fit exists"):
        assert es.cp(without_a_best_fit(), 2, ridge=0).degenerate


@pytest.mark.parametrize("ridge", [None, 0])
def test_true_components_may_cancel(ridge):
    rng = rng_of(0)
    A, B, C = (F @ [[1, 1], [0, 0.1]] for F in gaussian(rng, (20, 20, 20), 2))
    fit = es.cp(with_noise(rng, whole([A * [1, -1], B, C]), 1e-4), 2, ridge=ridge)
    assert not fit.degenerate
    assert worst_sine(fit.factors, [A, B, C]) < 1e-3


@pytest.mark.parametrize("seed", range(4))
def test_noise_does_not_hide_that_no_best_fit_exists(seed):
    assert es.cp(with_noise(rng_of(seed), without_a_best_fit(), 0.01), 2).degenerate


@pytest.mark.parametrize("share", [0.99, 0.95])
def test_holes_may_hide_the_peaks(share):
    rng = rng_of(1)
    X = whole([rng.lognormal(size=(n, 3)) for n in (30, 30, 20)])
    fit = es.cp(np.where(np.quantile(X, share) < X, np.nan, with_noise(rng, X, 1e-4)), 3)
    assert np.linalg.norm(fit.toarray() - X) < 1e-3 * np.linalg.norm(X)


def test_spectra_do_not_drift_in_a_missing_triangle():
    rng, emission, excitation = rng_of(0), np.linspace(260, 550, 30), np.linspace(240, 450, 18)
    peaks = ((emission, [305, 370, 470]), (excitation, [270, 310, 370]))
    truth = [rng.random((10, 3)), *(np.exp(-(((x[:, None] - c) / 40) ** 2)) for x, c in peaks)]
    X = with_noise(rng, whole(truth), 0.003)
    X[:, emission[:, None] < excitation + 12] = np.nan
    assert worst_sine(es.cp(X, 3).factors, truth) < 0.05


def test_a_thin_slice_spoils_no_other():
    X = NOISY.copy()
    X[0].flat[1:] = np.nan
    fit = es.cp(X, 2, error_bar=True)
    assert "fewer entries than the rank" in fit.report.notices[0]
    assert fit.errors.max() < 0.2


def test_a_ridge_minimises_the_stated_penalty():
    fit = es.cp(NOISY, 2, ridge=0.02)
    A, B, C = (F * fit.weights ** (1 / 3) for F in fit.factors)
    slope = np.einsum("ijk,jr,kr->ir", fit.toarray() - NOISY, B, C)
    assert_allclose(slope, -0.02 * np.linalg.norm(NOISY) ** (4 / 3) * A, atol=1e-3)


@pytest.mark.parametrize("noise", [0, 1e-4, 0.03])
@pytest.mark.parametrize("shape", [(8, 7, 1), (8, 7, 6)])
def test_components_that_can_mix_are_not_ok(shape, noise):
    A, B, C = gaussian(rng_of(6), shape, 2)
    X = with_noise(rng_of(0), whole([A, B, C[:, [0, 0]]]), noise)
    assert "ridge has chosen" in es.cp(X, 2, ridge=1e-6).report.notices[-1]
    with pytest.warns(es.ConvergenceWarning, match="other components fit as well"):
        fit = es.cp(X, 2, error_bar=True)
    assert fit.errors.max() == 1


@BOTH
def test_an_empty_slice_gets_zero_factors_and_a_notice(model):
    X = NOISY.copy()
    X[:, 3] = np.nan
    fit = model(X, 2)
    assert not fit.factors[1][3].any()
    assert "axis 1 has 1 slice with no entry" in fit.report.notices[0]
    assert_allclose(fit.report.misfit, model(np.delete(X, 3, 1), 2).report.misfit, rtol=1e-5)


def test_negative_data_have_no_nonnegative_fit():
    with pytest.warns(es.ConvergenceWarning, match="nothing is fitted"):
        es.cp(-abs(NOISY), 2, nonnegative=True)


@settings(max_examples=30)
@given(SHAPES, SEEDS)
def test_tucker_lies_between_its_bound_and_the_hosvd(shape, seed):
    rng = rng_of(seed)
    X, ranks = rng.standard_normal(shape), rng.integers(2, 4, len(shape))
    fit, start, projection = es.tucker(X, ranks), es.tucker(X, ranks, refine=False), X
    for n, r in enumerate(ranks):
        U = np.linalg.svd(unfolding(X, n))[0][:, :r]
        projection = np.tensordot(projection, U @ U.T, (0, 0))
        assert_allclose(fit.factors[n].T @ fit.factors[n], np.eye(r), atol=1e-12)
    assert_allclose(start.toarray(), projection, atol=1e-6)
    assert_allclose(fit.report.misfit, misfit(X, fit), atol=1e-9)
    assert_allclose(fit.lower_bound, tail_bound(X, ranks), atol=1e-6)
    assert fit.lower_bound <= fit.report.misfit <= start.report.misfit + 1e-12


@pytest.mark.parametrize("seen", [1, 0.7, 0.1])
def test_tucker_fills_holes(seen):
    X = multilinear(rng_of(7), (30, 25, 20), (4, 3, 2))
    assert_allclose(es.tucker(holed(rng_of(8), X, seen), (4, 3, 2)).toarray(), X, atol=1e-5)


@BOTH
@pytest.mark.parametrize("noise", [0, 0.05])
def test_blocks_that_share_no_entry_cannot_be_joined(model, noise):
    X = with_noise(rng_of(0), whole(gaussian(rng_of(1), (20, 16, 12), 2)), noise)
    X[:10, 8:] = X[10:, :8] = np.nan
    with pytest.warns(es.ConvergenceWarning, match="supply more entries"):
        model(X, 2)


@pytest.mark.filterwarnings("ignore::eigenscape.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(4))
def test_spare_ranks_of_tucker_invent_nothing_in_the_holes(seed):
    X = multilinear(rng_of(seed), (20, 16, 12), (3, 2, 2))
    fit = es.tucker(holed(rng_of(seed), X, 0.3), (4, 3, 3))
    assert not fit.ok or abs(fit.toarray() - X).max() < 1e-4


@BOTH
@pytest.mark.parametrize("seen", [1, 0.4])
@pytest.mark.parametrize("products", [1, 5, 9])
def test_a_budget_cuts_a_fit_short(model, seen, products):
    X = holed(rng_of(0), rng_of(1).standard_normal((12, 12, 12)), seen)
    with pytest.warns(es.ConvergenceWarning):
        fit = model(X, 3, max_products=products)
    assert fit.report.products <= products
    assert_allclose(fit.report.misfit, misfit(X, fit))


@BOTH
def test_a_seed_repeats_and_the_input_is_kept(model):
    X = holed(rng_of(0), NOISY, 0.8)
    X.flags.writeable = False
    assert_array_equal(model(X, 2, seed=3).toarray(), model(X, 2, seed=3).toarray())


@pytest.mark.parametrize(
    ("X", "rank", "options", "words"),
    [
        (NOISY[0], 2, {}, "2 axes.*svd"),
        (NOISY * 1j, 2, {}, "complex"),
        (np.where(NOISY[1, 2, 3] == NOISY, np.inf, NOISY), 2, {}, r"\[1, 2, 3\] is infinite"),
        (NOISY * np.nan, 2, {}, "missing"),
        (NOISY * 0, 2, {}, "zero"),
        (NOISY[:0], 2, {}, "0 x 8 x 7"),
        (sp.eye_array(3), 2, {}, "TensorEntries"),
        (NOISY, 0, {}, "rank"),
        (NOISY, 57, {}, "1 to 56"),
        (NOISY, 2, {"ridge": -1}, "ridge"),
        (NOISY, 2, {"starts": 0}, "starts"),
        (NOISY[:2, :2, :2], "auto", {}, "too few"),
        (es.TensorEntries([[0, 0, 0]], [1, 2]), 1, {}, "1 row.*2 values"),
        (es.TensorEntries([[0, -1, 0]], [1]), 1, {}, "outside"),
        (es.TensorEntries([[0, 0.5, 0]], [1]), 1, {}, "whole numbers"),
        (es.TensorEntries([[0, 10**12, 0]], [1]), 1, {}, "slices"),
    ],
)
def test_bad_input_is_refused(X, rank, options, words):
    with pytest.raises(ValueError, match=words):
        es.cp(X, rank, **options)


def test_bad_ranks_of_tucker_are_refused():
    for ranks in ((2, 2), (2, 2, 8), 0):
        with pytest.raises(ValueError, match="from 1 to its length"):
            es.tucker(NOISY, ranks)
    with pytest.raises(ValueError, match="too many to fill holes"):
        es.tucker(holed(rng_of(0), NOISY, 0.2), 5)


@pytest.mark.slow
def test_tensorlys_real_data():
    data = datasets.load_kinetic()
    X = np.where(data.missing_values_position, np.nan, data.tensor)
    assert misfit(X, es.cp(X, 4)) <= 0.02861
    X = datasets.load_IL2data().tensor
    fit = es.cp(X, 3)
    assert fit.degenerate
    assert_allclose(misfit(X, fit), 0.2382, atol=2e-4)
    X = datasets.load_indian_pines().tensor
    fit = es.tucker(X, (20, 20, 10))
    assert_allclose([misfit(X, fit), fit.lower_bound], [0.05707, 0.05084], atol=5e-6)
