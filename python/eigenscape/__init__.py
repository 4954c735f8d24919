"""Leading eigenpairs and singular triplets, with a certificate that none is missed."""

import typing as _typing
from importlib import import_module as _import_module
from importlib.metadata import version as _version
from types import ModuleType as _ModuleType

from . import landscape as landscape, plot as plot
from ._core import instruction_set as instruction_set, thread_count as thread_count
from ._estimate.analysis import Significance as Significance
from ._estimate.error_bar import ErrorBar as ErrorBar
from ._estimate.fit import Fit as Fit, FitReport as FitReport
from ._estimate.low_rank import LowRank as LowRank
from ._factors import count as count, factorise as factorise
from ._files.matrix_file import MatrixFile as MatrixFile
from ._files.pose_graphs import PoseGraph as PoseGraph, read_pose_graph as read_pose_graph
from ._files.read import read as read
from ._models.blind_deconvolution import *
from ._models.coil_maps import *
from ._models.communities import *
from ._models.matrix_completion import *
from ._models.matrix_sensing import *
from ._models.pca import *
from ._models.phase_retrieval import *
from ._models.quadratic_sensing import *
from ._models.ranking import *
from ._models.synchronisation import *
from ._models.tensor import *
from ._operators import weighted_gram as weighted_gram
from ._optics import (
    coded_diffraction as coded_diffraction,
    spectrogram as spectrogram,
    through_focus as through_focus,
)
from ._results import (
    Certificate as Certificate,
    ConvergenceWarning as ConvergenceWarning,
    Eigenpairs as Eigenpairs,
    FallbackWarning as FallbackWarning,
    Path as Path,
    Progress as Progress,
    Report as Report,
    RoundingWarning as RoundingWarning,
    Svd as Svd,
)
from ._scipy.eigsh import eigsh as eigsh
from ._scipy.lobpcg import lobpcg as lobpcg
from ._scipy.patch import Patch as Patch, patch as patch, unpatch as unpatch
from ._scipy.svds import svds as svds
from ._solve import certify as certify, eigenpairs as eigenpairs, svd as svd

__version__ = _version("eigenscape")

# Type checkers cannot evaluate this list. They take the public names from the imports' forms.
if not _typing.TYPE_CHECKING:
    __all__ = sorted(name for name in dir() if not name.startswith("_"))


def __getattr__(name: str) -> _ModuleType:
    """`eigenscape.sklearn` is imported on first use, since scikit-learn is optional."""
    if name == "sklearn":
        return _import_module(".sklearn", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
