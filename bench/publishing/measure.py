"""The published run. It saves after each problem, and resumes where it stopped."""

import sys
import time
from collections.abc import Callable, Collection
from functools import partial

from threadpoolctl import threadpool_limits

from ..applications import (
    analyses,
    blind,
    completion,
    optics,
    patched,
    ranking,
    synchronisation,
    tensors,
)
from ..comparison import drop_in, landscape, modes
from ..comparison.compare import Plan, compare, outcome
from ..harness.folders import ROOT, data_folder
from ..harness.outcome import Outcome
from ..problems import workloads
from ..problems.public import PUBLIC
from ..problems.structures import STRUCTURES
from .pages import DESCRIPTIONS, write_pages
from .provenance import empty_results, keeping_others, resumed
from .results import Results

Problems = dict[str, Callable[[], Outcome]]


def _problems(plan: Plan) -> dict[str, Problems]:
    """Calls that take seconds, and vary little, get one round."""
    data = data_folder()
    if data is None:
        raise SystemExit(
            "Published results need the real data: name its folder in EIGENSCAPE_DATA."
        )

    def beside_peers(name: str) -> Outcome:
        return outcome(compare(name, plan))

    def beside_factors(name: str) -> Outcome:
        rounds = plan.rounds if STRUCTURES[name]().k < 100 else 1
        ours, peer = modes.compare(name, plan.threads, rounds, plan.retune)
        memory = f"{ours.megabytes:.0f}, {peer.megabytes:.0f}"
        return Outcome(ours.seconds, None, peer.solver, peer.seconds, memory)

    return {
        "large": {name: partial(beside_peers, name) for name in workloads.WORKLOADS},
        "public": {name: partial(beside_peers, str(data / path)) for name, path in PUBLIC.items()},
        "variants": {name: partial(beside_peers, name) for name in DESCRIPTIONS["variants"]},
        "modes": {name: partial(beside_factors, name) for name in STRUCTURES},
        "drop-in": {
            name: partial(drop_in.outcome, name, plan.threads, 1)
            for name in DESCRIPTIONS["drop-in"]
        },
        "patched": {
            name: partial(patched.outcome, name, data, plan.threads, 2 * plan.rounds + 1)
            for name in DESCRIPTIONS["patched"]
        },
        "applications": {
            "MovieLens": partial(completion.movielens_outcome, data, plan.rounds),
            "trust regions": partial(landscape.trust_regions, plan.rounds),
            "dense PCA": partial(analyses.pca_outcome, workloads.dense_samples, plan.rounds),
            "microscope": partial(optics.microscope_outcome, data, 1),
            "diffraction": partial(optics.diffraction_outcome, plan.threads, 1),
            "communities": partial(analyses.communities_outcome, plan.rounds),
            "sparse PCA": partial(analyses.pca_outcome, workloads.cells, 1),
        },
        "pairs": {
            "football results": partial(ranking.football_outcome, data, plan.rounds),
            "many games": partial(ranking.many_games_outcome, plan.rounds),
            **{
                f"{name}, {group}": partial(measure, data, name, plan.rounds)
                for group, measure in (
                    ("rotations", synchronisation.rotations_outcome),
                    ("poses", synchronisation.poses_outcome),
                )
                for name in synchronisation.GRAPHS
            },
            "false closures": partial(synchronisation.false_closures_outcome, data, plan.rounds),
        },
        "arrays": {
            "coil maps": partial(blind.maps_outcome, data, plan.rounds),
            "picture": partial(blind.picture_outcome, data, plan.rounds),
            "swamp": partial(tensors.swamp_outcome, plan.rounds),
            "Kinetic": partial(tensors.kinetic_outcome, plan.rounds),
            "Indian Pines": partial(tensors.pines_outcome, plan.rounds),
        },
    }


def publish(sections: Collection[str], plan: Plan) -> None:
    problems, results = _problems(plan), empty_results(ROOT, plan.threads)
    stored = Results.load(ROOT)
    if not plan.retune:
        results = resumed(ROOT, stored, results)
    results = keeping_others(stored, results, sections)
    for section in sections:
        for name, measure in problems[section].items():
            if name in results.sections.get(section, {}):
                continue
            began = time.perf_counter()
            with threadpool_limits(plan.threads):
                found = measure()
            results.sections.setdefault(section, {})[name] = found
            results.save(ROOT)
            write_pages(ROOT, results)
            spent, ratio = time.perf_counter() - began, found.ratio(certify=True)
            print(f"{section}, {name}: ratio {ratio:.2f}, after {spent:.0f} s", file=sys.stderr)
    write_pages(ROOT, results)
