"""Phase retrieval from Fourier measurements, beside Wirtinger flow and Gerchberg–Saxton."""

import gzip
import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.fft
from PIL import Image, ImageSequence

import eigenscape as es
from eigenscape._cli.main import main

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest
from ..problems.case import Array
from ..problems.measurements import distance, gaussian

ERROR = 1e-6
COMMAND_ERROR = 2e-8
"""What the command's default tolerance leaves."""
MICROSCOPE = "phase/psf_wl520nm_z300nm_x130nm_na0.85_n1.0.tif.gz"


class Diffraction:
    """A complex image behind masks of four phases, measured with NumPy alone."""

    def __init__(self, side: int, count: int, threads: int = 1) -> None:
        rng = np.random.default_rng(0)
        self.image = gaussian(rng, (side, side), True)
        self.masks = 1j ** rng.integers(4, size=(count, side, side))
        self._conjugates, self._threads = self.masks.conj(), threads
        self.amplitudes = abs(self.forth(self.image))
        self.y = self.amplitudes**2

    def forth(self, x: Array) -> Array:
        return self._transform(scipy.fft.fft2, self.masks * x)

    def back(self, field: Array) -> Array:
        """The least-squares image of a field, which it overwrites."""
        planes = self._transform(scipy.fft.ifft2, field)
        planes *= self._conjugates
        return np.asarray(planes.mean(axis=0))

    def _transform(self, fft: Callable[..., Array], planes: Array) -> Array:
        return fft(planes, norm="ortho", overwrite_x=True, workers=self._threads)

    def wirtinger_flow(self, x: Array, step: float) -> Iterator[Array]:
        while True:
            field = self.forth(x)
            field *= field.real**2 + field.imag**2 - self.y
            x = x - step / self.y.mean() * self.back(field)
            yield x

    def gerchberg_saxton(self, x: Array, step: float) -> Iterator[Array]:
        """A step of one is the classical method."""
        while True:
            field = self.forth(x)
            field *= self.amplitudes / abs(field)
            x = x + step * (self.back(field) - x)
            yield x


def _steps_needed(iterates: Iterator[Array], truth: Array, most: int, error: float) -> int | None:
    """None if a step diverges, or makes no headway for 40 iterations."""
    errors = [np.inf] * 40
    for count, x in enumerate(islice(iterates, most), 1):
        errors.append(distance(x, truth))
        if not error < errors[-1] < min(2, 0.9 * errors[-41]):
            return count if errors[-1] <= error else None
    return None


def _print_trials(title: str, measure: str, trials: list[Trial]) -> None:
    cells = ([t.solver, t.cost, f"{t.seconds:.2f}", t.quality] for t in trials)
    print(markdown([title, "products", "seconds", measure], cells))


def _diffraction_trials(
    case: Diffraction, rounds: int, most_steps: int, error: float = ERROR
) -> list[Trial]:
    """A baseline is left out if it needs more than `most_steps`."""

    def fit(**options: Any) -> es.Fit[Array]:
        return es.phase_retrieval(es.coded_diffraction(case.masks), case.y, **options)

    def trial(name: str, products: int, seconds: float, x: Array) -> Trial:
        return Trial(name, seconds, f"{distance(x, case.image):.0e}", str(products))

    trials = []
    for name, certify in (("eigenscape", True), ("eigenscape, uncertified", False)):
        seconds, ours = fastest(rounds, fit, certify=certify, tol=error / 2)
        trials.append(trial(name, ours.report.products, seconds, ours.solution))

    # The baselines get our warm start, which is far better than their papers', and pay for it.
    head_start, warm = fastest(rounds, fit, certify=False, refine=False)
    start = warm.solution.reshape(case.image.shape)
    for name, method, steps in (
        ("Wirtinger flow", case.wirtinger_flow, (0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1)),
        ("Gerchberg–Saxton", case.gerchberg_saxton, (1.8, 1.9, 1.7, 1.6, 2.0, 1.4, 1.0)),
    ):
        count, best = most_steps, None
        for step in steps:
            if needed := _steps_needed(method(start, step), case.image, count - 1, error):
                count, best = needed, step
        if best is not None:
            seconds, x = fastest(rounds, _iterate, method, start, best, count)
            trials.append(trial(name, warm.report.products + count, head_start + seconds, x))
    return trials


def _iterate(
    method: Callable[[Array, float], Iterator[Array]], start: Array, step: float, count: int
) -> Array:
    return next(islice(method(start, step), count - 1, None))


def _command_trials(case: Diffraction, rounds: int) -> list[Trial]:
    """With its own tolerance, error bar and files, but without the start of Python."""
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        masks, y, x = (str(Path(folder, f"{name}.npy")) for name in ("masks", "y", "x"))
        np.save(masks, case.masks)
        np.save(y, case.y)
        trials = []
        for flags in ([], ["--no-certify"]):
            seconds = fastest(rounds, main, ["phase", masks, y, "-o", x, *flags])[0]
            error = f"{distance(np.load(x), case.image):.0e}"
            trials.append(Trial(" ".join(("eigenscape phase", *flags)), seconds, error))
    return trials


def diffraction_outcome(threads: int, rounds: int) -> Outcome:
    most_steps = 150  # Over twice what the best baseline needs.
    return outcome_of(
        "error", *_diffraction_trials(Diffraction(512, 6, threads), rounds, most_steps)
    )


def print_diffraction(threads: int, rounds: int) -> None:
    small = Diffraction(256, 6, threads)
    trials = _diffraction_trials(small, rounds, most_steps=2000, error=COMMAND_ERROR)
    _print_trials("256², 6 masks", "error", [*trials, *_command_trials(small, rounds)])
    print()
    case = Diffraction(512, 6, threads)
    trials = _diffraction_trials(case, rounds, most_steps=2000)
    _print_trials("512², 6 masks", "error", trials)


def microscope(data: Path) -> tuple[Any, Array]:
    """The operator and the intensities: less the median, clamped, and 128² about the peak."""
    with Image.open(io.BytesIO(gzip.decompress((data / MICROSCOPE).read_bytes()))) as pages:
        stack = np.array([np.asarray(page, float) for page in ImageSequence.Iterator(pages)])
    plane, row, column = np.unravel_index(stack.argmax(), stack.shape)
    y = np.maximum(stack - np.median(stack), 0)[:, row - 64 : row + 64, column - 64 : column + 64]
    defocus = 0.3 * (np.arange(len(y)) - plane)
    return es.through_focus(128, defocus, wavelength=0.52, pixel=0.13, aperture=0.85), y


def amplitude_misfit(A: Any, x: Array, y: Array) -> float:
    b = np.sqrt(y).ravel()
    return float(np.linalg.norm(abs(A @ x) - b) / np.linalg.norm(b))


def _pupil_after(A: Any, y: Array, step: float, count: int, misfit: float = 0) -> Array:
    """Gerchberg–Saxton from a flat pupil. It ends early at that misfit."""
    x, b = np.ones(A.shape[1], complex), np.sqrt(y).ravel()
    for done in range(count):
        field = A @ x
        if done % 50 == 0 and np.linalg.norm(abs(field) - b) <= misfit * np.linalg.norm(b):
            break
        x += step * (A.H @ (field * (b / np.maximum(abs(field), 1e-300))) / len(y) - x)
    return x


def _microscope_trials(data: Path, rounds: int, **ours: dict[str, Any]) -> list[Trial]:
    """eigenscape with each set of options, and then Gerchberg–Saxton from a flat pupil."""
    A, y = microscope(data)
    steps = 200

    def trial(name: str, products: int, seconds: float, x: Array) -> Trial:
        return Trial(name, seconds, f"{amplitude_misfit(A, x, y):.4f}", str(products))

    trials = []
    for name, options in ours.items():
        seconds, fit = fastest(rounds, es.phase_retrieval, A, y, **options)
        trials.append(trial(f"eigenscape, {name}", fit.report.products, seconds, fit.solution))
    return [
        *trials,
        trial("Gerchberg–Saxton", steps, *fastest(rounds, _pupil_after, A, y, 1, steps)),
    ]


def microscope_outcome(data: Path, rounds: int) -> Outcome:
    trials = _microscope_trials(data, rounds, default={}, uncertified={"certify": False})
    return outcome_of("misfit", *trials)


def print_microscope(data: Path, rounds: int) -> None:
    flat = {"certify": False, "start": np.ones(microscope(data)[0].shape[1], complex)}
    trials = _microscope_trials(data, rounds, default={}, uncertified={"certify": False}, flat=flat)
    A, y = microscope(data)
    seconds, x = fastest(1, _pupil_after, A, y, 1.8, 3000, float(trials[1].quality))
    name = "Gerchberg–Saxton, tuned, to the uncertified misfit"
    trials.append(Trial(name, seconds, f"{amplitude_misfit(A, x, y):.4f}"))
    _print_trials("microscope", "misfit", trials)
