"""Scores and ranks from comparisons of pairs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._core import ranking as core
from .._estimate.fit import (
    FitReport,
    as_fit_report,
    as_start,
    save_fields,
    stage_options,
    warn_unless_converged,
)
from .._files.games.outcomes import outcomes_of
from .._files.games.read import Games, games_in
from .._files.saved import as_text, save_table
from .._files.tables.sheets import FrameSheet, words_of
from .._ids import Pairs, as_floats, as_list, as_pairs, as_rows, distinct
from .._objects import is_frame
from .._options import Callback, real
from .._results import Eigenpairs
from .._types import Array

__all__ = ["Ranking", "ranking"]

COLUMNS = ("items", "scores", "errors", "lower", "upper", "best_rank", "worst_rank", "groups")
_TITLES = ("item", "score", "error", "lower", "upper", "best_rank", "worst_rank", "group")
_PASS_COLUMNS = "Pass the columns of the two sides and of the outcome, in place of the frame."


@dataclass(frozen=True, eq=False)
class Ranking:
    """The first eight arrays have an entry for each item, best first."""

    items: Array
    scores: Array
    """They average zero in each group. A lead of s means odds of exp(s)."""
    errors: Array = field(repr=False)
    """Standard errors."""
    lower: Array = field(repr=False)
    upper: Array = field(repr=False)
    best_rank: Array = field(repr=False)
    """From 1, within the item's group."""
    worst_rank: Array = field(repr=False)
    groups: Array = field(repr=False)
    """Items of different groups never meet. From 0, largest first."""
    coefficients: Array
    coefficient_errors: Array
    covariate_names: tuple[str, ...]
    """Empty unless the covariates had titles."""
    ridge: float
    spectral: Eigenpairs | None = field(repr=False)
    """The largest group's warm start."""
    report: FitReport
    """Its misfit is the mean log loss."""

    @property
    def ok(self) -> bool:
        """Whether the scores have converged, and have their errors."""
        return self.report.status == "converged"

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {item: at for at, item in enumerate(self.items.tolist())}

    def predict(self, first: Any, second: Any, covariates: Any = None) -> Array:
        """The chance that the first wins, with a tie as half a win.

        An unseen item scores 0. Between two groups it is NaN, unless there is a ridge. Covariates
        that are left out are zeros.
        """
        pairs, sides = as_pairs(first, second), []
        for numbers in pairs[:2]:
            ids, places = np.unique(numbers, return_inverse=True)
            known = [self._places.get(each, -1) for each in pairs.ids(ids).tolist()]
            sides.append(np.array(known, np.int64)[places])
        if is_frame(covariates):
            titles = list(map(str, covariates.columns))
            if lacking := [name for name in self.covariate_names if name not in titles]:
                raise ValueError(
                    f"the covariates have no column {lacking[0]!r}. Title them as in "
                    "covariate_names, or pass an array in that order."
                )
            if self.covariate_names:
                covariates = covariates.iloc[:, list(map(titles.index, self.covariate_names))]
        z = as_rows(covariates, "covariates")
        model = self.scores, self.groups, self.coefficients, self.ridge
        return core.predict(*model, sides[0], sides[1], z)


def ranking(
    first: Any,
    second: Any = None,
    outcome: Any = None,
    *,
    weights: Any = None,
    covariates: Any = None,
    ridge: float | Literal["auto"] | None = None,
    confidence: float = 0.95,
    refine: bool = True,
    certify: bool = True,
    seed: int = 0,
    max_products: int | None = None,
    time_limit: float | None = None,
    callback: Callback | None = None,
) -> Ranking:
    """Fits Bradley and Terry's model: the first wins with the chance logistic(sᵢ − sⱼ + zᵀβ).

    Args:
        first: The name or number of one side of each game. Or a pandas frame of games, whose
            columns are recognised as the command `rank` does it.
        second: The other side.
        outcome: 1 if the first won (the default), 0 if it lost, and 0.5 for a tie. Words such as
            the winner's name and "tie" do too.
        weights: How many games each row stands for.
        covariates: One column or several, from the first's side, such as "is at home".
        ridge: The λ of a penalty λ‖scores‖²/2. "auto" chooses the one that predicts left-out games
            best. Default: 0 if the likelihood has a maximum, and else "auto".
        confidence: Of the intervals and the ranges of rank.
        refine: If false, the scores are those of the warm start.
        certify: Whether that start is then certified.

    The other arguments are those of `eigenpairs`.

    Warns:
        ConvergenceWarning: The fit was cut short, or has not converged.

    Raises:
        ValueError: Lengths differ, a number is out of range, a covariate cannot be told from the
            scores or decides its games alone, or the ridge is 0 and there is no maximum.
    """
    options = stage_options(refine, certify, seed, max_products, time_limit, callback)
    model = core.RankingOptions()
    if isinstance(ridge, str) and ridge != "auto":
        raise ValueError(f'ridge is {ridge!r}. Pass a number, or "auto".')
    model.chooses_ridge, model.confidence = isinstance(ridge, str), real(confidence, "confidence")
    model.ridge = None if ridge is None or isinstance(ridge, str) else real(ridge, "ridge")
    games, z = _games_of(first, second, outcome, weights, covariates)
    pairs, titles = games.pairs, tuple(games.covariates)
    lists = (np.empty(0) if each is None else each for each in (games.outcome, games.weights))
    shares, counts = map(np.ascontiguousarray, lists)
    names = [] if pairs.names is None else list(map(str, pairs.names))
    found = core.ranking(*pairs[:2], shares, counts, z, names, titles, options, model)
    result = Ranking(
        items=pairs.ids(found.items),
        **{name: getattr(found, name) for name in COLUMNS[1:]},
        coefficients=found.coefficients,
        coefficient_errors=found.coefficient_errors,
        covariate_names=titles,
        ridge=found.ridge,
        spectral=as_start(found.spectral),
        report=as_fit_report(found.report, games.notices),
    )
    warn_unless_converged(result.report)
    return result


def _column(values: Any, role: str) -> Array | None:
    if values is None:
        return None
    column = as_floats(as_list(values, role), role)
    if column.ndim != 1 or column.size == 0:
        raise ValueError(f"{role} has shape {column.shape}. Give one number to each comparison.")
    return column


def _outcome(outcome: Any, pairs: Pairs, titles: list[str]) -> Array | None:
    given = None if outcome is None else as_list(outcome, "outcome")
    is_numeric = getattr(getattr(given, "dtype", None), "kind", "O") in "biuf"
    if given is None or is_numeric or not any(isinstance(e, str) for e in distinct(given)[0]):
        return _column(given, "outcome")
    if not len(given) == len(pairs.first) == len(pairs.second):
        return np.ones(len(given))  # The core names the lengths.
    words, places = words_of(given)
    return outcomes_of(
        words, places, pairs, titles, lambda row: f"outcome[{row}]: {words[places[row]]!r}"
    )


def _games_of(
    first: Any, second: Any, outcome: Any, weights: Any, covariates: Any
) -> tuple[Games, Array]:
    """And the covariates, which the games list only if they have titles."""
    counts, z = _column(weights, "weights"), as_rows(covariates, "covariates")
    titles = list(getattr(covariates, "columns", [getattr(covariates, "name", None)]))
    are_titled = None not in titles and len(set(map(str, titles))) == z.shape[1]
    named = dict(zip(map(str, titles), z.T, strict=True)) if are_titled else {}
    if second is not None:
        pairs = as_pairs(first, second)
        sides = [str(getattr(side, "name", "")) for side in (first, second)]
        return Games(pairs, _outcome(outcome, pairs, [*sides, ""]), counts, named), z
    if isinstance(first, Games):
        games = replace(first, notices=())
    elif is_frame(first) and outcome is None:
        games, is_played = games_in(FrameSheet(first), _PASS_COLUMNS)
        games = replace(games, notices=(f"read {games.description}", *games.notices))
        if counts is not None:
            counts = counts[is_played] if len(counts) == len(first) else counts
            games = replace(games, weights=counts)
        if covariates is not None:
            notices = ("the covariates given replace that of home",) * bool(games.covariates)
            games = replace(games, covariates=named, notices=games.notices + notices)
            return games, z[is_played] if len(z) == len(first) else z
    else:
        raise ValueError("second is missing. Pass both sides, or one pandas frame of games alone.")
    return games, np.column_stack(list(games.covariates.values())) if games.covariates else z


def in_elo(result: Ranking) -> Ranking:
    """For showing and saving: a lead of 400 means odds of 10. It cannot predict."""
    factor = 400 / np.log(10)
    levels = {name: 1000 + factor * getattr(result, name) for name in ("scores", "lower", "upper")}
    sizes = ("errors", "coefficients", "coefficient_errors")
    return replace(result, **levels, **{name: factor * getattr(result, name) for name in sizes})


def save(path: Path, result: Ranking, is_elo: bool) -> None:
    if path.suffix.lower() == ".npz":
        names = np.array(result.covariate_names, str)
        save_fields(path, "ranking", result, covariate_names=names, elo=is_elo)
    else:
        items = [as_text(item) if isinstance(item, str) else item for item in result.items]
        columns = (getattr(result, name).tolist() for name in COLUMNS[1:])
        save_table(path, _TITLES, zip(items, *columns, strict=True))
