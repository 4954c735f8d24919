"""TIFF. tifffile reads what it can of a damaged file, so the file is checked first."""

import io
import math
import struct
from contextlib import ExitStack
from typing import Any

import numpy as np
import tifffile

from ..._types import Array
from ..binary import decoding
from ..matrix_file import counted
from ..room import require_room
from .lzw import check_strip
from .pixels import Picture, require_one_size, require_pixels
from .tiff_layout import layout, saved_array
from .tiff_values import depth, values

_KIND = "a TIFF image"
_PRIVATE_TAGS = 32768
"""Tags from here on do not bear on the pixels."""
_BYTES_FOR_A_TAG = 400
"""tifffile's object for it, and a share of the page's."""
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def read_tiff(contents: bytes) -> Picture:
    with ExitStack() as stack:
        with decoding(_KIND):
            # For these makers tifffile infers pages that it has not read.
            plain: Any = {"is_scanimage": False, "is_lsm": False, "is_ndpi": False}
            tiff = stack.enter_context(tifffile.TiffFile(io.BytesIO(contents), **plain))
            every = _pages(tiff, contents)
            pages = [page for page in every if not (page.is_reduced or page.is_mask)]
            if not pages and every[0].subifds:
                raise ValueError("its pages are only previews")
            axes, pages = layout(tiff, pages or every)
            count = math.prod(length for _, length in axes) if axes else len(pages)
            array = saved_array(pages[0])
            sizes = [(int(page.imagelength), int(page.imagewidth)) for page in pages]
        if len(axes) > 1:
            held = " x ".join(f"{length:,} {name}".strip() for name, length in axes)
            raise ValueError(
                f"it holds {held}{'' if axes[0][0] else ' pages'}, which are not one stack. "
                "Save the one stack that you want, such as a single channel."
            )
        require_one_size(sizes)
        with decoding(_KIND):
            each = count if len(pages) == 1 else 1
            if count != len(pages) * each or count < 1 or (each > 1 and not pages[0].is_final):
                raise ValueError(f"it describes {counted(count, 'page')}, but has {len(pages):,}")
            for page in pages:
                _require_data(page, each, len(contents))
        found, notices = _decoded(tiff, pages, each, array, contents)
    if len(every) > len(pages):
        notices.append(f"left out {counted(len(every) - len(pages), 'page')} of previews or masks")
    return found, notices


def _pages(tiff: Any, contents: bytes) -> list[Any]:
    """Each directory must be whole, and their chain must end."""
    form = tiff.tiff
    directories: dict[int, range] = {}
    link, tags = 8 if tiff.is_bigtiff else 4, 0
    try:
        while at := struct.unpack_from(form.offsetformat, contents, link)[0]:
            if at in directories:
                raise ValueError("its pages form a loop")
            count = struct.unpack_from(form.tagnoformat, contents, at)[0]
            link = at + form.tagnosize + count * form.tagsize
            directories[at] = range(at + form.tagnosize, link, form.tagsize)
            tags += count
    except (struct.error, OverflowError):
        raise ValueError("it ends before its pages do") from None
    require_room(_BYTES_FOR_A_TAG * tags, "its list of pages", "Save fewer pages.")
    pages = list(tiff.pages)
    if not pages or len(pages) != len(directories):
        raise ValueError("a page is unreadable")
    for page, entries in zip(pages, directories.values(), strict=True):
        for at in entries:
            (code,) = struct.unpack_from(f"{tiff.byteorder}H", contents, at)
            if 0 < code < _PRIVATE_TAGS and code not in page.tags:
                raise ValueError(f"tag {code} of page {page.index + 1} is unreadable")
    return pages


def _require_data(page: Any, images: int, size: int) -> None:
    """tifffile fills in zeros for a strip that is not there."""
    if page.dtype is None or min(page.shaped) < 1:
        raise ValueError(f"page {page.index + 1} has no pixels of a known type")
    offsets, counts = page.dataoffsets, page.databytecounts
    if page.is_contiguous:
        is_whole = sum(counts) >= page.nbytes and 0 < offsets[0] <= size - images * page.nbytes
    else:
        is_whole = len(offsets) == len(counts) >= math.prod(page.chunked) and all(
            count > 0 and 0 < at <= size - count for at, count in zip(offsets, counts, strict=True)
        )
    if not is_whole:
        raise ValueError(f"pixels are missing from page {page.index + 1} on")
    require_pixels(0, math.prod(page.chunks) * page.dtype.itemsize)


def _decoded(
    tiff: Any, pages: list[Any], each: int, array: dict[str, Any] | None, contents: bytes
) -> Picture:
    counts = [each * page.imagedepth * depth(page, array) for page in pages]
    shape = (sum(counts), pages[0].imagelength, pages[0].imagewidth)
    # One page at a time is held as it is stored, and twice in double precision.
    require_pixels(math.prod(shape), each * max(page.nbytes + 16 * page.size for page in pages))
    found, at = np.empty(shape), 0
    notices: dict[str, None] = {}
    for page, count in zip(pages, counts, strict=True):
        with decoding(_KIND):
            samples = _samples(tiff, page, each, contents)
        found[at : at + count], said = values(samples, page, tiff, array)
        notices.update(dict.fromkeys(said))
        at += count
    turns = {page.tags.valueof("Orientation", 1) for page in pages}
    if len(turns) > 1:
        raise ValueError("its pages differ in orientation. Save them all one way up.")
    return _upright(found, turns.pop()), list(notices)


def _samples(tiff: Any, page: Any, images: int, contents: bytes) -> Array:
    """With the axes image, row, column and sample. Further images follow the page's own."""
    if images > 1:
        dtype = page.dtype.newbyteorder(tiff.byteorder)
        flat = np.frombuffer(contents, dtype, images * page.size, page.dataoffsets[0])
    else:
        if page.compression == tifffile.COMPRESSION.LZW:
            for at, count in zip(page.dataoffsets, page.databytecounts, strict=True):
                strip = contents[at : at + count]
                check_strip(strip.translate(_REVERSED_BITS) if page.fillorder == 2 else strip)
        flat = page.asarray(maxworkers=1)
    stored = flat.astype(page.dtype, copy=False).reshape(images, *page.shaped)
    return np.moveaxis(stored, 1, -1).reshape(-1, *page.shaped[2:4], page.samplesperpixel)


def _upright(stack: Array, orientation: object) -> Array:
    if orientation in (5, 6, 7, 8):
        stack = stack.swapaxes(1, 2)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(stack[:, ::down, ::across])
