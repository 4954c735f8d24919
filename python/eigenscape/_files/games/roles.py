"""What the titles of a table of games say about its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..matrix_file import listed
from ..tables.titles import find_columns

_SIDES = (
    {"a", "1", "home", "h", "left", "white", "first", "winner", "winning", "w"},
    {"b", "2", "away", "visitor", "visiting", "right", "black", "second", "loser", "losing", "l"},
)
_DECIDED = {"winner", "winning", "w", "loser", "losing", "l"}
_THING = "(?:team|player|model|item|system|fighter|club|school|option|response|competitor)"
_NAMES = ("", f"(?:{_THING} )?name", _THING, f"(?:{_THING} )?id")
"""What is left of a title without its side, the likeliest first."""
_SCORES = ("(?:team )?(?:score|goals?|points|pts|runs)(?: final| ft)?", "winner(?: model)?")
_GOALS = (("fthg", "ftag"), ("hg", "ag"))
_OUTCOME = "outcome|result|res|ftr|preference|preferred|choice|label|(?:first |home )?w[io]ns?"


class Roles(NamedTuple):
    """Without an outcome or scores, the first has won."""

    first: int
    second: int
    outcome: int | None = None
    scores: tuple[int, int] | None = None


def _words(title: str) -> list[str]:
    return [w.lower() for w in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", title[:100])]


def _split(title: str) -> tuple[str, str] | None:
    """Its side's word, and the rest. In 'winner_model_a', that is the last."""
    words = _words(title)
    if len(words) == 1 and (joined := re.fullmatch(r"(home|away|winner|loser)(\w+)", words[0])):
        words = list(joined.groups())
    sided = [at for at, word in enumerate(words) if word in _SIDES[0] | _SIDES[1]]
    return (words.pop(sided[-1]), " ".join(words)) if sided else None


def side_of(title: str) -> str:
    return (_split(title) or ("",))[0]


def is_second_side(title: str) -> bool:
    return side_of(title) in _SIDES[1]


def titled(titles: Sequence[str], pattern: str) -> int | None:
    found = (j for j, title in enumerate(titles) if re.fullmatch(pattern, " ".join(_words(title))))
    return next(found, None)


def _pair(
    titles: Sequence[str], stems: Sequence[str], sides: Sequence[set[str]]
) -> tuple[int, int] | None:
    """Two titles that differ only in their sides."""
    parts = [(j, *part) for j, title in enumerate(titles[:500]) if (part := _split(title))]
    for stem in stems:
        for one, side, rest in parts:
            if side in sides[0] and re.fullmatch(stem, rest):
                for other, its_side, its_rest in parts:
                    if its_side in sides[1] and its_rest == rest:
                        return one, other
    return None


def _decided_pair(titles: Sequence[str]) -> tuple[int, int] | None:
    sides = [side & _DECIDED for side in _SIDES]
    spelled = [side - {"w", "l"} for side in sides]
    return (
        _pair(titles, _NAMES, spelled)
        or _pair(titles, _NAMES[1:], sides)
        or (_pair(titles, [".*"], spelled) if len(titles) < 6 else None)
    )


def _scores(titles: Sequence[str], ends: tuple[int, int]) -> tuple[int, int] | None:
    if found := _pair(titles, _SCORES, [side - _DECIDED for side in _SIDES]):
        return found
    for home, away in _GOALS:
        one, other = titled(titles, home), titled(titles, away)
        if one is not None and other is not None and side_of(titles[ends[0]]) == "home":
            return one, other
    return None


def recognised(titles: Sequence[str]) -> Roles | None:
    """Two sides tell more than a winner and a loser, which hide ties and who was at home."""
    sides = [side - _DECIDED for side in _SIDES]
    ends = _pair(titles, _NAMES, sides)
    winner, outcome = titled(titles, "winner"), titled(titles, _OUTCOME)
    decided = _decided_pair(titles)
    if ends and winner is not None and not decided:
        return Roles(*ends, winner)
    if ends and (scores := _scores(titles, ends)):
        return Roles(*ends, None, scores)
    if decided:
        return Roles(*decided)
    return Roles(*ends, outcome) if ends and outcome is not None else None


def roles_of(titles: Sequence[str], wanted: Sequence[str] | None, remedy: str) -> Roles:
    if wanted:
        places = find_columns(wanted, titles, len(titles))
    elif found := recognised(titles):
        return found
    elif any(titles) or len(titles) != 2:
        columns = f"its columns are {listed(titles, 12)}" if any(titles) else "it has no header"
        raise ValueError(f"it does not say who won: {columns}. {remedy}")
    else:
        places = [0, 1]
    match places:
        case [first, second]:
            return Roles(first, second)
        case [first, second, outcome]:
            return Roles(first, second, outcome)
        case [first, second, own, others]:
            return Roles(first, second, None, (own, others))
    raise ValueError(f"{len(places)} different columns are chosen. {remedy}")
