"""Control groups and forks. Each case runs in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import eigenscape as es

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
with_libgomp = pytest.mark.skipif(
    b"libgomp" not in Path(es._core.__file__).read_bytes(), reason="it only fools GCC's OpenMP"
)

SOLVE = """
import json, os

def solve():
    import numpy as np, scipy.sparse as sp, eigenscape as es
    A = sp.diags_array(1 / np.arange(1, 100_001), format="csr")
    assert abs(es.eigenpairs(A, 1).values[0] - 1) < 1e-8
    # An operator's products pause OpenMP's threads, which waits for them too.
    assert abs(es.eigenpairs(sp.linalg.aslinearoperator(A), 1).values[0] - 1) < 1e-8
    es.eigenpairs(A, 1)
    return es.thread_count()
"""

IN_A_GROUP = """
import numpy as np, scipy.sparse as sp, eigenscape as es
from threadpoolctl import threadpool_limits

def refusal(n):
    try:
        es.eigenpairs(sp.eye_array(n, format="csr"), n)
    except ValueError as error:
        return str(error)

found = {"threads": solve(), "started": len(os.listdir("/proc/self/task"))}
with threadpool_limits(5, "openmp"):
    found["chosen"] = es.thread_count()
found |= {"after": es.thread_count(), "large": refusal(9000), "some": refusal(7000)}
print(json.dumps(found))
"""

FORKED = """
import ctypes, signal, sys
if sys.argv[1] == "used":
    gomp = ctypes.CDLL("libgomp.so.1")
    gomp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
if os.fork() == 0:
    signal.alarm(120)
    print(solve())
else:
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def printed_by(script, *arguments, folder=None, **variables):
    usual = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    variables = usual | {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive"} | variables
    line = [sys.executable, "-c", SOLVE + script, *arguments]
    child = subprocess.run(line, cwd=folder, env=variables, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout)


@pytest.fixture
def in_a_group(tmp_path):
    """A job with 2.5 of eight cores, and 2 GB that are full of cache and of others' 1.5 GB."""
    library, source = tmp_path / "pretend.so", Path(__file__).parent / "pretend_machine.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    (tmp_path / "groups/job/step").mkdir(parents=True)
    for name, text in {
        "cgroup": "0::/job/step",
        "mountinfo": "30 22 0:26 / groups rw - cgroup2 cgroup2 rw",
        "groups/job/cpu.max": "250000 100000",
        "groups/job/memory.max": "2000000000",
        "groups/job/memory.stat": "anon 1500000000\nfile 500000000",
    }.items():
        (tmp_path / name).write_text(text + "\n")
    return lambda script, **more: printed_by(
        script, folder=tmp_path, LD_PRELOAD=str(library), **more
    )


@with_libgomp
def test_the_limits_of_a_group_above_are_heeded(in_a_group):
    found = in_a_group(IN_A_GROUP)
    assert [found[name] for name in ("threads", "started", "chosen", "after")] == [3, 3, 5, 3]
    assert "(its control group) is limited to 2 GB" in found["large"]
    assert "the other processes of this job" in found["some"]


def test_threads_that_the_user_asks_for_exceed_the_quota(in_a_group):
    assert in_a_group("print(solve())", OMP_NUM_THREADS="8") == 8


@pytest.mark.parametrize(
    ("openmp", "threads"), [pytest.param("used", 1, marks=with_libgomp), ("not loaded", 2)]
)
def test_a_forked_child_can_be_the_first_to_import(openmp, threads):
    assert printed_by(FORKED, openmp, OMP_NUM_THREADS="2") == threads


DAEMON = """
import sys, threading
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator
import eigenscape as es

line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(20_000, 20_000), format="csr")
begun = threading.Event()
watched = LinearOperator(line.shape, lambda x: begun.set() or line @ x, dtype=float)
A, callback = (watched, None) if sys.argv[1] == "operator" else (line, lambda step: begun.set())
threading.Thread(target=lambda: es.eigenpairs(A, 4, callback=callback), daemon=True).start()
begun.wait()
print(1)
"""


@pytest.mark.parametrize("way", ["operator", "callback"])
def test_a_program_may_end_while_a_daemon_thread_solves(way):
    assert printed_by(DAEMON, way) == 1


BUSY_DAEMON = """
import sys, threading, time
import numpy as np
import eigenscape as es
from eigenscape._core.pca import likeliest_rank

variances = np.linspace(5, 1, 60)
calls = {
    "solver": lambda: es.eigenpairs(np.diag(variances), 2),
    "model": lambda: likeliest_rank(variances.tolist(), 1000, 60, 1e-15),
}

def repeat():
    while True:
        calls[sys.argv[1]]()

threading.Thread(target=repeat, daemon=True).start()
time.sleep(0.1)
print(1)
"""


@pytest.mark.parametrize("call", ["solver", "model"])
def test_a_program_may_end_while_a_daemon_thread_waits_for_the_gil(call):
    assert printed_by(BUSY_DAEMON, call) == 1
