"""The seeded synthetic workloads."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
import scipy.sparse as sp

from .case import Array, Case, compact


def spiked(n: int = 5000, k: int = 10) -> Case:
    """Spikes of strength 5 to 2 on Wigner noise that fills [−2, 2]."""
    rng = np.random.default_rng(1)
    directions, _ = np.linalg.qr(rng.standard_normal((n, k)))
    noise = np.sqrt(2 / n) * rng.standard_normal((n, n))
    A = noise + (directions * np.linspace(5, 2, k)) @ directions.T
    return Case((A + A.T) / 2, k)


def spiked_sparse(n: int, k: int) -> Case:
    """Spikes of strength 10 to 4 on the diagonal of noise that has ten entries in a row."""
    rng = np.random.default_rng(6)
    noise = sp.random_array((n, n), density=5 / n, rng=rng, data_sampler=rng.standard_normal)
    spikes = rng.permutation(np.append(np.linspace(10, 4, k), np.zeros(n - k)))
    return Case(compact((noise + noise.T) / np.sqrt(10) + sp.diags_array(spikes)), k)


def slow_decay(n: int = 5000, k: int = 10) -> Case:
    """Eigenvalues i^−0.1, mixed by two cosine transforms with random signs."""
    rng = np.random.default_rng(2)
    spectrum = np.arange(1, n + 1) ** -0.1
    A = np.diag(rng.permutation(spectrum))
    for _ in range(2):
        signs = rng.choice([-1.0, 1.0], n)
        A = scipy.fft.dctn(np.outer(signs, signs) * A, norm="ortho")
    return Case((A + A.T) / 2, k, expected=spectrum[:k])


def block_model(n: int = 200_000, edges: int = 3_100_000, groups: int = 50) -> tuple[Any, Array]:
    """A graph with heavy-tailed degrees and shuffled nodes, and each node's group."""
    rng = np.random.default_rng(3)
    shares = np.arange(1, groups + 1) ** -0.5
    group_of = np.sort(rng.choice(groups, n, p=shares / shares.sum()))
    # Each node owns a stretch of the line as long as its expected degree.
    marks = np.append(0, np.minimum(rng.pareto(1.5, n) + 1, 300).cumsum())
    borders = marks[np.searchsorted(group_of, np.arange(groups + 1))]

    def nodes_between(low: Array | float, high: Array | float) -> Array:
        return np.searchsorted(marks, low + (high - low) * rng.random(edges), side="right") - 1

    tails = nodes_between(0, marks[-1])
    home = group_of[tails]
    stays = rng.random(edges) >= rng.uniform(0.15, 0.35, groups)[home]
    heads = nodes_between(stays * borders[home], np.where(stays, borders[home + 1], marks[-1]))
    names = rng.permutation(n)
    ends = names[np.stack([tails, heads])[:, tails != heads]]
    directed = sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n, n))
    A = compact(directed + directed.T)
    A.data[:] = 1
    return A, group_of[np.argsort(names)]


def communities(n: int = 200_000, edges: int = 3_100_000) -> Case:
    """The normalised adjacency of the block model."""
    A, _ = block_model(n, edges)
    degrees = np.diff(A.indptr)
    scaling = 1 / np.sqrt(degrees.clip(1))
    A.data = scaling.repeat(degrees) * scaling[A.indices]
    return Case(A, 16)


def grid(side: int = 60, k: int = 10) -> Case:
    """The stiffness matrix of a cubic mesh. Its top eigenvalues have multiplicities 1, 3, 3, 3."""
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    A = compact(sp.kronsum(sp.kronsum(line, line), line) / (side + 1))
    A.eliminate_zeros()
    modes = (2 - 2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))) / (side + 1)
    return Case(A, k, expected=np.sort(sum(np.ix_(modes, modes, modes)), axis=None)[::-1][:k])


def sensing(rank: int, m: int = 16_000, n: int = 2000) -> Case:
    """The spectral start of phase retrieval or quadratic sensing: AᵀDA with a Gaussian A."""
    rng = np.random.default_rng(5)
    A = rng.standard_normal((m, n))
    signal, _ = np.linalg.qr(rng.standard_normal((n, rank)))
    return Case(A, rank, weights=np.square(A @ signal).sum(axis=1) / m)


def ratings(users: int = 70_000, items: int = 10_000, genres: int = 30) -> Case:
    """About five million ratings from 1 to 5. Activity and popularity are skewed, and each user
    favours three genres."""
    rng = np.random.default_rng(4)
    draws = 90 * users
    activity = np.minimum(rng.lognormal(0, 1, users), 40)
    marks = np.append(0, rng.permutation(1 / (np.arange(items) + 30.0)).cumsum())
    borders = marks[np.linspace(0, items, genres + 1).astype(int)]
    who = rng.choice(users, draws, p=activity / activity.sum())
    genre = rng.integers(genres, size=(users, 3))[who, rng.integers(3, size=draws)]
    stays = rng.random(draws) < 0.4
    low, high = stays * borders[genre], np.where(stays, borders[genre + 1], marks[-1])
    what = np.searchsorted(marks, low + (high - low) * rng.random(draws), side="right") - 1
    who, what = np.divmod(np.unique(who * items + rng.permutation(items)[what]), items)
    scores = 3.5 + rng.normal(0, 0.4, users)[who] + rng.normal(0, 0.5, items)[what]
    scores = np.rint(scores + rng.normal(0, 0.8, len(who))).clip(1, 5)
    return Case(compact(sp.coo_array((scores, (who, what)), shape=(users, items))), 20)


def cells(m: int = 200_000, n: int = 20_000, types: int = 40) -> Any:
    """Counts of about 700 molecules in each cell. Genes have log-normal levels, and each type
    of cell raises or lowers a tenth of them."""
    rng = np.random.default_rng(7)
    levels = rng.lognormal(0, 1.5, n)
    blocks = []
    for size in rng.multinomial(m, rng.dirichlet(np.full(types, 2))):
        marks = (levels * rng.lognormal(0, 1.0 * (rng.random(n) < 0.1))).cumsum()
        rows = np.arange(size, dtype=np.int32).repeat(rng.poisson(rng.lognormal(6.5, 0.35, size)))
        genes = np.searchsorted(marks, marks[-1] * rng.random(len(rows))).astype(np.int32)
        blocks.append(sp.csr_array((np.ones(len(rows), np.float32), (rows, genes)), (size, n)))
    return compact(sp.vstack(blocks, "csr")[rng.permutation(m)])


def dense_samples(m: int = 100_000, n: int = 1000, factors: int = 80) -> Array:
    """Factors of falling strength, unit noise, and a mean."""
    rng = np.random.default_rng(8)
    loadings = rng.standard_normal((factors, n)) / np.arange(1, factors + 1)[:, np.newaxis] ** 0.5
    X: Array = rng.standard_normal((m, factors)) @ loadings + rng.standard_normal((m, n)) + 3
    return X


def small_batch(count: int = 2000, n: int = 100) -> Case:
    """Each matrix has spikes of strength 3 and 2 on Wigner noise."""
    rng = np.random.default_rng(6)
    directions, _ = np.linalg.qr(rng.standard_normal((count, n, 2)))
    noise = np.sqrt(2 / n) * rng.standard_normal((count, n, n))
    A = noise + (directions * [3.0, 2.0]) @ directions.swapaxes(1, 2)
    return Case((A + A.swapaxes(1, 2)) / 2, 2)


WORKLOADS: dict[str, Callable[[], Case]] = {
    "spikes": spiked,
    "decay": slow_decay,
    "graph": communities,
    "mesh": grid,
    "ratings": ratings,
    "gram1": partial(sensing, 1),
    "gram4": partial(sensing, 4),
    "batch": small_batch,
}
