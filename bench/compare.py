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
from .kernels import print_kernels
from .landscape import print_landscape
from .mapped import print_mapped
from .ranks import print_ranks
from .recovery import print_recovery
from .scaling import print_scaling
from .solvers import BUILD, PEERS, Setting, candidates
from .trials import LONGEST_TRIAL, in_worker, tuned
from .variants import CONVERSIONS, EXTRAS
from .worker import Measurement
from .workloads import WORKLOADS

CONTENDING = 1.3
"""With --quick, a peer that takes this many times as long as the best is dropped."""

VARIANTS = [*CONVERSIONS, *EXTRAS]
CASES = [*WORKLOADS, *VARIANTS]


def _case_file(name: str, k: int) -> Path:
    """Cases are kept between runs, since their reference values are dear."""
    modules = ["case", "workloads", *(["variants"] if name in VARIANTS else [])]
    sources = [Path(__file__).with_name(f"{module}.py") for module in modules]
    sources += [] if name in CASES else [Path(name)]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
    path = BUILD / "cases" / f"{Path(name).name}-{k}-{digest}.npz"
    if not path.exists():
        if name in CONVERSIONS:
            original, convert = CONVERSIONS[name]
            case = convert(Case.load(_case_file(original, k)))
        elif name in CASES:
            case = (WORKLOADS | EXTRAS)[name]()
        else:
            A = es.read(name).matrix
            A = A.astype(np.result_type(A.dtype, float))
            case = Case(compact(A) if sp.issparse(A) else np.ascontiguousarray(A), k)
        path.parent.mkdir(parents=True, exist_ok=True)
        case.with_reference().save(path.with_suffix(".draft.npz"))
        path.with_suffix(".draft.npz").replace(path)
    return path


def _tuned_peers(name: str, arguments: argparse.Namespace) -> dict[str, Measurement]:
    """In another precision a peer keeps the basis and method it had in double, if it had any."""
    path = _case_file(name, arguments.k)
    case = Case.load(path)
    in_double = _tuned_peers(CONVERSIONS[name][0], arguments) if name in CONVERSIONS else {}
    kept = {peer: best["setting"] for peer, best in in_double.items() if not best["fault"]}
    found: dict[str, Measurement] = {}
    longest = LONGEST_TRIAL
    for peer in PEERS:
        if not candidates(peer, case) or (peer == "SLEPc" and not (BUILD / "slepc").exists()):
            continue
        found[peer] = tuned(
            path, peer, arguments.threads, arguments.retune, kept.get(peer), longest
        )
        if arguments.quick and not found[peer]["fault"]:
            longest = min(longest, CONTENDING * found[peer]["seconds"] + 0.1)
    return found


def _compare(name: str, arguments: argparse.Namespace) -> dict[str, Measurement]:
    path = _case_file(name, arguments.k)
    settings: dict[str, Setting] = {"eigenscape": {}, "certified": {}}
    if es.instruction_set() == "x86-64-v4":
        settings["AVX2"] = {}
    if not arguments.quick:
        settings["SciPy default"] = {}
    peers = _tuned_peers(name, arguments)
    results = {peer: best for peer, best in peers.items() if best["fault"]}
    usable = {peer: best for peer, best in peers.items() if not best["fault"]}
    least = min((best["seconds"] for best in usable.values()), default=0)
    for peer, best in usable.items():
        if not arguments.quick or best["seconds"] < CONTENDING * least:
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
        "--workloads",
        default=",".join(WORKLOADS),
        help=f"default: %(default)s; or none, variants, or some of {', '.join(VARIANTS)}",
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="time only the peers that tuned within 30%% of the best",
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
    parser.add_argument("--kernels", action="store_true", help="measure only single passes")
    parser.add_argument("--analyses", action="store_true", help="measure only pca and communities")
    parser.add_argument("--mpi", action="store_true", help="measure only runs over MPI")
    parser.add_argument("--mapped", action="store_true", help="solve only a file of 8.6 GB")
    parser.add_argument("-o", "--output", type=Path, default=BUILD, help="folder for the results")
    arguments = parser.parse_args()
    if arguments.mpi:
        case_file = partial(_case_file, k=arguments.k)
        print_ranks(case_file, arguments.threads, arguments.rounds, arguments.retune)
        return
    if arguments.kernels:
        print_kernels(partial(_case_file, k=arguments.k), arguments.rounds)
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
    workloads = VARIANTS if workloads == ["variants"] else workloads
    if unknown := set(workloads) - set(CASES):
        parser.error(f"no such workload: {', '.join(unknown)}")
    results = {}
    for name in workloads + arguments.files:
        print(f"Timing {name}", file=sys.stderr)
        try:
            _case_file(name, arguments.k)
        except (OSError, ValueError) as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        results[Path(name).name] = _compare(name, arguments)
    if not results:
        parser.error("nothing to time")
    report.publish(results, arguments.output)


if __name__ == "__main__":
    main()
