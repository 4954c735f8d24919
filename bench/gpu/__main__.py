"""Times eigenscape beside CuPy and PyTorch on one GPU, at the same verified accuracy."""

import argparse
import math
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial

import cupy as cp
import torch

from ..harness.tables import markdown
from .solvers import PEERS, SOLVERS, Ladder, Run
from .workloads import WORKLOADS, Workload

Check = Callable[..., str | None]


def _timed(run: Run, check: Check) -> tuple[float, str | None]:
    cp.cuda.Device().synchronize()
    began = time.perf_counter()
    answer = run()
    cp.cuda.Device().synchronize()
    return time.perf_counter() - began, check(*answer)


def _best(ladders: list[Ladder], check: Check, patience: float) -> tuple[float, str]:
    """The median time of the fastest correct setting. A ladder ends once it is hopelessly slow."""
    correct: list[tuple[float, str, Run]] = []
    fault = None
    for ladder in ladders:
        for setting, run in ladder.items():
            seconds, fault = _timed(run, check)
            if fault is None:
                correct.append((seconds, setting, run))
            if fault is None or (seconds > patience and setting != next(iter(ladder))):
                break
    # A first run may have compiled kernels, so the first setting gets another chance.
    finalists = {
        setting: run for _, setting, run in correct[:1] + sorted(correct, key=lambda c: c[0])[:2]
    }
    medians = []
    for setting, run in finalists.items():
        times = [seconds for seconds, fault in (_timed(run, check) for _ in range(3)) if not fault]
        medians.append((statistics.median(times or [math.inf]), setting))
    return min(medians, default=(math.inf, fault or ""))


def _row(name: str, work: Workload, check: Check) -> list[str]:
    seconds: dict[str, float] = {}
    for solver, ladders_of in SOLVERS.items():
        if ladders := ladders_of(work):
            patience = 2 * min((seconds.get(peer, 1) for peer in PEERS), default=1)
            seconds[solver], setting = _best(ladders, check, patience)
            print(f"{name}, {solver}: {1e3 * seconds[solver]:.1f} ms ({setting})", flush=True)
    fastest = min(seconds.get(peer, math.inf) for peer in PEERS)
    cells = [
        "-" if s not in seconds else f"{1e3 * seconds[s]:.1f}".replace("inf", "fails")
        for s in SOLVERS
    ]
    return [name, *cells, f"{fastest / seconds['eigenscape']:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.gpu", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    warnings.filterwarnings("ignore", "Sparse CSR tensor support")
    rows = []
    for name in parser.parse_args().only:
        work = WORKLOADS[name]().with_reference()
        cp.get_default_memory_pool().free_all_blocks()
        for form in (work, work.in_single_precision()):
            check = partial(work.fault, form.tolerance)
            rows.append(_row(f"{name} {form.matrix.dtype}", form, check))
        del work, form, check
        cp.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()
    peers = f"CuPy {cp.__version__} and PyTorch {torch.__version__}"
    print(f"\nMilliseconds on {torch.cuda.get_device_name()}, beside {peers}\n")
    print(markdown(["", *SOLVERS, "fastest peer / eigenscape"], rows))


if __name__ == "__main__":
    main()
