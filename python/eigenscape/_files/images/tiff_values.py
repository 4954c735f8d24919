"""What the samples of a TIFF's page mean."""

from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from ..._types import Array
from .pixels import COLOURS, TRANSPARENT, Picture, brightness

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
_CHANNELS = {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4}

_ROUGHEST_RAMP = 16
"""The median step between a lookup table's neighbouring colours, of 255. ImageJ's Fire, Ice and
Spectrum have at most 6, and the palettes that it fits to photographs about 70 or more."""

_SIGNED = {"cf": 0, "c0": -32768, "c1": 1}
"""ImageJ stores signed 16-bit values as unsigned ones with this calibration."""


def _is_grey_planes(page: Any, array: dict[str, Any] | None) -> bool:
    """Unless it is told otherwise, tifffile stores a stack of three or four as colour planes."""
    is_planar = page.planarconfig == PLANARCONFIG.SEPARATE and page.photometric == PHOTOMETRIC.RGB
    return is_planar and array is not None and "S" not in array.get("axes", "")


def depth(page: Any, array: dict[str, Any] | None) -> int:
    """How many planes of the result the page makes."""
    if page.samplesperpixel > 1 and _is_grey_planes(page, array):
        return int(page.samplesperpixel)
    if page.photometric in _GREY:
        has_alpha = page.samplesperpixel == 2 and any(page.extrasamples)
        return 1 if has_alpha else int(page.samplesperpixel)
    if page.samplesperpixel - _CHANNELS.get(page.photometric, -1) not in (0, 1):
        kind = getattr(page.photometric, "name", page.photometric)
        raise ValueError(
            f"its pixels are {page.samplesperpixel} samples of the kind {kind}, whose brightness "
            "is not known. Save it as grey or RGB."
        )
    return 1


def values(samples: Array, page: Any, tiff: Any, array: dict[str, Any] | None) -> Picture:
    """`samples` has the axes image, row, column and sample."""
    if samples.dtype.kind == "c":
        raise ValueError("its pixels are complex. Save them as .npy.")
    if (planes := depth(page, array)) > 1:
        stack = np.moveaxis(samples, -1, 1).reshape(-1, *samples.shape[1:3])
        return stack, [f"read the {planes} samples of each pixel as pages"]
    channels = _CHANNELS.get(page.photometric, 1)
    is_opaque = (samples[..., channels:] == _white(page)).all()
    if page.photometric in _GREY:
        found, notices = _grey(samples[..., 0], page, tiff, array is not None)
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        light = _white(page) - samples[..., :4].astype(float)
        found, notices = brightness(light) * light[..., 3] / _white(page), [COLOURS]
    else:
        # Only JPEG's decoder turns luma and chroma into RGB.
        is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
        is_decoded = is_jpeg and page.planarconfig == PLANARCONFIG.CONTIG
        is_luma = page.photometric == PHOTOMETRIC.YCBCR and not is_decoded
        found, notices = samples[..., 0] if is_luma else brightness(samples), [COLOURS]
    return found, notices if is_opaque else [*notices, TRANSPARENT]


def _white(page: Any) -> float:
    return 1.0 if page.dtype.kind == "f" else float(2 ** int(np.max(page.bitspersample)) - 1)


def _grey(stored: Array, page: Any, tiff: Any, is_array: bool) -> Picture:
    """Microscopy's programs keep a display's colours in the tags of a palette and of a negative."""
    is_measured = tiff.is_imagej or tiff.is_ome or tiff.is_stk
    as_stored = ["read the stored values, without the lookup table that displays them"]
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = _palette(page, stored)
        if is_array:
            return stored, as_stored
        # A short palette is filled up with black.
        used = colours[: 1 + np.flatnonzero(colours.any(axis=1)).max(initial=1)]
        steps = abs(np.diff(used, axis=0)).max(axis=1)
        if is_measured and np.median(steps) <= _ROUGHEST_RAMP:
            return stored, as_stored
        # A picture's palette jumps somewhere, unless it is grey.
        if is_measured or (steps.max() <= _ROUGHEST_RAMP and np.ptp(used, axis=1).any()):
            raise ValueError(
                "its colour table may be a picture's palette, or only display measured values. "
                "Save it as RGB for the brightness, or without the table for the values."
            )
        return brightness(colours)[stored.astype(np.intp)], [COLOURS]
    # tifffile reports a missing tag as a negative, and marks each array of booleans as one.
    is_negative = page.photometric == PHOTOMETRIC.MINISWHITE and (
        not is_array if stored.dtype == bool else "PhotometricInterpretation" in page.tags
    )
    if is_measured:
        said, notices = tiff.imagej_metadata or {}, as_stored if is_negative else []
        if stored.dtype == np.uint16 and _SIGNED.items() <= said.items():
            return stored - 32768.0, notices
        return stored, [*notices, *["left out ImageJ's calibration"] * ("cf" in said)]
    if is_negative and stored.dtype.kind not in "bu":
        raise ValueError(
            f"it says that zero is white, but {stored.dtype} has no value for black. "
            "Save it with zero as black."
        )
    found = _white(page) - stored.astype(float) if is_negative else stored
    if page.bitspersample < 8 and not is_array:
        found = found * (255 / _white(page))
    return found, ["inverted it, since it stores white as zero"] if is_negative else []


def _palette(page: Any, stored: Array) -> Array:
    """Colours from 0 to 255. Writers widen those by 257 or by 256, and some not at all."""
    table = page.colormap
    if np.ndim(table) != 2 or stored.dtype.kind not in "bu" or stored.max() >= table.shape[1]:
        raise ValueError("its colour table does not cover its pixels. Save the image again.")
    colours: Array = table.T / (1 if table.max() < 256 else 257 if (table % 256).any() else 256)
    return colours
