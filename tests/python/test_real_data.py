"""Public matrices and graphs, against values computed by other software."""

import gzip
import json

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh

import eigenscape as es
from eigenscape._cli.main import main

FILES = [
    "matrices/bcspwr10.mtx",
    "matrices/bcsstk13.mtx.gz",
    "matrices/bcsstk25.mtx.gz",
    "matrices/bfly.mtx.gz",
    "matrices/mhd1280b.mtx",
    "graphs/cora_edgelist.txt",
    "graphs/email-Enron.txt.gz",
    "graphs/email-Eu-core.txt",
    "graphs/facebook_edges.csv.gz",
    "graphs/football_edges.txt",
    "graphs/polblogs_edges.txt",
]


@pytest.fixture(scope="module")
def reference(data):
    return json.loads((data / "reference.json").read_text())


def eleventh_value(A):
    """ARPACK may drop copies, which can only hide a tie; here it finds enough of them."""
    start = np.random.default_rng(0).standard_normal(A.shape[0])
    return np.sort(eigsh(A, 16, which="LA", ncv=80, v0=start, return_eigenvectors=False))[-11]


@pytest.mark.parametrize("name", FILES)
def test_values_and_verdict_match_the_reference(data, reference, name, device, capsys):
    assert main(["eig", str(data / name), "-k", "10", "--json", "--device", device]) == 0
    document = json.loads(capsys.readouterr().out)
    entry = reference["results"][name]
    expected = entry.get("eigenvalues", entry.get("adjacency_eigenvalues"))["values"]
    np.testing.assert_allclose(document["values"], expected, rtol=0, atol=1e-9 * expected[0])
    is_tie = expected[9] - eleventh_value(es.read(data / name).matrix) < 1e-12 * expected[0]
    assert document["certificate"]["verdict"] == ("tie" if is_tie else "optimal")


@pytest.mark.parametrize(
    ("k", "verdict"), [(1, "optimal"), (5, "tie"), (10, "tie"), (13, "optimal")]
)
def test_the_butterfly_has_twelve_copies_of_its_second_value(data, k, verdict, device):
    # The wrapped butterfly of dimension 12 has 4 cos(π/13) once for each of its 12 levels.
    A = es.read(data / "matrices/bfly.mtx.gz").matrix
    result = es.eigenpairs(A, k, device=device)
    V, exact = result.vectors, np.r_[4, np.full(k - 1, 4 * np.cos(np.pi / 13))]
    assert np.abs(V.T @ V - np.eye(k)).max() < 1e-12
    assert np.linalg.norm(A @ V - V * exact, 2) < 2e-7
    assert result.certificate.verdict == verdict


def test_every_kind_of_matrix_market_file(data, reference):
    for name, expected in reference["mm_format"].items():
        matrix = es.read(data / "mm_format" / name).matrix
        if "real" in expected:
            entries = np.array(expected["real"]) + 1j * np.array(expected.get("imag", 0))
            np.testing.assert_array_equal(sp.csr_array(matrix).toarray(), entries, err_msg=name)


@pytest.mark.parametrize(
    ("name", "first", "last"), [("13", 284.33281, 1551.9859), ("25", 240.15702, 6703.6322)]
)
def test_smallest_values_of_a_stiffness_matrix_match_superlu(data, name, first, last, device):
    A = es.read(data / f"matrices/bcsstk{name}.mtx.gz").matrix
    result = es.eigenpairs(A, 10, "smallest", device=device)
    expected = eigsh(A, 10, sigma=0)[0]
    np.testing.assert_allclose(expected[[0, -1]], [first, last], rtol=1e-7)
    assert (abs(result.values - expected) <= result.certificate.value_errors).all()
    assert (result.certificate.value_errors < 1e-6 * expected).all()
    assert es.certify(A, result.vectors, "smallest", device=device).verdict == "optimal"


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("matrices/Chem97Zt.mtx.gz", ""),
        ("matrices/illc1850.mtx.gz", ""),
        ("pca/10x_chr21/matrix.mtx.gz", ""),
        ("pca/visium/matrix.mtx.gz", ""),
        ("phase/TM_modes_5.0.npz", "--key TM_corr_modes"),
        ("ratings/ml-latest-small/ratings.csv.gz", "--format triplets"),
    ],
)
def test_singular_values_match_the_reference(data, reference, name, flags, device, capsys):
    flags += f" --device {device}"
    assert main(["svd", str(data / name), "-k", "10", "--json", *flags.split()]) == 0
    entry = reference["results"][name]
    expected = entry.get("singular_values", entry.get("zero_filled_singular_values"))["values"]
    np.testing.assert_allclose(json.loads(capsys.readouterr().out)["values"], expected, rtol=1e-12)


def test_singular_values_of_a_stack_of_images(data, reference, device):
    name = "phase/psf_wl520nm_z300nm_x130nm_na0.85_n1.0.tif.gz"
    entry, contents = reference["results"][name], gzip.decompress((data / name).read_bytes())
    planes = [np.frombuffer(contents, "<u2", 256**2, at) for at in entry["page_byte_offsets"]]
    expected = entry["singular_values"]["values"]
    np.testing.assert_allclose(
        es.svd(np.array(planes), 10, device=device).values, expected, rtol=1e-12
    )


def test_singular_values_of_a_centred_table(data, reference):
    name = "pca/penguins.csv"
    table = np.genfromtxt(data / name, delimiter=",", skip_header=1, usecols=range(2, 6))
    table = table[np.isfinite(table).all(axis=1)]
    expected = reference["results"][name]["centred_singular_values"]["values"]
    np.testing.assert_allclose(es.svd(table - table.mean(axis=0), 4).values, expected, rtol=1e-12)


@pytest.mark.parametrize("name", ["Chem97Zt", "illc1850"])
def test_smallest_singular_values_match_lapack(data, name, device):
    A = es.read(data / f"matrices/{name}.mtx.gz").matrix
    gram = (A.T @ A if name == "illc1850" else A @ A.T).toarray()
    expected = np.linalg.eigvalsh(gram)[:5]
    np.testing.assert_allclose(
        es.svd(A, 5, "smallest", device=device).values ** 2, expected, atol=1e-12
    )
