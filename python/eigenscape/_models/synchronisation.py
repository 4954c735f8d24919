"""Angles, rotations, poses, shifts or permutations, from measurements of their differences."""

import gzip
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from .._core import synchronisation as core
from .._estimate.fit import (
    FitReport,
    as_fit_report,
    as_start,
    save_fields,
    stage_options,
    warn_unless_converged,
)
from .._files.replacing import replacing
from .._files.saved import as_text, save_table
from .._ids import Pairs, as_floats, as_pairs, as_rows
from .._objects import is_frame
from .._options import Callback, choice, integer
from .._results import Eigenpairs
from .._tensors import like
from .._types import Array

__all__ = ["Synchronisation", "synchronise"]

Group = Literal["angle", "rotation", "pose", "cyclic", "permutation"]
DISCRETE = ("cyclic", "permutation")


@dataclass(frozen=True, eq=False)
class Synchronisation:
    """An element of the group for each node."""

    _answer: ClassVar[tuple[str, ...]] = ("solution",)

    group: Group
    nodes: Array = field(repr=False)
    """Sorted."""
    solution: Array = field(repr=False)
    """Each component's first node is the identity."""
    components: Array = field(repr=False)
    """From 0, largest first."""
    cost: float
    """Of the edges that are not dropped."""
    lower_bound: float
    """On the cost of any solution."""
    optimal: bool
    """Whether the two differ by at most 1e-5 of the cost, or by rounding."""
    ends: Array = field(repr=False)
    """The places of each edge's two nodes."""
    residuals: Array = field(repr=False)
    """Each edge's weighted cost."""
    outliers: Array = field(repr=False)
    """Whether it is dropped or, in a discrete group, violated."""
    margins: Array | None = field(repr=False)
    """In a discrete group: by how much the cost would rise if only this node changed."""
    spectral: Eigenpairs | None = field(repr=False)
    """The largest component's warm start."""
    report: FitReport

    @property
    def ok(self) -> bool:
        """Whether it is optimal. Without `certify` or `refine`, or if discrete, converged."""
        return self.report.status == "converged"


def synchronise(
    edges: Any,
    relative: Any,
    group: Group,
    *,
    modulus: int | None = None,
    weights: Any = None,
    robust: bool = False,
    trusted: Any = None,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Synchronisation:
    """Finds the elements gᵢ that agree best with measurements of gᵢ⁻¹gⱼ.

    Args:
        edges: A pair (i, j) of names or numbers for each measurement.
        relative: For each edge: θⱼ − θᵢ in radians; a 2 × 2 or 3 × 3 rotation; a homogeneous 3 × 3
            or 4 × 4 pose; (xⱼ − xᵢ) mod `modulus`; or the permutation p with g_j == g_i[p].
        group: Which of those it is.
        weights: One for each edge. A pose may have two, the inverse variances κ of its rotation
            and τ of its translation.
        robust: Drop the edges that disagree with the rest. Discrete groups outvote them anyway.
        trusted: With `robust`, a mask of the edges that are always kept, and that give the start.
        refine: If false, the solution is the warm start.
        certify: Prove that the solution is the global minimum.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: The fit was cut short, or is not proved to be optimal.

    Raises:
        ValueError: Lengths differ, a weight is negative, or a measurement is not in the group.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    kind, pairs = choice(group, core.Group, "group"), _pairs_of(edges)
    measured = as_floats(relative, "relative")
    is_square = measured.ndim == 3 and measured.shape[1] == measured.shape[2]
    if not (is_square if group in ("rotation", "pose") else measured.ndim in (1, 2)):
        each = "matrix" if group in ("rotation", "pose") else "entry"
        raise ValueError(f"relative has shape {measured.shape}. Stack one {each} for each edge.")
    weighted = as_rows(weights, "weights")
    if group == "pose" and weighted.shape == (2, 1) and len(measured) != 2:
        weighted = np.broadcast_to(weighted.T, (len(measured), 2))
    found = core.synchronise(
        *pairs[:2],
        measured.reshape(len(measured), np.prod(measured.shape[1:], dtype=int)),
        weighted,
        kind,
        None if modulus is None else integer(modulus, "modulus", 1, 2**52),
        bool(robust),
        _mask_of(trusted),
        options,
    )
    shape = () if group in ("angle", "cyclic") else measured.shape[1:]
    solution = np.ascontiguousarray(found.solution, np.int64 if group in DISCRETE else None)
    result = Synchronisation(
        group=group,
        nodes=pairs.ids(found.nodes),
        solution=solution.reshape(len(solution), *shape),
        components=found.components,
        cost=found.cost,
        lower_bound=found.lower_bound,
        optimal=found.optimal,
        ends=np.searchsorted(found.nodes, np.column_stack(pairs[:2])),
        residuals=found.residuals,
        outliers=found.outliers,
        margins=found.margins if group in DISCRETE else None,
        spectral=as_start(found.spectral),
        report=as_fit_report(found.report),
    )
    warn_unless_converged(result.report)
    return like(relative, result)


def _pairs_of(edges: Any) -> Pairs:
    roles = "edges[:, 0]", "edges[:, 1]"
    shape = getattr(edges, "shape", None)
    if shape is not None and (len(shape) != 2 or shape[1] != 2):
        raise ValueError(f"edges has shape {tuple(shape)}. Give each edge a row of two ids.")
    if shape is not None:
        table = edges.iloc if is_frame(edges) else edges
        return as_pairs(table[:, 0], table[:, 1], roles)
    try:
        listed = [(one, other) for one, other in edges]
    except (TypeError, ValueError):
        raise ValueError("edges is no list of pairs. Give each edge two ids.") from None
    return as_pairs([pair[0] for pair in listed], [pair[1] for pair in listed], roles)


def _mask_of(trusted: Any) -> Array:
    if trusted is None:
        return np.empty(0, bool)
    mask = as_floats(trusted, "trusted")
    if mask.ndim != 1 or mask.size == 0 or not np.isin(mask, (0, 1)).all():
        raise ValueError("trusted is no mask. Give True or False for each edge.")
    return mask.astype(bool)


def _titles(result: Synchronisation) -> list[str]:
    shape = result.solution.shape[1:]
    if len(shape) == 2:
        return [f"m{row + 1}{column + 1}" for row, column in np.ndindex(shape)]
    return (
        [f"p{at}" for at in range(shape[0])] if shape else [result.group.replace("cyclic", "shift")]
    )


def save(path: Path, result: Synchronisation, g2o: str | None) -> None:
    """`g2o` is the text that the edges came from."""
    rows = result.solution.reshape(len(result.nodes), -1)
    if path.suffix.lower() == ".npz":
        save_fields(path, "synchronise", result)
    elif path.suffix.lower() == ".csv":
        nodes = [as_text(node) if isinstance(node, str) else node for node in result.nodes.tolist()]
        more = {"component": result.components}
        more |= {} if result.margins is None else {"margin": result.margins}
        columns = (column.tolist() for column in (*rows.T, *more.values()))
        save_table(path, ["node", *_titles(result), *more], zip(nodes, *columns, strict=True))
    else:
        solved = result.nodes, rows, result.components, result.outliers
        contents = core.solved_pose_graph(g2o or "", *solved).encode()
        with replacing(path) as file:
            file.write(gzip.compress(contents) if path.suffix.lower() == ".gz" else contents)
