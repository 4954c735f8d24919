"""The layout of bench/, and that the manual's figures are those it has stored."""

import ast
import graphlib
import importlib.util
import subprocess
from dataclasses import replace

import pytest
from bench.comparison.compare import outcome
from bench.harness.folders import ROOT
from bench.harness.outcome import Outcome
from bench.publishing import pages
from bench.publishing.provenance import keeping_others, resumed
from bench.publishing.results import Results
from PIL import Image

FOLDERS = [
    *("harness", "problems", "solvers", "comparison", "scaling", "applications", "publishing"),
    *("gpu", "__main__"),
]
STALE = "Run python -m bench.publishing.pages"


def import_graph():
    """Imports inside functions count too, since they are what hides a cycle."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in (ROOT / "bench").rglob("*.py")
        if path.stem != "__init__"
    }
    graph = {}
    for module, path in paths.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                written = "." * node.level + (node.module or "")
                source = importlib.util.resolve_name(written, module.rpartition(".")[0])
                named |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
        graph[module] = named & set(paths)
    return graph


def test_imports_have_no_cycle_and_follow_the_folders():
    graph = import_graph()
    assert "bench.solvers.slepc" in graph["bench.solvers.catalogue"]
    graphlib.TopologicalSorter(graph).prepare()
    place = {module: FOLDERS.index(module.split(".")[1]) for module in graph}
    assert [(a, b) for a in graph for b in graph[a] if place[b] > place[a]] == []


@pytest.mark.parametrize("page", pages.PAGES)
def test_a_page_gives_the_stored_results(page):
    text, results = (ROOT / page).read_text("utf-8"), Results.load(ROOT)
    assert pages.filled(text, results) == text, STALE
    assert pages.filled(text, replace(results, sections={})) != text


def test_the_chart_gives_the_stored_results():
    with Image.open(ROOT / pages.CHART) as picture:
        assert picture.info["Comment"] == pages.chart_digest(Results.load(ROOT)), STALE


def test_wins_ties_losses_and_failures_are_told_apart():
    large = {
        "win": Outcome(1, 1, "peer", 8),
        "tie": Outcome(1, 1, "peer", 1),
        "loss": Outcome(2, 0.5, "peer", 1),
        "we fail": Outcome(None, None, "peer", 1),
        "they fail": Outcome(1, 1, "", None),
    }
    page = "".join(f"<!-- bench:{b} -->\n<!-- /bench -->" for b in ("summary", "losses", "public"))
    text = pages.filled(page, Results("processor", 2, "commit", {}, {"large": large}))
    assert "| 5 large problems | 1.59: wins 2, loses 2 | 2.52: wins 3, loses 1 |" in text
    assert "2 of 5: loss†, we fail." in text
    assert "Not measured" in text


def test_a_wrong_answer_has_no_time():
    times = {"certified": 3, "eigenscape": 2, "SLEPc": 1, "ARPACK": 5, "PRIMME": 4}
    faults = {"eigenscape": "residual too large", "SLEPc": "wrong set"}
    row = {
        name: {"seconds": time, "median": 2 * time, "fault": faults.get(name)}
        for name, time in times.items()
    }
    assert outcome(row) == Outcome(3, None, "PRIMME", 4, wrong_peers=["SLEPc"], medians=(6, 8))


def test_a_run_resumes_only_on_the_same_machine_and_library(tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    def after_changing(name):
        (tmp_path / name).write_text(name)
        git("add", name)
        git("commit", "--no-gpg-sign", "-m", name)
        return Results("processor", 2, git("rev-parse", "HEAD"), {"peer": "1"})

    git("init", "--quiet")
    stored = replace(after_changing("LICENSE"), sections={"large": {"a": Outcome(1, 1, "peer", 1)}})
    same = after_changing("README.md")
    assert resumed(tmp_path, stored, same) is stored
    for other in (
        replace(same, processor="another"),
        replace(same, versions={"peer": "2"}),
        after_changing("CMakeLists.txt"),
    ):
        assert resumed(tmp_path, stored, other) is other


def test_a_section_that_is_kept_names_its_own_commit():
    both = {name: {"a": Outcome(1, 1, "peer", 1)} for name in ("large", "applications")}
    stored, empty = Results("old chip", 2, "old", {}, both), Results("new chip", 2, "new", {})
    kept = keeping_others(stored, empty, ["applications"])
    assert list(kept.sections) == ["large"]
    assert ("`old`" in kept.setting("large"), "`new`" in kept.setting("applications")) == (
        True,
        True,
    )
    assert keeping_others(kept, kept, ["applications"]) == kept
    assert keeping_others(kept, kept, ["large"]) == empty
