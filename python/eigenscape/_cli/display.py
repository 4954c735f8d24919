"""What the commands print."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np

from .._files.matrix_file import MatrixFile
from .._results import Certificate, Eigenpairs, Progress, Report


def printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say_input(source: str, found: MatrixFile, is_json: bool) -> None:
    line = "; ".join((f"{source}: {found.description}", *found.notices))
    print(printable(line), file=sys.stderr if is_json else sys.stdout)


@contextmanager
def progress_bar(k: int | None) -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Solving", total=k)

        def update(step: Progress) -> None:
            phase = "Certifying" if step.certifying else "Solving"
            bar.update(
                task, completed=step.converged, description=f"{phase}: {step.products:,} products"
            )

        yield update


def as_table(result: Eigenpairs | Certificate) -> str:
    certificate = result if isinstance(result, Certificate) else result.certificate
    lines = [
        f"{'':>4} {'eigenvalue':>20} {'residual':>9}" + (" error bound" if certificate else "")
    ]
    for i, (value, residual) in enumerate(zip(result.values, result.residuals, strict=True)):
        digits = np.finfo(result.values.dtype).precision
        line = f"{i + 1:>4} {value:>20.{min(digits + 1, 13)}g} {residual:>9.1e}"
        if certificate:
            error = certificate.value_errors[i]
            line += f" {error:>11.1e}" if math.isfinite(error) else f" {'unknown':>11}"
        if isinstance(result, Eigenpairs) and result.ok and not result.resolved[i]:
            line += "  not resolved from zero"
        lines.append(line)
    if isinstance(result, Eigenpairs):
        report = result.report
        lines.append(f"Solver ({report.method}, {report.seconds:.2g} s): {report.message}.")
    lines.append(f"Certificate: {certificate}." if certificate else "Certificate: not asked for.")
    return "\n".join(lines)


def _plain(value: Any) -> Any:
    """JSON has no infinity, so a bound that is not known becomes null."""
    if isinstance(value, Certificate | Report):
        names = [field.name for field in fields(value) if field.repr]
        return {name: _plain(getattr(value, name)) for name in names}
    if isinstance(value, np.ndarray):
        return [_plain(item) for item in value.tolist()]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(result: Eigenpairs | Certificate, found: MatrixFile) -> str:
    certificate = result if isinstance(result, Certificate) else result.certificate
    document = {
        "ok": result.ok,
        "values": _plain(result.values),
        "residuals": _plain(result.residuals),
        "certificate": certificate and {"ok": certificate.ok, **_plain(certificate)},
        "input": {
            "description": found.description,
            "notices": found.notices,
            "size": found.matrix.shape[0],
        },
    }
    if isinstance(result, Eigenpairs):
        document |= {"resolved": _plain(result.resolved), "report": _plain(result.report)}
    return json.dumps(document, indent=2, allow_nan=False)
