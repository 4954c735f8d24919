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


def _transform(shape: tuple[int, ...], is_inverse: bool, plane: Array, is_adjoint: bool) -> None:
    # The core's threads take a plane each.
    transform = scipy.fft.ifftn if is_inverse != is_adjoint else scipy.fft.fftn
    pixels = plane.reshape(shape)
    result = transform(pixels, norm="ortho", overwrite_x=True, workers=1)
    if result.ctypes.data != pixels.ctypes.data or result.strides != pixels.strides:
        pixels[...] = result


def _wrap_masks(masks: Array, shape: tuple[int, ...], places: Array, is_inverse: bool) -> Wrapped:
    size = math.prod(shape)
    core = _core.masked_transform(masks.T, size, places, partial(_transform, shape, is_inverse))
    return Wrapped(core, masks.dtype, (len(masks) * size, masks.shape[1]))


class MaskedFourier(CoreOperator):
    """`masks` has a row for each plane. `support` marks the unknowns in a centred spectrum."""

    def __init__(self, masks: Array, shape: tuple[int, ...], support: Array | None = None) -> None:
        self._shape, self._support = shape, support
        places = np.empty(0, np.int64)
        if support is not None:
            places = scipy.fft.fftshift(np.arange(support.size).reshape(shape))[support]
        masks = np.ascontiguousarray(masks)
        super().__init__(partial(_wrap_masks, masks, shape, places, support is not None))

    def image(self, x: Any) -> Array:
        """A vector of unknowns as a picture."""
        values = np.asarray(x)
        if values.size != self.shape[1]:
            raise ValueError(f"x has {values.size} entries. Pass {self.shape[1]}.")
        if self._support is None:
            return values.reshape(self._shape)
        picture = np.zeros(self._shape, values.dtype)
        picture[self._support] = values.ravel()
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
    shape = tuple(integer(side, "size", 1) for side in np.broadcast_to(size, 2).tolist())
    depths = cast(defocus, np.dtype(float), "defocus").ravel()
    if depths.size == 0 or not np.isfinite(depths).all():
        raise ValueError("defocus is empty or not finite. Give a distance for each plane.")
    optics = {"wavelength": wavelength, "pixel": pixel, "aperture": aperture, "index": index}
    for name, value in optics.items():
        if not 0 < real(value, name) < math.inf:
            raise ValueError(f"{name} is {value}. Choose it above zero.")
    if aperture > index:
        raise ValueError(f"the aperture {aperture} exceeds the index {index}. Give the medium's.")
    if 2 * aperture * pixel > wavelength:
        raise ValueError(
            f"a pixel of {pixel} cannot sample the field at wavelength {wavelength}: it must be at "
            "most wavelength / (2 aperture). Give both in the same unit, as seen in the sample."
        )
    _core.require_memory(48.0 * depths.size * math.prod(shape), "the operator", "Crop the planes.")
    ky, kx = np.meshgrid(
        *(scipy.fft.fftshift(scipy.fft.fftfreq(side, pixel)) for side in shape), indexing="ij"
    )
    support = np.hypot(ky, kx) <= aperture / wavelength
    ky, kx = ky[support], kx[support]
    kz = np.sqrt(np.maximum((index / wavelength) ** 2 - ky**2 - kx**2, 0))
    centring = pixel * (ky * (shape[0] // 2) + kx * (shape[1] // 2))
    return MaskedFourier(np.exp(2j * np.pi * (np.outer(depths, kz) - centring)), shape, support)
