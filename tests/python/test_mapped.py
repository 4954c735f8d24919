"""`convert`, and files that are mapped into memory."""

import json
import os
import signal
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import eigenscape as es
from eigenscape._cli.spread import balanced_borders, rows_of
from eigenscape._files import archive
from eigenscape._files.replacing import replacing

EDGES = "from,to,weight\nBo,Åsa,2\nÅsa,=cy,3\n=cy,Bo,5\nBo,Di,7\n"


@pytest.fixture
def all_mapped(monkeypatch):
    monkeypatch.setattr(archive, "MAPPED_FROM", 1)


@pytest.mark.parametrize("mapped_from", [1, 10**8])
def test_a_converted_graph_keeps_its_entries_and_names(run, monkeypatch, mapped_from):
    monkeypatch.setattr(archive, "MAPPED_FROM", mapped_from)
    Path("edges.csv").write_text(EDGES, "utf-8")
    assert run("convert edges.csv --graph laplacian -o L.npz")[0] == 0
    text, binary = es.read("edges.csv", graph="laplacian"), es.read("L.npz")
    assert binary.row_labels == binary.column_labels == text.row_labels
    for matrix in (binary.matrix, sp.load_npz("L.npz")):
        np.testing.assert_array_equal(matrix.toarray(), text.matrix.toarray())
    assert binary.matrix.data.flags.writeable == (mapped_from > 1)
    assert run("communities L.npz -k 2 --largest-component")[0] == 2
    assert run("eig L.npz -k 2 --which smallest")[0] == 0


def test_a_converted_file_of_format_version_1_opens():
    found = es.read(Path(__file__).parent / "saved" / "converted-version-1.npz")
    assert found.row_labels == ("=cy", "Bo", "Di", "Åsa")
    np.testing.assert_array_equal(found.matrix.toarray()[1], [5, 0, 7, 2])


def test_converted_samples_give_the_same_components(run):
    Path("t.csv").write_text("name,kind,a,b\nw,cat,1,2\nx,dog,NA,1\ny,cat,4,1\nz,dog,2,7\n")
    assert "left out 1 incomplete row: 'x'" in run("convert t.csv --format samples -o t.npz")[1]
    run("pca t.csv -o text.csv")
    run("pca t.npz -o binary.csv")
    assert Path("binary.csv").read_text() == Path("text.csv").read_text()


@pytest.mark.parametrize("dtype", ["i2", ">f8", "f4", "c8"])
def test_dense_arrays_get_contiguous_rows_and_a_type_that_needs_no_copy(run, monkeypatch, dtype):
    monkeypatch.setattr(archive, "_BYTES_AT_ONCE", 50)
    X = np.arange(35).reshape(5, 7).astype(dtype)
    np.save("X", X)
    status, out, _ = run("convert X.npy --transpose -o Y.npy --json")
    Y = np.load("Y.npy")
    assert (status, json.loads(out)["shape"], Y.flags.c_contiguous) == (0, [7, 5], True)
    assert Y.dtype == (dtype if dtype in ("f4", "c8") else float)
    np.testing.assert_array_equal(Y, X.T)


@pytest.mark.usefixtures("all_mapped")
@pytest.mark.parametrize("command", ["eig", "svd", "pca"])
@pytest.mark.parametrize("name", ["dense.npy", "dense.npz", "sparse.npz"])
def test_a_mapped_matrix_is_solved_without_a_copy(run, command, name):
    u = np.random.default_rng(0).random(1000)
    A = np.outer(u, u) + np.eye(1000)
    sp.save_npz("A", sp.csr_array(A), False) if name[0] == "s" else np.savez("A", A)
    assert run(f"convert A.npz -o {name}")[0] == 0
    tracemalloc.start()
    status = run(f"{command} {name} -k 1")[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (status, peak < A.nbytes / 8) == (0, True)


@pytest.mark.usefixtures("all_mapped")
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"indptr": np.arange(3)}, "do not fit together"),
        ({"indices": np.ones(3)}, "do not fit together"),
        ({"indices": np.array([0, 1, 9])}, "row 2 has the index 9"),
        ({"data": np.ones(4)}, "do not fit together"),
        ({"data": np.array([None] * 3)}, "pickled"),
        ({"model": "matrix", "format_version": 2}, "Upgrade eigenscape"),
        ({"model": "matrix", "format_version": 1, "row_labels": ["a"]}, "does not have 3 entries"),
    ],
)
def test_a_damaged_archive_is_refused(run, change, words):
    arrays = {"indptr": np.arange(4), "indices": np.arange(3), "data": np.ones(3)}
    np.savez("A", format=b"csr", shape=(3, 3), **arrays | change)
    status, _, errors = run("eig A.npz")
    assert (status, words in errors) == (2, True), errors


@pytest.mark.usefixtures("all_mapped")
@pytest.mark.parametrize("index", ["i4", "u4"])
def test_mapped_rows_need_not_be_sorted(run, index):
    arrays = {
        "indptr": np.array([0, 2, 4, 6], index),
        "indices": np.array([2, 1, 2, 0, 1, 0], index),
    }
    np.savez("A", format="csr", shape=(3, 3), data=np.ones(6), **arrays)
    run("convert A.npz -o B.npz")
    for flags in ("", "--largest-component"):
        assert json.loads(run(f"eig B.npz -k 1 --json {flags}")[1])["values"] == pytest.approx([2])
    assert es.read("A.npz").matrix.max() == 1


def test_convert_says_that_pca_reads_a_table_otherwise(run):
    Path("t.csv").write_text("id,year,x,y\n1,2001,3,4\n2,2002,5,7\n")
    assert "for pca --format samples" in run("convert t.csv -o t.npz")[1]
    Path("t.csv").write_text("w,x,kind,y\n1,2,cat,4\n2,NA,dog,7\n")
    assert "For pca, pass --format samples" in run("convert t.csv -o t.npz")[2]


def test_convert_says_what_an_npy_cannot_hold(run):
    Path("edges.csv").write_text(EDGES, "utf-8")
    assert "End its name in .npz" in run("convert edges.csv -o A.npy")[2]
    Path("t.csv").write_text(",a,b\nx,1,2\ny,3,4\n")
    assert "left out the labels" in run("convert t.csv --format dense -o t.npy")[1]
    assert "it is an input" in run("convert t.npy -o t.npy")[2]
    assert sorted(os.listdir()) == ["edges.csv", "t.csv", "t.npy"]


def test_a_terminated_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "result"):
        signal.raise_signal(signal.SIGTERM)
    assert (os.listdir(tmp_path), signal.getsignal(signal.SIGTERM)) == ([], signal.SIG_DFL)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=40), st.integers(1, 9))
def test_shares_cover_the_rows_and_are_balanced_by_entries(lengths, parts):
    A = sp.csr_array(np.arange(30) < np.array(lengths)[:, None])
    shares = [rows_of(A, *ends) for ends in pairwise(balanced_borders(A, parts))]
    np.testing.assert_array_equal(np.vstack([rows.toarray() for rows in shares]), A.toarray())
    assert max(rows.nnz for rows in shares) <= (A.nnz + len(lengths)) / parts + max(lengths) + 1
