"""Every solver by name, and the settings to try for each peer."""

from ..problems.case import Case
from . import ours, peers
from .interface import Run, Setting, Solver


def _slepc(case: Case, setting: Setting) -> Run:
    from .slepc import prepare

    return prepare(case, setting)


SOLVERS: dict[str, Solver] = {
    "eigenscape": ours.eigenscape(certify=False),
    "certified": ours.eigenscape(certify=True),
    "AVX2": ours.eigenscape(certify=False),
    "SciPy default": peers.arpack,
    "ARPACK": peers.arpack,
    "Spectra": peers.spectra,
    "PRIMME": peers.primme,
    "SLEPc": _slepc,
    "PROPACK": peers.propack,
    "LAPACK": peers.lapack,
}
PEERS = ("LAPACK", "SLEPc", "Spectra", "ARPACK", "PROPACK", "PRIMME")
"""In the order of tuning: a quick one first cuts the others' trials short."""


def candidates(peer: str, case: Case) -> list[Setting]:
    """What to try besides the tolerance. Empty if the peer cannot take the case."""
    if peer == "Spectra" and case.is_complex:
        return []
    if case.is_batch:
        bases = {"ARPACK": (8, 20), "Spectra": (6, 8, 12, 16, 24), "LAPACK": (0,)}.get(peer, ())
        halves = (0, 1) if peer == "Spectra" else (0,)
        return [{"basis": basis, "half": half} for basis in bases for half in halves]
    if peer == "PROPACK":
        return [{}] if case.is_svd else []
    if peer == "LAPACK":
        is_in_reach = not case.is_sparse and case.size <= 50 * case.k
        return [{"formed": case.is_gram}] if is_in_reach else []
    if peer == "SLEPc" and (case.matrix.dtype != float or not case.is_sparse or case.is_svd):
        return []
    sizes = {max(2 * case.k + 1, 20), max(3 * case.k, 30), max(5 * case.k, 45), 8 * case.k}
    if case.k <= 2:
        sizes |= {12, 24}
    if case.k >= 50:
        sizes = {3 * case.k // 2, 2 * case.k + 1, 3 * case.k}
    usable = sorted(size for size in sizes if size >= 12)
    settings: list[Setting] = [{"basis": min(size, case.size)} for size in usable]
    if peer == "PRIMME":
        methods = ("PRIMME_DEFAULT_MIN_TIME", "PRIMME_DEFAULT_MIN_MATVECS")
        settings = [{"method": method, "block": block} for block in (1, 4) for method in methods]
    elif peer == "ARPACK" and case.is_svd and case.is_sparse:
        settings = [{**setting, "threaded": True} for setting in settings]
    elif peer == "ARPACK" and case.is_sparse:
        settings += [{**setting, "threaded": True} for setting in settings[1:3]]
    if case.is_gram and not case.is_sparse:
        settings += [{**setting, "formed": True} for setting in settings]
    return settings
