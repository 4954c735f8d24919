"""MRI scans and coded messages whose truth is known."""

import numpy as np

from .case import Array

CENTRE = 24


def centred_transform(pictures: Array) -> Array:
    shifted = np.fft.ifftshift(pictures, axes=(-2, -1))
    return np.fft.fftshift(np.fft.fft2(shifted, norm="ortho"), axes=(-2, -1))


def phantom(coils: int, rows: int, cols: int) -> tuple[Array, Array]:
    """The maps of a ring of coils, of unit norm at each pixel; and a head of ellipses."""
    y, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, cols), indexing="ij")
    picture = np.zeros((rows, cols))
    for gain, left, top, width, height in (
        (1, 0, 0, 0.7, 0.85),
        (-0.5, 0, 0, 0.62, 0.77),
        (0.3, 0.25, 0.1, 0.12, 0.3),
        (-0.3, -0.2, -0.2, 0.2, 0.15),
    ):
        picture += gain * (np.hypot((x - left) / width, (y - top) / height) < 1)
    offsets = x + 1j * y - 1.5 * np.exp(2j * np.pi * np.arange(coils) / coils)[:, None, None]
    maps = offsets / abs(offsets) ** 3
    return maps / np.linalg.norm(maps, axis=0), picture * np.exp(0.5j * (x + y * y))


def centre_of(rows: int, cols: int, width: int = CENTRE) -> Array:
    mask = np.zeros((rows, cols), bool)
    mask[rows // 2 - width // 2 :, cols // 2 - width // 2 :][:width, :width] = True
    return mask


def scanned(rng: np.random.Generator, pictures: Array, mask: Array, noise: float) -> Array:
    """The noise is in the pictures' units."""
    shape = pictures.shape
    errors = (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) * noise / 2**0.5
    return np.asarray((centred_transform(pictures) + errors) * mask)


def every_tenth_outer(kspace: Array) -> Array:
    """A mask of samples to hold out."""
    _, rows, cols = kspace.shape
    held = np.zeros((rows, cols), bool)
    held.flat[np.flatnonzero(kspace.any(axis=0) & ~centre_of(rows, cols))[::10]] = True
    return held


def coded_message(
    rng: np.random.Generator, samples: int, taps: int, symbols: int, is_complex: bool
) -> tuple[Array, Array, Array, Array]:
    """What is received, the code, the kernel and the message. The last three are Gaussian."""

    def draw(*shape: int) -> Array:
        real = rng.standard_normal(shape)
        return real + 1j * rng.standard_normal(shape) if is_complex else real

    code, kernel, message = draw(samples, symbols), draw(taps), draw(symbols)
    y = np.fft.ifft(np.fft.fft(kernel, samples) * np.fft.fft(code @ message))
    return y if is_complex else y.real, code, kernel, message
