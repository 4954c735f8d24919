"""`eig --between`, `count` and `--hz`, on a free chain of masses."""

import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from matrices import laplacian

N = 300
HERTZ = 2 * np.sqrt(2e6 / 3) * np.sin(np.pi * np.arange(N) / (2 * N)) / (2 * np.pi)
FILES = "K.mtx --mass M.mtx"


@pytest.fixture
def answer(run):
    scipy.io.mmwrite("K.mtx", laplacian(sp.diags_array([2e6, 2e6], offsets=[-1, 1], shape=(N, N))))
    scipy.io.mmwrite("M.mtx", 3.0 * sp.eye_array(N))

    def of(line):
        status, out, _ = run(f"{line} --json")
        assert status == 0
        return json.loads(out)

    return of


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-k 4", HERTZ[:4]),
        ("--between 0 10", HERTZ[HERTZ < 10]),
        ("--between 100 120", HERTZ[(HERTZ > 100) & (HERTZ < 120)]),
        ("--between 300 inf", []),
        ("--near 50 -k 1", HERTZ[np.argsort(abs(HERTZ - 50))[:1]]),
    ],
)
def test_frequencies_are_taken_and_given(answer, flags, expected):
    found = answer(f"eig {FILES} --hz {flags}")
    assert found["frequencies"] == pytest.approx(expected, abs=1e-4)
    assert (abs(np.subtract(found["frequencies"], expected)) <= found["frequency_errors"]).all()
    assert found["rigid_body"] == [hertz == 0 for hertz in expected]
    if "between" in flags:
        assert answer(f"count {FILES} --hz {flags}")["count"] == len(expected)


def write_rounded_chain(digits, seed):
    springs = np.random.default_rng(seed).uniform(1e6, 3e6, N - 1)
    K = laplacian(sp.diags_array([springs, springs], offsets=[-1, 1]))
    scipy.io.mmwrite("K.mtx", K, precision=digits)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flags", ["-k 1", "-k 3", "--between 0 1", "--between 0 5"])
def test_rigid_modes_of_rounded_entries_are_marked(answer, run, seed, flags):
    write_rounded_chain(8, seed)
    marks = answer(f"eig {FILES} --hz {flags}")["rigid_body"]
    assert marks == [True] + [False] * (len(marks) - 1)
    assert run(f"eig {FILES} --hz {flags}")[1].count("rigid-body mode") == 1


def test_a_low_elastic_mode_is_not_marked(answer):
    write_rounded_chain(17, 0)
    scipy.io.mmwrite("K.mtx", scipy.io.mmread("K.mtx") + 1e-4 * sp.eye_array(N))
    assert not any(answer(f"eig {FILES} --hz -k 3")["rigid_body"])


@pytest.mark.parametrize("band", ["1e5 3e5", "-inf 1e4", "2.6e6 inf"])
def test_a_saved_band_can_be_judged(answer, band):
    found = answer(f"eig {FILES} --between {band} -o band.npz --plot band.png")
    with np.load("band.npz") as saved:
        assert saved["between"].tolist() == [float(end) for end in band.split()]
        assert saved["values"].tolist() == found["values"]
    assert answer(f"certify {FILES} band.npz")["ok"]


def test_an_empty_band_is_saved_and_drawn(answer):
    for output in ("none.npz", "none.csv"):
        assert answer(f"eig {FILES} --hz --between 0.5 0.6 -o {output} --plot none.png")["ok"]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("eig K.mtx --between 1 2 -k 3", 2, "Leave out -k"),
        ("count K.mtx --between 2 1", 2, "lower number first"),
        ("count K.mtx --between -1 1 --hz", 2, "frequencies of 0 or more"),
        ("count K.mtx --between 1 2 --time-limit 0", 3, "time limit"),
        (f"count {FILES} --between 0 2 --hz", 0, "2 modes lie between 0 and 2 Hz."),
    ],
)
def test_what_is_said(answer, run, line, status, words):
    found, out, err = run(line)
    assert found == status
    assert words in out + err
