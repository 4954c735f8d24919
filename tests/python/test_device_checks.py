"""That scripts/gpu and its benchmark report every failure, and go on after one."""

import math
import os
import shutil
import subprocess

import pytest
from bench.gpu.race import Race, has_ours, table
from bench.harness.folders import ROOT

TYPED_TESTS = "build/gpu/cmake/tests/eigenscape_gpu_tests"
PROGRAMS = {
    "bin/nvidia-smi": "true",
    "bin/python3": "true",
    "bin/compute-sanitizer": "true",
    TYPED_TESTS: "true",
}


@pytest.fixture
def script(tmp_path):
    """Runs it among mock programs. Returns its status, its last words, and their arguments."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")

    def run(bodies):
        for name, body in (PROGRAMS | bodies).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f'#!/bin/sh\necho "$@"\n{body}\n')
            (tmp_path / name).chmod(0o755)
        mocked = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
        done = subprocess.run(tmp_path / "scripts/gpu", env=mocked, capture_output=True, text=True)
        return done.returncode, done.stderr.splitlines()[-1], done.stdout

    return run


@pytest.mark.parametrize(
    ("bodies", "words"),
    [
        ({}, "All checks passed"),
        ({TYPED_TESTS: "exit 77"}, "Failed: C++ tests."),
        ({"bin/python3": '[ -z "$EIGENSCAPE_NEEDS_GPU" ]'}, "Failed: Python tests."),
        ({"bin/python3": '[ "$1" != -c ]'}, "Failed: Python packages."),
        ({"bin/compute-sanitizer": "exit 127"}, "Failed: memcheck, racecheck."),
    ],
)
def test_the_script_runs_every_check_and_names_those_that_fail(script, bodies, words):
    status, last, arguments = script(bodies)
    assert status == bool(bodies)
    assert last.startswith(words)
    assert all(step in arguments for step in ("pytest", "memcheck", "racecheck", "bench.gpu"))


def test_the_script_fails_at_once_without_a_card(script):
    status, last, arguments = script({"bin/nvidia-smi": "false"})
    assert (status, arguments) == (1, "")
    assert "nothing was checked" in last


def test_a_peer_that_raises_loses_only_its_own_cell(capsys):
    def fail():
        raise MemoryError("too large")

    def right():
        return (1,)

    race = Race("spikes", lambda answer: None if answer == 1 else "wrong set", lambda: None)
    seconds = race.run(
        {
            "unmade": fail,
            "raises": lambda: [{"only": fail}],
            "wrong": lambda: [{"only": lambda: (2,)}],
            "recovers": lambda: [{"first": fail, "second": right}],
            "absent": list,
            "eigenscape": lambda: [{"defaults": right}],
            "certified": lambda: [{"defaults": right}],
        }
    )
    assert [s for s in seconds if seconds[s] == math.inf] == ["unmade", "raises", "wrong"]
    assert "absent" not in seconds
    assert has_ours(seconds)
    assert "spikes, raises: fails (MemoryError: too large)" in capsys.readouterr().out


def test_one_wrong_repeat_fails_us_but_not_a_peer(capsys):
    def unsteady():
        answers = iter([1, 1, 2, 1])
        return [{"defaults": lambda: (next(answers),)}]

    race = Race("spikes", lambda answer: None if answer == 1 else "wrong set", lambda: None)
    seconds = race.run({"peer": unsteady, "certified": unsteady})
    assert seconds["peer"] < seconds["certified"] == math.inf
    assert "certified: fails (wrong set)" in capsys.readouterr().out


def test_the_table_compares_certified_runs_with_the_fastest_correct_peer():
    races = {
        "a": {"eigenscape": 0.001, "certified": 0.002, "p": 0.016, "q": math.inf},
        "b": {"eigenscape": 0.001, "certified": 0.002, "p": 0.003, "q": 0.001},
        "c": {"eigenscape": 0.001, "certified": math.inf, "p": 0.001},
        "d": {"eigenscape": 0.001, "certified": 0.002, "p": math.inf},
    }
    assert table(["certified", "p", "q"], races).splitlines()[2:] == [
        "| a | 2.0 | 16.0 | fails | 8.00 |",
        "| b | 2.0 | 3.0 | 1.0 | 0.50 |",
        "| c | fails | 1.0 | - | - |",
        "| d | 2.0 | fails | - | - |",
        "| geometric mean of 2 |  |  |  | 2.00 |",
    ]
    assert not has_ours(races["c"])
