"""Input past each limit of docs/limits.md is refused by name, in a process with little memory."""

import gc
import gzip
import io
import json
import resource
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

import eigenscape as es
from eigenscape._files.ratings import read_ratings
from eigenscape._files.reading import Reading

CAP = 400_000_000
CAPPED = "GB of memory, but this process is limited to 0.4 GB"
CASES = {}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")


def refused_with(words):
    return lambda case: CASES.setdefault(case.__name__, (case, words))


def read(name, contents, **options):
    Path(name).write_bytes(contents)
    es.read(name, **options)


def matrix_market(form, sizes):
    read("A.mtx", f"%%MatrixMarket matrix {form} real general\n{sizes}\n1 1 1\n".encode())


def npy_header(shape):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def npz(contents, packing=zipfile.ZIP_DEFLATED, sizes=(None,)):
    with zipfile.ZipFile("A.npz", "w", packing) as archive:
        for number, size in enumerate(sizes):
            archive.writestr(f"{number}.npy", contents)
            archive.filelist[-1].file_size = size or len(contents)
    es.read("A.npz")


def h5ad(rows, names):
    with h5py.File("A.h5ad", "w") as file:
        file.create_dataset("X", (rows, 2), float, chunks=True)
        for side, count in (("obs", names), ("var", 2)):
            file.create_group(side).attrs.update({"_index": "names", "column-order": []})
            file[side].create_dataset("names", (count,), "S4", chunks=True)
    es.read("A.h5ad")


def ring(n):
    return sp.diags_array([1.0, 1.0, 1.0, 1.0], offsets=[1 - n, -1, 1, n - 1], shape=(n, n)).tocsr()


@refused_with("the limit is 2147483646 rows, columns or entries")
def matrix_market_past_its_indices():
    matrix_market("coordinate", f"{2**31} 2 1")


@refused_with("a 100000 x 100000 matrix is too large")
def matrix_market_array():
    matrix_market("array", "100000 100000")


@refused_with("a 1000000000 x 2 matrix with 1 entries needs 256 " + CAPPED)
def matrix_market_rows():
    matrix_market("coordinate", f"{10**9} 2 1")


@refused_with("with 100000000 entries needs 2.8 " + CAPPED)
def matrix_market_entries():
    matrix_market("coordinate", f"9 9 {10**8}")


@refused_with("its text needs 1 " + CAPPED)
def long_text():
    with Path("long.csv").open("wb") as file:
        file.truncate(10**9)
    es.read("long.csv")


@refused_with("unpacking the start of its text needs")
def gzip_bomb():
    read("A.mtx.gz", gzip.compress(bytes(10**6)) * 10_000)


@refused_with("a table of 5,000,000 lines needs")
def many_lines():
    read("A.csv", b"1,2\n" * 5_000_000)


@refused_with("a table of 10,000,000 cells needs")
def many_words():
    read("A.csv", (b"x," * 999 + b"x\n") * 10_000, format="samples", header=False)


@refused_with("vertices need")
def pajek_vertices():
    read("A.net", b"*Vertices 99999999999999\n*Edges\n")


@refused_with("a matrix of size 1000000000 needs")
def triplet_index():
    read("A.csv", b"row,col,value\n1,1000000000,1\n")


@refused_with("cannot read it as a .npy file")
def npy_shape():
    read("A.npy", npy_header((10**6, 10**6)))


@refused_with("its header promises more than memory holds")
def npz_shape():
    npz(npy_header((10**6, 10**6)))


@refused_with("A.npz: unpacking its arrays needs 1 " + CAPPED)
def npz_arrays_together():
    npz(npy_header((5000, 2500)), sizes=[10**8] * 10)


@refused_with("not compressed as NumPy does it")
def npz_that_hides_its_size():
    npz(npy_header((0,)), zipfile.ZIP_BZIP2)


@refused_with("has shape (1000000000000, 0)")
def npz_without_entries():
    npz(npy_header((10**12, 0)))


@refused_with("a 1,000,000,000 x 2 matrix needs")
def npz_sparse_shape():
    sp.save_npz("A.npz", sp.coo_array((10**9, 2)))
    es.read("A.npz")


@refused_with("A.mat: unpacking its arrays needs 3 " + CAPPED)
def mat_bomb():
    scipy.io.savemat("A.mat", {})
    packed = zlib.compress(struct.pack("=II", 14, 10**9))
    read("A.mat", Path("A.mat").read_bytes() + (struct.pack("=II", 15, len(packed)) + packed) * 3)


@refused_with("a 1,000,000,000 x 2 matrix needs")
def mat_sparse_shape():
    scipy.io.savemat("A.mat", {"A": sp.csc_array(([1.0], [0], [0, 1, 1]), (10**9, 2))})
    es.read("A.mat")


@refused_with("A.h5ad: the matrix needs 16 " + CAPPED)
def h5ad_shape():
    h5ad(10**9, 2)


@refused_with("its list of names needs")
def h5ad_names():
    h5ad(2, 10**7)


@refused_with("choose k from 1 to 200")
def k_past_the_size():
    es.eigenpairs(ring(200), 201)


@refused_with("Choose a smaller k.")
def k_past_memory():
    es.eigenpairs(ring(100_000), 1000)


@refused_with("Choose a smaller k.")
def k_of_svd():
    es.svd(ring(100_000), 1000)


@refused_with("the solver's workspace needs")
def operator_size():
    es.eigenpairs(LinearOperator((10**12, 10**12), matvec=lambda x: x, dtype=float), 1)


@refused_with("a side may be from 0 to 281474976710656")
def sparse_side():
    es.svd(sp.csr_array((2, 2**63 - 1)), 1)


@refused_with("a side may be from 0 to 281474976710656")
def operator_side():
    es.eigenpairs(LinearOperator((2**63 - 1,) * 2, matvec=lambda x: x, dtype=float), 1)


@refused_with("the direct method at size 10000 needs 3.2 " + CAPPED)
def direct_method():
    es.eigenpairs(ring(10_000), 1, method="direct")


@refused_with("copying the matrix as float64 needs 80 " + CAPPED)
def copy_of_another_type():
    es.eigenpairs(np.broadcast_to(np.int8(1), (10**5, 10**5)), 1)


@refused_with("copying the matrix needs 80 " + CAPPED)
def copy_of_a_strided_view():
    es.eigenpairs(np.broadcast_to(1.0, (10**5, 10**5)), 1)


@refused_with("a dense copy of")
def dense_copy():
    es.certify(ring(100_000), ring(100_000))


@refused_with("factorising the shifted matrix needs")
def factors():
    n = 20_000
    ends = np.random.default_rng(0).integers(n, size=(2, 8 * n))
    A = sp.csr_array((np.ones(8 * n), tuple(ends)), (n, n))
    es.eigenpairs(A + A.T, 1, near=0.5)


@refused_with("a 2 x 100000000 completion needs")
def completion_sides():
    es.matrix_completion(sp.csr_array(([1.0], ([0], [0])), (2, 10**8)), 1)


@refused_with("a 1,000,000 x 2 completion needs")
def completion_ids():
    sp.save_npz("A.npz", sp.coo_array((10**6, 2)))
    read_ratings(Path("A.npz"), Reading(purpose="ratings"))


@refused_with("the simulation needs")
def simulation():
    es.landscape.simulate("quadratic_sensing", np.eye(5, 2), m=10**15)


def outcome(case):
    gc.collect()
    try:
        case()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "accepted"


def test_input_past_each_limit_is_refused(tmp_path, monkeypatch):
    # Each thread's stack counts towards the cap.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    child = subprocess.run([sys.executable, __file__], cwd=tmp_path, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    said = json.loads(child.stdout)
    wrong = {
        name: said[name]
        for name, (_, words) in CASES.items()
        if not said[name].startswith("ValueError") or words not in said[name]
    }
    assert wrong == {}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    print(json.dumps({name: outcome(case) for name, (case, _) in CASES.items()}))
