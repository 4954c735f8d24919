"""eigenscape over MPI: beside its own threads and SLEPc, and its memory and messages on each rank.

As a program, on every rank: python -m bench.scaling.ranks CASE_FILE. Prints a line of JSON.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..comparison.trials import in_worker, tuned
from ..comparison.worker import Measurement
from ..harness.folders import SLEPC
from ..harness.machine import environment
from ..harness.tables import markdown
from ..harness.timing import peak_growth
from ..problems.case import Case
from ..problems.store import case_file
from ..solvers.interface import Setting


def _times(path: Path, ranks: int, rounds: int, retune: bool) -> list[str]:
    runs: dict[str, tuple[str, Setting]] = {
        "threads": ("eigenscape", {}),
        "ranks": ("eigenscape", {"ranks": True}),
        "certified threads": ("certified", {}),
        "certified ranks": ("certified", {"ranks": True}),
    }
    if SLEPC.exists():
        runs["SLEPc"] = ("SLEPc", tuned(path, "SLEPc", ranks, retune)["setting"])
    seen: dict[str, list[Measurement]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, (solver, setting) in runs.items():
            seen[name].append(in_worker(path, solver, setting, ranks, patience=2))
    least = {
        name: min((m["seconds"] for m in all_rounds if not m["fault"]), default=np.nan)
        for name, all_rounds in seen.items()
    }
    slepc = least.pop("SLEPc", np.nan)
    ratios = (
        least["ranks"] / least["threads"],
        least["certified ranks"] / least["certified threads"],
        slepc / least["ranks"],
        slepc / least["certified ranks"],
    )
    milliseconds = (f"{1e3 * seconds:.0f}" for seconds in (*least.values(), slepc))
    return [*milliseconds, *(f"{r:.2f}" for r in ratios), str(runs.get("SLEPc", ("", "–"))[1])]


def _costs(path: Path, ranks: int) -> list[str]:
    command = ["mpirun", "-n", str(ranks), sys.executable, "-m", "bench.scaling.ranks", str(path)]
    done = subprocess.run(command, env=environment(1), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{path.name} failed on {ranks} ranks:\n{done.stderr}")
    megabytes, steps, passes, messages, sent = json.loads(done.stdout.splitlines()[-1])
    counts = (f"{number:.0f}" for number in (ranks, megabytes, steps, passes))
    return [*counts, f"{messages / steps:.1f}", f"{sent / steps / 1e3:,.0f}"]


def print_ranks(ranks: int, rounds: int, retune: bool) -> None:
    times = ("threads", "ranks", "certified threads", "certified ranks", "SLEPc")
    ratios = ("ranks / threads", "certified", "SLEPc / ranks", "certified", "SLEPc's setting")
    rows = ([name, *_times(case_file(name), ranks, rounds, retune)] for name in ("graph", "mesh"))
    print(markdown(("ms", *times, *ratios), rows), end="\n\n", flush=True)
    header = ("", "ranks", "MB", "steps", "passes", "messages a step", "kB a step")
    counts = (1, 2, 4, 8, 16)
    rows = (
        [name, *_costs(case_file(name), n)] for name in ("graph", "mesh", "ratings") for n in counts
    )
    print(markdown(header, rows))


def main() -> None:
    """The most on any rank, of a certified run. Its memory includes the rank's own rows."""
    from mpi4py import MPI

    import eigenscape as es
    from eigenscape._cli.spread import balanced_borders
    from eigenscape._ranks import ranks_of

    comm: Any = MPI.COMM_WORLD
    case, ranks = Case.load(Path(sys.argv[1])), ranks_of(comm)
    first, last = balanced_borders(case.matrix, comm.size)[comm.rank : comm.rank + 2]
    solve: Callable[..., Any] = es.svd if case.is_svd else es.eigenpairs
    found: list[Any] = []
    megabytes = peak_growth(lambda: found.append(solve(case.matrix[first:last], case.k, comm=comm)))
    assert found[0].ok
    steps, passes = len(found[0].report.history), found[0].report.passes
    own = (megabytes, steps, passes, *(ranks.core.traffic() if ranks else (0, 0)))
    most = np.max(comm.allgather(own), axis=0)
    if comm.rank == 0:
        print(json.dumps(most.tolist()))


if __name__ == "__main__":
    main()
