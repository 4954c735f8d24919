"""Times eigenscape and its tuned peers in turn, on answers that are checked."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from .applications import blind, completion, optics, ranking, synchronisation, tensors
from .applications.analyses import print_analyses
from .applications.error_bar import print_bar_cost
from .applications.recovery import print_recovery
from .applications.reliability import print_reliability
from .comparison.compare import CONTENDING, Plan, compare
from .comparison.drop_in import print_drop_in
from .comparison.landscape import print_landscape
from .comparison.operators import print_operators
from .comparison.report import print_comparison
from .comparison.routes import print_routes
from .harness.folders import BUILD, data_folder
from .harness.machine import has_avx512
from .problems.store import CASES, VARIANTS, case_file
from .problems.workloads import WORKLOADS
from .publishing.measure import publish
from .publishing.results import SECTIONS
from .scaling.growth import print_growth
from .scaling.kernels import print_kernels
from .scaling.mapped import print_mapped
from .scaling.ranks import print_ranks


def _print_applications(threads: int, rounds: int) -> None:
    with threadpool_limits(threads):
        optics.print_diffraction(threads, rounds)
        print()
        completion.print_growth()
        print()
        print_bar_cost(rounds)
        print()
        if data := data_folder():
            optics.print_microscope(data, rounds)
            print()
            completion.print_movielens(data, rounds)
        else:
            print("Left out the microscope and MovieLens: EIGENSCAPE_DATA names no folder.")


def _print_recovery(folder: Path) -> None:
    print_recovery(folder)
    print()
    print_reliability(100)


def _print_pairs(threads: int) -> None:
    with threadpool_limits(threads):
        ranking.print_ranking(data_folder())
        print()
        synchronisation.print_false_edges()


def _print_arrays(threads: int) -> None:
    with threadpool_limits(threads):
        blind.print_blind()
        print()
        tensors.print_tensors()


JOBS: dict[str, tuple[str, Callable[[argparse.Namespace], None]]] = {
    "drop-in": ("eigsh and svds beside SciPy's", lambda a: print_drop_in(a.threads, a.rounds)),
    "operators": ("products behind a matvec, and warm sweeps", lambda a: print_operators(a.rounds)),
    "routes": ("the choice between iterating and factorising", lambda a: print_routes(a.rounds)),
    "landscape": (
        "the Riemannian methods and classify",
        lambda a: print_landscape(a.threads, a.rounds),
    ),
    "analyses": ("pca and communities", lambda a: print_analyses(a.threads, a.rounds)),
    "applications": ("the speed of the models", lambda a: _print_applications(a.threads, a.rounds)),
    "pairs": ("the accuracy of ranking and synchronise", lambda a: _print_pairs(a.threads)),
    "arrays": ("the accuracy and growth of scans and tensors", lambda a: _print_arrays(a.threads)),
    "recovery": ("how often the models succeed", lambda a: _print_recovery(a.output)),
    "kernels": ("single passes", lambda a: print_kernels(a.rounds)),
    "scaling": ("growth in time and memory", lambda _: print_growth()),
    "mpi": ("runs over MPI", lambda a: print_ranks(a.threads, a.rounds, a.retune)),
    "mapped": ("a mapped file of 8.6 GB", lambda a: print_mapped(a.threads)),
}
"""Each flag, with what it measures in place of the workloads."""


def _parser() -> argparse.ArgumentParser:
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
        help=f"time only the peers that tuned within {CONTENDING} times the best",
    )
    parser.add_argument("-k", type=int, default=10, help="for the files (default: 10)")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="of every solver in turn")
    parser.add_argument("--retune", action="store_true", help="forget the peers' kept settings")
    parser.add_argument("-o", "--output", type=Path, default=BUILD, help="folder for the results")
    jobs = parser.add_mutually_exclusive_group()
    jobs.add_argument(
        "--publish",
        nargs="*",
        choices=SECTIONS,
        metavar="SECTION",
        help="measure what the manual still lacks for this commit and machine, and write it in; "
        f"or only of some of {', '.join(SECTIONS)}, keeping the others under their own commit",
    )
    for flag, (subject, job) in JOBS.items():
        jobs.add_argument(
            f"--{flag}", dest="job", action="store_const", const=job, help=f"measure only {subject}"
        )
    return parser


def _compare_workloads(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    workloads = [name for name in arguments.workloads.split(",") if name != "none"]
    workloads = VARIANTS if workloads == ["variants"] else workloads
    if unknown := set(workloads) - set(CASES):
        parser.error(f"no such workload: {', '.join(unknown)}")
    plan = Plan(arguments.threads, arguments.rounds, arguments.retune, arguments.quick, arguments.k)
    extras = ["AVX2"] * has_avx512() + ["SciPy default"] * (not plan.quick)
    results = {}
    for name in workloads + arguments.files:
        print(f"Timing {name}", file=sys.stderr)
        try:
            case_file(name, plan.k)
        except (OSError, ValueError) as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        results[Path(name).name] = compare(name, plan, extras)
    if not results:
        parser.error("nothing to time")
    print_comparison(results, arguments.output)


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.job:
        arguments.job(arguments)
    elif arguments.publish is not None:
        plan = Plan(arguments.threads, arguments.rounds, arguments.retune, quick=True)
        publish(arguments.publish or SECTIONS, plan)
    else:
        _compare_workloads(parser, arguments)


if __name__ == "__main__":
    main()
