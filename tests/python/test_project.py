"""Which part of the C++ may include which."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = [
    *("core", "comm", "backend", "factor", "io", "operators", "geometry", "solvers"),
    *("certificate", "transforms", "driver", "batch", "api", "band", "refine", "estimate"),
    *("tensors", "models", "landscape", "c"),
]


def includes(folder):
    """Pairs of a file, from the folder, and a header that it includes."""
    found = [
        (path.relative_to(ROOT / folder), Path(name))
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")
        for name in re.findall(r'#include ["<](.+?)[">]', path.read_text("utf-8"))
    ]
    assert found
    return found


def test_every_folder_is_a_layer():
    assert {path.parts[0] for path, _ in includes("src")} <= set(LAYERS)


def test_the_library_names_its_headers_from_the_root():
    """The other rules read a header's place from its name."""
    for folder in ("include", "src"):
        for path, header in includes(folder):
            assert ".." not in header.parts, path


def test_a_folder_uses_only_those_above_it():
    for path, header in includes("src"):
        assert header.parts[0] not in LAYERS[LAYERS.index(path.parts[0]) + 1 :], path


def test_only_three_folders_reach_into_the_cpu_back_end():
    users = {path.parts[0] for path, name in includes("src") if name.is_relative_to("backend/cpu")}
    assert users <= {"backend", "factor", "batch"}


def test_no_model_uses_another():
    for path, header in includes("src/models"):
        if header.parts[0] == "models" and len(path.parts) > 1 and len(header.parts) > 2:
            assert header.parts[1] == path.parts[0], path


def test_the_binding_uses_public_headers_alone():
    binding = (ROOT / "python" / "binding").resolve()
    for path, header in includes("python/binding"):
        assert header.parts[0] not in LAYERS, path
        assert (binding / path.parent / header).resolve().is_relative_to(binding), path


def test_public_headers_include_no_dependency():
    adapted = {"eigen.hpp": "Eigen", "mpi.hpp": "mpi.h"}
    for path, header in includes("include/eigenscape"):
        is_standard = len(header.parts) == 1 and not header.suffix
        assert is_standard or header.parts[0] in ("eigenscape", adapted.get(path.name)), path
