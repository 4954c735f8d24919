"""Small valid files of cells and of pictures, for the mutator."""

import io
from collections.abc import Callable
from typing import Any

import h5py
import imagecodecs
import numpy as np
import scipy.sparse as sp
import tifffile
from PIL import Image

_COUNTS = np.array([[1, 0, 4], [0, 2, 0], [3, 1, 1], [0, 5, 2]])
_CELLS, _GENES = np.array([b"AA", b"AC", b"AG", b"AT"]), np.array([b"Actb", b"Gad1", b"CD3"])
_TYPES = np.array([b"Gene Expression", b"Antibody Capture"])
_STACK = np.arange(5 * 6 * 7).reshape(5, 6, 7).astype(np.uint8)
_COLOURS = np.dstack(_STACK[:3])


def _fixed(text: Any) -> Any:
    """HDF5 itself may hang or crash on damaged text of variable length."""
    return np.array(text, "S")


def _sparse(file: Any, name: str) -> Any:
    stored, group = sp.csr_array(_COUNTS), file.create_group(name)
    group.update({"data": stored.data, "indices": stored.indices, "indptr": stored.indptr})
    return group


def _cell_ranger_2(file: Any) -> None:
    _sparse(file, "mm10").update({"shape": [3, 4], "barcodes": _CELLS, "gene_names": _GENES})


def _cell_ranger_3(file: Any) -> None:
    group = _sparse(file, "matrix")
    group.update({"shape": [3, 4], "barcodes": _CELLS, "features/name": _GENES})
    group.create_dataset("features/feature_type", data=_TYPES[[0, 0, 1]], compression="gzip")


def _anndata_with_records(file: Any) -> None:
    _sparse(file, "X").attrs.update({"h5sparse_format": _fixed("csr"), "h5sparse_shape": [4, 3]})
    file["obs"] = np.rec.fromarrays([_CELLS, [1, 0, -1, 1]], names="index,kind")
    file["var"] = np.rec.fromarrays([_GENES], names="index")
    file["uns/kind_categories"] = _GENES[:2]


def _anndata_with_groups(file: Any) -> None:
    _sparse(file, "X").attrs.update({"encoding-type": _fixed("csr_matrix"), "shape": [4, 3]})
    file.update({"layers/dense": _COUNTS, "obs/id": _CELLS, "var/id": _GENES})
    file.update({"obs/kind": [1, 0, -1, 1], "obs/__categories/kind": _GENES[:2]})
    file.update({"var/feature_types/codes": [0, 0, 1], "var/feature_types/categories": _TYPES})
    file["obs"].attrs.update({"_index": _fixed("id"), "column-order": _fixed(["kind"])})
    file["var"].attrs.update({"_index": _fixed("id"), "column-order": _fixed(["feature_types"])})


def _hdf5(fill: Callable[[Any], None]) -> bytes:
    with h5py.File(stream := io.BytesIO(), "w") as file:
        fill(file)
    return stream.getvalue()


def _tiff(array: Any, **options: Any) -> bytes:
    tifffile.imwrite(stream := io.BytesIO(), array, **options)
    return stream.getvalue()


def _picture(format: str, mode: str) -> bytes:
    Image.fromarray(_COLOURS).convert(mode).save(stream := io.BytesIO(), format)
    return stream.getvalue()


SEEDS: list[tuple[str, bytes]] = [
    (".h5", _hdf5(_cell_ranger_2)),
    (".h5", _hdf5(_cell_ranger_3)),
    (".h5ad", _hdf5(_anndata_with_records)),
    (".h5ad", _hdf5(_anndata_with_groups)),
    (".tif", _tiff(_STACK.astype(float), bigtiff=True)),
    (".tif", _tiff(_STACK.astype(">u2"), compression="lzw", predictor=True, metadata=None)),
    (".tif", _tiff(_STACK, imagej=True, truncate=True)),
    (".tif", _tiff(_STACK, ome=True, metadata={"axes": "ZYX"})),
    (".tif", _tiff(_STACK[:3], photometric="rgb", planarconfig="separate")),
    (".tif", _tiff(_COLOURS, photometric="rgb", tile=(16, 16), compression="zlib")),
    (".tif", _tiff(_COLOURS, photometric="rgb", compression="jpeg")),
    (".tif", _picture("TIFF", "P")),
    (".tif", _picture("TIFF", "CMYK")),
    (".png", bytes(imagecodecs.png_encode(_COLOURS.astype(np.uint16)))),
    (".png", _picture("PNG", "P")),
    (".bmp", _picture("BMP", "P")),
    (".jpg", _picture("JPEG", "RGB")),
    (".pgm", b"P5\n# a camera\n7 6\n4095\n" + _STACK[0].astype(">u2").tobytes()),
    (".pgm", b"P2\n3 2\n15\n0 1 2\n13 14 15\n"),
]
