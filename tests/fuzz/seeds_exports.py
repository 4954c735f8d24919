"""Small valid files as MATLAB and finite-element programs write them."""

import io

import h5py
import numpy as np
import scipy.io
import scipy.sparse as sp

_CLASSES = {"float64": "double", "float32": "single", "complex128": "double", "bool": "logical"}


def _numbers(values):
    if np.iscomplexobj(values):
        return np.rec.fromarrays([values.real, values.imag], names="real,imag")
    return values.astype("u1") if values.dtype == bool else values


def _store(group, name, value):
    if isinstance(value, dict):
        node, kind = group.create_group(name), "struct"
        for field, part in value.items():
            _store(node, field, part)
    elif isinstance(value, str):
        codes = np.frombuffer(value.encode("utf-16-le"), "<u2")
        node, kind = group.create_dataset(name, data=codes[:, None]), "char"
    elif sp.issparse(value):
        A = sp.csc_array(value)
        node, kind = group.create_group(name), _CLASSES[A.dtype.name]
        node.attrs["MATLAB_sparse"] = np.uint64(A.shape[0])
        node["jc"] = A.indptr.astype("u8")
        if A.nnz:
            node["ir"], node["data"] = A.indices.astype("u8"), _numbers(A.data)
    else:
        A = np.atleast_2d(value)
        node = group.create_dataset(name, data=_numbers(A.T))
        kind = _CLASSES.get(A.dtype.name, A.dtype.name)
    node.attrs["MATLAB_class"] = np.bytes_(kind)


def mat_file(variables, version="7.3"):
    file = io.BytesIO()
    if version != "7.3":
        packing = {"do_compression": version == "7", "format": "4" if version == "4" else "5"}
        scipy.io.savemat(file, variables, **packing)
        return file.getvalue()
    with h5py.File(file, "w", userblock_size=512) as root:
        for name, value in variables.items():
            _store(root, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + file.getvalue()[128:]


def boeing_file(kind, sizes, formats, pointers, indices, values="", sides=""):
    """Each part is its lines, or for the right-hand sides their header and lines."""
    counts = [part.count("\n") for part in (pointers, indices, values, sides.partition("\n")[2])]
    header = (
        "A title".ljust(72) + "KEY",
        "".join(f"{count:14}" for count in (sum(counts), *counts)),
        kind.ljust(14) + "".join(f"{size:14}" for size in (*sizes, 0)),
        "".join(form.ljust(width) for form, width in zip(formats, (16, 16, 20, 20), strict=False)),
    )
    fifth, end, rest = sides.partition("\n")
    return ("\n".join(header) + "\n" + fifth + end + pointers + indices + values + rest).encode()


STIFFNESS = boeing_file(
    "RSA",
    (3, 3, 5),
    ("(4I2)", "(5I1)", "(1P,3D10.3)"),
    " 1 3 5 6\n",
    "12233\n",
    " 2.000D+00-1.000D+00 3.000D 00\n-2.500-101 4.000D+00\n",
)
LOADED = boeing_file(
    "CRA",
    (3, 2, 2),
    ("(I14)", "(I14)", "(4F5.1)", "(6F5.1)"),
    f"{1:14}\n{2:14}\n{3:14}\n",
    f"{3:14}\n{1:14}\n",
    "  1.5-12.0  0.0  7.0\n",
    f"F{1:27}{0:14}\n" + "  9.0" * 6 + "\n",
)
ABAQUS = b"""\
-1,1, -1,1,  4.000000000000000e+00
12,3, -1,1, -1.000000000000000e+00
2,1, 2,1,  1.000000000000000e+36
12,3, 2,1, -2.000000000000000e+00
2,6, 2,6,  0.000000000000000e+00
12,3, 12,3,  5.000000000000000e+00
"""
_A = np.array([[2.0, 1, 0], [1, 0, 3]])

SEEDS: list[tuple[str, bytes]] = [
    (".rsa", STIFFNESS),
    (".txt", LOADED),
    (".rb", boeing_file("pza", (2, 2, 1), ("(26I3)", "(26I3)"), "  1  2  2\n", "  2\n")),
    (".mtx", ABAQUS),
    (".inp", b"** A note\n*MATRIX INPUT, NAME=K, TYPE=UNSYMMETRIC, SCALE FACTOR=2.\n" + ABAQUS),
    (".mat", mat_file({"A": _A * 1j, "n": 3.0, "title": "a bar"})),
    (".mat", mat_file({"Problem": {"A": sp.csc_array(_A), "b": _A[0]}})),
]
