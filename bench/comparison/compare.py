"""Times eigenscape and its tuned peers in turn, on answers that are checked."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ..harness.folders import SLEPC
from ..harness.outcome import Outcome
from ..problems.case import Case
from ..problems.store import case_file
from ..problems.variants import CONVERSIONS
from ..solvers.catalogue import PEERS, candidates
from ..solvers.interface import Setting
from .trials import LONGEST_TRIAL, in_worker, tuned
from .worker import Measurement

Row = dict[str, Measurement]

CUT_OFF = 2.0
"""In a quick run, a peer's trial ends at this multiple of the best peer's time so far."""
WARM_UP = 0.1
"""Seconds added to that, since a trial's first run loads libraries."""
CONTENDING = 1.5
"""In a quick run, only the peers that tuned within this multiple of the best are timed."""


@dataclass(frozen=True)
class Plan:
    threads: int
    rounds: int
    retune: bool
    quick: bool
    k: int = 10
    """For a matrix from a file."""


def _tuned_peers(name: str, plan: Plan) -> Row:
    """In another precision a peer keeps the basis and method it had in double, if it had any."""
    path = case_file(name, plan.k)
    case = Case.load(path)
    in_double = _tuned_peers(CONVERSIONS[name][0], plan) if name in CONVERSIONS else {}
    kept = {peer: best["setting"] for peer, best in in_double.items() if not best["fault"]}
    found: Row = {}
    longest = LONGEST_TRIAL
    for peer in PEERS:
        if not candidates(peer, case) or (peer == "SLEPc" and not SLEPC.exists()):
            continue
        found[peer] = tuned(path, peer, plan.threads, plan.retune, kept.get(peer), longest)
        if plan.quick and not found[peer]["fault"]:
            longest = min(longest, CUT_OFF * found[peer]["seconds"] + WARM_UP)
    return found


def compare(name: str, plan: Plan, extras: Sequence[str] = ()) -> Row:
    """The `extras` are further solvers that need no tuning."""
    path = case_file(name, plan.k)
    settings: dict[str, Setting] = {solver: {} for solver in ("eigenscape", "certified", *extras)}
    peers = _tuned_peers(name, plan)
    results = {peer: best for peer, best in peers.items() if best["fault"]}
    usable = {peer: best for peer, best in peers.items() if not best["fault"]}
    least = min((best["seconds"] for best in usable.values()), default=0)
    for peer, best in usable.items():
        if not plan.quick or best["seconds"] < CONTENDING * least:
            settings[peer] = best["setting"]
    rounds: dict[str, list[Measurement]] = {solver: [] for solver in settings}
    for _ in range(plan.rounds):
        for solver, setting in settings.items():
            rounds[solver].append(in_worker(path, solver, setting, plan.threads, patience=0.7))
    for solver, taken in rounds.items():
        results[solver] = min(taken, key=lambda m: (m["fault"] is not None, m["seconds"]))
        results[solver]["median"] = statistics.median(m["median"] for m in taken)
    return results


def least_seconds(row: Row, *solvers: str) -> float | None:
    """Of a correct answer."""
    correct = [row[s]["seconds"] for s in solvers if s in row and not row[s]["fault"]]
    return min(correct, default=None)


def outcome(row: Row) -> Outcome:
    seconds = least_seconds(row, *PEERS)
    fastest = next((p for p in PEERS if seconds and least_seconds(row, p) == seconds), "")
    wrong = [peer for peer in PEERS if peer in row and row[peer]["fault"] == "wrong set"]
    ours = least_seconds(row, "certified"), least_seconds(row, "eigenscape")
    medians = None
    if fastest and ours[0]:
        medians = (row["certified"]["median"], row[fastest]["median"])
    return Outcome(*ours, fastest, seconds, wrong_peers=wrong, medians=medians)
