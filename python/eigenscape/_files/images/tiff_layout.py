"""What a TIFF's pages are, as ImageJ, OME or tifffile describe them."""

import json
import math
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

Axes = list[tuple[str, int]]
"""The name and length of each axis along which the pages lie."""

_OME_AXES = {"T": "time points", "Z": "slices", "C": "channels"}


def layout(tiff: Any, pages: list[Any]) -> tuple[Axes, list[Any]]:
    """The axes longer than one, and the pages in their order."""
    axes: Axes = []
    if tiff.is_ome:
        axes, pages = _ome(ElementTree.fromstring(tiff.ome_metadata), pages)
    elif tiff.is_imagej:
        axes = _imagej(tiff.imagej_metadata, pages)
    elif tiff.is_stk:
        axes = [("planes", tiff.series[0].size // pages[0].size)]
    elif saved_array(pages[0]) is not None:
        axes = _arrays(pages)
    return [(name, length) for name, length in axes if length != 1], pages


def _imagej(said: dict[str, Any], pages: list[Any]) -> Axes:
    sizes = {name: int(said.get(name, 1)) for name in ("frames", "slices", "channels")}
    # Bio-Formats counts a page's colours as channels.
    if sizes["channels"] == pages[0].samplesperpixel and (
        sizes["frames"] * sizes["slices"] == len(pages)
    ):
        return [("frames", sizes["frames"]), ("slices", sizes["slices"])]
    count, images = math.prod(sizes.values()), int(said.get("images", 1))
    return list(sizes.items()) if count > 1 and images in (1, count) else [("images", images)]


def _ome(root: ElementTree.Element, pages: list[Any]) -> tuple[Axes, list[Any]]:
    images = root.findall("{*}Image/{*}Pixels")
    planes = [(i, at) for i, image in enumerate(images) for at in image.findall("{*}TiffData")]
    is_shared = len({at.findtext("{*}UUID") for _, at in planes} - {None}) > 1
    if is_shared:
        planes = [(i, at) for i, at in planes if at.findtext("{*}UUID") in (None, root.get("UUID"))]
    # One file of a set holds only some of the planes that it describes.
    if not images or (is_shared and len(pages) == 1):
        return [], pages
    places = {
        int(at.get("IFD", 0)): (i, *(int(at.get(f"First{axis}", 0)) for axis in _OME_AXES))
        for i, at in planes
    }
    names = ("images", *_OME_AXES.values())
    sizes = [len(images), *(int(images[0].attrib[f"Size{axis}"]) for axis in _OME_AXES)]
    sizes[-1] = max(1, sizes[-1] // pages[0].samplesperpixel)
    if set(places) == {page.index for page in pages}:
        pages = sorted(pages, key=lambda page: places[page.index])
        if is_shared:
            sizes = [len(set(along)) for along in zip(*places.values(), strict=True)]
    return list(zip(names, sizes, strict=True)), pages


def saved_array(page: Any) -> dict[str, Any] | None:
    """tifffile's note on the array that begins here, unless an editor has since resized it."""
    note = page.shaped_description
    if not note:
        return None
    try:
        said = json.loads(note) if note[0] == "{" else {"shape": json.loads(f"[{note[7:-1]}]")}
    except ValueError:
        return None
    shape, own = _squeezed(said["shape"]), _squeezed(page.shape)
    split = len(shape) - len(own)
    return {**said, "pages": shape[:split]} if split >= 0 and shape[split:] == own else None


def _arrays(pages: list[Any]) -> Axes:
    """Arrays that were written one after another continue one stack."""
    count = 0
    for number, page in enumerate(pages):
        if number >= count:
            lengths = said["pages"] if (said := saved_array(page)) else []
            if len(lengths) > 1:
                return [("", length) for length in lengths]
            count += math.prod(lengths)
    return [("pages", count)]


def _squeezed(shape: Sequence[int]) -> list[int]:
    return [int(length) for length in shape if length != 1]
