"""Asking for a GPU, on machines with and without one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.linalg import null_space
from scipy.sparse.linalg import LinearOperator

import eigenscape as es
from eigenscape import _places

A = np.diag(np.arange(1.0, 201))
CHAIN = 2 * np.eye(80) - np.eye(80, k=1) - np.eye(80, k=-1)


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "cuda:1.5", 0, ""])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(ValueError, match='Choose "cpu", "cuda"'):
        es.eigenpairs(A, 1, device=name)


@pytest.mark.parametrize(
    ("error", "words"),
    [(ModuleNotFoundError, "EIGENSCAPE_CUDA=ON"), (ImportError, "do not load: libcublas")],
)
def test_a_missing_module_is_explained(monkeypatch, error, words):
    def fail(*_):
        raise error("libcublas")

    monkeypatch.setattr(_places, "import_module", fail)
    for call in (es.eigenpairs, es.svd, es.eigsh, es.svds, es.certify, es.phase_retrieval):
        second = A[0] if call in (es.certify, es.phase_retrieval) else 1
        with pytest.raises(ValueError, match=words):
            call(A, second, device="cuda")
    assert es.eigenpairs(A, 1, device="CPU").values[0] == pytest.approx(200)


def test_a_missing_gpu_is_reported_before_the_file_is_read():
    line = [sys.executable, "-m", "eigenscape", "eig", "absent.mtx", "--device", "cuda"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(line, env=hidden, capture_output=True, text=True)
    assert done.returncode == 2
    assert "use the CPU" in done.stderr


def test_host_data_come_back_from_a_gpu_as_numpy(gpu):
    for form in (A, A[::-1, ::-1], sp.coo_array(A), es.weighted_gram(np.eye(200), A.diagonal())):
        top = es.eigenpairs(form, 2, device=gpu)
        assert isinstance(top.vectors, np.ndarray)
        np.testing.assert_allclose(top.values, [200, 199])


def test_what_needs_the_host_is_refused_on_a_gpu(gpu):
    with pytest.raises(ValueError, match="host's vectors"):
        es.eigenpairs(LinearOperator(A.shape, A.dot), 1, device=gpu)
    with pytest.raises(ValueError, match="batch runs on one CPU"):
        es.eigenpairs(A[None], 1, device=gpu)
    with pytest.raises(ValueError, match="no GPU 99"):
        es.eigenpairs(A, 1, device="cuda:99")


@pytest.mark.parametrize("form", [np.array, sp.csr_array, sp.csc_array])
def test_a_penalty_hides_no_asymmetry_on_a_gpu(gpu, form):
    K = CHAIN.copy()
    K[0, 0], K[50, 51] = 1e13, -1.3
    with pytest.raises(ValueError, match="not symmetric in its smaller rows"):
        es.eigenpairs(form(K), 3, device=gpu)


@pytest.mark.filterwarnings("ignore::eigenscape.RoundingWarning")
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_stiff_links_leave_the_small_values_their_digits_on_a_gpu(gpu, form):
    link = np.eye(80)[:, 5::10] - np.eye(80)[:, 6::10]
    rigid = null_space(link.T)
    found = es.eigsh(form(CHAIN + 2.0**47 * link @ link.T), 3, which="SA", device=gpu)[0]
    np.testing.assert_allclose(found, np.linalg.eigvalsh(rigid.T @ CHAIN @ rigid)[:3], rtol=1e-4)


def test_a_gpu_sums_repeated_entries_in_a_transpose(gpu):
    B = sp.csr_array((np.ones(12), [2, 0, 2, 2, 0, 1] * 2, [0, 5, 5, 12]), (3, 3))
    expected = np.linalg.svd(B.toarray(), compute_uv=False)
    np.testing.assert_allclose(es.svd(B, 2, device=gpu).values, expected[:2])


def test_the_phase_command_on_a_gpu(gpu, run):
    rng = np.random.default_rng(0)
    design, x = rng.standard_normal((1500, 150)), rng.standard_normal(150)
    np.save("A.npy", design)
    np.save("y.npy", (design @ x) ** 2)
    assert run(f"phase A.npy y.npy -o x.npy --device {gpu}")[0] == 0
    np.testing.assert_allclose(abs(np.load("x.npy")), abs(x), atol=1e-6)
