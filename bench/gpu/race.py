"""Each solver's best time on one workload, and the table of them all. It needs no GPU."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..harness.tables import markdown

Run = Callable[[], tuple[Any, ...]]
"""Returns the values, the (right) vectors and, for singular values, the left vectors."""
Ladder = dict[str, Run]
"""Ever dearer settings, of which the first whose answer passes is the best."""
Seconds = dict[str, float]
"""By solver. Infinite for one that fails, and absent for one that does not apply."""

OURS = ("eigenscape", "certified")
_REPEATS = 3


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class Race:
    name: str
    fault_of: Callable[..., str | None]
    wait: Callable[[], object]

    def run(self, entrants: Mapping[str, Callable[[], list[Ladder]]]) -> Seconds:
        seconds: Seconds = {}
        for solver, make_ladders in entrants.items():
            # A second is enough for a peer until one has set the pace.
            patience = 2 * min(1, _fastest_peer(seconds))
            try:
                if not (ladders := make_ladders()):
                    continue
                seconds[solver], setting = self._best(ladders, patience, solver in OURS)
            except Exception as error:
                seconds[solver], setting = math.inf, described(error)
            print(f"{self.name}, {solver}: {_cell(seconds[solver])} ({setting})", flush=True)
        return seconds

    def _timed(self, run: Run) -> tuple[float, str | None]:
        """A setting that raises an error has only lost, since another may work."""
        self.wait()
        began = time.perf_counter()
        try:
            answer = run()
            self.wait()
            return time.perf_counter() - began, self.fault_of(*answer)
        except Exception as error:
            return time.perf_counter() - began, described(error)

    def _best(self, ladders: list[Ladder], patience: float, is_ours: bool) -> tuple[float, str]:
        """The median time of the fastest correct setting. A ladder ends once it is hopeless.

        A peer is timed by its correct repeats, but ours must all be correct.
        """
        correct: list[tuple[float, str, Run]] = []
        fault = None
        for ladder in ladders:
            for setting, run in ladder.items():
                seconds, fault = self._timed(run)
                if fault is None:
                    correct.append((seconds, setting, run))
                if fault is None or (seconds > patience and setting != next(iter(ladder))):
                    break
        # A first run may have compiled kernels, so the first setting gets another chance.
        fastest = sorted(correct, key=lambda entry: entry[0])[:2]
        medians = []
        for setting, run in {setting: run for _, setting, run in correct[:1] + fastest}.items():
            repeats = [self._timed(run) for _ in range(_REPEATS)]
            times = [seconds for seconds, fault in repeats if not fault]
            faults = [fault for _, fault in repeats if fault]
            if faults and (is_ours or not times):
                medians.append((math.inf, faults[0]))
            else:
                medians.append((statistics.median(times), setting))
        return min(medians, default=(math.inf, fault or ""))


def _fastest_peer(seconds: Seconds) -> float:
    return min((taken for solver, taken in seconds.items() if solver not in OURS), default=math.inf)


def _cell(seconds: float | None) -> str:
    return "-" if seconds is None else "fails" if seconds == math.inf else f"{1e3 * seconds:.1f}"


def has_ours(seconds: Seconds) -> bool:
    return all(seconds.get(solver, math.inf) < math.inf for solver in OURS)


def table(solvers: list[str], races: Mapping[str, Seconds]) -> str:
    """In milliseconds. A row has a ratio only if both we and a peer were right."""
    ratios = {
        name: _fastest_peer(seconds) / seconds["certified"]
        for name, seconds in races.items()
        if has_ours(seconds) and _fastest_peer(seconds) < math.inf
    }
    rows = [
        [
            name,
            *(_cell(seconds.get(s)) for s in solvers),
            f"{ratios[name]:.2f}" if name in ratios else "-",
        ]
        for name, seconds in races.items()
    ]
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        rows.append([f"geometric mean of {len(ratios)}", *[""] * len(solvers), f"{mean:.2f}"])
    return markdown(["", *solvers, "fastest peer / certified"], rows)
