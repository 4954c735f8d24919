"""The ways in which a cell says who won."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ..._ids import Pairs
from ..._types import Array
from ..tables.spelling import is_missing, value_of, whole_number
from .roles import WINNER, side_of, titled

_TIE = re.compile(r"tie\b.*|tie[d_].*|draw[n_]?\b.*|d|t|x|=|½|1/2|both[ _]?(?:bad|good)|equal")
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
    ("w", "b"),
)
TRUTHS = {word: float(word == pair[0]) for pair in _TRUTHS for word in pair}


def _number(word: str) -> float | None:
    value = value_of(word, "comma" if "," in word else "point")
    return None if value is None or value.imag or "%" in word else value.real


def is_tie(word: str) -> bool:
    return bool(_TIE.fullmatch(word.strip().casefold()))


def _by_name(words: list[str], places: Array, pairs: Pairs) -> Array:
    """1 or 0 where a cell names one of the two, infinite for another item, and else NaN."""
    names = np.union1d(pairs.first, pairs.second) if pairs.names is None else pairs.names
    number = {str(n): int(n) if pairs.names is None else at for at, n in enumerate(names)}
    found = [number.get(word, number.get(str(whole_number(word)))) for word in words]
    is_known = np.array([each is not None for each in found])[places]
    winners = np.array([each or 0 for each in found])[places]
    are_winners = [is_known & (winners == side) for side in pairs[:2]]
    return np.select([*are_winners, is_known], [1.0, 0.0, np.inf], np.nan)


def _vocabulary(words: set[str], titles: Sequence[str]) -> dict[str, float]:
    """The pair of words that covers most cells. Those for sides follow the sides' titles."""
    one, other = map(side_of, titles[:2])
    sides = [*_SIDES, *[("1", "2")] * ("2" in words and "0" not in words)]
    pairs = [(titles[0].lower(), titles[1].lower()), *[(one, other)] * one.isalpha()]
    pairs += [(b, a) if other.startswith(a) or one.startswith(b) else (a, b) for a, b in sides]
    best = max([*pairs, *_OF_THE_FIRST], key=lambda pair: len(words & set(pair)))
    return {best[0]: 1.0, best[1]: 0.0}


def _value(word: str, known: dict[str, float]) -> float:
    """Infinite if it means nothing."""
    if word in known:
        return known[word]
    if is_missing(word) or word == "*":
        return np.nan
    if is_tie(word):
        return 0.5
    if score := _SCORE.fullmatch(word):
        own, others = (int(part) if part.isdecimal() else 0.5 for part in score.groups())
        return 0.5 if own == others else float(own > others)
    number = _number(word)
    return number if number is not None and 0 <= number <= 1 else np.inf


def outcomes_of(
    words: list[str],
    places: Array,
    pairs: Pairs,
    titles: Sequence[str],
    where: Callable[[int], str],
) -> Array:
    """The first's share of each game, or NaN if it was not played.

    `titles` are those of the two sides and of this column. Numbers, scores and words such as 'win'
    are from the first's side, unless this column's title names the other, as 'home_win' may.
    """
    folded = [word.strip().casefold() for word in words]
    known = _vocabulary(set(folded), titles)
    shares = np.array([_value(word, known) for word in folded])[places]
    is_winner = titled(titles[2:], WINNER) is not None
    are_numbers = any(_number(word) in (0, 1) and word not in known for word in folded)
    if is_winner or not are_numbers:
        named = _by_name(words, places, pairs)
        is_open = np.isnan(named) & ~np.isin(shares, (0, 1, np.inf))
        strays = (~np.isfinite(named) & ~is_open).sum()
        if strays == 0 or (not are_numbers and strays < np.isfinite(named).sum()):
            shares = np.where(is_open, shares, np.where(np.isnan(named), np.inf, named))
        elif are_numbers:
            raise ValueError(
                f"{where(0)} may number the winner's side, or say whether the first won. "
                "Write 1 where the first won and 0 where it lost, and title the column 'outcome'."
            )
    for row in np.flatnonzero(np.isinf(shares))[:1]:
        raise ValueError(
            f"{where(row)} names neither side. Write the winner's name or 'tie'; or 1 if the first "
            "won, 0 if it lost and 0.5 for a tie."
        )
    is_turned = side_of(titles[2]) == side_of(titles[1]) != "" and not is_winner
    return 1 - shares if is_turned else shares
