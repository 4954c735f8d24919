import bz2
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import zipfile

import networkx as nx
import numpy as np
import pytest
import scipy.io
from PIL import Image

from eigenscape._files.foreign import refuse_foreign

A = np.arange(3000.0).reshape(60, 50)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(name):
    def write(file):
        with zipfile.ZipFile(file, "w") as members:
            members.writestr(name, "1,2\n")

    return written(write)


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w") as members:
        members.addfile(tarfile.TarInfo("a.csv"))


BY_BYTES = [
    ("a pickle", pickle.dumps(A)),
    ("bzip2", bz2.compress(b"1,2\n")),
    ("xz", lzma.compress(b"1,2\n")),
    ("a tar archive", written(write_tar)),
    ("a zip archive", zipped("a.csv")),
    ("an Excel workbook", zipped("xl/workbook.xml")),
    ("a PyTorch file", zipped("model/data.pkl")),
    ("in .npy", written(lambda file: np.save(file, A))),
    ("in .npz", written(lambda file: np.savez(file, A))),
    ("in .mat", written(lambda file: scipy.io.savemat(file, {"A": A}))),
    *(
        ("an image", written(lambda file, form=form: Image.new("L", (4, 4)).save(file, form)))
        for form in ("png", "jpeg", "tiff", "bmp", "gif")
    ),
    ("a PDF", written(lambda file: Image.new("L", (4, 4)).save(file, "pdf"))),
    ("JSON", json.dumps(A.tolist()).encode()),
    ("JSON", json.dumps({"A": A.tolist()}, indent=1).encode()),
    ("JSON", b"[[1, 2],\n [3, 4]]"),
    ("a printed NumPy array", str(A[:3, :3]).encode()),
    ("graph6", nx.to_graph6_bytes(nx.path_graph(4))),
    ("a web page", b"\n<!DOCTYPE html>\n<html>"),
    ("XML", b'<?xml version="1.0"?><svg/>'),
    ("DOT", b"// note\nstrict digraph G {\n a -> b\n}"),
    ("DIMACS", b"c note\nc\np edge 3 2\ne 1 2\ne 2 3\n"),
    ("ARFF", b"% note\n@RELATION iris\n\n@ATTRIBUTE x NUMERIC\n@DATA\n1\n"),
    ("libsvm", b"+1 1:0.7 2:1 10:-0.3\n-1 3:1\n"),
    ("VTK", b"# vtk DataFile Version 3.0\nbar\nASCII\n"),
    ("Gmsh", b"$MeshFormat\n2.2 0 8\n"),
    ("VCF", b"##fileformat=VCFv4.2\n"),
    ("Git LFS", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
]


@pytest.mark.parametrize(("name", "contents"), BY_BYTES, ids=[name for name, _ in BY_BYTES])
def test_a_format_is_named_whatever_its_suffix(name, contents):
    with pytest.raises(ValueError, match=name):
        refuse_foreign(contents, ".csv")


def test_a_database_is_named(tmp_path):
    database = sqlite3.connect(tmp_path / "a.db")
    database.execute("create table a (x)")
    database.close()
    with pytest.raises(ValueError, match=r"SQLite.*CSV"):
        refuse_foreign((tmp_path / "a.db").read_bytes(), ".db")


@pytest.mark.parametrize(
    ("name", "suffix", "contents"),
    [
        ("loom", ".loom", b"\x89HDF\r\n\x1a\n\0"),
        ("Ansys", ".full", b"d\0\0\0"),
        ("METIS", ".graph", b"% a path\n3 2\n2\n1 3\n2\n"),
        ("METIS", ".graph", b"9000 70000\n" + b"2 3 4 5 6\n1 3\n" * 999),
        ("LGL", ".lgl", b"# a\nb 2\n"),
        ("CalculiX model", ".inp", b"** a bar\n*NODE\n1, 0., 0., 0.\n"),
        ("g2o", ".g2o", b"VERTEX_SE2 0 0 0 0\n"),
        ("graph6", ".g6", nx.to_graph6_bytes(nx.path_graph(4), header=False)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_some_formats_need_their_suffix(name, suffix, contents):
    with pytest.raises(ValueError, match=name):
        refuse_foreign(contents, suffix)


FIRST_CELLS = (
    "1 PAR1 PK BM BZh9 CDF ARROW1 GIF89a II* P2 %PDF-1.4 SIMPLE RDX2 X MATLAB version graph "
    'digraph p c dl @relation <html> <table> <a> [1] [[1]] [ { {} {"a":1} € $TITLE DMIG'
    " VERTEX_SE2 12:30"
)


@pytest.mark.parametrize(
    "suffix", [".csv", ".dat", ".graph", ".net", ".xls", ".dot", ".rst", ".gr"]
)
def test_tables_pass(suffix):
    tables = ["3 3\n1 2\n2 3\n3 1\n", "4 2\n1 2 5\n2 3 7\n", "1 08:30 12:00 13:15 7\n", ""]
    tables += [
        gap.join([first, "b", "c\n"]) + gap.join(["1", "2", "3\n"]) * rows
        for first in FIRST_CELLS.split()
        for gap in ",\t "
        for rows in (2, 999)
    ]
    for table in tables:
        for encoding in ("utf-8", "cp1252", "utf-16"):
            assert refuse_foreign(table.encode(encoding), suffix) is None
