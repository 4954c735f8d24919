"""`synchronise`: the nodes of a graph, from measurements along its edges."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import cast, get_args

import numpy as np

from ... import plot
from ..._files import saved
from ..._files.formats import suffix_of
from ..._files.matrix_file import counted
from ..._files.relatives import Relatives, read_relatives
from ..._models import synchronisation as model
from ..._types import Array
from .. import analysing, flags, outputs, staging
from ..inputs import reading_of

SUMMARY = "find poses, rotations, angles, shifts or permutations from their differences"

_SHOWN = 10


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "file", type=Path, help="a g2o file, a table of two ids and a value, or an .npz"
    )
    command.add_argument(
        "--group",
        choices=get_args(model.Group),
        type=str.lower,
        help="what the edges measure (default: poses in a g2o file, shifts with --modulus)",
    )
    command.add_argument("--modulus", type=int, metavar="N", help="of the shifts")
    command.add_argument("--robust", action="store_true", help="drop false edges")
    command.add_argument(
        "--trust-consecutive",
        dest="trusted",
        action=BooleanOptionalAction,
        help="with --robust, keep every edge whose ids differ by 1 (default: for poses and g2o)",
    )
    group = command.add_argument_group("reading a table")
    group.add_argument(
        "--columns",
        type=flags.column_names,
        metavar="A,B,3-6",
        help="the two ids and then the values: titles, or numbers from 1",
    )
    group.add_argument(
        "--weights", type=flags.column_names, metavar="COLUMN", help="one, or two for poses"
    )
    group.add_argument(
        "--degrees",
        action=BooleanOptionalAction,
        help="the angles are degrees (default: if their title says so); results are radians",
    )
    flags.add_spelling(group)
    staging.add_stages(command, "prove that the solution is the global minimum")
    flags.add_output(command, "the solved graph as .g2o, the nodes as .csv, or everything as .npz")


def _trusted(arguments: Namespace, found: Relatives) -> Array | None:
    """A robot's odometry joins consecutive poses. In other graphs, such ids mean nothing."""
    is_odometry = found.trusted is None and (found.group == "pose" or found.g2o is not None)
    are_numbers = found.edges.dtype.kind in "iuf" and found.edges.shape[1:] == (2,)
    wanted = arguments.trusted
    if wanted and not are_numbers:
        raise ValueError("the ids are not numbers, so none are consecutive. Trust no edges.")
    if are_numbers and (arguments.robust and is_odometry if wanted is None else wanted):
        return np.asarray(np.ptp(found.edges, axis=1) == 1)
    return found.trusted if wanted is None else None


def _table(result: model.Synchronisation) -> list[str]:
    nodes, count = result.nodes, len(result.residuals)
    lines = [f"Solved {counted(len(nodes), 'node')} from {counted(count, 'edge')}."]
    if result.solution.ndim < 3:
        title = "margin" if result.margins is not None else ""
        lines.append(f"{'node':>12} {title:>8}  solution")
        for at, node in enumerate(nodes[:_SHOWN]):
            margin = "" if result.margins is None else f"{result.margins[at]:.4g}"
            element = " ".join(
                f"{x:.6g}" if isinstance(x, float) else str(x)
                for x in np.ravel(result.solution[at]).tolist()
            )
            lines.append(f"{node!s:>12.30} {margin:>8}  {element}")
        if len(nodes) > _SHOWN:
            lines.append(f"and {len(nodes) - _SHOWN:,} more, which -o saves.")
    if result.group not in model.DISCRETE:
        lines.append(
            f"Cost {result.cost:.8g}; no solution costs less than {result.lower_bound:.8g}."
        )
        if len(dropped := nodes[result.ends[result.outliers]]):
            pairs = ", ".join(f"{i}-{j}" for i, j in dropped[:_SHOWN].tolist())
            more = ", ... (--json lists all)" * (len(dropped) > _SHOWN)
            lines.append(f"Dropped {counted(len(dropped), 'edge')}: {pairs}{more}.")
    return lines


def run(arguments: Namespace) -> bool:
    writes_g2o = arguments.output is not None and suffix_of(arguments.output) == ".g2o"
    suffixes = (*saved.RESULT_SUFFIXES, ".g2o", *[".gz"] * writes_g2o)
    outputs.check(arguments, suffixes, [arguments.file])
    group = arguments.group or (None if arguments.modulus is None else "cyclic")
    chosen = group, arguments.weights, arguments.degrees
    found = read_relatives(arguments.file, reading_of(arguments), *chosen)
    if writes_g2o and not (found.g2o and found.group == "pose"):
        raise ValueError(
            f"cannot write {arguments.output}: only the poses of a g2o file are written back. "
            "End its name in .npz or .csv."
        )
    with staging.options(arguments, found) as stages:
        result = model.synchronise(
            found.edges,
            found.relative,
            cast(model.Group, found.group),
            modulus=found.modulus if arguments.modulus is None else arguments.modulus,
            weights=found.weights,
            robust=arguments.robust,
            trusted=_trusted(arguments, found),
            **stages,
        )
    hidden = ("ends", "spectral", "report")
    about = {name: value for name, value in vars(result).items() if name not in hidden}
    about["edges"] = result.nodes[result.ends]
    panels = [plot.trajectory] * (result.group == "pose") + [plot.residuals]
    with staging.then_showing(arguments, found, result.report, _table(result), about):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result, found.g2o),
            plot=lambda path: analysing.draw(path, result, *panels),
        )
    return result.ok
