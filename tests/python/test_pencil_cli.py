"""`eigenscape svd`, and the flags for shifts and mass matrices."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.linalg
from matrices import dense, rod

TABLE = np.array([[1.5, 2, 0], [0, 1, 4], [3, 0, 1], [2, 2, 2]])


def values_of(run, line):
    status, out, _ = run(f"{line} --json")
    assert status == 0
    return json.loads(out)["values"]


@pytest.fixture
def spectrum(run):
    K, M, values = rod(400)
    scipy.io.mmwrite("K.mtx", K)
    scipy.io.mmwrite("M.mtx", M)
    scipy.io.savemat("both.mat", {"K": K, "M": M})
    return values


def test_svd_takes_three_columns_as_a_matrix_and_keeps_its_labels(run):
    rows = (f"{name},{','.join(map(str, row))}" for name, row in zip("=abc", TABLE, strict=True))
    Path("named.csv").write_text("\n".join([",x,y,z", *rows]))
    np.savetxt("plain.csv", TABLE, delimiter=",")
    for name in ("named.csv", "plain.csv"):
        np.testing.assert_allclose(values_of(run, f"svd {name}"), scipy.linalg.svdvals(TABLE))

    assert run("svd named.csv -k 2 -o out.csv --plot out.png")[0] == 0
    saved = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert [row[:2] for row in (saved[1], saved[-1])] == [["left", "'="], ["right", "z"]]


def test_a_saved_svd_is_a_start(run):
    np.save("A.npy", np.random.default_rng(0).standard_normal((200, 300)))
    assert "singular value" in run("svd A.npy -k 2 -o out.npz")[1]
    with np.load("out.npz") as saved:
        assert (saved["left"].shape, saved["right"].shape) == ((200, 2), (300, 2))
        again = values_of(run, "svd A.npy -k 2 --start out.npz --no-certify")
        np.testing.assert_allclose(again, saved["values"])


@pytest.mark.parametrize("names", [("0123", "012"), ("abcd", "xyz")])
def test_triplets_may_be_rectangular(run, names):
    entries = (f"{names[0][i]},{names[1][j]},{TABLE[i, j]}" for i, j in np.argwhere(TABLE))
    Path("entries.csv").write_text("\n".join(["row,col,value", *entries]))
    np.testing.assert_allclose(values_of(run, "svd entries.csv"), scipy.linalg.svdvals(TABLE))
    assert "not square" in run("eig entries.csv")[2]


@pytest.mark.parametrize(
    "files", ["K.mtx --mass M.mtx", "both.mat --key K --mass both.mat --mass-key M"]
)
@pytest.mark.parametrize("aim", ["--which smallest", "--near -1e-3"])
def test_modes_of_a_rod(run, spectrum, files, aim):
    np.testing.assert_allclose(values_of(run, f"eig {files} -k 3 {aim}"), spectrum[:3], rtol=1e-9)


def test_one_column_of_masses_is_a_diagonal(run, spectrum):
    masses = np.linspace(1, 2, 400)
    np.savetxt("masses.txt", masses)
    expected = scipy.linalg.eigvalsh(dense(rod(400)[0]), np.diag(masses))[::-1][:2]
    np.testing.assert_allclose(values_of(run, "eig K.mtx -k 2 --mass masses.txt"), expected)


def test_certify_knows_what_a_saved_result_was_solved_for(run, spectrum):
    assert run("eig K.mtx --mass M.mtx --near 1 -k 3 -o out.npz --plot out.png")[0] == 0
    status, out, _ = run("certify K.mtx out.npz --mass M.mtx")
    assert status == 0
    assert "of the shift" in out
    assert "--mass" in run("certify K.mtx out.npz")[2]


def test_flags_that_contradict_are_refused(run, spectrum):
    with pytest.raises(SystemExit, match="2"):
        run("eig K.mtx --near 1 --which largest")
    assert run("eig K.mtx --mass-key M")[0] == 2


@pytest.mark.parametrize(
    ("names", "masses"),
    [
        ("abcd", "node,mass\nd,4\nc,3\nb,2\na,1"),
        ("1234", "node,mass\n4,4\n3,3\n2,2\n1,1"),
        ("abcd", "1,2,3,4"),
        ("abcd", "node,mass\nD,4\nc,3\nb,2\na,1"),
    ],
)
def test_masses_are_matched_by_name_or_refused(run, names, masses):
    a, b, c, d = names
    Path("edges.csv").write_text(f"source,target\n{a},{b}\n{b},{c}\n{b},{d}\n")
    Path("masses.csv").write_text(masses)
    line = "eig edges.csv --graph laplacian --mass masses.csv -k 1"
    L = [[1, -1, 0, 0], [-1, 3, -1, -1], [0, -1, 1, 0], [0, -1, 0, 1]]
    if "D" in masses:
        assert "no row 'd'" in run(line)[2]
    else:
        expected = scipy.linalg.eigvalsh(L, np.diag([1, 2, 3, 4]))[-1]
        assert values_of(run, line) == pytest.approx([expected])


def test_triplets_go_with_triplets_or_a_column(run):
    Path("K.txt").write_text("1 1 2\n2 2 6\n3 3 12\n4 4 20\n")
    Path("M.txt").write_text("1 1 1\n2 2 2\n3 3 3\n4 4 4\n")
    Path("m.dat.txt").write_text("1\n2\n3\n4\n")
    for name in ("M.txt", "m.dat.txt"):
        values = values_of(run, f"eig K.txt --format triplets --mass {name}")
        assert values == pytest.approx([5, 4, 3, 2])
    assert values_of(run, "svd K.txt") == pytest.approx([20, 12, 6, 2])
