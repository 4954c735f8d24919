"""What the user says about a file, and what a command needs of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_type_hints

Format = Literal["dense", "edges", "bipartite", "triplets", "samples"]
Decimal = Literal["point", "comma"]
Percent = Literal["fraction", "points"]
Lookalikes = Literal["same", "apart"]
Repeats = Literal["sum", "mean"]

Purpose = Literal["any", "square", "landscape", "operand", "rectangular", "ratings", "pairs"]
"""That of `read`; of eig; of landscape; of a mass matrix; of svd; of complete; of --predict."""

_SPELLING = ("decimal", "percent", "encoding", "lookalikes")


@dataclass(frozen=True)
class Reading:
    """None leaves a choice to the file. `read` explains the fields."""

    format: Format | None = None
    key: str | None = None
    header: bool | None = None
    columns: Sequence[str] | None = None
    symmetric: bool | None = None
    repeats: Repeats | None = None
    comments: bool | None = None
    decimal: Decimal | None = None
    percent: Percent | None = None
    encoding: str | None = None
    feature_type: str | None = None
    lookalikes: Lookalikes | None = None
    purpose: Purpose = "any"
    length: int | None = None
    """How many rows another file says that this one has."""
    has_flags: bool = True
    """Whether the user's flags reach this file."""

    @property
    def is_square(self) -> bool:
        return self.purpose in ("square", "landscape", "operand")

    def for_further_file(self, **said: Any) -> "Reading":
        """Only the flags about spelling apply to all files."""
        spelling = {name: getattr(self, name) for name in _SPELLING}
        return Reading(**{"has_flags": False, **spelling, **said})

    def __post_init__(self) -> None:
        for name in ("format", "repeats", "decimal", "percent", "lookalikes"):
            choices = get_args(get_args(get_type_hints(Reading)[name])[0])
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")


class Unclear(ValueError):
    """A file has two readings. Each choice is a flag and what it would mean."""

    def __init__(self, cause: str, *choices: str) -> None:
        *others, last = choices
        flags = (
            f"{', '.join(others)}, or {last}" if " " in "".join(others) else " or ".join(choices)
        )
        super().__init__(f"{cause}. Pass {flags}.")
