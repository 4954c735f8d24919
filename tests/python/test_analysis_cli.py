"""The commands `pca` and `communities`, and the files that they read."""

import csv
import gzip
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import eigenscape as es

TABLE = """name,kind,length,mass,year,depth
=a,x,1.5,30,2001,7
b,y,2.5,NA,2001,8
c,@x,4.25,20,2002,3
d,y,3,50,2002,
e,x,8,10,2003,1
f,y,6,70,2003,2
"""
COMPLETE = np.array([[1.5, 30, 7], [4.25, 20, 3], [8, 10, 1], [6, 70, 2]])
COUNTS = np.array([[1, 0, 4], [0, 2, 0], [5, 1, 0], [2, 2, 7]])


def singular_values(X):
    return np.linalg.svd(X - X.mean(axis=0), compute_uv=False)


def values_from(run, line):
    status, out, err = run(f"pca {line} --json")
    assert status == 0, err
    return json.loads(out)["singular_values"]


def rows_of(name):
    return list(csv.reader(Path(name).read_text().splitlines()))


def test_a_table_with_labels_and_holes(run):
    Path("t.csv").write_text(TABLE)
    status, out, _ = run("pca t.csv -k 2 -o s.csv --components c.csv --plot p.svg")
    assert status == 0
    assert "kept 'name', 'kind', 'year' as labels" in out
    assert "left out 2 incomplete rows: 'b', 'd'" in out
    scores = rows_of("s.csv")
    assert [row[:3] for row in scores[:3]] == [
        ["", "kind", "year"],
        ["'=a", "x", "2001"],
        ["c", "'@x", "2002"],
    ]
    lengths = np.linalg.norm(np.array([row[3:] for row in scores[1:]], float), axis=0)
    np.testing.assert_allclose(lengths, singular_values(COMPLETE)[:2])
    assert [row[0] for row in rows_of("c.csv")] == ["", "length", "mass", "depth"]
    assert run("pca t.csv -o all.npz")[0] == 0
    with np.load("all.npz") as saved:
        assert (list(saved["samples"]), saved["annotations"][1, 0]) == (["=a", "c", "e", "f"], "@x")
        assert (saved["format_version"], saved["components"].shape) == (1, (3, 3))


@pytest.mark.parametrize(
    "spelling",
    [
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t").replace("NA", "n/a").upper(),
        "Birds of 2003\n\n" + TABLE.replace("\n", "\r\n\r\n"),
        TABLE.replace("name,", "").replace("2002,\n", "2002,?\n").replace(",", " "),
        TABLE.replace("@x", '"x, or y"'),
        TABLE.replace("=a,x", '=a,"x\nor y"'),
        TABLE + "Total,,25.25,180,,21\n",
    ],
)
def test_other_spellings_of_the_table(run, spelling):
    Path("t.txt").write_text(spelling, newline="")
    np.testing.assert_allclose(values_from(run, "t.txt"), singular_values(COMPLETE))


def test_columns_and_transposing(run):
    Path("t.csv").write_text(TABLE)
    chosen = np.array([[1.5, 2.5, 4.25, 3, 8, 6], [2001, 2001, 2002, 2002, 2003, 2003]]).T
    for columns in ("Length,year", "3,5-5"):
        np.testing.assert_allclose(
            values_from(run, f"t.csv --columns {columns}"), singular_values(chosen)
        )
    Path("g.csv").write_text(
        "gene,p,q,r,s\n"
        + "\n".join(f"g{j}," + ",".join(map(str, column)) for j, column in enumerate(COUNTS.T))
    )
    np.testing.assert_allclose(
        values_from(run, "g.csv --transpose -o s.csv"), singular_values(COUNTS)
    )
    assert [row[0] for row in rows_of("s.csv")[1:]] == list("pqrs")


def write_10x(folder):
    folder.mkdir()
    scipy.io.mmwrite(folder / "run1_matrix.mtx", sp.coo_array(COUNTS.T))
    (folder / "barcodes.tsv.gz").write_bytes(gzip.compress(b"AA\nAC\r\nAG\nAT\n\n"))
    (folder / "genes.tsv").write_text("E1\tActb\nE2\tGad1\nE3\tSox2\n")


def write_h5ad(path):
    with h5py.File(path, "w") as file:
        X, stored = sp.csr_array(COUNTS, dtype="f8"), file.create_group("X")
        stored.attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        stored.update({"data": X.data, "indices": X.indices, "indptr": X.indptr})
        file["layers/twice"] = 2 * COUNTS
        file["obs/id"], file["var/id/values"] = ["AA", "AC", "AG", "AT"], ["Actb", "Gad1", "Sox2"]
        file["obs/type/categories"], file["obs/type/codes"] = ["B", "T"], [1, 0, -1, 1]
        file["obs"].attrs.update({"_index": "id", "column-order": ["type"]})
        file["var"].attrs["_index"] = "id"


@pytest.mark.parametrize(("name", "write"), [("cells", write_10x), ("cells.h5ad", write_h5ad)])
def test_cells_are_samples_and_keep_their_names(run, name, write):
    write(Path(name))
    np.testing.assert_allclose(values_from(run, name), singular_values(COUNTS))
    np.testing.assert_allclose(
        values_from(run, f"{name} --columns Sox2"), singular_values(COUNTS[:, 2:])
    )
    found = es.pca(es.read(name), 1)
    assert (found.samples[1], found.features) == ("AC", ("Actb", "Gad1", "Sox2"))


def test_layers_and_categories_of_an_h5ad(run):
    write_h5ad("c.h5ad")
    found = es.read("c.h5ad", key="twice")
    assert (found.matrix[0, 2], found.annotations) == (8, {"type": ("T", "B", "", "T")})


def test_bad_files_are_named(run):
    write_10x(Path("cells"))
    write_h5ad("c.h5ad")
    Path("cells/genes.tsv").write_text("E1\n")
    Path("cut.h5ad").write_bytes(Path("c.h5ad").read_bytes()[:2000])
    Path("t.csv").write_text(TABLE)
    Path("slip.csv").write_text(TABLE.replace("4.25", "4.2S"))
    Path("short.csv").write_text(TABLE + "g,x,2")
    Path("minus.txt").write_text("a b 1\nb c -2\nc d 1\nd a 1\n")
    Path("years.csv").write_text("country,2019,2020\na,1,5\nb,7,2\nc,4,4\n")
    for line, words in {
        "pca years.csv": "--header or --no-header",
        "pca cells": "genes.tsv has 1 line, but the matrix needs 3",
        "pca .": "0 files named matrix.mtx",
        "pca c.h5ad --key raw": "'X', 'twice'",
        "pca cut.h5ad": "truncated or damaged",
        "pca t.csv --columns width": "no column 'width'",
        "pca t.csv --columns kind": "line 2, column 2: 'x' is not a number",
        "pca t.csv -k 4": "choose k from 1 to 3",
        "pca slip.csv": "line 4, column 3: '4.2S' is not a number",
        "pca short.csv": "line 8 has 3 cells",
        "pca t.csv --components t.csv": "it is an input",
        "communities minus.txt": "edge 'b', 'c' has the weight -2",
    }.items():
        status, _, err = run(line)
        assert (status, words in err) == (2, True), err


def test_communities_are_written_under_the_nodes_names(run):
    cliques = (["=a", "b", "c", "d", "e"], ["$w^$", "x", "y", "z"])
    edges = [f"{a},{b}" for names in cliques for a in names for b in names if a < b]
    Path("e.csv").write_text("\n".join(["from,to", *edges, "e,z"]))
    status, out, _ = run("communities e.csv -o c.csv --plot p.png")
    assert (status, "suggests k = 2" in out) == (0, True)
    assert dict(rows_of("c.csv")) == {"node": "community", "'=a": "0", "$w^$": "1"} | dict(
        zip("bcdexyz", "0000111", strict=True)
    )
    document = json.loads(run("communities e.csv -k 2 --json -o c.npz")[1])
    with np.load("c.npz") as saved:
        assert (list(saved["nodes"]), list(saved["labels"])) == (
            document["nodes"],
            document["labels"],
        )


@pytest.mark.parametrize(
    ("name", "flags", "kind"),
    [
        ("penguins.csv", "", "centred"),
        ("penguins.csv", "--scale", "standardised"),
        *((folder, "", "centred") for folder in ("10x_chr21", "visium")),
        *(
            (folder, "--log-normalise", "log_normalised_centred")
            for folder in ("10x_chr21", "visium")
        ),
    ],
)
def test_public_data_match_the_reference(data, run, name, flags, kind):
    results = json.loads((data / "reference.json").read_text())["results"]
    entry = results.get(f"pca/{name}") or results[f"pca/{name}/matrix.mtx.gz"]
    expected = entry[f"{kind}_singular_values"]["values"]
    np.testing.assert_allclose(values_from(run, f"{data}/pca/{name} {flags}"), expected, rtol=1e-10)
