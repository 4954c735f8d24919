"""Measuring operators that are masks in front of a Fourier transform."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy.fft

from . import _core
from ._arrays import as_array, cast, working_dtype
from ._operators import CoreOperator, Wrapped
from ._options import integer, real
from ._types import Array


def _transform(shape: tuple[int, ...], axes: int, plane: Array, is_inverse: bool) -> None:
    """For the shapes that the core's own transform leaves out. Its threads take a plane each."""
    transform = scipy.fft.ifftn if is_inverse else scipy.fft.fftn
    pixels = plane.reshape(shape)
    result = transform(pixels, axes=range(axes), norm="ortho", overwrite_x=True, workers=1)
    if result.ctypes.data != pixels.ctypes.data or result.strides != pixels.strides:
        pixels[...] = result


def _wrap_masks(masks: Array, shape: tuple[int, ...], places: Array) -> Wrapped:
    core = _core.masked_transform(masks.T, shape, places, partial(_transform, shape, len(shape)))
    return Wrapped(core, masks.dtype, (len(masks) * math.prod(shape), masks.shape[1]))


def _wrap_frames(length: int, window: Array, hop: int, shape: tuple[int, int]) -> Wrapped:
    core = _core.spectrogram(length, window, hop, shape[0], partial(_transform, shape, 1))
    return Wrapped(core, np.dtype(complex), (math.prod(shape), length))


class MaskedFourier(CoreOperator):
    """`masks` has a row for each plane. A `pupil` has each unknown's pixel in a centred spectrum,
    and its place in the FFT's order."""

    def __init__(
        self, masks: Array, shape: tuple[int, ...], pupil: tuple[Array, Array] | None = None
    ) -> None:
        self._shape = shape
        self._pixels: Array | None
        self._pixels, places = pupil or (None, np.empty(0, np.int64))
        masks = np.ascontiguousarray(masks)
        super().__init__(partial(_wrap_masks, masks, shape, places))

    def image(self, x: Any) -> Array:
        """A vector of unknowns as a picture."""
        values = as_array(x, "x")
        if values.size != self.shape[1]:
            raise ValueError(f"x has {values.size} entries. Pass {self.shape[1]}.")
        if self._pixels is None:
            return values.reshape(self._shape)
        picture = np.zeros(self._shape, values.dtype)
        picture.flat[self._pixels] = values.ravel()
        return picture


def coded_diffraction(masks: Any) -> MaskedFourier:
    """The LinearOperator x ↦ fftn(mask * x, norm="ortho"), for one mask after another.

    `masks` has one more axis than the signal, in front. `.image(x)` gives x the signal's shape.
    """
    given = as_array(masks, "masks")
    if given.ndim < 2 or given.size == 0:
        raise ValueError(f"masks has shape {given.shape}. Stack the masks along a first axis.")
    given = cast(given, np.result_type(working_dtype(given.dtype), np.complex64), "masks")
    if not np.isfinite(given).all():
        place = np.argwhere(~np.isfinite(given))[0].tolist()
        raise ValueError(f"masks{place} (indices from 0) is NaN or infinite. Pass finite masks.")
    return MaskedFourier(given.reshape(len(given), -1), given.shape[1:])


def through_focus(
    size: int | tuple[int, int],
    defocus: Any,
    *,
    wavelength: float,
    pixel: float,
    aperture: float,
    index: float = 1.0,
) -> MaskedFourier:
    """The LinearOperator from a microscope's pupil to the field of a point in each focal plane.

    Lengths share one unit. The unknowns are the spatial frequencies within aperture / wavelength,
    and `.image(x)` lays them out about the centre. A flat pupil focuses on pixel size // 2.

    Args:
        size: The pixels along a side of each plane, or its rows and columns.
        defocus: Each plane's distance from the focus.
        wavelength: In vacuum.
        pixel: The pixel's size in the sample.
        aperture: The numerical aperture.
        index: The medium's refractive index.
    """
    rows, cols = (integer(side, "size", 1) for side in np.broadcast_to(size, 2).tolist())
    depths = cast(defocus, np.dtype(float), "defocus").ravel()
    pixels, places, propagators = _core.pupil(
        rows,
        cols,
        real(wavelength, "wavelength"),
        real(pixel, "pixel"),
        real(aperture, "aperture"),
        real(index, "index"),
        depths,
    )
    return MaskedFourier(propagators.T, (rows, cols), (pixels, places))


class ShortTimeFourier(CoreOperator):
    """`grid` is the shape of its image: frequencies by frames."""

    def __init__(self, length: int, window: Array, hop: int, bins: int) -> None:
        self.grid = bins, _core.frame_count(length, window, hop, bins)
        super().__init__(partial(_wrap_frames, length, window, hop, self.grid))

    def both_sides(self, y: Any) -> Array:
        """The whole spectrogram of a real signal, from its frequencies of zero and above."""
        bins, frames = self.grid
        half: Array = np.asanyarray(y)
        if half.shape != (bins // 2 + 1, frames):
            raise ValueError(
                f"y has shape {half.shape}. Pass {bins // 2 + 1} frequencies by {frames} frames."
            )
        return half.take(np.minimum(np.arange(bins), bins - np.arange(bins)), axis=0)


def spectrogram(length: int, window: Any, hop: int, bins: int | None = None) -> ShortTimeFourier:
    """The LinearOperator from a signal to its short-time Fourier transform.

    That is the `stft` of `scipy.signal.ShortTimeFFT(window, hop, 1, fft_mode="twosided")`: a row
    for each frequency, and a column for each frame whose window meets the signal.

    Args:
        length: The signal's samples.
        window: The weights of a frame.
        hop: The samples from one frame to the next.
        bins: The frequencies. Default: as many as the window has weights.
    """
    weights = np.array(cast(window, np.dtype(float), "window"))
    if weights.ndim != 1:
        raise ValueError(f"window has shape {weights.shape}. Pass its weights in one list.")
    count = len(weights) if bins is None else integer(bins, "bins")
    return ShortTimeFourier(integer(length, "length"), weights, integer(hop, "hop"), count)
