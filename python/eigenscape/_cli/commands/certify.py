"""`certify`: a verdict on any solver's vectors."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ... import _solve
from .. import display, flags, outputs, solving
from ..inputs import read_columns, read_square

SUMMARY = "judge whether any solver's vectors are the wanted eigenvectors"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command)
    command.add_argument(
        "vectors", type=Path, help="a saved result, or a file with vectors as columns"
    )
    solving.add_pencil(command, "that of a saved result, or else largest")
    solving.add_solving(command)
    flags.add_output(command, "the certificate as .npz")


def run(arguments: Namespace) -> bool:
    inputs = [arguments.file, arguments.vectors, *solving.operand_files(arguments)]
    outputs.check(arguments, (".npz",), inputs)
    found = read_square(arguments, arguments.file, arguments.key)
    own = solving.own_rows(arguments, found)
    vectors = read_columns(arguments, arguments.vectors, found)
    aim = solving.aim_of(arguments, vectors.aim)
    pencil = solving.read_pencil(arguments, aim, found)
    with display.progress_bar(None) as callback:
        certificate = _solve.certify(
            own, vectors.columns, callback=callback, **pencil, **solving.limits(arguments)
        )
    return solving.deliver(solving.collected(arguments, certificate), found, aim, arguments)
