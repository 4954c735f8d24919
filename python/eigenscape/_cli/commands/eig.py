"""`eig`: the extreme eigenpairs of a matrix or a graph, or those in a band."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import get_args

from ... import _solve
from ..._files import saved
from ..._solve import Method
from .. import display, flags, frequencies, outputs, solving
from ..inputs import read_square

SUMMARY = "find and certify the extreme eigenpairs of a matrix or graph, or a band"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command)
    solving.add_starting(command)
    command.add_argument("--method", choices=get_args(Method), type=str.lower, default="auto")
    solving.add_pencil(command, "largest, or smallest with --hz", takes_band=True)
    command.add_argument(
        "--preconditioner", type=Path, metavar="FILE", help="a rough inverse; selects LOBPCG"
    )
    solving.add_solving(command)
    flags.add_output(command, "everything as .npz, or the vectors as .csv")


def run(arguments: Namespace) -> bool:
    outputs.check(
        arguments, saved.RESULT_SUFFIXES, [arguments.file, *solving.operand_files(arguments)]
    )
    if arguments.between and arguments.k is not None:
        raise ValueError("--between finds every value in its band. Leave out -k.")
    aim = solving.aim_of(arguments)
    found = read_square(arguments, arguments.file, arguments.key)
    own = solving.own_rows(arguments, found)
    pencil = solving.read_pencil(arguments, aim, found)
    k, starting = solving.k_and_start(arguments, found, by_rows=True)
    wanted = None if aim.between else k
    with display.progress_bar(wanted) as callback:
        result = _solve.eigenpairs(
            own, wanted, method=arguments.method, callback=callback, **pencil, **starting
        )
    certificate = result.certificate and solving.collected(arguments, result.certificate)
    vectors = arguments.spread.collect(result.vectors, arguments)
    result = replace(result, vectors=vectors, certificate=certificate)
    modes, notice = frequencies.modes_of(result, found.matrix) if arguments.hz else (None, None)
    if notice and arguments.spread.is_first:
        display.say(notice, arguments.json)
    return solving.deliver(result, found, aim, arguments, modes)
