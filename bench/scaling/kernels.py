"""How far each kernel is from the machine's bandwidth and arithmetic, measured in turn with it."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..harness.folders import BUILD
from ..harness.tables import markdown
from ..problems.case import Case
from ..problems.store import case_file


class Kernel(NamedTuple):
    name: str
    traffic: float
    """The bytes that it must move, if each array moves once."""
    flops: float
    function: str
    arguments: tuple[Any, ...]


def _kernels() -> Iterator[Kernel]:
    for name in ("spikes", "gram1"):
        A = Case.load(case_file(name)).matrix
        read, job = (A.size, "AᵀDA") if name == "gram1" else (A.size / 2, "Hermitian")
        for width in (2, 4):
            for size, form in ((8, ""), (4, ", rounded")):
                arguments = (A, *A.shape, width, size == 4)
                label = f"{name}: {job}, width {width}{form}"
                yield Kernel(label, size * read, 4 * width * read, "time_dense", arguments)
    for name, size, form in (
        ("graph", 12, "with values"),
        ("graph", 4, "by pattern"),
        ("mesh", 4, "by pattern"),
        ("ratings", 12, "Gram"),
    ):
        S = Case.load(case_file(name)).matrix
        traffic = size * S.nnz + 4 * S.shape[0] + 3 * 32 * S.shape[1]
        flops = {"Gram": 16, "with values": 8, "by pattern": 4}[form] * S.nnz
        arrays = (S.indptr, S.indices, S.data, *S.shape, 4, size == 4)
        yield Kernel(f"{name}: sparse, {form}", traffic, flops, "time_sparse", arrays)
    n = 200_000
    yield Kernel(
        "basis: projection", 8 * n * (2 * 64 + 12), 16 * n * 64, "time_basis", (n, 64, 4, 0)
    )
    yield Kernel("basis: restart", 8 * n * (88 + 88), 2 * n * 88 * 44, "time_basis", (n, 88, 44, 1))


def print_kernels(rounds: int) -> None:
    library = ctypes.CDLL(str(BUILD / "kernels.so"))

    def seconds(function: str, *arguments: Any) -> float:
        call = getattr(library, function)
        call.restype = ctypes.c_double
        return float(
            call(*(a.ctypes if hasattr(a, "ctypes") else ctypes.c_long(a) for a in arguments))
        )

    rows = []
    for kernel in _kernels():
        as_much = np.ones(int(kernel.traffic / 8))
        calls = (
            (kernel.function, *kernel.arguments),
            ("time_reading", as_much, as_much.size),
            ("time_arithmetic", int(kernel.flops)),
        )
        taken, reading, arithmetic = np.min(
            [[seconds(*c) for c in calls] for _ in range(rounds)], 0
        )
        limits = (kernel.traffic / reading / 1e9, kernel.flops / arithmetic / 1e9)
        shares = (
            f"{reading / taken:.0%} of {limits[0]:.0f}",
            f"{arithmetic / taken:.0%} of {limits[1]:.0f}",
        )
        rows.append([kernel.name, f"{1e3 * taken:.1f}", *shares])
    print(markdown(["kernel", "ms", "share of the GB/s", "share of the GFLOP/s"], rows))
