"""Matrix completion: real ratings beside scikit-surprise, and growth with the entries."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from .case import Array
from .measurements import fastest
from .report import markdown
from .worker import peak_growth

RANK = 20


class MovieLens:
    """Every tenth rating is held out for the test."""

    def __init__(self, data: Path) -> None:
        path = data / "ratings/ml-latest-small/ratings.csv.gz"
        table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1, 2))
        rows, cols = (np.unique(ids, return_inverse=True)[1] for ids in table.T[:2])
        is_test = np.arange(len(table)) % 10 == 9
        entries = table[~is_test, 2], (rows[~is_test], cols[~is_test])
        self.seen = sp.csr_array(entries, shape=(rows.max() + 1, cols.max() + 1))
        self.rows, self.cols, self.ratings = rows[is_test], cols[is_test], table[is_test, 2]

    def error(self, predictions: Any) -> float:
        return float(np.sqrt(np.mean((np.asarray(predictions) - self.ratings) ** 2)))


def _surprise_rows(case: MovieLens, rounds: int) -> list[tuple[str, float, float]]:
    import surprise

    entries = case.seen.tocoo()
    triples = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    dataset = surprise.Dataset(surprise.Reader(rating_scale=(0.5, 5)))
    train = dataset.construct_trainset([(*triple, None) for triple in triples])

    def trial(repeats: int, **setting: Any) -> tuple[float, float]:
        model = surprise.SVD(n_factors=RANK, random_state=0, **setting)
        seconds = fastest(repeats, model.fit, train)[0]
        pairs = zip(case.rows.tolist(), case.cols.tolist(), strict=True)
        return case.error([model.predict(*pair).est for pair in pairs]), seconds

    grid = [
        {"n_epochs": epochs, "lr_all": rate, "reg_all": ridge}
        for epochs in (20, 50, 100)
        for rate in (0.005, 0.01, 0.02)
        for ridge in (0.05, 0.1, 0.15)
    ]
    best = min(grid, key=lambda setting: trial(1, **setting)[0])
    return [
        ("surprise SVD, defaults", *trial(rounds)),
        (f"surprise SVD, tuned on the test set: {best}", *trial(rounds, **best)),
    ]


def print_movielens(data: Path, rounds: int) -> None:
    rounds *= 5  # Runs this short are easily disturbed.
    case = MovieLens(data)
    ridge = es.matrix_completion(case.seen, RANK).solution.ridge
    rows = []
    settings: dict[str, dict[str, Any]] = {
        "eigenscape, defaults": {},
        f"eigenscape, ridge={ridge:.3g}": {"ridge": ridge},
        f"eigenscape, ridge={ridge:.3g}, uncertified": {"ridge": ridge, "certify": False},
    }
    for name, setting in settings.items():
        seconds, fit = fastest(rounds, es.matrix_completion, case.seen, RANK, **setting)
        rows.append((name, case.error(fit.predict(case.rows, case.cols)), seconds))
    rows += _surprise_rows(case, rounds)
    cells = ([name, f"{error:.4f}", f"{seconds:.3f}"] for name, error, seconds in rows)
    print(markdown([f"MovieLens, rank {RANK}", "test RMSE", "seconds"], cells))


def planted_entries(m: int, n: int, rank: int, count: int) -> tuple[Any, Array, Array]:
    rng = np.random.default_rng(0)
    left, right = rng.standard_normal((m, rank)), rng.standard_normal((n, rank))
    rows, cols = np.divmod(np.sort(rng.choice(m * n, count, replace=False)), n)
    values = sum(left[rows, s] * right[cols, s] for s in range(rank))
    places = rows.astype(np.int32), cols.astype(np.int32)
    return sp.csr_array((values, places), shape=(m, n)), left, right


def factor_error(found: es.LowRank, left: Array, right: Array) -> float:
    """Relative, in the whole matrix, which is never formed."""
    L = np.linalg.qr(np.hstack((found.left, -left)))[1]
    R = np.linalg.qr(np.hstack((found.right, right)))[1]
    size = np.sqrt(np.vdot(left.T @ left, right.T @ right))
    return float(np.linalg.norm(L @ R.T) / size)


def _growth_row(count: int) -> list[str]:
    seen, left, right = planted_entries(100_000, 20_000, 10, count)
    fits: list[es.Fit[es.Completion]] = []
    extra = peak_growth(lambda: fits.append(es.matrix_completion(seen, 10)))
    report = fits[0].report
    sweep = np.median(np.diff([step.seconds for step in report.history[-report.iterations :]]))
    given = (seen.data.nbytes + seen.indices.nbytes + seen.indptr.nbytes) / 1e6
    return [
        f"{count / 1e6:g}",
        f"{factor_error(fits[0].solution, left, right):.1e}",
        f"{report.seconds:.1f}",
        str(report.iterations),
        f"{1e3 * sweep:.0f}",
        f"{1e9 * sweep / count:.1f}",
        f"{given + extra:.0f}",
    ]


def print_growth() -> None:
    header = ["million entries", "error", "seconds", "sweeps", "ms a sweep", "ns an entry"]
    rows = (_growth_row(millions * 10**6) for millions in (5, 10, 20, 40))
    print(markdown([*header, "peak MB, with the input"], rows))
