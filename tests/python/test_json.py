"""The keys that `--json` prints, in order and with their types, are those of json_keys.txt.

`PYTHONPATH=. python tests/python/test_json.py` records them anew.
"""

import io
import json
import os
import re
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import manual_inputs as given
import numpy as np
import pytest

import eigenscape as es
from eigenscape._cli.main import main

RECORD = Path(__file__).resolve().with_name("json_keys.txt")
OPTICS = {"wavelength": 0.5, "pixel": 0.2, "aperture": 0.8}
SLOW = ["figures -o figures", "demo"]
LINES = [
    "eig matrix.mtx -k 3",
    "eig matrix.mtx -k 3 --no-certify",
    "eig matrix.mtx -k 3 --which smallest --mass mass.mtx",
    "eig matrix.mtx -k 3 --near 1e6",
    "eig matrix.mtx --between 0 50 --hz --mass mass.mtx",
    "count matrix.mtx --between 0 1e6",
    "eig edges.csv -k 3 --graph normalised",
    "eig edges.csv -k 3 --max-products 10",
    "svd counts.npy -k 2",
    "svd counts.npy -k 2 --no-certify",
    "certify matrix.mtx their_vectors.npy",
    "certify matrix.mtx their_vectors.npy --which smallest",
    "convert edges.csv -o converted.npz",
    "landscape M.npy -r 2",
    "landscape M.npy --point saddle.npy",
    "landscape M.npy --point slope.npy",
    "landscape M.npy --empirical near.npy -r 2",
    "landscape M.npy --empirical far.npy -r 2",
    "phase masks.npy patterns.tif",
    "phase masks.npy patterns.tif --no-error-bar --no-certify",
    "phase masks.npy patterns.tif --no-refine",
    "phase vectors.npy intensities.npy --start signal.npy --no-error-bar",
    "phase stack.npy --step 0.3 " + " ".join(f"--{name} {x}" for name, x in OPTICS.items()),
    "sense matrices.npy y.csv --rank 2",
    "sense vectors.npy intensities.npy --rank 1",
    "complete ratings.csv --rank 2 --test ratings.csv --top 2",
    "complete ratings.csv --rank 2 --ridge 0 --predict pairs.csv",
    "complete fit.npz --predict pairs.csv",
    "pca penguins.csv -k 2",
    "pca counts.npy -k 2 --scale --error-bar",
    "pca counts.npy -k 2 --no-certify",
    "communities edges.csv",
    "communities edges.csv -k 8 --error-bar",
    "communities edges.csv -k 8 --no-certify",
    "rank games.csv",
    "synchronise loop.g2o",
    "synchronise shifts.csv --modulus 12",
    "coils scan.npy",
    "coils scan.npy --no-refine",
    "deconvolve y.npy code.npy --taps 50",
    "tensor data.npy --rank 4 --error-bar",
    "tensor data.npy --rank 4,4,3",
    *SLOW,
]


def printed(line):
    with redirect_stdout(io.StringIO()) as out:
        main([*line.split(), "--json"])
    return json.loads(out.getvalue())


def write_inputs():
    for name in (
        *("matrix.mtx", "mass.mtx", "their_vectors.npy", "edges.csv", "penguins.csv"),
        *("masks.npy", "patterns.tif", "matrices.npy", "y.csv", "ratings.csv"),
        *("games.csv", "loop.g2o", "shifts.csv", "scan.npy", "y.npy", "code.npy", "data.npy"),
    ):
        given.INPUTS[name](Path(name))
    given.table("user film", given.RATED[:3], Path("pairs.csv"))
    rng = np.random.default_rng(0)
    M, vectors, signal = np.diag([4.0, 3, 1, 0]), rng.standard_normal((200, 8)), np.arange(8.0)
    microscope = es.through_focus(16, [-0.3, 0, 0.3], **OPTICS)
    for name, values in {
        "counts": given.COUNTS,
        "M": M,
        "near": M + 1e-4,
        "far": M[::-1, ::-1],
        "saddle": np.eye(4)[:, [0, 2]],
        "slope": np.full((4, 1), 0.5),
        "vectors": vectors,
        "signal": signal,
        "intensities": (vectors @ signal) ** 2,
        "stack": abs(microscope @ np.ones(microscope.shape[1])).reshape(3, 16, 16) ** 2,
    }.items():
        np.save(name, values)
    printed("complete ratings.csv --rank 2 -o fit.npz")


def outline(document):
    """A line for each object. A list shows the types of all its items."""
    objects = defaultdict(dict)

    def type_of(value, path):
        if isinstance(value, list):
            return f"[{'|'.join(sorted({type_of(item, f'{path}[]') for item in value}))}]"
        if isinstance(value, dict):
            keys = objects[path]
            for key, item in value.items():
                keys.setdefault(key, set()).add(type_of(item, f"{path}.{key}"))
        return "null" if value is None else type(value).__name__

    type_of(document, "$")
    return [
        f"{path}: " + ", ".join(f"{key} {'|'.join(sorted(types))}" for key, types in keys.items())
        for path, keys in objects.items()
    ]


def recorded():
    sections = (section.splitlines() for section in RECORD.read_text().split("\n\n"))
    return {line: objects for line, *objects in sections}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_inputs()
    return folder


@pytest.mark.parametrize(
    "line", [pytest.param(line, marks=[pytest.mark.slow] * (line in SLOW)) for line in LINES]
)
def test_the_keys_and_their_types_are_the_recorded_ones(line, inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    assert outline(printed(line)) == recorded()[line]


def test_every_command_is_recorded(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    commands = re.search(r"\{(.+?)\}", capsys.readouterr().out)[1].split(",")
    assert list(recorded()) == LINES
    assert {line.split()[0] for line in LINES} == set(commands)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        sections = ["\n".join([line, *outline(printed(line))]) for line in LINES]
    RECORD.write_text("\n\n".join(sections) + "\n")
