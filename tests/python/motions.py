"""Graphs of rotations and poses with a known truth, and their cost in plain NumPy."""

import numpy as np
from scipy.spatial.transform import Rotation


def turns(rng, count, d, spread=None):
    """Uniform, or near the identity."""
    if d == 2:
        angles = (
            rng.normal(0, spread, count)
            if spread is not None
            else rng.uniform(-np.pi, np.pi, count)
        )
        return Rotation.from_rotvec(np.outer(angles, [0, 0, 1])).as_matrix()[:, :2, :2]
    if spread is None:
        return Rotation.from_quat(rng.standard_normal((count, 4))).as_matrix()
    return Rotation.from_rotvec(rng.normal(0, spread, (count, 3))).as_matrix()


def poses(rng, count, d, spread=None):
    G = np.tile(np.eye(d + 1), (count, 1, 1))
    G[:, :d, :d] = turns(rng, count, d, spread)
    G[:, :d, d] = rng.normal(0, 3 if spread is None else spread, (count, d))
    return G


def chain_with(rng, nodes, more):
    i = rng.integers(nodes, size=more)
    closures = np.c_[i, (i + rng.integers(1, nodes, size=more)) % nodes]
    return np.vstack([np.c_[np.arange(nodes - 1), np.arange(1, nodes)], closures])


def measured(truth, edges, noise):
    return np.linalg.inv(truth[edges[:, 0]]) @ truth[edges[:, 1]] @ noise


def costs(solution, edges, relative, weights=None):
    """Two columns of weights mean poses."""
    squares = np.square(solution[edges[:, 1]] - solution[edges[:, 0]] @ relative).sum(axis=1)
    if weights is None or weights.ndim == 1:
        return squares.sum(axis=1) * (1 if weights is None else weights)
    return weights[:, 0] * squares[:, :-1].sum(axis=1) + weights[:, 1] * squares[:, -1]


def g2o_lines(tag, ids, G, tail=""):
    if G.shape[1] == 3:
        tag, numbers = f"{tag}_SE2", np.c_[G[:, :2, 2], np.arctan2(G[:, 1, 0], G[:, 0, 0])]
    else:
        tag, numbers = (
            f"{tag}_SE3:QUAT",
            np.c_[G[:, :3, 3], Rotation.from_matrix(G[:, :3, :3]).as_quat()],
        )
    rows = zip(np.reshape(ids, (len(G), -1)).tolist(), numbers.tolist(), strict=True)
    return "".join(f"{tag} {' '.join(map(str, own + row))}{tail}\n" for own, row in rows)


def g2o_edges(edges, G, precision=1e4):
    size = 3 * (G.shape[1] - 2)
    information = (precision * np.eye(size))[np.triu_indices(size)]
    return g2o_lines("EDGE", edges, G, "".join(f" {entry:g}" for entry in information))
