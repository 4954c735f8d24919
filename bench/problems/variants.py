"""The workloads in other precisions and with other k, and dense real data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp

from .case import Array, Case, compact
from .workloads import WORKLOADS, communities, slow_decay

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def _single(case: Case) -> Case:
    weights = None if case.weights is None else case.weights.astype(np.float32)
    return replace(case, matrix=case.matrix.astype(np.float32), weights=weights)


def _complex(case: Case) -> Case:
    """Random phases on the unknowns make every entry complex, and keep the spectrum."""
    phases = np.exp(2j * np.pi * np.random.default_rng(9).random(case.size))
    A = case.matrix * phases
    if not case.is_gram:
        A = A * phases.conj()[:, np.newaxis]
    return replace(case, matrix=compact(A) if sp.issparse(A) else A)


def _graph(k: int, share: int = 1) -> Case:
    return replace(communities(200_000 // share, 3_100_000 // share), k=k)


def _embeddings() -> Array:
    """One row for each of the model's 30,522 tokens."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return np.asarray(weights["embeddings.word_embeddings.weight"], float)


def _token_gram() -> Case:
    """The inner products of every fifth token."""
    table = np.ascontiguousarray(_embeddings()[::5])
    return Case(table @ table.T, 20)


CONVERSIONS: dict[str, tuple[str, Callable[[Case], Case]]] = {
    f"{name}-{kind}": (name, convert)
    for kind, convert in (("float32", _single), ("complex", _complex))
    for name in WORKLOADS
}
"""Each with the workload that it is made from."""

EXTRAS: dict[str, Callable[[], Case]] = {
    **{f"decay-k{k}": partial(slow_decay, k=k) for k in (1, 100, 300)},
    "graph-k1": partial(_graph, 1),
    **{f"small-graph-k{k}": partial(_graph, k, 10) for k in (100, 300)},
    "tokens-gram": _token_gram,
    "tokens-svd": lambda: Case(_embeddings(), 20),
}
