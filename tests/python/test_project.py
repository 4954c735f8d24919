"""Rules about the repository itself."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    *("core", "comm", "backend", "factor", "io", "operators", "geometry", "solvers"),
    *("certificate", "transforms", "driver", "batch", "api", "refine", "estimate", "models"),
    "landscape",
]


def includes(path):
    return re.findall(r'#include ["<](.+)[">]', path.read_text())


def test_a_folder_uses_only_those_above_it():
    for path in (ROOT / "src").rglob("*.?pp"):
        layer = path.relative_to(ROOT / "src").parts[0]
        used = {name.split("/")[0] for name in includes(path)} & set(LAYERS)
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), path


@pytest.mark.parametrize("layer", ["geometry", "solvers", "certificate", "driver", "api"])
def test_algorithms_name_no_hardware(layer):
    for path in (ROOT / "src" / layer).iterdir():
        assert not re.search(r"backend/cpu|\bomp\b|Eigen/|MPI_|#if|getenv", path.read_text()), path


def test_public_headers_include_no_dependency():
    for path in (ROOT / "include" / "eigenscape").iterdir():
        foreign = [name for name in includes(path) if "/" in name or "." in name]
        allowed = ("eigenscape/", {"eigen.hpp": "Eigen/", "mpi.hpp": "mpi.h"}.get(path.name, "/"))
        assert all(name.startswith(allowed) for name in foreign), path


def test_the_landscape_page_names_real_tests():
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "landscape.md").read_text())
    source = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*.py"))
    assert named
    assert [name for name in named if f"def {name}(" not in source] == []
