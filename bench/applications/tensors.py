"""`cp` and `tucker` beside TensorLy and pyttb. A peer runs just as many sweeps as it needs."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pyttb
import tensorly
from tensorly import datasets, decomposition

import eigenscape as es

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest, measured
from ..problems.case import Array
from ..problems.tensors import collinear, scattered_entries, sines_to, whole, with_noise, worst_sine

SWAMP_SINE = 0.003
KINETIC_MISFIT = 0.02861
PINES_MISFIT = 0.057075
"""What rounds to 0.05707."""
PINES_RANKS = (20, 20, 10)
MOST_SWEEPS = 5000

Fit = Callable[[int], Any]
Error = Callable[[Any], float]


def _ours(fit: Callable[..., Any], error: Error, wanted: float, rounds: int) -> Iterator[Trial]:
    for certify in (True, False):
        seconds, found = fastest(3 * rounds, fit, certify=certify)
        is_right = found.ok and error(found) <= wanted
        yield Trial("eigenscape", seconds if is_right else np.inf, f"{error(found):.4g}")


def _timed(name: str, fit: Fit, sweeps: int, error: Error, wanted: float, rounds: int) -> Trial:
    seconds, found = fastest(rounds, fit, sweeps)
    trial = Trial(name, seconds if error(found) <= wanted else np.inf, f"{error(found):.4g}")
    print(trial, sweeps, "sweeps", file=sys.stderr)
    return trial


def _bisected(name: str, fit: Fit, error: Error, wanted: float, rounds: int) -> Trial:
    """Finds the sweeps to within 3%."""
    few, enough = 0, 1
    while error(fit(enough)) > wanted and enough < MOST_SWEEPS:
        few, enough = enough, 2 * enough
    while enough - few > 1 + enough // 32:
        middle = (few + enough) // 2
        few, enough = (middle, enough) if error(fit(middle)) > wanted else (few, middle)
    return _timed(name, fit, enough, error, wanted, rounds)


def _parafac(X: Array, rank: int, error: Error, wanted: float, rounds: int) -> Iterator[Trial]:
    """With and without its line search."""
    holes = np.isnan(X)
    data, mask = np.where(holes, 0, X), (~holes).astype(float) if holes.any() else None

    def fit(linesearch: bool, sweeps: int, **more: Any) -> Any:
        # Its line search needs the errors, which it computes only under some tolerance.
        tol = 1e-300 if linesearch or more else 0
        return decomposition.parafac(
            data, rank, sweeps, mask=mask, tol=tol, linesearch=linesearch, random_state=0, **more
        )

    def sweeps_needed(linesearch: bool) -> int:
        calls = count()
        stop = lambda found, _: next(calls) > 0 and error(found) <= wanted  # noqa: E731
        fit(linesearch, MOST_SWEEPS, callback=stop)
        return next(calls) - 1

    for linesearch in (False, True):
        sweeps = sweeps_needed(linesearch)
        yield _timed("TensorLy", partial(fit, linesearch), sweeps, error, wanted, rounds)


def _cp_als(X: Array, rank: int, sweeps: int) -> Any:
    tensor = pyttb.tensor(X, copy=False)
    found = pyttb.cp_als(tensor, rank, 0, sweeps, init="nvecs", printitn=0)[0]
    return tensorly.cp_tensor.CPTensor((found.weights, found.factor_matrices))


def swamp_outcome(rounds: int, seed: int = 0) -> Outcome:
    rng = np.random.default_rng(seed)
    truth = collinear(rng, (50, 50, 50), 5, 0.9)
    X = with_noise(rng, whole(truth), 0.01)

    def error(found: Any) -> float:
        return worst_sine(found.factors, truth)

    return outcome_of(
        "worst sine",
        *_ours(partial(es.cp, X, 5), error, SWAMP_SINE, rounds),
        *_parafac(X, 5, error, SWAMP_SINE, rounds),
        _bisected("pyttb", partial(_cp_als, np.asfortranarray(X), 5), error, SWAMP_SINE, rounds),
    )


def _misfit(X: Array, expand: Callable[[Any], Array], found: Any) -> float:
    model = found.toarray() if isinstance(found, es.Cp | es.Tucker) else expand(found)
    return float(np.sqrt(np.nansum((X - model) ** 2) / np.nansum(X**2)))


def kinetic_outcome(rounds: int) -> Outcome:
    data = datasets.load_kinetic()
    X = np.ascontiguousarray(np.where(data.missing_values_position, np.nan, data.tensor))
    error = partial(_misfit, X, tensorly.cp_to_tensor)
    ours = _ours(partial(es.cp, X, 4), error, KINETIC_MISFIT, rounds)
    return outcome_of("misfit", *ours, *_parafac(X, 4, error, KINETIC_MISFIT, 1))


def pines_outcome(rounds: int) -> Outcome:
    X = np.ascontiguousarray(datasets.load_indian_pines().tensor, float)
    error = partial(_misfit, X, tensorly.tucker_to_tensor)

    def peer(start: dict[str, str], sweeps: int) -> Any:
        return decomposition.tucker(X, PINES_RANKS, None, sweeps, tol=0, random_state=0, **start)

    starts = ({"svd": "truncated_svd"}, {"svd": "randomized_svd"}, {"init": "random"})
    return outcome_of(
        "misfit",
        *_ours(partial(es.tucker, X, PINES_RANKS), error, PINES_MISFIT, rounds),
        *(_bisected("TensorLy", partial(peer, s), error, PINES_MISFIT, rounds) for s in starts),
    )


def _reliability(draws: int) -> Iterator[list[str]]:
    sines, exact, ranks, covered = [], [], [], []
    for rng in map(np.random.default_rng, range(draws)):
        truth = collinear(rng, (50, 50, 50), 5, 0.9)
        sines.append(worst_sine(es.cp(with_noise(rng, whole(truth), 0.01), 5).factors, truth))
        X = whole(collinear(rng, (50, 50, 50), 5, 0.5))
        found = es.cp(np.where(rng.random(X.shape) < 0.05, X, np.nan), 5)
        exact.append(found.report.recovered and abs(found.toarray() - X).max() < 1e-6 * X.max())
        X = with_noise(rng, whole(collinear(rng, (30, 30, 30), 4, 0.5)), 0.1)
        ranks.append(es.cp(X, "auto").rank == 4)
        truth = collinear(rng, (30, 30, 30), 4, 0.7)
        found = es.cp(with_noise(rng, whole(truth), 0.1), 4, error_bar=True)
        covered.append(np.mean(sines_to(found.factors, truth) <= np.asarray(found.errors)))
    within = sum(sine <= SWAMP_SINE for sine in sines)
    yield ["cosines of 0.9, 1% noise", f"worst sine within 0.003 in {within}; {max(sines):.4f}"]
    yield ["cosines of 0.5, 5% seen", f"exact in {sum(exact)}"]
    yield ["30³, rank 4, 10% noise", f"rank right in {sum(ranks)}; cover {np.mean(covered):.3f}"]


def _growth() -> Iterator[list[str]]:
    def row(name: str, fit: Callable[..., Any], X: Any, rank: Any) -> list[str]:
        megabytes, found = measured(fit, X, rank)
        return [name, f"{found.report.seconds:.3f}", f"{megabytes:.0f}", found.report.status]

    rng = np.random.default_rng(0)
    for n in (100, 215, 464):
        X = with_noise(rng, whole(collinear(rng, (n, n, n), 5, 0.9)), 0.01)
        yield row(f"CP of {n}³, rank 5", es.cp, X, 5)
        yield row(f"Tucker of {n}³, ranks 5", es.tucker, X, 5)
    for n in (300, 3000):
        factors = [rng.random((n, 3)) for _ in range(3)]
        entries = scattered_entries(rng, factors, 100 * n)
        yield row(f"CP of {100 * n:,} entries of {n:,}³, rank 3", es.cp, entries, 3)


def print_tensors() -> None:
    print(markdown(["100 draws", "result"], _reliability(100)), end="\n\n")
    print(markdown(["problem", "seconds", "MB", "status"], _growth()))
