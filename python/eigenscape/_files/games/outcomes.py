"""The ways in which a cell says who won."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..._ids import Pairs
from ..._types import Array
from ..tables.spelling import is_missing, value_of, whole_number
from .roles import is_second_side, side_of, titled

_TIE = re.compile(r"tie\b.*|tie[d_].*|draw[n_]?\b.*|d|t|x|=|½|both[ _]?(?:bad|good)|equal")
_SCORE = re.compile(r"(\d{1,9}|½|1/2) ?[-–:] ?(\d{1,9}|½|1/2)")
_TRUTHS = (("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f"))
_OF_THE_FIRST = (*_TRUTHS, ("win", "loss"), ("won", "lost"), ("w", "l"), ("first", "second"))
_SIDES = (
    ("a", "b"),
    ("h", "a"),
    ("home", "away"),
    ("left", "right"),
    ("white", "black"),
    ("model_a", "model_b"),
)
TRUTHS = {word: float(word == pair[0]) for pair in _TRUTHS for word in pair}


def _number(word: str) -> float | None:
    value = value_of(word, "comma" if "," in word else "point")
    return None if value is None or value.imag or "%" in word else value.real


def _by_name(words: list[str], places: Array, pairs: Pairs) -> Array:
    """1 or 0 where a cell names one of the two, and else NaN."""
    names = np.union1d(pairs.first, pairs.second) if pairs.names is None else pairs.names
    number = {str(n): int(n) if pairs.names is None else at for at, n in enumerate(names)}
    found = [number.get(word, number.get(str(whole_number(word)))) for word in words]
    is_known = np.array([each is not None for each in found])[places]
    winners = np.array([each or 0 for each in found])[places]
    are_winners = [is_known & (winners == side) for side in pairs[:2]]
    return np.select(are_winners, [1.0, 0.0], np.nan)


def _vocabulary(words: set[str], titles: Sequence[str]) -> dict[str, float]:
    """The pair of words that covers most cells. Alone, 'A' may be the first or the away side."""
    own = [(titles[0].lower(), titles[1].lower()), (side_of(titles[0]), side_of(titles[1]))]
    own += [(own[1][0][:1], own[1][1][:1])]
    numbered = [("1", "2")] * ("2" in words and "0" not in words)
    sides = [pair[:: -1 if is_second_side(titles[0]) else 1] for pair in (*_SIDES, *numbered)]
    fitting = [p for p in own if p[0] != p[1] and not p[0].isdigit() and not p[1].isdigit()]
    best = max([*fitting, *sides, *_OF_THE_FIRST], key=lambda pair: len(words & set(pair)))
    return {best[0]: 1.0, best[1]: 0.0}


def _value(word: str, known: dict[str, float], titles: Sequence[str]) -> float | None:
    if word in known:
        return known[word]
    if is_missing(word) or word == "*":
        return np.nan
    if _TIE.fullmatch(word) or word == "1/2":
        return 0.5
    if score := _SCORE.fullmatch(word):
        own, others = (int(part) if part.isdecimal() else 0.5 for part in score.groups())
        return 0.5 if own == others else float((own > others) != is_second_side(titles[0]))
    number = _number(word)
    return number if number is not None and 0 <= number <= 1 else None


def outcomes_of(
    words: list[str],
    places: Array,
    pairs: Pairs,
    titles: Sequence[str],
    where: Callable[[int], str],
) -> Array:
    """The first's share of each game, or NaN if it was not played.

    `titles` are those of the two sides and, unless the user has chosen it, of this column.
    """
    is_winner = titled(titles[2:], "winner") is not None
    folded = [word.strip().casefold() for word in words]
    known = _vocabulary(set(folded), titles)
    values = [_value(word, known, titles) for word in folded]
    are_shares = all(value is not None for value in values) and any(map(_number, folded))
    is_open = np.array([value is not None and value not in (0, 1) for value in values])[places]
    spelled = np.array([np.inf if value is None else value for value in values])[places]
    if is_winner or not are_shares:
        named = _by_name(words, places, pairs)
        is_left = np.isnan(named) & ~is_open
        if not is_left.any() or (np.isinf(spelled) & ~np.isnan(named)).any():
            spelled = np.where(np.isnan(named), np.where(is_open, spelled, np.inf), named)
        elif are_shares and "2" not in known:
            raise ValueError(
                f"{where(0)} may number the winner's side, or say whether the first won. "
                "Write 1 where the first won and 0 where it lost, and title the column 'outcome'."
            )
    for row in np.flatnonzero(np.isinf(spelled))[:1]:
        raise ValueError(
            f"{where(row)} names neither side. Write the winner's name or 'tie'; or 1 if the first "
            "won, 0 if it lost and 0.5 for a tie."
        )
    return spelled
