"""`rank`: scores and ranks from a table of games."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path

from ... import plot
from ..._files import saved
from ..._files.games.read import read_games
from ..._models import ranking as model
from .. import flags, outputs, staging
from ..inputs import reading_of

SUMMARY = "rank the items of games or comparisons, with intervals"

_NAME_WIDTH = 40
_MOST_DRAWN = 200


def _ridge(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor 'auto'") from None


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, help="a table with a game in each row")
    command.add_argument(
        "--ridge", type=_ridge, help="a number or auto (default: 0 if a maximum exists, else auto)"
    )
    command.add_argument("--confidence", type=float, default=0.95, help="(default: 0.95)")
    command.add_argument(
        "--elo", action="store_true", help="give 1000 + 400 s / ln 10 for each score s"
    )
    command.add_argument(
        "--top", type=int, default=20, metavar="N", help="print and draw so many (default: 20)"
    )
    group = command.add_argument_group("reading the file")
    group.add_argument(
        "--columns",
        type=flags.column_names,
        metavar="A,B,...",
        help="winner and loser; or two sides and the outcome; or two sides and their scores",
    )
    group.add_argument(
        "--covariates",
        type=flags.column_names,
        default=(),
        metavar="A,B,...",
        help="columns that may favour the first side",
    )
    group.add_argument("--weights", metavar="COLUMN", help="how many games each row stands for")
    group.add_argument(
        "--home",
        action=BooleanOptionalAction,
        help="fit the home side's advantage (default: if there is a column 'neutral')",
    )
    flags.add_spelling(group)
    staging.add_stages(command, "prove the warm start, with --no-refine")
    flags.add_output(command, "the whole table as .csv, or everything as .npz")


def _table(result: model.Ranking, top: int, is_elo: bool, confidence: float) -> list[str]:
    names = [str(item)[:_NAME_WIDTH] for item in result.items[:top]]
    width, style = max(map(len, ["item", *names])), "7.0f" if is_elo else "7.3f"
    has_groups = bool(result.groups.any())
    interval = f"{100 * confidence:g}% interval"
    lines = [
        f"{'':>4} {'item':<{width}} {'score':>7} {interval:>18}  ranks" + "    group" * has_groups
    ]
    for at, name in enumerate(names):
        score, low, high = (f"{x[at]:{style}}" for x in (result.scores, result.lower, result.upper))
        ranks = "-".join(dict.fromkeys(map(str, (result.best_rank[at], result.worst_rank[at]))))
        line = f"{at + 1:>4} {name:<{width}} {score} {low} to {high}  {ranks:<9}"
        lines.append(f"{line}{result.groups[at]}" if has_groups else line.rstrip())
    if more := len(result.items) - len(names):
        lines.append(f"and {more:,} more, which -o saves.")
    effects = zip(
        result.covariate_names, result.coefficients, result.coefficient_errors, strict=True
    )
    lines += [f"Effect of {name}: {x:.4g}, standard error {e:.2g}." for name, x, e in effects]
    return lines + [f"Ridge: {result.ridge:.3g}."] * (result.ridge > 0)


def _draw(path: Path, result: model.Ranking, top: int) -> None:
    rows = min(top, len(result.items), _MOST_DRAWN)
    figure = outputs.new_figure(7.5, 1.5 + 0.22 * rows)
    plot.ranking(result, figure.add_subplot(), top=rows)
    outputs.save_figure(path, figure)


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    if (top := arguments.top) < 1:
        raise ValueError(f"--top is {top}. Choose at least 1.")
    chosen = arguments.covariates, arguments.weights, arguments.home
    games = read_games(arguments.file, reading_of(arguments), *chosen)
    with staging.options(arguments, games) as stages:
        own = {"ridge": arguments.ridge, "confidence": arguments.confidence}
        result = model.ranking(games, **own, **stages)
    result = model.in_elo(result) if arguments.elo else result
    names = (*model.COLUMNS, "covariate_names", "coefficients", "coefficient_errors", "ridge")
    about = {name: getattr(result, name) for name in names} | {"elo": arguments.elo}
    table = _table(result, top, arguments.elo, arguments.confidence)
    with staging.then_showing(arguments, games, result.report, table, about):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result, arguments.elo),
            plot=lambda path: _draw(path, result, top),
        )
    return result.ok
