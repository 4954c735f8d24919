"""Whole jobs under mpirun. What the ranks compute is tested in tests/mpi."""

import importlib.util
import shutil
import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and importlib.util.find_spec("mpi4py")), reason="MPI is absent"
)


@pytest.fixture
def mpirun(tmp_path):
    np.save(tmp_path / "A", np.diag(np.arange(200.0)))

    def launch(*arguments):
        command = ["mpirun", "-n", "2", sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return launch


def test_the_command_prints_once_and_passes_on_its_status(mpirun, tmp_path):
    done = mpirun("-m", "eigenscape", "eig", "A.npy", "--mpi", "--time-limit", "0", "-o", "r.npz")
    assert (done.returncode, done.stdout.count("on 2 ranks")) == (3, 1), done.stderr
    assert np.load(tmp_path / "r.npz")["vectors"].shape == (200, 6)


def test_a_rank_killed_while_the_result_is_written_leaves_the_old_one(mpirun, tmp_path):
    (tmp_path / "r.npz").write_text("earlier")
    program = """
import os, signal, time, numpy
from mpi4py import MPI
from eigenscape._cli.main import main
other = MPI.COMM_WORLD.allgather(os.getpid())[1]
def write_half(file, **arrays):
    file.write(b"half")
    file.flush()
    os.kill(other, signal.SIGKILL)
    time.sleep(100)
numpy.savez = write_half
main("eig A.npy --mpi -o r.npz".split())
"""
    assert mpirun("-c", program).returncode != 0
    assert (tmp_path / "r.npz").read_text() == "earlier"


def test_ranks_that_wait_in_an_operator_for_a_failed_one_are_aborted(mpirun):
    program = """
import numpy as np, eigenscape as es, time
from mpi4py import MPI
from scipy.sparse.linalg import LinearOperator
def product(x):
    if MPI.COMM_WORLD.rank == 1:
        raise OSError("the sensor is off")
    while not MPI.COMM_WORLD.Iprobe(1):
        time.sleep(0.1)
es.eigenpairs(LinearOperator((99, 99), product, dtype=float), 1, comm=MPI.COMM_WORLD)
"""
    done = mpirun("-c", program)
    assert done.returncode != 0
    assert "rank 1: OSError: the sensor is off" in done.stderr
