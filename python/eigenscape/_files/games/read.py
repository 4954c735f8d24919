"""A table or a frame with a game in each row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..._ids import Pairs
from ..._types import Array
from ..formats import suffix_of
from ..matrix_file import counted
from ..read import naming
from ..reading import Reading
from ..room import contents_of
from ..tables.sheets import Sheet, TextSheet
from ..tables.titles import find_columns
from .outcomes import TRUTHS, is_tie, outcomes_of
from .roles import WINNER, Roles, is_header, roles_of, side_of, titled

HOME = "home"
_CHOOSE = "Pass --columns WINNER,LOSER, or FIRST,SECOND,OUTCOME, or FIRST,SECOND,SCORE1,SCORE2."


@dataclass(frozen=True, eq=False)
class Games:
    pairs: Pairs
    outcome: Array | None
    weights: Array | None
    covariates: dict[str, Array]
    description: str = ""
    notices: tuple[str, ...] = ()


def _measure(sheet: Sheet, place: int, is_played: Array) -> Array:
    """Numbers, or words such as TRUE and FALSE. A game that was not played needs none."""
    words, places = sheet.words(place)
    truths = [TRUTHS.get(word.casefold(), np.nan) for word in words]
    if np.isnan(truths).all():
        values = sheet.numbers([place], may_lack=True)[:, 0]
    else:
        values = np.array(truths)[places]
    for row in np.flatnonzero(np.isnan(values) & is_played)[:1]:
        raise ValueError(f"{sheet.where(place, row)} is no number, TRUE or FALSE. Fill it in.")
    return values[is_played]


def _flags(sheet: Sheet, place: int, is_played: Array) -> Array:
    flags = _measure(sheet, place, is_played)
    for row in np.flatnonzero(is_played)[~np.isin(flags, (0, 1))][:1]:
        raise ValueError(f"{sheet.where(place, row)} is neither true nor false. Write 1 or 0.")
    return flags


def _by_scores(sheet: Sheet, places: tuple[int, int], is_open: Array) -> Array:
    own, others = sheet.numbers(places, may_lack=True).T
    for row in np.flatnonzero(is_open & (np.isnan(own) != np.isnan(others)))[:1]:
        where = sheet.where(places[int(np.isnan(others[row]))], row)
        raise ValueError(f"{where} is no score, but the other side has one. Fill it in.")
    return np.asarray((1 + np.sign(own - others)) / 2)


def _wins_or_ties(sheet: Sheet, roles: Roles, count: int) -> tuple[Array, list[int]]:
    """And the columns that show ties."""
    ties = {}
    for j in roles.outcomes:
        words, places = sheet.words(j)
        ties[j] = np.array(list(map(is_tie, words)))[places]
    if (flag := titled(sheet.titles, "(?:is )?(?:tied?|drawn?)")) is not None:
        words, places = sheet.words(flag)
        flags = [(TRUTHS | {"": 0, "0": 0, "1": 1}).get(word.casefold()) for word in words]
        if None not in flags:  # A tournament's draw is something else.
            ties[flag] = np.array(flags, bool)[places]
    if roles.scores:
        with suppress(ValueError):  # Tennis has scores such as '6 7 6'.
            ties[roles.scores[0]] = _by_scores(sheet, roles.scores, np.zeros(count, bool)) == 0.5
    is_tied = np.any([np.zeros(count, bool), *ties.values()], axis=0)
    return 1 - is_tied / 2, [j for j, found in ties.items() if found.any()]


def _outcome(sheet: Sheet, roles: Roles, pairs: Pairs, is_chosen: bool) -> tuple[Array, str]:
    """And how it was told."""
    names = [title or f"column {j + 1}" for j, title in enumerate(sheet.titles)]
    one, other = names[roles.first], names[roles.second]
    if roles.is_decided:
        outcome, used = _wins_or_ties(sheet, roles, len(pairs.first))
        return outcome, f"{one} beat {other}" + "".join(f", ties by {names[j]}" for j in used)
    outcome, used = np.full(len(pairs.first), np.nan), []
    for j in roles.outcomes:
        if np.isnan(outcome).any():
            title = "" if is_chosen and titled([names[j]], WINNER) is not None else names[j]
            # Beside better columns, a 'result' may be a margin or a remark.
            with suppress(*[ValueError] * bool(roles.scores or used)):
                told = outcomes_of(
                    *sheet.words(j), pairs, [one, other, title], partial(sheet.where, j)
                )
                outcome = np.where(np.isnan(outcome), told, outcome)
                used.append(j)
    if roles.scores and (is_open := np.isnan(outcome)).any():
        outcome = np.where(is_open, _by_scores(sheet, roles.scores, is_open), outcome)
        used += roles.scores
    return outcome, f"{one} against {other}, by {' and '.join(names[j] for j in used)}"


def _at_home(sheet: Sheet, roles: Roles, is_played: Array, home: bool | None) -> Array | None:
    """1 where the first is at home, and −1 where the second is."""
    neutral = titled(sheet.titles, "(?:is )?neutral(?: site| venue| ground| field)?")
    sides = [side_of(sheet.titles[j]) for j in (roles.first, roles.second)]
    is_sided = HOME in sides or not roles.is_decided
    if home is None and neutral is None and HOME in sides:
        sheet.notices.append(
            "no column says which games are neutral, so home advantage is left out"
        )
    if not (home or (home is None and neutral is not None and is_sided)):
        return None
    if not is_sided:
        raise ValueError("a winner and a loser do not tell who was at home. Leave --home out.")
    at_home = np.ones(is_played.sum()) if neutral is None else 1 - _flags(sheet, neutral, is_played)
    return (-1 if sides[1] == HOME else 1) * at_home if at_home.any() else None


def games_in(
    sheet: Sheet,
    remedy: str,
    columns: Sequence[str] | None = None,
    covariates: Sequence[str] = (),
    weights: str | None = None,
    home: bool | None = None,
) -> tuple[Games, Array]:
    """And which rows they are: a game without a result was not played."""
    titles = sheet.titles
    roles = roles_of(titles, columns, remedy)
    pairs = sheet.pairs(roles.first, roles.second)
    outcome, about = _outcome(sheet, roles, pairs, bool(columns))
    is_played = ~np.isnan(outcome)
    if not is_played.any():
        raise ValueError(f"no game has a result ({about}). Check those columns.")
    if unplayed := len(outcome) - int(is_played.sum()):
        sheet.notices.append(f"left out {counted(unplayed, 'game')} without a result")
    places = find_columns(covariates, titles, len(titles))
    measures = {titles[j] or f"column {j + 1}": _measure(sheet, j, is_played) for j in places}
    if (at_home := _at_home(sheet, roles, is_played, home)) is not None:
        measures = {HOME: at_home} | measures
    counts = find_columns([weights], titles, len(titles))[0] if weights else None
    if counts is None:
        counts = titled(titles, "weights?|counts?")
        counts = None if counts in (*places, *roles.outcomes, *(roles.scores or ())) else counts
    about += f", weighted by {titles[counts] or counts + 1}" if counts is not None else ""
    about += f"; covariates: {', '.join(measures)}" if measures else ""
    games = Games(
        Pairs(pairs.first[is_played], pairs.second[is_played], pairs.names),
        outcome[is_played],
        None if counts is None else _measure(sheet, counts, is_played),
        measures,
        f"{counted(len(outcome) - unplayed, 'comparison')}: {about}",
        tuple(sheet.notices),
    )
    return games, is_played


def read_games(
    path: Path, reading: Reading, covariates: Sequence[str], weights: str | None, home: bool | None
) -> Games:
    with naming(path):
        sheet = TextSheet(contents_of(path), suffix_of(path), reading, is_header)
        games, is_played = games_in(sheet, _CHOOSE, reading.columns, covariates, weights, home)
        if games.weights is not None and (games.weights < 0).any():
            row = np.flatnonzero(is_played)[games.weights.argmin()]
            line = sheet.columns[0].body.line_numbers[row]
            raise ValueError(f"line {line} has a negative weight. Give counts of games.")
    return replace(games, description=f"{games.description}; {sheet.dialect}")
