"""What the readers of pictures share."""

from collections.abc import Sequence

import numpy as np

from ..._types import Array
from ..matrix_file import by
from ..room import require_room

COLOURS = "took the brightness of its colours"
TRANSPARENT = "left out its transparency"

Picture = tuple[Array, list[str]]
"""A stack of pages in double precision, and notices."""


def brightness(colours: Array) -> Array:
    """The luma of ITU-R BT.601, from the last axis. Whole weights keep a grey exact."""
    total = np.zeros(colours.shape[:-1])
    for channel, weight in enumerate((299, 587, 114)):
        total += np.multiply(colours[..., channel], weight, dtype=float)
    total /= 1000
    return total


def require_pixels(count: int, more: int = 0) -> None:
    """`more` is the bytes that decoding needs."""
    require_room(8 * count + more, "the image", "Crop it.")


def require_one_size(shapes: Sequence[tuple[int, ...]]) -> None:
    for number, shape in enumerate(shapes, 1):
        if shape != shapes[0]:
            raise ValueError(
                f"page {number} is {by(shape)}, but the first is {by(shapes[0])}. "
                "Save pages of one size, without thumbnails."
            )
