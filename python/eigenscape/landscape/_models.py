"""The paper's four measurement models, for a truth M = FFᴴ."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from .._core import simulation as core
from .._operators import CoreOperator, Wrapped
from .._options import checked_seed, choice, integer, real
from .._types import Array, Sparse
from ._input import own_columns

Model = Literal["matrix_sensing", "matrix_completion", "phase_retrieval", "quadratic_sensing"]


@dataclass(frozen=True, eq=False)
class Simulation:
    """One draw of measurements."""

    population: LinearOperator
    """M."""
    surrogate: LinearOperator
    """Y."""
    shift: float
    """The mean of Y is M + shift · I."""
    design: Array | None = field(repr=False)
    """The m × n array of rows aᵢᴴ or, in matrix sensing, the m × n × n array of the Aᵢ."""
    measurements: Array | None = field(repr=False)
    observed: Sparse | None = field(repr=False)
    """The entries seen, which completion has in place of those two."""


def simulate(
    model: Model,
    factor: Any,
    *,
    m: int | None = None,
    p: float | None = None,
    seed: int = 0,
    design: bool = True,
) -> Simulation:
    """Draws measurements of M = FFᴴ, and builds the paper's surrogate from them.

    Args:
        model: How M is measured.
        factor: F, n × r with r < n. In phase retrieval it is the signal. A complex F gets complex
            measuring vectors.
        m: How many measurements, for every model but completion.
        p: For completion: the chance that an entry is seen.
        seed: The same seed gives the same draws.
        design: Return the design too. Without it, matrix sensing draws the surrogate straight
            from its distribution, in O(m + n²) time and memory rather than O(mn²).
    """
    F = own_columns(factor, "factor")
    kind, options = choice(model, core.Model, "model"), core.SimulationOptions()
    options.m = None if m is None else integer(m, "m")
    options.p = None if p is None else real(p, "p")
    options.seed, options.design = checked_seed(seed), bool(design)
    return as_simulation(model, F.dtype, core.simulate(kind, F, options))


def as_simulation(model: Model, dtype: np.dtype[Any], found: core.Simulation) -> Simulation:
    n = found.size
    population, surrogate = (
        CoreOperator(partial(Wrapped, operator, dtype, (n, n)))
        for operator in (found.population, found.surrogate)
    )
    if model == "matrix_completion":
        observed = sp.csr_array(found.observed, shape=(n, n))
        return Simulation(population, surrogate, found.shift, None, None, observed)
    is_linear = model == "matrix_sensing"
    y = found.measurements if is_linear else np.ascontiguousarray(found.measurements.real)
    shape = (-1, n, n) if is_linear else (-1, n)
    design = None if found.design is None else found.design.reshape(shape)
    return Simulation(population, surrogate, found.shift, design, y, None)


def sample_size(model: Model, factor: Any, delta: float | None = None) -> float:
    """The paper's m, or p for completion, with 1 for its unspecified constant.

    It is what Corollary III.1 needs or, given `delta`, what brings the relative noise down to
    that. It shows how the need grows, and is no guarantee.
    """
    return core.sample_size(
        choice(model, core.Model, "model"),
        own_columns(factor, "factor"),
        None if delta is None else real(delta, "delta"),
    )
