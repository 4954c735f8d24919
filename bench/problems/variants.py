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


def spin_ring(spins: int = 18, anisotropy: float = 1.0) -> sp.csr_array:
    """The XXZ Hamiltonian on all 2**spins states. At anisotropy 1 its levels are multiplets."""
    states = np.arange(2**spins)
    H = sp.csr_array((len(states),) * 2)
    for site in range(spins):
        other = (site + 1) % spins
        differ = (states >> site ^ states >> other) & 1
        flipped = states ^ (1 << site | 1 << other)
        H += sp.coo_array((differ / 2, (states, flipped)), H.shape)
        H += sp.diags_array(anisotropy * (0.25 - differ / 2))
    H.eliminate_zeros()
    return compact(H)


def _spins(k: int) -> Case:
    """The lowest levels, as the largest of −H."""
    return Case(-spin_ring(), k)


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
    **{f"spins-k{k}": partial(_spins, k) for k in (1, 8)},
    "tokens-gram": _token_gram,
    "tokens-svd": lambda: Case(_embeddings(), 20),
}
