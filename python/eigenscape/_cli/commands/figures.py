"""`eigenscape figures`: the paper's three figures, recomputed."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np

from ... import plot
from ..._core import simulation as core
from ..._files.saved import save_table
from ..._options import checked_seed
from ..._types import Array
from ...landscape._models import Model, as_simulation
from ...plot import _sphere
from .. import display, outputs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUMMARY = "recompute the three figures of Li, Tang and Wakin"

MODELS: tuple[Model, ...] = get_args(Model)
SAMPLE_TRIALS = (20, 20, 20, 20)
GAP_TRIALS = (200, 300, 20, 80)
"""Near a tie one distance varies by over half its mean, so the paper's 20 trials are too few."""


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=True, help="folder for PNG and CSV"
    )
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--json", action="store_true", help="print JSON instead of a table")


class Trend(NamedTuple):
    means: Array
    standard_errors: Array
    slope: float


class Sweep(NamedTuple):
    trials: int
    settings: Array
    distance: Trend
    subspace_distance: Trend
    noise_slope: float
    noise_factor: float


def run(arguments: Namespace) -> bool:
    seed, folder = checked_seed(arguments.seed), arguments.output
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Name a folder for the figures.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in (f"figure{number}.{suffix}" for number in (1, 2, 3) for suffix in ("png", "csv")):
        outputs.check_writable(folder / name, [])

    with display.steps_bar("Simulating", 2 * len(MODELS)) as advance:
        samples = _sweeps(core.sweep_samples, SAMPLE_TRIALS, seed, advance)
        gaps = _sweeps(core.sweep_gap, GAP_TRIALS, seed, advance)
    _figure_1(folder, seed)
    _figure_2(folder, samples)
    _figure_3(folder, gaps)
    print(_as_json(samples, gaps) if arguments.json else _as_table(samples, gaps, folder))
    return True


def _sweeps(
    experiment: Callable[[core.Model, core.SweepOptions], core.Sweep],
    trials: tuple[int, ...],
    seed: int,
    advance: Callable[[], None],
) -> dict[Model, Sweep]:
    sweeps = {}
    options = core.SweepOptions()
    for model, count in zip(MODELS, trials, strict=True):
        options.seed, options.trials = seed, count
        found = experiment(core.Model[model], options)
        sweeps[model] = Sweep(
            count,
            np.array(found.settings),
            _as_trend(found.distance),
            _as_trend(found.subspace_distance),
            found.noise_slope,
            found.noise_factor,
        )
        advance()
    return sweeps


def _as_trend(found: core.Trend) -> Trend:
    return Trend(np.array(found.means), np.array(found.standard_errors), found.slope)


def _title(model: Model) -> str:
    return model.replace("_", " ").capitalize()


def _figure_1(folder: Path, seed: int) -> None:
    figure = outputs.new_figure(14, 7.2)
    rows: list[list[Any]] = []
    marks: dict[str, Any] = {}
    for model, (above, below) in zip(MODELS, figure.subplots(2, len(MODELS)).T, strict=True):
        data = as_simulation(model, np.dtype(float), core.sphere_example(core.Model[model], seed))
        plot.sphere(data.population, above)
        plot.sphere(data.surrogate, below, population=data.population)
        for axes, name, M in (
            (above, "population", data.population),
            (below, "empirical", data.surrogate),
        ):
            axes.set_title(f"{_title(model)}: {name}")
            axes.get_legend().remove()
            marks |= {
                label: mark for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
            }
            for kind, cost, vectors in _sphere.critical_points(_sphere.entries(M)):
                rows += ([model, name, kind, cost, *x] for x in vectors.T.tolist())
    figure.suptitle(
        "Figure 1. The cost on the sphere, n = 3; half is shown, as x and −x agree. "
        "Below: the draw of median error among 21."
    )
    figure.legend(
        marks.values(), marks, loc="outside lower center", ncols=len(marks), frameon=False
    )
    outputs.save_figure(folder / "figure1.png", figure, dpi=100)
    save_table(folder / "figure1.csv", ["model", "risk", "kind", "cost", "x1", "x2", "x3"], rows)


def _draw_trend(axes: Axes, settings: Array, trend: Trend, name: str, colour: str) -> None:
    label = f"{name}: slope {round(trend.slope, 2) + 0:.2f}".replace("-", "−")
    axes.errorbar(
        settings, trend.means, trend.standard_errors, fmt="o-", ms=4, color=colour, label=label
    )


def _draw_sweeps(
    path: Path,
    title: str,
    sweeps: dict[Model, Sweep],
    decorate: Callable[[Axes, Model, Sweep], None],
) -> None:
    """Saves the picture, and its numbers beside it."""
    figure = outputs.new_figure(14, 4.3)
    rows: list[list[Any]] = []
    for axes, (model, sweep) in zip(
        figure.subplots(1, 4, sharey=True), sweeps.items(), strict=True
    ):
        axes.set(title=f"{_title(model)}, {sweep.trials} trials", xscale="log", yscale="log")
        _draw_trend(axes, sweep.settings, sweep.distance, "distance", "C1")
        _draw_trend(axes, sweep.settings, sweep.subspace_distance, "‖sin Θ‖", "C0")
        decorate(axes, model, sweep)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.grid(color="0.92")
        axes.legend(loc="lower left", fontsize=9)
        for i, setting in enumerate(sweep.settings.tolist()):
            trends = (sweep.distance, sweep.subspace_distance)
            cells = ((t.means[i], t.standard_errors[i], t.slope) for t in trends)
            rows.append(
                [model, setting, sweep.trials, *(float(cell) for part in cells for cell in part)]
            )
    axes.set_yticks([0.05, 0.1, 0.2, 0.5, 1, 2])
    axes.set_ylim(0.03, 2)
    figure.supylabel("from the empirical minimum to the truth", fontsize=10)
    figure.suptitle(f"{title} Means and standard errors.")
    outputs.save_figure(path, figure, dpi=100)
    measures = ("distance", "subspace_distance")
    names = [f"{name}{part}" for name in measures for part in ("", "_standard_error", "_slope")]
    save_table(path.with_suffix(".csv"), ["model", "setting", "trials", *names], rows)


def _figure_2(folder: Path, sweeps: dict[Model, Sweep]) -> None:
    def decorate(axes: Axes, model: Model, sweep: Sweep) -> None:
        x, means = sweep.settings, sweep.subspace_distance.means
        if model == "matrix_completion":
            law = sweep.noise_factor * np.sqrt((1 - x) / x)
            axes.plot(x, law, "k--", lw=1, zorder=3, label=f"{sweep.noise_factor:.2f} √((1 − p)/p)")
            axes.set(xlabel="share of entries seen, p", xticks=[0.1, 0.2, 0.3, 0.5, 0.9])
        else:
            axes.plot(x, means[2] * np.sqrt(x[2] / x), "k--", lw=1, zorder=3, label="slope −½")
            axes.set(xlabel="measurements, m", xticks=x)

    _draw_sweeps(
        folder / "figure2.png",
        "Figure 2. The error against the amount of data, for n = 100.",
        sweeps,
        decorate,
    )


def _figure_3(folder: Path, sweeps: dict[Model, Sweep]) -> None:
    def decorate(axes: Axes, model: Model, sweep: Sweep) -> None:
        t, means = sweep.settings, sweep.distance.means
        if model == "phase_retrieval":
            axes.set_xlabel("t = ‖x‖²")
        else:
            axes.plot(t, means[2] * t[2] / t, "k--", lw=1, label="the paper's 1/t")
            axes.set_xlabel("t, for the eigenvalues 2 and 2 − t")
        axes.set_xticks([0.02, 0.05, 0.1, 0.2, 0.5, 1, 1.8])

    title = "Figure 3. The error against the gap, for n = 100 and m = 6000 or p = 0.6."
    title += " Slopes are fitted on t ≤ 0.5."
    _draw_sweeps(folder / "figure3.png", title, sweeps, decorate)


def _as_json(samples: dict[Model, Sweep], gaps: dict[Model, Sweep]) -> str:
    def fields(sweep: Sweep) -> dict[str, Any]:
        return {
            "trials": sweep.trials,
            "settings": sweep.settings,
            "distance": sweep.distance._asdict(),
            "subspace_distance": sweep.subspace_distance._asdict(),
        }

    completion = samples["matrix_completion"]
    return display.dumps(
        {
            "figure2": {model: fields(sweep) for model, sweep in samples.items()},
            "figure3": {model: fields(sweep) for model, sweep in gaps.items()},
            "completion_law": {"factor": completion.noise_factor, "slope": completion.noise_slope},
        }
    )


def _as_table(samples: dict[Model, Sweep], gaps: dict[Model, Sweep], folder: Path) -> str:
    def row(name: str, values: Any, width: int = 6) -> str:
        return f"{name:<30}" + "".join(f"{value:>{width}.2f}" for value in values)

    completion = samples["matrix_completion"]
    lines = [
        f"{'Figure 2: slope against m or p':<30}{'|sin Theta|':>13}{'distance':>13}",
        *(
            row(f"  {model}", (sweep.subspace_distance.slope, sweep.distance.slope), 13)
            for model, sweep in samples.items()
        ),
        f"Completion follows {completion.noise_factor:.2f} sqrt((1 - p)/p), "
        f"with slope {completion.noise_slope:.2f} against it.",
        "",
        row("Figure 3: mean distance at t =", gaps[MODELS[0]].settings),
        *(row(f"  {model}", sweep.distance.means) for model, sweep in gaps.items()),
        "",
        display.printable(f"Figures 1 to 3 are in {folder}, as PNG and CSV."),
    ]
    return "\n".join(lines)
