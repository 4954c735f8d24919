"""Pictures as arrays of brightness."""

import io
from typing import BinaryIO

import numpy as np

from .. import _core
from .._types import Array
from .binary import decoding
from .matrix_file import MatrixFile, by

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".jpg", ".jpeg")


def read_image(contents: bytes) -> MatrixFile:
    """Several pages become a stack."""
    from PIL import Image, ImageSequence

    with decoding("an image"):
        image = Image.open(io.BytesIO(contents), formats=("PNG", "TIFF", "BMP", "PPM", "JPEG"))
        shape = (getattr(image, "n_frames", 1), image.height, image.width)
    _core.require_memory(8.0 * np.prod(shape, dtype=float), "the image", "Crop it.")
    notices = ("took the brightness of its colours",) if len(image.getbands()) > 2 else ()
    with decoding("an image"):
        pages = [np.asarray(page.convert("F")) for page in ImageSequence.Iterator(image)]
    for number, page in enumerate(pages, 1):
        if page.shape != shape[1:]:
            raise ValueError(
                f"page {number} is {by(page.shape)}, but the first is {by(shape[1:])}. "
                "Save pages of one size, without thumbnails."
            )
    pixels = np.array(pages if len(pages) > 1 else pages[0], float)
    return MatrixFile(pixels, f"image, {by(pixels.shape)}", notices)


def write_magnitude(file: BinaryIO, suffix: str, picture: Array) -> None:
    """A TIFF keeps the values; a PNG is scaled so that the largest is white."""
    from PIL import Image

    size = np.abs(picture)
    if suffix == ".png":
        Image.fromarray(np.rint(255 * size / (size.max() or 1)).astype(np.uint8)).save(file, "PNG")
    else:
        Image.fromarray(size.astype(np.float32)).save(file, "TIFF")
