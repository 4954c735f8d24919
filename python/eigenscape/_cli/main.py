"""The command line's entry point."""

import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from .._places import placed
from .._ranks import FailedElsewhere
from .._results import ConvergenceWarning, RoundingWarning
from . import commands
from .arguments import parser
from .display import printable
from .spread import spread_over, world

FAILED = 1
BAD_INPUT = 2
NOT_CERTIFIED = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def _run(arguments: Namespace, comm: Any) -> bool:
    """Turns the faults that a user can mend into complaints, which reach every rank."""
    try:
        # A missing GPU is reported before any file is read.
        with warnings.catch_warnings(), placed(None, getattr(arguments, "device", None), comm):
            warnings.simplefilter("ignore", ConvergenceWarning)  # The output says it.
            warnings.simplefilter("ignore", RoundingWarning)
            is_fine = commands.named(arguments.command).run(arguments)
        sys.stdout.flush()
        return is_fine
    except BrokenPipeError:
        raise
    except MemoryError:
        complaint = "out of memory. Choose a smaller k or rank, or use a larger machine."
    except OSError as error:
        complaint = f"{error.filename or 'output'}: {error.strerror or error}. Check the path."
    raise ValueError(complaint)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = parser(words[0] if words else None).parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # It may lack the letters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    comm = None
    try:
        comm = world(arguments)
        with spread_over(comm) as arguments.spread:
            return 0 if _run(arguments, comm) else NOT_CERTIFIED
    except KeyboardInterrupt:
        print("eigenscape: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except FailedElsewhere:
        return FAILED  # That rank says why.
    except ValueError as error:
        if comm is None or comm.rank == 0:
            print(f"eigenscape: {printable(str(error))}", file=sys.stderr, flush=True)
        return BAD_INPUT
