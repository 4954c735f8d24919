"""Rules about the repository itself."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    *("backend", "io", "operators", "geometry", "solvers"),
    *("certificate", "decompose", "landscape", "refine", "models"),
]


def includes(path):
    return re.findall(r'#include ["<](.+)[">]', path.read_text())


def test_a_folder_uses_only_those_above_it():
    for path in (ROOT / "src").rglob("*.?pp"):
        layer = path.relative_to(ROOT / "src").parts[0]
        used = {name.split("/")[0] for name in includes(path)} & set(LAYERS)
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), path


@pytest.mark.parametrize("layer", ["geometry", "solvers", "certificate", "decompose"])
def test_algorithms_name_no_hardware(layer):
    for path in (ROOT / "src" / layer).iterdir():
        assert not re.search(r"backend/cpu|\bomp\b|Eigen/|MPI_|#if|getenv", path.read_text()), path


def test_public_headers_include_no_dependency():
    for path in (ROOT / "include" / "eigenscape").iterdir():
        foreign = [name for name in includes(path) if "/" in name or "." in name]
        allowed = ("eigenscape/", {"eigen.hpp": "Eigen/", "mpi.hpp": "mpi.h"}.get(path.name, "/"))
        assert all(name.startswith(allowed) for name in foreign), path


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/scipy.md", "docs/landscape.md"])
def test_python_examples_in_the_docs_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    exec("\n".join(examples), names)
    assert names["top"].ok


@pytest.mark.parametrize(
    "page",
    ["estimates", "phase-retrieval", "completion", "sensing", "pca", "communities", "sklearn"],
)
def test_the_example_of_each_job_runs(page, run):
    text = (ROOT / "docs" / f"{page}.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["fit"].ok
    for line in re.findall(r"^eigenscape ([^#\n]*\w)$", text, re.MULTILINE):
        assert run(line)[0] == 0, line


def test_the_landscape_page_names_real_tests():
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "landscape.md").read_text())
    source = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    assert named
    assert [name for name in named if f"def {name}(" not in source] == []
