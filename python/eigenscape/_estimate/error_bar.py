"""The error bar of a spectral estimate."""

from dataclasses import dataclass

from .. import _core


@dataclass(frozen=True)
class ErrorBar:
    """How far the warm start may lie from the truth: a calibrated estimate, blind to bias."""

    bound: float
    """On the sine of the largest angle, at a nominal 95%."""
    recoverable: bool
    """Whether the bound is below 0.9."""
    gap_resolved: bool
    """Whether the noise cannot swap the last vector with the next."""
    message: str
    products: int
    seconds: float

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
    )
