"""`eig`, `certify` and `demo`. Each returns whether its answer is converged and certified."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import _solve, plot
from .._files import saved
from .._files.matrix_file import MatrixFile
from .._results import Certificate, Eigenpairs
from . import display, outputs
from .inputs import read_columns, read_input


def eig(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    found = read_input(arguments, arguments.file, arguments.key)
    start = arguments.start and read_columns(arguments, arguments.start, found).columns
    k = min(6, found.matrix.shape[0]) if arguments.k is None else arguments.k
    with display.progress_bar(k) as callback:
        result = _solve.eigenpairs(
            found,
            k,
            start=start,
            certify=arguments.certify,
            method=arguments.method,
            callback=callback,
            **_solving(arguments),
        )
    return _deliver(result, found, arguments.which, arguments)


def certify(arguments: Namespace) -> bool:
    outputs.check(arguments, (".npz",), [arguments.file, arguments.vectors])
    found = read_input(arguments, arguments.file, arguments.key)
    vectors, _, saved_which, _ = read_columns(arguments, arguments.vectors, found)
    arguments.which = arguments.which or saved_which or "largest"
    with display.progress_bar(None) as callback:
        certificate = _solve.certify(found, vectors, callback=callback, **_solving(arguments))
    return _deliver(certificate, found, arguments.which, arguments)


def demo(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [])
    side, k = 40, 17
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    found = MatrixFile(
        sp.csr_array(sp.kronsum(sp.kronsum(line, line), line)),
        f"the Laplacian of a {side} x {side} x {side} grid, with up to sixfold eigenvalues",
    )
    display.say_input("Demo", found, arguments.json)
    with display.progress_bar(k) as callback:
        result = _solve.eigenpairs(found, k, callback=callback)
    is_fine = _deliver(result, found, "largest", arguments)
    if not arguments.json:
        modes = 2 - 2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))
        exact = np.sort(sum(np.ix_(modes, modes, modes)), axis=None)[::-1][:k]
        print(f"Largest distance from the closed form: {np.abs(result.values - exact).max():.1e}")
        print("For your own matrix or graph: eigenscape eig FILE -k 10")
    return is_fine


def _solving(arguments: Namespace) -> dict[str, Any]:
    names = ("which", "tol", "seed", "max_products", "time_limit", "failure_probability")
    return {name: getattr(arguments, name) for name in names}


def _deliver(
    result: Eigenpairs | Certificate, found: MatrixFile, which: str, arguments: Namespace
) -> bool:
    # Files come first, so that a closed pipe cannot lose them; a failed write still prints.
    try:
        if arguments.output and isinstance(result, Eigenpairs):
            saved.save_eigenpairs(arguments.output, result, which)
        elif arguments.output and isinstance(result, Certificate):
            saved.save_certificate(arguments.output, result, which)
        if arguments.plot:
            _save_plot(arguments.plot, result)
    finally:
        print(display.as_json(result, found) if arguments.json else display.as_table(result))
    return result.ok


def _save_plot(path: Path, result: Eigenpairs | Certificate) -> None:
    panels = 2 if isinstance(result, Eigenpairs) else 1
    figure = outputs.new_figure(5.5 * panels, 4)
    plot.spectrum(result, figure.add_subplot(1, panels, 1))
    if isinstance(result, Eigenpairs):
        plot.convergence(result, figure.add_subplot(1, panels, 2))
    outputs.save_figure(path, figure)
