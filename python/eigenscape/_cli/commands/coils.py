"""`coils`: an MRI scanner's coil maps, and the picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ... import plot
from ..._files import saved
from ..._files.scans import read_scan
from ..._models import coil_maps as model
from .. import flags, outputs, staging

SUMMARY = "find the coil maps and the picture of an undersampled MRI scan"

_OWN = ("size", "calibration", "sets", "threshold", "crop", "ridge")
_MOST_DRAWN = 16


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "file", type=Path, help="k-space as .npy, .npz, .mat, BART's .cfl or fastMRI's .h5"
    )
    for flag, default, meaning in (
        ("--size", 6, "of the windows"),
        ("--calibration", 24, "the most that is used of the fully sampled centre"),
        ("--sets", 1, "of maps; 2 for an object that folds over"),
    ):
        command.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    group = command.add_argument_group("chosen on held-out samples unless they are given")
    group.add_argument("--threshold", type=float, help="of singular values that count as signal")
    group.add_argument("--crop", type=float, help="a map is zero where its eigenvalue is lower")
    group.add_argument("--ridge", type=float, help="on the picture's squared norm")
    group = command.add_argument_group("reading the file")
    group.add_argument("--key", help="which array, if the file has several")
    group.add_argument("--slice", type=int, metavar="N", help="from 0 (default: the middle one)")
    group.add_argument(
        "--coil-axis", type=int, metavar="N", help="from 0, if the array's shape leaves it open"
    )
    staging.add_stages(command, "prove that no singular value above the threshold is missed")
    flags.add_output(command, "everything as .npz, the maps as .npy, or the picture as .png, .tif")


def _draw(path: Path, result: model.CoilMaps) -> None:
    coils, rows, cols = result.maps.shape[1:]
    shown = min(coils, _MOST_DRAWN)
    down = 2 if shown <= 8 else 3 if shown <= 12 else 4
    across, side = -(-shown // down), 5 * min(max(cols / rows, 0.4), 2)
    figure = outputs.new_figure(side * (1 + across / down) + 0.6, 5.6)
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(down, across))[0]
    plot.coils(result, left.add_subplot())
    for coil in range(shown):
        plot.coils(result, right.add_subplot(down, across, coil + 1), coil=coil)
    outputs.save_figure(path, figure)


def run(arguments: Namespace) -> bool:
    outputs.check(arguments, (".npz", ".npy", *saved.PICTURE_SUFFIXES), [arguments.file])
    is_picture = arguments.output and arguments.output.suffix.lower() in saved.PICTURE_SUFFIXES
    if is_picture and not arguments.refine:
        raise ValueError("--no-refine makes no picture. Leave it out, or save .npz or .npy.")
    scan = read_scan(arguments.file, arguments.key, arguments.slice, arguments.coil_axis)
    with staging.options(arguments, scan) as stages:
        own = {name: getattr(arguments, name) for name in _OWN}
        result = model.coil_maps(scan.kspace, **own, **stages)
    about = {name: getattr(result, name) for name in model.SETTINGS}
    settings = [f"{name} {about[name]:g}" for name in model.SETTINGS[1:] if about[name] is not None]
    covered = result.maps[0].any(axis=0).mean()
    table = [f"The maps cover {covered:.0%} of the view.", f"Settings: {', '.join(settings)}."]
    about["shape"] = result.maps.shape
    with staging.then_showing(arguments, scan, result.report, table, about):
        outputs.write(
            arguments,
            result.ok,
            output=lambda path: model.save(path, result),
            plot=lambda path: _draw(path, result),
        )
    return result.ok
