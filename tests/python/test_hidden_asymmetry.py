"""Asymmetry that is slight in the whole matrix, but decides its small values."""

import numpy as np
import pytest
import scipy.sparse as sp

import eigenscape as es


@pytest.mark.parametrize("form", [np.array, sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("penalty", [1e9, 1e13, 1e30])
def test_a_penalty_hides_no_asymmetry(penalty, form):
    K = 2 * np.eye(100) - np.eye(100, k=1) - np.eye(100, k=-1)
    K[0, 0] = penalty
    np.testing.assert_allclose(es.eigsh(form(K), 1, sigma=0)[0], 2 - 2 * np.cos(np.pi / 100))
    K[50, 51] = -1.3
    for solve in (es.eigsh, es.eigenpairs):
        with pytest.raises(ValueError, match="not symmetric"):
            solve(form(K), 3)


def penalised_grid(side, drift):
    def line(drift):
        return sp.diags_array([-1 - drift, 2, drift - 1], offsets=[-1, 0, 1], shape=(side, side))

    border = np.pad(np.zeros((side - 2, side - 2)), 1, constant_values=1e20)
    return sp.csr_array(sp.kronsum(line(drift), line(0.0)) + sp.diags_array(border.ravel()))


# At 30 a regular sample sees only the border. At 5 and 6 the border is most of the grid.
@pytest.mark.parametrize("side", [5, 6, 30])
@pytest.mark.parametrize("form", [sp.csr_array, sp.csr_array.toarray])
@pytest.mark.parametrize(
    "least",
    [
        lambda K: es.eigenpairs(K, 1, "smallest").values,
        lambda K: -es.eigenpairs(-K, 1).values,
        lambda K: es.eigenpairs(K, 1, near=0).values,
        lambda K: es.eigsh(K, 1, sigma=0)[0],
        lambda K: es.eigenpairs(K, 1, "smallest", mass=np.full(K.shape[0], 1e-9)).values * 1e-9,
        lambda K: es.eigenpairs(K, between=(-1, 1.2 if K.shape[0] < 99 else 0.03)).values[:1],
    ],
)
def test_penalties_hide_no_asymmetry_however_many_they_are(side, form, least):
    expected = 4 - 4 * np.cos(np.pi / (side - 1))
    np.testing.assert_allclose(least(form(penalised_grid(side, 0.0))), expected)
    with pytest.raises(ValueError, match="not symmetric in its smaller rows"):
        least(form(penalised_grid(side, 0.3)))


def test_one_wrong_entry_shows_in_single_precision():
    K = penalised_grid(30, 0.0).astype(np.float32)
    K[100, 101] = -1.02
    with pytest.raises(ValueError, match="not symmetric in its smaller rows"):
        es.eigenpairs(K, 1, "smallest")


def test_counts_factors_and_masses_are_checked_beside_many_penalties():
    K = penalised_grid(6, 0.3)
    for call in (
        lambda: es.count(K, (0, 2)),
        lambda: es.factorise(K, 0),
        lambda: es.eigenpairs(np.eye(36), 1, mass=K),
    ):
        with pytest.raises(ValueError, match="not symmetric in its smaller rows"):
            call()


def test_rows_of_mere_rounding_pass_while_larger_values_are_wanted():
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal((60, 60)))[0]
    spectrum = np.r_[np.zeros(20), 1:41]
    modal = Q.T @ ((Q * spectrum) @ Q.T) @ Q
    np.testing.assert_allclose(es.eigenpairs(modal, 40).values, spectrum[:19:-1])


def test_underflow_is_no_asymmetry():
    K = sp.block_diag([penalised_grid(6, 0.0), [[1e-44]]]).toarray().astype(np.float32)
    assert es.count(K, (-1, 1)) == 2
