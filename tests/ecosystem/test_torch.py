"""PyTorch's tensors on the CPU give the answers of their arrays, as tensors."""

import ml_dtypes
import numpy as np
import pytest
import torch
from matplotlib.figure import Figure

import eigenscape as es
from eigenscape._gpu_arrays import Torch

RNG = np.random.default_rng(0)
WHOLE = RNG.integers(-9, 10, (80, 80)) * (RNG.random((80, 80)) < 0.2)
A = torch.tensor(WHOLE + WHOLE.T, dtype=torch.float64)
FORMS = {
    "plain": A,
    "parameter": torch.nn.Parameter(A),
    "in a graph": torch.nn.Parameter(A) * 1,
    "bfloat16": A.bfloat16(),
    "half": A.half(),
    "whole": A.long(),
    "conjugated": (A + 0j).conj(),
    "strided": A.repeat_interleave(2, 1)[:, ::2],
    "coo": A.to_sparse(),
    "coo, repeated": torch.sparse_coo_tensor(
        A.to_sparse().indices().repeat(1, 2), A.to_sparse().values().repeat(2) / 2, A.shape
    ),
    "coo in bfloat16": A.bfloat16().to_sparse(),
    "coo in half": A.half().to_sparse(),
    "csr": A.to_sparse_csr(),
    "csr in bfloat16": A.bfloat16().to_sparse_csr(),
    "csc": A.to_sparse_csc(),
    "bsr": A.to_sparse_bsr((4, 4)),
    "hybrid": A.to_sparse(1),
}


def assert_tensor(found, expected, tol=1e-4):
    assert type(found) is torch.Tensor
    np.testing.assert_allclose(found, expected, atol=tol * abs(np.asarray(expected)).max())


@pytest.mark.parametrize("given", FORMS.values(), ids=FORMS)
def test_the_solvers(given):
    spectrum, singular = torch.linalg.eigvalsh(A), torch.linalg.svdvals(A)
    top = es.eigenpairs(given, 3, start=torch.nn.Parameter(torch.ones(80)))
    assert_tensor(top.values, spectrum.flip(0)[:3])
    assert_tensor(A.to(top.vectors.dtype) @ top.vectors, top.vectors * top.values, 1e-3)
    assert type(es.certify(given, top.vectors[:, 1:]).escape) is torch.Tensor
    assert_tensor(es.eigsh(given, 2, which="SA")[0], spectrum[:2])
    assert_tensor(es.lobpcg(given, top.vectors)[0], top.values)
    assert_tensor(es.svd(given, 2).values, singular[:2])
    U, s, Vh = es.svds(given, 1)
    assert_tensor(A.to(U.dtype) @ Vh.mH, U * s, 1e-3)
    assert es.count(given, (0, 1e9)) == (spectrum > 0).sum()


def test_bfloat16_keeps_its_range():
    big = torch.diag(torch.tensor([2.0**100, 1, 2])).bfloat16()
    assert es.eigenpairs(big, 1).values.item() == 2.0**100


def test_a_gpus_tensors_would_keep_it_too():
    """ml_dtypes, which CuPy imports, teaches NumPy the name bfloat16."""
    assert np.dtype("bfloat16") == ml_dtypes.bfloat16
    big = torch.tensor([2.0**100, 1]).bfloat16()
    assert Torch().dtype(big) == np.float32
    assert Torch().to_numpy(big).tolist() == [2.0**100, 1]


def test_batches():
    for stack in (torch.stack([A, -A]).bfloat16(), [torch.nn.Parameter(A), -A]):
        assert_tensor(es.eigenpairs(stack, 1).values[:, 0], abs(torch.linalg.eigvalsh(A)[[-1, 0]]))


def test_a_tensor_without_entries_is_refused():
    with pytest.raises(ValueError, match="device meta"):
        es.svd(A.to("meta"), 1)


SENSING, X = RNG.standard_normal((300, 16)), RNG.standard_normal(16)
OUTER = np.outer(X[:4], X[:4])
HOLED = np.where(RNG.random((16, 16)) < 0.7, np.outer(X, X[::-1]), np.nan)
CUBE = np.einsum("i,j,k", X[:5], X[5:9], X[9:])
CODED = np.fft.irfft(np.fft.rfft(SENSING[:, :4] @ X[:4]) * np.fft.rfft(X[4:7], 300))
BLOCKS = np.kron(np.eye(2), np.ones((9, 9))) + 0.01
PIXELS = np.hypot(*np.mgrid[-16:16, -16:16]) < 10
SCAN = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(X[:3, None, None] * PIXELS, (1, 2))), (1, 2))
MODELS = {
    "pca": (lambda t: es.pca(t(SENSING), 2), lambda r: r.scores, es.plot.scores),
    "communities": (lambda t: es.communities(t(BLOCKS), 2), lambda r: r.labels, es.plot.embedding),
    "phase": (
        lambda t: es.phase_retrieval(t(SENSING), t((SENSING @ X) ** 2)),
        lambda r: r.solution,
        None,
    ),
    "quadratic": (
        lambda t: es.quadratic_sensing(t(SENSING), t((SENSING @ X) ** 2), 1),
        lambda r: r.solution.toarray(),
        None,
    ),
    "sensing": (
        lambda t: es.matrix_sensing(t(SENSING), t(SENSING @ OUTER.ravel()), 1),
        lambda r: r.solution.left,
        None,
    ),
    "completion": (
        lambda t: es.matrix_completion(t(HOLED), 1),
        lambda r: r.predict([0, 1], [2, 3]),
        None,
    ),
    "fold in": (
        lambda t: es.matrix_completion(t(HOLED), 1).solution.fold_in(t(HOLED[0])),
        lambda r: r.toarray(),
        None,
    ),
    "cp": (
        lambda t: es.cp(t(CUBE), 1),
        lambda r: r.toarray(),
        lambda r, axes: es.plot.components(r, 0, axes),
    ),
    "tucker": (lambda t: es.tucker(t(CUBE), 1), lambda r: r.core, None),
    "deconvolution": (
        lambda t: es.blind_deconvolution(t(CODED), t(SENSING[:, :4]), 3),
        lambda r: r.solution.kernel,
        lambda r, axes: es.plot.deconvolution(r, "kernel", axes),
    ),
    "coils": (lambda t: es.coil_maps(t(SCAN)), lambda r: r.picture(), es.plot.coils),
    "angles": (
        lambda t: es.synchronise([(0, 1), (1, 2)], t(X[:2]), "angle"),
        lambda r: r.solution,
        es.plot.residuals,
    ),
    "gradient": (lambda t: es.landscape.gradient(t(OUTER), t(np.eye(4)[0])), lambda r: r, None),
}


@pytest.mark.parametrize(("fit", "answer", "draw"), MODELS.values(), ids=MODELS)
def test_the_models(fit, answer, draw):
    result = fit(lambda array: torch.nn.Parameter(torch.tensor(array)))
    assert_tensor(answer(result), answer(fit(np.array)), 1e-12)
    if draw:
        assert draw(result, Figure().subplots()).has_data()
