"""The error bar of an estimate."""

from dataclasses import dataclass

from .. import _core


@dataclass(frozen=True)
class ErrorBar:
    """How far the warm start and the solution may lie from the truth, at a nominal 95%."""

    bound: float
    """On the sine of the warm start's largest angle. NaN if only the solution's was asked for."""
    recoverable: bool
    """Whether the bound is below 0.9."""
    gap_resolved: bool
    """Whether the noise cannot swap the last vector with the next."""
    message: str
    products: int
    seconds: float
    solution_bound: float | None = None
    """On the solution's relative error. Infinite if the data allow none; None if not refined."""

    def __str__(self) -> str:
        return self.message


def as_error_bar(found: _core.ErrorBar) -> ErrorBar:
    return ErrorBar(
        bound=found.bound,
        recoverable=found.recoverable,
        gap_resolved=found.gap_resolved,
        message=found.message,
        products=found.products,
        seconds=found.seconds,
        solution_bound=found.solution_bound,
    )
