"""Phase retrieval from Fourier measurements, beside Wirtinger flow and Gerchberg–Saxton."""

import gzip
import io
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from PIL import Image, ImageSequence

import eigenscape as es

from .case import Array
from .measurements import fastest, gaussian
from .report import markdown

ERROR = 1e-6
MICROSCOPE = "phase/psf_wl520nm_z300nm_x130nm_na0.85_n1.0.tif.gz"


def distance(found: Array, truth: Array) -> float:
    """Relative, up to a common phase."""
    turn = np.vdot(found, truth)
    return float(np.linalg.norm(found.ravel() * (turn / abs(turn)) - truth.ravel())) / float(
        np.linalg.norm(truth)
    )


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

    def transforms(self, field: Array, products: int) -> None:
        for _ in range(products):
            self._transform(scipy.fft.ifft2, self._transform(scipy.fft.fft2, field))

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


def _steps_needed(iterates: Iterator[Array], truth: Array, most: int) -> int | None:
    """None if a step diverges, or makes no headway for 40 iterations."""
    errors = [np.inf] * 40
    for count, x in enumerate(islice(iterates, most), 1):
        errors.append(distance(x, truth))
        if not ERROR < errors[-1] < min(2, 0.9 * errors[-41]):
            return count if errors[-1] <= ERROR else None
    return None


def print_diffraction(threads: int, rounds: int) -> None:
    case = Diffraction(512, 6, threads)

    def fit(**options: Any) -> es.Fit[Array]:
        return es.phase_retrieval(es.coded_diffraction(case.masks), case.y, **options)

    def row(name: str, products: int, seconds: float, x: Array) -> list[str]:
        return [name, str(products), f"{seconds:.2f}", f"{distance(x, case.image):.1e}"]

    rows = []
    for name, certify in (("eigenscape, certified", True), ("eigenscape", False)):
        seconds, ours = fastest(rounds, fit, certify=certify, tol=ERROR / 2)
        rows.append(row(name, ours.report.products, seconds, ours.solution))
    floor = fastest(rounds, case.transforms, case.forth(case.image), ours.report.products)[0]

    # The baselines get our warm start, which is far better than their papers', and pay for it.
    head_start, warm = fastest(rounds, fit, certify=False, refine=False)
    start = warm.solution.reshape(case.image.shape)
    for name, method, steps in (
        ("Wirtinger flow", case.wirtinger_flow, (0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1)),
        ("Gerchberg–Saxton", case.gerchberg_saxton, (1.8, 1.9, 1.7, 1.6, 2.0, 1.4, 1.0)),
    ):
        count, best = 2000, steps[0]
        for step in steps:
            if needed := _steps_needed(method(start, step), case.image, count - 1):
                count, best = needed, step
        began = time.perf_counter()
        x = next(islice(method(start, best), count - 1, None))
        spent = head_start + time.perf_counter() - began
        rows.append(row(f"{name}, step {best}", warm.report.products + count, spent, x))
    print(markdown(["512², 6 masks", "products", "seconds", "error"], rows))
    print(f"\nThe FFTs alone take {floor:.2f} s: {floor / seconds:.0%} of eigenscape's time.")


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


def print_microscope(data: Path, rounds: int) -> None:
    A, y = microscope(data)
    flat = np.ones(A.shape[1], complex)

    def gerchberg_saxton() -> Array:
        x, b = flat, np.sqrt(y).ravel()
        for _ in range(200):
            field = A @ x
            x = A.H @ (field * (b / np.maximum(abs(field), 1e-300))) / len(y)
        return x

    rows = []
    for name, start in (("warm start", None), ("flat pupil", flat)):
        seconds, fit = fastest(rounds, es.phase_retrieval, A, y, start=start, certify=False)
        rows.append((f"eigenscape, from a {name}", fit.report.products, seconds, fit.solution))
    rows.append(("Gerchberg–Saxton, from a flat pupil", 200, *fastest(rounds, gerchberg_saxton)))
    cells = ([n, str(p), f"{s:.2f}", f"{amplitude_misfit(A, x, y):.4f}"] for n, p, s, x in rows)
    print(markdown(["microscope", "products", "seconds", "misfit"], cells))
