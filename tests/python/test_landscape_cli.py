"""`eigenscape landscape`, `eigenscape figures` and the sphere."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import eigenscape as es

M3 = np.diag([2.0, 1, 0])
Y3 = M3 + 0.1 * (1 - np.eye(3))


@pytest.fixture(autouse=True)
def files(tmp_path):
    np.savetxt(tmp_path / "M.csv", M3, delimiter=",")
    np.savetxt(tmp_path / "Y.csv", Y3, delimiter=",")
    np.save(tmp_path / "M4.npy", np.diag([4.0, 3, 1, 0]))


def is_png(path):
    return Path(path).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("point", ["0\n1\n0\n", "0,1,0\n", "0.0,\n1.0,\n0.0,\n", "x\n0\n-1\n0\n"])
def test_classifies_a_point_typed_as_a_row_or_a_column(run, point):
    Path("x.csv").write_text(point)
    status, out, _ = run("landscape M.csv --point x.csv --json --plot x.png")
    found = json.loads(out)
    assert (status, found["region"], found["indices"]) == (0, "missed", [1])
    assert found["curvature"] == pytest.approx(-1)
    assert found["bounds"]["curvature"]["holds"] is True
    assert is_png("x.png")


def test_a_point_of_the_wrong_length_says_how_it_was_read(run):
    Path("x.csv").write_text("first\n1\n0\n")
    status, _, err = run("landscape M.csv --point x.csv")
    assert (status, "line 1 is the header" in err) == (2, True)


def test_without_a_point_it_classifies_the_minimum(run):
    status, out, _ = run("landscape M4.npy -r 2 --plot sizes.png")
    assert status == 0
    assert "Region: minimum" in out
    assert "epsilon = 0.00694444" in out
    assert is_png("sizes.png")


def test_a_saved_saddle_holds_its_escape_and_starts_a_solver(run):
    np.save("X.npy", np.eye(4)[:, [0, 2]])
    assert run("landscape M4.npy --point X.npy -o saddle.npz")[0] == 0
    with np.load("saddle.npz") as saved:
        assert (saved["format_version"], saved["region"]) == (1, "missed")
        assert_allclose(abs(saved["escape"]), np.outer([0, 1, 0, 0], [0, 1]), atol=1e-12)
        assert all(saved[name].dtype != object for name in saved)
    status, out, _ = run("eig M4.npy -k 2 --start saddle.npz --method trust_region -o top.csv")
    assert (status, "escaped 1 saddle" in out) == (0, True)
    assert "Region: minimum" in run("landscape M4.npy --point top.csv")[1]


def test_compares_and_draws_both_spheres(run):
    status, out, _ = run("landscape M.csv --empirical Y.csv --plot both.png -o both.npz")
    assert status == 0
    assert "not checked" in out
    assert is_png("both.png")
    found = json.loads(run("landscape M.csv --empirical Y.csv --json")[1])
    assert found["noise"] == pytest.approx(0.15)
    assert found["conditions"]["lipschitz"]["holds"] is None
    with np.load("both.npz") as saved:
        assert saved["matches.0.distance"] == found["distance"]
        assert_allclose(abs(saved["vectors"][:, 0]), abs(np.linalg.eigh(Y3)[1][:, -1]))


def test_rows_are_matched_by_name(run):
    Path("M.csv").write_text(",a,b,c\na,2,0,0\nb,0,1,0\nc,0,0,0\n")
    Path("Y.csv").write_text(",c,a,b\nc,0,0,0\na,0,2,0\nb,0,0,1\n")
    assert json.loads(run("landscape M.csv --empirical Y.csv --json")[1])["noise"] == 0
    Path("Y.csv").write_text(",a,b,d\na,2,0,0\nb,0,1,0\nd,0,0,0\n")
    assert "a row named 'c'" in run("landscape M.csv --empirical Y.csv")[2]


@pytest.mark.parametrize("other", ["", "--empirical Y.csv"])
def test_no_gap_is_an_answer(run, other):
    np.save("I.npy", np.eye(3))
    status, out, _ = run(f"landscape I.npy {other} --plot flat.png")
    assert (status, "theorems do not apply" in out) == (0, True)


def test_a_spent_budget_is_status_3(run):
    np.save("big.npy", np.diag(np.arange(500.0)))
    status, out, _ = run("landscape big.npy --max-products 20")
    assert (status, "undecided" in out) == (3, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("landscape M.csv --point Y.csv", "not orthonormal"),
        ("landscape M.csv --empirical M4.npy", "size 3 but Y has size 4"),
        ("landscape M.csv -r 4", "r is 4"),
        ("landscape M.csv --point M.csv -r 0", "r is 0"),
        ("landscape M.csv -o out.csv", "End its name in .npz"),
        ("figures -o M.csv", "is a file"),
    ],
)
def test_bad_input_is_status_2(run, line, words):
    status, _, err = run(line)
    assert (status, words in err) == (2, True)


def test_the_sphere_marks_what_is_there():
    def marks(M, **options):
        axes = es.plot.sphere(M, Figure().add_subplot(), **options)
        return {line.get_label(): line.get_xydata() for line in axes.lines}

    path = es.eigenpairs(Y3, 1, method="gradient").path
    drawn = marks(Y3, points=path.points, population=M3)
    assert_allclose(drawn["path"][-1], drawn["minimum"][0], atol=1e-6)
    assert_allclose(drawn["population's saddle"], marks(M3)["saddle"])
    assert {"circle of maxima", "minimum"} <= marks(np.diag([0, 0, 1])).keys()
    assert "saddle" not in marks(np.diag([0, 0, 1]))
    with pytest.raises(ValueError, match="real 3 x 3"):
        marks(np.eye(4))


@pytest.mark.slow
def test_the_figures_show_the_expected_laws(run):
    assert run("figures -o new/folder")[0] == 0
    assert all(is_png(f"new/folder/figure{number}.png") for number in (1, 2, 3))

    def column(number, model, name):
        rows = csv.DictReader(Path(f"new/folder/figure{number}.csv").read_text().splitlines())
        return np.array([float(row[name]) for row in rows if row["model"] == model])

    assert_allclose(column(1, "quadratic_sensing", "cost")[:3], [-2, -0.5, 0], atol=1e-12)
    for model in ("matrix_sensing", "phase_retrieval", "quadratic_sensing"):
        logs = (np.log(column(2, model, name)) for name in ("setting", "subspace_distance"))
        slope = np.polyfit(*logs, 1)[0]
        assert slope == pytest.approx(-0.5, abs=0.06)
        assert_allclose(column(2, model, "subspace_distance_slope"), slope)
    p = column(2, "matrix_completion", "setting")
    law = 0.2 * np.sqrt((1 - p) / p)
    # The law is of first order in the noise, which is not small at p = 0.1.
    misfit = column(2, "matrix_completion", "subspace_distance") / law - 1
    assert (abs(misfit) < np.where(p > 0.1, 0.1, 0.25)).all()
    assert_allclose(column(2, "matrix_completion", "subspace_distance_slope"), -1, atol=0.06)
    # From a separate NumPy implementation.
    expected = {
        "matrix_sensing": [0.93, 0.69, 0.40, 0.26, 0.20, 0.23, 0.39, 1.04],
        "matrix_completion": [0.94, 0.67, 0.41, 0.26, 0.19, 0.19, 0.36, 1.24],
        "phase_retrieval": [0.25] * 8,
        "quadratic_sensing": [1.20, 1.05, 0.84, 0.67, 0.56, 0.50, 0.68, 1.28],
    }
    for model, means in expected.items():
        assert_allclose(column(3, model, "distance"), means, rtol=0.25)
