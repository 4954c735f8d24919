"""How numbers and their absence are written in a cell."""

import re

from ..reading import Decimal

_MISSING = {"", "na", "n/a", "#n/a", "n.a.", "nan", "<na>", "null", "none", "?", "-", "–", "."}
_MARKS = {"point": (".", ",'\u2019 "), "comma": (",", ".'\u2019 ")}
"""The decimal mark, and the thousands separators that go with it."""
_MONEY = "[$€£¥₹]"
_DIGITS = {
    decimal: rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+"
    for decimal, (mark, groups) in _MARKS.items()
}
_EXPONENT = r"[eE][-+]?\d+|[dD][-+]\d+"
_REAL = {
    decimal: re.compile(rf"([-+−]?)(?:{_MONEY} ?(-?))?({digits})({_EXPONENT})? ?(?:%|{_MONEY})?")
    for decimal, digits in _DIGITS.items()
}
_ANY = rf"(?:{_DIGITS['point']}|{_DIGITS['comma']})(?:{_EXPONENT})?"
_COMPLEX = re.compile(rf" ?\(?(?:[-+]?{_ANY} ?[-+] ?|[-+]?){_ANY}[ij]\)?|[-+]?inf(?:inity)?", re.I)
_MONTH = "Jan|Feb|Ma|Apr|Ju|Aug|Sep|Oct|Nov|Dec"
_UNIT = rf"[kmcµμn]?[gmlLs]|[kKMBh]|lbs?|°[CF]?|[*†]+| (?!{_MONTH})\D{{1,5}}"
_QUANTITY = re.compile(
    rf"(?:[<>≤≥~≈(]=? ?|[A-Z]{{1,2}}\$ ?|USD |EUR )?{_MONEY}?[-+−]?{_ANY}(?:[-)]|{_UNIT})?"
)
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_NUMBER = re.compile(
    "(?![a-hj-zA-HJ-Z])(?:{})".format(
        "|".join(p.pattern for p in (_PLAIN, *_REAL.values(), _COMPLEX))
    ),
    re.I,
)
_LONGEST = 400
"""Longer cells are text, which also bounds the work of matching them."""


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_plain(cell: str) -> bool:
    return len(cell) < _LONGEST and bool(_PLAIN.fullmatch(cell))


def is_number(cell: str) -> bool:
    return len(cell) < _LONGEST and bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_number(cell))


def is_quantity(cell: str) -> bool:
    """Meant as a number, such as '5 kg', '<0.1' or '(2.25)'."""
    return len(cell) < _LONGEST and bool(_QUANTITY.fullmatch(cell))


def is_integer(cell: str) -> bool:
    return cell.removeprefix("-").isdecimal()


def value_of(cell: str, decimal: Decimal) -> complex | None:
    """Without its currency or percent sign; None if it is no number with this decimal mark."""
    mark, groups = _MARKS[decimal]
    if len(cell) >= _LONGEST:
        return None
    if parts := _REAL[decimal].fullmatch(cell):
        digits = parts[3].translate({ord(mark): ".", **dict.fromkeys(map(ord, groups))})
        size = float(digits + (f"e{parts[4][1:]}" if parts[4] else ""))
        return -size if parts[2] or parts[1] in ("-", "−") else size
    if not _COMPLEX.fullmatch(cell) or groups[0] in cell:
        return None
    try:
        return complex(re.sub(r"(?<=[\d.])[iI]", "j", cell.replace(mark, ".").replace(" ", "")))
    except ValueError:
        return None


def whole_number(word: str) -> int | None:
    """The value of '3', '3.0' or '3.000e+00'. Codes such as '007' and '1e5' stay names."""
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,99})(?:[.,]0+)?", word):
        return int(re.split("[.,]", word)[0])
    is_scientific = re.fullmatch(r"-?\d\.\d+e\+\d\d", word)
    return int(float(word)) if is_scientific and float(word).is_integer() else None
