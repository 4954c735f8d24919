"""`python -m eigenscape script.py`, or `-m module`: runs a program patched."""

import builtins
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from .._files.matrix_file import counted
from .._scipy.patch import patch
from . import commands
from .main import BAD_INPUT


def names_a_program(words: Sequence[str]) -> bool:
    first = words[0] if words else ""
    is_script = first.endswith(".py") or Path(first).is_file()
    return first == "-m" or (is_script and first not in commands.NAMES)


def _run_script(path: Path) -> None:
    """runpy would take the module away at its end, before exit handlers can pickle its classes."""
    if not getattr(sys.flags, "safe_path", False) and not sys.flags.isolated:
        sys.path[0] = str(path.resolve().parent)
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=str(path), __builtins__=builtins)
    exec(compile(path.read_bytes(), path, "exec"), vars(main))


def run(words: Sequence[str]) -> int:
    """The program sees the arguments and the search path that Python would give it."""
    is_module = words[0] == "-m"
    sys.argv[:] = words[is_module:]
    if not sys.argv or not (is_module or Path(sys.argv[0]).is_file()):
        fault = f"{sys.argv[0]}: no such script." if sys.argv else "-m needs a module's name."
        print(f"eigenscape: {fault} Check the command.", file=sys.stderr)
        return BAD_INPUT
    # It is never undone, since the program's threads and exit handlers may outlast this call.
    calls = patch()
    try:
        if is_module:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            _run_script(Path(sys.argv[0]).absolute())
    finally:
        served = counted(calls.served, "call")
        print(f"eigenscape: served {served}, and passed {calls.passed:,} to SciPy", file=sys.stderr)
    return 0
