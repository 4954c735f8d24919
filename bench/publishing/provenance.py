"""What was measured, and whether stored results are of the same."""

import re
import subprocess
from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ..harness.folders import SLEPC
from ..harness.machine import processor
from .results import SECTIONS, Results

LIBRARY = ("CMakeLists.txt", "cmake", "include", "python", "src")
"""A commit that changes none of these has the same times."""


def _git(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)


def _versions() -> dict[str, str]:
    slepc = next(SLEPC.glob("conda-meta/slepc-*.json"), None)
    if slepc is None:
        raise SystemExit("Published results need SLEPc, which bench/run installs with micromamba.")
    header = Path("/usr/include/Spectra/Util/Version.h").read_text()
    return {
        "Spectra": ".".join(re.findall(r"define SPECTRA_\w+_VERSION (\d+)", header)),
        "SLEPc": slepc.name.split("-")[1],
        **{
            n: version(n)
            for n in ("SciPy", "PRIMME", "MKL", "scikit-learn", "scikit-surprise", "Pymanopt")
        },
        **{
            name: version(name)
            for name in ("choix", "evalica", "GTSAM", "SigPy", "TensorLy", "pyttb")
        },
    }


def empty_results(root: Path, cores: int) -> Results:
    head = _git(root, "rev-parse", "--short", "HEAD")
    if head.returncode != 0 or _git(root, "status", "--porcelain", "--", *LIBRARY).stdout:
        raise SystemExit("Published results name a commit. Commit the library's changes first.")
    return Results(processor(), cores, head.stdout.strip(), _versions())


def resumed(root: Path, stored: Results, empty: Results) -> Results:
    """The stored results if machine, peers and library are the same; else the empty ones."""
    is_same_setup = replace(stored, commit=empty.commit, sections={}, earlier={}) == empty
    changes = _git(root, "diff", "--quiet", stored.commit, empty.commit, "--", *LIBRARY)
    return stored if is_same_setup and changes.returncode == 0 else empty


def keeping_others(stored: Results, current: Results, sections: Collection[str]) -> Results:
    """`current`, ready for these sections to be measured, and with the others as stored."""
    kept = [name for name in stored.sections if name not in sections]
    own = {name: found for name, found in current.sections.items() if name not in current.earlier}
    outcomes = {name: stored.sections[name] for name in kept} | own
    return replace(
        current,
        sections={name: outcomes[name] for name in SECTIONS if name in outcomes},
        earlier={name: stored.setting(name) for name in kept if name not in own},
    )
