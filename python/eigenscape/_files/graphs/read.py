"""Files that hold a graph: GML, GraphML, GEXF, Pajek and adjacency lists."""

import codecs
import re
from dataclasses import replace

import numpy as np

from ..._types import Array
from ..foreign import NETWORKX_STAMP, refuse_foreign
from ..matrix_file import MatrixFile
from ..reading import Reading
from ..room import require_room
from ..text import decoded
from .adjacency import Edges, adjacency
from .gml import parse_gml
from .listed import ListedGraph, picked
from .pajek import parse_pajek
from .xml import parse_xml

_TUPLES = re.compile(r"(?:\([^()]*\) ?)+")
_SUFFIXES = {
    ".gml": "GML",
    ".graphml": "GraphML",
    ".gexf": "GEXF",
    ".paj": "Pajek",
    ".adjlist": "adjacency list",
}
_ROOT = r"\s*(?:<[?!](?s:.*?))?<(?:\w+:)?%s(?:\s+[\w:]+\s*=|\s*>\s*<)"
_OPENINGS = {
    "GraphML": _ROOT % "graphml",
    "GEXF": _ROOT % "gexf",
    "GML": r'\s*(?:(?:#.*\n|\w+[ \t]+(?:"[^"]*"|[\d.]+)\s)\s*)*graph\s*\[[^\[\]]*\bnode\s*\[',
    "Pajek": r"(?:.*\n)*?[ \t]*\*vertices[ \t]+\d",
}
_OPENING_BYTES = 1 << 14
"""Room for a licence in comments."""
_PAJEK_LINES = re.compile(r"^[ \t]*\*(?:arcs|edges|matrix)", re.IGNORECASE | re.MULTILINE)
_BYTES_PER_BYTE = {"GML": 5, "GraphML": 4, "GEXF": 4, "Pajek": 15, "adjacency list": 25}
"""The text, the edges and the matrix, measured on files of a million bare edges."""


def read_graph_file(contents: bytes, suffix: str, reading: Reading) -> MatrixFile | None:
    """None if it is no such file."""
    if (kind := _kind_of(contents, suffix, reading)) is None:
        return None
    require_room(_BYTES_PER_BYTE[kind] * len(contents), "its graph", "Save it as an .npz file.")
    is_xml = kind in ("GraphML", "GEXF")
    # XML names its own encoding.
    text, notices = (
        ("", ()) if is_xml and not reading.encoding else decoded(contents, reading.encoding)
    )
    if is_xml:
        graphs = parse_xml(text.lstrip() or contents.lstrip(b" \t\r\n"))
    elif kind == "GML":
        graphs = parse_gml(text)
    elif kind == "adjacency list":
        graphs = [_parse_neighbours(text)]
    # Pajek's vectors and partitions begin as its networks do, and are tables of one column.
    elif suffix in (".net", ".paj") or _PAJEK_LINES.search(text):
        graphs = parse_pajek(text)
    else:
        return None
    found = _matrix_of(graphs, reading, kind)
    return replace(found, notices=notices + found.notices)


def _kind_of(contents: bytes, suffix: str, reading: Reading) -> str | None:
    is_wide = contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    start = contents[:_OPENING_BYTES].decode("utf-16" if is_wide else "utf-8-sig", "replace")
    for kind, opening in _OPENINGS.items():
        if re.match(opening, start.replace("\r", "\n"), re.IGNORECASE):
            return kind
    if re.match(NETWORKX_STAMP, contents):
        suffix = ".adjlist"
    if suffix not in _SUFFIXES or reading.format is not None:
        return None
    refuse_foreign(contents, suffix)
    return _SUFFIXES[suffix]


def _parse_neighbours(text: str) -> ListedGraph:
    graph = ListedGraph()
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("#"):
            continue
        if _TUPLES.fullmatch(line):
            line = line.replace(") (", ")\t(") + "\t"
        elif mark := re.search(r'[{,;:"#]', line):
            raise ValueError(
                f"line {number} has {mark[0]!r}, so it may be more than a node and its neighbours "
                "with spaces between. Save the graph as GraphML, or pass --format edges."
            )
        ids = [id.strip() for id in line.split("\t" if "\t" in line else None) if id.strip()]
        graph.nodes.update(dict.fromkeys(ids, ("", "")))
        for neighbour in ids[1:]:
            graph.add_edge(ids[0], neighbour, False)
    return graph


def _matrix_of(graphs: list[ListedGraph], reading: Reading, kind: str) -> MatrixFile:
    key, flag, place = reading.key, "--key ", "1"
    if len(graphs) > 1:
        parts = ((str(i), graph.name) for i, graph in enumerate(graphs, 1))
        place, key, flag = picked(parts, "graph", key, flag)
    if not graphs or not (graph := graphs[int(place) - 1]).nodes:
        raise ValueError("it holds no graph with nodes. Check the file and its extension.")
    pairs, kept = graph.pairs(), np.ones(len(graph.is_arc), bool)
    if len(used := set(graph.relation_of)) > 1:
        relations = [part for part in graph.relations.items() if part[0] in used]
        relation, key, flag = picked([*relations, ("all", "")], "relation", key, flag)
        kept = np.array([relation in (own, "all") for own in graph.relation_of])
    weights, attribute = graph.weights(key, flag)
    names, notices = graph.names()
    edges = Edges(pairs[kept], None if weights is None else weights[kept], names)
    if graph.first_side:
        edges = _bipartite(edges, graph.first_side)
    elif kind != "adjacency list":
        edges, reading = _with_directions(edges, np.array(graph.is_arc, bool)[kept], reading)
    if reading.repeats is None and _has_only_ones(edges):
        edges, attribute = edges._replace(weights=None), None
    found = adjacency(edges, reading, kind if kind == "adjacency list" else f"{kind} graph")
    description = found.description + (f", weighted by {attribute!r}" if attribute else "")
    return replace(found, description=description, notices=notices + found.notices)


def _has_only_ones(edges: Edges) -> bool:
    """Many writers give an unweighted graph these; they only tell something if an edge repeats."""
    if edges.weights is None or (edges.weights != 1).any():
        return False
    codes = np.sort(edges.pairs @ np.array([1 << 32, 1]))
    return bool((codes[1:] != codes[:-1]).all())


def _bipartite(edges: Edges, first: int) -> Edges:
    pairs = np.sort(edges.pairs, axis=1) - [0, first]
    if (is_within := (pairs[:, 0] >= first) | (pairs[:, 1] < 0)).any():
        one, other = (edges.names[end] for end in edges.pairs[is_within][0])
        raise ValueError(
            f"it has two modes, but an edge joins {one[:30]!r} and {other[:30]!r} of the same. "
            "Remove the edge, or the second number after *Vertices."
        )
    return Edges(pairs, edges.weights, edges.names[:first], other_side=edges.names[first:])


def _with_directions(edges: Edges, is_arc: Array, reading: Reading) -> tuple[Edges, Reading]:
    if not is_arc.any():
        return edges, replace(reading, symmetric=True)
    if reading.symmetric or (reading.symmetric is None and reading.purpose != "rectangular"):
        return edges._replace(is_directed=True), reading
    # Among arcs, an undirected edge goes both ways.
    back = ~is_arc & (edges.pairs[:, 0] != edges.pairs[:, 1])
    weights = None if edges.weights is None else np.append(edges.weights, edges.weights[back])
    return Edges(
        np.vstack([edges.pairs, edges.pairs[back, ::-1]]), weights, edges.names, True
    ), reading
