"""`complete`: fits a table of ratings, and answers under the table's own ids."""

import math
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._estimate.fit import Fit
from ..._files import saved
from ..._files.matrix_file import by, counted
from ..._files.ratings import Ratings, Vocabulary, read_ratings
from ..._files.room import require_room
from ..._models import matrix_completion as model
from ..._models.matrix_completion import Completion, Predictor
from ..._types import Array
from .. import answers, display, fitting, flags, outputs
from ..answers import Answers
from ..inputs import reading_of

SUMMARY = "fill in a matrix or a table of ratings from some of its entries"

_MOST_NAMED = 10


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, help="a table of ratings, a matrix or a saved fit")
    command.add_argument(
        "--columns",
        type=flags.column_names,
        metavar="ROW,COLUMN,VALUE",
        help="titles, or numbers from 1 (default: as the table shows)",
    )
    command.add_argument(
        "--format",
        choices=("triplets", "dense"),
        type=str.lower,
        help="whether a table has one value on each line, or is a grid with holes",
    )
    command.add_argument("--rank", type=fitting.rank, help="a number (default: auto)")
    command.add_argument("--ridge", type=float, help="0 for an exact fit (default: from the data)")
    command.add_argument(
        "--symmetric", action=BooleanOptionalAction, help="whether a,b and b,a are one entry"
    )
    command.add_argument(
        "--offsets", action=BooleanOptionalAction, default=True, help="for rows and columns"
    )
    wanted = command.add_mutually_exclusive_group()
    wanted.add_argument("--predict", type=Path, metavar="PAIRS", help="a table of two ids a line")
    wanted.add_argument("--top", type=int, metavar="N", help="each row's best unrated columns")
    command.add_argument(
        "--min-count", type=int, metavar="N", help="for --top: only columns with this many ratings"
    )
    command.add_argument(
        "--clip",
        action=BooleanOptionalAction,
        help="keep predictions within the values' range (default: if they are ratings)",
    )
    command.add_argument("--test", type=Path, metavar="FILE", help="score the fit on these ratings")
    fitting.add_stages(command)
    fitting.add_limits(command)
    flags.add_output(
        command, "the fit as .npz, the matrix as .npy, or the predictions (else the matrix) as .csv"
    )


def run(arguments: Namespace) -> bool:
    inputs = [arguments.file, arguments.predict, arguments.test]
    outputs.check(arguments, saved.ARRAY_SUFFIXES, list(filter(None, inputs)))
    _check_top(arguments)
    with fitting.held_back() as reading:
        fit, known = None, model.read_predictor(arguments.file)
        if known:
            _check_flags_for_saved(arguments, known)
            names = known.names
            known = known._replace(value_range=None) if arguments.clip is False else known
        else:
            ratings = _read_observed(arguments)
            names = ratings.names
        pairs = arguments.predict and _read(arguments, arguments.predict, names, has_values=False)
        tests = arguments.test and _read(arguments, arguments.test, names)
        if tests and len(tests.values) == 0:
            raise ValueError("the test file has no values. Pass one that lists some.")
    if not known:
        _check_room_for_output(arguments, ratings)
        fit, known = _fit(arguments, ratings)

    lines, about = _summary(known, fit, reading)
    is_ok, asked = known.status == "converged", None

    def save(path: Path) -> None:
        nonlocal asked
        asked = _save(path, known, fit, asked)

    try:
        asked = answers.predictions(known, pairs) if pairs else None
        if arguments.top:
            asked = answers.best(known, arguments.top, arguments.min_count or 0)
    except (MemoryError, ValueError):
        # The fit was the long part, and can answer a smaller question later.
        if arguments.output and arguments.output.suffix.lower() == ".npz":
            outputs.write(arguments, is_ok, output=save)
        raise
    if pairs and (unseen := answers.count_unseen(known, pairs)):
        lines.append(f"Note: {counted(unseen, 'pair')} with an id that the fit has not seen.")
    if arguments.top and asked and not asked.rows:
        lines.append(
            f"Note: no unrated column has {arguments.min_count} ratings."
            if arguments.min_count
            else "Note: no entry is missing. Zeros count as ratings; mark holes with NaN."
        )
    if tests:
        about["test"] = score = answers.score(known, tests)
        lines.append(
            f"Test: RMSE {score['rmse']:.4g} and mean absolute error {score['mae']:.4g} on "
            f"{counted(score['count'], 'value')}, {score['unseen']:,} of them with an unseen id."
        )
    try:
        outputs.write(arguments, is_ok, output=save, plot=partial(_draw, arguments, known))
    finally:
        if asked and arguments.json:
            about[asked.name] = asked.records()
        elif asked:
            lines += asked.as_table(known.names)
        display.show(arguments, lines, about)
    return is_ok


def _check_top(arguments: Namespace) -> None:
    if arguments.top is not None and arguments.top < 1:
        raise ValueError(f"--top is {arguments.top}. Choose 1 or more.")
    if arguments.min_count is not None and (arguments.top is None or arguments.min_count < 0):
        raise ValueError(f"--min-count is {arguments.min_count}. Choose 0 or more, with --top.")


def _check_flags_for_saved(arguments: Namespace, known: Predictor) -> None:
    if arguments.clip and known.value_range is None:
        raise ValueError(f"--clip needs the table: {arguments.file} was saved without its range.")
    for name in ("rank", "ridge", "symmetric", "plot"):
        if getattr(arguments, name) is not None:
            raise ValueError(f"--{name} needs the table, but {arguments.file} is a saved fit.")
    if arguments.output and arguments.output.suffix.lower() == ".npz":
        raise ValueError(f"{arguments.file} is a saved fit already. Write a .csv or .npy file.")


def _read(
    arguments: Namespace, path: Path, known: Vocabulary | None = None, has_values: bool = True
) -> Ratings:
    reading = reading_of(arguments, purpose="ratings" if has_values else "pairs")
    if known:
        columns = reading.columns and reading.columns[: 2 + has_values]
        is_only_table = arguments.file.suffix.lower() == ".npz"
        flagged = replace(reading, key=None) if is_only_table else None
        reading = replace(
            flagged or reading.for_further_file(purpose=reading.purpose), columns=columns
        )
    found = read_ratings(path, reading, known)
    display.say("; ".join((f"Read {path}: {found.description}", *found.notices)), arguments.json)
    return found


def _read_observed(arguments: Namespace) -> Ratings:
    ratings = _read(arguments, arguments.file)
    if len(ratings.rows) == ratings.shape[0] > 1 and not arguments.symmetric:
        raise ValueError(
            f"{arguments.file}: each row's id occurs once. List one row, column and value on each "
            "line, and name those columns with --columns; for a grid, pass --format dense."
        )
    return ratings.with_shared_ids() if arguments.symmetric else ratings


def _check_room_for_output(arguments: Namespace, ratings: Ratings) -> None:
    suffix = arguments.output and arguments.output.suffix.lower()
    if suffix == ".npy" or (suffix == ".csv" and not (arguments.predict or arguments.top)):
        size = math.prod(ratings.shape) * ratings.values.itemsize
        require_room(size, f"the whole matrix for {arguments.output}", "Write an .npz instead.")


def _fit(arguments: Namespace, ratings: Ratings) -> tuple[Fit[Completion], Predictor]:
    seen = model.rows_with_repeats(ratings.rows, ratings.cols, ratings.values, ratings.shape)
    may_be_symmetric = ratings.names.row_ids == ratings.names.column_ids
    with fitting.options(arguments, default_bars=False) as options:
        fit = model.matrix_completion(
            seen,
            "auto" if arguments.rank is None else arguments.rank,
            symmetric=arguments.symmetric if may_be_symmetric else False,
            offsets=arguments.offsets,
            ridge=arguments.ridge,
            **options,
        )
    ends = None
    if arguments.clip:
        ends = float(ratings.values.min()), float(ratings.values.max())
    elif arguments.clip is None and fit.solution.ridge > 0 and not fit.report.recovered:
        ends = answers.range_of(ratings.values)
    report = fit.report
    return fit, Predictor(fit.solution, ratings.names, seen, report.status, report.message, ends)


def _unit(known: Predictor) -> str:
    """The title of the values, as in "0.84 stars" or "0.84 in rating"."""
    title = "".join(known.names.titles[2:3])
    if len(known.solution.column_scales) > 0:
        return " in a column of typical spread"
    return title and (f" {title}" if title.endswith("s") else f" in {title}")


def _outcome(known: Predictor, fit: Fit[Completion] | None) -> str:
    error = known.solution.validation_error
    if known.status != "converged" and not fit:
        return f"Not recovered: {known.message}."
    if known.status == "converged" and error is not None and known.message.startswith("converged"):
        return f"Completed, with a typical error of {error:.2g}{_unit(known)}."
    return fitting.outcome(fit) if fit else f"Saved fit: {known.message}."


def _loose_ids(known: Predictor) -> list[str]:
    solution, names = known.solution, known.names
    return [
        f"Loose {noun}: {', '.join(ids[i] for i in lines[:_MOST_NAMED])}"
        + (f" and {len(lines) - _MOST_NAMED:,} more." if len(lines) > _MOST_NAMED else ".")
        for noun, ids, lines in (
            ("rows", names.row_ids, solution.loose_rows),
            ("columns", names.column_ids, solution.loose_columns),
        )
        if len(lines) > 0
    ]


def _summary(
    known: Predictor, fit: Fit[Completion] | None, reading: list[str]
) -> tuple[list[str], dict[str, Any]]:
    solution, names = known.solution, known.names
    lines = [_outcome(known, fit), *_loose_ids(known)]
    lines += [f"Completion: {by(solution.shape)}, rank {solution.rank}.", *reading]
    if known.value_range:
        lines.append("Note: predictions are kept from {:g} to {:g}.".format(*known.value_range))
    lines += fitting.details(fit) if fit else []
    about = fitting.document(fit) if fit else {"ok": known.status == "converged"}
    about |= {name: getattr(solution, name) for name in ("shape", "rank", "ridge", "symmetric")}
    return lines, about | {
        "validation_error": solution.validation_error,
        "thin_rows": [names.row_ids[i] for i in solution.thin_rows],
        "thin_columns": [names.column_ids[j] for j in solution.thin_columns],
        "loose_rows": [names.row_ids[i] for i in solution.loose_rows],
        "loose_columns": [names.column_ids[j] for j in solution.loose_columns],
        "value_range": known.value_range,
    }


def _trials(arguments: Namespace, known: Predictor) -> Array:
    """As `Completion.ranks`. Around a rank that was given, they are fitted now."""
    solution = known.solution
    if len(solution.ranks) > 0:
        return solution.ranks
    ranks = {*(2**power for power in range(solution.rank.bit_length() + 1)), solution.rank}
    rows = []
    for rank in sorted(ranks):
        with suppress(ValueError):  # The entries may not hold this rank.
            fit = model.matrix_completion(
                known.seen,
                rank,
                symmetric=solution.symmetric,
                offsets=arguments.offsets,
                certify=False,
                seed=arguments.seed,
                time_limit=arguments.time_limit,
            )
            rows.append((rank, fit.report.misfit, fit.solution.validation_error))
    return np.array(rows, float).reshape(-1, 3)


def _draw(arguments: Namespace, known: Predictor, path: Path) -> None:
    figure = outputs.new_figure(11, 4)
    errors, sizes = figure.subplots(1, 2)
    ranks, misfits, values = _trials(arguments, known).T
    label = f"held-out error{_unit(known)}".replace("error ", "error, ", 1)
    if np.isnan(values[ranks == known.solution.rank]).all():
        label, values = "misfit (an exact fit holds nothing out)", misfits
        errors.set_yscale("log")
    tried = np.unique(ranks[~np.isnan(values)])
    lowest = np.array([np.nanmin(values[ranks == rank]) for rank in tried])
    errors.plot(tried, lowest, "o-")
    errors.axvline(known.solution.rank, color="C3", linestyle=":", label="this fit")
    errors.set_xscale("log", base=2)
    errors.set_xticks(tried, [f"{rank:g}" for rank in tried], minor=False)
    errors.set(title="The error at each rank that was tried", xlabel="rank", ylabel=label)
    errors.legend()
    fitting.draw_values(sizes, known.solution)
    outputs.save_figure(path, figure)


def _save(
    path: Path, known: Predictor, fit: Fit[Completion] | None, asked: Answers | None
) -> Answers | None:
    """Returns the answers that are still to be printed."""
    suffix = path.suffix.lower()
    if suffix == ".csv" and asked:
        asked.save(path, known.names)
        return None
    if suffix == ".npz" and fit:
        model.save(path, fit, known)
    else:
        saved.save_array(path, answers.clipped(known, known.solution.toarray()), known.names)
    return asked
