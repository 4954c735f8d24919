"""Saved results: writing them, and reading vectors back."""

import csv
import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .._arrays import as_array
from .._results import Certificate, Eigenpairs
from .._types import Array
from .binary import decoding
from .read import read
from .table import is_number

FORMAT_VERSION = 1
RESULT_SUFFIXES = (".npz", ".csv")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".eigenscape-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _certificate_fields(certificate: Certificate) -> dict[str, Any]:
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


def _save_archive(path: Path, fields: dict[str, Any]) -> None:
    present: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    with replacing(path) as file:
        np.savez(file, format_version=FORMAT_VERSION, **present)


def save_certificate(path: Path, certificate: Certificate, which: str) -> None:
    _save_archive(path, {**_certificate_fields(certificate), "which": which})


def save_eigenpairs(path: Path, result: Eigenpairs, which: str) -> None:
    if path.suffix.lower() == ".csv":
        _save_vector_table(path, result)
        return
    fields = _certificate_fields(result.certificate) if result.certificate else {}
    for name in ("values", "vectors", "residuals", "resolved", "labels"):
        fields[name] = getattr(result, name)
    _save_archive(path, {**fields, "which": which, "status": result.report.status})


def _as_text(label: str) -> str:
    """A spreadsheet would run a label that starts like a formula."""
    is_formula = label.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number(label)
    return f"'{label}" if is_formula else label


def _save_vector_table(path: Path, result: Eigenpairs) -> None:
    labels = result.labels or map(str, range(len(result.vectors)))
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["", *(f"vector {j + 1}" for j in range(len(result.values)))])
        for label, row in zip(labels, result.vectors, strict=True):
            writer.writerow([_as_text(label), *row.tolist()])
        text.detach()


class Vectors(NamedTuple):
    columns: Array
    labels: tuple[str, ...] | None
    which: str | None = None
    """The end of the spectrum that a saved result was solved for."""


def _read_archive(path: Path) -> Vectors | None:
    with decoding("an .npz file"), path.open("rb") as file, np.load(file) as archive:
        if "vectors" not in archive:
            return None
        version = int(archive.get("format_version", FORMAT_VERSION))
        labels = tuple(map(str, archive["labels"])) if "labels" in archive else None
        which = str(archive["which"]) if "which" in archive else None
        saved = Vectors(archive["vectors"], labels, which)
    if version > FORMAT_VERSION:
        raise ValueError(f"its format version is {version}. Upgrade eigenscape to read it.")
    return saved


def read_vectors(path: Path, row_labels: tuple[str, ...] | None) -> Vectors:
    """A saved result or any matrix file. Rows that carry the matrix's labels take its order."""
    try:
        saved = _read_archive(path) if path.suffix.lower() == ".npz" else None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if saved is None:
        found = read(path, format="dense")
        saved = Vectors(as_array(found.matrix, "vectors"), found.row_labels)
    vectors, labels, which = saved
    place = {_as_text(label): i for i, label in enumerate(labels or ())}
    wanted = [_as_text(label) for label in row_labels or ()]
    if wanted and len(place) == len(wanted) == len(vectors) and set(wanted) == set(place):
        return Vectors(vectors[[place[label] for label in wanted]], row_labels, which)
    return saved
