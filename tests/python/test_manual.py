"""Runs the Python and shell examples of each page in order. examples/manual builds the C++ ones."""

import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual_inputs import INPUTS

from eigenscape._cli.commands import figures
from eigenscape._cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
BUILDS_OR_BENCHMARKS = re.compile(
    r"(\w+=[\w.]+ )?(\./run|\./test|bench/run|scripts/|pip install|sudo apt-get|cmake|build/"
    r"|export |cc |gfortran |\./)"
)
HEAVY = "docs/recipes.md"  # tests/ecosystem runs it.
HAS_MPI = shutil.which("mpirun") and importlib.util.find_spec("mpi4py")


def blocks(page):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)


def commands(block):
    lines = re.sub(r"\\\n|(^| )#.*", "", block, flags=re.MULTILINE)
    found = filter(None, map(str.strip, re.split(r"\n|&&", lines)))
    return [line for line in found if not BUILDS_OR_BENCHMARKS.match(line)]


def steps(page):
    for language, block in blocks(page):
        if language == "python":
            yield language, block
        elif language == "sh":
            yield from ((language, line) for line in commands(block))


def provide(words):
    for word in set(words) & set(INPUTS):
        if not Path(word).exists():
            INPUTS[word](Path(word))


def on_two_ranks(*arguments):
    """More would only take longer to start: tests/mpi has those."""
    command = ["mpirun", "-n", "2", sys.executable, "-W", "error", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_line(line):
    words = shlex.split(line)
    provide(words)
    match words:
        case ["eigenscape", *arguments]:
            assert main(arguments) == 0, line
        case ["python", "-m", "eigenscape", *_]:
            done = subprocess.run([sys.executable, *words[1:]], capture_output=True, text=True)
            assert "served 1 call," in done.stderr, done.stderr
        case ["mpirun", "-n", _, "eigenscape", *arguments]:
            assert "on 2 ranks" in on_two_ranks("-m", "eigenscape", *arguments), line
        case _:
            pytest.fail(f"this test cannot run: {line}")
    for flag in {"-o", "--plot"} & set(words):
        assert Path(words[words.index(flag) + 1]).exists(), line


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page)) and page != HEAVY])
@pytest.mark.slow
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    """A result that is not `ok` warns, and so fails here."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    # The figures have a test of their own, with all their trials.
    monkeypatch.setattr(figures, "SAMPLE_TRIALS", (2,) * 4)
    monkeypatch.setattr(figures, "GAP_TRIALS", (2,) * 4)
    names, for_ranks, left_out = {}, [], []
    for language, code in steps(page):
        try:
            if re.search(r"\bmpirun\b|\bmpi4py\b|\bcomm\b", code) and not HAS_MPI:
                pytest.skip("MPI is absent")
            if re.search(r"\bcuda\b|\bcupy\b", code):
                request.getfixturevalue("gpu")
                for library in re.findall(r"^import (cupy|torch)", code, re.MULTILINE):
                    pytest.importorskip(library)
        except pytest.skip.Exception as reason:
            left_out.append(reason.msg)
            continue
        if language == "sh":
            run_line(code)
        elif re.search(r"\bcomm\b", code):
            for_ranks.append(code)
        else:
            provide(re.findall(r'"(.+?)"', re.sub("#.*", "", code)))
            exec(compile(code, page, "exec"), names)
    if for_ranks:
        assert "optimal" in on_two_ranks("-m", "mpi4py", "-c", "\n".join(for_ranks))
    if left_out:
        pytest.skip(f"{len(left_out)} of the examples did not run: {left_out[0]}")


@pytest.mark.parametrize("page", PAGES)
def test_no_example_hides_in_another_language(page):
    assert {language for language, _ in blocks(page)} <= {"python", "sh", "cpp", "text"}
