"""Saved results: writing them, and reading vectors back."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._arrays import as_array
from .._results import Certificate, Eigenpairs, Svd
from .._types import Array, Names
from .archive import FORMAT_VERSION, check_version, open_archive
from .binary import decoding
from .images.write import write_picture
from .matrix_file import MatrixFile
from .ratings import Vocabulary
from .read import naming, read_matrix
from .reading import Reading
from .replacing import replacing
from .tables.spelling import is_number

RESULT_SUFFIXES = (".npz", ".csv")
ARRAY_SUFFIXES = (".npz", ".npy", ".csv")
PICTURE_SUFFIXES = (".png", ".tif", ".tiff")


def certificate_fields(certificate: Certificate) -> dict[str, Any]:
    names = (
        "verdict",
        "values",
        "residuals",
        "value_errors",
        "vector_errors",
        "subspace_error",
        "next_estimate",
        "next_bound",
        "failure_probability",
        "escape",
    )
    return {name: getattr(certificate, name) for name in names}


def save_archive(path: Path, fields: dict[str, Any]) -> None:
    present: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    with replacing(path) as file:
        np.savez(file, format_version=FORMAT_VERSION, **present)


class Aim(NamedTuple):
    """What a result was solved for."""

    which: str
    near: float | None = None
    has_mass: bool = False
    between: tuple[float, float] | None = None


def save_certificate(path: Path, certificate: Certificate, aim: Aim) -> None:
    save_archive(path, certificate_fields(certificate) | aim._asdict())


def save_result(path: Path, result: Eigenpairs | Svd, aim: Aim, **more: Any) -> None:
    if path.suffix.lower() == ".csv":
        _save_vector_table(path, result)
        return
    fields = certificate_fields(result.certificate) if result.certificate else {}
    for name, value in vars(result).items():
        if name not in ("certificate", "report", "path"):
            fields[name] = value
    save_archive(path, {**fields, **more, **aim._asdict(), "status": result.report.status})


def flattened(value: Any, name: str = "") -> dict[str, Any]:
    """Nested fields under names such as 'bounds.curvature.left'."""
    if is_dataclass(value):
        value = vars(value)
    elif isinstance(value, tuple) and all(map(is_dataclass, value)):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {name: value}
    parts = (flattened(item, f"{name}.{key}".lstrip(".")) for key, item in value.items())
    return {key: item for part in parts for key, item in part.items()}


def as_text(label: str) -> str:
    """A spreadsheet would run a label that starts like a formula."""
    is_formula = label.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number(label)
    return f"'{label}" if is_formula else label


def save_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        writer.writerows(rows)
        text.detach()


def labelled(labels: Names | None, vectors: Array, *lead: str) -> Iterator[list[Any]]:
    for label, row in zip(labels or map(str, range(len(vectors))), vectors, strict=True):
        yield [*lead, as_text(str(label)), *row.tolist()]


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
            write_picture(file, suffix, array)


def _save_vector_table(path: Path, result: Eigenpairs | Svd) -> None:
    header = ["", *(f"vector {j + 1}" for j in range(len(result.values)))]
    if isinstance(result, Eigenpairs):
        save_table(path, header, labelled(result.labels, result.vectors))
    else:
        left = labelled(result.left_labels, result.left, "left")
        right = labelled(result.right_labels, result.right, "right")
        save_table(path, ["side", *header], chain(left, right))


class Vectors(NamedTuple):
    columns: Array
    labels: tuple[str, ...] | None
    aim: Aim | None = None
    description: str = "a saved result"


def _read_archive(path: Path) -> Vectors | None:
    with decoding("an .npz file"), open_archive(path) as archive:
        kinds = (("right", "right_labels"), ("components", "features"))
        ours = (kind for kind in kinds if kind[0] in archive and "format_version" in archive)
        vectors, names = next(ours, ("vectors", "labels"))
        if vectors not in archive:
            return None
        version = int(archive.get("format_version", FORMAT_VERSION))
        columns = archive[vectors]
        has_labels = names in archive and columns.size and archive[names].shape == columns.shape[:1]
        labels = tuple(map(str, archive[names])) if has_labels else None
        near = float(archive["near"]) if "near" in archive else None
        aim = Aim(str(archive.get("which", "largest")), near, bool(archive.get("has_mass", False)))
        if "between" in archive:
            low, high = map(float, archive["between"])
            aim = aim._replace(between=(low, high))
        saved = Vectors(columns, labels, aim)
    check_version(version)
    return saved


def read_vectors(path: Path, matrix: MatrixFile, reading: Reading) -> Vectors:
    """A saved result or any matrix file. Rows that carry the matrix's labels take its order."""
    with naming(path):
        saved = _read_archive(path) if path.suffix.lower() == ".npz" else None
    n = matrix.matrix.shape[1]
    if saved is None:
        found = read_matrix(path, replace(reading, format="dense", purpose="rectangular", length=n))
        about = "; ".join((found.description, *found.notices))
        saved = Vectors(as_array(found.matrix, "vectors"), found.row_labels, None, about)
    wanted = matrix.column_labels or matrix.row_labels
    if saved.columns.shape in ((n,), (1, n)):
        saved = saved._replace(columns=saved.columns.reshape(n, 1))
    if saved.columns.shape[:-1] != (n,):
        names = (
            f"; its first column names the rows, as in {saved.labels[0][:30]!r}"
            if saved.labels
            else ""
        )
        raise ValueError(
            f"{path} has shape {saved.columns.shape}, but vectors of this matrix have length {n}. "
            f"Give each a column. It was read as: {saved.description}{names}."
        )
    order = order_by_labels(saved.labels, wanted)
    if order is None or len(order) != n or saved.labels == wanted:
        return saved
    return saved._replace(columns=saved.columns[order], labels=wanted)


def order_by_labels(
    labels: tuple[str, ...] | None, wanted: tuple[str, ...] | None
) -> list[int] | None:
    """Where each wanted label stands, if both lists hold the same ones."""
    place = {as_text(label): i for i, label in enumerate(labels or ())}
    names = [as_text(label) for label in wanted or ()]
    is_same = names and len(place) == len(names) and set(names) == set(place)
    return [place[name] for name in names] if is_same else None
