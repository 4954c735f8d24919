"""How far the models' own words can be trusted: the rank, `ok`, and the solution's error bar."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import eigenscape as es

from ..harness.tables import markdown
from ..problems import measurements as draw
from ..problems.measurements import Problem, Rng
from .recovery import fits, marked

Setting = Callable[[Rng], Problem]


def _sensing(plenty: float, spectrum: tuple[float, ...], noise: float = 0) -> Setting:
    m = round(plenty * draw.unknowns(20, len(spectrum)))
    return partial(draw.sensing, n=20, m=m, spectrum=spectrum, noise=noise)


def _quadratic(plenty: float, spectrum: tuple[float, ...], noise: float = 0) -> Setting:
    m = round(plenty * draw.unknowns(24, len(spectrum)))
    return partial(draw.quadratic, n=24, m=m, spectrum=spectrum, noise=noise)


def _phase(ratio: float, is_complex: bool, noise: float) -> Setting:
    return partial(draw.phase, n=96, m=round(96 * ratio), is_complex=is_complex, noise=noise)


def _table(plenty: float, condition: float, noise: float = 0, spread: float = 0) -> Setting:
    return partial(draw.table, plenty=plenty, condition=condition, noise=noise, spread=spread)


RANKS: dict[str, Setting] = {
    "completion, 6 an unknown, condition 10": _table(6, 10),
    "completion, 3, condition 100": _table(3, 100),
    "completion, 1.5, condition 10": _table(1.5, 10),
    "completion, 6, condition 10, noise 0.05": _table(6, 10, 0.05),
    "completion, a corner missing, noise 0.06": partial(draw.panel, noise=0.06),
    "completion, a band, noise 0.02": partial(draw.band, width=8, noise=0.02),
    "sensing, 5, condition 10": _sensing(5, (1, 0.3, 0.1)),
    "sensing, 2, condition 100": _sensing(2, (1, 0.1, 0.01)),
    "sensing, 5, condition 10, noise 0.02": _sensing(5, (1, 0.3, 0.1), 0.02),
    "quadratic, 6, condition 10": _quadratic(6, (1, 0.3, 0.1)),
    "quadratic, 10, noise 0.03": _quadratic(10, (1, 0.3), 0.03),
}

NOISY: dict[str, Setting] = {
    **{f"phase, real, m/n = {t}, noise 0.05": _phase(t, False, 0.05) for t in (1.5, 1.8, 2.5)},
    **{f"phase, complex, m/n = {t}, noise 0.03": _phase(t, True, 0.03) for t in (2.3, 3)},
    "spectrogram, noise 0.05": partial(draw.spectrogram, n=128, window=16, noise=0.05),
    **{f"completion, {t} an unknown, noise 0.05": _table(t, 3, 0.05) for t in (1.5, 2, 3)},
    "completion, a band, noise 0.01": partial(draw.band, width=6, noise=0.01),
    **{f"sensing, {t}, noise 0.02": _sensing(t, (1, 0.3), 0.02) for t in (1.6, 2)},
    **{f"quadratic, {t}, noise 0.02": _quadratic(t, (1, 0.3), 0.02) for t in (1.5, 2)},
}
WRONG = 0.35
"""A noisy fit with this relative error is in another basin."""

BARS: dict[str, Setting] = {
    **{f"phase, real, m/n = 4, noise {s}": _phase(4, False, s) for s in (0.05, 0.2, 0.35)},
    "phase, complex, m/n = 4, noise 0.1": _phase(4, True, 0.1),
    **{
        f"six masks, {mean} photons a pixel": partial(
            draw.diffraction, side=10, masks=6, photons=mean
        )
        for mean in (1000, 3)
    },
    "spectrogram, noise 0.03": partial(draw.spectrogram, n=64, window=16, noise=0.03),
    "completion, 6 an unknown, noise 0.1": _table(6, 3, 0.1),
    "completion, 3, noise 0.05": _table(3, 3, 0.05),
    "completion, 4, uneven lines, noise 0.1": _table(4, 3, 0.1, 0.7),
    **{f"sensing, {t}, noise 0.1": _sensing(t, (1, 0.5), 0.1) for t in (2.5, 5)},
    **{f"quadratic, {t}, noise {s}": _quadratic(t, (1, 0.5), s) for t, s in ((4, 0.03), (10, 0.2))},
}


def _draws(setting: Setting, trials: int, **options: Any) -> list[tuple[Problem, es.Fit[Any]]]:
    return list(fits(lambda rng, _: setting(rng), 0, trials, **options))


def right_ranks(setting: Setting, trials: int) -> float:
    found = _draws(setting, trials, rank="auto")
    return float(np.mean([fit.solution.rank == each.factor.shape[1] for each, fit in found]))


class Verdicts(NamedTuple):
    wrong: int
    wrong_but_ok: int
    false_alarms: int


def verdicts(setting: Setting, trials: int) -> Verdicts:
    pairs = [(each.bounded_error(fit) > WRONG, fit.ok) for each, fit in _draws(setting, trials)]
    is_wrong, is_ok = np.array(pairs).T
    return Verdicts(*(int(x.sum()) for x in (is_wrong, is_wrong & is_ok, ~is_wrong & ~is_ok)))


class Bar(NamedTuple):
    error: float
    covered: float
    """A refusal covers."""
    ratio: float
    """The median, where it does not refuse."""
    refused: float


def solution_bar(setting: Setting, trials: int) -> Bar:
    errors, bounds = np.array(
        [
            (each.bounded_error(fit), fit.error_bar and fit.error_bar.solution_bound)
            for each, fit in _draws(setting, trials, error_bar="solution")
        ]
    ).T
    is_given = np.isfinite(bounds)
    ratio = np.median((bounds / errors)[is_given]) if is_given.any() else 0
    return Bar(
        *map(float, (np.median(errors), np.mean(errors <= bounds), ratio, 1 - is_given.mean()))
    )


def print_reliability(trials: int) -> None:
    print("Choosing ranks", file=sys.stderr)
    shares = {name: right_ranks(setting, trials) for name, setting in RANKS.items()}
    print(markdown(["", "right rank"], ([k, marked(v, v >= 0.9)] for k, v in shares.items())))
    print("Judging noisy fits", file=sys.stderr)
    rows = ([name, *map(str, verdicts(setting, trials))] for name, setting in NOISY.items())
    print("\n" + markdown([f"{trials} runs", "wrong", "wrong but ok", "right but not ok"], rows))
    print("Bounding solutions", file=sys.stderr)
    bars = {name: solution_bar(setting, 2 * trials) for name, setting in BARS.items()}
    cells = (
        [name, f"{error:.3f}", marked(c, c >= 0.93), marked(r, r <= 1.5), f"{refused:.2f}"]
        for name, (error, c, r, refused) in bars.items()
    )
    print("\n" + markdown(["", "true error", "covered", "bar / true", "refused"], cells))
