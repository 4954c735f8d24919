"""`ranking` beside choix, evalica and arena-rank. All start from the same two columns."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import choix
import evalica
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import eigenscape as es

from ..harness.folders import ARENA, ROOT
from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest, measured
from ..problems.case import Array

FOOTBALL = "comparisons/international_results.csv.gz"
ACCURACY = 1e-4
"""In the worst score: far below any interval's width."""
TOLERANCES = [10.0**-digits for digits in range(13)]
ROUNDS = 20
"""For each of `--rounds`, as these calls take milliseconds."""


def random_games(items: int, games: int, seed: int = 0) -> tuple[Array, Array, Array]:
    """The true scores, the winners and the losers."""
    rng = np.random.default_rng(seed)
    scores, i = rng.standard_normal(items), rng.integers(items, size=games)
    j = (i + rng.integers(1, items, size=games)) % items
    wins = rng.random(games) < 1 / (1 + np.exp(scores[j] - scores[i]))
    return scores, np.where(wins, i, j), np.where(wins, j, i)


def _decisive_core(data: Path) -> tuple[Any, Any]:
    """The largest strongly connected set of teams, without draws: what every peer can fit."""
    games = pd.read_csv(data / FOOTBALL).query("home_score != away_score")
    at_home = games.home_score > games.away_score
    winners = games.home_team.where(at_home, games.away_team)
    losers = games.away_team.where(at_home, games.home_team)
    ends = pd.factorize(pd.concat([winners, losers]))[0].reshape(2, -1)
    graph = coo_array((np.ones(len(games)), ends), shape=(ends.max() + 1,) * 2)
    labels = connected_components(graph, connection="strong")[1]
    is_kept = (labels[ends] == np.bincount(labels).argmax()).all(axis=0)
    return winners[is_kept], losers[is_kept]


def _choix(winners: Any, losers: Any, tol: float) -> Any:
    """Its dense form is many times faster than the one that takes a list of games."""
    if isinstance(winners, pd.Series):
        codes, names = pd.factorize(pd.concat([winners, losers]))
        winners, losers = codes.reshape(2, -1)
    else:
        names = np.arange(max(winners.max(), losers.max()) + 1)
    n = len(names)
    wins = np.bincount(winners * n + losers, minlength=n * n).reshape(n, n).astype(float)
    return pd.Series(choix.ilsr_pairwise_dense(wins, max_iter=1000, tol=tol), names)


def _evalica(winners: Any, losers: Any, tol: float) -> Any:
    outcomes = [evalica.Winner.X] * len(winners)
    return np.log(
        evalica.bradley_terry(winners, losers, outcomes, tolerance=tol, limit=10**6).scores
    )


def _error(scores: Any, truth: Any) -> float:
    return float(abs(scores - scores.mean() - truth).max(skipna=False))


def _tuned(name: str, fit: Callable[[float], Any], truth: Any, rounds: int) -> Trial:
    """At the loosest tolerance that is accurate enough."""
    for tol in TOLERANCES:
        seconds, scores = fastest(1, fit, tol)
        if (error := _error(scores, truth)) <= ACCURACY:
            seconds = fastest(rounds if seconds < 0.5 else 1, fit, tol)[0]
            return Trial(name, seconds, f"{error:.0e}")
    return Trial(name, np.inf, f"{error:.0e}")


def _arena(winners: Any, losers: Any, truth: Any) -> Trial:
    """It pins its own NumPy, so it runs in an environment of its own."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "games.csv"
        pd.DataFrame({"model_a": winners, "model_b": losers}).to_csv(path, index=False)
        command = [ARENA / "bin" / "python", ROOT / "bench" / "solvers" / "arena.py", path]
        seconds, scores = json.loads(subprocess.check_output(command))
    error = _error(pd.Series(scores), truth.rename(str))
    return Trial("arena-rank", seconds if error <= ACCURACY else np.inf, f"{error:.0e}")


def _outcome(winners: Any, losers: Any, rounds: int) -> Outcome:
    truth, trials = _choix(winners, losers, 1e-11), []
    truth -= truth.mean()
    for certify in (True, False):
        seconds, found = fastest(ROUNDS * rounds, es.ranking, winners, losers, certify=certify)
        error = _error(pd.Series(found.scores, found.items), truth)
        trials.append(Trial("eigenscape", seconds if error <= ACCURACY else np.inf, f"{error:.0e}"))
    for name, fit in (("choix", _choix), ("evalica", _evalica)):
        trials.append(_tuned(name, partial(fit, winners, losers), truth, ROUNDS * rounds))
    trials.append(_arena(winners, losers, truth))
    print(*trials, sep="\n", file=sys.stderr)
    return outcome_of("error", *trials)


def football_outcome(data: Path, rounds: int) -> Outcome:
    return _outcome(*_decisive_core(data), rounds)


def many_games_outcome(rounds: int) -> Outcome:
    return _outcome(*random_games(200, 2_000_000)[1:], rounds)


def _coverage(found: es.Ranking, scores: Array) -> tuple[float, float]:
    """Of the intervals, and of the ranges of rank."""
    truth = scores[found.items] - scores[found.items].mean()
    ranks = 1 + np.argsort(np.argsort(-truth))
    is_within = (found.best_rank <= ranks) & (ranks <= found.worst_rank)
    return float(((found.lower <= truth) & (truth <= found.upper)).mean()), float(is_within.mean())


def _growth() -> Iterator[list[str]]:
    sizes = [(200, 2000), (500, 2500), (200, 2_000_000)]
    for items, games in (*sizes, *((n, 50 * n) for n in (10_000, 30_000, 100_000, 300_000))):
        shares = []
        for seed in range(20 if items < 1000 else 1):
            scores, winners, losers = random_games(items, games, seed)
            megabytes, found = measured(es.ranking, winners, losers)
            shares.append(_coverage(found, scores))
        report, (intervals, ranks) = found.report, np.mean(shares, axis=0)
        cost = [f"{report.seconds:.3f}", f"{megabytes:.0f}", f"{found.ridge:.2g}", report.status]
        yield [f"{items:,}", f"{games:,}", f"{intervals:.3f}", f"{ranks:.3f}", *cost]


def _held_out(data: Path) -> Iterator[list[str]]:
    games = pd.read_csv(data / FOOTBALL)
    games["y"] = (1 + np.sign(games.home_score - games.away_score)) / 2
    known, held = games[games.index % 10 != 9], games[games.index % 10 == 9]
    for name, z, new_z in (("no", None, None), ("yes", ~known.neutral, ~held.neutral)):
        found = es.ranking(known.home_team, known.away_team, known.y, covariates=z)
        p = found.predict(held.home_team, held.away_team, new_z)
        yield [name, f"{-(held.y * np.log(p) + (1 - held.y) * np.log(1 - p)).mean():.4f}"]


def print_ranking(data: Path | None) -> None:
    header = [
        "items",
        "games",
        "intervals cover",
        "ranks cover",
        "seconds",
        "MB",
        "ridge",
        "status",
    ]
    print(markdown(header, _growth()))
    if data:
        print(f"\n{markdown(['home advantage', 'held-out log loss'], _held_out(data))}")
