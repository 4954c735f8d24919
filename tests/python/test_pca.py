"""`pca` against LAPACK on the explicitly centred matrix."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenscape as es

FORMS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "csr": sp.csr_array,
    "csc": sp.csc_array,
}


def counts(m, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(1, 1, (m, 4)) @ rng.gamma(0.3, 1, (4, n))).astype(float)


def standardised(X, scale=False):
    Z = X.astype(np.longdouble)
    Z -= Z.mean(axis=0)
    Z = (Z - Z.mean(axis=0)).astype(float)
    spread = Z.std(axis=0, ddof=1)
    return Z / np.where(spread > 0, spread, 1) if scale else Z


def assert_components(found, Z, accuracy):
    V, values = found.components, np.linalg.svd(Z, compute_uv=False)
    k, allowed = V.shape[1], accuracy * max(values[0], 1e-300)
    np.testing.assert_allclose(found.singular_values, values[:k], rtol=0, atol=allowed)
    np.testing.assert_allclose(found.scores, Z @ V, rtol=0, atol=max(allowed, 1e-8 * values[0]))
    np.testing.assert_allclose(V.T @ V, np.eye(k), atol=accuracy)
    np.testing.assert_allclose(found.total_variance, Z.var(axis=0, ddof=1).sum(), rtol=accuracy)
    assert (V.max(axis=0) >= -V.min(axis=0) - accuracy).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(700, 131), (150, 420)])
@pytest.mark.parametrize(("dtype", "accuracy"), [(np.float64, 1e-10), (np.float32, 2e-5)])
@pytest.mark.parametrize("scale", [False, True])
def test_components_match_lapack(form, shape, dtype, accuracy, scale, device):
    X = counts(*shape).astype(dtype)
    X[:, 3], X[:, 5] = 0, 0.1
    found = es.pca(FORMS[form](X), 6, scale=scale, device=device)
    Z = standardised(X, scale)
    assert_components(found, Z, accuracy)
    assert found.scores.dtype == found.components.dtype == found.mean.dtype == dtype
    assert found.certificate.verdict == "optimal"
    assert (found.components[[3, 5]] ** 2 < accuracy).all()
    np.testing.assert_allclose((X - found.mean) / found.scale, Z, atol=100 * accuracy)
    shares = found.scores.var(axis=0, ddof=1) / Z.var(axis=0, ddof=1).sum()
    np.testing.assert_allclose(found.explained_variance_ratio, shares, rtol=100 * accuracy)
    np.testing.assert_allclose(found.explained_variance, shares * found.total_variance, rtol=1e-4)
    is_formed = form in ("rows", "columns") and shape[0] > shape[1] and device == "cpu"
    assert (found.report.method == "covariance") == is_formed or dtype == np.float32


@settings(max_examples=60)
@given(
    st.integers(2, 40), st.integers(1, 12), st.sampled_from(list(FORMS)), st.booleans(), st.data()
)
def test_any_small_table(m, n, form, scale, data):
    X = counts(m, n, data.draw(st.integers(0, 99)))
    found = es.pca(FORMS[form](X), data.draw(st.integers(1, min(m, n))), scale=scale)
    assert_components(found, standardised(X, scale), 1e-8)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shape", [(900, 120), (120, 300)])
@pytest.mark.parametrize(("dtype", "mean", "accuracy"), [(float, 1e14, 1e-9), ("f4", 1e6, 2e-5)])
def test_a_huge_mean_costs_no_digits(form, shape, dtype, mean, accuracy):
    X = counts(*shape).astype(dtype)
    X[:, ::2] += mean
    X[:, 1] = 1e30
    assert_components(es.pca(FORMS[form](X), 5), standardised(X), accuracy)


def test_a_nearly_full_sparse_column_with_a_huge_mean():
    X = counts(2000, 30)
    X[1:, 0] += 1e9
    assert_components(es.pca(sp.csr_array(X), 3, scale=True), standardised(X, True), 1e-9)


@pytest.mark.parametrize("form", ["rows", "csr"])
def test_units_do_not_matter(form):
    X = counts(400, 110)
    plain = es.pca(X, 3).singular_values
    for unit in (1e-140, 1e140):
        np.testing.assert_allclose(es.pca(FORMS[form](unit * X), 3).singular_values, unit * plain)
    mixed = X * np.logspace(-200, 200, 110)
    assert_components(es.pca(FORMS[form](mixed), 3, scale=True), standardised(X, True), 1e-9)


def test_small_variances_keep_their_digits_beside_large_ones():
    X = np.random.default_rng(0).standard_normal((500, 8)) * np.logspace(0, -7, 8)
    expected = np.linalg.svd(standardised(X), compute_uv=False)
    np.testing.assert_allclose(es.pca(X, 8).singular_values, expected, rtol=1e-7)


@pytest.mark.parametrize("form", FORMS)
def test_log_normalising(form, device):
    X = counts(200, 120)
    X[7] = 0
    found = es.pca(FORMS[form](X), 4, log_normalise=True, device=device)
    logs = np.log1p(1e4 * X / X.sum(axis=1, keepdims=True).clip(1))
    assert_components(found, standardised(logs), 1e-9)
    assert "1 sample has no counts" in found.notices


def test_repeated_sparse_entries_add_up():
    X = sp.csr_array(counts(60, 20))
    twice = sp.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    assert_components(es.pca(twice, 3, scale=True), standardised(X.toarray(), True), 1e-9)


def test_a_matrix_too_large_to_make_dense():
    n = 400_000
    sizes = np.r_[900.0, 700, np.ones(n - 2)]
    found = es.pca(sp.diags_array(sizes), 2)
    np.testing.assert_allclose(found.singular_values, sizes[:2], rtol=1e-5)


def test_a_frame_keeps_its_labels_and_loses_incomplete_rows():
    X = counts(30, 3)
    frame = pd.DataFrame(X, index=[f"s{i}" for i in range(30)], columns=list("abc"))
    frame["kind"] = ["x", "y"] * 15
    frame["b"] = frame["b"].astype("Int64")
    frame.loc["s4", "b"] = pd.NA
    found = es.pca(frame, 2)
    assert_components(found, standardised(np.delete(X, 4, 0)), 1e-9)
    assert (found.samples[4], found.features, found.annotations["kind"][4]) == (
        "s5",
        ("a", "b", "c"),
        "y",
    )
    assert found.notices == ("kept 'kind' as labels", "left out 1 incomplete row: 's4'")


def spiked(rng, m, n=64):
    return rng.standard_normal((m, n)) * np.sqrt(np.r_[5, 3, np.ones(n - 2)])


@pytest.mark.parametrize("samples_per_feature", [32, 4, 1])
@pytest.mark.slow
def test_the_error_bar_is_calibrated(samples_per_feature):
    rng, bars, errors = np.random.default_rng(1), [], []
    for seed in range(100):
        found = es.pca(spiked(rng, 64 * samples_per_feature), 2, error_bar=True, seed=seed)
        V, noise = found.components, found.significance
        bars.append([noise.span.bound, *np.where(noise.gaps_resolved, noise.bounds, 1)])
        errors.append([np.linalg.norm(V[2:], 2), *np.sqrt(1 - V.diagonal() ** 2)])
    bars, errors = np.array(bars), np.array(errors)
    assert ((bars >= errors).mean(axis=0) >= 0.93).all()
    if samples_per_feature == 32:
        assert np.median(bars[:, 0] / errors[:, 0]) <= 1.7
        assert (bars < 1).mean() > 0.95
    if samples_per_feature == 1:
        assert (bars[:, 0] == 1).mean() >= 0.9


@pytest.mark.parametrize("form", ["rows", "csr"])
def test_only_the_spikes_stand_above_the_noise(form):
    X = spiked(np.random.default_rng(2), 2000)
    noise = es.pca(FORMS[form](X), 4, error_bar=True).significance
    assert (noise.count, list(noise.bounds < 1)) == (2, [True, True, False, False])
    assert es.pca(FORMS[form](X[:, 2:]), 1, error_bar=True).significance.count == 0


def test_a_spent_budget_warns():
    with pytest.warns(es.ConvergenceWarning, match="product_limit"):
        found = es.pca(sp.csr_array(counts(600, 400)), 8, max_products=20, error_bar=True)
    assert (found.ok, found.significance) == (False, None)


@pytest.mark.parametrize(
    ("X", "options", "words"),
    [
        (np.ones((1, 3)), {}, "1 sample"),
        (np.eye(3), {"k": 4}, "choose k from 1 to 3"),
        (np.diag([1, np.nan, 1]), {}, r"X\[1, 1\]"),
        (sp.diags_array([1, np.inf, 1]), {"log_normalise": True}, r"X\[1, 1\]"),
        (-np.eye(3), {"log_normalise": True}, "needs counts"),
        (1j * np.eye(3), {}, "complex"),
        (1e200 * np.eye(3), {}, "overflows"),
        (np.eye(3), {"error_bar": True}, "needs 10"),
        (es.weighted_gram(np.eye(3)), {}, "needs the entries"),
        (pd.DataFrame({"a": list("xy")}), {}, "no column of numbers"),
        (pd.DataFrame({"a": [1, 2], "b": [1, None]}), {}, "'b' lacks the most"),
    ],
)
def test_bad_input_is_named(X, options, words):
    with pytest.raises(ValueError, match=words):
        es.pca(X, **{"k": 1} | options)


def test_exact_relations_do_not_make_noise_real():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((2000, 20))
    for X in (noise * (np.arange(20) > 0), rng.dirichlet(np.ones(20), 2000), 0 * noise):
        found = es.pca(X, 2, error_bar=True).significance
        assert (found.count, list(found.gaps_resolved)) == (0, [False, False])
    flat = noise[:, :3] @ rng.standard_normal((3, 30))
    assert es.pca(flat, 2, error_bar=True).significance.count == 3


def test_distinct_components_count_among_few_features():
    X = np.random.default_rng(0).standard_normal((150, 4)) * [8, 2, 1, 0.4]
    assert es.pca(X, 4, error_bar=True).significance.count == 3
