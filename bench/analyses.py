"""`pca` and `communities` beside scikit-learn."""

import ctypes
import re
import signal
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import eigenscape as es

from . import workloads
from .case import Array
from .report import markdown

PATIENCE = 120
"""Seconds after which a solver is given up."""


def _megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def _give_up(*_: Any) -> None:
    raise TimeoutError


def _row(name: str, run: Callable[[], Any], judge: Callable[[Any], str], rounds: int) -> list[str]:
    ctypes.CDLL(None).malloc_trim(0)  # Or freed memory would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak of memory.
    before = _megabytes("VmRSS")
    times: list[float] = []
    signal.signal(signal.SIGALRM, _give_up)
    try:
        while len(times) < rounds and sum(times) < 20:
            signal.alarm(PATIENCE)
            answer, began = None, time.perf_counter()
            answer = run()
            times.append(time.perf_counter() - began)
        signal.alarm(0)
        cells = [f"{min(times):.2f}", f"{_megabytes('VmHWM') - before:.0f}", judge(answer)]
    except TimeoutError:
        cells = [f"over {PATIENCE}", "-", "-"]
    print(name, *cells, sep=", ", flush=True)
    return [name, *cells]


def _worst_residual(X: Any, V: Array) -> str:
    """Of the covariance matrix in double precision, relative to each variance."""
    X, V = X.astype(np.float64, copy=False), V.astype(np.float64)
    scores = X @ V
    scores -= scores.mean(axis=0)
    variances = np.square(scores).sum(axis=0)
    worst = (np.linalg.norm(X.T @ scores - V * variances, axis=0) / variances).max()
    return f"residual {worst:.0e}, variance {variances.sum() / (len(scores) - 1):.7g}"


def _compare_pca(
    name: str, X: Any, settings: list[dict[str, Any]], rounds: int, k: int = 50
) -> list[list[str]]:
    def theirs(options: dict[str, Any]) -> Any:
        estimator = PCA(k, random_state=0, **options)
        estimator.fit_transform(X)
        return estimator.components_.T

    runs: dict[str, Callable[[], Any]] = {
        "eigenscape": lambda: es.pca(X, k).components,
        "eigenscape, uncertified": lambda: es.pca(X, k, certify=False).components,
    }
    runs |= {" ".join(map(str, options.values())): partial(theirs, options) for options in settings}
    judge = partial(_worst_residual, X)
    return [_row(f"{name}: {solver}", run, judge, rounds) for solver, run in runs.items()]


def _compare_communities(rounds: int, k: int = 16) -> list[list[str]]:
    A, groups = workloads.block_model()

    def theirs(solver: str) -> Any:
        warnings.simplefilter("ignore")
        options = {"affinity": "precomputed", "eigen_solver": solver}
        return SpectralClustering(k, random_state=0, **options).fit_predict(sp.csr_matrix(A))

    runs: dict[str, Callable[[], Any]] = {
        "eigenscape": lambda: es.communities(A, k).labels,
        "eigenscape, uncertified": lambda: es.communities(A, k, certify=False).labels,
        "lobpcg": partial(theirs, "lobpcg"),
        "amg": partial(theirs, "amg"),
    }

    def judge(labels: Array) -> str:
        return f"adjusted Rand index {adjusted_rand_score(groups, labels):.3f}"

    return [_row(f"W2: {solver}", run, judge, rounds) for solver, run in runs.items()]


def print_analyses(threads: int, rounds: int) -> None:
    with threadpool_limits(threads):
        X = workloads.cells()
        size = (X.data.nbytes + X.indices.nbytes) / 1e6
        print(f"W7 has {X.nnz:,} entries in {size:.0f} MB")
        arpack = [{"svd_solver": "arpack", "tol": 1e-2}]  # It is squared, and so is ours.
        rows = _compare_pca("W7", X, arpack, rounds)
        for dtype in (np.float64, np.float32):
            X = workloads.dense_samples().astype(dtype)
            solvers = [{"svd_solver": name} for name in ("covariance_eigh", "randomized")]
            rows += _compare_pca(f"dense {X.dtype}", X, solvers, rounds)
        rows += _compare_communities(rounds)
    print(markdown(["", "seconds", "extra MB", "accuracy"], rows))
