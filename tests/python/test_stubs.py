"""The binding's type stubs in python/eigenscape/_core/, against the binding itself.

Run this file to write them anew. Each submodule has its own, so a new model changes no other.
"""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from nanobind.stubgen import StubGen

from eigenscape import _core

FOLDER = Path(__file__).parents[2] / "python" / "eigenscape" / "_core"
HEADING = "# To write this from the binding, run: python tests/python/test_stubs.py\n\n"
MODULES = {"__init__": _core, **dict(inspect.getmembers(_core, inspect.ismodule))}
# nanobind gives an array of any element type no type argument, which mypy refuses.
ARRAY = r"Annotated\[NDArray, dict\(.*?\)\]|eigenscape\._types\.Array"
# Among these is a list of the submodules, which each new one would change.
OWN_IMPORT = r"^(import eigenscape\..*|from eigenscape\._core import \([^)]*\))\n"


def stub_of(module):
    generator = StubGen(module, include_docstrings=False)
    generator.put(module)
    text = re.sub(ARRAY, "Array", generator.get())
    text = re.sub(OWN_IMPORT, "", text, flags=re.MULTILINE)
    imports = "from eigenscape import _core\nfrom eigenscape._types import Array\n"
    return HEADING + imports + text.replace("eigenscape._core.", "_core.")


def definitions(text):
    kinds = ast.ClassDef | ast.FunctionDef
    return [ast.unparse(node) for node in ast.parse(text).body if isinstance(node, kinds)]


@pytest.mark.parametrize("name", MODULES)
def test_a_stub_declares_what_is_bound(name):
    written = (FOLDER / f"{name}.pyi").read_text()
    assert definitions(written) == definitions(stub_of(MODULES[name])), HEADING


def test_no_stub_outlives_its_module():
    assert {path.stem for path in FOLDER.glob("*.pyi")} == set(MODULES)


if __name__ == "__main__":
    for name, module in MODULES.items():
        (FOLDER / f"{name}.pyi").write_text(stub_of(module))
    for step in (["check", "--fix-only", "--unsafe-fixes"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *step, "--quiet", FOLDER], check=True)
