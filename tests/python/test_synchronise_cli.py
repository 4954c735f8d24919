"""g2o files, tables and archives of edges, and what `synchronise` writes."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from motions import chain_with, g2o_edges, g2o_lines, measured, poses
from numpy.testing import assert_allclose

import eigenscape as es


def answer(run, line):
    status, out, err = run(f"synchronise {line} --json")
    assert status == 0, err
    return json.loads(out)


def vertices_in(text):
    """Each as an edge from node 0, so that the reader parses it."""
    lines = [line.split() for line in text.splitlines() if line.startswith("VERTEX_SE")]
    tail = " 0" * (6 if lines[0][0].endswith("2") else 21)
    edges = (f"{tag.replace('VERTEX', 'EDGE')} 0 {' '.join(rest)}{tail}\n" for tag, *rest in lines)
    Path("vertices.g2o").write_text("".join(edges))
    found = es.read_pose_graph("vertices.g2o")
    return found.relative[np.argsort(found.edges[:, 1])]


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("fixed", [0, 7])
def test_a_graph_is_written_back_in_its_frame(run, d, fixed):
    rng = np.random.default_rng(0)
    truth, edges = poses(rng, 30, d), chain_with(rng, 30, 40)
    first_id = ord("x") << 56  # GTSAM's symbols need all 63 bits.
    true = g2o_edges(first_id + edges, measured(truth, edges, np.eye(d + 1)))
    guess = np.where((np.arange(30) == fixed)[:, None, None], truth, np.eye(d + 1))
    other = "# one, two\nVERTEX_XY 99 1 2\n" + f"FIX {first_id + fixed}\n" * (fixed > 0)
    text = g2o_lines("VERTEX", first_id + np.arange(20), guess[:20]) + other + true
    false = g2o_edges(first_id + np.array([[3, 20]]), poses(rng, 1, d))
    Path("graph.g2o.gz").write_bytes(gzip.compress((text + false).encode()))
    found = answer(run, "graph.g2o.gz --robust -o solved.g2o.gz --plot map.png")
    written = gzip.decompress(Path("solved.g2o.gz").read_bytes()).decode()
    assert np.flatnonzero(found["outliers"]).tolist() == [len(edges)]
    assert found["input"]["notices"] == ["ignored other records: 1 'VERTEX_XY'"]
    assert written.endswith(other + true)
    assert_allclose(vertices_in(written), truth, atol=1e-9)


@pytest.mark.parametrize(
    "respell",
    [
        str,
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("0.6 0.8", "-1.2 -1.6"),
    ],
)
def test_records_are_read_as_writers_save_them(tmp_path, respell):
    information = np.diag([1.0, 2, 4, 10, 20, 40])
    information[0, 1], information[2, 4] = 0.5, 100  # The second makes it indefinite.
    numbers = " ".join(map(str, information[np.triu_indices(6)]))
    (tmp_path / "graph").write_text(
        respell(f"EDGE_SE3:QUAT 5 2 1 2 3.5 0 0 0.6 0.8 {numbers}\n"), "utf-8"
    )
    graph = es.read_pose_graph(tmp_path / "graph")
    assert graph.edges.tolist() == [[5, 2]]
    expected = [[0.28, -0.96, 0, 1], [0.96, 0.28, 0, 2], [0, 0, 1, 3.5], [0, 0, 0, 1]]
    assert_allclose(graph.relative[0], expected, atol=1e-15)
    assert_allclose(graph.weights[0], [1.5 / 0.175, 3 / (3 / 1.75 + 0.25)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("EDGE_SE2 0 1 1 0 0 1 0 0 1", "line 1: expected an entry.*truncated"),
        ("EDGE_SE2 0 1 1 0 0 1 0 0 1 0 1 5\n", "line 1: unexpected '5'"),
        ("\nEDGE_SE2 0 1 nan 0 0 1 0 0 1 0 1\n", "line 2: expected a coordinate"),
        ("EDGE_SE2 0 1 1 0 0 1 0 0 -1 0 1\n", "translation is not positive"),
        ("VERTEX_SE3:QUAT 0 0 0 0 0 0 0 0\n", "quaternion has the length 0"),
        ("VERTEX_SE2 0 0 0 0\nVERTEX_SE3:QUAT 1 0 0 0 0 0 0 1\n", "line 2: the file mixes"),
        ("EDGE2 0 1 1 0 0 1 0 1 1 0 0\n", "no record.*1 'EDGE2'"),
    ],
)
def test_a_broken_graph_is_named(tmp_path, text, words):
    (tmp_path / "graph.g2o").write_text(text)
    with pytest.raises(ValueError, match=f"graph.g2o: .*{words}"):
        es.read_pose_graph(tmp_path / "graph.g2o")


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("0,1,3\n1,2,4\n2,0,5\n", "--modulus 12", [0, 3, 7]),
        (
            "Clocks\n\nto;shift;from\nb;3;a\nc;4;b\na;5;c\n",
            "--group cyclic --modulus 12",
            [0, 3, 7],
        ),
        (",i,j,shift\n0,0,1,3\n1,1,2,4\n2,2,0,5\n", "--modulus 12", [0, 3, 7]),
        ("i,j,weight,y\n0,1,1,3\n0,1,5,4\n0,1,1,3\n", "--modulus 12", [0, 4]),
        ("p,q,r,s\n0,1,1,3\n0,1,5,4\n", "--modulus 9 --columns q,p,s --weights r", [0, 5]),
        ("i j angle_deg\n0 1 90\n1 2 45\n", "--group angle", [0, np.pi / 2, 0.75 * np.pi]),
        ("i;j;angle\n0;1;0,5\n1;2;0,25\n", "--group angle", [0, 0.5, 0.75]),
        ("0 1 0 -1 1 0\n", "--group rotation", [np.eye(2), [[0, -1], [1, 0]]]),
        (
            "i,j,a,b,c\nx,y,1,2,0\ny,z,1,0,2\n",
            "--group permutation",
            [[0, 1, 2], [1, 2, 0], [2, 1, 0]],
        ),
    ],
)
def test_a_table_gives_its_solution(run, text, flags, expected):
    Path("edges.csv").write_text(text)
    found = answer(run, f"edges.csv {flags} -o nodes.csv --plot edges.svg")
    assert_allclose(found["solution"], expected, atol=1e-12)
    saved = np.loadtxt(
        "nodes.csv", delimiter=",", skiprows=1, usecols=range(1, 1 + np.size(expected[0]))
    )
    assert_allclose(saved.ravel(), np.ravel(expected), atol=1e-12)


def test_an_archive_names_its_group(run):
    np.savez("edges.npz", edges=[["a", "b"], ["b", "c"]], relative=[3, 11], modulus=12)
    assert answer(run, "edges.npz -o nodes.npz")["solution"] == [0, 3, 2]
    with np.load("nodes.npz") as saved:
        assert (saved["group"], saved["nodes"].tolist()) == ("cyclic", list("abc"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("edges.csv", "Pass --group"),
        ("edges.csv --group rotation", "two ids and then 4 or 9"),
        ("edges.csv --group angle -o out.g2o", "only the poses of a g2o file"),
        ("edges.csv --group angle -o edges.csv", "it is an input"),
    ],
)
def test_a_bad_line_is_refused(run, line, words):
    Path("edges.csv").write_text("i,j,y\n0,1,3\n1,2,4\n")
    status, _, err = run(f"synchronise {line}")
    assert (status, words in err) == (2, True)
