"""`--hz`: eigenvalues as the squares of angular frequencies."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple

import numpy as np

from .._results import Eigenpairs
from .._types import Array

_RIGID_BELOW_NEXT = 1e-4
"""A rigid-body mode has less than a hundredth of the first elastic mode's frequency."""
_RIGID_OVER_ERROR = 1e8
"""And it lies within the rounding of entries that were exported with six digits."""


class Modes(NamedTuple):
    frequencies: Array
    """In hertz. That of a negative eigenvalue is negative."""
    frequency_errors: Array | None
    rigid_body: Array


def add_flag(command: ArgumentParser) -> None:
    command.add_argument(
        "--hz", action="store_true", help="take and print frequencies, √λ / 2π, for eigenvalues"
    )


def _eigenvalue(frequency: float, flag: str) -> float:
    if frequency < 0:
        raise ValueError(f"{flag} has {frequency:g} Hz. Give frequencies of 0 or more.")
    with np.errstate(over="ignore"):
        return float(squared(np.array(frequency)))


def near(arguments: Namespace) -> float:
    given = float(arguments.near)
    return _eigenvalue(given, "--near") if getattr(arguments, "hz", False) else given


def band(arguments: Namespace) -> tuple[float, float]:
    """A band from 0 Hz holds the rigid-body modes, which rounding may have made negative."""
    low, high = arguments.between
    if not low <= high:
        raise ValueError(f"--between runs from {low:g} to {high:g}. Give the lower number first.")
    if not arguments.hz:
        return low, high
    lowest, highest = (_eigenvalue(end, "--between") for end in (low, high))
    return lowest or -math.inf, highest


def hertz(values: Any) -> Array:
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)) / (2 * np.pi))


def squared(frequencies: Any) -> Array:
    return np.asarray(np.sign(frequencies) * (2 * np.pi * frequencies) ** 2)


def _rigid(result: Eigenpairs, values: Array) -> Array:
    """Values that may be zero, and those below a wide gap that rounded entries can explain."""
    certificate, sizes = result.certificate, np.abs(values)
    if certificate is None or not result.ok:
        return np.asarray(~result.resolved & result.ok)
    beyond = [abs(certificate.next_estimate)] if certificate.which == "smallest" else []
    if certificate.between and certificate.between[0] < 0:
        beyond = [certificate.between[1]]
    ordered = np.sort(np.append(sizes, beyond))
    is_rounding = sizes <= _RIGID_OVER_ERROR * certificate.value_errors
    ceiling = sizes[~is_rounding].min(initial=np.inf)
    is_edge = (ordered[:-1] < _RIGID_BELOW_NEXT * ordered[1:]) & (ordered[:-1] < ceiling)
    is_edge &= np.isfinite(ordered[1:])
    return np.asarray(~result.resolved | (sizes <= ordered[:-1][is_edge].max(initial=-1)))


def modes_of(result: Eigenpairs) -> Modes:
    values = np.asarray(result.values, float)
    frequencies, errors = hertz(values), None
    if result.certificate:
        moved = (hertz(values + side * result.certificate.value_errors) for side in (-1, 1))
        errors = np.maximum(*(np.abs(other - frequencies) for other in moved))
    return Modes(frequencies, errors, _rigid(result, values))
