"""GraphML and GEXF, in one pass. networkx's readers drop nested graphs and the keys' defaults."""

from xml.parsers import expat

from .listed import ListedGraph

_Fields = dict[str, str]
_UNREAD = {"hyperedge": "hyperedges", "locator": "parts in other files"}
_PARENTS = {"node": ("graph", "nodes"), "edge": ("graph", "edges")}
_IS_ARC = {"directed": True, "true": True, "1": True}
_IS_ARC |= {"undirected": False, "mutual": False, "false": False, "0": False}
_STOPPED_BY_US = expat.errors.codes[expat.errors.XML_ERROR_ABORTED]


def parse_xml(contents: bytes | str) -> list[ListedGraph]:
    parser, reader = expat.ParserCreate(), _Reader()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.read_text
    parser.StartDoctypeDeclHandler = _refuse_definitions
    try:
        parser.Parse(contents, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        if parser.ErrorCode == _STOPPED_BY_US:
            raise ValueError(f"line {parser.CurrentLineNumber}: {error}") from None
        raise ValueError(
            f"cannot read its XML ({error}). Fetch or write it again, or pass --encoding."
        ) from None
    return reader.graphs


def _refuse_definitions(name: str, system: str | None, public: str | None, has_own: int) -> None:
    """Entities can expand without bound. expat itself never opens another file."""
    if has_own:
        raise ValueError("its DOCTYPE has definitions, which are not read. Remove it.")


class _Reader:
    def __init__(self) -> None:
        self.graphs: list[ListedGraph] = []
        self.open: list[tuple[str, _Fields]] = [("", {})]
        self.is_directed: list[bool] = []
        self.items: list[list[tuple[str, str]]] = []
        """The attributes of each open node or edge."""
        self.keys: dict[tuple[str, str], str] = {}
        """Each attribute's name, by what it is for and its id."""
        self.defaults: _Fields = {}
        self.text: list[str] = []
        self.in_data = 0

    def read_text(self, text: str) -> None:
        self.text.append(text)

    def start(self, tag: str, fields: _Fields) -> None:
        tag, (parent, above) = tag.rpartition(":")[2], self.open[-1]
        self.open.append((tag, fields))
        if tag == "data" or self.in_data:
            self.in_data += 1
            # yEd puts a label's text before its other elements.
            if parent in ("NodeLabel", "EdgeLabel"):
                above.setdefault("text", "".join(self.text))
        elif tag in _UNREAD:
            raise ValueError(
                f"it has {_UNREAD[tag]}, which are not read. Save it with plain edges."
            )
        elif tag in _PARENTS:
            if parent not in _PARENTS[tag] or not self.is_directed:
                raise ValueError(f"the {tag} is not in a graph. Write the file again.")
            self.items.append(
                [(name, fields[name]) for name in ("label", "weight") if name in fields]
            )
            if tag == "node":
                self.graphs[-1].add_node(fields.get("id"))
        elif tag == "graph":
            if not self.is_directed:
                self.graphs.append(ListedGraph(fields.get("id", "")))
                self.graphs[-1].defaults = self.defaults
            way = fields.get("edgedefault", fields.get("defaultedgetype"))
            self.is_directed.append(self._is_arc(way))
        elif tag == "gexf":
            self.defaults["weight"] = "1"
        elif tag in ("key", "attribute"):
            name = fields.get("attr.name", fields.get("title", fields.get("id", "")))
            owner = fields.get("for", above.get("class", "all"))
            for kind in _PARENTS if owner == "all" else (owner,):
                self.keys[kind, fields.get("id", "")] = name
            fields["edge attribute"] = name if owner in ("edge", "all") else ""
        elif tag == "attvalue" and parent == "attvalues" and self.open[-3][0] in _PARENTS:
            self._note(
                self.open[-3][0], fields.get("for", fields.get("id")), fields.get("value", "")
            )
        self.text.clear()

    def end(self, _: str) -> None:
        (tag, fields), (parent, above) = self.open.pop(), self.open[-1]
        if self.in_data:
            self.in_data -= 1
            if not self.in_data and parent in _PARENTS:
                self._note(parent, fields.get("key"), "".join(self.text))
            elif tag in ("NodeLabel", "EdgeLabel") and self.items:
                self.items[-1].append(("label", fields.get("text", "".join(self.text))))
        elif tag == "node":
            self.graphs[-1].label_node(fields["id"], self.items.pop())
        elif tag == "edge":
            is_arc = self._is_arc(fields.get("directed", fields.get("type")))
            ends = fields.get("source"), fields.get("target")
            self.graphs[-1].add_edge(*ends, is_arc, self.items.pop())
        elif tag == "graph":
            self.is_directed.pop()
        elif tag == "default" and (name := above.get("edge attribute")):
            self.defaults[name] = "".join(self.text)
        self.text.clear()

    def _note(self, kind: str, key: str | None, text: str) -> None:
        self.items[-1].append((self.keys.get((kind, key or ""), key or ""), text))

    def _is_arc(self, way: str | None) -> bool:
        if way is None:
            return any(self.is_directed[-1:])
        if way.lower() not in _IS_ARC:
            raise ValueError(f"{way[:30]!r} is no direction. Write directed or undirected.")
        return _IS_ARC[way.lower()]
