"""Tables in Markdown."""

from collections.abc import Iterable


def markdown(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    first, *rest = (f"| {' | '.join(row)} |" for row in (names, *rows))
    return "\n".join([first, "|---" * len(names) + "|", *rest])


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.{2 if seconds < 0.002 else 1 if seconds < 0.02 else 0}f}"
