"""Keeps one type of the features measured in cells: antibodies, peaks and guides are no genes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..matrix_file import MatrixFile, counted, listed
from ..reading import Unclear

GENES = "Gene Expression"
_MOST_CHOICES = 6
"""A third column that holds no types may differ in every line."""


def of_one_type(found: MatrixFile, types: Sequence[str] | None, wanted: str | None) -> MatrixFile:
    """Adds the size to the description. Features without `types` are genes."""
    cells, features = found.matrix.shape
    if not cells or not features:
        size = f"{counted(cells, 'cell')} of {counted(features, 'feature')}"
        raise ValueError(f"it holds {size}. Check the step that filtered them.")
    counts = Counter(types) if types and any(types) else Counter({GENES: features})
    kept = _chosen(counts, wanted)
    if types and len(kept) < len(counts):
        found = with_columns(found, [kind in kept for kind in types])
        others = [f"{n:,} of type {kind[:30]!r}" for kind, n in counts.items() if kind not in kept]
        more = " and more" if others[_MOST_CHOICES:] else ""
        notice = (
            f"left out {counted(features - found.matrix.shape[1], 'feature')}: "
            f"{', '.join(others[:_MOST_CHOICES])}{more}; --feature-type picks a type, or all"
        )
        found = replace(found, notices=(*found.notices, notice))
    width = found.matrix.shape[1]
    if {kind.casefold() for kind in kept} == {GENES.casefold()}:
        size = counted(width, "gene")
    else:
        size = f"{counted(width, 'feature')} ({listed(kept)})"
    return replace(found, description=f"{found.description}, {counted(cells, 'cell')} of {size}")


def with_columns(found: MatrixFile, is_kept: Sequence[bool]) -> MatrixFile:
    labels = found.column_labels and tuple(compress(found.column_labels, is_kept))
    return replace(found, matrix=found.matrix[:, np.flatnonzero(is_kept)], column_labels=labels)


def _chosen(counts: Counter[str], wanted: str | None) -> list[str]:
    name = (GENES if wanted is None else wanted).casefold()
    if name == "all" or (wanted is None and len(counts) == 1):
        return list(counts)
    kept = [kind for kind in counts if kind.casefold() == name]
    if wanted is not None:
        cause = None if kept else f"it has no features of type {wanted!r}"
    elif "" in counts:
        cause = f"it gives no type for {counted(counts[''], 'feature')}"
    else:
        cause = (
            None if kept else f"its features are of {len(counts):,} types, and none is {GENES!r}"
        )
    if cause is None:
        return kept
    choices = (
        f"--feature-type {kind[:60]!r} for {counted(count, 'feature')}"
        for kind, count in counts.most_common(_MOST_CHOICES)
        if kind
    )
    raise Unclear(cause, *choices, "--feature-type all")
