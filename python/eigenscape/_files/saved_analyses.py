"""Saved results of `pca` and `communities`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._analyses.results import Analysis, Communities, Pca
from .._types import Array
from .saved import as_text, certificate_fields, flattened, labelled, save_archive, save_table


def _words(names: Iterable[Any] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str, names))


def _save_whole(path: Path, model: str, result: Analysis, **changed: Any) -> None:
    fields = certificate_fields(result.certificate) if result.certificate else {}
    fields |= {**vars(result), "certificate": None, "report": None, **changed}
    fields |= {"model": model, "status": result.report.status}
    save_archive(path, flattened(fields | {"notices": np.array(result.notices, str)}))


def _numbered(prefix: str, X: Array) -> list[str]:
    return [f"{prefix}{j + 1}" for j in range(X.shape[1])]


def save_pca(path: Path, result: Pca) -> None:
    samples = _words(result.samples)
    text = [_words(cells) or () for cells in result.annotations.values()]
    if path.suffix.lower() == ".npz":
        _save_whole(
            path,
            "pca",
            result,
            samples=samples,
            features=_words(result.features),
            annotations=np.array(text, str).T if text else None,
            annotation_names=_words(result.annotations) or None,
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
    save_table(path, header, labelled(_words(result.features), result.components))


def save_communities(path: Path, result: Communities) -> None:
    nodes = _words(result.nodes)
    if path.suffix.lower() == ".npz":
        _save_whole(path, "communities", result, nodes=nodes)
    else:
        save_table(path, ["node", "community"], labelled(nodes, result.labels[:, np.newaxis]))
