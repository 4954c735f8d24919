"""`phase`: a signal, a picture or a microscope's pupil from intensities."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._files import saved
from ..._files.matrix_file import by
from ..._models import phase_retrieval as model
from ..._optics import coded_diffraction, through_focus
from ..._types import Array
from .. import display, fitting, flags, outputs

SUMMARY = "recover a signal or a picture from intensities"

_OPTICS = ("wavelength", "pixel", "aperture", "step")


def add_flags(command: ArgumentParser) -> None:
    command.add_argument("design", type=Path, nargs="?", help="the matrix A, or a stack of masks")
    command.add_argument("intensities", type=Path, help="an array, a table or an image")
    command.add_argument("--shape", type=_shape, metavar="H,W", help="of the picture behind A")
    command.add_argument(
        "--centred",
        "--centered",
        action="store_true",
        default=None,
        help="the diffraction patterns have the zero frequency in their middle",
    )
    command.add_argument(
        "--background", type=_background, metavar="X", help="subtract this number, or the 'median'"
    )
    command.add_argument(
        "--missing",
        type=Path,
        metavar="FILE",
        help="a mask that is not zero on a beamstop and on dead pixels; NaN marks them too",
    )
    group = command.add_argument_group("a microscope's stack, with no design; lengths in one unit")
    for name, meaning in (
        ("wavelength", "in vacuum"),
        ("pixel", "a pixel's size in the sample"),
        ("aperture", "the numerical aperture"),
        ("index", "the medium's refractive index (default: 1)"),
        ("step", "from one plane to the next"),
        ("focus", "the plane in focus, counted from 1 (default: the brightest pixel's)"),
    ):
        group.add_argument(f"--{name}", type=float, metavar="X", help=meaning)
    group.add_argument("--crop", type=int, metavar="N", help="keep N x N about the brightest pixel")
    fitting.add_measurements(command)
    flags.add_device(command)
    fitting.add_limits(command)
    flags.add_output(
        command, "the fit as .npz, the signal as .npy or .csv, or the picture as .png or .tif"
    )


def _shape(text: str) -> tuple[int, ...]:
    if not (sides := re.fullmatch(r"(\d+) *[,xX×] *(\d+)", text)):
        raise ArgumentTypeError(f"{text!r} is not a height and a width, such as 48,64")
    return tuple(map(int, sides.groups()))


def _background(text: str) -> float | str:
    if text.lower() == "median":
        return "median"
    try:
        if math.isfinite(level := float(text)):
            return level
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is neither a number nor 'median'")


class Experiment(NamedTuple):
    A: Any
    y: Array
    arrange: Callable[[Array], Array]
    """Gives a vector of unknowns the signal's shape."""


def run(arguments: Namespace) -> bool:
    inputs = [arguments.design, arguments.intensities, arguments.start, arguments.missing]
    suffixes = saved.ARRAY_SUFFIXES + saved.PICTURE_SUFFIXES
    outputs.check(arguments, suffixes, list(filter(None, inputs)))
    with fitting.held_back() as reading:
        A, y, arrange = _designed(arguments) if arguments.design else _microscope(arguments)
        start = fitting.read_start(arguments)
    places = arrange(np.ones(A.shape[1], bool))
    output = arguments.output
    if output and output.suffix.lower() in saved.PICTURE_SUFFIXES and places.ndim != 2:
        raise ValueError(f"cannot write {output}: the signal is no picture. Pass --shape H,W.")
    if start is not None and start.shape == (2, *places.shape) and places.ndim == 2:
        # The pages of a saved picture: its magnitude and its phase.
        start = start[0] * (np.exp(1j * start[1]) if A.dtype.kind == "c" else np.cos(start[1]))
    if start is not None and start.shape == places.shape:
        start = start[places]
    with fitting.options(arguments) as options:
        fit = model.phase_retrieval(
            A, y, noise=arguments.noise, start=start, device=arguments.device, **options
        )
    signal = arrange(fit.solution)

    def draw(path: Path) -> None:
        warm = {"first estimate": arrange(fit.spectral.vectors[:, 0])} if fit.spectral else {}
        scale = np.linalg.norm(signal)
        draw_signals(path, {name: scale * x for name, x in warm.items()} | {"result": signal})

    try:
        outputs.write(
            arguments, fit.ok, output=lambda path: model.save(path, fit, signal), plot=draw
        )
    finally:
        kind = "complex" if np.iscomplexobj(signal) else "real"
        found = f"Phase retrieval: {A.shape[1]:,} {kind} unknowns from {y.size:,} intensities."
        about = {**fitting.document(fit), "shape": signal.shape}
        display.show(
            arguments, [fitting.outcome(fit), found, *reading, *fitting.details(fit)], about
        )
    return fit.ok


def _refuse_flags(arguments: Namespace, names: tuple[str, ...], subject: str) -> None:
    for name in names:
        if getattr(arguments, name) is not None:
            raise ValueError(f"--{name} does not apply to {subject}. Leave it out.")


def _intensities(arguments: Namespace, key: str | None) -> Array:
    y = fitting.read_dense(arguments, arguments.intensities, key)
    if arguments.missing:
        mask = fitting.read_dense(arguments, arguments.missing, None)
        if mask.size == y.size:
            mask = mask.reshape(y.shape) if min(mask.ndim, y.ndim) == 1 else mask
        if mask.shape not in (y.shape, y.shape[1:]):
            raise ValueError(
                f"{arguments.missing} is {by(mask.shape)}, but the intensities are {by(y.shape)}. "
                "Give a mask for all of them, or for one plane."
            )
        if 2 * np.count_nonzero(mask) > mask.size:
            raise ValueError(
                f"{arguments.missing} marks most pixels as missing. Make it zero on the good ones, "
                "or put NaN in the intensities."
            )
        y = np.where(mask != 0, np.nan, y)
    if arguments.background is None:
        return y
    level = np.nanmedian(y.real) if arguments.background == "median" else arguments.background
    display.say(f"Subtracted a background of {level:.6g}", arguments.json)
    return y - float(level)


def _designed(arguments: Namespace) -> Experiment:
    _refuse_flags(arguments, (*_OPTICS, "index", "focus", "crop"), "a matrix or masks")
    A = fitting.read_design(arguments, arguments.design, arguments.key)
    y = _intensities(arguments, arguments.y_key)
    if A.ndim == 3:
        _refuse_flags(arguments, ("shape",), "masks")
        if y.shape != A.shape:
            raise ValueError(
                f"{arguments.intensities} is {by(y.shape)}, but the masks are {by(A.shape)}. "
                "Give one pattern of the same size for each mask."
            )
        masks = coded_diffraction(A)
        return Experiment(
            masks, np.fft.ifftshift(y, (1, 2)) if arguments.centred else y, masks.image
        )
    _refuse_flags(arguments, ("centred",), "a matrix")
    fitting.check_count(arguments.intensities, y, A.shape[0])
    shape = arguments.shape or (A.shape[1],)
    if math.prod(shape) != A.shape[1]:
        raise ValueError(f"--shape is {by(shape)}. Make it hold the {A.shape[1]:,} unknowns.")
    return Experiment(A, y, lambda x: x.reshape(shape))


def _microscope(arguments: Namespace) -> Experiment:
    if missing := [f"--{name}" for name in _OPTICS if getattr(arguments, name) is None]:
        raise ValueError(
            "name the matrix or the masks before the intensities. For a microscope's stack, "
            f"which needs no other file, pass {', '.join(missing)}."
        )
    _refuse_flags(arguments, ("shape", "centred"), "a microscope's stack")
    y = _intensities(arguments, arguments.y_key or arguments.key)
    if y.ndim != 3:
        raise ValueError(f"{arguments.intensities} is {by(y.shape)}. Pass a stack of focal planes.")
    plane, *peak = map(int, np.unravel_index(np.nanargmax(y.real), y.shape))
    if (side := arguments.crop) is not None:
        if not 2 <= side <= min(y.shape[1:]):
            raise ValueError(f"--crop is {side}. Choose it from 2 to {min(y.shape[1:])}.")
        top, left = np.clip(np.subtract(peak, side // 2), 0, np.subtract(y.shape[1:], side))
        y = y[:, top : top + side, left : left + side]
    focus = plane + 1 if arguments.focus is None else arguments.focus
    display.say(f"Took {by(y.shape)} pixels, with the focus at plane {focus:g}", arguments.json)
    A = through_focus(
        (y.shape[1], y.shape[2]),
        arguments.step * (np.arange(1, len(y) + 1) - focus),
        index=1.0 if arguments.index is None else arguments.index,
        **{name: getattr(arguments, name) for name in ("wavelength", "pixel", "aperture")},
    )
    return Experiment(A, y, A.image)


def draw_signals(path: Path, signals: dict[str, Array]) -> None:
    """Side by side, each turned to the first one's phase."""
    first = next(iter(signals.values()))
    parts = {"magnitude": "gray", "phase": "twilight"} if np.iscomplexobj(first) else {"": "gray"}
    figure = outputs.new_figure(3.8 * len(signals), 3.2 * len(parts))
    grid = figure.subplots(len(parts), len(signals), squeeze=False)
    for column, (name, signal) in zip(grid.T, signals.items(), strict=True):
        turn = np.vdot(signal, first) if signal is not first else np.conj(signal.sum())
        turned = signal * (turn / abs(turn) if turn else 1)
        phase = np.where(turned == 0, np.nan, np.angle(turned))
        for axes, (part, colours) in zip(column, parts.items(), strict=True):
            shown = {"magnitude": abs(turned), "phase": phase, "": turned.real}[part]
            axes.set_title(f"{name}: {part}" if part else name)
            if shown.ndim != 2:
                axes.plot(shown.ravel())
                continue
            limits = (-np.pi, np.pi) if part == "phase" else (None, None)
            figure.colorbar(axes.imshow(shown, colours, vmin=limits[0], vmax=limits[1]), shrink=0.8)
            axes.set_axis_off()
    outputs.save_figure(path, figure, 100)
