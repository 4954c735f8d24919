"""Leading eigenpairs and singular triplets, with a certificate that none is missed."""

from importlib import import_module as _import_module
from importlib.metadata import version as _version
from types import ModuleType as _ModuleType

from . import landscape, plot
from ._analyses.calls import communities, pca
from ._analyses.results import Communities, Pca, Significance
from ._core import instruction_set, thread_count
from ._files.matrix_file import MatrixFile
from ._files.read import read
from ._fits.calls import matrix_completion, matrix_sensing, phase_retrieval, quadratic_sensing
from ._fits.optics import coded_diffraction, through_focus
from ._fits.results import ErrorBar, Fit, FitReport
from ._fits.solutions import Completion, LowRank
from ._operators import weighted_gram
from ._results import (
    Certificate,
    ConvergenceWarning,
    Eigenpairs,
    Path,
    Progress,
    Report,
    RoundingWarning,
    Svd,
)
from ._scipy.eigsh import eigsh
from ._scipy.svds import svds
from ._solve import certify, eigenpairs, svd

__version__ = _version("eigenscape")

__all__ = [
    "Certificate",
    "Communities",
    "Completion",
    "ConvergenceWarning",
    "Eigenpairs",
    "ErrorBar",
    "Fit",
    "FitReport",
    "LowRank",
    "MatrixFile",
    "Path",
    "Pca",
    "Progress",
    "Report",
    "RoundingWarning",
    "Significance",
    "Svd",
    "certify",
    "coded_diffraction",
    "communities",
    "eigenpairs",
    "eigsh",
    "instruction_set",
    "landscape",
    "matrix_completion",
    "matrix_sensing",
    "pca",
    "phase_retrieval",
    "plot",
    "quadratic_sensing",
    "read",
    "svd",
    "svds",
    "thread_count",
    "through_focus",
    "weighted_gram",
]


def __getattr__(name: str) -> _ModuleType:
    """`eigenscape.sklearn` is imported on first use, since scikit-learn is optional."""
    if name == "sklearn":
        return _import_module(".sklearn", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
