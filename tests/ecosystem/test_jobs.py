"""scanpy and UMAP give the same answers under the patch as without it."""

import numpy as np
import pytest
import scanpy as sc
import scipy.sparse as sp
from bench.applications.patched import worst_sine
from bench.problems import jobs, workloads

import eigenscape as es


def assert_unchanged(job, allowed):
    expected = job()
    with es.patch() as patch:
        found = job()
    assert (patch.served, patch.passed) == (1, 0)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert worst_sine(found, expected) < allowed
    np.testing.assert_allclose(*(np.linalg.norm(X, axis=0) for X in (found, expected)), rtol=1e-4)


@pytest.fixture(params=["simulated", "measured"])
def adata(request):
    if request.param == "simulated":
        return jobs.annotated(workloads.cells(3000, 3000, types=12), genes=1000)
    return jobs.annotated(es.read(request.getfixturevalue("data") / "pca/visium").matrix)


@pytest.mark.parametrize("is_sparse", [True, False])
def test_pca(adata, is_sparse):
    adata.X = adata.X if is_sparse else adata.X.toarray()
    assert_unchanged(jobs.scanpy_pca(adata, 20), 2e-3)


def test_diffusion_map(adata):
    adata = adata[:1000].copy()
    sc.pp.pca(adata, 5)
    sc.pp.neighbors(adata, 300)  # The graph must be connected for its vectors to be unique.
    assert sp.csgraph.connected_components(adata.obsp["connectivities"])[0] == 1

    def job():
        sc.tl.diffmap(adata)
        return adata.obsm["X_diffmap"]

    assert_unchanged(job, 1e-5)


def test_umaps_start():
    assert_unchanged(jobs.umap_start(jobs.roll(3000)), 1e-3)
