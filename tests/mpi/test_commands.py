"""The commands with --mpi, against the same commands without it."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from shares import mesh, table

REAL = [
    *(f"eig matrices/{name}" for name in ("bcspwr10.mtx", "mhd1280b.mtx", "bfly.mtx.gz")),
    *(f"eig matrices/bcsstk{number}.mtx.gz" for number in (13, 25)),
    *(f"eig graphs/{name}" for name in ("cora_edgelist.txt", "email-Enron.txt.gz")),
    *(f"eig graphs/{name}" for name in ("email-Eu-core.txt", "facebook_edges.csv.gz")),
    *(f"eig graphs/{name}_edges.txt" for name in ("football", "polblogs")),
    *(f"svd matrices/{name}.mtx.gz" for name in ("Chem97Zt", "illc1850")),
    *(f"pca pca/{name}" for name in ("10x_chr21", "visium")),
]


def both(run, line):
    """What the line saves on one process and on the ranks."""
    assert run(f"{line} -o serial.npz")[0] == 0
    assert run(f"{line} -o spread.npz --mpi")[0] == 0
    with np.load("serial.npz") as serial, np.load("spread.npz") as spread:
        return dict(serial), dict(spread)


@pytest.mark.parametrize("job", REAL)
def test_real_matrices_give_the_serial_values_and_verdicts(run, data, job):
    command, name = job.split()
    assert run(f"convert {data / name} -o A.npz")[0] == 0
    serial, spread = both(run, f"{command} A.npz -k 10")
    assert spread["verdict"] == serial["verdict"]
    np.testing.assert_allclose(spread["values"], serial["values"], rtol=1e-8)


@pytest.mark.parametrize(
    "line", ["eig A.npz", "eig A.npy", "svd X.npz", "svd X.npy", "pca X.npz", "pca X.npy --scale"]
)
def test_one_file_comes_out_as_from_one_process(run, once, comm, line):
    def save():
        A = sp.csr_array(mesh(14) + sp.diags_array(np.arange(196) / 20))
        for name, matrix in (("A", A), ("X", sp.csr_array(table(300, 40)))):
            sp.save_npz(name, matrix, compressed=False)
            np.save(name, np.asfortranarray(matrix.toarray()))

    once(save)
    serial, spread = both(run, f"{line} -k 3")
    assert serial.keys() == spread.keys()
    for name in serial.keys() & {"vectors", "left", "right", "scores", "components", "values"}:
        np.testing.assert_allclose(spread[name], serial[name], atol=1e-5, err_msg=name)
    assert "read all of it" not in run(f"{line} -k 1 --mpi")[1]
    assert len(list(Path().iterdir())) == 6


def test_labels_of_a_text_file_stay_with_their_rows(run, once, several):
    edges = "".join(f"n{i},n{(i * i + 1) % 150},{1 + i / 9}\n" for i in range(150))
    once(lambda: Path("edges.csv").write_text(edges))
    status, out, _ = run("eig edges.csv -k 2 -o text.csv --plot a.png --mpi")
    assert (status, "every rank has read all of it" in out) == (0, True)
    run("convert edges.csv -o edges.npz")
    run("eig edges.npz -k 2 -o mapped.csv --mpi")
    assert Path("mapped.csv").read_text() == Path("text.csv").read_text()
    once(
        lambda: Path("turned.csv").write_text(
            "\n".join(Path("text.csv").read_text().split("\n")[:0:-1])
        )
    )
    assert "Certificate: optimal" in run("certify edges.npz turned.csv --mpi")[1]


@pytest.mark.parametrize("command", ["eig", "svd", "pca"])
def test_a_stopped_run_goes_on_from_its_saved_vectors(run, once, command):
    once(
        lambda: sp.save_npz(
            "A", sp.csr_array(mesh(25) + sp.diags_array(np.arange(625) / 99)), False
        )
    )

    def report(flags, expected):
        status, out, _ = run(f"{command} A.npz -k 2 --no-certify --json --mpi {flags}")
        assert status == expected
        return json.loads(out)["report"]

    assert report("--time-limit 0 -o early.npz", 3)["status"] == "time_limit"
    assert report("--start early.npz -o done.npz", 0)["status"] == "converged"
    assert report("--start done.npz", 0)["passes"] < report("", 0)["passes"]


def test_an_interrupted_rank_ends_the_others_quietly(run, once, several, monkeypatch):
    once(lambda: np.save("A", np.eye(9)))
    if several.rank == 0:
        monkeypatch.setattr(np, "savez", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    status, _, errors = run("eig A.npy -o out.npz --mpi")
    assert (status, errors) == (1 if several.rank else 130, "eigenscape: interrupted\n")
    assert [path.name for path in Path().iterdir()] == ["A.npy"]


def test_a_fault_on_one_rank_is_told_once_and_nothing_is_written(run, once, several):
    A = mesh(12).toarray()
    once(lambda: np.save("A", A))
    A[-1, -1] = np.inf
    once(lambda: np.save("bad", A))
    once(lambda: np.save("small", np.eye(3)))
    is_last = several.rank == several.size - 1
    for line, words in [
        ("bad.npy", "A[143, 143]"),
        ("gone.npy" if is_last else "A.npy", "gone.npy: No such file"),
        ("small.npy" if is_last else "A.npy", "differ in the file's matrix"),
        ("A.npy -k 2" if is_last else "A.npy", "differ in k"),
        ("A.npy --start gone.npy", "gone.npy: No such file"),
        ("A.npy --mass small.npy", "a second matrix has 3 rows"),
        ("A.npy --plot no/plot.png", "folder is missing"),
    ]:
        status, _, errors = run(f"eig {line} -o out.npz --mpi")
        assert (status, errors.count("\n"), words in errors) == (2, 1, True), errors
        assert not Path("out.npz").exists()
