"""Makes SciPy's solvers ours, for every library.

Libraries keep SciPy's functions under names of their own, in partials and in closures. So no name
is rebound: the functions themselves get new code, and later their old code back.
"""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, FunctionType
from typing import Any

from scipy.sparse.linalg import _eigen

from .._results import FallbackWarning
from .common import is_standing_in, warn
from .eigsh import eigsh
from .lobpcg import lobpcg
from .svds import svds

_lock = threading.RLock()
_active: list["Patch"] = []
_originals: dict[FunctionType, FunctionType] = {}
_in_scipy = ContextVar("in_scipy", default=False)
"""SciPy's `svds` calls the other two. Once it has a call, it keeps all of it."""
_SCIPY_MAY_COPE = (ValueError, TypeError, MemoryError, RuntimeError, LookupError, AssertionError)
"""Our refusals, and the errors of a block product that SciPy never calls. With others, such as a
timeout, a product may mean to end the run."""


class Patch:
    """What `patch` returns. As a context manager it undoes itself."""

    served: int
    """How many calls eigenscape has answered."""
    passed: int
    """How many it could not, and SciPy has."""

    def __init__(self) -> None:
        self.served = self.passed = 0

    def undo(self) -> None:
        """Gives SciPy its solvers back, unless another patch is in force. The counts stay."""
        with _lock:
            if self in _active:
                _active.remove(self)
            while _originals and not _active:
                _restore(*_originals.popitem())

    def __enter__(self) -> "Patch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()

    def __repr__(self) -> str:
        return f"Patch(served={self.served}, passed={self.passed})"


def patch() -> Patch:
    """Lets eigenscape answer SciPy's `eigsh`, `svds` and `lobpcg`, in all threads and libraries.

    Warns:
        FallbackWarning: At the first call that has to go to SciPy after all.
    """
    with _lock:
        if not _active:
            for ours in (eigsh, svds, lobpcg):
                # The public names may have been rebound by hand.
                _redirect(getattr(_eigen, ours.__name__), ours)
        _active.append(Patch())
        return _active[-1]


def unpatch() -> None:
    """Undoes every patch."""
    with _lock:
        while _active:
            _active[-1].undo()


def _redirect(function: FunctionType, ours: Callable[..., Any]) -> None:
    original = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    original.__kwdefaults__, original.__dict__ = function.__kwdefaults__, dict(vars(function))
    _originals[function] = original
    vars(function)["__signature__"] = inspect.signature(function)
    function.__kwdefaults__ = {
        **(original.__kwdefaults__ or {}),
        "_answer": lambda arguments, keywords: _answer(ours, original, arguments, keywords),
    }
    function.__code__ = _detour(function.__code__)


def _detour(code: CodeType) -> CodeType:
    """Python lets a function take new code only if that has as many free variables."""
    free = "".join(f"free{i}, " for i in range(len(code.co_freevars)))
    source = (
        f"lambda {free}: lambda *arguments, _answer, **keywords: "
        f"(_answer(arguments, keywords), {free})[0]"
    )
    detour: FunctionType = eval(compile(source, __file__, "eval"))(*code.co_freevars)
    return detour.__code__.replace(co_name=code.co_name)


def _restore(function: FunctionType, original: FunctionType) -> None:
    function.__code__ = original.__code__
    function.__kwdefaults__, function.__dict__ = original.__kwdefaults__, vars(original)


@contextmanager
def _raised(flag: ContextVar[bool]) -> Iterator[None]:
    token = flag.set(True)
    try:
        yield
    finally:
        flag.reset(token)


def _answer(
    ours: Callable[..., Any],
    original: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    if _in_scipy.get():
        return original(*arguments, **keywords)
    try:
        if ours is lobpcg:
            _refuse_what_suits_scipy(
                inspect.signature(lobpcg).bind(*arguments, **keywords).arguments
            )
        with _raised(is_standing_in):
            result = ours(*arguments, **keywords)
    except _SCIPY_MAY_COPE as error:
        cause = str(error)
    else:
        with _lock:
            for each in _active:
                each.served += 1
        return result

    # If SciPy refuses the call too, the program gets the error that it knows.
    with _raised(_in_scipy):
        result = original(*arguments, **keywords)
    with _lock:
        is_first = any(each.passed == 0 for each in _active)
        for each in _active:
            each.passed += 1
    if is_first:
        warn(
            f"SciPy has answered a call of {ours.__name__}, uncertified, since eigenscape could "
            f"not: {cause} Later such calls are only counted, in the patch's `passed`.",
            FallbackWarning,
        )
    return result


def _refuse_what_suits_scipy(given: dict[str, Any]) -> None:
    """Our `lobpcg` would answer these, but worse than SciPy's."""
    if given.get("retLambdaHistory") or given.get("retResidualNormsHistory"):
        raise ValueError("a history of the iterations is one of SciPy's own method.")
    if callable(given.get("B")):
        raise ValueError("a B without entries allows no proof, and is slow to invert.")
