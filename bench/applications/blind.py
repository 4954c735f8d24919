"""`coil_maps` beside SigPy, and `blind_deconvolution`, which has no peer."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sigpy.mri import app

import eigenscape as es

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest, measured
from ..problems import scans
from ..problems.case import Array

BRAIN = "mri/brain_8_coils.npy"
RIDGES = (0, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1)


def _sigpy_maps(kspace: Array, calibration: int) -> Array:
    return np.asarray(app.EspiritCalib(kspace, calibration, show_pbar=False).run())


def maps_outcome(data: Path, rounds: int) -> Outcome:
    """The sine is that of the worst pixel's angle to SigPy's maps. It is 1 if only one has any."""
    kspace, trials = np.load(data / BRAIN), []
    calibration = es.coil_maps(kspace, refine=False).calibration
    peer_seconds, theirs = fastest(rounds, _sigpy_maps, kspace, calibration)
    for certify in (True, False):
        seconds, found = fastest(3 * rounds, es.coil_maps, kspace, refine=False, certify=certify)
        cosines = abs((found.maps[0] * theirs.conj()).sum(axis=0))
        least = cosines[(found.maps[0] != theirs).any(axis=0)].min()
        trials.append(Trial("eigenscape", seconds, f"{np.sqrt(max(0, 1 - least**2)):.0e}"))
    return outcome_of("worst sine", *trials, Trial("SigPy", peer_seconds, "0"))


def picture_outcome(data: Path, rounds: int) -> Outcome:
    """We search for our settings in the time shown. SigPy is told its best ridge."""
    whole = np.load(data / BRAIN)
    held = scans.every_tenth_outer(whole)
    kspace, trials = whole * ~held, []

    def error(predicted: Array) -> float:
        return float(np.linalg.norm((predicted - whole)[:, held]) / np.linalg.norm(whole[:, held]))

    for certify in (True, False):
        seconds, found = fastest(3 * rounds, es.coil_maps, kspace, certify=certify)
        trials.append(Trial("eigenscape", seconds, f"{error(found.predict()):.3f}"))
    seconds, maps = fastest(rounds, _sigpy_maps, kspace, found.calibration)

    def picture(ridge: float) -> Array:
        return np.asarray(app.SenseRecon(kspace, maps, ridge, show_pbar=False).run())

    errors = {ridge: error(scans.centred_transform(maps * picture(ridge))) for ridge in RIDGES}
    best = min(errors, key=errors.__getitem__)
    seconds += fastest(rounds, picture, best)[0]
    return outcome_of("held-out error", *trials, Trial("SigPy", seconds, f"{errors[best]:.3f}"))


def _recoveries(samples: int, is_complex: bool, draws: int) -> str:
    exact = wrongly_ok = 0
    for rng in map(np.random.default_rng, range(draws)):
        y, code, kernel, message = scans.coded_message(rng, samples, 50, 50, is_complex)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", es.ConvergenceWarning)
            fit = es.blind_deconvolution(y, code, 50)
        found, truth = (
            np.outer(fit.solution.kernel, fit.solution.message),
            np.outer(kernel, message),
        )
        is_right = bool(np.linalg.norm(found - truth) <= 1e-6 * np.linalg.norm(truth))
        exact += is_right and fit.report.recovered
        wrongly_ok += fit.ok and not is_right
    return f"{exact}; {wrongly_ok}"


def _growth() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for coils, n in ((8, 200), (8, 640), (32, 320)):
        maps, picture = scans.phantom(coils, n, n)
        mask = (rng.random((n, n)) < 0.3) | scans.centre_of(n, n)
        kspace = scans.scanned(rng, maps * picture, mask, 0.01).astype(np.complex64)
        megabytes, found = measured(es.coil_maps, kspace)
        cost = [f"{found.report.seconds:.3f}", f"{megabytes:.0f}", found.report.status]
        yield [f"the picture from {coils} coils of {n}²", *cost]
    for n in (50, 500):
        y, code = scans.coded_message(rng, 4 * n, n, n, False)[:2]
        megabytes, fit = measured(es.blind_deconvolution, y, code, n)
        cost = [f"{fit.report.seconds:.3f}", f"{megabytes:.0f}", fit.report.status]
        yield [f"{n:,} taps and symbols from {4 * n:,} samples", *cost]


def print_blind() -> None:
    header = ["samples for 50 + 50", "real: recovered of 200; wrong but ok", "complex"]
    rows = ([str(n), *(_recoveries(n, kind, 200) for kind in (False, True))] for n in (120, 150))
    print(markdown(header, rows), end="\n\n")
    print(markdown(["problem", "seconds", "MB", "status"], _growth()))
