"""Pajek's networks and projects. networkx's reader skips lists of arcs, and merges by label."""

import re

from ..matrix_file import counted
from ..room import require_room
from .listed import ListedGraph, unescaped

_HEADING = re.compile(r"\*\s*([a-z]*)\s*(?::\s*(\d{1,9}))?\s*(.*)", re.IGNORECASE)
_VERTEX = re.compile(r'(\S+)\s*(?:"(.*?)"(?!\S)|(\S*))')
_NO_WEIGHT = re.compile(r"[\[%].*|[wcpsal]|ap|l[prca]|lphi|fos|font|[hak][12]", re.IGNORECASE)
"""When an edge exists, a comment, or how to draw it, as in `c Blue`."""
_COUNT = "[0-9]{1,18}"
_IS_ARC = {"arcs": True, "edges": False, "arcslist": True, "edgeslist": False, "matrix": True}
_OTHER_PARTS = ("partition", "vector", "permutation", "cluster", "hierarchy")
_BYTES_PER_VERTEX = 400
"""Its id, its name, and their entries in two dictionaries."""


def parse_pajek(text: str) -> list[ListedGraph]:
    networks: list[_Network] = []
    name, is_other_part, total = "", False, 0
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line[0] in "%#":
            continue
        try:
            if not (heading := _HEADING.match(line)):
                if networks and not is_other_part:
                    networks[-1].read(line)
                continue
            section, relation, rest = heading[1].lower(), heading[2], heading[3]
            if section == "network" or section in _OTHER_PARTS:
                name, is_other_part = rest.strip('"'), section != "network"
            elif section == "vertices" and not is_other_part:
                networks.append(_Network(name, rest.split()))
                total += networks[-1].size
                require_room(_BYTES_PER_VERTEX * total, f"{total:,} vertices", "Check *Vertices.")
            elif section in _IS_ARC:
                if is_other_part or not networks:
                    raise ValueError("the edges are in no network. Add *Network and *Vertices.")
                networks[-1].begin(section, relation, rest)
            elif not is_other_part:
                raise ValueError(f"{line[:30]!r} is not read. Save it with *Arcs or *Edges.")
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    return [network.finished() for network in networks]


class _Network:
    def __init__(self, name: str, sizes: list[str]) -> None:
        counts = [int(size) for size in sizes[:2] if re.fullmatch(_COUNT, size)]
        if not counts or counts[-1] > counts[0]:
            raise ValueError("*Vertices needs their number, then perhaps the first mode's. Add it.")
        self.size, self.graph = counts[0], ListedGraph(name)
        first = counts[-1] % self.size if self.size else 0
        self.graph.first_side, self.graph.defaults = first, {"weight": "1"}
        self.shape = (first, self.size - first) if first else (self.size, self.size)
        self.section, self.relation, self.cells = "vertices", "1", 0
        self.promised = 0
        """How many edges there will be, if the section's heading counts its own."""

    def begin(self, section: str, relation: str | None, name: str) -> None:
        self._end_section()
        self.section, self.relation, self.cells = section, str(int(relation or 1)), 0
        is_count = not relation and section in ("arcs", "edges") and re.fullmatch(_COUNT, name)
        self.promised = len(self.graph.is_arc) + int(name) if is_count else 0
        if relation and name:
            self.graph.relations[self.relation] = name.strip('"')

    def read(self, line: str) -> None:
        if self.section == "vertices":
            id, quoted, bare = _VERTEX.findall(line)[0]
            self.graph.add_node(_number(id), [("label", unescaped(quoted or bare))])
            return
        words, relation = line.split(), self.relation
        if self.section == "matrix":
            for word in words:
                row, column = divmod(self.cells, max(self.shape[1], 1))
                self.cells += 1
                if not re.fullmatch(r"-?0\.?0*(?:[eE][+-]?\d+)?", word):
                    self._add(str(row + 1), str(self.graph.first_side + column + 1), word, relation)
            return
        if words[0].endswith(":") and words[1:]:
            relation = _number(words.pop(0)[:-1])
        if self.section.endswith("list"):
            for target in words[1:]:
                self._add(words[0], target, "", relation)
        elif len(words) < 2:
            raise ValueError("the edge has only one end. The file may be truncated: check it.")
        else:
            has_weight = words[2:] and not _NO_WEIGHT.fullmatch(words[2])
            self._add(words[0], words[1], words[2] if has_weight else "", relation)

    def _add(self, source: str, target: str, weight: str, relation: str) -> None:
        attributes = [("weight", weight)] if weight else []
        self.graph.add_edge(_number(source), _number(target), _IS_ARC[self.section], attributes)
        self.graph.relations.setdefault(relation, "")
        self.graph.relation_of.append(relation)

    def _end_section(self) -> None:
        if (lacking := self.promised - len(self.graph.is_arc)) > 0:
            raise ValueError(
                f"*{self.section.title()} has {counted(lacking, 'line')} fewer than it says. "
                "The file may be truncated: check it."
            )
        if self.section == "matrix" and self.cells != self.shape[0] * self.shape[1]:
            raise ValueError(
                f"its *Matrix has {counted(self.cells, 'cell')}, and not {self.shape[0]:,} x "
                f"{self.shape[1]:,}. The file may be truncated: check it."
            )

    def finished(self) -> ListedGraph:
        self._end_section()
        if self.section == "vertices":
            raise ValueError("it has no *Arcs or *Edges. The file may be truncated: check it.")
        given = self.graph.nodes
        numbered = {id: given.get(id, ("", "")) for id in map(str, range(1, self.size + 1))}
        if given.keys() <= numbered.keys():
            self.graph.nodes = numbered
        # Other programs count from 0, or keep ids of their own, but then list every vertex.
        elif len(given) != self.size:
            raise ValueError(
                f"*Vertices says {self.size:,}, but {len(given):,} are listed, and not all with "
                "numbers from 1 to that. Correct the count."
            )
        return self.graph


def _number(word: str) -> str:
    return word.lstrip("0") or "0"
