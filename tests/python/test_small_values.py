"""Values far below the largest: right where the data hold them, and marked where they do not."""

import numpy as np
import pytest
import scipy.linalg as la
import scipy.sparse as sp
from hard_draws import as_real, definite_values, singular_values
from matrices import laplacian, matrix_free, planted, random_graph
from numpy.testing import assert_allclose
from scipy.sparse.linalg import LinearOperator

import eigenscape as es
from eigenscape.sklearn import PCA, TruncatedSVD


def samples(rows, columns, unit, dtype=np.float32):
    units = np.r_[unit, np.geomspace(4, 1, columns - 1)]
    return (np.random.default_rng(3).standard_normal((rows, columns)) * units).astype(dtype)


def line(n):
    return sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), format="csr")


def as_operator(A):
    return LinearOperator(A.shape, lambda x: A @ x, dtype=A.dtype)


@pytest.mark.parametrize("shape", [(700, 240), (260, 180), (150, 400), (40, 30)])
@pytest.mark.parametrize(("dtype", "unit"), [(np.float32, 1e6), (np.float32, 1e9), (float, 1e17)])
def test_a_feature_in_other_units_leaves_the_other_components(shape, dtype, unit):
    X = samples(*shape, unit, dtype)
    long = X.astype(np.longdouble)
    centred = long - long.mean(axis=0)
    truth = singular_values(centred, 6, "largest", 1).astype(float)
    rtol = 1e-5 if dtype == np.float32 else 1e-11
    found = es.pca(X, 6)
    assert found.certificate.verdict == "optimal"
    assert np.all(abs(found.singular_values - truth) <= found.certificate.value_errors)
    assert_allclose(found.singular_values, truth, rtol=rtol)
    assert_allclose(PCA(6).fit(sp.csr_array(X)).singular_values_, truth, rtol=rtol)
    plain = singular_values(long, 6, "largest", 1).astype(float)
    assert_allclose(es.svds(X, 6)[1][::-1], plain, rtol=rtol)
    assert_allclose(TruncatedSVD(6).fit(X).singular_values_, plain, rtol=rtol)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, matrix_free])
@pytest.mark.parametrize("which", ["LA", "LM", "BE"])
def test_eigsh_below_a_dominant_variance(form, which):
    X = samples(800, 250, 3e4, float)
    C = (X.T @ X / 800).astype(np.float32)
    truth = definite_values(as_real(C), 250, "largest", 1).astype(float)[::-1]
    expected = np.r_[truth[:2], truth[-3:]] if which == "BE" else truth[-5:]
    assert_allclose(es.eigsh(form(C), 5, which=which)[0], expected, rtol=1e-4)


@pytest.mark.parametrize("form", [sp.csr_array, as_operator])
@pytest.mark.parametrize("side", [12, 30])
def test_penalised_borders_hold_a_membrane(form, side):
    """The larger has more penalties than are worth deflating."""
    is_border = np.ones((side, side))
    is_border[1:-1, 1:-1] = 0
    K = sp.kronsum(line(side), line(side)) + sp.diags_array(1e14 * is_border.ravel())
    waves = 2 - 2 * np.cos(np.pi * np.arange(1, 4) / (side - 1))
    truth = np.sort(np.add.outer(waves, waves).ravel())[:4]
    found = es.eigenpairs(form(K.tocsr()), 4, "smallest")
    assert found.certificate.verdict == "optimal"
    assert_allclose(found.values, truth, rtol=1e-10)


def test_a_dominant_value_at_the_other_end_is_set_aside():
    A = sp.diags_array(np.r_[-1e15, -3e12, np.linspace(0, 1, 500)])
    found = es.eigenpairs(as_operator(A), 3)
    assert found.certificate.verdict == "optimal"
    assert_allclose(found.values, np.linspace(0, 1, 500)[:-4:-1], rtol=1e-10)


def test_the_stated_residuals_are_those_of_the_whole_matrix():
    A = 1e9 + planted(np.linspace(1, 9, 200))[0].toarray()
    found = es.eigenpairs(A, 4)
    residuals = la.norm(A @ found.vectors - found.vectors * found.values, axis=0)
    assert np.all(found.residuals > residuals / 30)


def test_values_without_a_digit_draw_a_warning_in_every_face():
    X = (3e8 + 10 * samples(300, 120, 1, float)).astype(np.float32)
    C = (3e8 + planted(np.linspace(10, 90, 200))[0].toarray()).astype(np.float32)
    twins = samples(300, 120, 1, float) + 1e9 * samples(300, 2, 1, float)[:, :1] * np.arange(1, 121)
    calls = [
        lambda: es.eigsh(C, 4),
        lambda: es.eigsh(matrix_free(C), 4),
        lambda: es.svds(X, 4),
        lambda: TruncatedSVD(4).fit(X),
        lambda: es.pca(twins.astype(np.float32), 4),
        lambda: PCA(4).fit(twins.astype(np.float32)),
    ]
    for call in calls:
        with pytest.warns(es.RoundingWarning, match="3 of the values cannot be told from zero"):
            call()
    assert es.eigenpairs(C, 4).resolved.tolist() == [True, False, False, False]
    assert es.svd(X, 4).resolved.tolist() == [True, False, False, False]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [sp.csr_array, as_operator])
@pytest.mark.parametrize(("parts", "k"), [(1, 1), (1, 4), (3, 5), (6, 3)])
def test_the_zeros_of_a_laplacian_stay_quiet(dtype, form, parts, k):
    L = laplacian(sp.block_diag([random_graph(150, seed) for seed in range(parts)]))
    w = es.eigsh(form(sp.csr_array(L, dtype=dtype)), k, which="SA")[0]
    assert_allclose(w, la.eigvalsh(L.toarray())[:k], atol=1e3 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_zeros_of_structure_stay_quiet(dtype):
    X = samples(90, 12, 1, dtype)
    one_hot = np.eye(5, dtype=dtype)[np.arange(90) % 5]
    for data in (X[:8], np.c_[X, X[:, 0] + X[:, 1]], np.c_[X, one_hot], np.c_[X, 0 * X[:, :1]]):
        values = PCA().fit(data).singular_values_
        assert values[-1] < 100 * np.finfo(dtype).eps * values[0]
    for constant in (np.full((5000, 130), 0.7, dtype), np.tile(X[:, :2], 70)):
        values = es.svds(constant, 4)[1]
        assert values[0] < 100 * np.finfo(dtype).eps * values[-1]


@pytest.mark.parametrize(("dtype", "penalty"), [(np.float32, 1e6), (np.float64, 1e14)])
@pytest.mark.parametrize("sign", [1, -1])
def test_small_values_between_dominant_ones_of_both_signs(dtype, penalty, sign):
    A = line(32) + sp.diags_array(penalty * np.r_[-1, np.zeros(29), 1, 5])
    found = es.eigenpairs((sign * A).astype(dtype), 31, "smallest" if sign > 0 else "largest")
    truth = 2 - 2 * np.cos(np.pi * np.arange(1, 30) / 30)
    assert_allclose(sign * found.values[1:30], truth, rtol=max(100 / penalty, 1e-11))


def test_largest_values_near_zero_above_many_penalties():
    K = line(300) + sp.diags_array(1e15 * (np.arange(300) >= 200))
    found = es.eigenpairs(-K, 3)
    truth = 2 * np.cos(np.pi * np.arange(1, 5) / 201) - 2
    assert_allclose(found.values, truth[:3], rtol=1e-9)
    assert truth[3] <= found.certificate.next_bound < truth[2]


@pytest.mark.parametrize("count", [3, 100])
def test_a_preconditioner_copes_with_penalties(count):
    K = sp.kronsum(line(20), line(23)) + sp.diags_array(1e13 * (np.arange(460) < count))
    found = es.eigenpairs(K, 3, "smallest", preconditioner=sp.diags_array(1 / K.diagonal()))
    assert_allclose(found.values, la.eigvalsh(K.toarray()[count:, count:])[:3], rtol=1e-9)
    assert found.report.products < 5000


@pytest.mark.filterwarnings("ignore::eigenscape.RoundingWarning")
def test_a_few_stiff_links_are_deflated_where_factors_blur_them():
    ends = np.arange(5, 80, 10)
    link = sp.eye_array(80, format="csc")[:, ends] - sp.eye_array(80, format="csc")[:, ends + 1]
    rigid = la.null_space(link.toarray().T)
    truth = la.eigvalsh(rigid.T @ line(80) @ rigid)[:3]
    assert_allclose(
        es.eigsh(line(80) + 2.0**47 * link @ link.T, 3, which="SA")[0], truth, rtol=1e-4
    )


def test_the_bound_covers_the_long_sums_of_an_operator():
    leaves = 200_000
    half = sp.coo_array(
        (np.full(leaves, 0.1), (np.zeros(leaves, int), 1 + np.arange(leaves))), [leaves + 1] * 2
    )
    found = es.eigenpairs(as_operator((half + half.T).tocsr()), 1)
    error = abs(found.values[0] - np.longdouble(0.1) * np.sqrt(np.longdouble(leaves)))
    assert error <= found.certificate.value_errors[0] < 1e-7


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("place", [30, 100])
def test_a_start_at_a_tiny_value_does_not_spoil_the_large_ones(place, sign):
    A = sp.diags_array(sign * (-0.5) ** np.arange(200), format="csr")
    found = es.eigenpairs(A, 1, "largest" if sign > 0 else "smallest", start=np.eye(200)[place])
    assert np.linalg.norm(found.vectors[1:]) <= found.certificate.subspace_error < 1e-7


def test_zeros_beside_a_projection_are_a_tie():
    found = es.eigenpairs(sp.diags_array(1.0 * np.isin(np.arange(326), [102, 159])).tocsr(), 5)
    assert found.certificate.verdict == "tie"
    assert_allclose(found.values, [1, 1, 0, 0, 0], atol=1e-15)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("places", [[9, 11, 14, 17, 40], [0, 6, 18, 21, 45], [1, 2, 3, 60, 70]])
def test_a_start_that_lacks_large_values_is_not_deflated(places, dtype):
    values = (-0.5) ** np.arange(200)
    Q = la.qr(np.random.default_rng(0).standard_normal((200, 200)))[0]
    A = ((Q * values) @ Q.T).astype(dtype)
    found = es.eigenpairs(A + A.T, 5, "magnitude", start=Q[:, places])
    assert_allclose(found.values, 2 * values[:5], rtol=1e-5)
    assert_allclose(es.svd(A, 5, start=Q[:, places]).values, abs(values[:5]), rtol=1e-5)
