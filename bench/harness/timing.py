"""Time and memory of work in this process."""

import ctypes
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")


def fastest(rounds: int, work: Callable[..., Value], *args: Any, **kw: Any) -> tuple[float, Value]:
    """The least time in seconds, and the last result."""
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        result = work(*args, **kw)
        times.append(time.perf_counter() - began)
    return min(times), result


def _megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def peak_growth(work: Callable[[], object]) -> float:
    """By how many megabytes the work raises the resident memory."""
    ctypes.CDLL(None).malloc_trim(0)  # Or freed memory would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _megabytes("VmRSS")
    work()
    return _megabytes("VmHWM") - before


def measured(work: Callable[..., Value], *args: Any) -> tuple[float, Value]:
    """`peak_growth`, and the result."""
    results: list[Value] = []
    return peak_growth(lambda: results.append(work(*args))), results[0]
