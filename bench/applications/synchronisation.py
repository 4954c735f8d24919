"""`synchronise` beside GTSAM, on graphs that both have already read."""

import gzip
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gtsam
import numpy as np
from scipy.spatial.transform import Rotation

import eigenscape as es

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest
from ..problems.case import Array

GRAPHS = {"intel": "posegraphs/intel.g2o", "garage": "posegraphs/parking-garage.g2o.gz"}
ROUNDS = 3
"""For each of `--rounds`."""
SAME_COST = 1e-5
FALSE_CLOSURES = 100


def _read(path: Path, d: int) -> tuple[Any, Any]:
    """GTSAM's factors, and the file's own guess."""
    with TemporaryDirectory() as folder:
        plain = Path(folder) / "graph.g2o"
        plain.write_bytes((gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()))
        factors, guess = gtsam.readG2o(str(plain), d == 3)
    return factors, guess


def _anchor(factors: Any, guess: Any, d: int) -> None:
    prior = gtsam.PriorFactorPose3 if d == 3 else gtsam.PriorFactorPose2
    first = guess.atPose3(0) if d == 3 else guess.atPose2(0)
    factors.add(prior(0, first, gtsam.noiseModel.Isotropic.Sigma(3 * (d - 1), 1e-3)))


def _ours(
    rounds: int, judge: Callable[[es.Synchronisation], str], *given: Any, **more: Any
) -> list[Trial]:
    trials = []
    for certify in (True, False):
        seconds, found = fastest(rounds, es.synchronise, *given, **more, certify=certify)
        trials.append(Trial("eigenscape", seconds if found.ok else np.inf, judge(found)))
    return trials


def _best(measure: str, trials: list[Trial]) -> Outcome:
    print(*trials, sep="\n", file=sys.stderr)
    return outcome_of(measure, *trials)


def _marquardt(tol: float) -> Iterator[Any]:
    for solver in ("MULTIFRONTAL_CHOLESKY", "SEQUENTIAL_CHOLESKY"):
        for damping in (1e-5, 1e-9):
            settings = gtsam.LevenbergMarquardtParams()
            settings.setLinearSolverType(solver)
            settings.setlambdaInitial(damping)
            settings.setRelativeErrorTol(tol)
            settings.setAbsoluteErrorTol(0)
            yield settings


def _chordal_start(edges: list[Any], d: int, rounds: int) -> tuple[float, Any]:
    """From the file's guess or lago's, Shonan averaging takes seconds and misses the least cost."""
    spatial, unit = gtsam.NonlinearFactorGraph(), gtsam.noiseModel.Unit.Create(6)
    for edge in edges:
        spatial.add(gtsam.BetweenFactorPose3(*edge.keys(), gtsam.Pose3(edge.measured()), unit))
    spatial.add(gtsam.PriorFactorPose3(0, gtsam.Pose3(), unit))
    seconds, found = fastest(rounds, gtsam.InitializePose3.initializeOrientations, spatial)
    start = gtsam.Values()
    for key in range(found.size()):
        start.insert(key, found.atRot3(key) if d == 3 else gtsam.Rot2(found.atRot3(key).yaw()))
    return seconds, start


def rotations_outcome(data: Path, name: str, rounds: int) -> Outcome:
    """With unit weights. Shonan averaging certifies too."""
    graph = es.read_pose_graph(data / GRAPHS[name])
    R, d = graph.relative[:, :-1, :-1], graph.relative.shape[1] - 1
    i, j = graph.edges.T
    least = es.synchronise(graph.edges, R, "rotation").cost
    trials = _ours(ROUNDS * rounds, lambda found: f"{found.cost:.7g}", graph.edges, R, "rotation")
    between, averaging, parameters = (
        getattr(gtsam, f"{kind}{d}")
        for kind in ("BetweenFactorPose", "ShonanAveraging", "ShonanAveragingParameters")
    )
    factors = _read(data / GRAPHS[name], d)[0]
    unit = gtsam.noiseModel.Unit.Create(3 * (d - 1))
    given = [factors.at(e) for e in range(factors.size())]
    edges = [between(*edge.keys(), edge.measured(), unit) for edge in given]
    starting, start = _chordal_start(given, d, ROUNDS * rounds)
    for settings in _marquardt(1e-2):
        shonan = averaging(edges, parameters(settings))
        seconds, (values, _) = fastest(ROUNDS * rounds, shonan.run, start, d, d + 4)
        print(f"Shonan: {starting:.4f} s to start, {seconds:.4f} s to run", file=sys.stderr)
        seconds += starting
        G = np.array([getattr(values, f"atRot{d}")(key).matrix() for key in range(values.size())])
        cost = np.square(G[j] - G[i] @ R).sum()
        is_right = cost <= (1 + SAME_COST) * least
        trials.append(Trial("Shonan", seconds if is_right else np.inf, f"{cost:.7g}"))
    return _best("cost", trials)


def _optimise(optimiser: Any, *given: Any) -> Any:
    return optimiser(*given).optimize()


def poses_outcome(data: Path, name: str, rounds: int) -> Outcome:
    """GTSAM starts from the file's guess. Both are judged by its cost, which is not ours."""
    graph = es.read_pose_graph(data / GRAPHS[name])
    d = graph.relative.shape[1] - 1
    factors, guess = _read(data / GRAPHS[name], d)

    def their_cost(found: es.Synchronisation) -> str:
        values = gtsam.Values()
        for key, G in enumerate(found.solution):
            angle = np.arctan2(G[1, 0], G[0, 0])
            values.insert(key, gtsam.Pose3(G) if d == 3 else gtsam.Pose2(*G[:2, 2], angle))
        return f"{factors.error(values):.4g}"

    given = graph.edges, graph.relative, "pose"
    trials = _ours(ROUNDS * rounds, their_cost, *given, weights=graph.weights)
    _anchor(factors, guess, d)
    optimiser = gtsam.LevenbergMarquardtOptimizer
    least = factors.error(_optimise(optimiser, factors, guess, next(_marquardt(1e-10))))
    for settings in (s for tol in (1e-2, 1e-5) for s in _marquardt(tol)):
        seconds, values = fastest(ROUNDS * rounds, _optimise, optimiser, factors, guess, settings)
        cost = factors.error(values)
        is_right = cost <= (1 + SAME_COST) * least
        trials.append(Trial("Levenberg–Marquardt", seconds if is_right else np.inf, f"{cost:.4g}"))
    return _best("GTSAM's cost", trials)


def false_closures_outcome(data: Path, rounds: int) -> Outcome:
    """Both trust the odometry."""
    graph, rng = es.read_pose_graph(data / GRAPHS["intel"]), np.random.default_rng(0)
    ends = rng.integers(graph.edges.max() + 1, size=(2 * FALSE_CLOSURES, 2))
    ends = ends[np.ptp(ends, axis=1) > 1][:FALSE_CLOSURES]
    poses = [gtsam.Pose2(*rng.standard_normal(2), rng.uniform(-np.pi, np.pi)) for _ in ends]
    kappa, tau = np.median(graph.weights, axis=0)
    edges = np.vstack([graph.edges, ends])
    relative = np.concatenate([graph.relative, [pose.matrix() for pose in poses]])
    weights = np.vstack([graph.weights, [(kappa, tau)] * len(ends)])
    is_false, trusted = np.arange(len(edges)) >= len(graph.edges), np.ptp(edges, axis=1) == 1

    def judge(found: es.Synchronisation) -> str:
        return str((found.outliers != is_false).sum())

    more = {"weights": weights, "robust": True, "trusted": trusted}
    trials = _ours(ROUNDS * rounds, judge, edges, relative, "pose", **more)
    factors, guess = _read(data / GRAPHS["intel"], 2)
    noise = gtsam.noiseModel.Diagonal.Precisions(np.array([tau, tau, kappa]))
    for (i, j), pose in zip(ends.tolist(), poses, strict=True):
        factors.add(gtsam.BetweenFactorPose2(i, j, pose, noise))
    _anchor(factors, guess, 2)
    for loss in (gtsam.GncLossType.TLS, gtsam.GncLossType.GM):
        settings = gtsam.GncLMParams()
        settings.setLossType(loss)
        settings.setKnownInliers([*np.flatnonzero(trusted).tolist(), len(edges)])
        optimiser = gtsam.GncLMOptimizer(factors, guess, settings)
        seconds = fastest(1, optimiser.optimize)[0]
        wrong = ((optimiser.getWeights()[:-1] < 0.5) != is_false).sum()
        trials.append(Trial("GNC", np.inf if wrong else seconds, str(wrong)))
    return _best("misjudged edges", trials)


def _random_edges(rng: np.random.Generator, nodes: int, chance: float) -> Array:
    return np.argwhere(np.triu(rng.random((nodes, nodes)) < chance, 1))


def _shifts_are_exact(rng: np.random.Generator, false: float) -> bool:
    x, edges = rng.integers(10, size=500), _random_edges(rng, 500, 0.2)
    y = np.diff(x[edges])[:, 0] % 10
    y = np.where(rng.random(len(y)) < false, rng.integers(10, size=len(y)), y)
    return bool((es.synchronise(edges, y, "cyclic", modulus=10).solution == (x - x[0]) % 10).all())


def _permutations_are_exact(rng: np.random.Generator, false: float) -> bool:
    g, edges = np.argsort(rng.random((100, 10))), _random_edges(rng, 100, 0.3)
    p = np.take_along_axis(np.argsort(g)[edges[:, 0]], g[edges[:, 1]], 1)
    p = np.where(rng.random((len(p), 1)) < false, np.argsort(rng.random(p.shape)), p)
    return bool((es.synchronise(edges, p, "permutation").solution == np.argsort(g[0])[g]).all())


def _degrees_off(rng: np.random.Generator, false: float) -> float:
    truth, edges = Rotation.random(200, rng=rng), _random_edges(rng, 200, 0.1)
    noise = Rotation.from_rotvec(0.03 * rng.standard_normal((len(edges), 3)))
    R = (truth[edges[:, 0]].inv() * truth[edges[:, 1]] * noise).as_matrix()
    is_false = rng.random(len(R)) < false
    R[is_false] = Rotation.random(len(R), rng=rng).as_matrix()[is_false]
    found = Rotation.from_matrix(es.synchronise(edges, R, "rotation", robust=True).solution)
    offsets = found * truth.inv()
    return float(np.degrees((offsets * offsets.mean().inv()).magnitude()).mean())


def print_false_edges(draws: int = 100) -> None:
    def each(trial: Callable[[np.random.Generator, float], float], false: float) -> list[float]:
        return [trial(np.random.default_rng(seed), false) for seed in range(draws)]

    rows = [
        [name, f"{false:.0%}", f"exact in {sum(each(trial, false))} of {draws}"]
        for name, trial, false in (
            ("500 shifts mod 10, edge chance 0.2", _shifts_are_exact, 0.75),
            ("100 permutations of 10, edge chance 0.3", _permutations_are_exact, 0.5),
        )
    ]
    for false in (0.0, 0.3, 0.5):
        error = f"off by {np.mean(each(_degrees_off, false)):.2f}° in the mean"
        rows.append(["200 rotations, edge chance 0.1, noise 0.03", f"{false:.0%}", error])
    print(markdown(["problem", "false edges", "result"], rows))
