"""`count`: how many eigenvalues lie in a band."""

from argparse import ArgumentParser, Namespace

from ... import _factors
from .. import display, flags, frequencies, solving
from ..inputs import read_square

SUMMARY = "count the eigenvalues in a band, without finding them"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command)
    solving.add_band(command, required=True)
    frequencies.add_flag(command)
    solving.add_mass(command)
    command.add_argument("--time-limit", type=float, metavar="SECONDS")
    command.add_argument("--json", action="store_true", help="print JSON instead of a sentence")


def run(arguments: Namespace) -> bool:
    aim = solving.aim_of(arguments)
    found = read_square(arguments, arguments.file, arguments.key)
    pencil = solving.read_pencil(arguments, aim, found)
    low, high = arguments.between
    try:
        with display.busy("Counting"):
            count = _factors.count(found, time_limit=arguments.time_limit, **pencil)
        noun, unit = ("mode", " Hz") if arguments.hz else ("eigenvalue", "")
        subject = f"1 {noun} lies" if count == 1 else f"{count} {noun}s lie"
        line = f"{subject} between {low:.15g} and {high:.15g}{unit}."
    except TimeoutError as error:
        count, line = None, f"There is no count: {error}"
    about = {"ok": count is not None, "count": count, "input": display.about_input(found)}
    display.show(arguments, [line], about)
    return count is not None
