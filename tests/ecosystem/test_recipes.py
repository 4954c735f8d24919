"""Each section of the recipes runs by itself."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.manifold import trustworthiness

PAGE = (Path(__file__).parents[2] / "docs/recipes.md").read_text("utf-8")
RECIPES = {part.splitlines()[0]: part for part in PAGE.split("\n## ")[1:]}


def check_scanpy(adata, fit, **_):
    X = adata[:, adata.var.highly_variable].X.astype(float)
    expected = np.linalg.svd(X - X.mean(axis=0))[1][:30]
    np.testing.assert_allclose(np.linalg.norm(adata.obsm["X_pca"], axis=0), expected, rtol=1e-4)


def check_umap(flat, points, **_):
    assert trustworthiness(points, flat) > 0.99


def check_hessian(hessian, top, **_):
    formed = torch.tensor(np.array([hessian @ unit for unit in np.eye(661, dtype="f")]))
    np.testing.assert_allclose(top.values, torch.linalg.eigvalsh(formed).flip(0)[:3], rtol=1e-4)


def check_sweep(H, low, **_):
    np.testing.assert_allclose(low.values, np.linalg.eigvalsh(H.toarray())[:3], atol=1e-9)


CHECKS = check_scanpy, check_umap, check_hessian, check_sweep


@pytest.mark.parametrize(("title", "check"), list(zip(RECIPES, CHECKS, strict=True)))
def test_the_recipe_gives_the_right_answer(title, check):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", RECIPES[title], re.DOTALL)), names)
    check(**names)
