"""Every rank runs every test: mpirun -n 3 python -m mpi4py -m pytest -x tests/mpi"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from mpi4py import MPI

from eigenscape._cli.main import main


@pytest.fixture
def comm():
    return MPI.COMM_WORLD


@pytest.fixture
def several(comm):
    if comm.size == 1:
        pytest.skip("it needs several ranks")
    return comm


@pytest.fixture
def data():
    folder = os.environ.get("EIGENSCAPE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("EIGENSCAPE_DATA does not name a folder of real matrices")
    return Path(folder).resolve()


@pytest.fixture
def once(comm):
    """Calls a function on the first rank, and gives all its result."""
    return lambda work: comm.bcast(work() if comm.rank == 0 else None)


@pytest.fixture
def run(comm, once, monkeypatch, capsys):
    """Runs a command line in an empty folder that the ranks share; on the first alone, unless it
    has --mpi. All get that rank's output and errors."""
    folder = once(tempfile.mkdtemp)
    monkeypatch.chdir(folder)

    def command(line):
        if "--mpi" not in line:
            return once(lambda: (main(line.split()), *capsys.readouterr()))
        status, printed = main(line.split()), capsys.readouterr()
        assert comm.rank == 0 or printed == ("", "")
        return status, *comm.bcast(tuple(printed))

    yield command
    comm.Barrier()
    once(lambda: shutil.rmtree(folder))
