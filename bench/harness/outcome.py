"""What every comparison comes down to: eigenscape's times beside the fastest peer's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Outcome:
    """Times are in seconds, and None without a correct answer."""

    default: float | None
    uncertified: float | None
    peer: str
    peer_seconds: float | None
    quality: str = ""
    """For answers that differ by more than a tolerance: how good each is."""
    wrong_peers: Sequence[str] = ()
    """Those that gave a wrong set of values at every setting."""
    medians: Sequence[float] | None = None
    """Of the default and of the peer. The other times are the least seen."""

    def ratio(self, certify: bool) -> float:
        """The peer's time over ours. Zero if we fail, and infinite if only the peers do."""
        ours = self.default if certify else self.uncertified
        return (self.peer_seconds or math.inf) / ours if ours else 0.0


class Trial(NamedTuple):
    """One solver on an application."""

    solver: str
    seconds: float
    quality: str
    cost: str = ""
    """Products or memory."""


def finite(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None


def outcome_of(measure: str, default: Trial, uncertified: Trial, *peers: Trial) -> Outcome:
    peer = min(peers, key=lambda trial: trial.seconds)
    ours = finite(default.seconds), finite(uncertified.seconds)
    quality = f"{measure} {default.quality}, {peer.quality}"
    return Outcome(*ours, peer.solver, finite(peer.seconds), quality)
