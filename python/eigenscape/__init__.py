"""Leading eigenpairs and singular triplets, with a certificate that none is missed."""

from importlib.metadata import version as _version

from . import landscape, plot
from ._core import instruction_set, thread_count
from ._files.matrix_file import MatrixFile
from ._files.read import read
from ._operators import weighted_gram
from ._results import Certificate, ConvergenceWarning, Eigenpairs, Path, Progress, Report, Svd
from ._scipy.eigsh import eigsh
from ._scipy.svds import svds
from ._solve import certify, eigenpairs, svd

__version__ = _version("eigenscape")

__all__ = [
    "Certificate",
    "ConvergenceWarning",
    "Eigenpairs",
    "MatrixFile",
    "Path",
    "Progress",
    "Report",
    "Svd",
    "certify",
    "eigenpairs",
    "eigsh",
    "instruction_set",
    "landscape",
    "plot",
    "read",
    "svd",
    "svds",
    "thread_count",
    "weighted_gram",
]
