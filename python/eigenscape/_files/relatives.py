"""Files of edges that each measure one node relative to another."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .._types import Array
from .archive import open_archive
from .binary import decoding
from .formats import suffix_of
from .matrix_file import counted, listed
from .pose_graphs import parsed
from .read import naming
from .reading import Reading
from .room import contents_of
from .tables.sheets import TextSheet
from .tables.titles import WEIGHT, are_paired, endpoints, find_columns, places_of
from .text import decoded

_G2O = re.compile(rb"(?im)^\s*(?:VERTEX|EDGE)\w*(?::\w+)?[ \t]+\d+[ \t]")
_START = 1 << 16
_WIDTHS = {"angle": (1,), "cyclic": (1,), "rotation": (4, 9), "pose": (9, 16)}
_IN_DEGREES = re.compile(r"(?i)(?<![a-z])deg(?:rees?|s)?(?![a-z])|°")


@dataclass(frozen=True, eq=False)
class Relatives:
    edges: Array
    relative: Array
    group: str
    description: str
    notices: tuple[str, ...] = ()
    weights: Array | None = None
    trusted: Array | None = None
    modulus: int | None = None
    g2o: str | None = None
    """The text of such a file."""


def _group(given: str | None) -> str:
    if given is None:
        raise ValueError(
            "it does not say what its edges measure. Pass --group angle, rotation, pose or "
            "permutation, or --modulus N for shifts."
        )
    return given


def _from_g2o(contents: bytes, reading: Reading, group: str | None) -> Relatives:
    text, notices = decoded(contents, reading.encoding)
    graph = parsed(text, notices)
    G, w = graph.relative, graph.weights
    found = Relatives(graph.edges, G, "pose", graph.description, graph.notices, w, g2o=text)
    if group not in (None, "pose", "rotation"):
        raise ValueError(f"a pose graph has no group {group}. Choose pose or rotation.")
    if group == "rotation":
        return replace(found, relative=G[:, :-1, :-1], weights=w[:, 0], group=group)
    return found


def _from_archive(path: Path, group: str | None) -> Relatives:
    with decoding("an .npz file"), open_archive(path) as archive:
        names = list(archive)
        wanted = ("edges", "relative", "weights", "trusted", "group", "modulus")
        arrays: dict[str, Any] = {name: archive[name] for name in wanted if name in archive}
    if not {"edges", "relative"} <= set(arrays):
        raise ValueError(f"it holds {listed(names)}. Save the arrays 'edges' and 'relative'.")
    modulus = arrays["modulus"].squeeze().tolist() if "modulus" in arrays else None
    own = str(arrays["group"].astype(str).squeeze()) if "group" in arrays else None
    own = own or (None if modulus is None else "cyclic")
    others = [name for name in names if name not in arrays]
    about = f"NumPy archive of {listed(list(arrays))}"
    arrays |= {"group": _group(group or own), "modulus": modulus}
    return Relatives(
        **arrays, description=about, notices=(f"ignored {listed(others)}",) * bool(others)
    )


def _ends(titles: list[str]) -> list[int]:
    pairs = ([j, j + 1] for j in range(len(titles) - 1) if are_paired(*titles[j : j + 2]))
    return endpoints(titles) or next(
        (p for p in pairs if p[0] < 2 and all(titles[: p[1]][-1:])), []
    )


def _is_header(row: list[str]) -> bool:
    return len(row) > 2 and all(re.match(r"[^\W\d]|$", cell) for cell in row) and bool(_ends(row))


def _from_table(
    contents: bytes,
    suffix: str,
    reading: Reading,
    group: str,
    weights: list[str] | None,
    degrees: bool | None,
) -> Relatives:
    sheet = TextSheet(contents, suffix, replace(reading, format="triplets"), _is_header)
    titles = sheet.titles
    weighted = find_columns(weights or (), titles, len(titles))
    if reading.columns:
        places = find_columns(reading.columns, titles, len(titles))
    else:
        places = list(dict.fromkeys([*_ends(titles), *sheet.used_places()]))
        marked = [j for j in places_of(WEIGHT, titles) if "weight" in titles[j].lower()]
        weighted = weighted or marked[:1] * (len(places) > 3)
        places = [j for j in places if j not in weighted]
        if remarks := [j for j in places[2:] if sheet.columns[j].kind != "numbers"]:
            places = [j for j in places if j not in remarks]
            sheet.notices.append(f"ignored {listed([sheet.columns[j].name for j in remarks])}")
    values, widths = places[2:], _WIDTHS.get(group)
    if not values or (widths and len(values) not in widths):
        count = " or ".join(map(str, widths)) if widths else "k"
        raise ValueError(
            f"it has {counted(len(places), 'column')}, but the group {group} needs two ids and "
            f"then {count}. Choose them with --columns, and any weights with --weights."
        )
    pairs, relative = sheet.pairs(*places[:2]), sheet.numbers(values)
    names = [sheet.columns[j].name for j in places]
    about = f"{counted(len(relative), 'edge')}: ids in {listed(names[:2])}"
    about += f", values in {listed(names[2:])}"
    if group == "angle" and (_IN_DEGREES.search(names[2]) if degrees is None else degrees):
        relative, about = np.radians(relative), f"{about}, as degrees"
    about += f", weighted by {listed([sheet.columns[j].name for j in weighted])}" * bool(weighted)
    side = math.isqrt(len(values))
    ids = pairs.ids(np.column_stack(pairs[:2]))
    return Relatives(
        np.array(ids.tolist()) if isinstance(ids[0, 0], int) else ids,
        relative.reshape(-1, side, side) if group in ("rotation", "pose") else relative,
        group,
        f"{about}; {sheet.dialect}",
        tuple(sheet.notices),
        sheet.numbers(weighted) if weighted else None,
    )


def read_relatives(
    path: Path, reading: Reading, group: str | None, weights: list[str] | None, degrees: bool | None
) -> Relatives:
    with naming(path):
        suffix = suffix_of(path)
        contents = b"" if suffix == ".npz" else contents_of(path)
        is_g2o = suffix == ".g2o" or _G2O.search(contents[:_START])
        if (is_g2o or suffix == ".npz") and (reading.columns or weights or degrees):
            raise ValueError(
                "only a table takes --columns, --weights and --degrees. Leave them out."
            )
        if degrees and group != "angle":
            raise ValueError("only angles are in degrees. Pass --group angle.")
        if is_g2o:
            return _from_g2o(contents, reading, group)
        if suffix == ".npz":
            return _from_archive(path, group)
        return _from_table(contents, suffix, reading, _group(group), weights, degrees)
