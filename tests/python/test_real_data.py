"""Public matrices and graphs, against values computed by other software."""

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
def test_values_and_verdict_match_the_reference(data, reference, name, capsys):
    assert main(["eig", str(data / name), "-k", "10", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    entry = reference["results"][name]
    expected = entry.get("eigenvalues", entry.get("adjacency_eigenvalues"))["values"]
    np.testing.assert_allclose(document["values"], expected, rtol=0, atol=1e-9 * expected[0])
    is_tie = expected[9] - eleventh_value(es.read(data / name).matrix) < 1e-12 * expected[0]
    assert document["certificate"]["verdict"] == ("tie" if is_tie else "optimal")


@pytest.mark.parametrize(
    ("k", "verdict"), [(1, "optimal"), (5, "tie"), (10, "tie"), (13, "optimal")]
)
def test_the_butterfly_has_twelve_copies_of_its_second_value(data, k, verdict):
    # The wrapped butterfly of dimension 12 has 4 cos(π/13) once for each of its 12 levels.
    A = es.read(data / "matrices/bfly.mtx.gz").matrix
    result = es.eigenpairs(A, k)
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


def test_smallest_values_of_a_stiffness_matrix_are_right_within_their_bounds(data):
    result = es.eigenpairs(es.read(data / "matrices/bcsstk13.mtx.gz"), 10, "smallest")
    errors = abs(result.values[[0, -1]] - [284.33281, 1551.9859])
    assert (errors <= result.certificate.value_errors[[0, -1]]).all()
    assert result.resolved.all()
