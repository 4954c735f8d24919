"""The commands `tensor`, `coils` and `deconvolve`, and the files that they read."""

import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from bench.problems.tensors import whole
from manual_inputs import CODE, KERNEL, KSPACE, MESSAGE, RECEIVED
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from eigenscape._files.scans import read_scan

rng = np.random.default_rng(0)
X = whole([rng.standard_normal((n, 2)) for n in (5, 4, 6)])
NAMES = ["=ann", "bob", "cy", "di", "zoë"], ["0.5", "2", "10", "30.5"], list("uvwxyz")
ROWS = [
    [*(names[i] for names, i in zip(NAMES, at, strict=True)), f"{X[at]:.17g}"]
    for at in np.ndindex(X.shape)
    if sum(at) % 7
]
HEADER = ["donor", "dose", "gene", "value"]


def text(rows, separator=","):
    return "".join(f"{separator.join(row)}\n" for row in rows)


@pytest.fixture
def answer(run):
    def command(line):
        status, out, errors = run(f"{line} --json")
        assert status == 0, errors
        return json.loads(out)

    return command


@pytest.mark.parametrize(
    ("contents", "flags"),
    [
        (text([HEADER, *ROWS]), ""),
        (text(ROWS, "\t"), ""),
        ("An assay\n\n" + text([HEADER, *ROWS[::-1]], ";").replace(".", ","), ""),
        (text([[row[3], *row[:3]] for row in (HEADER, *ROWS)]), ""),
        (text([HEADER, *ROWS, ["=ann", "0.5", "u", "NA"]]), ""),
        (text([["plate", *HEADER], *(["p1", *row] for row in ROWS)]), ""),
        (text([[*row, row[0][0]] for row in (HEADER, *ROWS)]), "--columns 1-4"),
    ],
)
def test_a_long_table_is_filled_in(answer, contents, flags):
    Path("long.csv").write_text(contents, "utf-8")
    assert answer(f"tensor long.csv --rank 2 -o fit.npz {flags}")["report"]["recovered"]
    with np.load("fit.npz") as fit:
        order = [[list(fit[f"labels_{n}"]).index(name) for name in NAMES[n]] for n in range(3)]
        A, B, C = (fit[f"factor_{n}"][order[n]] for n in range(3))
        assert_allclose(whole([A * fit["weights"], B, C]), X, atol=1e-8)
    assert order[1] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([row[1:] for row in (HEADER, *ROWS)], "3 columns"),
        ([[row[0][1], *row] for row in (HEADER, *ROWS)], "--columns"),
        ([[f"r{i}", *row] for i, row in enumerate((HEADER, *ROWS))], "differs in most rows"),
        ([["ab"[i % 11 % 2], *row] for i, row in enumerate((HEADER, *ROWS))], "differ without"),
        ([HEADER, *ROWS, ["bob", "2", "u", "high"]], "high"),
        ([HEADER, *ROWS, ["", "2", "u", "1.5"]], f"line {len(ROWS) + 2}"),
    ],
)
def test_a_doubtful_table_is_refused_and_loses_nothing(run, rows, words):
    Path("long.csv").write_text(text(rows), "utf-8")
    Path("fit.csv").write_text("earlier")
    status, _, errors = run("tensor long.csv --rank 2 -o fit.csv")
    assert (status, Path("fit.csv").read_text()) == (2, "earlier")
    assert words in errors


@pytest.mark.parametrize(
    "titles", ["neuron time trial spikes", "neuron time count trial", "count neuron trial time"]
)
def test_whole_values_are_told_from_axes(answer, titles):
    counts = np.multiply.outer(np.outer([1, 2, 1, 1, 2], [1, 1, 2, 1]), [1, 2, 1, 1, 2, 1])
    cells = ({"neuron": i, "time": j / 20, "trial": k} for i, j, k in np.ndindex(counts.shape))
    rows = [
        [str(cell.get(title, count)) for title in titles.split()]
        for cell, count in zip(cells, counts.flat, strict=True)
    ]
    Path("long.csv").write_text(text([titles.split(), *rows]))
    assert_allclose(answer("tensor long.csv --rank 1")["weights"], np.linalg.norm(counts))


def test_labels_keep_their_order_and_their_kind(answer):
    labels = ["12/29/2020", "01/03/2021"], ["None", "0.5", "1.5"], [0.3, 0.1 + 0.2, 0.7, 0.7]
    rows = [[a, b, str(c), "2.5"] for a in labels[0] for b in labels[1] for c in labels[2]]
    Path("long.csv").write_text(text([HEADER, *rows]))
    answer("tensor long.csv --rank 1 --columns 1-4 -o fit.npz")
    with np.load("fit.npz") as fit:
        assert [list(fit[f"labels_{n}"]) for n in range(3)] == [*labels[:2], ["0.3", "0.7"]]


def test_the_factors_are_saved_under_their_labels(run):
    Path("long.csv").write_text(text([HEADER, *ROWS]), "utf-8")
    status, out, _ = run("tensor long.csv --rank 2 --error-bar -o fit.csv --plot fit.png")
    assert (status, Path("fit.png").exists()) == (0, True)
    assert "peak in donor" in out
    rows = list(csv.reader(Path("fit.csv").read_text("utf-8").splitlines()))
    assert [row[:2] for row in rows[:3]] == [["axis", "label"], ["", "weight"], ["donor", "'=ann"]]
    weights, A, B, C = np.split(np.array([row[2:] for row in rows[1:]], float), [1, 6, 10])
    assert_allclose(np.sort(whole([A * weights, B, C]), None), np.sort(X, None), atol=1e-8)


@pytest.mark.parametrize("rank", ["2", "auto", "2,2,2"])
@pytest.mark.parametrize("name", ["X.npy", "X.npz", "X.mat"])
def test_an_array_is_read(answer, name, rank):
    np.save("X.npy", X)
    np.savez("X.npz", doses=np.arange(4), X=X)
    scipy.io.savemat("X.mat", {"doses": np.arange(4), "X": X})
    answer(f"tensor {name} --rank {rank} -o model.npy")
    assert_allclose(np.load("model.npy"), X, atol=1e-8)


def write_bart(array):
    Path("scan.hdr").write_text(f"# Dimensions\n{' '.join(map(str, array.shape))} 1 1 \n# Files\n")
    array.astype("<c8").T.tofile("scan.cfl")


def test_every_format_gives_the_same_slice(run):
    def check(name, wanted=None, axis=None):
        assert_allclose(read_scan(Path(name), None, wanted, axis).kspace, KSPACE, atol=1e-5)

    slices, last = np.stack([0 * KSPACE, KSPACE, 2 * KSPACE]), np.moveaxis(KSPACE, 0, -1)
    many, parts = np.multiply.outer(np.arange(41) / 20, KSPACE), [KSPACE.real, KSPACE.imag]
    for array, axis in (
        *((each, None) for each in (KSPACE, last, slices, many, np.stack(parts, -1))),
        *((many.swapaxes(0, 1), 0), (many.transpose(2, 3, 1, 0), 2)),
        *((slices.transpose(2, 3, 0, 1), 3), (slices.transpose(0, 2, 3, 1), -1)),
    ):
        np.save("scan.npy", array)
        scipy.io.savemat("scan.mat", {"DATA": array, "mask": KSPACE.any(axis=0)})
        check("scan.npy", axis=axis)
        check("scan.mat", axis=axis)
    with h5py.File("scan.h5", "w") as file:
        file["kspace"], file["reconstruction_rss"] = slices[[1, 0, 2]], abs(slices[:, 0])
    check("scan.h5", 0)
    for array in (last[np.newaxis], last[:, :, np.newaxis]):
        write_bart(array)
        check("scan.cfl")
    write_bart(np.moveaxis(slices, (0, 1), (-1, -2))[:, :, np.newaxis, :, np.newaxis])
    check("scan.hdr")
    planes = np.fft.ifftshift(np.moveaxis(slices[[1, 0, 2, 2, 0]], 1, -1), 0)
    write_bart(np.fft.fftshift(np.fft.fft(planes, axis=0, norm="ortho"), 0))
    check("scan.cfl", 0)


def test_a_damaged_scan_is_refused(run):
    write_bart(np.moveaxis(KSPACE, 0, -1)[np.newaxis])
    assert "from 0 to 0" in run("coils scan.cfl --slice 1")[2]
    Path("scan.cfl").write_bytes(Path("scan.cfl").read_bytes()[:-8])
    assert "truncated" in run("coils scan.cfl")[2]
    with h5py.File("scan.h5", "w") as file:
        file["kspace"] = KSPACE
    assert "One coil is not enough" in run("coils scan.h5")[2]
    np.save("scan.npy", KSPACE.swapaxes(0, 1))
    assert "--coil-axis" in run("coils scan.npy")[2]


def test_maps_and_pictures_are_saved(answer):
    np.save("scan.npy", KSPACE)
    found = answer("coils scan.npy -o maps.npz --plot maps.png")
    answer("coils scan.npy -o maps.npy")
    answer("coils scan.npy -o picture.tif")
    with np.load("maps.npz") as saved, Image.open("picture.tif") as picture:
        assert saved["validation_error"] == found["validation_error"]
        assert_array_equal(saved["maps"], np.load("maps.npy"))
        assert_allclose(picture, abs(saved["image"][0]), rtol=1e-5)


def test_a_message_is_saved(answer):
    np.savetxt("y.csv", RECEIVED)
    np.savetxt("code.csv", CODE, delimiter=",")
    found = answer(f"deconvolve y.csv code.csv --taps {len(KERNEL)} -o fit.npz --plot fit.png")
    assert found["report"]["recovered"]
    with np.load("fit.npz") as saved:
        product = np.outer(saved["solution.kernel"], saved["solution.message"])
    assert_allclose(product, np.outer(KERNEL, MESSAGE))
