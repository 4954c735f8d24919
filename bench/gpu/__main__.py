"""Times eigenscape beside CuPy and PyTorch on one GPU, at the same verified accuracy."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from functools import partial

import cupy as cp
import torch

from .race import Race, Seconds, described, has_ours, table
from .solvers import SOLVERS
from .workloads import WORKLOADS


def _races(name: str) -> Iterator[tuple[str, Seconds]]:
    cp.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()
    work = WORKLOADS[name]().with_reference()
    cp.get_default_memory_pool().free_all_blocks()
    for form in (work, work.in_single_precision()):
        check = partial(work.fault, form.tolerance)
        race = Race(f"{name} {form.matrix.dtype}", check, cp.cuda.Device().synchronize)
        yield race.name, race.run({solver: partial(make, form) for solver, make in SOLVERS.items()})


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.gpu", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    names = parser.parse_args().only
    warnings.filterwarnings("ignore", "Sparse CSR tensor support")
    peers = f"CuPy {cp.__version__} and PyTorch {torch.__version__}"
    title = f"Milliseconds on {torch.cuda.get_device_name()}, beside {peers}"
    print(title, flush=True)
    races: dict[str, Seconds] = {}
    for name in names:
        try:
            races.update(_races(name))
        except Exception as error:
            print(f"{name} was not finished: {described(error)}", flush=True)
            races[f"{name}, not finished"] = {}
    print(f"\n{title}\n\n{table(list(SOLVERS), races)}")
    return 0 if all(map(has_ours, races.values())) else 1


if __name__ == "__main__":
    sys.exit(main())
