"""Times eigenscape and its tuned peers in turn, on answers that are checked."""

import argparse
import hashlib
import sys
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from . import report
from .analyses import print_analyses
from .applications import print_applications
from .case import Case, compact
from .drop_in import print_drop_in
from .landscape import print_landscape
from .mapped import print_mapped
from .ranks import print_ranks
from .recovery import print_recovery
from .scaling import print_scaling
from .solvers import BUILD, PEERS, SOLVERS, Setting, candidates
from .trials import in_worker, tuned
from .worker import Measurement
from .workloads import WORKLOADS


def _case_file(name: str, k: int) -> Path:
    """Cases are kept between runs, since their reference values are dear."""
    source = Path(__file__).with_name("workloads.py") if name in WORKLOADS else Path(name)
    digest = hashlib.sha256(
        source.read_bytes() + Path(__file__).with_name("case.py").read_bytes()
    ).hexdigest()[:8]
    path = BUILD / "cases" / f"{Path(name).name}-{k}-{digest}.npz"
    if not path.exists():
        if name in WORKLOADS:
            case = WORKLOADS[name]()
        else:
            A = es.read(name).matrix
            A = A.astype(np.result_type(A.dtype, float))
            case = Case(compact(A) if sp.issparse(A) else np.ascontiguousarray(A), k)
        path.parent.mkdir(parents=True, exist_ok=True)
        case.with_reference().save(path.with_suffix(".draft.npz"))
        path.with_suffix(".draft.npz").replace(path)
    return path


def _compare(path: Path, arguments: argparse.Namespace) -> dict[str, Measurement]:
    case = Case.load(path)
    settings: dict[str, Setting] = {solver: {} for solver in SOLVERS if solver not in PEERS}
    results: dict[str, Measurement] = {}
    for peer in PEERS:
        if not candidates(peer, case) or (peer == "SLEPc" and not (BUILD / "slepc").exists()):
            continue
        best = tuned(path, peer, arguments.threads, arguments.retune)
        if best["fault"]:
            results[peer] = best
        else:
            settings[peer] = best["setting"]
    for _ in range(arguments.rounds):
        for solver, setting in settings.items():
            new = in_worker(path, solver, setting, arguments.threads, patience=0.7)
            both = (new, results.get(solver, new))
            results[solver] = min(both, key=lambda m: (m["fault"] is not None, m["seconds"]))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("files", nargs="*", help="matrices or edge lists to add to the workloads")
    parser.add_argument(
        "--workloads", default=",".join(WORKLOADS), help="default: %(default)s; or none"
    )
    parser.add_argument("-k", type=int, default=10, help="for the files (default: 10)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="of every solver in turn")
    parser.add_argument("--retune", action="store_true", help="forget the peers' kept settings")
    parser.add_argument(
        "--scaling", action="store_true", help="measure only growth in time and memory"
    )
    parser.add_argument(
        "--landscape", action="store_true", help="measure only the Riemannian methods and classify"
    )
    parser.add_argument(
        "--drop-in", action="store_true", help="measure only eigsh and svds beside SciPy's"
    )
    parser.add_argument(
        "--recovery", action="store_true", help="measure only how often the models succeed"
    )
    parser.add_argument(
        "--applications", action="store_true", help="measure only the speed of the models"
    )
    parser.add_argument("--analyses", action="store_true", help="measure only pca and communities")
    parser.add_argument("--mpi", action="store_true", help="measure only runs over MPI")
    parser.add_argument("--mapped", action="store_true", help="solve only a file of 8.6 GB")
    parser.add_argument("-o", "--output", type=Path, default=BUILD, help="folder for the results")
    arguments = parser.parse_args()
    if arguments.mpi:
        case_file = partial(_case_file, k=arguments.k)
        print_ranks(case_file, arguments.threads, arguments.rounds, arguments.retune)
        return
    if arguments.mapped:
        print_mapped(arguments.threads)
        return
    if arguments.recovery:
        print_recovery(arguments.output)
        return
    if arguments.analyses:
        print_analyses(arguments.threads, arguments.rounds)
        return
    if arguments.applications:
        print_applications(arguments.threads, arguments.rounds)
        return
    if arguments.scaling:
        print_scaling()
        return
    if arguments.drop_in:
        print_drop_in(arguments.threads, arguments.rounds)
        return
    if arguments.landscape:
        print_landscape(arguments.threads, arguments.rounds)
        return
    workloads = [name for name in arguments.workloads.split(",") if name != "none"]
    if unknown := set(workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    results = {}
    for name in workloads + arguments.files:
        print(f"Timing {name}", file=sys.stderr)
        try:
            path = _case_file(name, arguments.k)
        except (OSError, ValueError) as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        results[Path(name).name] = _compare(path, arguments)
    if not results:
        parser.error("nothing to time")
    report.publish(results, arguments.output)


if __name__ == "__main__":
    main()
