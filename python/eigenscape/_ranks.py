"""The ranks of an mpi4py communicator. Only a caller's `comm` brings mpi4py in."""

import hashlib
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from . import _core


class FailedElsewhere(RuntimeError):
    """Another rank has raised an exception that is not about its input."""


def fingerprint(names: Iterable[Any] | None) -> str:
    if names is None:
        return "none"
    words = [ascii(str(name)) for name in names]
    checksum = hashlib.sha256(str(words).encode()).hexdigest()
    return f"{', '.join(words[:3]):.60}, ... (checksum {checksum:.8})"


class Ranks:
    """Two or more. They talk on a duplicate of the user's communicator."""

    def __init__(self, comm: Any, mpi: Any) -> None:
        self.rank: int = comm.rank
        self.size: int = comm.size
        self.duplicate = comm.Dup()
        self.core = _core.Communicator(self.duplicate, mpi.Status())

    def require_same(self, settings: dict[str, object]) -> None:
        """Unlike other joint calls, this one stays in step with any other call of it. So it comes
        first wherever the ranks' arguments might send them different ways."""
        self.core.require_same("".join(f"{name}: {value}\n" for name, value in settings.items()))

    def first_row(self, own_rows: int) -> tuple[int, int]:
        """Where this rank's rows begin, and how many all have."""
        counts = self.core.from_each(own_rows)
        return sum(counts[: self.rank]), sum(counts)

    def any(self, holds: bool) -> bool:
        return any(self.core.from_each(int(holds)))

    def send(self, peer: int, value: Any) -> None:
        self.core.send(peer, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))

    def receive(self, peer: int) -> Any:
        return pickle.loads(self.core.receive(peer))


@cache
def _key(mpi: Any) -> int:
    key: int = mpi.Comm.Create_keyval(delete_fn=lambda comm, key, ranks: ranks.duplicate.Free())
    return key


def ranks_of(comm: Any) -> Ranks | None:
    """None for a single process. The ranks are kept with `comm`, and freed with it."""
    if comm is None:
        return None
    mpi: Any = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm) or not comm:
        raise ValueError(f"comm is {comm!r}. Pass an mpi4py communicator, such as MPI.COMM_WORLD.")
    if comm.size > 1 and comm.Get_attr(_key(mpi)) is None:
        comm.Set_attr(_key(mpi), Ranks(comm, mpi))
    ranks: Ranks | None = comm.Get_attr(_key(mpi))
    return ranks


@contextmanager
def jointly(comm: Any) -> Iterator[Ranks | None]:
    """An exception in here on one rank ends it on all. The others get its message."""
    ranks = ranks_of(comm)
    if ranks is None:
        yield None
        return
    ranks.core.enter()
    try:
        yield ranks
    except BaseException as error:
        is_bad_input = isinstance(error, ValueError)
        message = str(error) if is_bad_input else f"{type(error).__name__}: {error}"
        other = ranks.core.leave((is_bad_input, message.encode(errors="replace").decode()))
        if other is None:
            raise
    else:
        other = ranks.core.leave(None)
    if other is not None:
        raise (ValueError if other[0] else FailedElsewhere)(other[1]) from None
