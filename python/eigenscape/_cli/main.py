"""The command line's entry point."""

import os
import sys
import warnings
from collections.abc import Sequence

from .._places import placed
from .._results import ConvergenceWarning
from . import analyses, commands, complete, demo, figures, landscape, phase, sense
from .arguments import parser
from .display import printable

BAD_INPUT = 2
NOT_CERTIFIED = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    command = {
        "eig": commands.eig,
        "svd": commands.svd,
        "certify": commands.certify,
        "landscape": landscape.run,
        "figures": figures.run,
        "phase": phase.run,
        "sense": sense.run,
        "complete": complete.run,
        "pca": analyses.run_pca,
        "communities": analyses.run_communities,
        "demo": demo.run,
    }
    try:
        # A missing GPU is reported before any file is read.
        with warnings.catch_warnings(), placed(None, getattr(arguments, "device", None)):
            warnings.simplefilter("ignore", ConvergenceWarning)  # The output says it.
            is_fine = command[arguments.command](arguments)
        sys.stdout.flush()
        return 0 if is_fine else NOT_CERTIFIED
    except KeyboardInterrupt:
        print("eigenscape: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except MemoryError:
        complaint = "out of memory. Choose a smaller k or rank, or use a larger machine."
    except OSError as error:
        complaint = f"{error.filename or 'output'}: {error.strerror or error}. Check the path."
    except ValueError as error:
        complaint = str(error)
    print(f"eigenscape: {printable(complaint)}", file=sys.stderr)
    return BAD_INPUT
