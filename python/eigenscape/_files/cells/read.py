"""Single-cell data, with the cells as rows: picks the reader."""

from contextlib import ExitStack
from pathlib import Path

from ..binary import decoding
from ..matrix_file import MatrixFile, listed
from ..reading import Reading
from . import h5ad, tenx

_KINDS = {".h5ad": "an .h5ad file", ".h5": "an HDF5 file", ".hdf5": "an HDF5 file"}


def read_cells(path: Path, suffix: str, reading: Reading) -> MatrixFile | None:
    """None unless it is a folder, or has the suffix of AnnData or HDF5."""
    if path.is_dir():
        if any((path / mark).exists() for mark in (".zgroup", ".zarray", "zarr.json")):
            raise ValueError("it is a Zarr store, which is not read. Save it as .h5ad or .npy.")
        return tenx.read_folder(path, reading)
    if suffix not in _KINDS:
        return None
    if path.suffix.lower() == ".gz":
        raise ValueError(f"gzipped {suffix} files are not read. Unpack it first.")
    import h5py

    with ExitStack() as stack:
        with decoding(_KINDS[suffix]):
            file = stack.enter_context(h5py.File(stack.enter_context(path.open("rb"))))
            names, groups = list(file), tenx.matrix_groups(file)
        is_anndata = {"obs", "var"} <= set(names) or (suffix == ".h5ad" and "X" in names)
        if is_anndata and "mod" not in names:
            return h5ad.read_anndata(file, reading)
        if groups:
            return tenx.read_h5(groups, reading)
    raise ValueError(
        f"it is an HDF5 file that holds {listed(names) or 'nothing'}. Only AnnData and Cell "
        "Ranger's count matrices are read from HDF5. Save the matrix as .h5ad, .npy or .npz."
    )
