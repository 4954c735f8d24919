import gzip
import io
import runpy
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from eigenscape._files.graphs.read import read_graph_file
from eigenscape._files.reading import Reading, Unclear

WRITERS = [nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek]
SEEDS = runpy.run_path(str(Path(__file__).parents[1] / "fuzz/seeds_graphs.py"))["SEEDS"]


def read(text, suffix="", **options):
    contents = text.encode() if isinstance(text, str) else text
    return read_graph_file(contents, suffix, Reading(**options))


def matrix(text, suffix="", **options):
    return read(text, suffix, **options).matrix.toarray().tolist()


def written(write, graph):
    file = io.BytesIO()
    write(graph, file)
    return file.getvalue()


def gml(*edges, head="", nodes=("", "", "")):
    """Each edge is its two ends, and then its attributes."""
    parts = [f"node [ id {i} {more} ]" for i, more in enumerate(nodes)]
    parts += [f"edge [ source {edge[0]} target {edge[1]} {edge[2:]} ]" for edge in edges]
    return "\n".join(["graph [", head, *parts, "]"])


def graphml(body, keys=""):
    nodes = '<node id="a"/><node id="b"/>'
    return f'<graphml>{keys}<graph edgedefault="undirected">{nodes}{body}</graph></graphml>'


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_what_networkx_writes_comes_back(write, is_directed, is_weighted):
    graph = nx.gnp_random_graph(12, 0.3, seed=1, directed=is_directed)
    graph = nx.relabel_nodes(graph, {i: f"Zoë & {20 - i}" for i in graph})
    graph.add_node("alone")
    if is_weighted:
        weights = {edge: i / 4 if i % 2 else i for i, edge in enumerate(graph.edges, 1)}
        nx.set_edge_attributes(graph, weights, "weight")
    contents, A = written(write, graph), nx.to_numpy_array(graph)
    assert read(contents).row_labels == tuple(graph)
    assert_array_equal(matrix(contents, purpose="rectangular"), A)
    assert_array_equal(
        matrix(contents), A + A.T if is_directed and is_weighted else np.fmax(A, A.T)
    )


def test_an_adjacency_list_is_known_by_its_suffix_or_its_stamp():
    graph = nx.karate_club_graph()
    graph.add_node(99)
    contents = written(nx.write_adjlist, graph)
    found = read(contents, ".adjlist")
    expected = nx.to_numpy_array(graph, list(map(int, found.row_labels)), weight=None)
    assert expected.shape == (35, 35)
    assert_array_equal(found.matrix.toarray(), expected)
    assert read(contents, ".adjlist", format="edges") is None
    assert read(contents, ".txt").row_labels == found.row_labels
    assert matrix("a b c\n", ".adjlist") == [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match="more than a node and its neighbours"):
        read("a,b,c\n", ".adjlist")
    with pytest.raises(ValueError, match="a multi-line adjacency list"):
        read(written(nx.write_multiline_adjlist, graph), ".txt")


def test_gml_may_have_numpys_spelling_of_a_weight():
    graph = nx.Graph([(0, 1, {"weight": np.float64(1.5)}), (1, 2, {"weight": np.float64(2e-9)})])
    assert_array_equal(matrix(written(nx.write_gml, graph)), nx.to_numpy_array(graph))


@pytest.mark.parametrize("name", ["football.gml", "polblogs.gml.gz"])
def test_real_gml_files(data, name):
    contents = (data / "graphs" / name).read_bytes()
    contents = gzip.decompress(contents) if name.endswith(".gz") else contents
    graph = nx.Graph(nx.parse_gml(contents.decode()))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    found = read(contents)
    assert found.row_labels == tuple(label.strip() for label in graph)
    assert (found.matrix != nx.to_scipy_sparse_array(graph)).nnz == 0


@pytest.mark.parametrize(("suffix", "contents"), SEEDS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(suffix, contents, encoding):
    text = contents.decode().replace("\n", "\r\n").replace(' encoding="UTF-8"', "")
    assert matrix(text.encode(encoding), suffix) == matrix(contents, suffix)


@pytest.mark.parametrize(("suffix", "contents"), SEEDS[:3])
def test_every_truncation_of_a_nested_format_is_refused(suffix, contents):
    for end in range(len(contents.rstrip())):
        with pytest.raises(ValueError, match=r"\.$"):
            read(contents[:end], suffix)


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n",
        "graph [nm],node [id]\n1,2\n",
        "<graphml>,<gexf>\n1,2\n",
        "*a *b\n*vertices *c\n",
    ],
)
@pytest.mark.parametrize("suffix", [".net", ".csv", ".xml"])
def test_tables_are_no_graph_files(text, suffix):
    assert read(text, suffix) is None


def test_a_pajek_vector_is_left_as_a_table():
    assert read("*Vertices 2\n0.5\n0.25\n", ".vec") is None


@pytest.mark.parametrize(
    ("nodes", "names", "is_noticed"),
    [
        (('label "Ünal"', 'label "a&amp;b&copy=1"', ""), ("Ünal", "a&b&copy=1", "2"), False),
        (('label "x"', 'label "x"', 'label "y"'), ("0", "1", "2"), True),
        (('label 1 name "p"', 'label 1 name "q"', 'name "] #"'), ("p", "q", "] #"), False),
    ],
)
def test_names(nodes, names, is_noticed):
    found = read(gml("01", nodes=nodes))
    assert found.row_labels == names
    assert any("share a label" in notice for notice in found.notices) == is_noticed


@pytest.mark.parametrize(
    ("edges", "key", "weights"),
    [
        (("01 value 2", "12 value 3", "01 value 4"), None, (6, 3)),
        (("01", "12", "10"), None, (1, 1)),
        (('01 Weight "2"', "12 Weight 3e0"), None, (2, 3)),
        (("01 weight 1 value 2", "12 weight 1 value 3"), None, (2, 3)),
        (("01 weight 2", "10 weight 2", "12 weight 3", "21 weight 3"), None, (2, 3)),
        (("01 weight 1", "01 weight 1", "12 weight 1"), None, (2, 1)),
        (('01 id 7 SUID 8 value "friend" graphics [ weight 9 ]', "12 id 9"), None, (1, 1)),
        (("01 length 2", "12 length 3"), "length", (2, 3)),
        (("01 weight 2", "12"), "weight", (2, 1)),
        (("01 weight 2", '12 weight "heavy"'), "none", (1, 1)),
    ],
)
def test_weights(edges, key, weights):
    a, b = weights
    assert matrix(gml(*edges), key=key) == [[0, a, 0], [a, 0, b], [0, b, 0]]


@pytest.mark.parametrize(
    ("edges", "question"),
    [
        (("01 length 2", "12 length 3"), "--key length, or --key none"),
        (("01 weight 2", "12"), "missing from 1 edge of 2.*--key weight.*--key none"),
        (("01 length 2", '12 length "NA"'), "--key length"),
        (("01 weight 2 value 3",), "--key weight, --key value, or --key none"),
    ],
)
def test_unclear_weights(edges, question):
    with pytest.raises(Unclear, match=question):
        read(gml(*edges))


def test_an_undirected_edge_among_arcs_goes_both_ways_once():
    texts = (
        gml("01 value 2", "12 value 3 directed 0", head="directed 1"),
        "*Vertices 3\n*Arcs\n1 2 2\n*Edges\n2 3 3\n",
        '<gexf><graph><nodes><node id="0"/><node id="1"/><node id="2"/></nodes><edges>'
        '<edge source="0" target="1" weight="2" type="directed"/>'
        '<edge source="1" target="2" weight="3"/></edges></graph></gexf>',
    )
    for text in texts:
        assert matrix(text, purpose="rectangular") == [[0, 2, 0], [0, 0, 3], [0, 3, 0]]
        assert matrix(text) == [[0, 2, 0], [2, 0, 3], [0, 3, 0]]


def test_graphml_defaults_nested_graphs_and_yed_labels():
    found = read(SEEDS[1][1], purpose="rectangular")
    assert found.row_labels == ("A", "b", "c")
    assert found.matrix.toarray().tolist() == [[0, 0.5, 0], [0.5, 0, 2], [0, 0, 0]]


def test_xml_names_its_encoding():
    text = '<?xml version="1.0" encoding="windows-1251"?>' + graphml('<node id="я"/>')
    assert read(text.encode("cp1251")).row_labels[2] == "я"
    assert read(graphml('<node id="图"/>').encode("gbk"), encoding="gbk").row_labels[2] == "图"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("*Arcslist\n1 2 3\n3\n*Edges\n", [[0, 1, 1], [0, 0, 0], [0, 0, 0]]),
        ("*edgeslist\n% note\n1 2 3\n", [[0, 1, 1], [1, 0, 0], [1, 0, 0]]),
        ("*Matrix\n5 0.0 2\n0 0\n0\n-1 0 0\n", [[5, 0, 2], [0, 0, 0], [-1, 0, 0]]),
        ('*Arcs\n1 2 c Blue\n02 3 4 l "5"\n3 1 [1-4]\n', [[0, 1, 0], [0, 0, 4], [1, 0, 0]]),
    ],
)
def test_pajek_sections(lines, expected):
    text = f'A title\n*Vertices 3\n2 "b c" 0.1 0.2\n{lines}'
    assert matrix(text, purpose="rectangular") == expected
    assert read(text, purpose="rectangular").row_labels == ("1", "b c", "3")


@pytest.mark.parametrize("lines", ["*Edges\n1 3 2\n5 2 3\n", "*Matrix\n2 0 0\n0 0 3\n"])
def test_two_modes(lines):
    text, B = f"*Vertices 5 2\n{lines}", np.array([[2, 0, 0], [0, 0, 3]])
    assert_array_equal(matrix(text, purpose="rectangular"), B)
    assert_array_equal(matrix(text), np.block([[np.zeros((2, 2)), B], [B.T, np.zeros((3, 3))]]))


def test_the_key_picks_a_graph_then_a_relation_then_the_weights():
    text = (
        "*Network first\n*Vertices 2\n*Edges\n1 2 7\n*Vector v\n*Vertices 2\n1\n2\n"
        '*Network second\n*Vertices 2\n*Edges :1 "likes"\n1 2 3\n*Edges :4 "owes"\n1 2 5\n'
    )
    with pytest.raises(Unclear, match="--key 1 for 'first', or --key 2 for 'second'"):
        read(text)
    with pytest.raises(
        Unclear, match="--key 2:1 for 'likes', --key 2:4 for 'owes', or --key 2:all"
    ):
        read(text, key="2")
    weights = {"first": 7, "1:none": 1, "2:4": 5, "second:likes": 3, "2:all": 8, "2:1:none": 1}
    assert {key: matrix(text, key=key)[0][1] for key in weights} == weights


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (gml("07"), "nodes that it does not list: '7'"),
        (gml("01 weight 1,5"), "'weight' is '1,5'"),
        (gml("01 value INF"), "'value' is 'INF'"),
        (gml("01 weight 2 weight 3"), "both 2 and 3"),
        (gml("01", nodes=("", "] node [ id 0")), "line 4: two nodes have the id '0'"),
        (gml("01", nodes=('label "5" disk"', 'label "b"')), "line 3: .* no GML key"),
        (gml("01 ]", "12"), "line 7: the edge is not directly in a graph"),
        (graphml("<hyperedge/>"), "hyperedges"),
        (graphml('<edge source="a"/>'), "lacks its source or its target"),
        (graphml("</graph><graph>"), "several graphs. Pass --key 1, or --key 2"),
        ('<!DOCTYPE graphml [<!ENTITY e "c">]>' + graphml('<node id="&e;"/>'), "DOCTYPE"),
        ("*Vertices 2\n*Edges\n1 3\n", "does not list: '3'"),
        ("*Vertices 2\n*Edges\n1 2 NaN c Red\n", "'weight' is 'NaN'"),
        ("*Vertices 2\n*Edges\n1 2\n1", "line 4: .* truncated"),
        ("*Vertices 2\n*Edges 2\n1 2\n", "1 line fewer"),
        ("*Vertices 2\n*Matrix\n0 1\n1\n", "3 cells, and not 2 x 2"),
        ('*Vertices 2\n1 "a"\n', r"no \*Arcs or \*Edges"),
        ("*Vertices 3 2\n*Edges\n1 2\n", "two modes"),
        ("*Vertices 2\n*Events\n", "'\\*Events' is not read"),
        ("*Vertices 99999999999999\n*Edges\n", "99,999,999,999,999 vertices"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, ".net")


def test_a_pointer_under_a_graph_suffix_is_named():
    with pytest.raises(ValueError, match="Git LFS"):
        read("version https://git-lfs.github.com/spec/v1\n", ".graphml")
