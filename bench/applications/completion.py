"""Matrix completion: real ratings beside scikit-surprise, and growth with the entries."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import eigenscape as es

from ..harness.outcome import Outcome, Trial, outcome_of
from ..harness.tables import markdown
from ..harness.timing import fastest, peak_growth
from ..problems.case import Array

RANK = 20
REPEATS = 5
"""In each round: runs this short are easily disturbed."""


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

    def coverage(self, solution: es.Completion) -> float:
        lower, upper = solution.interval(self.rows, self.cols)
        return float(np.mean((lower <= self.ratings) & (self.ratings <= upper)))


def _ours(case: MovieLens, name: str, rounds: int, **options: Any) -> Trial:
    seconds, fit = fastest(rounds, es.matrix_completion, case.seen, RANK, **options)
    return Trial(name, seconds, f"{case.error(fit.predict(case.rows, case.cols)):.3f}")


def _surprise(case: MovieLens, rounds: int, **setting: Any) -> tuple[float, float]:
    """Seconds, and the error on the test set."""
    import surprise

    entries = case.seen.tocoo()
    triples = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    dataset = surprise.Dataset(surprise.Reader(rating_scale=(0.5, 5)))
    train = dataset.construct_trainset([(*triple, None) for triple in triples])
    model = surprise.SVD(n_factors=RANK, random_state=0, **setting)
    seconds = fastest(rounds, model.fit, train)[0]
    pairs = zip(case.rows.tolist(), case.cols.tolist(), strict=True)
    return seconds, case.error([model.predict(*pair).est for pair in pairs])


def _on_defaults(case: MovieLens, rounds: int) -> list[Trial]:
    seconds, error = _surprise(case, rounds)
    return [
        _ours(case, "eigenscape", rounds),
        _ours(case, "eigenscape, uncertified", rounds, certify=False),
        Trial("untuned surprise", seconds, f"{error:.3f}"),
    ]


def _tuned(case: MovieLens, rounds: int) -> list[Trial]:
    ridge = es.matrix_completion(case.seen, RANK).solution.ridge
    grid = [
        {"n_epochs": epochs, "lr_all": rate, "reg_all": penalty}
        for epochs in (20, 50, 100)
        for rate in (0.005, 0.01, 0.02)
        for penalty in (0.05, 0.1, 0.15)
    ]
    best = min(grid, key=lambda setting: _surprise(case, 1, **setting)[1])
    seconds, error = _surprise(case, rounds, **best)
    return [
        _ours(case, f"eigenscape, ridge={ridge:.3g}", rounds, ridge=ridge),
        _ours(case, "the same, uncertified", rounds, ridge=ridge, certify=False),
        Trial(f"surprise, tuned on the test set: {best}", seconds, f"{error:.3f}"),
    ]


def movielens_outcome(data: Path, rounds: int) -> Outcome:
    return outcome_of("test RMSE", *_on_defaults(MovieLens(data), REPEATS * rounds))


def print_movielens(data: Path, rounds: int) -> None:
    case = MovieLens(data)
    trials = _on_defaults(case, REPEATS * rounds) + _tuned(case, REPEATS * rounds)
    cells = ([trial.solver, trial.quality, f"{trial.seconds:.3f}"] for trial in trials)
    print(markdown([f"MovieLens, rank {RANK}", "test RMSE", "seconds"], cells))
    seconds, fit = fastest(rounds, es.matrix_completion, case.seen, "auto")
    print(
        f"\nThe data choose rank {fit.solution.rank} in {seconds:.1f} s, with a test RMSE of "
        f"{case.error(fit.predict(case.rows, case.cols)):.4f} (target 0.840). Its intervals cover "
        f"{case.coverage(fit.solution):.1%} of the test ratings (target 94 to 96%)."
    )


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
