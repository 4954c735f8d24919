"""Signals as pictures."""

import io
from typing import BinaryIO

import numpy as np

from ..._types import Array

_FLAT_PHASE = 1e-3
"""In radians, RMS. A phase that varies less is the fit's rounding."""


def _phase_of(picture: Array) -> tuple[Array, float]:
    """About its mean, and its RMS size where the picture is bright."""
    phase = np.angle(picture * np.exp(-1j * np.angle(picture.sum())))
    power = np.abs(picture / (np.abs(picture).max() or 1)) ** 2
    return phase, float(np.sqrt((power * phase**2).sum() / (power.sum() or 1)))


def _tinted(brightness: Array, phase: Array, full: float) -> Array:
    """Grey at a phase of zero, orange ahead of it and blue behind, and violet half a turn away."""
    from matplotlib.colors import hsv_to_rgb

    hue = (5 / 6 + np.sign(phase) * (1 - abs(phase) / np.pi) / 4) % 1
    return hsv_to_rgb(np.stack((hue, np.minimum(abs(phase) / full, 1), brightness), axis=-1))


def write_picture(file: BinaryIO, suffix: str, picture: Array) -> None:
    """A TIFF keeps the magnitudes, and a PNG scales them. A phase is a second page, or a tint."""
    from PIL import Image

    size = np.abs(picture)
    phase, swing = _phase_of(picture)
    has_phase = swing > _FLAT_PHASE
    if suffix == ".png":
        shades = size / (size.max() or 1)
        if has_phase:
            # A weak phase is stretched, unless the magnitude has more to show.
            shades = _tinted(shades, phase, max(1.5 * swing, 2 * shades.std()))
        Image.fromarray(np.rint(255 * shades).astype(np.uint8)).save(file, "PNG")
    else:
        first, *others = (Image.fromarray(p.astype(np.float32)) for p in (size, phase))
        pages = io.BytesIO()  # Pillow reads back what it has written.
        first.save(pages, "TIFF", save_all=has_phase, append_images=others * has_phase)
        file.write(pages.getvalue())
