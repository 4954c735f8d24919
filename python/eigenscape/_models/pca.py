"""Principal component analysis."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .._arrays import as_columns
from .._core import pca as core
from .._estimate.analysis import Analysis, save_analysis, verdicts, words
from .._files.saved import as_text, labelled, save_table
from .._gpu_arrays import on_host
from .._labelled import as_samples
from .._objects import is_a
from .._operators import wrap
from .._options import Callback, integer, run_options
from .._places import placed
from .._ranks import fingerprint
from .._results import warn_if_lost, warn_unless_ok
from .._tensors import like
from .._types import Array, MatrixLike, Names

__all__ = ["Pca", "pca"]


@dataclass(frozen=True, eq=False)
class Pca(Analysis):
    """scores = ((X − mean) / scale) @ components, with the most variance first."""

    _answer: ClassVar[tuple[str, ...]] = ("scores", "components", "mean", "scale")

    scores: Array = field(repr=False)
    components: Array = field(repr=False)
    """Orthonormal columns. Each one's largest entry is positive."""
    singular_values: Array
    explained_variance: Array
    explained_variance_ratio: Array
    total_variance: float
    mean: Array = field(repr=False)
    scale: Array = field(repr=False)
    samples: Names | None = field(repr=False)
    """The name of each row of `scores`, if the data have names."""
    features: Names | None = field(repr=False)
    annotations: dict[Hashable, Names] = field(repr=False)
    """The columns of text, for the rows of `scores`."""

    def write_to(self, adata: Any) -> None:
        """Stores the result as scanpy's `pca` does: in obsm["X_pca"], varm["PCs"] and uns["pca"].

        The cells must be those that were analysed. Genes that were not get zeros.
        """
        if not is_a(adata, "anndata", "AnnData"):
            raise ValueError(f"adata has the type {type(adata).__name__}. Pass an AnnData.")
        scores, components = on_host(self.scores), on_host(self.components)
        if len(scores) != adata.n_obs or words(self.samples) not in (None, tuple(adata.obs_names)):
            raise ValueError(
                f"the {len(scores):,} cells of the result are not the {adata.n_obs:,} of the "
                "AnnData, in their order. Pass one with the same cells; notices names any left out."
            )
        loadings = np.zeros((adata.n_vars, components.shape[1]), components.dtype)
        loadings[_places_of_genes(words(self.features), len(components), adata)] = components
        is_chosen = len(components) < adata.n_vars and np.array_equal(
            adata.var.get("highly_variable"), adata.var_names.isin(words(self.features))
        )
        adata.obsm["X_pca"], adata.varm["PCs"] = scores, loadings
        adata.uns["pca"] = {
            "params": {
                "zero_center": True,
                "use_highly_variable": is_chosen,
                "mask_var": "highly_variable" if is_chosen else None,
            },
            "variance": self.explained_variance,
            "variance_ratio": self.explained_variance_ratio,
        }


def _places_of_genes(names: Sequence[str] | None, count: int, adata: Any) -> Array:
    genes = adata.var_names
    if count == len(genes) and (names is None or tuple(names) == tuple(genes)):
        return np.arange(count)
    if names is None or not genes.is_unique or len(set(names) & set(genes)) < count:
        raise ValueError(
            f"the {count:,} features of the result cannot be found by name among the "
            f"{len(genes):,} genes. Call var_names_make_unique(), and analyse a part of adata."
        )
    return np.asarray(genes.get_indexer(list(names)))


def pca(
    X: MatrixLike,
    k: int,
    *,
    scale: bool = False,
    log_normalise: bool = False,
    error_bar: bool = False,
    certify: bool = True,
    tol: float | None = None,
    start: Any = None,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
    device: str | None = None,
    comm: Any = None,
) -> Pca:
    """The k principal components of the rows of X. A sparse matrix is never made dense.

    Args:
        X: An array, a sparse matrix, a tensor, a pandas frame, an AnnData, or what `read` returns.
            Of the last three, text columns are kept as labels, and incomplete rows are left out.
        k: From 1 to the shorter side of X.
        scale: Divide each feature by its standard deviation.
        log_normalise: First scale each sample to a sum of 10,000, and take ln(1 + x).
        error_bar: Also say how many components stand above the noise, and how well each is known.
        start: Guesses of components, as columns.
        comm: An mpi4py communicator. Each rank passes its own samples, and gets their scores.

    The other arguments are those of `svd`.

    Warns:
        ConvergenceWarning: The components are the best so far, but not converged or not certified.
        RoundingWarning: A component is only the rounding of the data.

    Raises:
        ValueError: X is not real and finite, has fewer than two rows, or an option is out of range.
    """
    with placed(X, device, comm) as place:
        options = run_options(core.PcaOptions, tol, seed, max_products, time_limit, callback)
        options.error_bar, options.certify = bool(error_bar), bool(certify)
        options.scale, options.log_normalise = bool(scale), bool(log_normalise)
        if start is not None:
            options.start = as_columns(on_host(start), np.dtype(float), "start")
        data = as_samples(X)
        if place.ranks:
            place.ranks.require_same({"the features' names": fingerprint(data.columns)})
        operator, dtype, _ = wrap(data.matrix, place)
        if dtype.kind == "c":
            raise ValueError("X is complex. Pass real features, or call svd.")
        found = core.pca(operator, integer(k, "k"), options)
        result = Pca(
            *verdicts(found, data.notices),
            scores=place.give(found.scores.astype(dtype, copy=False)),
            components=place.give(found.components.astype(dtype, copy=False)),
            singular_values=found.singular_values,
            explained_variance=found.explained_variance,
            explained_variance_ratio=found.explained_variance_ratio,
            total_variance=found.total_variance,
            mean=place.give(found.mean.astype(dtype, copy=False)),
            scale=place.give(found.scale.astype(dtype, copy=False)),
            samples=data.rows,
            features=data.columns,
            annotations=dict(data.annotations),
        )
    warn_unless_ok(result)
    warn_if_lost(found.lost)
    return like(X, result)


def save(path: Path, result: Pca) -> None:
    samples = words(result.samples)
    text = [words(cells) or () for cells in result.annotations.values()]
    if path.suffix.lower() == ".npz":
        save_analysis(
            path,
            "pca",
            result,
            samples=samples,
            features=words(result.features),
            annotations=np.array(text, str).T if text else None,
            annotation_names=words(result.annotations) or None,
        )
        return
    rows = (
        [name, *(as_text(cells[i]) for cells in text), *scores]
        for i, (name, *scores) in enumerate(labelled(samples, result.scores))
    )
    titles = [as_text(str(name)) for name in result.annotations]
    save_table(path, ["", *titles, *_numbered("PC", result.scores)], rows)


def save_components(path: Path, result: Pca) -> None:
    header = ["", *_numbered("PC", result.components)]
    save_table(path, header, labelled(words(result.features), result.components))


def _numbered(prefix: str, X: Array) -> list[str]:
    return [f"{prefix}{j + 1}" for j in range(X.shape[1])]
