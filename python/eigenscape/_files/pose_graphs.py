"""The files of g2o."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._core import synchronisation as core
from .._types import Array
from .matrix_file import counted
from .read import naming
from .room import contents_of, require_room
from .text import decoded


@dataclass(frozen=True, eq=False)
class PoseGraph:
    """The edges of a file, as `synchronise` takes them for the group "pose"."""

    edges: Array = field(repr=False)
    relative: Array = field(repr=False)
    """Homogeneous matrices, 3 × 3 or 4 × 4."""
    weights: Array = field(repr=False)
    """The isotropic κ and τ that match the diagonal blocks of each information matrix."""
    description: str
    notices: tuple[str, ...]
    """What was ignored."""


def parsed(text: str, notices: tuple[str, ...] = ()) -> PoseGraph:
    require_room(10 * len(text), "the pose graph")
    found = core.parse_pose_graph(text)
    count, side = len(found.relative), math.isqrt(found.relative.shape[1])
    return PoseGraph(
        np.column_stack([found.first, found.second]),
        np.ascontiguousarray(found.relative).reshape(count, side, side),
        found.weights,
        f"a pose graph in {'the plane' if side == 3 else 'space'}, {counted(count, 'edge')}",
        (*notices, *found.notices),
    )


def read_pose_graph(path: str | os.PathLike[str]) -> PoseGraph:
    """Reads the records EDGE_SE2 or EDGE_SE3:QUAT of a g2o file, which may be gzipped.

    Raises:
        ValueError: The file is malformed, or has no such record.
        OSError: It cannot be opened.
    """
    with naming(path, has_flags=False):
        return parsed(*decoded(contents_of(Path(path)), None))
