"""Tables that say what they hold, or that lie inside other text. Lines keep their numbers."""

import re
from dataclasses import replace
from typing import Any

from ..reading import Reading
from .table import split

_START = 4000
"""Characters in which a file shows its dialect."""
_KONECT = re.compile(r"\s*% ?(sym|asym|bip)[ \t]+\w+[ \t]*\n(?:% ?(\d{1,18}) \d+ \d+[ \t]*\n)?")
_SNAP = re.compile(r"^# (Undirected|Directed) graph", re.MULTILINE)
_GEO_TABLE = re.compile(r"^\"?!(\w+)_table_begin.*\n", re.MULTILINE | re.IGNORECASE)
_ATTRIBUTES = re.compile(r"([ \t,;|])\{('.*)?\}[ \t]*$", re.MULTILINE)
_WEIGHT = re.compile(r"(?:^|, )'weight': (?:np\.\w+\()?'?([^,')]*)")
_TUPLE = re.compile(r"(?<![^\s,;|])\([^()\n\"]*\)(?![^\s,;|])")
_FRAME = re.compile(r"\A\s*(?:```\w*|\"?sep=.\"?|#1\.2\s*\n\d+\s\d+)[ \t]*$", re.MULTILINE)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


def _assuming(reading: Reading, is_directed: bool | None = None, **said: Any) -> Reading:
    """The user's flags come first."""
    if reading.purpose == "rectangular" and is_directed is not None:
        said["symmetric"] = not is_directed
    if reading.purpose in ("ratings", "pairs"):
        said |= {"format": "bipartite"}
    return replace(reading, **{k: v for k, v in said.items() if getattr(reading, k) is None})


def _geo_table(text: str) -> str:
    tables = [table for table in _GEO_TABLE.finditer(text) if table[1].lower() != "platform"]
    if len(tables) != 1 or tables[0][1].lower() == "sample":
        raise ValueError(
            "this GEO file has no one table of all samples. Use the series matrix or a data set."
        )
    start = tables[0].end()
    end = re.compile(r"^\"?!\w+_table_end", re.MULTILINE | re.IGNORECASE).search(text, start)
    if end is None:
        raise ValueError("its table has no end line, so it is truncated. Fetch it again.")
    return _blank(text[:start]) + text[start : end.start()]


def _networkx_edges(text: str, reading: Reading) -> tuple[str, Reading]:
    """An edge without a weight has the weight 1, as in networkx."""
    is_weighted = "'weight': " in text

    def weight(attributes: re.Match[str]) -> str:
        found = _WEIGHT.search(attributes[2] or "")
        return attributes[1] + (found[1] if found else "1")

    text = _ATTRIBUTES.sub(weight if is_weighted else "", text)
    last = text.rstrip().rpartition("\n")[2]
    if not any(len(split(last, separator)) == 2 + is_weighted for separator in (None, *",;|\t")):
        raise ValueError(
            f"the two names in {last[:60]!r} cannot be told apart. Write the list with a "
            "delimiter that no name holds."
        )
    said = {"format": "edges", "header": False, "columns": ["1-3" if is_weighted else "1-2"]}
    return text, _assuming(reading, None, **said)


def plain_table(text: str, suffix: str, reading: Reading) -> tuple[str, Reading]:
    """The table alone, and how to read it."""
    start = text[:_START]
    if frame := _FRAME.match(start):  # A code fence, Excel's line, or the sizes in a GCT file.
        text = _blank(frame[0]) + text[frame.end() :].rstrip().removesuffix("```")
    if start.count(";") == start.count(";\n") > 1:  # Rows that end as in MATLAB.
        text = text.replace(";\n", "\n").removesuffix(";")
    if re.match(r"\([^()\n]*,[^()\n]*\)\s\(", start):  # Nodes that are tuples.
        text = _TUPLE.sub(r'"\g<0>"', text)
    elif re.match(r"(?:[(\[][^()\[\]\n]*,[^()\[\]\n]*[)\]],?\n){2}", start):  # Rows as in Python.
        text = re.sub(r"(?m)^[(\[]|[)\]],?$", "", text)
    if re.match(
        r".*\n(?:[^,\n]*,(?=True,|False,))?(?:True|False)(?:,True|,False)+\n", start
    ):  # pandas' booleans.
        text = re.sub(r"\bFalse\b", "0", re.sub(r"\bTrue\b", "1", text))
    if suffix in (".sti", ".mas"):
        return text, _assuming(reading, format="triplets", symmetric=True)
    if suffix in (".mtx", ".mm"):  # Abaqus' other form.
        return text, _assuming(reading, format="triplets", header=False)
    if konect := _KONECT.match(start):
        rows = [line.split() for line in start.split("\n") if line.strip()[:1] not in "%"]
        count = len(re.findall(r"(?m)^[ \t]*\d", text))
        if konect[2] and "unweighted" in konect[0] and count < int(konect[2]):
            raise ValueError(
                f"it lists {count:,} of the {int(konect[2]):,} edges that its second line "
                "promises, so it is truncated. Fetch it again, or delete that line."
            )
        is_weighted = rows and len(rows[0]) > 2 and "unweighted" not in konect[0]
        said = {"header": False, "columns": ["1-3" if is_weighted else "1-2"]}
        form = "bipartite" if konect[1] == "bip" else "edges"
        reading = replace(reading, format=None) if reading.format == "edges" else reading
        return text, _assuming(reading, konect[1] != "sym", format=form, **said)
    if snap := _SNAP.search(start):
        return text, _assuming(reading, snap[1] == "Directed", format="edges")
    if re.match(r"\s*\"?(?:\^[A-Z]+ ?=|!\w+_\w+)", start):
        text = _geo_table(text)
        # A full data set adds the platform's annotations, some of which are numbers.
        samples = re.findall(r"\bGSM\d+\b", text.lstrip().partition("\n")[0]) or None
        return text, _assuming(reading, header=True, comments=False, columns=samples)
    if re.match(r"(?:\s*#.*\n)*\s*[^{}\n]+[ \t,;|]\{(?:'.*)?\}[ \t]*(?:\n|\Z)", start):
        return _networkx_edges(text, reading)
    if re.match(r"\s*[^\s,;:]+::[^\s,;:]+(?:::[^\s,;:]+)*\s", start):  # MovieLens' larger sets.
        return text.replace("::", "\t"), reading
    return text, reading
