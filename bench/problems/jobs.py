"""Jobs of other libraries that call SciPy's solvers, as their users write them.

Each takes the folder of real data and a size, and returns the job. That gives columns whose signs
mean nothing. Libraries are imported on demand, since some are installed only for these.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from . import workloads
from .case import Array

Job = Callable[[], Array]


def annotated(counts: Any, genes: int = 2000) -> Any:
    """Prepared as in scanpy's tutorial."""
    sc = import_module("scanpy")
    adata = sc.AnnData(sp.csr_matrix(counts, dtype=np.float32))
    sc.pp.filter_genes(adata, min_cells=3)
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=genes)
    return adata


def scanpy_pca(adata: Any, k: int = 50) -> Job:
    def job() -> Array:
        import_module("scanpy").pp.pca(adata, k)
        return np.asarray(adata.obsm["X_pca"])

    return job


def diffusion_map(adata: Any) -> Job:
    sc = import_module("scanpy")
    sc.pp.pca(adata, 30)
    sc.pp.neighbors(adata)

    def job() -> Array:
        sc.tl.diffmap(adata)
        return np.asarray(adata.obsm["X_diffmap"])

    return job


def umap_start(points: Array) -> Job:
    umap = import_module("umap")
    graph = umap.UMAP(transform_mode="graph", random_state=0).fit(points).graph_
    return partial(import_module("umap.spectral").spectral_layout, points, graph, 2, 0)


def roll(count: int) -> Array:
    points: Array = import_module("sklearn.datasets").make_swiss_roll(
        count, noise=0.05, random_state=0
    )[0]
    return points


def estimator(name: str, X: Any, **options: Any) -> Job:
    module, kind = name.split(".")
    made = getattr(import_module(f"sklearn.{module}"), kind)(random_state=0, **options)
    return partial(made.fit_transform, X)


def fiedler(graph: Any, method: str) -> Job:
    nx = import_module("networkx")
    return lambda: nx.fiedler_vector(graph, normalized=True, method=method, seed=0)[:, np.newaxis]


def spectral_layout(graph: Any) -> Job:
    return lambda: np.array(list(import_module("networkx").spectral_layout(graph).values()))


def hits(graph: Any) -> Job:
    nx = import_module("networkx")
    return lambda: np.transpose([list(scores.values()) for scores in nx.hits(graph)])


def _network(path: Path) -> Any:
    nx = import_module("networkx")
    graph = nx.from_scipy_sparse_array(
        abs(sp.csr_array(es.read(path, format="edges").matrix)).sign()
    )
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph.subgraph(max(nx.connected_components(graph), key=len)).copy()


def _spots(data: Path) -> Any:
    return annotated(es.read(data / "pca/visium").matrix)


def _cells() -> Any:
    return annotated(workloads.cells(30_000))


def _ratings(data: Path) -> Any:
    table = import_module("pandas").read_csv(data / "ratings/ml-latest-small/ratings.csv.gz")
    films = table["movieId"].factorize()[0]
    return sp.csr_array((table["rating"], (table["userId"] - 1, films)))


def _digits() -> Array:
    return np.asarray(import_module("sklearn.datasets").load_digits().data)


JOBS: dict[str, Callable[[Path], Job]] = {
    "scanpy PCA, spots": lambda data: scanpy_pca(_spots(data)),
    "scanpy PCA, cells": lambda _: scanpy_pca(_cells()),
    "diffusion map": lambda data: diffusion_map(_spots(data)),
    "UMAP's start": lambda _: umap_start(roll(30_000)),
    "KernelPCA": lambda _: estimator(
        "decomposition.KernelPCA", _digits(), n_components=8, kernel="rbf", gamma=1e-3
    ),
    "TruncatedSVD": lambda data: estimator(
        "decomposition.TruncatedSVD", _ratings(data), n_components=50, algorithm="arpack"
    ),
    "SpectralEmbedding": lambda _: estimator(
        "manifold.SpectralEmbedding", roll(30_000), n_components=4, n_neighbors=15
    ),
    "LocallyLinearEmbedding": lambda _: estimator(
        "manifold.LocallyLinearEmbedding", roll(5000), n_neighbors=12
    ),
    "Fiedler, Lanczos": lambda data: fiedler(
        _network(data / "graphs/facebook_edges.csv.gz"), "lanczos"
    ),
    "Fiedler, LOBPCG": lambda data: fiedler(
        _network(data / "graphs/facebook_edges.csv.gz"), "lobpcg"
    ),
    "spectral layout": lambda data: spectral_layout(_network(data / "graphs/cora_edgelist.txt")),
    "HITS": lambda data: hits(_network(data / "graphs/email-Enron.txt.gz")),
}
