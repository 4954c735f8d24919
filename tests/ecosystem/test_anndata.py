"""AnnData as it is, against LAPACK and scanpy."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scipy.sparse as sp

import eigenscape as es

RNG = np.random.default_rng(0)
KINDS = RNG.integers(3, size=300)
X = RNG.poisson(RNG.gamma(1, size=(3, 40))[KINDS]).astype(float)


def annotated(matrix):
    obs = pd.DataFrame({"kind": pd.Categorical(KINDS), "depth": X.sum(axis=1)})
    obs.index = [f"cell{i}" for i in range(len(X))]
    return anndata.AnnData(matrix, obs, pd.DataFrame(index=[f"g{j}" for j in range(X.shape[1])]))


@pytest.mark.parametrize("form", [np.array, sp.csr_matrix, sp.csc_array])
@pytest.mark.parametrize("is_backed", [False, True])
@pytest.mark.parametrize("rows", [slice(None), slice(10, 200)])
def test_in_memory_backed_or_viewed(form, is_backed, rows, tmp_path):
    adata = annotated(form(X))
    if is_backed:
        adata.write_h5ad(tmp_path / "cells.h5ad")
        adata = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    adata, part = adata if rows == slice(None) else adata[rows], X[rows]
    fit = es.pca(adata, 3)
    np.testing.assert_allclose(fit.singular_values, np.linalg.svd(part - part.mean(axis=0))[1][:3])
    assert (fit.samples, fit.features) == (tuple(adata.obs_names), tuple(adata.var_names))
    assert fit.annotations == {"kind": tuple(KINDS[rows])}
    for found in (es.svd(adata, 1).values, es.svd(adata.X, 1).values, es.svds(adata, 1)[1]):
        np.testing.assert_allclose(found, np.linalg.norm(part, 2))
    np.testing.assert_allclose(es.sklearn.PCA(3).fit(adata).singular_values_, fit.singular_values)


def test_results_are_written_as_scanpy_writes_them(tmp_path):
    ours = annotated(sp.csr_matrix(X))
    ours.var["highly_variable"] = np.arange(40) % 3 > 0
    theirs = sc.pp.pca(ours, 5, copy=True)
    assert "highly_variable" in es.pca(ours, 5).notices[0]
    es.pca(ours[:, ours.var.highly_variable], 5).write_to(ours)
    np.testing.assert_allclose(ours.obsm["X_pca"], theirs.obsm["X_pca"], atol=1e-5)
    np.testing.assert_allclose(ours.varm["PCs"], theirs.varm["PCs"], atol=1e-6)
    assert ours.uns["pca"].keys() == theirs.uns["pca"].keys()
    assert theirs.uns["pca"]["params"].items() <= ours.uns["pca"]["params"].items()
    for name in ("variance", "variance_ratio"):
        np.testing.assert_allclose(ours.uns["pca"][name], theirs.uns["pca"][name], rtol=1e-6)
    ours.write_h5ad(tmp_path / "cells.h5ad")

    sc.pp.neighbors(ours)
    labels = es.communities(ours, 3).labels
    assert pd.crosstab(labels, KINDS).max(axis=1).sum() > 290


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (lambda a: a[::-1], "same cells"),
        (lambda a: a.X[:, :9], "by name"),
        (lambda a: a[1:], "299"),
    ],
)
def test_results_of_other_cells_or_genes_are_not_written(part, words):
    adata = annotated(X)
    with pytest.raises(ValueError, match=words):
        es.pca(part(adata), 2).write_to(adata)
    assert not adata.obsm
