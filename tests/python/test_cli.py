import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import grid

A, VALUES = grid(30, 2)
HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def saved_grid(tmp_path):
    sp.save_npz(tmp_path / "grid.npz", A)


def test_json_has_values_residuals_and_verdict(run):
    status, out, err = run("eig grid.npz -k 2 --json")
    document = json.loads(out)
    np.testing.assert_allclose(document["values"], VALUES[:2])
    assert max(document["residuals"]) < 1e-8 * VALUES[1]
    assert (status, document["certificate"]["verdict"]) == (0, "tie")
    assert err.startswith("Read grid.npz: NumPy archive, 900 x 900")


@pytest.mark.parametrize("saved", ["top.npz", "top.csv"])
def test_a_saved_result_is_certified_and_restarts(run, saved):
    assert run(f"eig grid.npz -k 3 -o {saved} --plot top.png")[0] == 0
    assert Path("top.png").read_bytes().startswith(b"\x89PNG")
    status, out, _ = run(f"certify grid.npz {saved} --plot judged.svg")
    assert (status, "Certificate: optimal" in out) == (0, True)
    document = json.loads(run(f"eig grid.npz -k 3 --start {saved} --json")[1])
    assert document["report"]["products"] - document["certificate"]["products"] < 20


def test_format_version_1_opens(run):
    shutil.copy(HERE / "saved" / "ring-version-1.npz", "old.npz")
    shutil.copy(HERE.parent.parent / "examples" / "ring.mtx", "ring.mtx")
    document = json.loads(run("certify ring.mtx old.npz --json")[1])
    np.testing.assert_allclose(document["values"], [2, 2**0.5, 2**0.5])


def test_a_later_format_is_refused(run):
    np.savez("later.npz", format_version=99, vectors=np.ones((900, 1)))
    status, _, err = run("certify grid.npz later.npz")
    assert (status, "Upgrade eigenscape" in err) == (2, True)


def test_a_saddle_and_a_spent_budget_exit_3(run):
    np.save("saddle.npy", np.linalg.eigh(A.toarray())[1][:, [-1, -2, -4]])
    status, out, _ = run("certify grid.npz saddle.npy -o verdict.npz")
    assert (status, "Certificate: saddle" in out) == (3, True)
    with np.load("verdict.npz") as saved:
        assert saved["escape"].shape == (900, 1)
    status, out, _ = run("eig grid.npz --max-products 20 --json")
    assert (status, json.loads(out)["certificate"]["verdict"]) == (3, "unconverged")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("eig missing.mtx", "missing.mtx: No such file"),
        ("eig .", "A 10x folder has"),
        ("eig grid.npz -k 901 -o kept.npz", "choose k from 1 to 900"),
        ("eig grid.npz -o nowhere/a.npz", "folder is missing"),
        ("eig grid.npz -o grid.npz", "it is an input"),
        ("eig grid.npz --plot a.bmp", ".png"),
    ],
)
def test_bad_input_exits_2_and_changes_no_file(run, line, words):
    Path("kept.npz").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = run(line)
    assert (status, words in err) == (2, True)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_labels_stay_text_in_csv_and_follow_their_nodes(run):
    Path("one.csv").write_text("source,target\n=1+1,b\nb,c\nc,=1+1\nc,d\n")
    run("eig one.csv -k 1 -o v.csv")
    header, *rows = csv.reader(Path("v.csv").read_text().splitlines())
    assert [row[0] for row in rows] == ["'=1+1", "b", "c", "d"]
    Path("v.csv").write_text("".join(",".join(row) + "\n" for row in [header, *rows[::-1]]))
    assert run("certify one.csv v.csv")[0] == 0


def test_the_demo_matches_its_closed_form(run):
    status, out, _ = run("demo --json")
    assert status == 0
    np.testing.assert_allclose(json.loads(out)["values"], grid(40, 3)[1][:17], rtol=1e-12)
    assert json.loads(out)["picture"]["error"] < 1e-6
    assert Path("eigenscape-demo.png").stat().st_size > 0


def test_certify_judges_the_end_that_was_saved(run):
    assert run("eig grid.npz -k 3 --which smallest -o low.npz")[0] == 0
    assert run("certify grid.npz low.npz")[0] == 0
    assert run("certify grid.npz low.npz --which largest")[0] == 3


def test_vectors_are_matched_by_labels_with_decomposed_accents(run):
    hub = "Zoe\u0308"
    Path("star.csv").write_text("from,to\n" + "".join(f"{hub},{x}\n" for x in "abcd"), "utf-8")
    Path("top.csv").write_text(f",v\na,1\nb,1\nc,1\nd,1\n{hub},2\n", "utf-8")
    assert run("certify star.csv top.csv")[0] == 0
