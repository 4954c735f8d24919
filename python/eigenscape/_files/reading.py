"""What the user says about a file, and what a command needs of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args, get_type_hints

Format = Literal["dense", "edges", "bipartite", "triplets", "samples"]
Decimal = Literal["point", "comma"]
Percent = Literal["fraction", "points"]
Repeats = Literal["sum", "mean"]

Purpose = Literal["any", "square", "operand", "rectangular", "ratings", "pairs"]
"""That of `read`; of eig; of a mass matrix; of svd; and of complete and its --predict."""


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
    purpose: Purpose = "any"
    length: int | None = None
    """How many rows another file says that this one has."""

    def __post_init__(self) -> None:
        for name in ("format", "repeats", "decimal", "percent"):
            choices = get_args(get_args(get_type_hints(Reading)[name])[0])
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name} is {value!r}. Choose one of: {', '.join(choices)}.")


class Unclear(ValueError):
    """A file has two readings. Each choice is a flag and what it would mean."""

    def __init__(self, cause: str, *choices: str) -> None:
        flags = f"{', '.join(choices[:-1])}, or {choices[-1]}" if choices[1:] else choices[0]
        super().__init__(f"{cause}. Pass {flags}.")
