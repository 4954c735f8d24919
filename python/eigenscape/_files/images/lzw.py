"""Finds the damage to an LZW strip on which imagecodecs 2026.3 reads stray memory and crashes."""

import numpy as np

from ..._types import Array

_CLEAR, _END = 256, 257
_LONGEST_RUN = 5120
"""Codes. The decoder refuses a strip whose table grows past this."""


def _places(wider_from: tuple[int, ...]) -> tuple[Array, Array]:
    """The width of each code after a clear, and the bit at which it ends."""
    widths = 9 + np.searchsorted(wider_from, np.arange(_LONGEST_RUN), "right")
    return widths, np.cumsum(widths)


_USUAL, _OLD = _places((254, 766, 1790)), _places((255, 767, 1791))


def check_strip(strip: bytes) -> None:
    """The code after a clear must be a plain byte, since the table is then empty."""
    # Before TIFF 6, codes began with their lowest bit, and widened one code later.
    is_old = strip[:1] == b"\0"
    widths, ends = _OLD if is_old else _USUAL
    words = np.ndarray(len(strip), "<u4" if is_old else ">u4", strip + bytes(3), strides=(1,))
    at = 9
    while count := int(np.searchsorted(ends, 8 * len(strip) - at, "right")):
        width = widths[:count]
        begins = at + ends[:count] - width
        shifts = begins & 7 if is_old else 32 - width - (begins & 7)
        codes = (words[begins >> 3] >> shifts) & ((1 << width) - 1)
        if codes[0] > _END:
            raise ValueError("its LZW data uses a code before it is defined")
        stop = np.argmax((codes == _CLEAR) | (codes == _END))
        if codes[stop] != _CLEAR:
            return
        at += int(ends[stop])
