"""`--hz`: eigenvalues as the squares of angular frequencies."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._results import Certificate, Eigenpairs
from .._types import Array

_RIGID_BELOW_NEXT = 1e-2
"""A rigid-body mode has less than a tenth of the first elastic mode's frequency."""
_BOUNDED_ROUNDING = 100 * np.finfo(float).eps
"""The share of each entry that the error bounds allow for."""
_EXPORTED_DIGITS = range(6, 14)
"""Entries with fewer digits are round numbers, and exact."""
_NOISE_BELOW_BOUND = 20
"""Real rounding is so much less than its bound."""
_SAMPLE = 2000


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


def _digits(matrix: Any) -> int | None:
    """To how many the entries were rounded, if that is fewer than the bounds allow for."""
    entries = np.real(matrix.data if sp.issparse(matrix) else np.ravel(matrix))
    sample = entries[:: 1 + len(entries) // _SAMPLE].tolist()
    for digits in range(_EXPORTED_DIGITS.start - 1, _EXPORTED_DIGITS.stop):
        if all(float(f"{entry:.{digits}g}") == entry for entry in sample):
            return digits if digits in _EXPORTED_DIGITS else None
    return None


def _rigid(certificate: Certificate, may_be_zero: Array) -> Array:
    """Those that may be zero, below a wide gap. Without a gap, all if all are mere noise."""
    sizes = np.abs(certificate.values)
    beyond = abs(certificate.next_estimate) if certificate.which == "smallest" else np.inf
    if certificate.between and certificate.between[0] < 0 and may_be_zero.all():
        beyond = certificate.between[1]
    ordered = np.sort(np.append(sizes, beyond))
    is_edge = (ordered[:-1] < _RIGID_BELOW_NEXT * ordered[1:]) & np.isfinite(ordered[1:])
    is_edge &= ordered[:-1] < sizes[~may_be_zero].min(initial=np.inf)
    if is_edge.any() or not may_be_zero.all():
        return np.asarray(sizes <= ordered[:-1][is_edge].max(initial=-1))
    noise = certificate.value_errors.max(initial=0) / _NOISE_BELOW_BOUND
    return np.full(len(sizes), (ordered[np.isfinite(ordered)] <= noise).all())


def modes_of(result: Eigenpairs, stiffness: Any) -> tuple[Modes, str | None]:
    """Also a notice, if the rounding of the stiffness matrix may have moved some by their size."""
    values, certificate = np.asarray(result.values, float), result.certificate
    frequencies = hertz(values)
    if certificate is None:
        return Modes(frequencies, None, ~result.resolved & result.ok), None
    moved = (hertz(values + side * certificate.value_errors) for side in (-1, 1))
    errors = np.maximum(*(np.abs(other - frequencies) for other in moved))
    digits = _digits(stiffness)
    looseness = max(1, 10.0 ** (1 - digits) / 2 / _BOUNDED_ROUNDING) if digits else 1
    may_be_zero = (np.abs(values) <= looseness * certificate.value_errors) & result.ok
    rigid = _rigid(certificate, may_be_zero) & may_be_zero
    notice = (
        f"The stiffness matrix has about {digits} digits, which may move the lowest frequencies by "
        "as much as their size. Export it with all its digits."
    )
    is_in_doubt = digits and (may_be_zero & ~rigid).any()
    return Modes(frequencies, errors, rigid), notice if is_in_doubt else None
