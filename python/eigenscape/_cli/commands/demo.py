"""`demo`: an eigenproblem and a picture, each with a known answer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._files import saved
from ..._files.matrix_file import MatrixFile
from ..._models.phase_retrieval import phase_retrieval
from ..._optics import coded_diffraction
from ..._solve import eigenpairs
from ..._types import Array
from .. import display, fitting, flags, outputs, solving
from .phase import draw_signals

SUMMARY = "solve a problem whose eigenvalues repeat, and recover a picture"


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "--picture",
        type=Path,
        default="eigenscape-demo.png",
        metavar="FILE",
        help="where to draw truth, first estimate and result (default: %(default)s)",
    )
    flags.add_output(command, "everything as .npz, or the vectors as .csv")


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [])
    outputs.check_name(arguments.picture, outputs.PLOT_SUFFIXES, [])
    side, k = 40, 17
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    found = MatrixFile(
        sp.csr_array(sp.kronsum(sp.kronsum(line, line), line)),
        f"the Laplacian of a {side} x {side} x {side} grid, with up to sixfold eigenvalues",
    )
    display.say_input("Demo", found, arguments.json)
    with display.progress_bar(k) as callback:
        result = eigenpairs(found, k, callback=callback)
    lines, picture = _recover_picture(arguments)
    solving.deliver(result, found, saved.Aim("largest"), arguments, picture=picture)
    if not arguments.json:
        modes = 2 - 2 * np.cos(np.pi * np.arange(1, side + 1) / (side + 1))
        exact = np.sort(sum(np.ix_(modes, modes, modes)), axis=None)[::-1][:k]
        print(f"Largest distance from the closed form: {np.abs(result.values - exact).max():.1e}\n")
        print(*map(display.printable, lines), sep="\n")
        print("\nFor your own matrix or graph: eigenscape eig FILE -k 10")
    return result.ok and picture["ok"]


def _landscape_picture(side: int) -> Array:
    """Hills under a sun, with ripples in the phase."""
    down, across = np.ogrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    brightness = np.where(np.hypot(down - 0.24, across - 0.72) < 0.11, 1, 0.55 + 0.5 * down)
    for ridge, shade in enumerate((0.5, 0.3, 0.12)):
        crest = 0.48 + 0.17 * ridge + 0.08 * np.sin((11 - 3 * ridge) * across + 2 * ridge)
        brightness = np.where(down > crest, shade, brightness)
    return np.asarray(brightness * np.exp(1.5j * np.cos(22 * np.hypot(down - 0.6, across - 0.3))))


def _recover_picture(arguments: Namespace) -> tuple[list[str], dict[str, Any]]:
    side, count = 128, 4
    truth = _landscape_picture(side)
    A = coded_diffraction(1j ** np.random.default_rng(0).integers(4, size=(count, side, side)))
    with display.progress_bar(None) as callback:
        fit = phase_retrieval(A, abs(A @ truth.ravel()) ** 2, callback=callback)
    assert fit.spectral is not None
    found = A.image(fit.solution)
    warm = A.image(fit.spectral.vectors) * np.linalg.norm(found)
    signals = {"truth": truth, "first estimate": warm, "result": found}
    outputs.write(arguments, fit.ok, picture=lambda path: draw_signals(path, signals))
    turn = np.vdot(found, truth)
    error = float(np.linalg.norm(found * (turn / abs(turn)) - truth) / np.linalg.norm(truth))
    lines = [
        f"Demo: a {side} x {side} complex picture from the intensities behind {count} masks",
        fitting.outcome(fit),
        f"Relative distance from the true picture: {error:.1e}. See {arguments.picture}",
    ]
    return lines, {"ok": fit.ok, "file": str(arguments.picture), "error": error}
