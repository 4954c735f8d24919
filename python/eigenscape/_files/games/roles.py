"""What the titles of a table of games say about its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..matrix_file import listed
from ..tables.titles import find_columns

_SIDES = (
    {"a", "1", "home", "h", "left", "white", "first"},
    {"b", "2", "away", "visitor", "visiting", "right", "black", "second"},
)
_AWAY = {"away", "visitor", "visiting"}
_DECIDED = ({"winner", "winning", "w"}, {"loser", "losing", "l"})
_SPELLED = [side - {"w", "l"} for side in _DECIDED]
_ANY_SIDE = set().union(*_SIDES, *_DECIDED)
_THING = "(?:team|player|model|item|system|fighter|club|school|option|response|competitor)"
_NAMES = ("", f"(?:{_THING} )?name", _THING, f"(?:{_THING} )?id")
"""What is left of a title without its side, the likeliest first."""
_SCORES = ("(?:team )?(?:score|goals?|points|pts|runs)(?: final| ft)?", "winner(?: model)?")
_GOALS = (("fthg", "ftag"), ("hg", "ag"))
WINNER = "winner|choice|label|preference|preferred"
"""Such a column names a side, so its 0 and 1 may count the sides."""
_OUTCOME = r"outcome|result|res|ftr|(?:\w+ )?w[io]ns?"


class Roles(NamedTuple):
    first: int
    second: int
    outcomes: tuple[int, ...] = ()
    """A later column tells the games that an earlier one leaves open, and then the scores do."""
    scores: tuple[int, int] | None = None
    is_decided: bool = False
    """The first has won, unless those columns show a tie."""


def _words(title: str) -> list[str]:
    return [w.lower() for w in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", title[:100])]


def _split(title: str) -> tuple[str, str] | None:
    """Its side's word, and the rest. In 'winner_model_a', that is the last."""
    words = _words(title)
    if len(words) == 1 and (joined := re.fullmatch(r"(home|away|winner|loser)(\w+)", words[0])):
        words = list(joined.groups())
    sided = [at for at, word in enumerate(words) if word in _ANY_SIDE]
    return (words.pop(sided[-1]), " ".join(words)) if sided else None


def side_of(title: str) -> str:
    return (_split(title) or ("",))[0]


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
    return (
        _pair(titles, _NAMES, _SPELLED)
        or _pair(titles, _NAMES[1:], _DECIDED)
        or (_pair(titles, [".*"], _SPELLED) if len(titles) < 6 else None)
    )


def _scores(titles: Sequence[str], ends: tuple[int, int]) -> tuple[int, int] | None:
    own, other = (side_of(titles[j]) for j in ends)
    if found := _pair(titles, _SCORES, [{own, own[0]}, _AWAY if own == "home" else {other}]):
        return found
    for home, away in _GOALS:
        at_home, visiting = titled(titles, home), titled(titles, away)
        if at_home is not None and visiting is not None and own == "home":
            return at_home, visiting
    return None


def recognised(titles: Sequence[str]) -> Roles | None:
    """Two sides come in the order of the file, from whose first an outcome is told."""
    ends, decided = _pair(titles, _NAMES, _SIDES), _decided_pair(titles)
    scores = ends and _scores(titles, ends)
    found = (titled(titles, WINNER), titled(titles, _OUTCOME))
    outcomes = tuple(j for j in found if j is not None and j not in (decided or ()))
    if decided and not scores:
        own_scores = _pair(titles, _SCORES[:1], _SPELLED)
        return Roles(*decided, outcomes, own_scores, is_decided=True)
    if not ends or not (scores or outcomes):
        return None
    if ends[0] > ends[1]:
        return Roles(ends[1], ends[0], outcomes, scores and (scores[1], scores[0]))
    return Roles(*ends, outcomes, scores)


def is_header(row: Sequence[str]) -> bool:
    is_telling = all(row) and titled(row, "winner|loser|result|outcome") is not None
    return bool(recognised(row) or (len(row) > 1 and is_telling))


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
            return Roles(first, second, is_decided=True)
        case [first, second, outcome]:
            return Roles(first, second, (outcome,))
        case [first, second, own, others]:
            return Roles(first, second, (), (own, others))
    raise ValueError(f"{len(places)} different columns are chosen. {remedy}")
