"""PGM and PPM. Pillow rescales their counts, and cuts 16-bit colours to 8."""

import re

import numpy as np

from ..._types import Array
from ..binary import decoding
from .pixels import COLOURS, Picture, brightness, require_one_size, require_pixels

SIGNATURES = (b"P2", b"P3", b"P5", b"P6")

_COMMENT = rb"#[^\r\n]*"
_NUMBER = rb"(?:\s|" + _COMMENT + rb"[\r\n])+(\d{1,9})"
_HEADER = re.compile(rb"P([2356])" + 3 * _NUMBER + rb"(?:" + _COMMENT + rb")?\s")
_BLANKS = re.compile(rb"\s*")
_BYTES_FOR_A_WORD = 56
"""A short bytes object of Python's, and the pointer to it."""


def read_netpbm(contents: bytes) -> Picture:
    """A binary file may hold several pictures, one after another."""
    pages: list[Array] = []
    notices: list[str] = []
    at = 0
    with decoding("a PGM image"):
        while at < len(contents):
            samples, at = _picture(contents, at)
            is_grey = samples.shape[-1] == 1
            pages.append(samples[..., 0] if is_grey else brightness(samples))
            notices = notices if is_grey else [COLOURS]
            at = blanks.end() if (blanks := _BLANKS.match(contents, at)) else at
    require_one_size([page.shape for page in pages])
    require_pixels(len(pages) * pages[0].size)
    return np.array(pages, float), notices


def _picture(contents: bytes, at: int) -> tuple[Array, int]:
    """The samples, and where they end."""
    if not (header := _HEADER.match(contents, at)):
        raise ValueError("more follows its pixels" if at else "its header is incomplete")
    kind, width, height, white = map(int, header.groups())
    shape = (height, width, 1 if kind in (2, 5) else 3)
    count, at = height * width * shape[2], header.end()
    if not count or not 0 < white < 1 << 16:
        raise ValueError("its header gives no size or no largest value")
    if count > len(contents) - at:
        raise ValueError("it ends before its pixels do")
    if kind in (2, 3):
        require_pixels(count, _BYTES_FOR_A_WORD * (len(contents) - at) // 2)
        words = re.sub(_COMMENT, b"", contents[at:]).split()
        if len(words) != count or not all(map(bytes.isdigit, words)):
            raise ValueError(f"its pixels are not {count:,} whole numbers")
        samples, end = np.fromiter(map(int, words), np.int64), len(contents)
    else:
        require_pixels(count)
        dtype = np.dtype(">u2" if white > 255 else "u1")
        end = at + count * dtype.itemsize
        # A header written on Windows may end in two bytes.
        if contents[at - 1 : at + 1] == b"\r\n" and end < len(contents):
            at, end = at + 1, end + 1
        if end > len(contents):
            raise ValueError("it ends before its pixels do")
        samples = np.frombuffer(contents, dtype, count, at)
    if samples.max() > white:
        raise ValueError(f"a pixel is {samples.max()}, but its header allows {white}")
    return samples.reshape(shape), end
