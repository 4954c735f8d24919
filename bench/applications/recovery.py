"""How often the models recover the truth, and how often the error bar covers it."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from ..harness.tables import markdown
from ..problems import measurements as draw
from ..problems.measurements import Problem, Rng

Maker = Callable[[Rng, float], Problem]
SERIES = 3
"""Of draws. Take another after tuning a rule on this one."""


def fits(
    make: Maker, amount: float, trials: int, **options: Any
) -> Iterator[tuple[Problem, es.Fit[Any]]]:
    for trial in range(trials):
        problem = make(np.random.default_rng([trial, round(1000 * amount), SERIES]), amount)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", es.ConvergenceWarning)
            fit = problem.fit(seed=trial, **options)
        yield problem, fit


class Transition(NamedTuple):
    make: Maker
    axis: str
    amounts: tuple[float, ...]
    levels: dict[float, float]
    """The share that must be recovered, at some of the amounts."""
    error: float = 1e-5


TRANSITIONS = {
    "phase retrieval, real": Transition(
        lambda rng, t: draw.phase(rng, 128, round(128 * t)),
        "m / n",
        (1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.5),
        {1.4: 0.8, 1.6: 0.85, 2: 0.97},
    ),
    "phase retrieval, complex": Transition(
        lambda rng, t: draw.phase(rng, 64, round(64 * t), True),
        "m / n",
        (2.1, 2.2, 2.3, 2.4, 2.6, 2.8, 3, 3.5),
        {2.3: 0.9, 2.6: 0.9, 3: 0.97},
    ),
    **{
        f"completion, condition {condition}": Transition(
            partial(draw.table, condition=condition),
            "entries / unknowns",
            (1.1, 1.2, 1.3, 1.5, 2, 3),
            {1.5: 0.9},
            1e-4,
        )
        for condition in (10, 100)
    },
    "completion, symmetric": Transition(
        lambda rng, t: draw.completion(rng, 150, round(t * draw.unknowns(150, 3)), (10, 5.5, 1)),
        "pairs / unknowns",
        (1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5),
        {3: 0.93},
        1e-4,
    ),
    "matrix sensing": Transition(
        lambda rng, t: draw.sensing(rng, 30, round(t * draw.unknowns(30, 2)), (10, 1)),
        "m / unknowns",
        (1.1, 1.2, 1.3, 1.5, 1.75, 2, 2.5),
        {2: 0.9},
    ),
    "quadratic sensing": Transition(
        lambda rng, t: draw.quadratic(rng, 40, round(t * draw.unknowns(40, 2)), (3, 1)),
        "m / unknowns",
        (1.25, 1.5, 1.75, 2, 2.5, 3, 4),
        {3: 0.93},
    ),
}


class Shares(NamedTuple):
    recovered: float
    false_recoveries: int
    """Wrong answers that were reported as recovered."""
    unflagged: int
    """Wrong answers that were reported as ok, and are wrong outside the lines named as loose."""


def recovery(transition: Transition, amount: float, trials: int) -> Shares:
    wrong = [
        (problem, fit)
        for problem, fit in fits(transition.make, amount, trials)
        if not problem.error(fit) < transition.error
    ]
    return Shares(
        1 - len(wrong) / trials,
        sum(fit.report.recovered for _, fit in wrong),
        sum(fit.ok and not each.error_where_fixed(fit) < transition.error for each, fit in wrong),
    )


def spectral_cosine(is_complex: bool, trials: int) -> float:
    """The mean, at four measurements for each entry."""
    n = 128 if is_complex else 256
    found = fits(
        lambda rng, t: draw.phase(rng, n, round(n * t), is_complex), 4, trials, refine=False
    )
    return float(np.mean([np.sqrt(1 - problem.sine(fit) ** 2) for problem, fit in found]))


class Calibration(NamedTuple):
    make: Maker
    options: dict[str, Any]
    amounts: tuple[float, ...]
    """Ample, moderate, and then near the threshold."""


def _bar_models() -> dict[str, Calibration]:
    n, spectrum, plain = 64, (1, 0.6), {"surrogate": "plain"}

    def sensing(rng: Rng, t: float) -> Problem:
        return draw.sensing(rng, n, round(n * t), spectrum)

    def completion(rng: Rng, p: float) -> Problem:
        return draw.completion(rng, n, round(p * n * (n + 1) / 2), spectrum)

    def phase(rng: Rng, t: float) -> Problem:
        return draw.phase(rng, n, round(n * t))

    def quadratic(rng: Rng, t: float) -> Problem:
        return draw.quadratic(rng, n, round(n * t), spectrum)

    return {
        "sensing": Calibration(sensing, {}, (128, 16, 4, 1)),
        "completion, plain": Calibration(completion, {"ridge": 0, **plain}, (0.9, 0.5, 0.2, 0.05)),
        "completion": Calibration(completion, {"ridge": 0}, (0.9, 0.5, 0.1, 0.05)),
        "phase retrieval, plain": Calibration(phase, plain, (128, 16, 2)),
        "phase retrieval": Calibration(phase, {}, (16, 4, 1)),
        "quadratic, plain": Calibration(quadratic, plain, (256, 32, 4)),
        "quadratic": Calibration(quadratic, {}, (256, 32, 2)),
    }


CALIBRATIONS = _bar_models()


class Coverage(NamedTuple):
    sine: float
    covered: float
    ratio: float
    refused: float


def coverage(model: Calibration, amount: float, trials: int) -> Coverage:
    pairs = []
    for problem, fit in fits(
        model.make, amount, trials, refine=False, error_bar=True, **model.options
    ):
        assert fit.error_bar is not None
        pairs.append((problem.sine(fit), fit.error_bar.bound, not fit.error_bar.recoverable))
    sines, bounds, refusals = np.array(pairs).T
    covered = np.mean((sines <= bounds) | (refusals > 0))
    return Coverage(
        *map(float, (np.median(sines), covered, np.median(bounds / sines), refusals.mean()))
    )


def saddles_passed(trials: int) -> int:
    """Of five kinds, each planted `trials` times in a matrix of size 1,000."""
    kinds = (
        ((6, 5, 4, 3, 2, 1.5), 4, 0),
        ((6, 5, 4, 3, 2, 1.5), 0, 0),
        ((6, 5, 5, 3, 2, 1.5), 2, 0),
        ((6, 5, 4, 3, 2 + 1e-6, 2), 4, 0),
        ((6, 5, 4, 3, 2, 1.5), 4, -10),
    )
    passed = 0
    for trial in range(trials):
        for top, skipped, shift in kinds:
            rest = np.random.default_rng(trial).uniform(-1, 1, 994)
            A = sp.diags_array(np.concatenate((top, rest)) + shift)
            passed += es.certify(A, np.delete(np.eye(1000, 6), skipped, 1), seed=trial).ok
    return passed


def marked(value: float, is_met: bool) -> str:
    return f"{value:.2f}" + ("" if is_met else " MISSED")


def _print_transitions(trials: int, picture: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5.6), layout="constrained")
    rows = []
    for place, (name, transition) in enumerate(TRANSITIONS.items(), 1):
        axes = figure.add_subplot(2, 4, place, ylim=(-0.03, 1.03))
        print(f"Recovering: {name}", file=sys.stderr)
        found = {amount: recovery(transition, amount, trials) for amount in transition.amounts}
        axes.plot(list(found), [each.recovered for each in found.values()], "o-", label="measured")
        axes.plot(
            *zip(*transition.levels.items(), strict=True), "C3_", markersize=14, label="target"
        )
        axes.set(title=name, xlabel=transition.axis)
        levels = ", ".join(
            f"{marked(found[t].recovered, found[t].recovered >= level)} at {t} (target {level})"
            for t, level in transition.levels.items()
        )
        failures = round(sum(trials * (1 - each.recovered) for each in found.values()))
        _, false, unflagged = map(sum, zip(*found.values(), strict=True))
        rows.append(
            [name, levels, str(trials * len(found)), str(failures), str(false), str(unflagged)]
        )
    figure.axes[0].set_ylabel("share recovered")
    figure.axes[0].legend()
    figure.savefig(picture, dpi=100)
    print(markdown(["", "share recovered", "runs", "wrong", "called recovered", "called ok"], rows))


def _print_coverage(trials: int) -> None:
    rows = []
    for name, model in CALIBRATIONS.items():
        print(f"Calibrating: {name}", file=sys.stderr)
        for place, amount in enumerate(model.amounts):
            found = coverage(model, amount, trials)
            cells = (
                marked(found.covered, found.covered >= 0.93),
                marked(found.ratio, place > 0 or found.ratio <= 1.7),
                marked(found.refused, place < 2 or found.refused >= 0.9),
            )
            rows.append([name, f"{amount:g}", f"{found.sine:.2f}", *cells])
    print(markdown(["", "m/n or p", "true sine", "covered", "bar / true", "refused"], rows))


def print_recovery(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _print_transitions(200, folder / "transitions.png")
    print()
    _print_coverage(200)
    print()
    for is_complex, level in ((False, 0.93), (True, 0.82)):
        cosine = spectral_cosine(is_complex, 100)
        kind = "complex" if is_complex else "real"
        print(f"Warm start's cosine, {kind}: {marked(cosine, cosine >= level)} (target {level})")
    print(f"Planted saddles that passed: {saddles_passed(100)} of 500")
