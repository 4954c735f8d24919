"""A graph as GML, GraphML, GEXF and Pajek list it, and the choice of its names and weights."""

import html
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np

from ..._types import Array
from ..matrix_file import counted, listed
from ..reading import Unclear
from ..room import require_room

Attributes = Sequence[tuple[str, str]]

_WEIGHTS = ("weight", "value")
_BOOKKEEPING = re.compile(r"(?:.*[ _.:]|edge|su)?(?:id|index)|key|directed|[rgb]")
"""Numbers that Gephi, Cytoscape and networkx add to every edge."""
_BYTES_PER_EDGE = 150
"""Up to the finished matrix. A row of Pajek's *Matrix spends only two on it."""
_EDGES_PER_CHECK = 1 << 16
_MOST_CHOICES = 6
"""More would not fit in a message."""


@dataclass
class _Attribute:
    """One attribute's numbers, the edges that have them, and its first other value."""

    edges: "array[int]" = field(default_factory=lambda: array("i"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    word: str | None = None

    def add(self, edge: int, text: str) -> None:
        if not (text := text.strip()):
            return
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or "_" in text:
            self.word = self.word or repr(text[:30])
        elif not self.edges or self.edges[-1] != edge:
            self.edges.append(edge)
            self.values.append(value)
        elif self.values[-1] != value:
            self.word = self.word or f"both {self.values[-1]:g} and {text[:30]}"


class ListedGraph:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self.nodes: dict[str, tuple[str, str]] = {}
        """Each id's label and name."""
        self.is_arc = bytearray()
        self.attributes: dict[str, _Attribute] = defaultdict(_Attribute)
        self.defaults: Mapping[str, str] = {}
        self.first_side = 0
        """How many nodes are on the first side, if it is bipartite."""
        self.relations: dict[str, str] = {}
        self.relation_of: list[str] = []
        self._ends: list[str] = []
        self._spellings: dict[str, str] = {}

    def add_node(self, id: str | None, attributes: Attributes = ()) -> None:
        if id is None:
            raise ValueError("a node has no id. Give it one.")
        if id in self.nodes:
            raise ValueError(f"two nodes have the id {id[:30]!r}. Give each its own.")
        self.label_node(id, attributes)

    def label_node(self, id: str, attributes: Attributes) -> None:
        given = {name.lower(): text.strip() for name, text in reversed(attributes) if text.strip()}
        self.nodes[id] = given.get("label", ""), given.get("name", "")

    def add_edge(
        self, source: str | None, target: str | None, is_arc: bool, attributes: Attributes = ()
    ) -> None:
        if source is None or target is None:
            raise ValueError("an edge lacks its source or its target. Fill it in.")
        for name, text in attributes:
            self.attributes[name].add(len(self.is_arc), text)
        shared = self._spellings.setdefault
        self._ends += shared(source, source), shared(target, target)
        self.is_arc.append(is_arc)
        if (count := len(self.is_arc)) % _EDGES_PER_CHECK == 0:
            require_room(_BYTES_PER_EDGE * count, f"its first {count:,} edges")

    def pairs(self) -> Array:
        place = {id: i for i, id in enumerate(self.nodes)}
        if unknown := [id for id in self._spellings if id not in place]:
            raise ValueError(
                f"its edges name nodes that it does not list: {listed(unknown)}. "
                "Add those nodes, or write the file again."
            )
        return np.fromiter(map(place.get, self._ends), np.int32, len(self._ends)).reshape(-1, 2)

    def names(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """By label, else by name, else by id; and a notice if labels had to be passed over."""
        notices: tuple[str, ...] = ()
        for labels in filter(any, zip(*self.nodes.values(), strict=True)):
            both = zip(labels, self.nodes, strict=True)
            names = tuple(normalize("NFC", label) or id for label, id in both)
            if len(set(names)) == len(names):
                return names, ()
            notices = ("some nodes share a label, so all are named by their ids",)
        return tuple(self.nodes), notices

    def weights(self, key: str | None, flag: str) -> tuple[Array | None, str | None]:
        """And their attribute. `flag` is what the user would write before its name."""
        unweighted = f"{flag}none for no weights"
        name = self._weight(flag, unweighted) if key is None else key
        if name is None or (name == "none" and name not in self.attributes):
            return None, None
        if name not in self._attribute_names():
            others = f"one of {listed(self._numeric())}, or " if self._numeric() else ""
            raise ValueError(f"its edges have no attribute {name!r}. Pass {others}{unweighted}.")
        if word := self.attributes[name].word or self._default(name).word:
            raise ValueError(
                f"an edge's {name!r} is {word}, and not one finite number. "
                f"Correct it, or pass {unweighted}."
            )
        lacking = len(self.is_arc) - len(self.attributes[name].edges)
        if lacking and key is None and not self._default(name).values:
            raise Unclear(
                f"{name!r} is missing from {counted(lacking, 'edge')} of {len(self.is_arc):,}",
                f"{flag}{name} to give those the weight 1",
                unweighted,
            )
        return self._filled(name), name

    def _attribute_names(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *self.defaults]))

    def _default(self, name: str) -> _Attribute:
        default = _Attribute()
        default.add(0, self.defaults.get(name, ""))
        return default

    def _filled(self, name: str) -> Array:
        weights = np.full(len(self.is_arc), (self._default(name).values or [1.0])[0])
        weights[np.asarray(self.attributes[name].edges)] = self.attributes[name].values
        return weights

    def _numeric(self) -> list[str]:
        return [
            name
            for name in self._attribute_names()
            if self._is_numeric(name) and not _BOOKKEEPING.fullmatch(name.lower())
        ]

    def _is_numeric(self, name: str) -> bool:
        attribute = self.attributes[name]
        if attribute.word:
            return 2 * len(attribute.values) >= len(self.is_arc)
        return bool(attribute.values or self._default(name).values)

    def _is_all_ones(self, name: str) -> bool:
        attribute = self.attributes[name]
        return not attribute.word and {*attribute.values, *self._default(name).values} <= {1}

    def _weight(self, flag: str, unweighted: str) -> str | None:
        numeric = self._numeric()
        usual = [
            name
            for name in self._attribute_names()
            if name.lower() in _WEIGHTS and (name in numeric or self._is_garbled(name))
        ]
        # Gephi and Pajek give every edge the weight 1 if they know of none.
        telling = [name for name in usual if not self._is_all_ones(name)]
        if telling:
            first = self._filled(telling[0])
            if all(np.array_equal(first, self._filled(name)) for name in telling[1:]):
                return telling[0]
        elif usual:
            return usual[0]
        if choices := telling or [name for name in numeric if not self._is_all_ones(name)]:
            raise Unclear(
                f"its edges have numbers that may be weights: {listed(choices)}",
                *(f"{flag}{_quoted(name)}" for name in choices[:_MOST_CHOICES]),
                unweighted,
            )
        return None

    def _is_garbled(self, name: str) -> bool:
        """A `value` with no trace of a number is a kind of edge; a `weight` never is."""
        is_meant = name.lower() == "weight" or self.attributes[name].values
        word = self.attributes[name].word or self._default(name).word
        return bool(word and (is_meant or re.search(r"(?i)\d|\b(?:inf|nan)\b", word)))


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[\w.:-]+", name) else repr(name)


def picked(
    parts: Iterable[tuple[str, str]], noun: str, key: str | None, flag: str
) -> tuple[str, str | None, str]:
    """The part that the key begins with, the rest of the key, and the flag up to that rest."""
    names = dict(parts)
    first, _, rest = (key or "").partition(":")
    matches = [first] if first in names else [part for part in names if names[part] == first != ""]
    if len(matches) == 1:
        return matches[0], rest or None, f"{flag}{matches[0]}:"
    choices = [f"{flag}{part}" + (f" for {name!r}" if name else "") for part, name in names.items()]
    if len(choices) > _MOST_CHOICES:
        choices[_MOST_CHOICES - 1 : -1] = ["another's number"]
    raise Unclear(f"it holds several {noun}s", *choices)


def unescaped(text: str) -> str:
    """Only whole entities, since labels hold bare ampersands too."""
    return re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
