"""`svd`: the extreme singular triplets of any matrix."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ... import _solve
from ..._files import saved
from .. import display, flags, outputs, solving
from ..inputs import read_input

SUMMARY = "find and certify the extreme singular triplets of any matrix"


def add_flags(command: ArgumentParser) -> None:
    flags.add_input(command, "dense, unless its header says otherwise")
    solving.add_starting(command)
    command.add_argument(
        "--which", choices=("largest", "smallest"), type=str.lower, default="largest"
    )
    solving.add_solving(command)
    flags.add_output(command, "everything as .npz, or the left and right vectors as .csv")


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, saved.RESULT_SUFFIXES, [arguments.file])
    found = read_input(arguments, arguments.file, arguments.key, "rectangular")
    own = solving.own_rows(arguments, found)
    k, starting = solving.k_and_start(arguments, found, by_rows=False)
    with display.progress_bar(k) as callback:
        result = _solve.svd(own, k, arguments.which, callback=callback, **starting)
    result = replace(result, left=arguments.spread.collect(result.left, arguments))
    return solving.deliver(result, found, saved.Aim(arguments.which), arguments)
