"""The error bar of a spectral estimate."""

from dataclasses import dataclass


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
