"""`eigenscape landscape`."""

from argparse import Namespace
from typing import Any

import numpy as np

from .. import landscape, plot
from .._files import saved
from .._files.matrix_file import MatrixFile
from .._solve import eigenpairs
from .._types import Array, MatrixLike
from ..landscape import Classification, Comparison
from . import display, landscape_display, outputs
from .inputs import read_columns, read_square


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
            output=lambda path: saved.save_landscape(path, result, X, M.row_labels),
            plot=lambda path: outputs.save_figure(path, _figure(result, M.matrix, Y, X)),
        )
    finally:
        if arguments.json:
            about = {"ok": is_ok, "input": display.about_input(M)}
            print(display.dumps(about | display.plain(result)))
        else:
            print(landscape_display.as_table(result))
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


def _figure(
    result: Classification | Comparison, M: MatrixLike, Y: MatrixLike, X: Array | None
) -> Any:
    if M.shape != (3, 3) or any(A is not None and np.iscomplexobj(A) for A in (M, Y, X)):
        figure = outputs.new_figure(7, 3.2)
        landscape_display.draw_sizes(figure.add_subplot(), result)
    elif X is not None:
        figure = outputs.new_figure(5.4, 5.8)
        title = "The cost of one column" + (", with the point's first" if X.shape[1] > 1 else "")
        plot.sphere(M, figure.add_subplot(title=title), points=X[:, 0])
    else:
        figure = outputs.new_figure(10.4, 6)
        plot.sphere(M, figure.add_subplot(1, 2, 1, title="Population"))
        plot.sphere(Y, figure.add_subplot(1, 2, 2, title="Empirical"), population=M)
    return figure
