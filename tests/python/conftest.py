import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import eigenscape as es
from eigenscape._cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("EIGENSCAPE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("EIGENSCAPE_DATA does not name a folder of real matrices")
    return Path(folder)


@pytest.fixture(scope="session")
def gpu():
    try:
        es.eigenpairs(np.eye(1), 1, device="cuda")
    except ValueError as error:
        # Those who came for the GPU must not take skipped tests for passed ones.
        (pytest.fail if os.environ.get("EIGENSCAPE_NEEDS_GPU") else pytest.skip)(str(error))
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder; returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return command
