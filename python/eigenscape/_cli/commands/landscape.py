"""`landscape`: a classification or a comparison, as a table and as a chart."""

from __future__ import annotations

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import landscape, plot
from ..._files import saved
from ..._files.matrix_file import MatrixFile
from ..._solve import eigenpairs
from ..._types import Array, MatrixLike
from ...landscape import Classification, Comparison, Inequality
from .. import display, flags, outputs
from ..inputs import read_columns, read_square

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUMMARY = "classify a point, or compare a matrix with its estimate"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command, "as for eig, but dense if that is unclear")
    subject = command.add_mutually_exclusive_group()
    subject.add_argument(
        "--point",
        type=Path,
        metavar="FILE",
        help="classify these orthonormal columns, or a saved result (default: the minimum)",
    )
    subject.add_argument(
        "--empirical", type=Path, metavar="FILE", help="compare the matrix with this estimate of it"
    )
    command.add_argument("--empirical-key", metavar="KEY", help="as --key, for that file")
    command.add_argument("-r", type=int, help="how many columns (default: the point's, or 1)")
    flags.add_limits(command, "1e-10")
    flags.add_output(command, "everything as .npz")


def run(arguments: Namespace) -> bool:
    sources = (arguments.file, arguments.point, arguments.empirical)
    outputs.check(arguments, (".npz",), [path for path in sources if path])
    if arguments.empirical_key and not arguments.empirical:
        raise ValueError("--empirical-key has no file to pick from. Pass --empirical too.")
    M = read_square(arguments, arguments.file, arguments.key, "landscape")
    r = 1 if arguments.r is None else arguments.r
    names = ("tol", "seed", "max_products", "time_limit")
    limits: dict[str, Any] = {name: getattr(arguments, name) for name in names}
    Y = _read_empirical(arguments, M) if arguments.empirical else None
    X = _read_point(arguments, M) if arguments.point else None

    result: Classification | Comparison
    is_solved = True
    with display.progress_bar(None) as callback:
        if Y is not None:
            result = landscape.compare(M, Y, r, callback=callback, **limits)
        else:
            if X is None:
                X, is_solved = _minimum(M, r, callback=callback, **limits)
            result = landscape.classify(M, X, callback=callback, **limits)

    is_ok = result.ok and is_solved
    # Files come first, so that a closed pipe cannot lose them; a failed write still prints.
    try:
        outputs.write(
            arguments,
            is_ok,
            output=lambda path: _save(path, result, X, M.row_labels),
            plot=lambda path: outputs.save_figure(path, _figure(result, M.matrix, Y, X)),
        )
    finally:
        if arguments.json:
            about = {"ok": is_ok, "input": display.about_input(M)}
            print(display.dumps(about | display.plain(result)))
        else:
            print(_as_table(result))
            if not is_solved:
                print("The point is where the search for the minimum stopped short.")
    return is_ok


def _minimum(M: MatrixFile, r: int, tol: float | None, **limits: Any) -> tuple[Array, bool]:
    n = M.matrix.shape[0]
    if not 1 <= r <= n:
        raise ValueError(f"r is {r}. For a matrix of size {n}, choose r from 1 to {n}.")
    top = eigenpairs(M, r, tol=1e-10 if tol is None else tol, **limits)
    return top.vectors, top.ok


def _read_point(arguments: Namespace, M: MatrixFile) -> Array:
    X = read_columns(arguments, arguments.point, M).columns
    if arguments.r is not None and not 1 <= arguments.r <= X.shape[1]:
        raise ValueError(f"r is {arguments.r}. The point allows r from 1 to {X.shape[1]}.")
    return X[:, : arguments.r]


def _read_empirical(arguments: Namespace, M: MatrixFile) -> MatrixLike:
    """In the order of the rows of M, if both have names."""
    Y = read_square(arguments, arguments.empirical, arguments.empirical_key, "landscape")
    if not (M.row_labels and Y.row_labels) or Y.matrix.shape != M.matrix.shape:
        return Y.matrix
    if unshared := sorted(set(M.row_labels) ^ set(Y.row_labels)):
        raise ValueError(
            f"only one of the two matrices has a row named {unshared[0][:40]!r}. "
            "Give both the same names."
        )
    order = saved.order_by_labels(Y.row_labels, M.row_labels)
    return Y.matrix if order is None else Y.matrix[order][:, order]


def _save(
    path: Path,
    result: Classification | Comparison,
    point: Array | None,
    labels: tuple[str, ...] | None,
) -> None:
    fields = {**vars(result), "report": None, "status": result.report.status, "labels": labels}
    if isinstance(result, Classification):
        indices = np.array([-1 if index is None else index for index in result.indices])
        fields |= {"vectors": point, "indices": indices}
    else:
        fields["vectors"] = result.empirical_minimum
    saved.save_archive(path, saved.flattened({**fields, "which": "largest"}))


def _figure(
    result: Classification | Comparison, M: MatrixLike, Y: MatrixLike, X: Array | None
) -> Any:
    if M.shape != (3, 3) or any(A is not None and np.iscomplexobj(A) for A in (M, Y, X)):
        figure = outputs.new_figure(7, 3.2)
        _draw_sizes(figure.add_subplot(), result)
    elif X is not None:
        figure = outputs.new_figure(5.4, 5.8)
        title = "The cost of one column" + (", with the point's first" if X.shape[1] > 1 else "")
        plot.sphere(M, figure.add_subplot(title=title), points=X[:, 0])
    else:
        figure = outputs.new_figure(10.4, 6)
        plot.sphere(M, figure.add_subplot(1, 2, 1, title="Population"))
        plot.sphere(Y, figure.add_subplot(1, 2, 2, title="Empirical"), population=M)
    return figure


def _number(value: float | None) -> str:
    return "unknown" if value is None or not math.isfinite(value) else f"{value:.6g}"


def _row(name: str, *cells: float | str | None) -> str:
    shown = (cell if isinstance(cell, str) else _number(cell) for cell in cells)
    return f"{name:<45}" + "".join(f" {cell:>12}" for cell in shown)


def _omega(indices: tuple[int | None, ...]) -> str:
    return f"({', '.join('?' if index is None else str(index) for index in indices)})"


def _claims(title: str, claims: dict[str, Inequality]) -> list[str]:
    verdicts = {True: "holds", False: "fails", None: "not checked"}
    rows = [_row(f"  {c.statement}", c.left, c.right, verdicts[c.holds]) for c in claims.values()]
    return ["", _row(title, "left", "right"), *rows] if rows else []


def _classification(found: Classification) -> list[str]:
    def threshold(name: str, value: float) -> str:
        return f"   {name} = {_number(value)}" if found.gap > 0 else ""

    lines = [
        _row("cost", found.cost),
        _row("gap d_min", found.gap),
        _row("gradient norm", found.gradient_norm) + threshold("epsilon", found.epsilon),
        _row("curvature (the Hessian's least eigenvalue)", found.curvature)
        + threshold("eta", found.eta),
        _row("nearest critical point (indices from 0)", _omega(found.indices)),
        _row("distance to it", found.distance),
        *_claims("What the theory promises here", found.bounds),
        "",
        f"Region: {found}.",
    ]
    if found.escape is not None:
        lines.append("A direction of negative curvature leads away; -o saves it as 'escape'.")
    return lines


def _comparison(found: Comparison) -> list[str]:
    deviations = {"gradient": found.gradient_deviation, "Hessian": found.hessian_deviation}
    return [
        _row("noise |E|, with E = Y - M - shift I", found.noise),
        _row("shift", found.shift),
        _row("gap d_min of M", found.gap),
        "",
        _row("Deviation", "at minimum", "sharp bound", "paper's"),
        *(_row(f"  {name}", d.at_minimum, d.sharp, d.paper) for name, d in deviations.items()),
        *_claims("Conditions of Corollary III.1", found.conditions),
        "",
        _row("Matched critical points (indices from 0)", "distance", "curvature M", "curvature Y"),
        *(
            _row(
                f"  {'saddle' if place else 'minimum'} {_omega(match.indices)}",
                match.distance,
                match.population_curvature,
                match.empirical_curvature,
            )
            for place, match in enumerate(found.matches)
        ),
        "",
        _row("distance between the minima", found.distance),
        _row("  Davis-Kahan bound", found.davis_kahan_bound),
        _row("  the paper's bound", found.paper_bound),
        _row("distance between their spans, |sin Theta|", found.subspace_distance),
        "",
        f"Comparison: {found}.",
    ]


def _as_table(result: Classification | Comparison) -> str:
    if result.report.status != "converged":
        return f"Result: {result}."
    lines = _classification(result) if isinstance(result, Classification) else _comparison(result)
    return "\n".join(lines)


def _draw_sizes(axes: Axes, result: Classification | Comparison) -> None:
    """What was measured, in blue, beside what the theory says of it."""
    sizes: list[tuple[str, float | None, str]]
    if isinstance(result, Classification):
        axes.set_title(f"Region: {result.region}")
        sizes = [
            ("gradient norm", result.gradient_norm, "C0"),
            ("ε", result.epsilon, "C1"),
            ("−curvature" if result.curvature < 0 else "curvature", abs(result.curvature), "C0"),
            ("η", result.eta, "C1"),
        ]
    else:
        axes.set_title("Distance between the minima")
        sizes = [
            ("measured", result.distance, "C0"),
            ("Davis–Kahan bound", result.davis_kahan_bound, "C1"),
            ("the paper's bound", result.paper_bound, "C1"),
        ]
    for place, (_, size, colour) in enumerate(sizes):
        if size and math.isfinite(size):
            axes.plot(size, place, "o", color=colour, markersize=9)
            axes.annotate(f"{size:.3g}", (size, place), (9, -3), textcoords="offset points")
            axes.set_xscale("log")
        else:
            axes.text(0.01, place, _number(size), transform=axes.get_yaxis_transform())
    axes.set_yticks(range(len(sizes)), [name for name, *_ in sizes])
    axes.set_ylim(len(sizes) - 0.5, -0.5)
    axes.margins(x=0.15)
