"""`complete`: fits a table of ratings, and answers under the table's own ids."""

import math
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._estimate.fit import Fit
from ..._files import saved
from ..._files.matrix_file import by, counted
from ..._files.ratings import Ratings, Vocabulary, read_ratings
from ..._files.room import require_room
from ..._models import matrix_completion as model
from ..._models.matrix_completion import Completion, Predictor
from .. import display, fitting, flags, outputs
from ..inputs import reading_of

SUMMARY = "fill in a matrix or a table of ratings from some of its entries"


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
    command.add_argument("--test", type=Path, metavar="FILE", help="score the fit on these ratings")
    fitting.add_stages(command)
    fitting.add_limits(command)
    flags.add_output(
        command, "the fit as .npz, the matrix as .npy, or the predictions (else the matrix) as .csv"
    )


class Answers(NamedTuple):
    """Predictions, or the best columns of each row."""

    name: str
    rows: list[str]
    cols: list[str]
    values: list[float]

    def lines(self) -> Iterator[tuple[str, str, float]]:
        return zip(self.rows, self.cols, self.values, strict=True)


def run(arguments: Namespace) -> bool:
    inputs = [arguments.file, arguments.predict, arguments.test]
    outputs.check(arguments, saved.ARRAY_SUFFIXES, list(filter(None, inputs)))
    fit, known = None, model.read_predictor(arguments.file)
    if known:
        _check_flags_for_saved(arguments)
        names = known.names
    else:
        ratings = _read_observed(arguments)
        names = ratings.names
    if arguments.top is not None and arguments.top < 1:
        raise ValueError(f"--top is {arguments.top}. Choose 1 or more.")
    pairs = arguments.predict and _read(arguments, arguments.predict, names, has_values=False)
    tests = arguments.test and _read(arguments, arguments.test, names)
    if tests and len(tests.values) == 0:
        raise ValueError("the test file has no values. Pass one that lists some.")
    if not known:
        _check_room_for_output(arguments, ratings)
        fit, known = _fit(arguments, ratings)

    lines, about = _summary(known, fit)
    is_ok, answers = known.status == "converged", None

    def save(path: Path) -> None:
        nonlocal answers
        answers = _save(path, known, fit, answers)

    def draw(path: Path) -> None:
        if fit:
            fitting.draw_low_rank(path, fit)

    try:
        answers = _predictions(known, pairs) if pairs else None
        answers = _best(known, arguments.top) if arguments.top else answers
    except (MemoryError, ValueError):
        # The fit was the long part, and can answer a smaller question later.
        if arguments.output and arguments.output.suffix.lower() == ".npz":
            outputs.write(arguments, is_ok, output=save)
        raise
    if pairs and (unseen := _count_unseen(known, pairs)):
        lines.append(f"Note: {counted(unseen, 'pair')} with an id that the fit has not seen.")
    if arguments.top and answers and not answers.rows:
        lines.append("Note: no entry is missing. Zeros count as ratings; mark holes with NaN.")
    if tests:
        about["test"] = score = _score(known, tests)
        lines.append(
            f"Test: RMSE {score['rmse']:.4g} and mean absolute error {score['mae']:.4g} on "
            f"{counted(score['count'], 'value')}, {score['unseen']:,} of them with an unseen id."
        )
    try:
        outputs.write(arguments, is_ok, output=save, plot=draw)
    finally:
        if answers and arguments.json:
            keys = ("row", "column", "prediction")
            about[answers.name] = [dict(zip(keys, line, strict=True)) for line in answers.lines()]
        elif answers:
            lines = [*_as_table(answers, known.names), *lines]
        display.show(arguments, lines, about)
    return is_ok


def _check_flags_for_saved(arguments: Namespace) -> None:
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
    with fitting.options(arguments) as options:
        fit = model.matrix_completion(
            seen,
            "auto" if arguments.rank is None else arguments.rank,
            symmetric=arguments.symmetric if may_be_symmetric else False,
            offsets=arguments.offsets,
            ridge=arguments.ridge,
            **options,
        )
    return fit, Predictor(fit.solution, ratings.names, seen, fit.report.status, fit.report.message)


def _summary(known: Predictor, fit: Fit[Completion] | None) -> tuple[list[str], dict[str, Any]]:
    solution, names = known.solution, known.names
    lines = [f"Completion: {by(solution.shape)}, rank {solution.rank}, ridge {solution.ridge:.4g}."]
    lines += fitting.verdict(fit) if fit else [f"Saved fit: {known.message}."]
    about = fitting.document(fit) if fit else {"ok": known.status == "converged"}
    about |= {name: getattr(solution, name) for name in ("shape", "rank", "ridge", "symmetric")}
    return lines, about | {
        "validation_error": solution.validation_error,
        "thin_rows": [names.row_ids[i] for i in solution.thin_rows],
        "thin_columns": [names.column_ids[j] for j in solution.thin_columns],
    }


def _count_unseen(known: Predictor, pairs: Ratings) -> int:
    return int(np.count_nonzero(np.minimum(*pairs.places_in(known.names)) < 0))


def _predictions(known: Predictor, pairs: Ratings) -> Answers:
    return Answers(
        "predictions",
        [pairs.names.row_ids[i] for i in pairs.rows],
        [pairs.names.column_ids[j] for j in pairs.cols],
        known.solution.predict(*pairs.places_in(known.names)).tolist(),
    )


def _best(known: Predictor, count: int) -> Answers:
    best = known.solution.top(min(count, known.solution.shape[1]), known.seen)
    rows, cols = np.nonzero(best >= 0)[0], best[best >= 0]
    return Answers(
        "top",
        [known.names.row_ids[i] for i in rows],
        [known.names.column_ids[j] for j in cols],
        known.solution.predict(rows, cols).tolist(),
    )


def _score(known: Predictor, tests: Ratings) -> dict[str, Any]:
    errors = known.solution.predict(*tests.places_in(known.names)) - tests.values
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mae": float(np.mean(abs(errors))),
        "count": len(errors),
        "unseen": _count_unseen(known, tests),
    }


def _titles(names: Vocabulary) -> tuple[str, ...]:
    return *(names.titles[:2] or ("row", "column")), "prediction"


def _as_table(answers: Answers, names: Vocabulary) -> Iterator[str]:
    row, column, value = _titles(names)
    left = min(max(map(len, (row, *answers.rows))), 40)
    right = min(max(map(len, (column, *answers.cols))), 40)
    yield f"{row:<{left}}  {column:<{right}}  {value}"
    yield from (f"{i:<{left}}  {j:<{right}}  {x:.7g}" for i, j, x in answers.lines())


def _save(
    path: Path, known: Predictor, fit: Fit[Completion] | None, answers: Answers | None
) -> Answers | None:
    """Returns the answers that are still to be printed."""
    suffix = path.suffix.lower()
    if suffix == ".csv" and answers:
        lines = ((saved.as_text(i), saved.as_text(j), x) for i, j, x in answers.lines())
        saved.save_table(path, map(saved.as_text, _titles(known.names)), lines)
        return None
    if suffix == ".npz" and fit:
        model.save(path, fit, known.names, known.seen)
    else:
        saved.save_array(path, known.solution.toarray(), known.names)
    return answers
