"""GML. networkx's reader refuses repeated edges, repeated labels and text that is not ASCII."""

import re

from .listed import ListedGraph, unescaped

# An item is a closing bracket, a comment, or a key with an opening bracket, a string or a word.
# A space must follow a string, or an odd quote would swallow the nodes up to the next one.
_ITEM = re.compile(
    r"""\s*(?:(\])|\#.*
    |([^\s\[\]"\#]+)\s*(?:(\[)|"([^"]*)"(?![^\s\]\#])|(?<=\s)([^\s\[\]"\#]+))
    |(\S)|$)""",
    re.VERBOSE,
)
_NUMPY_FLOAT = "NP.FLOAT64("
"""How networkx writes a number that came from NumPy 2."""


def parse_gml(text: str) -> list[ListedGraph]:
    graphs: list[ListedGraph] = []
    path: list[str] = []
    fields: list[tuple[str, str]] = []
    is_directed, stated = False, bytearray()
    for item in _ITEM.finditer(text):
        closing, key, opening, string, word, stray = item.groups()
        try:
            if stray or (closing and not path):
                raise ValueError(
                    f"{text[item.end() - 1 : item.end() + 20].splitlines()[0]!r} is no GML key "
                    "with a value. Correct it, or write the file again."
                )
            is_in_graph = bool(path) and path[0] == "graph"
            if opening:
                path.append(key.lower())
                if path == ["graph"]:
                    graphs.append(ListedGraph())
                    is_directed, stated = False, bytearray()
                elif is_in_graph and len(path) == 2:
                    fields = []
                elif path[-1] in ("node", "edge") and (is_in_graph or len(path) == 1):
                    raise ValueError(f"the {key} is not directly in a graph. Check the brackets.")
            elif closing:
                kind = path.pop()
                if is_in_graph and len(path) == 1 and kind in ("node", "edge"):
                    _add(graphs[-1], kind, fields, stated)
                elif is_in_graph and not path and is_directed:
                    graphs[-1].is_arc = bytearray(
                        arc or not own for arc, own in zip(graphs[-1].is_arc, stated, strict=True)
                    )
            elif key and is_in_graph:
                value = word or (unescaped(string) if "&" in string else string)
                if word and word.startswith(_NUMPY_FLOAT):
                    value = word.removeprefix(_NUMPY_FLOAT).removesuffix(")")
                if len(path) == 2:
                    fields.append((key, value))
                elif len(path) == 1 and key.lower() == "directed":
                    is_directed = _is_true(value)
                elif len(path) == 1 and key.lower() in ("label", "name"):
                    graphs[-1].name = value
        except ValueError as error:
            line = text.count("\n", 0, item.end()) + 1
            raise ValueError(f"line {line}: {error}") from None
    if path:
        raise ValueError("it ends before its last ], so it is truncated. Fetch or write it again.")
    return graphs


def _is_true(value: str) -> bool:
    if value.lower() not in ("0", "1", "false", "true", "n", "y"):
        raise ValueError(f"'directed' is {value[:30]!r}. Write 0 or 1.")
    return value.lower() in ("1", "true", "y")


def _add(graph: ListedGraph, kind: str, fields: list[tuple[str, str]], stated: bytearray) -> None:
    """`stated` records which edges give their own direction, as Gephi's do."""
    own = ("id",) if kind == "node" else ("source", "target", "directed")
    given: dict[str, str] = {}
    others = []
    for key, value in fields:
        if (name := key.lower()) not in own:
            others.append((key, value))
        elif given.setdefault(name, value) != value:
            raise ValueError(f"the {kind} has more than one {name!r}. Keep one.")
    if kind == "node":
        graph.add_node(given.get("id"), others)
    else:
        stated.append("directed" in given)
        is_arc = _is_true(given.get("directed", "0"))
        graph.add_edge(given.get("source"), given.get("target"), is_arc, others)
