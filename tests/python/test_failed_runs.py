"""A run that fails leaves good outputs alone, and keeps what it has."""

import errno
import json
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import grid

from eigenscape import Completion

SHORT = "--max-products 30"


@pytest.fixture(autouse=True)
def inputs(run, monkeypatch):
    rng = np.random.default_rng(0)
    A = grid(15, 2)[0]
    sp.save_npz("A.npz", A)
    sp.save_npz("graph.npz", abs(sp.csr_array(sp.triu(A, 1) + sp.tril(A, -1))))
    design, x = rng.standard_normal((200, 16)), rng.standard_normal(16)
    np.save("design.npy", design)
    np.save("y.npy", (design @ x) ** 2)
    table = np.outer(1 + rng.random(14), 1 + rng.random(12))
    np.save("holes.npy", np.where(rng.random(table.shape) < 0.3, np.nan, table))
    # Rendering would take most of the time.
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda _, file, **__: file.write(rng.bytes(8))
    )


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "line",
    [
        "eig A.npz -k 1 -o out.npz --plot out.png",
        "eig A.npz -k 1 -o out.csv",
        "svd A.npz -k 1 -o out.csv",
        "pca A.npz -k 1 -o out.npz --components out.csv --plot out.svg",
        "communities graph.npz -k 3 -o out.csv --plot out.pdf",
        "landscape A.npz -o out.npz --plot out.png",
        "phase design.npy y.npy --shape 4,4 -o out.tif --plot out.png",
        "phase design.npy y.npy -o out.npz",
        "sense design.npy y.npy --rank 1 -o out.npy --plot out.png",
        "complete holes.npy --rank 1 -o out.npz --plot out.png",
        "complete holes.npy --rank 1 --top 1 -o out.csv",
    ],
)
def test_only_a_good_run_replaces_a_good_output(run, line):
    names = [Path(word) for word in line.split() if word.startswith("out.")]
    failing = f"{line} --time-limit 0"
    given = set(files())
    for _ in range(2):
        status, _, errors = run(failing)
        assert (status, errors) == (3, "")
    assert all(name.exists() for name in names)

    assert run(line)[0] == 0
    good = files()
    assert set(good) - given == set(map(str, names))

    status, _, errors = run(failing)
    beside = {f"out.not-ok{name.suffix}" for name in names}
    assert status == 3
    assert good.items() <= files().items()
    assert set(files()) - set(good) == beside
    assert all(name in errors for name in beside)


@pytest.mark.parametrize("name", ["top.npz", "top.csv"])
def test_short_runs_go_on_from_each_other_under_one_name(run, name):
    Path(name).touch()
    line = f"eig A.npz -k 1 {SHORT} -o {name} --json"
    starts = ("", f"--start {name}", f"--start {name}")
    first, second, third = (json.loads(run(f"{line} {start}")[1])["residuals"] for start in starts)
    assert third[0] < second[0] / 2 < first[0] / 4
    assert not Path(f"top.not-ok{Path(name).suffix}").exists()


def test_the_result_set_aside_is_a_start_and_as_private(run):
    assert run("eig A.npz -k 1 --tol 1e-2 -o top.npz")[0] == 0
    Path("top.npz").chmod(0o600)
    assert run(f"eig A.npz -k 1 {SHORT} -o top.npz")[0] == 3
    first = np.load("top.not-ok.npz")["values"][0]
    assert run(f"eig A.npz -k 1 {SHORT} -o top.npz --start top.not-ok.npz")[0] == 3
    assert first < np.load("top.not-ok.npz")["values"][0] < grid(15, 2)[1][0]
    assert Path("top.not-ok.npz").stat().st_mode & 0o777 == 0o600


def test_a_note_does_not_apply_to_another_file_of_that_name(run):
    assert run(f"eig A.npz {SHORT} -o top.csv")[0] == 3
    assert "was not ok" in Path("top.csv.not-ok").read_text()
    Path("top.csv").write_text("the user's own")
    assert run(f"eig A.npz {SHORT} -o top.csv")[0] == 3
    assert Path("top.csv").read_text() == "the user's own"


def test_neither_an_input_nor_a_strange_file_gives_way(run):
    Path("A.npz").rename("top.not-ok.npz")
    Path("top.npz").write_text("no archive")
    before = files()
    assert run(f"eig top.not-ok.npz {SHORT} -o top.npz")[0] == 3
    assert before.items() <= files().items()
    assert np.load("top.not-ok.not-ok.npz")["status"] == "product_limit"


def test_a_verdict_against_the_vectors_replaces_one_for_them_but_no_verdict_does_not(run):
    assert run("eig A.npz -k 1 -o top.npz")[0] == 0
    line = "certify A.npz top.npz -o verdict.npz"
    stands = {"": "optimal", "--time-limit 0": "optimal", "--which smallest": "saddle"}
    for flags, verdict in stands.items():
        run(f"{line} {flags}")
        assert np.load("verdict.npz")["verdict"] == verdict
    assert np.load("verdict.not-ok.npz")["verdict"] == "undecided"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_changes_no_file(run, monkeypatch, stop, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    assert run("eig A.npz -k 1 -o top.npz")[0] == 0
    before = files()
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(stop))
    assert run("eig A.npz -k 3 -o top.npz")[0] == 130
    assert files() == before


def test_one_failed_write_loses_no_other(run, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("all.npz").write_text("earlier")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    status, out, errors = run("pca A.npz -k 1 -o all.npz --components axes.csv --json")
    assert (status, json.loads(out)["ok"], "No space" in errors) == (2, True, True)
    assert (Path("all.npz").read_text(), Path("axes.csv").exists()) == ("earlier", True)


def test_a_fit_is_saved_though_its_use_fails(run, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(Completion, "top", exhaust)
    assert run("complete holes.npy --rank 1 --top 2 -o fit.npz")[0] == 2
    assert np.load("fit.npz")["status"] == "converged"


def test_a_dense_output_that_cannot_fit_is_refused_before_the_fit(run, monkeypatch):
    n = 10**6
    sp.save_npz("wide.npz", sp.coo_array(([1.0, 2.0], ([0, 0], [0, 1])), (n, n)))
    monkeypatch.delattr("eigenscape._cli.commands.complete._fit")
    status, _, errors = run("complete wide.npz -o all.npy")
    assert (status, "Write an .npz" in errors) == (2, True)
