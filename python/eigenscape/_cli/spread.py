"""A command's work, shared out among the ranks of `--mpi`. Without them, nothing is shared."""

import io
import tempfile
from argparse import Namespace
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._files.binary import is_large, map_matrix
from .._files.converted import unchecked_csr
from .._files.matrix_file import MatrixFile, by
from .._files.read import naming
from .._files.reading import Reading
from .._files.saved import Vectors
from .._ranks import Ranks, jointly
from .._types import Array, MatrixLike

OPERANDS = ("mass", "inverse", "preconditioner")
# The core compares the ranks' other options.
_READING = (
    "command",
    "graph",
    "largest_component",
    "transpose",
    *(f.name for f in fields(Reading)),
)
_READ_WHOLE = "every rank has read all of it; after convert, each reads only its rows"


def world(arguments: Namespace) -> Any:
    if not getattr(arguments, "mpi", False):
        return None
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ValueError(
            f"--mpi needs mpi4py and an MPI library ({error}). Install an MPI such as Open MPI, "
            "and eigenscape[mpi]."
        ) from None
    return MPI.COMM_WORLD


@contextmanager
def spread_over(comm: Any) -> Iterator["Spread"]:
    """Only the first rank prints."""
    with jointly(comm) as ranks:
        spread = Spread(comm, ranks)
        if spread.is_first:
            yield spread
            return
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield spread


def balanced_borders(A: MatrixLike, parts: int) -> list[int]:
    """A row counts as one more entry, for its place in the vectors."""
    rows = A.shape[0]

    def work_before(row: int) -> int:
        return row + int(A.indptr[row]) if sp.issparse(A) else row

    targets = (work_before(rows) * part // parts for part in range(1, parts))
    return [0, *(bisect_left(range(rows), target, key=work_before) for target in targets), rows]


def rows_of(A: MatrixLike, first: int, last: int) -> MatrixLike:
    """A view, which touches no other rows."""
    if not sp.issparse(A):
        return A[first:last]
    offsets = A.indptr[first : last + 1]
    begin, end = max(int(offsets[0]), 0), max(int(offsets[-1]), 0)
    arrays = offsets - begin, A.indices[begin:end], A.data[begin:end]
    return unchecked_csr((last - first, A.shape[1]), *arrays)


class Spread:
    def __init__(self, comm: Any, ranks: Ranks | None) -> None:
        self.comm, self._ranks = comm, ranks
        self.is_first = ranks is None or ranks.rank == 0
        self.is_mapped = False
        self._borders: list[int] = []

    def read(
        self, arguments: Namespace, is_plain: bool, read_whole: Callable[[], MatrixFile]
    ) -> MatrixFile:
        """The matrix, of which no entry is read if it can be mapped and `is_plain`: no flag asks
        for a change to it."""
        if self._ranks is None:
            # The commands with --mpi leave the checks to the core, which saves passes over a disk.
            goes_to_core = is_plain and hasattr(arguments, "mpi") and is_large(arguments.file)
            with naming(arguments.file):
                mapped = map_matrix(arguments.file, arguments.key, True) if goes_to_core else None
            return mapped or read_whole()
        flags = {name: getattr(arguments, name, None) for name in _READING}
        flags |= {
            f"having --{name}": bool(getattr(arguments, name, None))
            for name in (*OPERANDS, "start")
        }
        self._ranks.require_same({name: f"{value!a:.60}" for name, value in flags.items()})
        # A second matrix is matched to the first by its labels.
        has_operands = any(getattr(arguments, n, None) for n in OPERANDS)
        with naming(arguments.file):
            wants_names = self.is_first or has_operands
            mapped = map_matrix(arguments.file, arguments.key, wants_names) if is_plain else None
        self.is_mapped = mapped is not None
        found = mapped or read_whole()
        size = f"{by(found.matrix.shape)} with {found.matrix.size:,} entries"
        self._ranks.require_same({"the file's matrix": size})
        notices = (f"on {self._ranks.size} ranks", *(() if mapped else (_READ_WHOLE,)))
        return replace(found, notices=(*found.notices, *notices))

    def own_rows(self, A: MatrixLike) -> MatrixLike:
        """The first matrix sets each rank's share."""
        if self._ranks is None:
            return A
        A = A.tocsr() if sp.issparse(A) else A
        self._borders = self._borders or balanced_borders(A, self._ranks.size)
        if A.shape[0] != self._borders[-1]:
            raise ValueError(
                f"a second matrix has {A.shape[0]:,} rows, but the first {self._borders[-1]:,}. "
                "Give both the same size."
            )
        return rows_of(A, *self._borders[self._ranks.rank : self._ranks.rank + 2])

    def hand_out(self, read: Callable[[], Vectors], by_rows: bool) -> Vectors:
        """The first rank reads vectors. Each gets its own rows of them, or else all."""
        if self._ranks is None:
            return read()
        if not self.is_first:
            received: Vectors = self._ranks.receive(0)
            return received
        vectors = read()._replace(labels=None)
        shares = [
            vectors._replace(columns=vectors.columns[first:last]) if by_rows else vectors
            for first, last in pairwise(self._borders)
        ]
        for peer in range(1, self._ranks.size):
            self._ranks.send(peer, shares[peer])
        return shares[0]

    def collect(self, rows: Any, arguments: Namespace) -> Any:
        """All ranks' rows on the first, if it has an output to write. They wait in a nameless file
        beside that, since they need not fit in its memory."""
        target: Path | None = (arguments.output or arguments.plot) if self.is_first else None
        if self._ranks is None or rows is None or not self._ranks.any(target is not None):
            return rows
        if target is None:
            self._ranks.send(0, rows)
            return rows
        with tempfile.TemporaryFile(dir=target.resolve().parent) as file:
            for peer in range(self._ranks.size):
                share: Array = rows if peer == 0 else self._ranks.receive(peer)
                file.write(share.tobytes())
            file.flush()
            return np.asarray(
                np.memmap(file, rows.dtype, "r", 0, (self._borders[-1], rows.shape[1]))
            )
