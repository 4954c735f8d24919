"""A dense matrix of more than 2³¹ entries, solved by the command from its file."""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import eigenscape as es

from ..harness.folders import BUILD
from ..harness.machine import environment
from ..harness.tables import markdown
from ..problems.case import Array

ORDER, K = 46_400, 10
_ROWS_AT_ONCE = 800


def _bands() -> Iterator[slice]:
    return (slice(first, first + _ROWS_AT_ONCE) for first in range(0, ORDER, _ROWS_AT_ONCE))


def _write(path: Path, spectrum: Array) -> None:
    """The diagonal matrix D, reflected in a random subspace: (I − 2UUᵀ) D (I − 2UUᵀ)."""
    rng = np.random.default_rng(9)
    diagonal = rng.permutation(spectrum)
    U = np.linalg.qr(rng.standard_normal((ORDER, 16)))[0]
    DU = diagonal[:, np.newaxis] * U
    W = 2 * (U @ (U.T @ DU) - DU)
    left, right = np.hstack([U, W]), np.hstack([W, U])
    A = np.lib.format.open_memmap(path, "w+", np.float32, (ORDER, ORDER))
    for band in _bands():
        rows = left[band] @ right.T
        rows[:, band] += np.diag(diagonal[band])
        A[band] = rows
    A.flush()


def _run_command(path: Path, threads: int) -> tuple[dict[str, Any], float, float]:
    """Its report, seconds and peak private bytes. The system refuses it a tenth of the file."""
    limit = path.stat().st_size // 10
    flags = ["-k", str(K), "--json", "-o", str(path.with_suffix(".npz"))]
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, "-m", "eigenscape", "eig", str(path), *flags],
        env=environment(threads),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
    ) as process:
        while process.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, 1024 * int(found[1]) if found else 0)
            time.sleep(0.02)
        output = process.communicate()[0]
    if process.returncode != 0:
        raise SystemExit(f"The command failed with status {process.returncode}.")
    return json.loads(output)["report"], time.perf_counter() - began, peak


def _errors(A: Array, values: Array, vectors: Array, spectrum: Array) -> list[str]:
    V = vectors.astype(float)
    residuals = np.linalg.norm(np.vstack([A[band] @ V for band in _bands()]) - V * values, axis=0)
    return [f"{np.abs(values / spectrum[:K] - 1).max():.0e}", f"{(residuals / values).max():.0e}"]


def print_mapped(threads: int) -> None:
    spectrum = np.arange(1, ORDER + 1) ** -0.1
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        path = Path(folder) / "A.npy"
        _write(path, spectrum)
        report, seconds, peak = _run_command(path, threads)
        A = np.load(path, mmap_mode="r")
        with np.load(path.with_suffix(".npz")) as saved:
            errors = _errors(A, saved["values"], saved["vectors"], spectrum)
        share = f"{peak / 1e6:.0f} ({peak / A.nbytes:.1%} of the file)"
        rows = [["mapped", f"{seconds:.1f}", str(report["passes"]), share, *errors]]
        top = es.eigenpairs(np.array(A), K)
        errors = _errors(A, top.values, top.vectors, spectrum)
        rows.append(
            ["a copy in memory", f"{top.report.seconds:.1f}", str(top.report.passes), "–", *errors]
        )
    print(markdown(("", "seconds", "passes", "own MB", "error of values", "residual"), rows))
