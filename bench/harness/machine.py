"""The processor, and the environment that gets the best out of it."""

import os
import platform
import re
from pathlib import Path

import eigenscape as es


def has_avx512() -> bool:
    return es.instruction_set() == "x86-64-v4"


def processor() -> str:
    """Virtual machines give several generations one name, so the family and model are added."""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in fields or "cpu family" not in fields:
        return platform.machine()
    generation = f"family {fields['cpu family']}, model {fields['model']}"
    return f"{fields['model name']} ({generation}, {es.instruction_set()})"


def environment(threads: int) -> dict[str, str]:
    """Lets every BLAS use the processor's best kernels, which older ones fail to detect."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    if has_avx512():
        kept["OPENBLAS_CORETYPE"] = "SkylakeX"
    return kept | {
        "OMP_NUM_THREADS": str(threads),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_btl": "self,vader",  # Shared memory only.
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
