"""The landscape of the Brockett cost, after Li, Tang and Wakin.

The cost is g(X) = −½ tr(XᴴMXD) on the n × r matrices X with orthonormal columns, where
D = diag(weights). An index counts the eigenvalues of M from 0, largest first.
"""

from ._analysis import classify, compare, critical_point
from ._geometry import cost, distance, gradient, hessian, project, retract, sines
from ._models import Simulation, sample_size, simulate
from ._results import Classification, Comparison, CriticalPoint, Deviation, Inequality, Match

__all__ = [
    "Classification",
    "Comparison",
    "CriticalPoint",
    "Deviation",
    "Inequality",
    "Match",
    "Simulation",
    "classify",
    "compare",
    "cost",
    "critical_point",
    "distance",
    "gradient",
    "hessian",
    "project",
    "retract",
    "sample_size",
    "simulate",
    "sines",
]
