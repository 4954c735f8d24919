"""Seeded problems that take every route through the solver and every model.

`python tests/python/routes.py FILE` records their results to the last bit. If FILE exists, it
prints what differs from it instead. A change that only moves code must print nothing.
"""

import dataclasses
import hashlib
import json
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from matrices import (
    grid,
    laplacian,
    matrix_free,
    on_bulk,
    planted,
    random_graph,
    rod,
    with_singular_values,
)

import eigenscape as es


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def spiked(top=(5, 4, 3, 2), n=1500, dtype=np.float64):
    return planted(on_bulk(top, n), dtype=dtype)[0]


def dense_spiked(n):
    noise, spikes = normal(n, n), np.linalg.qr(normal(n, 6, seed=1))[0]
    return (noise + noise.T) / np.sqrt(8 * n) + (spikes * np.linspace(1.5, 1.2, 6)) @ spikes.T


def crowded(n):
    return planted(-np.logspace(-7, 0, n))[0]


def on_rod(n, k, wrap=lambda M: M, **options):
    K, M, _ = rod(n)
    return es.eigenpairs(K, k, mass=wrap(M), **options)


def singular_mass():
    mass = sp.diags_array(np.arange(400) % 2.0)
    return es.eigenpairs(rod(400)[0], 4, which="smallest", mass=mass)


def warm_start():
    A, Q = planted(on_bulk([5, 4, 3, 2]))
    return es.eigenpairs(A, 3, start=Q[:, 1:4].toarray())


def preconditioned():
    A = grid(30, 2)[0]
    return es.eigenpairs(A, 4, which="smallest", preconditioner=np.linalg.inv(A.toarray()))


def certified(columns, **options):
    A, Q = planted(on_bulk([5, 4, 3, 2]))
    return es.certify(A, Q[:, columns].toarray(), **options)


def table(values, rows=600):
    return with_singular_values(np.asarray(values, float), rows)


def sparse_table():
    return sp.random_array((3000, 1200), density=0.01, rng=0, format="csr")


def batch():
    A = normal(20, 48, 48)
    return es.eigenpairs(A + A.transpose(0, 2, 1), 3)


def blocks(size=150, count=3):
    labels = np.arange(size * count) // size
    chance = np.where(labels[:, None] == labels, 0.1, 0.01)
    edges = np.triu(np.random.default_rng(0).random(chance.shape) < chance, 1)
    return sp.csr_array((edges | edges.T).astype(float))


def phase(noise=0.0, **options):
    A, x = normal(400, 40), normal(40, seed=1)
    return es.phase_retrieval(A, (A @ x) ** 2 + noise * normal(400, seed=2), **options)


def coded():
    masks = np.exp(2j * np.pi * np.random.default_rng(0).random((6, 8, 8)))
    A = es.coded_diffraction(masks)
    return es.phase_retrieval(A, abs(A @ normal(64, seed=1)) ** 2)


def quadratic():
    A, U = normal(600, 25), normal(25, 2, seed=1)
    return es.quadratic_sensing(A, ((A @ U) ** 2).sum(axis=1), 2)


def sensing(rows, cols, rank):
    A, U = normal(500, rows, cols), normal(rows, 2, seed=1)
    X = U @ (U.T if rows == cols else normal(2, cols, seed=2))
    return es.matrix_sensing(A, np.einsum("mij,ij->m", A, X), rank)


def completion(rank, noise=0.0, **options):
    X = normal(120, 3) @ normal(3, 90, seed=1) + noise * normal(120, 90, seed=2)
    seen = np.random.default_rng(3).random(X.shape) < 0.4
    return es.matrix_completion(np.where(seen, X, np.nan), rank, **options)


def classified():
    A, Q = planted(on_bulk([5, 4, 3, 2], 300))
    return es.landscape.classify(A, Q[:, [0, 2]].toarray())


def compared():
    A, noise = spiked(n=200).toarray(), normal(200, 200)
    return es.landscape.compare(A, A + 1e-3 * (noise + noise.T), 2)


def riemannian(method):
    return es.eigenpairs(spiked(n=400), 3, method=method)


CASES = {
    "plain": lambda: es.eigenpairs(spiked(), 4),
    "one pair": lambda: es.eigenpairs(random_graph(5000), 1),
    "uncertified": lambda: es.eigenpairs(random_graph(5000), 8, certify=False),
    "single precision": lambda: es.eigenpairs(spiked(dtype=np.float32), 4),
    "complex": lambda: es.eigenpairs(spiked(dtype=np.complex128), 4),
    "magnitude": lambda: es.eigenpairs(spiked([5, -4, 3, -2]), 4, which="magnitude"),
    "callback": lambda: es.eigenpairs(matrix_free(spiked()), 4),
    "repeated values": lambda: es.eigenpairs(spiked([5] * 9 + [4]), 10),
    "tie": lambda: es.eigenpairs(spiked([5, 4, 4 - 1e-9]), 2),
    "warm start": warm_start,
    "direct": lambda: es.eigenpairs(spiked(n=80), 4),
    "direct after iterating": lambda: es.eigenpairs(matrix_free(crowded(300)), 2),
    "filtered": lambda: es.eigenpairs(grid(150, 2)[0], 6),
    "rounded": lambda: es.eigenpairs(dense_spiked(1500), 6),
    "dominant values": lambda: es.eigenpairs(spiked([1e12, 4, 3, 2]), 4),
    "dominant far end": lambda: es.eigenpairs(spiked([-1e12, 4, 3, 2]), 3),
    "smallest by iterating": lambda: es.eigenpairs(-spiked(), 4, which="smallest"),
    "near below the spectrum": lambda: es.eigenpairs(grid(22, 3)[0], 4, near=0),
    "band by slices": lambda: es.eigenpairs(grid(50, 2)[0], between=(1, 1.5)),
    "band by a filter": lambda: es.eigenpairs(matrix_free(grid(40, 2)[0]), between=(1, 1.1)),
    "smallest by factors": lambda: es.eigenpairs(rod(5000)[0], 6, which="smallest"),
    "null space": lambda: es.eigenpairs(laplacian(random_graph(2000)), 3, which="smallest"),
    "mass": partial(on_rod, 300, 3),
    "mass, smallest": partial(on_rod, 5000, 10, which="smallest"),
    "mass as a callback": partial(on_rod, 1200, 2, matrix_free, near=0.0),
    "singular mass": singular_mass,
    "shift": lambda: es.eigenpairs(random_graph(1000), 5, near=0.3),
    "shift outside": lambda: es.eigenpairs(spiked(), 3, near=100.0),
    "shift by MINRES": lambda: es.eigenpairs(matrix_free(spiked()), 2, near=3.4),
    "lobpcg": lambda: es.eigenpairs(spiked(), 4, method="lobpcg"),
    "preconditioned": preconditioned,
    "gradient": partial(riemannian, "gradient"),
    "riemannian_cg": partial(riemannian, "riemannian_cg"),
    "trust_region": partial(riemannian, "trust_region"),
    "certify": partial(certified, [0, 1, 2]),
    "certify a saddle": partial(certified, [0, 2]),
    "certify near a shift": partial(certified, [1, 2], near=3.4),
    "svd": lambda: es.svd(sparse_table(), 6),
    "svd by covariance": lambda: es.svd(normal(20_000, 120), 5),
    "svd, graded": lambda: es.svd(table(np.logspace(0, -150, 200), 300), 16),
    "svd, smallest": lambda: es.svd(table(np.logspace(0, -6, 120)), 3, which="smallest"),
    "svd by factors": lambda: es.svd(rod(2000)[0], 3, which="smallest"),
    "batch": batch,
    "pca": lambda: es.pca(normal(800, 300) * np.linspace(3, 1, 300), 4, error_bar=True),
    "sparse pca": lambda: es.pca(sparse_table(), 4, scale=True),
    "communities": lambda: es.communities(blocks(), 3, error_bar=True),
    "communities, counted": lambda: es.communities(blocks()),
    "phase retrieval": phase,
    "noisy phase retrieval": partial(phase, 1.0, error_bar=True),
    "coded diffraction": coded,
    "quadratic sensing": quadratic,
    "matrix sensing": partial(sensing, 20, 20, 2),
    "rectangular sensing": partial(sensing, 18, 14, "auto"),
    "completion": partial(completion, 3),
    "noisy completion": partial(completion, "auto", 0.3, error_bar=True),
    "classify": classified,
    "compare": compared,
}


def fingerprint(result, name=""):
    """Every field but the times, with a hash for each array."""
    if dataclasses.is_dataclass(result):
        result = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    if isinstance(result, list | tuple):
        result = dict(enumerate(result))
    if isinstance(result, dict):
        parts = [fingerprint(v, f"{name}.{key}") for key, v in result.items() if key != "seconds"]
        return {key: value for part in parts for key, value in part.items()}
    if isinstance(result, np.ndarray):
        return {name: hashlib.sha1(np.ascontiguousarray(result).tobytes()).hexdigest()}
    return {name: repr(result)}


def record_or_compare(cases, path):
    warnings.simplefilter("ignore")
    found = {name: fingerprint(case()) for name, case in cases.items()}
    if not path.exists():
        return path.write_text(json.dumps(found))
    for name, before in json.loads(path.read_text()).items():
        now = found[name]
        keys = [key for key in before | now if before.get(key) != now.get(key)]
        for key in sorted(keys, key=len)[:5]:
            print(f"{name}: {key} was {before.get(key)}, and is {now.get(key)}")


if __name__ == "__main__":
    record_or_compare(CASES, Path(sys.argv[1]))
