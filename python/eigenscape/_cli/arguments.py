"""The command line's parser, made of each command's flags."""

import re
from argparse import ArgumentParser

from .. import __version__, instruction_set, thread_count
from . import commands


def parser(first_word: str | None = None) -> ArgumentParser:
    """If the line's first word names a command, the others are not loaded, which starts faster."""
    # Abbreviations would break as flags are added.
    root = ArgumentParser(
        prog="eigenscape",
        description="Leading eigenpairs of large matrices, with a certificate that none is missed.",
        epilog="Exit status: 0 fine, 2 bad input, 3 not converged or not certified.",
        allow_abbrev=False,
    )
    about = f"eigenscape {__version__} (kernels: {instruction_set()}, threads: {thread_count()})"
    root.add_argument("--version", action="version", version=about)
    choices = root.add_subparsers(dest="command", required=True)
    for name in commands.NAMES:
        if first_word in commands.NAMES and first_word != name:
            choices.add_parser(name)
            continue
        command = commands.named(name)
        summary = command.SUMMARY
        added = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Before Python 3.14, argparse takes the value of `--near -1e-3` for a flag.
        added._negative_number_matcher = re.compile(r"-(\.?\d|inf)", re.IGNORECASE)
        command.add_flags(added)
    return root
