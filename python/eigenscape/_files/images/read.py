"""Pictures as arrays of brightness."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from ..._types import Array
from ..binary import decoding
from ..matrix_file import MatrixFile, by
from . import netpbm
from .pixels import COLOURS, TRANSPARENT, Picture, brightness, require_one_size, require_pixels

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".jpg", ".jpeg")

_LOGS = ("tifffile", "tifffile.tifffile", "imagecodecs")
_PNG_BITS = 24
"""The byte of a PNG that gives its depth."""
_BYTES_TO_DECODE = 24
"""For each pixel of one page: four samples of 16 bits, and two in double precision."""


def read_image(contents: bytes) -> MatrixFile:
    """Several pages become a stack."""
    with _quietly():
        if contents.startswith((b"II", b"MM")):
            from .tiff import read_tiff

            stack, notices = read_tiff(contents)
        elif contents.startswith(netpbm.SIGNATURES):
            stack, notices = netpbm.read_netpbm(contents)
        else:
            stack, notices = _read_picture(contents)
    pixels = stack if len(stack) > 1 else stack[0]
    return MatrixFile(pixels, f"image, {by(pixels.shape)}", tuple(notices))


@contextmanager
def _quietly() -> Iterator[None]:
    """The decoders remark on metadata. What bears on the pixels is refused instead."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    with ExitStack() as stack, warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        for log in map(logging.getLogger, _LOGS):
            log.addFilter(drop)
            stack.callback(log.removeFilter, drop)
        yield


def _read_picture(contents: bytes) -> Picture:
    import imagecodecs
    from PIL import Image, ImageSequence, UnidentifiedImageError

    with decoding("an image"):
        try:
            image = Image.open(io.BytesIO(contents), formats=("PNG", "BMP", "PPM", "JPEG"))
        except UnidentifiedImageError:
            raise ValueError("it has no header of TIFF, PNG, BMP, PGM or JPEG") from None
        count, area = getattr(image, "n_frames", 1), image.height * image.width
        require_pixels(2 * count * area, _BYTES_TO_DECODE * area)
        is_grey = image.mode.startswith(("I", "F"))
        if image.format == "PNG" and count == 1:
            # Pillow cuts 16-bit colours to 8, and fills in rows that are missing.
            pages = [_brightness(imagecodecs.png_decode(contents))]
        elif image.format == "PNG" and contents[_PNG_BITS] == 16 and not is_grey:
            raise ValueError("an animation in 16-bit colour is not read")
        else:
            mode = None if is_grey else "LA" if image.mode in ("1", "L", "LA") else "RGBA"
            frames = ImageSequence.Iterator(image)
            pages = [_brightness(np.asarray(f.convert(mode) if mode else f)) for f in frames]
    require_one_size([page.shape for page, _ in pages])
    notices = dict.fromkeys(notice for _, said in pages for notice in said)
    return np.array([page for page, _ in pages], float), list(notices)


def _brightness(samples: Array) -> tuple[Array, list[str]]:
    """Of grey or RGB, each perhaps with alpha."""
    if samples.ndim == 2:
        return samples, []
    channels = samples.shape[2]
    is_opaque = channels % 2 or samples[..., -1].min() == np.iinfo(samples.dtype).max
    notices = [] if is_opaque else [TRANSPARENT]
    return (
        (samples[..., 0], notices) if channels < 3 else (brightness(samples), [COLOURS, *notices])
    )
