"""The names and ids in a text table's cells."""

import re
from unicodedata import normalize

import numpy as np

from .._types import Array
from .table import Table


def numbered_names(
    body: Table, columns: list[int], noun: str = "node name"
) -> tuple[Array, tuple[str, ...]]:
    """Each cell's place among the names that these columns hold, and those names in order."""
    integers = body.integers(columns)
    if integers is not None and not re.search(r"(?<![\d.+-])0\d", "\n".join(body.lines)):
        distinct, numbered = np.unique(integers, return_inverse=True)
        return numbered.reshape(len(body), -1), tuple(map(str, distinct.tolist()))
    words = body.words(columns)
    if "" in words:
        row, at = divmod(words.index(""), len(columns))
        raise body.fault(row, columns[at], f"is no {noun}. Fill it in.")
    spelled = set(words)
    whole = {word: whole_number(word) for word in spelled}
    is_numbered = None not in whole.values()
    name = {word: str(whole[word]) if is_numbered else word for word in spelled}
    names = sorted(set(name.values()), key=int if is_numbered else None)
    place = {label: i for i, label in enumerate(names)}
    return np.array([place[name[word]] for word in words]).reshape(len(body), -1), tuple(names)


def whole_number(word: str) -> int | None:
    """The value of '3', '3.0' or '3.000e+00'. Codes such as '007' and '1e5' stay names."""
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,99})(?:[.,]0+)?", word):
        return int(re.split("[.,]", word)[0])
    is_scientific = re.fullmatch(r"-?\d\.\d+e\+\d\d", word)
    return int(float(word)) if is_scientific and float(word).is_integer() else None


def lookalikes(names: tuple[str, ...], noun: str = "node") -> tuple[str, ...]:
    """Names that differ only in case, width or a full stop are different ones, or a slip."""
    seen: dict[str, str] = {}
    for name in names:
        twin = seen.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name:
            return (f"{twin[:30]!r} and {name[:30]!r} are two {noun}s; spell them alike if not",)
    return ()
