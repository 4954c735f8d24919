"""What the commands print."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from .._files.matrix_file import MatrixFile
from .._results import Certificate, Eigenpairs, Progress, Svd
from .frequencies import Modes


class Input(Protocol):
    """What was read from a file."""

    @property
    def description(self) -> str: ...
    @property
    def notices(self) -> tuple[str, ...]: ...


def printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(line: str, is_json: bool) -> None:
    print(printable(line), file=sys.stderr if is_json else sys.stdout)


def say_input(source: str, found: Input, is_json: bool) -> None:
    say("; ".join((f"{source}: {found.description}", *found.notices)), is_json)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[..., None] | None]:
    """What updates the bar, or None away from a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        yield partial(bar.update, bar.add_task(description, total=total))


@contextmanager
def progress_bar(k: int | None) -> Iterator[Callable[[Progress], None] | None]:
    def show(update: Callable[..., None], step: Progress) -> None:
        phase = "Certifying" if step.certifying else "Solving"
        found = f"{step.converged:,} pairs, " if k is None and step.converged else ""
        update(completed=step.converged, description=f"{phase}: {found}{step.products:,} products")

    with _bar("Solving", k) as update:
        yield None if update is None else partial(show, update)


@contextmanager
def busy(description: str) -> Iterator[None]:
    with _bar(description, None):
        yield


@contextmanager
def steps_bar(description: str, steps: int) -> Iterator[Callable[[], None]]:
    with _bar(description, steps) as update:
        yield (lambda: None) if update is None else partial(update, advance=1)


def as_table(result: Eigenpairs | Svd | Certificate, modes: Modes | None = None) -> str:
    certificate = result if isinstance(result, Certificate) else result.certificate
    noun = "singular value" if isinstance(result, Svd) else "eigenvalue"
    values, errors = result.values, certificate.value_errors if certificate else None
    if modes:
        noun, values, errors = "frequency in Hz", modes.frequencies, modes.frequency_errors
    lines = [f"{'':>4} {noun:>20} {'residual':>9}" + (" error bound" if certificate else "")]
    for i, (value, residual) in enumerate(zip(values, result.residuals, strict=True)):
        digits = np.finfo(result.values.dtype).precision
        line = f"{i + 1:>4} {value:>20.{min(digits + 1, 13)}g} {residual:>9.1e}"
        if errors is not None:
            line += f" {errors[i]:>11.1e}" if math.isfinite(errors[i]) else f" {'unknown':>11}"
        if modes and modes.rigid_body[i]:
            line += "  rigid-body mode"
        elif not isinstance(result, Certificate) and result.ok and not result.resolved[i]:
            line += "  not resolved from zero"
        lines.append(line)
    if not isinstance(result, Certificate):
        report = result.report
        lines.append(f"Solver ({report.method}, {report.seconds:.2g} s): {report.message}.")
    title = "Certificate, in eigenvalues" if modes else "Certificate"
    lines.append(f"{title}: {certificate}." if certificate else "Certificate: not asked for.")
    return "\n".join(lines)


def plain(value: Any) -> Any:
    """JSON has no infinity, so a bound that is not known becomes null."""
    if is_dataclass(value):
        verdict = {"ok": value.ok} if isinstance(value, Certificate) else {}
        return plain(verdict | {f.name: getattr(value, f.name) for f in fields(value) if f.repr})
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def about_input(found: MatrixFile) -> dict[str, Any]:
    return {"description": found.description, "notices": found.notices, "shape": found.matrix.shape}


def dumps(document: dict[str, Any]) -> str:
    return json.dumps(plain(document), indent=2, allow_nan=False)


def show(arguments: Namespace, lines: list[str], about: dict[str, Any]) -> None:
    print(dumps(about) if arguments.json else "\n".join(map(printable, lines)))


def as_json(result: Eigenpairs | Svd | Certificate, found: MatrixFile, more: dict[str, Any]) -> str:
    certificate = result if isinstance(result, Certificate) else result.certificate
    document = {
        "ok": result.ok,
        "values": result.values,
        "residuals": result.residuals,
        "certificate": certificate,
        "input": about_input(found),
    }
    if not isinstance(result, Certificate):
        document |= {name: getattr(result, name) for name in ("converged", "resolved", "report")}
    return dumps(document | more)
