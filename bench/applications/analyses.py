"""`pca` and `communities` beside scikit-learn."""

import math
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import eigenscape as es

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import peak_growth
from ..problems import workloads
from ..problems.case import Array

Runs = dict[str, Callable[[], Any]]
Judge = Callable[[Any], str]

PATIENCE = 120.0
"""Seconds after which a solver is given up."""
ENOUGH = 10.0
"""Seconds after which a solver is not repeated."""


def _give_up(*_: Any) -> None:
    raise TimeoutError


def _trial(name: str, run: Callable[[], Any], judge: Judge, rounds: int, limit: float) -> Trial:
    times: list[float] = []
    answers: list[Any] = []

    def repeat() -> None:
        while len(times) < rounds and sum(times) < ENOUGH:
            answers.clear()
            signal.alarm(math.ceil(limit))
            began = time.perf_counter()
            answers.append(run())
            times.append(time.perf_counter() - began)
            signal.alarm(0)

    print(f"Timing {name}", file=sys.stderr)
    signal.signal(signal.SIGALRM, _give_up)
    try:
        megabytes = peak_growth(repeat)
    except TimeoutError:
        return Trial(name, math.inf, f"unfinished after {math.ceil(limit)} s", "-")
    return Trial(name, min(times), judge(answers[0]), f"{megabytes:.0f}")


def _trials(ours: Callable[..., Any], peers: Runs, judge: Judge, rounds: int) -> list[Trial]:
    """A peer is given up once it has taken twice as long as an earlier one, and is not quick."""
    trials = [
        _trial(name, partial(ours, certify=certify), judge, rounds, PATIENCE)
        for name, certify in (("eigenscape", True), ("eigenscape, uncertified", False))
    ]
    limit = PATIENCE
    for name, run in peers.items():
        trials.append(_trial(name, run, judge, rounds, limit))
        limit = min(limit, max(ENOUGH, 2 * trials[-1].seconds))
    return trials


def _worst_residual(X: Any, V: Array) -> str:
    """Of the covariance matrix in double precision, relative to each variance."""
    X, V = X.astype(np.float64, copy=False), V.astype(np.float64)
    scores = X @ V
    scores -= scores.mean(axis=0)
    variances = np.square(scores).sum(axis=0)
    worst = (np.linalg.norm(X.T @ scores - V * variances, axis=0) / variances).max()
    print(f"  variance {variances.sum() / (len(scores) - 1):.7g}", file=sys.stderr)
    return f"{worst:.0e}"


def _pca_trials(X: Any, rounds: int, k: int = 50) -> list[Trial]:
    def ours(certify: bool) -> Array:
        return es.pca(X, k, certify=certify).components

    def theirs(solver: str, **options: Any) -> Any:
        estimator = PCA(k, svd_solver=solver, random_state=0, **options)
        estimator.fit_transform(X)
        return estimator.components_.T

    peers: Runs
    if sp.issparse(X):  # The covariance matrix alone would exceed the input.
        peers = {"arpack": partial(theirs, "arpack", tol=1e-2)}  # It is squared, and so is ours.
    else:
        peers = {name: partial(theirs, name) for name in ("covariance_eigh", "randomized")}
    return _trials(ours, peers, partial(_worst_residual, X), rounds)


def _community_trials(rounds: int, k: int = 16) -> list[Trial]:
    """scikit-learn's arpack is left out, since it factorises the Laplacian."""
    A, groups = workloads.block_model()

    def ours(certify: bool) -> Array:
        return es.communities(A, k, certify=certify).labels

    def theirs(solver: str) -> Any:
        options = {"affinity": "precomputed", "eigen_solver": solver}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return SpectralClustering(k, random_state=0, **options).fit_predict(sp.csr_matrix(A))

    def judge(labels: Array) -> str:
        return f"{adjusted_rand_score(groups, labels):.2f}"

    return _trials(ours, {name: partial(theirs, name) for name in ("lobpcg", "amg")}, judge, rounds)


def pca_outcome(data: Callable[[], Any], rounds: int) -> Outcome:
    return outcome_of("residual", *_pca_trials(data(), rounds))


def communities_outcome(rounds: int) -> Outcome:
    return outcome_of("adjusted Rand", *_community_trials(rounds))


def _all_trials(rounds: int) -> Iterator[tuple[str, list[Trial]]]:
    yield "sparse PCA", _pca_trials(workloads.cells(), rounds)
    for dtype in ("float64", "float32"):
        yield f"dense PCA, {dtype}", _pca_trials(workloads.dense_samples().astype(dtype), rounds)
    yield "communities", _community_trials(rounds)


def print_analyses(threads: int, rounds: int) -> None:
    with threadpool_limits(threads):
        rows = [
            [problem, trial.solver, f"{trial.seconds:.2f}", trial.cost, trial.quality]
            for problem, trials in _all_trials(rounds)
            for trial in trials
        ]
    print(markdown(["", "solver", "seconds", "extra MB", "residual or adjusted Rand index"], rows))
