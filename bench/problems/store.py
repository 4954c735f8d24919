"""Cases as files, which are kept between runs since their reference values are dear."""

import hashlib
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from ..harness.folders import BUILD
from .case import Case, compact
from .variants import CONVERSIONS, EXTRAS
from .workloads import WORKLOADS

VARIANTS = [*CONVERSIONS, *EXTRAS]
CASES = [*WORKLOADS, *VARIANTS]


def _made(name: str, k: int) -> Case:
    if name in CONVERSIONS:
        original, convert = CONVERSIONS[name]
        return convert(Case.load(case_file(original, k)))
    if name in CASES:
        return (WORKLOADS | EXTRAS)[name]()
    A = es.read(name).matrix
    A = A.astype(np.result_type(A.dtype, float))
    return Case(compact(A) if sp.issparse(A) else np.ascontiguousarray(A), k)


def case_file(name: str, k: int = 10) -> Path:
    """The name is one of CASES, or a matrix's path. Only the latter takes `k`."""
    modules = ["case", "workloads", *(["variants"] if name in VARIANTS else [])]
    sources = [Path(__file__).with_name(f"{module}.py") for module in modules]
    sources += [] if name in CASES else [Path(name)]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
    path = BUILD / "cases" / f"{Path(name).name}-{k}-{digest}.npz"
    if not path.exists():
        case = _made(name, k).with_reference()
        path.parent.mkdir(parents=True, exist_ok=True)
        case.save(path.with_suffix(".draft.npz"))
        path.with_suffix(".draft.npz").replace(path)
    return path
