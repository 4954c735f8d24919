"""Checks an installed package against closed forms, beside other packages' copies of OpenMP.

Its arguments are modules, which are imported in that order, eigenscape among them or after them.
"""

import importlib
import subprocess
import sys
import warnings

import numpy as np
import scipy.sparse as sp

warnings.filterwarnings("ignore", "Could not find the number of physical cores")
for name in sys.argv[1:]:
    importlib.import_module(name)
es = importlib.import_module("eigenscape")
decomposition = importlib.import_module("sklearn.decomposition")
cluster = importlib.import_module("sklearn.cluster")

# The factors of a 3-D mesh need METIS.
line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(24, 24))
cube = sp.kronsum(sp.kronsum(line, line), line)
steps = 2 - 2 * np.cos(np.pi * np.arange(1, 25) / 25)
spectrum = np.sort(np.add.outer(np.add.outer(steps, steps), steps), axis=None)
assert es.count(cube, (0, 1)) == np.sum(spectrum <= 1)

X = np.random.default_rng(0).standard_normal((600, 30))
for _ in range(2):
    np.testing.assert_allclose(es.eigenpairs(cube, 4, "smallest").values, spectrum[:4], rtol=1e-10)
    assert len(set(cluster.KMeans(3, random_state=0).fit_predict(X))) == 3
    if torch := sys.modules.get("torch"):
        gram = torch.from_numpy(X) @ torch.from_numpy(X).T
        assert torch.allclose(
            es.eigenpairs(gram, 3).values, torch.linalg.eigvalsh(gram).flip(0)[:3]
        )

with es.patch() as patch:
    values = decomposition.KernelPCA(3).fit(X).eigenvalues_
np.testing.assert_allclose(values, np.linalg.svd(X - X.mean(axis=0))[1][:3] ** 2)
assert patch.served == 1

subprocess.run([sys.executable, "-m", "eigenscape", "--version"], check=True)
print(f"{es.__file__}: {es.instruction_set()}, {es.thread_count()} threads, after", sys.argv[1:])
