"""Harwell-Boeing, Abaqus and MATLAB files, and Matrix Market's extreme numbers."""

import gzip
import io
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.linalg as la
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from tests.fuzz.seeds_exports import ABAQUS, LOADED, SEEDS, STIFFNESS, boeing_file, mat_file

import eigenscape as es
from eigenscape._files.formats import read_unless_table
from eigenscape._files.reading import Reading

WIDE = np.array([[2.0, 1, 0], [-4, 0, 3]])
BAR = np.array([[4, 0, 0, -1], [0, 1e36, 0, -2], [0, 0, 0, 0], [-1, -2, 0, 5]])
VERSIONS = ["6", "7", "7.3"]


@pytest.fixture
def read(tmp_path):
    def written(contents, name, **options):
        (tmp_path / name).write_bytes(contents)
        return es.read(tmp_path / name, **options)

    return written


def dense(found):
    return found.matrix.toarray() if sp.issparse(found.matrix) else found.matrix


def two_by_two(kind, form, values, pointers=" 1 3 4\n", indices=" 1 2 2\n"):
    sizes = (2, 2, len(indices.split()))
    return boeing_file(kind, sizes, ("(9I2)", "(9I2)", form), pointers, indices, values)


@pytest.mark.parametrize(("suffix", "contents"), SEEDS, ids=range(len(SEEDS)))
def test_the_fuzzers_seeds_are_valid(read, suffix, contents):
    assert dense(read(contents, f"a{suffix}")).any()


@pytest.mark.parametrize(
    "A", [WIDE, WIDE * -1e-200, WIDE.astype("f4"), WIDE.astype(int), np.arange(1.0, 601)[:, None]]
)
def test_scipys_harwell_boeing_files(read, A):
    scipy.io.hb_write(file := io.StringIO(), sp.csc_matrix(A))
    assert_array_equal(dense(read(file.getvalue().encode(), "a.rua")), A)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.rsa", STIFFNESS),
        ("a.rsa", STIFFNESS[:-1]),
        ("a.mtx", STIFFNESS.replace(b"\n", b"  \r\n")),
        ("a.txt", STIFFNESS.decode().encode("utf-16")),
        ("a.gz", gzip.compress(STIFFNESS.lower(), mtime=0)),
        ("a", STIFFNESS.replace(b"4.000D+00", b"4.000D+00     07D 01")),
    ],
    ids=range(6),
)
def test_fortrans_fields(read, name, contents):
    expected = [[2, -1, 0], [-1, 3, -2.5e-101], [0, -2.5e-101, 4]]
    assert_array_equal(dense(read(contents, name)), expected)


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (two_by_two("CHA", "(6F3.0)", " 1. 0. 2. 3. 4. 0.\n"), [[1, 2 - 3j], [2 + 3j, 4]]),
        (two_by_two("CSA", "(6F3.0)", " 1. 0. 2. 3. 4. 0.\n"), [[1, 2 + 3j], [2 + 3j, 4]]),
        (two_by_two("IZA", "(3I2)", " 0-7 0\n"), [[0, 7], [-7, 0]]),
        (two_by_two("PSA", "", ""), [[1, 1], [1, 1]]),
        (two_by_two("PUA", "", ""), [[1, 0], [1, 1]]),
        (two_by_two("RUA", "(1P3F5.1)", " 10.0 25.0 3.E1\n"), [[1, 0], [2.5, 30]]),
        (two_by_two("RUA", "(3(1X,ES8.1))", "1.5 2.25e0 -3.\n"), [[1.5, 0], [2.25, -3]]),
        (two_by_two("ISA", "(4I2)", " 1 2 2 3\n", " 1 3 5\n", " 1 2 1 2\n"), [[1, 2], [2, 3]]),
        (two_by_two("RUA", "(3D8.1)", " 1.0D+00-2.0D+00 0.0    \n"), [[1, 0], [-2, 0]]),
        (LOADED, [[0, 7j], [0, 0], [1.5 - 12j, 0]]),
    ],
    ids=range(10),
)
def test_harwell_boeing_types(read, contents, expected):
    assert_array_equal(dense(read(contents, "a.hb")), expected)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (two_by_two("RSE", "(3F3.0)", " 1. 2. 3.\n"), "elemental"),
        (two_by_two("QUA", "", ""), "another file"),
        (two_by_two("RZA", "(3F3.0)", " 1. 2. 3.\n"), "has a diagonal"),
        (two_by_two("RUA", "(3E9.2)", "1 2 3\n"), "decimal point of '1'"),
        (two_by_two("RUA", "(1P3E9.2)", "1. 2. 3.\n"), "decimal point"),
        (two_by_two("RUA", "(3E9.2)", "1. 2. 1.E999\n"), "not finite"),
        (two_by_two("RUA", "(3E9.2)", "1. 2. x\n"), "line 7.*'X' is no number"),
        (two_by_two("RUA", "(3E9.2)", "1. 2.\n"), "does not hold 3 numbers"),
        (two_by_two("RUA", "(3A4)", "1. 2. 3.\n"), "format of its values"),
        (two_by_two("PUA", "", "", pointers=" 1 5 4\n"), "pointers do not rise"),
        (two_by_two("PUA", "", "", indices=" 1 2 3\n"), "row index"),
        (two_by_two("ISA", "(4I2)", " 1 2 5 3\n", " 1 3 5\n", " 1 2 1 2\n"), "disagree"),
        (boeing_file("PSA", (2, 3, 0), ("(4I2)",), " 1 1 1 1\n", ""), "no matrix of type PSA"),
        (boeing_file("PUA", (10**13, 1, 0), ("(4I2)",), " 1 1\n", ""), "memory"),
        (boeing_file("PUA", (1, 1, 10**12), ("(4I2)",), " 1 1\n", ""), "memory"),
        (STIFFNESS * 2, "one matrix in each file"),
    ],
    ids=range(16),
)
def test_harwell_boeing_refusals(read, contents, cause):
    with pytest.raises(ValueError, match=cause):
        read(contents, "a.hb")


def test_harwell_boeing_cut_anywhere_is_refused(read):
    for length in range(len(STIFFNESS) - 1):
        with pytest.raises(ValueError, match=r"truncated|lacks the header"):
            read(STIFFNESS[:length], "a.rsa")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.mtx", ABAQUS),
        ("a.txt", ABAQUS[:-1]),
        ("a.mtx", ABAQUS.replace(b",", b" ").replace(b"e", b"D").replace(b"\n", b"\r\n")),
        ("a.mtx", ABAQUS.replace(b"12,3, 2,1", b"2,1, 12,3")),
        ("a.mtx", ABAQUS + b"-1,1, 12,3, -1.\n2,1, 12,3, -2.\n"),
        ("a.inp", b"** A note\n*Matrix Input, name=K\n" + ABAQUS),
        ("a.mtx.gz", gzip.compress(b"*MATRIX,TYPE=STIFFNESS\n" + ABAQUS, mtime=0)),
    ],
    ids=range(7),
)
def test_abaqus_matrices(read, name, contents):
    found = read(contents, name)
    assert_array_equal(dense(found), BAR)
    assert found.row_labels == found.column_labels == ("-1.1", "2.1", "2.6", "12.3")
    assert "1 fixed unknown" in found.notices[0]
    assert "1 row of zeros" in found.notices[1]


def test_unsymmetric_abaqus_matrices_stay_as_listed(read):
    keyword = b"*MATRIX INPUT, NAME=K, TYPE=UNSYMMETRIC, SCALE FACTOR=2.\n"
    assert_array_equal(dense(read(keyword + ABAQUS, "a.mtx")), 2 * np.tril(BAR))
    expected = np.tril(BAR)
    expected[0, 3] = 7
    assert_array_equal(dense(read(ABAQUS + b"-1,1, 12,3, 7.\n", "a.mtx")), expected)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (ABAQUS[:-2], "truncated"),
        (ABAQUS[:-30], "truncated"),
        (ABAQUS[:-35], "no diagonal entry for '12.3'"),
        (ABAQUS * 2, "twice"),
        (ABAQUS + b"3,1, 3,1, nan\n", "line 7: 'nan'"),
        (b"*MATRIX INPUT, TYPE=SYMMETRIC\n" + ABAQUS + b"-1,1, 12,3, 7.\n", "disagree"),
        (b"*MATRIX INPUT, INPUT=K.mtx\n", "'INPUT' is not read"),
        ((b"*MATRIX,TYPE=MASS\n" + ABAQUS) * 2, "one matrix"),
        (b"** Loads\n*CLOAD, REAL\n2,3, 5.\n", "loads"),
        (b"*USER ELEMENT, NODES=1, LINEAR\n1,2\n*MATRIX,TYPE=MASS\n1.,\n", "substructure"),
        (b"7, 1,1, 1,1, 2.\n", "lists elements"),
        (b"3 3 2\n1 1 1.5\n3 3 2.5\n", "banner"),
    ],
    ids=range(12),
)
def test_abaqus_refusals(read, contents, cause):
    with pytest.raises(ValueError, match=cause):
        read(contents, "a.mtx")


@pytest.mark.parametrize(
    ("name", "contents", "format"),
    [
        ("a.csv", b"1,1,1,1,2.500000000000000e+00\n2,1,2,1,3.500000000000000e+00\n", None),
        ("a.txt", b"1, 1, 1, 1, 2.500000000000000e+00\n", None),
        ("a.csv", ABAQUS, "dense"),
        ("a.mtx", b"1 1  2.500000000000000e+00\n2 2  3.500000000000000e+00\n", None),
    ],
    ids=range(4),
)
def test_tables_are_not_taken_for_abaqus_matrices(tmp_path, name, contents, format):
    (tmp_path / name).write_bytes(contents)
    assert read_unless_table(tmp_path / name, Reading(format=format)) == contents


def test_modes_of_an_abaqus_bar_with_a_fixed_end(run):
    n = 150
    K, M = (sp.diags([b, a, b], [-1, 0, 1], (n, n)).toarray() for a, b in ((2.0, -1), (4.0, 1)))
    K[0, 0] = 1e36
    for name, A in (("K.mtx", K), ("M.mtx", M)):
        places = np.argwhere(np.triu(A))
        Path(name).write_text(
            "".join(f"{i + 1},1, {j + 1},1, {A[i, j]: .15e}\n" for j, i in places)
        )
    status, output, _ = run("eig K.mtx --mass M.mtx -k 3 --which smallest --json")
    assert status == 0
    assert_allclose(json.loads(output)["values"], la.eigvalsh(K[1:, 1:], M[1:, 1:])[:3], rtol=1e-7)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("store", [np.asarray, sp.csc_array])
@pytest.mark.parametrize("A", [WIDE, WIDE * (1 + 2j), WIDE > 0, 0 * WIDE], ids=range(4))
def test_a_matrix_among_other_variables(read, version, store, A):
    variables = {"Problem": {"A": store(A), "b": WIDE[0], "name": "a bar"}, "n": 3.0}
    for key in (None, "Problem.A"):
        assert_array_equal(dense(read(mat_file(variables, version), "a.mat", key=key)), A)


@pytest.mark.parametrize("version", ["4", *VERSIONS])
@pytest.mark.parametrize("A", [WIDE[:1], WIDE[:, :1]], ids=["row", "column"])
def test_vectors_keep_their_shape(read, version, A):
    assert_array_equal(dense(read(mat_file({"v": A, "n": 3.0}, version), "a.mat")), A, strict=True)


def test_a_file_that_matlab_wrote():
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    if not (path := folder / "testhdf5_7.4_GLNX86.mat").exists():
        pytest.skip("this SciPy comes without its tests")
    assert_allclose(es.read(path).matrix, [np.arange(9) * np.pi / 4])


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_rows_serve_as_mass_start_and_measurements(run, version):
    rng = np.random.default_rng(0)
    K, mass, x = np.diag([1.0, 2, 3, 9]), np.array([2.0, 1, 1, 2]), rng.normal(size=4)
    A = rng.normal(size=(60, 4))
    for name, value in {"K": K, "m": mass, "x": x, "A": A, "y": (A @ x) ** 2}.items():
        Path(f"{name}.mat").write_bytes(mat_file({name: value}, version))
    output = run("eig K.mat --mass m.mat --start x.mat -k 1 --json")[1]
    assert_allclose(json.loads(output)["values"], [4.5])
    assert run("phase A.mat y.mat --start x.mat -o found.npz")[0] == 0
    assert_allclose(abs(np.load("found.npz")["solution"]), abs(x), rtol=1e-5)
    assert run("sense A.mat y.mat --rank 1 --start x.mat")[0] == 0


@pytest.mark.parametrize("version", VERSIONS)
def test_mat_refusals(read, version):
    contents = mat_file({"K": WIDE, "M": WIDE, "title": "a bar"}, version)
    for key, cause in {None: "arrays: K, M", "title": "no matrix in", "C": "no array"}.items():
        with pytest.raises(ValueError, match=cause):
            read(contents, "a.mat", key=key)
    with pytest.raises(ValueError, match="truncated"):
        read(contents[:-20], "a.mat", key="K")


def test_a_scalar_does_not_stand_in_for_a_cell_array(read):
    cells = np.empty((1, 2), object)
    cells[0, 0] = cells[0, 1] = WIDE
    with pytest.raises(ValueError, match="no matrix in 'C'"):
        read(mat_file({"C": cells, "n": 2.0}, "7"), "a.mat")
    assert_array_equal(read(mat_file({"C": cells[:, :1]}, "7"), "a.mat").matrix, WIDE)


@pytest.mark.parametrize(
    ("shape", "kind", "options", "cause"),
    [
        ((10**7, 10**7), "double", {"chunks": True}, "memory"),
        ((6, 2), "table", {}, "no matrix in 'A'"),
        ((2, 2), "double", {"external": "numbers.bin"}, "another file"),
    ],
)
def test_hdf5_arrays_that_are_not_read(tmp_path, shape, kind, options, cause):
    (path := tmp_path / "a.mat").write_bytes(mat_file({"n": 1.0}))
    with h5py.File(path, "a") as file:
        file.create_dataset("A", shape, float, **options).attrs["MATLAB_class"] = np.bytes_(kind)
    with pytest.raises(ValueError, match=cause):
        es.read(path)


def test_complex_numbers_whose_parts_overlap_are_refused(read):
    contents = bytearray(mat_file({"A": WIDE * 1j}))
    # With another bias than 1023 for its exponent, h5py widens the real part.
    contents[contents.index(b"\xff\x03\0\0", contents.index(b"real"))] -= 1
    with pytest.raises(ValueError, match="no type that MATLAB has"):
        read(contents, "a.mat")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"# Created by Octave 8.4.0\n# name: A\n# type: matrix\n 1 2\n", "Octave's text"),
        (b"Octave-1-L\0\1\0\0\0A", "Octave's binary"),
        (mat_file({"A": WIDE})[512:], "HDF5 without"),
        (b"   1.0000000e+00   2.0000000e+00\n", "save -ascii"),
    ],
    ids=range(4),
)
def test_other_files_named_mat(read, contents, cause):
    with pytest.raises(ValueError, match=cause):
        read(contents, "a.mat")


def test_matrix_market_underflow_and_overflow(read):
    banner = b"%%MatrixMarket matrix array real general\n3 1\n"
    assert_array_equal(read(banner + b"1e-400\n5e-324\n+1D2", "a.mtx").matrix.T, [[0, 5e-324, 100]])
    with pytest.raises(ValueError, match="too large for double precision"):
        read(banner + b"1\n2\n1e400\n", "a.mtx")


def test_v73_needs_only_its_name_and_its_numbers(read):
    with h5py.File(file := io.BytesIO(), "w", userblock_size=512) as arrays:
        arrays["A"] = WIDE.T
    contents = b"MATLAB 7.3 MAT-file".ljust(512) + file.getvalue()[512:]
    assert_array_equal(dense(read(contents, "a.mat")), WIDE)


def test_abaqus_numbers_of_any_length_need_no_last_line_end(read):
    found = read(b"1,1,1,1,2.0\n2,1,1,1,-1e-05\n2,1,2,1,2.5", "a.mtx")
    assert_array_equal(dense(found), [[2, -1e-5], [-1e-5, 2.5]])
