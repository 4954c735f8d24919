"""What the commands without a surrogate share: the flags of their stages, and how they print."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._estimate.fit import FitReport
from . import display, flags
from .display import Input


def add_stages(command: ArgumentParser, proves: str) -> None:
    flags.add_refine(command)
    flags.add_certify(command, proves)
    flags.add_budget(command)


@contextmanager
def options(arguments: Namespace, found: Input) -> Iterator[dict[str, Any]]:
    """Says what was read, and gives the keywords of every stage, with a progress bar."""
    display.say_input(f"Read {arguments.file}", found, arguments.json)
    names = ("refine", "certify", "seed", "max_products", "time_limit")
    with display.progress_bar(None) as callback:
        yield {name: getattr(arguments, name) for name in names} | {"callback": callback}


@contextmanager
def then_showing(
    arguments: Namespace, found: Input, report: FitReport, table: list[str], about: dict[str, Any]
) -> Iterator[None]:
    """Files come first, so that a closed pipe cannot lose them; a failed write still prints."""
    try:
        yield
    finally:
        is_ok = report.status == "converged"
        lines = [*table, *(f"Note: {notice}." for notice in report.notices)]
        verdict = "Converged" if is_ok else "Not ok"
        lines.append(f"{verdict} ({report.method}, {report.seconds:.2g} s): {report.message}.")
        read = {"description": found.description, "notices": found.notices}
        display.show(arguments, lines, {"ok": is_ok, **about, "report": report, "input": read})
