"""The public Python names and the commands' flags, against their record in public.txt.

Run this file to record additions. It never records a removal or a change.
"""

import argparse
import dataclasses
import inspect
import re
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator

import eigenscape as es
from eigenscape._cli.arguments import parser

RECORD = Path(__file__).with_name("public.txt")
HEADING = "# Public for good. To record additions, run: python tests/python/test_public.py\n"
MODULES = (es, es.landscape, es.plot, es.sklearn)
COMMANDS = parser()._subparsers._group_actions[0].choices


def visible(names):
    return sorted(name for name in names if not name.startswith("_"))


def literals(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for part in get_args(annotation) for value in literals(part)]


def choices(name, values):
    return [f"{name} may be: {' | '.join(values)}"] if values else []


def describe_call(function):
    """What a caller cannot leave out or reorder is one line, so that adding to it is a change."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    bare = [p.replace(annotation=p.empty) for p in parameters]
    optional = [p for p in bare if p.kind is p.KEYWORD_ONLY and p.default is not p.empty]
    yield str(inspect.Signature([p for p in bare if p not in optional]))
    yield from map(str, optional)
    for parameter in parameters:
        yield from choices(parameter.name, literals(parameter.annotation))


def describe_class(kind):
    for base in kind.__bases__:
        package = base.__module__.split(".")[0]
        if package == "sklearn" or base is UserWarning or base.__name__ in es.__all__:
            yield f"(derives from {package}.{base.__name__})"
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    for field in fields:
        if visible([field.name]):
            yield field.name
            yield from choices(field.name, literals(field.type))
    ours = [vars(base) for base in kind.__mro__ if base.__module__.startswith("eigenscape")]
    for name in visible({name for members in ours for name in members} - {f.name for f in fields}):
        member = getattr(kind, name)
        if not inspect.isfunction(member):
            yield name
        elif not hasattr(kind, "get_params"):  # An estimator's methods are scikit-learn's.
            call, *keywords = describe_call(member)
            yield from (name + call, *(f"{name}: {line}" for line in keywords))
    if hasattr(kind, "__array__"):
        yield "(converts to an array)"


def describe_estimator(kind):
    X = np.random.default_rng(0).random((30, 3))
    yield from (name for name in visible(vars(kind().fit(X))) if name.endswith("_"))


def describe_operator(operator):
    assert isinstance(operator, LinearOperator)
    plain = LinearOperator((1, 1), abs, dtype=float)
    yield "(returns a scipy.LinearOperator)"
    for name in visible(set(dir(operator)) - set(dir(plain))):
        member = getattr(operator, name)
        yield name + (next(describe_call(member)) if callable(member) else "")


def describe_command(command):
    needed = [a for a in command._actions if a.required or not a.option_strings]
    words = [a.option_strings[-1] if a.option_strings else a.dest.upper() for a in needed]
    words = [f"[{w}]" if a.nargs == "?" else w for a, w in zip(needed, words, strict=True)]
    yield f"(needs {' '.join(words) or 'nothing'})"
    for action in (action for action in command._actions if action.dest != "help"):
        is_plain = action.type in (int, float, Path)
        kind = action.type.__name__.upper() if is_plain else "TEXT"
        takes = "" if action.nargs == 0 else f" {kind}"
        default = "" if action.default in (None, argparse.SUPPRESS) else f" = {action.default}"
        for flag in action.option_strings:
            yield flag + takes + default * (not flag.startswith("--no-"))
            yield from choices(flag, action.choices)


def surface():
    """Lines about each public subject."""
    operators = {
        es.weighted_gram: es.weighted_gram(np.eye(2)),
        es.coded_diffraction: es.coded_diffraction(np.ones((1, 2))),
        es.through_focus: es.through_focus(4, [0], wavelength=1, pixel=0.5, aperture=1),
    }
    found = {"eigenscape": ["__version__"] * isinstance(es.__version__, str)}
    for module in MODULES:
        for name in module.__all__:
            member = getattr(module, name)
            if inspect.ismodule(member):
                continue
            if inspect.isclass(member):
                lines = list(describe_class(member))
                lines += describe_estimator(member) if module is es.sklearn else []
            elif inspect.isfunction(member):
                lines = list(describe_call(member))
                lines += describe_operator(operators[member]) if member in operators else []
            else:
                lines = [re.search(r"\(.*?\)", member.__doc__)[0]]  # It is the binding's.
            found[f"{module.__name__}.{name}"] = lines
    found["$ eigenscape"] = [a.option_strings[0] for a in parser()._actions if a.dest == "version"]
    for name, command in COMMANDS.items():
        found[f"$ eigenscape {name}"] = list(describe_command(command))
    return found


def as_text(subjects):
    return HEADING + "".join(
        f"\n{subject}\n" + "".join(f"    {line}\n" for line in lines)
        for subject, lines in subjects.items()
    )


def facts(text):
    """Each choice is a fact of its own, so that a further one is an addition."""
    found = set()
    for paragraph in text.split("\n\n")[1:]:
        subject, *lines = map(str.strip, paragraph.splitlines())
        found.add(subject)
        for line in lines:
            head, verb, values = line.partition(" may be: ")
            found |= {f"{subject}: {head}{verb}{value}" for value in values.split(" | ")}
    return found


@pytest.fixture(scope="module")
def present():
    return facts(as_text(surface()))


def test_nothing_public_is_removed_or_changed(present):
    assert sorted(facts(RECORD.read_text()) - present) == []


def test_every_addition_is_recorded(present):
    assert sorted(present - facts(RECORD.read_text())) == [], HEADING


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_module_shows_only_its_public_names(module):
    assert set(visible(vars(module))) - {"sklearn"} == set(module.__all__)


@pytest.mark.parametrize(
    ("command", "function"),
    [
        *(("eig", es.eigenpairs), ("svd", es.svd), ("certify", es.certify), ("convert", es.read)),
        *(("count", es.count), ("rank", es.ranking), ("synchronise", es.synchronise)),
        *(("pca", es.pca), ("communities", es.communities), ("complete", es.matrix_completion)),
        *(("phase", es.phase_retrieval), ("phase", es.through_focus)),
        *(("sense", es.matrix_sensing), ("sense", es.quadratic_sensing)),
        *(("coils", es.coil_maps), ("deconvolve", es.blind_deconvolution)),
        *(("tensor", es.cp), ("tensor", es.tucker)),
        *(("landscape", es.landscape.classify), ("landscape", es.landscape.compare)),
    ],
)
def test_each_keyword_is_a_flag(command, function):
    flags = {"comm" if a.dest == "mpi" else a.dest for a in COMMANDS[command]._actions}
    parameters = inspect.signature(function).parameters.values()
    assert {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - flags <= {"callback"}


def test_the_manual_names_everything_public():
    manual = " ".join(page.read_text() for page in RECORD.parents[2].glob("docs/*.md"))
    # A keyword stands for the flag of its name.
    words = set(re.findall(r"\w+", manual))
    words |= {flag.replace("-", "_") for flag in re.findall(r"--([\w-]+)", manual)}
    names = set()
    for subject, lines in surface().items():
        names.add(re.split("[. ]", subject)[-1])
        # SciPy and scikit-learn document the rest of their faces.
        for line in lines * (not re.search("eigsh|svds|sklearn", subject)):
            names.add(re.match(r"(?:--no-|-*)([\w-]*)", line)[1].replace("-", "_"))
    assert sorted(names - words - {""}) == []


if __name__ == "__main__":
    text = as_text(surface())
    if lost := facts(RECORD.read_text()) - facts(text):
        sys.exit("\n".join(["These are public, and must stay as they are:", *sorted(lost)]))
    RECORD.write_text(text)
