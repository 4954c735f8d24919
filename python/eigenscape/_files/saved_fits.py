"""Saved fits: writing them, and reading back what a later run needs."""

from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._fits.results import Fit
from .._fits.solutions import Completion, LowRank
from .._types import Array, Sparse
from .archive import check_version
from .binary import decoding
from .images.read import write_magnitude
from .ratings import Vocabulary
from .read import naming
from .replacing import replacing
from .saved import as_text, labelled, save_archive, save_table

ARRAY_SUFFIXES = (".npz", ".npy", ".csv")
PICTURE_SUFFIXES = (".png", ".tif", ".tiff")


class Predictor(NamedTuple):
    """A completion, with all that predictions under the user's ids need."""

    solution: Completion
    names: Vocabulary
    seen: Sparse
    status: str
    message: str


def save_fit(path: Path, model: str, fit: Fit[Any], **more: Any) -> None:
    report, bar, solution = fit.report, fit.error_bar, fit.solution
    found = {"model": model} | (vars(solution) if isinstance(solution, LowRank) else {})
    found |= {name: getattr(report, name) for name in ("status", "message", "misfit", "recovered")}
    if fit.spectral:
        found |= {"spectral.values": fit.spectral.values, "spectral.vectors": fit.spectral.vectors}
    if bar:
        names = ("bound", "recoverable", "gap_resolved")
        found |= {f"error_bar.{name}": getattr(bar, name) for name in names}
    save_archive(path, found | more)


def save_completion(path: Path, fit: Fit[Completion], names: Vocabulary, seen: Sparse) -> None:
    words = {name: np.array(value, str) for name, value in names._asdict().items()}
    places = {"seen_offsets": seen.indptr, "seen_columns": seen.indices}
    save_fit(path, "matrix_completion", fit, **words, **places)


def save_array(path: Path, array: Array, names: Vocabulary | None = None) -> None:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        table = array.reshape(len(array), -1)
        titles = names.column_ids if names else [f"column {j + 1}" for j in range(table.shape[1])]
        save_table(path, ["", *map(as_text, titles)], labelled(names and names.row_ids, table))
        return
    with replacing(path) as file:
        if suffix == ".npy":
            np.save(file, array)
        else:
            write_magnitude(file, suffix, array)


def read_fit(path: Path, *models: str) -> dict[str, Array] | None:
    """The arrays of a saved fit, or None for any other file."""
    if path.suffix.lower() != ".npz":
        return None
    with naming(path):
        with decoding("an .npz file"), path.open("rb") as file, np.load(file) as archive:
            if "format_version" not in archive or "model" not in archive:
                return None
            saved, version = dict(archive), int(archive["format_version"])
        check_version(version)
        if str(saved["model"]) not in models:
            raise ValueError(f"it is a fit of {saved['model']}. Pass one of {models[0]}.")
    return saved


def read_predictor(path: Path) -> Predictor | None:
    saved = read_fit(path, "matrix_completion")
    if saved is None:
        return None
    with naming(path), decoding("a saved completion"):
        parts: dict[str, Any] = {"offset_ridge": None, "validation_error": None}
        parts |= {name: value if value.ndim else value.item() for name, value in saved.items()}
        solution = Completion(**{field.name: parts[field.name] for field in fields(Completion)})
        rows, cols, titles = (tuple(map(str, saved[name])) for name in Vocabulary._fields)
        places = saved["seen_columns"], saved["seen_offsets"]
        seen = sp.csr_array((np.ones(len(places[0])), *places), shape=(len(rows), len(cols)))
        seen.check_format()
        if seen.shape != solution.shape:
            raise ValueError("its ids and factors disagree")
        return Predictor(
            solution,
            Vocabulary(rows, cols, titles),
            seen,
            str(parts["status"]),
            str(parts["message"]),
        )
