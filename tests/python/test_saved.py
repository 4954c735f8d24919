"""One result of every kind, as format version 1 stores it. Later versions must open them all.

The files in saved/ are never written again. For a new kind, add its command below and copy its
output there.
"""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import eigenscape as es

SAVED = Path(__file__).parent / "saved"


def scattered(*shape):
    """Random-looking numbers that depend on no generator."""
    i = np.arange(1, np.prod(shape) + 1)
    return np.sqrt(2) * np.cos(i * i % 1009).reshape(shape)


NODES = list("abcdeå")
EDGES = [(0, 1, 3), (0, 2, 4), (1, 2, 5), (2, 3, 1), (3, 4, 2), (3, 5, 3), (4, 5, 2.5)]
GRAPH = np.zeros((6, 6))
for i, j, weight in EDGES:
    GRAPH[i, j] = GRAPH[j, i] = weight
VALUES, VECTORS = (part[..., ::-1] for part in np.linalg.eigh(GRAPH))
NOISY = GRAPH + 0.01 * np.diag(np.arange(6))

TABLE = scattered(12, 3) * [9, 3, 1] + [0, 0, 5]
SAMPLES, FEATURES, PETS = [f"s{i}" for i in range(12)], list("xyz"), ["cat", "dog"] * 6
U, SIGMA, VH = np.linalg.svd(TABLE, full_matrices=False)
_, SPREAD, AXES = np.linalg.svd(TABLE - TABLE.mean(axis=0), full_matrices=False)
SCORES = (TABLE - TABLE.mean(axis=0)) @ AXES[:2].T

DESIGN, MATRICES = scattered(90, 6), scattered(90, 6, 6)
SIGNAL = np.arange(1.0, 7)
OUTER = np.outer(SIGNAL, SIGNAL)
CUBE = np.multiply.outer(OUTER, [3, 4])
STARS = 3 + np.outer(scattered(20), scattered(15)) + 0.3 * scattered(20, 1)
RATED = (np.arange(300) % 7 != 0).reshape(20, 15)

COMMANDS = {
    "eig.npz": "eig graph.csv -k 2 -o",
    "eig.csv": "eig graph.csv -k 2 -o",
    "pencil.npz": "eig graph.csv -k 2 --mass mass.npy --near 2 -o",
    "svd.npz": "svd table.csv -k 2 -o",
    "svd.csv": "svd table.csv -k 2 -o",
    "certificate.npz": "certify graph.csv saddle.npy -o",
    "classification.npz": "landscape graph.csv --point saddle.npy -o",
    "comparison.npz": "landscape graph.csv --empirical noisy.npy -r 2 -o",
    "pca.npz": "pca samples.csv -k 2 --error-bar -o",
    "scores.csv": "pca samples.csv -k 2 -o",
    "components.csv": "pca samples.csv -k 2 --components",
    "communities.npz": "communities graph.csv -k 2 -o",
    "communities.csv": "communities graph.csv -k 2 -o",
    **{
        f"phase.{suffix}": "phase design.npy intensities.npy --shape 2,3 -o"
        for suffix in ("npz", "npy", "csv", "tif", "png")
    },
    "quadratic.npz": "sense design.npy intensities.npy --rank 1 -o",
    **{
        f"sensing.{suffix}": "sense matrices.npy y.npy --rank 1 -o"
        for suffix in ("npz", "npy", "csv")
    },
    **{
        f"ratings.{suffix}": "complete ratings.csv --rank 1 --ridge 0.01 -o"
        for suffix in ("npz", "npy", "csv")
    },
    "predictions.csv": "complete ratings.csv --rank 1 --ridge 0.01 --predict unrated.csv -o",
    "top.csv": "complete ratings.csv --rank 1 --ridge 0.01 --top 1 -o",
    **{f"ranking.{suffix}": "rank graph.csv --columns 1,2 -o" for suffix in ("npz", "csv")},
    **{
        f"angles.{suffix}": "synchronise graph.csv --group angle --columns 1-3 --degrees -o"
        for suffix in ("npz", "csv")
    },
    **{f"cp.{suffix}": "tensor cube.npy --rank 1 -o" for suffix in ("npz", "csv", "npy")},
    "tucker.npz": "tensor cube.npy --rank 1,1,1 -o",
    "coils.npz": "coils point.npy --size 4 -o",
    "deconvolution.npz": "deconvolve received.npy design.npy --taps 2 -o",
    "samples.npz": "convert samples.csv --format samples -o",
    "samples.npy": "convert samples.csv --format samples -o",
}


def stored(name):
    return SAVED / name.replace(".", "-version-1.")


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def rows_of(path):
    return list(csv.reader(Path(path).read_text("utf-8").splitlines()))


def write_inputs():
    write("graph.csv", ["from", "to", "weight"], ((NODES[i], NODES[j], w) for i, j, w in EDGES))
    write("table.csv", ["", *FEATURES], zip(SAMPLES, *TABLE.T, strict=True))
    write("samples.csv", ["name", "pet", *FEATURES], zip(SAMPLES, PETS, *TABLE.T, strict=True))
    for name, chosen in (("ratings.csv", RATED), ("unrated.csv", ~RATED)):
        entries = ((f"u{i:02}", f"f{j:02}", STARS[i, j]) for i, j in np.argwhere(chosen))
        write(name, ["user", "film", "stars"], entries)
    arrays = {"mass": np.full(6, 2), "saddle": VECTORS[:, [0, 2]], "noisy": NOISY}
    arrays |= {"design": DESIGN, "intensities": (DESIGN @ SIGNAL) ** 2}
    arrays |= {"matrices": MATRICES, "y": np.tensordot(MATRICES, OUTER)}
    arrays |= {"cube": CUBE, "point": np.multiply.outer([3, 4], np.ones((12, 12)))}
    arrays |= {"received": (0.8 * DESIGN + 0.6 * np.roll(DESIGN, 1, 0)) @ SIGNAL}
    for name, array in arrays.items():
        np.save(name, array)


@pytest.fixture
def answer(run):
    """The JSON of a command, which finds each saved file under old/."""
    write_inputs()
    Path("old").mkdir()
    for name in COMMANDS:
        shutil.copy(stored(name), f"old/{name}")

    def command(line, status=0):
        found, out, errors = run(f"{line} --json")
        assert found == status, errors
        return json.loads(out)

    return command


def layout(path):
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            return {(name, array.dtype.kind, array.shape) for name, array in arrays.items()}
    if path.suffix == ".csv":
        rows = rows_of(path)
        return {(place, title, len(rows)) for place, title in enumerate(rows[0])}
    if path.suffix == ".npy":
        return {(np.load(path).dtype, np.load(path).shape)}
    with Image.open(path) as image:
        return {(image.mode, image.size)}


@pytest.mark.parametrize("name", COMMANDS)
def test_all_that_was_stored_is_still_written(answer, name):
    flag = "--error-bar" * COMMANDS[name].startswith(("phase", "sense", "complete"))
    answer(f"{COMMANDS[name]} new-{name} {flag}", 3 if name == "certificate.npz" else 0)
    assert layout(stored(name)) <= layout(Path(f"new-{name}"))


TOP = {"values": VALUES[:2], "vectors": VECTORS[:, :2], "labels": NODES}
SOLVED = {"status": "converged", "verdict": "optimal"}
EXACT = {"status": "converged", "recovered": True, "misfit": 0}
FACTORS = {"left": SIGNAL[:, None], "right": SIGNAL[:, None], **EXACT}
ARRAYS = {
    "eig.npz": {"which": "largest", "has_mass": False, "residuals": [0, 0], **TOP, **SOLVED},
    "pencil.npz": {
        **{"which": "near", "near": 2, "has_mass": True, **SOLVED},
        **{"values": VALUES[[1, 0]] / 2, "vectors": VECTORS[:, [1, 0]] / np.sqrt(2)},
    },
    "svd.npz": {
        **{"left": U[:, :2], "values": SIGMA[:2], "right": VH[:2].T, **SOLVED},
        **{"left_labels": SAMPLES, "right_labels": FEATURES},
    },
    "certificate.npz": {"verdict": "saddle", "values": VALUES[[0, 2]]},
    "classification.npz": {"region": "missed", "indices": [0, 2], "vectors": VECTORS[:, [0, 2]]},
    "comparison.npz": {
        **{"noise": 0.025, "shift": 0.025, "matches.0.indices": [0, 1]},
        **{"population_minimum": VECTORS[:, :2], "vectors": np.linalg.eigh(NOISY)[1][:, :-3:-1]},
    },
    "pca.npz": {
        **{"model": "pca", "singular_values": SPREAD[:2], "mean": TABLE.mean(axis=0), **SOLVED},
        **{"scores": SCORES, "components": AXES[:2].T, "samples": SAMPLES, "features": FEATURES},
        **{"annotation_names": ["pet"], "annotations": np.c_[PETS]},
    },
    "communities.npz": {"model": "communities", "sizes": [3, 3], "nodes": NODES, **SOLVED},
    "phase.npz": {"model": "phase_retrieval", "solution": SIGNAL.reshape(2, 3), **EXACT},
    "quadratic.npz": {"model": "quadratic_sensing", **FACTORS},
    "sensing.npz": {"model": "matrix_sensing", **FACTORS},
    "ratings.npz": {
        **{"model": "matrix_completion", "ridge": 0.01, "titles": ["user", "film", "stars"]},
        **{"seen_columns": np.nonzero(RATED)[1], "row_ids": [f"u{i:02}" for i in range(20)]},
    },
    "deconvolution.npz": {"solution.kernel": [0.8, 0.6], "solution.message": SIGNAL, **EXACT},
    "cp.npz": {"model": "cp", "weights": [455], "factor_2": [[0.6], [0.8]], "degenerate": False},
    "tucker.npz": {"model": "tucker", "core": [[[455]]], "factor_0": np.c_[SIGNAL] / 91**0.5},
    "coils.npz": {"model": "coil_maps", "size": 4, "calibration": 12, "status": "converged"},
    "samples.npz": {"model": "matrix", "matrix": TABLE, "row_labels": SAMPLES},
}


def assert_equal_but_for_signs(found, expected, name=""):
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    signs = np.sign((found * expected).sum(axis=0)) if found.ndim == 2 else 1
    assert_allclose(found * signs, expected, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", ARRAYS)
def test_an_archive_opens_whole(name):
    with np.load(stored(name)) as archive:
        arrays = dict(archive)
    for key, expected in {"format_version": 1, **ARRAYS[name]}.items():
        if arrays[key].dtype.kind == "U":
            assert_array_equal(arrays[key], expected)
        else:
            assert_equal_but_for_signs(arrays[key], expected, key)
    for key, array in arrays.items():
        if array.dtype.kind != "U" and array.size and array.ndim <= 2:
            assert_array_equal(es.read(stored(name), key=key).matrix.ravel(), array.ravel())


@pytest.mark.parametrize(
    ("name", "format", "matrix", "rows"),
    [
        ("eig.csv", "dense", VECTORS[:, :2], NODES),
        ("svd.csv", "samples", np.vstack([U[:, :2], VH[:2].T]), None),
        ("scores.csv", "samples", SCORES, SAMPLES),
        ("components.csv", "dense", AXES[:2].T, FEATURES),
        ("phase.csv", "dense", SIGNAL.reshape(2, 3), ["0", "1"]),
        ("phase.npy", None, SIGNAL.reshape(2, 3), None),
        ("sensing.csv", "dense", OUTER, list("012345")),
        ("sensing.npy", None, OUTER, None),
        ("samples.npz", None, TABLE, SAMPLES),
        ("samples.npy", None, TABLE, None),
    ],
)
def test_a_table_or_an_array_is_read(name, format, matrix, rows):
    found = es.read(stored(name), format=format)
    assert_equal_but_for_signs(found.matrix, matrix)
    assert found.row_labels == (rows and tuple(rows))


def test_a_saddle_keeps_its_way_out():
    escape = es.read(stored("certificate.npz"), key="escape").matrix[:, 0]
    assert escape @ GRAPH @ escape > VALUES[2]
    assert_allclose(escape @ np.c_[escape, VECTORS[:, [0, 2]]], [1, 0, 0], atol=1e-12)


def test_communities_are_read_under_their_nodes():
    found = es.read(stored("communities.csv"), format="dense")
    labels = es.read(stored("communities.npz"), key="labels").matrix
    assert found.row_labels == tuple(NODES)
    assert_array_equal(found.matrix, labels)
    assert_array_equal(labels.ravel() == labels[0], np.arange(6) < 3)


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        ("certify graph.csv old/eig.npz", "values", VALUES[:2]),
        ("certify graph.csv old/eig.csv", "values", VALUES[:2]),
        ("certify graph.csv old/pencil.npz --mass mass.npy", "values", VALUES[[1, 0]] / 2),
        ("certify noisy.npy old/comparison.npz", "values", np.linalg.eigvalsh(NOISY)[:-3:-1]),
        ("eig graph.csv -k 2 --start old/eig.npz", "values", VALUES[:2]),
        ("eig graph.csv -k 2 --start old/eig.csv", "values", VALUES[:2]),
        ("eig graph.csv -k 2 --start old/classification.npz", "values", VALUES[:2]),
        ("landscape graph.csv --point old/eig.npz", "indices", [0, 1]),
        ("landscape graph.csv --point old/classification.npz", "indices", [0, 2]),
        ("svd table.csv -k 2 --start old/svd.npz", "values", SIGMA[:2]),
        ("svd old/samples.npy", "values", SIGMA),
        ("pca samples.csv -k 2 --start old/pca.npz", "singular_values", SPREAD[:2]),
        ("pca samples.csv -k 2 --start old/components.csv", "singular_values", SPREAD[:2]),
        ("pca old/samples.npz", "singular_values", SPREAD),
    ],
)
def test_a_command_takes_it(answer, line, field, expected):
    assert_allclose(answer(line)[field], expected)


def test_converted_samples_keep_their_names():
    found = es.read(stored("samples.npz"))
    assert (found.column_labels, found.annotations) == (tuple(FEATURES), {"pet": tuple(PETS)})


@pytest.mark.parametrize("suffix", ["npz", "npy", "csv", "tif", "png"])
def test_a_signal_is_a_start(answer, suffix):
    line = "phase design.npy intensities.npy --shape 2,3 --no-refine -o x.npy"
    answer(f"{line} --start old/phase.{suffix}")
    assert_allclose(np.load("x.npy").ravel(), SIGNAL, atol=0.02 if suffix == "png" else 1e-5)


def test_a_quadratic_fit_is_a_start(answer):
    answer(
        "sense design.npy intensities.npy --rank 1 --no-refine --start old/quadratic.npz -o M.npy"
    )
    assert_allclose(np.load("M.npy"), OUTER, atol=1e-5)


def test_a_regularised_completion_answers_as_it_did(answer):
    for flag, name in (("--predict unrated.csv", "predictions"), ("--top 1", "top")):
        found = answer(f"complete old/ratings.npz {flag}")[name]
        then = rows_of(stored(f"{name}.csv"))[1:]
        assert [[each["row"], each["column"]] for each in found] == [row[:2] for row in then]
        assert_allclose([each["prediction"] for each in found], [float(row[2]) for row in then])
    assert answer("complete old/ratings.npz --test unrated.csv")["test"]["rmse"] < 0.02
    assert answer("complete old/ratings.npz --test old/predictions.csv")["test"]["rmse"] < 1e-12
    answer("complete old/ratings.npz -o whole.npy")
    assert_allclose(np.load("whole.npy"), STARS, atol=0.05)
    for name in ("ratings.npy", "ratings.csv"):
        assert_allclose(es.read(stored(name)).matrix, np.load("whole.npy"))
