"""Where the benchmarks find and keep their files."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "bench"
SLEPC = BUILD / "slepc"
ARENA = BUILD / "arena"
ECOSYSTEM = ROOT / "build" / "ecosystem"


def data_folder() -> Path | None:
    folder = os.environ.get("EIGENSCAPE_DATA")
    return Path(folder) if folder else None
