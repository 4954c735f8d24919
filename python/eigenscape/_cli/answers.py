"""What a completion answers under a table's own ids: predictions, rankings and scores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._files import saved
from .._files.ratings import Ratings, Vocabulary
from .._models.matrix_completion import Predictor
from .._types import Array

_WIDEST_ID = 40


class Answers(NamedTuple):
    """Predictions, or the best columns of each row."""

    name: str
    rows: list[str]
    cols: list[str]
    values: dict[str, Array]
    """The prediction, and perhaps the ends of its interval."""

    def lines(self) -> Iterator[tuple[Any, ...]]:
        return zip(self.rows, self.cols, *(v.tolist() for v in self.values.values()), strict=True)

    def records(self) -> list[dict[str, Any]]:
        keys = ("row", "column", *self.values)
        return [dict(zip(keys, line, strict=True)) for line in self.lines()]

    def titles(self, names: Vocabulary) -> tuple[str, ...]:
        return *(names.titles[:2] or ("row", "column")), *self.values

    def as_table(self, names: Vocabulary) -> Iterator[str]:
        row, column, *others = self.titles(names)
        left = min(max(map(len, (row, *self.rows))), _WIDEST_ID)
        right = min(max(map(len, (column, *self.cols))), _WIDEST_ID)
        lines = ((i, j, *(f"{x:.7g}" for x in values)) for i, j, *values in self.lines())
        for i, j, *cells in ((row, column, *others), *lines):
            yield f"{i:<{left}}  {j:<{right}}  {'  '.join(f'{c:<10}' for c in cells)}".rstrip()

    def save(self, path: Path, names: Vocabulary) -> None:
        lines = ((saved.as_text(i), saved.as_text(j), *values) for i, j, *values in self.lines())
        saved.save_table(path, map(saved.as_text, self.titles(names)), lines)


def range_of(values: Array) -> tuple[float, float] | None:
    """The ends of a scale of ratings. Values pile up there, unlike those of a measured quantity."""
    ends = float(values.min()), float(values.max())
    lowest, highest = ((values == end).sum() for end in ends)
    has_few_levels = 10 * len(np.unique(values)) <= len(values)
    # Counts have few levels too, but their largest is rare.
    is_capped = highest > max(2, len(values) / 500)
    return ends if is_capped and (has_few_levels or lowest > 2) else None


def clipped(known: Predictor, values: Array) -> Array:
    return values if known.value_range is None else np.clip(values, *known.value_range)


def count_unseen(known: Predictor, pairs: Ratings) -> int:
    return int(np.count_nonzero(np.minimum(*pairs.places_in(known.names)) < 0))


def predictions(known: Predictor, pairs: Ratings) -> Answers:
    places = pairs.places_in(known.names)
    values = {"prediction": known.solution.predict(*places)}
    if len(known.solution.widths) > 0:
        values["lower"], values["upper"] = known.solution.interval(*places)
    return Answers(
        "predictions",
        [pairs.names.row_ids[i] for i in pairs.rows],
        [pairs.names.column_ids[j] for j in pairs.cols],
        {name: clipped(known, each) for name, each in values.items()},
    )


def best(known: Predictor, count: int, least_count: int) -> Answers:
    found = known.solution.top(min(count, known.solution.shape[1]), known.seen, least_count)
    rows, cols = np.nonzero(found >= 0)[0], found[found >= 0]
    return Answers(
        "top",
        [known.names.row_ids[i] for i in rows],
        [known.names.column_ids[j] for j in cols],
        {"prediction": clipped(known, known.solution.predict(rows, cols))},
    )


def score(known: Predictor, tests: Ratings) -> dict[str, Any]:
    errors = clipped(known, known.solution.predict(*tests.places_in(known.names))) - tests.values
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mae": float(np.mean(abs(errors))),
        "count": len(errors),
        "unseen": count_unseen(known, tests),
    }
