"""Small files for the names that the manual's examples use. Each function writes one."""

import gzip
from functools import partial

import h5py
import numpy as np
import scipy.io
import scipy.sparse as sp
from bench.problems import scans, tensors
from motions import chain_with, g2o_edges, measured, poses
from PIL import Image

import eigenscape as es

N = 120
STIFFNESS = 1e6 * sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(N, N))
MASS = sp.diags_array([1 / 6, 2 / 3, 1 / 6], offsets=[-1, 0, 1], shape=(N, N))
MODES = np.linalg.eigh(STIFFNESS.toarray())[1][:, :-4:-1]

rng = np.random.default_rng(0)
COUNTS = rng.poisson(2.0, (90, 60))
GROUPS = np.arange(160) // 20
LINKS = np.triu(rng.random((160, 160)) < np.where(GROUPS[:, None] == GROUPS, 0.6, 0.01), 1)
MASKS = 1j ** rng.integers(4, size=(6, 8, 8))
PATTERNS = abs(np.fft.fft2(MASKS * rng.random((8, 8)), norm="ortho")) ** 2
MATRICES, FACTOR = rng.standard_normal((100, 8, 8)), rng.standard_normal((8, 2))
STARS = rng.random((30, 2)) @ rng.random((2, 20)) + 1
RATED = np.argwhere(rng.random(STARS.shape) < 0.7)
RECEIVED, CODE, KERNEL, MESSAGE = scans.coded_message(rng, 200, 50, 20, False)
SAMPLED = (rng.random((36, 32)) < 0.5) | scans.centre_of(36, 32)
KSPACE = scans.scanned(rng, np.multiply(*scans.phantom(4, 36, 32)), SAMPLED, 0.005)
CUBE = tensors.with_noise(rng, tensors.whole([rng.random((n, 4)) for n in (24, 22, 12)]), 0.01)


def matrix_market(A, path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as file:
        scipy.io.mmwrite(file, sp.coo_array(A))


def array(values, path):
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".npz":
        np.savez(path, values)
    elif path.suffix == ".tif":
        first, *others = (Image.fromarray(page.astype(np.float32)) for page in values)
        first.save(path, save_all=True, append_images=others)
    else:
        np.savetxt(path, values, delimiter=",")


def table(header, rows, path):
    path.write_text("".join(f"{','.join(map(str, row))}\n" for row in [header.split(), *rows]))


def h5ad(path):
    with h5py.File(path, "w") as file:
        file["X"] = COUNTS
        for name, count in zip(("obs", "var"), COUNTS.shape, strict=True):
            file[f"{name}/id"] = [f"{name}{i}" for i in range(count)]
            file[name].attrs.update({"_index": "id", "column-order": []})


def folder_10x(path):
    path.mkdir()
    matrix_market(COUNTS.T, path / "matrix.mtx.gz")
    for name, count in zip(("barcodes", "features"), COUNTS.shape, strict=True):
        (path / f"{name}.tsv").write_text("".join(f"{name}{i}\n" for i in range(count)))


def point_source(path):
    """With the optics of the measured one, but three planes."""
    A = es.through_focus(128, [-0.3, 0, 0.3], wavelength=0.52, pixel=0.13, aperture=0.85)
    array(abs(A @ np.ones(A.shape[1])).reshape(3, 128, 128) ** 2, path)


def loop(path):
    rng = np.random.default_rng(0)
    edges = chain_with(rng, 30, 20)
    path.write_text(g2o_edges(edges, measured(poses(rng, 30, 2), edges, poses(rng, 49, 2, 0.01))))


INPUTS = {
    "scan.npy": partial(array, KSPACE),
    "y.npy": partial(array, RECEIVED),
    "code.npy": partial(array, CODE),
    "data.npy": partial(array, CUBE),
    "assay.csv": partial(
        table,
        "donor ligand gene value",
        [(f"d{i}", f"l{j}", f"g{k}", CUBE[i, j, k]) for i, j, k in np.argwhere(CUBE < 1.5)],
    ),
    "loop.g2o": loop,
    "script.py": lambda path: path.write_text(
        "import networkx as nx\nnx.hits(nx.karate_club_graph())"
    ),
    "shifts.csv": partial(table, "from to shift", ["ab3", "bc4", "ca5"]),
    "games.csv": partial(
        table,
        "home_team away_team home_score away_score neutral",
        [
            (f"team {i % 5}", f"team {5 + i % 3}", *row[:2], row[2] < 2)
            for i, row in enumerate(COUNTS)
        ],
    ),
    **dict.fromkeys(("FILE", "matrix.mtx", "stiffness.mtx.gz"), partial(matrix_market, STIFFNESS)),
    **dict.fromkeys(("VECTORS", "their_vectors.npy"), partial(array, MODES)),
    **dict.fromkeys(("counts.csv", "cells.npz"), partial(array, COUNTS)),
    "mass.mtx": partial(matrix_market, MASS),
    "edges.csv": partial(table, "source target", np.argwhere(LINKS)),
    "ratings.csv": partial(table, "user film stars", [(i, j, STARS[i, j]) for i, j in RATED]),
    "penguins.csv": partial(
        table, "species island a b c d", [("Adelie", "Dream", *row) for row in COUNTS[:, :4]]
    ),
    "cells.h5ad": h5ad,
    "filtered_feature_bc_matrix/": folder_10x,
    "masks.npy": partial(array, MASKS),
    "patterns.tif": partial(array, PATTERNS),
    "psf_wl520nm_z300nm_x130nm_na0.85_n1.0.tif": point_source,
    "matrices.npy": partial(array, MATRICES),
    "y.csv": partial(array, np.tensordot(MATRICES, FACTOR @ FACTOR.T)),
}
