"""`ranking` against a plain dense fit, closed forms, and its own claims of coverage."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit
from scipy.stats import norm

import eigenscape as es

FOOTBALL = "comparisons/international_results.csv.gz"


def games(items, count, seed=0, effects=(), ties=0.0):
    rng = np.random.default_rng(seed)
    scores, i = rng.standard_normal(items), rng.integers(items, size=count)
    j = (i + rng.integers(1, items, size=count)) % items
    z = rng.standard_normal((count, len(effects)))
    p, u = expit(scores[i] - scores[j] + z @ effects), rng.random(count)
    half = ties * np.minimum(p, 1 - p)
    return scores, i, j, np.where(u < p - half, 1, np.where(u < p + half, 0.5, 0)), z


def design(found, i, j, z):
    return np.hstack([(i[:, None] == found.items) * 1.0 - (j[:, None] == found.items), z])


def covariance(found, X, y, w):
    n, p = len(found.items), expit(X @ np.r_[found.scores, found.coefficients])
    H = X.T * (w * p * (1 - p)) @ X + np.diag(found.ridge * (np.arange(X.shape[1]) < n))
    same, P = found.groups[:, None] == found.groups, np.eye(X.shape[1])
    P[:n, :n] -= same / same.sum(axis=0)
    dispersion = max(1 - (w * y * (1 - y)).sum() / (w * p * (1 - p)).sum(), 0.05)
    return dispersion * P @ np.linalg.inv(H + np.eye(len(P)) - P) @ P


def assert_stationary(found, i, j, y, w=1.0, z=None):
    """The cost is convex, so this shows the minimum."""
    order = np.argsort(found.items)
    a, b = (order[np.searchsorted(found.items, side, sorter=order)] for side in (i, j))
    z, n = np.zeros((len(i), 0)) if z is None else z, len(order)
    pull = w * (expit(found.scores[a] - found.scores[b] + z @ found.coefficients) - y)
    gradient = np.bincount(a, pull, n) - np.bincount(b, pull, n) + found.ridge * found.scores
    assert abs(np.r_[gradient, pull @ z]).max() < 1e-7 * np.max(w)
    assert abs(np.bincount(found.groups, found.scores)).max() < 1e-9 * n * max(1, found.scores[0])


@settings(max_examples=40)
@given(
    st.integers(2, 40),
    st.sampled_from([60, 300, 3000]),
    st.sampled_from([(), (0.5,), (0.3, -0.5)]),
    st.sampled_from([None, "auto", 0.3]),
    st.sampled_from([1, -7, 10**15]),
    st.integers(0, 99),
)
def test_the_fit_and_its_intervals_match_dense_formulas(n, m, effects, ridge, spacing, seed):
    _, i, j, y, z = games(n, m, seed, effects, ties=0.4 * (seed % 2))
    i, j, w = i * spacing, j * spacing, np.random.default_rng(seed).integers(1, 4, m)
    found = es.ranking(i, j, y, weights=w, covariates=z, ridge=ridge, confidence=0.9)
    assert_stationary(found, i, j, y, w, z)
    C, n, multiple = (
        covariance(found, design(found, i, j, z), y, w),
        len(found.items),
        norm.ppf(0.95),
    )
    errors = np.r_[found.errors, found.coefficient_errors]
    if found.ridge > 1 or (seed % 2 and found.groups.any()):  # Other tests have these.
        return
    assert_allclose(errors, np.diag(C) ** 0.5, 1e-6)
    assert_allclose(found.upper - found.scores, multiple * found.errors)
    assert_allclose(found.scores - found.lower, multiple * found.errors)
    spread = np.diag(C)[:n, None] + np.diag(C)[:n] - 2 * C[:n, :n]
    same = found.groups[:, None] == found.groups
    leads = same & (found.scores[:, None] - found.scores > multiple * abs(spread) ** 0.5)
    assert_array_equal(found.best_rank, 1 + leads.sum(axis=0))
    assert_array_equal(found.worst_rank, same.sum(axis=0) - leads.sum(axis=1))
    assert (np.diff(found.scores) <= 0).all()


def test_two_items_have_the_log_odds_of_their_record():
    found = es.ranking(["a", "b"], ["b", "a"], weights=[30, 10])
    assert found.items.tolist() == ["a", "b"]
    assert_allclose(found.scores, np.log(3) / 2 * np.array([1, -1]))
    assert_allclose(found.errors, (1 / 30 + 1 / 10) ** 0.5 / 2)
    assert_allclose(
        found.predict(["a", "b", "a", "new"], ["b", "a", "a", "newer"]), [0.75, 0.25, 0.5, 0.5]
    )
    assert_allclose(found.predict("a", "new"), expit(np.log(3) / 2))
    assert_allclose(pickle.loads(pickle.dumps(found)).predict("a", "b"), 0.75)


def test_weights_are_repeats_and_fractions_are_shares():
    _, i, j, y, _ = games(8, 200)
    once = es.ranking(np.tile(i, 4), np.tile(j, 4), np.r_[y, y, y, 1 - y])
    shares = es.ranking(i, j, 0.25 + y / 2, weights=np.full(200, 4))
    assert_allclose([shares.scores, shares.errors], [once.scores, once.errors], atol=1e-9)


@pytest.mark.parametrize(("n", "m", "ties"), [(200, 2000, 0), (500, 2500, 0), (50, 5000, 0.8)])
def test_the_intervals_cover_the_truth(n, m, ties):
    covered = []
    for seed in range(20):
        scores, i, j, y, _ = games(n, m, seed, ties=ties)
        found = es.ranking(i, j, y)
        truth = scores[found.items] - scores[found.items].mean()
        covered.append(((found.lower < truth) & (truth < found.upper)).mean())
    assert 0.925 < np.mean(covered) < 0.97


@pytest.mark.parametrize(("n", "m"), [(8, 12), (20, 40)])
def test_a_strong_ridge_from_few_games_leaves_wide_intervals(n, m):
    covered = []
    for seed in range(200):
        scores, i, j, y, _ = games(n, m, seed)
        found = es.ranking(i, j, y)
        truth = scores[found.items]
        truth -= (np.bincount(found.groups, truth) / np.bincount(found.groups))[found.groups]
        covered.append(((found.lower < truth) & (truth < found.upper)).mean())
    assert np.mean(covered) > 0.9


def test_ties_narrow_only_their_own_group():
    found = es.ranking(list("acd"), list("bdc"), [0.5, 1, 1], weights=[100, 2, 1])
    assert_allclose(found.errors[found.items == "c"], 1.5**0.5 / 2)
    assert es.ranking(["a"], ["b"], [0.5]).errors[0] > 0.8


@pytest.mark.parametrize("outlier", [1e4, 1e11, -1e4, -1e11])
def test_one_huge_covariate_is_no_obstacle(outlier):
    _, i, j, y, z = games(10, 500, effects=[0.5])
    z[0] = outlier * (2 * y[0] - 1)
    expected = es.ranking(i[1:], j[1:], y[1:], covariates=z[1:] if outlier > 0 else None)
    assert_allclose(es.ranking(i, j, y, covariates=z).scores, expected.scores, atol=1e-3)


def test_sampling_does_not_narrow_the_ranks_of_small_groups():
    i = np.arange(0, 3200, 2)
    found = es.ranking(i, i + 1, np.full(1600, 0.7), weights=np.full(1600, 20))
    assert (found.best_rank.max(), found.worst_rank.min()) == (1, 2)


def test_an_unbeaten_player_is_named_and_gets_a_ridge():
    winners, losers = list("aabcd"), list("bccdb")
    found = es.ranking(winners, losers)
    assert (found.ok, found.items[0], found.ridge > 0) == (True, "a", True)
    assert "'a' never lost" in found.report.notices[0]
    with pytest.raises(ValueError, match=r"'a' never lost.*no maximum"):
        es.ranking(winners, losers, ridge=0)
    assert es.ranking(winners, losers, [0.5, 1, 1, 1, 1]).ridge == 0  # A tie links both ways.


@pytest.mark.parametrize(("outcome", "words"), [(1, "never lost to"), (0, "never beat")])
@pytest.mark.parametrize("pair", ["ab", "yz"])
def test_a_one_sided_set_is_named(outcome, words, pair):
    one, other = pair
    with pytest.raises(ValueError, match=f"'{one}' and '{other}' {words} any of the others"):
        es.ranking([*pair, *"cde", one], [other, one, *"dec", "c"], [1] * 5 + [outcome], ridge=0)


def test_the_ridge_is_the_one_that_predicts_left_out_games_best():
    _, i, j, y, z = games(30, 150, 3)
    losses = {}
    for ridge in 2 ** np.arange(-6, 4.1, 0.5):
        found = es.ranking(i, j, y, ridge=ridge)
        X = design(found, i, j, z)
        u, h = X @ found.scores, np.einsum("ij,jk,ik->i", X, covariance(found, X, y, 1), X)
        u += h * (expit(u) - y) / (1 - h * expit(u) * expit(-u))
        losses[ridge] = (np.logaddexp(0, u) - y * u).sum()
    assert es.ranking(i, j, y, ridge="auto").ridge == pytest.approx(min(losses, key=losses.get))


def test_groups_that_never_meet_are_not_compared():
    first, second = list("abcaxy"), list("bcabyx")
    found = es.ranking(first, second)
    assert found.groups[np.argsort(found.items)].tolist() == [0, 0, 0, 1, 1]
    assert "2 groups" in found.report.notices[0]
    assert_array_equal(np.isnan(found.predict(list("aaq"), list("xbx"))), [True, False, False])
    assert found.worst_rank.tolist() == [3 - group for group in found.groups]
    assert np.isfinite(es.ranking(first, second, ridge=1).predict("a", "x"))


@pytest.mark.parametrize("covariates", [None, [1, 1, -1, -1, 1, 1, 1]])
@pytest.mark.parametrize("copies", [1, 20])
def test_self_comparisons_and_zero_weights_count_for_nothing(covariates, copies):
    lists = [0, 1, 0, 1, 0, 2, 3], [1, 0, 1, 0, 0, 2, 0], [1, 2, 3, 1, 5, 5, 0], covariates
    i, j, w, z = (each and np.tile(each, copies) for each in lists)
    found, kept = es.ranking(i, j, weights=w, covariates=z), (i != j) & (w > 0)
    plain = es.ranking(i[kept], j[kept], weights=w[kept], covariates=covariates and z[kept])
    assert_allclose([found.items, found.scores], [plain.items, plain.scores])
    assert "itself" in found.report.notices[0]


def test_all_ties_leave_all_level():
    found = es.ranking([0, 1, 2], [1, 2, 0], [0.5] * 3)
    assert_allclose(found.scores, 0, atol=1e-12)
    assert (found.errors > 0).all()


def test_covariates_that_cannot_be_estimated_are_refused():
    _, i, j, y, z = games(10, 300, effects=[1])
    height = np.arange(10) / 7
    for covariates, words in (
        (height[i] - height[j], "covariate 0 is confounded with the items"),
        (
            np.c_[z, 3 * z[:, 0] + height[i] - height[j]],
            "covariate 1 is confounded with the earlier",
        ),
        (pd.DataFrame({"z": z[:, 0], "nil": 0}), "'nil' is 0 in every game"),
        (np.c_[z, (2 * y - 1) * (np.arange(300) < 3)], "covariate 1.* tells the winner"),
    ):
        with pytest.raises(ValueError, match=words):
            es.ranking(i, j, y, covariates=covariates)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_do_not_matter(unit):
    _, i, j, y, z = games(10, 300, effects=[1])
    plain = es.ranking(i, j, y, covariates=z)
    found = es.ranking(i, j, y, covariates=z * unit, weights=np.full(300, unit))
    assert_allclose(found.scores, plain.scores, atol=1e-9)
    assert_allclose(found.coefficients * unit, plain.coefficients)
    assert_allclose(found.errors * unit**0.5, plain.errors)


@pytest.mark.parametrize("n", [400, 4000])
def test_a_ladder_has_its_closed_form(n):
    """Its scores span many turns of the start's phases, and only factors solve it quickly."""
    found = es.ranking(
        np.arange(n - 1), np.arange(1, n), np.full(n - 1, 0.75), weights=[16] * (n - 1)
    )
    assert_allclose(found.scores, np.log(3) * ((n - 1) / 2 - np.arange(n)), atol=1e-6)
    above = np.arange(1, n) / n
    variances = np.r_[0, np.cumsum(above**2)] + np.r_[np.cumsum((1 - above[::-1]) ** 2)[::-1], 0]
    assert_allclose(found.errors, (variances / 3) ** 0.5, 1e-6 if n < 3000 else 0.15)


@pytest.mark.slow
@pytest.mark.parametrize("count", [10_000, 200_000])
def test_sampled_errors_match_the_inverse(count):
    _, i, j, y, z = games(3200, count, effects=[0.5])
    found = es.ranking(i, j, y, covariates=z)
    assert_stationary(found, i, j, y, z=z)
    n, place = len(found.items), np.zeros(3200, int)
    place[found.items] = np.arange(n)
    ends = np.tile(np.arange(count), 3), np.r_[place[i], place[j], [n] * count]
    X = coo_array((np.r_[np.ones(count), -np.ones(count), z[:, 0]], ends)).tocsr()
    u, same = X @ np.r_[found.scores, found.coefficients], found.groups[:, None] == found.groups
    H = (X.T @ X.multiply((expit(u) * expit(-u))[:, None])).toarray()
    H[:n, :n] += found.ridge * np.eye(n) + same / same.sum(axis=0)
    C = np.linalg.inv(H)
    errors = np.sqrt(np.diag(C)[:n] - 1 / same.sum(axis=0) / (1 + found.ridge))
    assert_allclose(found.errors, errors, 0.08)
    assert_allclose(found.coefficient_errors, C[n, n] ** 0.5, 1e-3)
    spread = np.diag(C)[:n, None] + np.diag(C)[:n] - 2 * C[:n, :n]
    leads = same & (found.scores[:, None] - found.scores > 1.96 * abs(spread) ** 0.5)
    exact = np.array([1 + leads.sum(axis=0), same.sum(axis=0) - leads.sum(axis=1)])
    widening = (np.array([found.best_rank, found.worst_rank]) - exact) * [[-1], [1]]
    assert widening.min() >= 0
    assert widening.mean() < 0.1 * np.ptp(exact, axis=0).mean()


def test_the_start_is_certified_and_near():
    _, i, j, y, _ = games(20, 50_000)
    start, found = es.ranking(i, j, y, refine=False), es.ranking(i, j, y)
    assert (start.report.method, start.spectral.certificate.ok) == ("spectral", True)
    assert_allclose(start.scores, found.scores, atol=0.05)


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        *(({"max_products": count}, "product_limit") for count in (1, 12, 40)),
        ({"time_limit": 1e-9}, "time_limit"),
        ({"callback": lambda _: True}, "stopped"),
    ],
)
def test_a_spent_budget_is_a_status(limit, status):
    _, i, j, y, _ = games(100, 500)
    with pytest.warns(es.ConvergenceWarning, match="cut short"):
        found = es.ranking(i, j, y, **limit)
    assert found.report.status == status
    assert found.report.products <= limit.get("max_products", np.inf)
    assert np.isfinite(found.scores).all()
    assert np.isnan(found.errors).all()


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (([], []), {}, "0 comparisons"),
        (([1, 2], [2]), {}, "first has 2 entries, but second has 1"),
        (([1], [1]), {}, "two different items"),
        (([1, None], [2, 3]), {}, r"first\[1\] is None"),
        ((np.array([1, np.nan]), [2, 3]), {}, r"first\[1\] is nan"),
        (([1, 2], [2, 1], [1, 2]), {}, r"outcome\[1\] is 2"),
        (([1, 2], [2, 1], [1, np.nan]), {}, r"outcome\[1\] is nan"),
        (([1, 2], [2, 1], [1]), {}, "outcome has 1 entries"),
        ((["a"], ["b"], ["c"]), {}, "names neither side"),
        (([1, 2], [2, 1]), {"weights": [1, -1]}, r"weights\[1\] is -1"),
        (([1, 2], [2, 1]), {"covariates": [1, np.inf]}, r"covariates\[1, 0\] is inf"),
        (([1, 2], [2, 1]), {"covariates": [[1, 2]]}, "1 rows for 2"),
        (([1, 2], [2, 1]), {"ridge": -1}, "ridge is -1"),
        (([1, 2], [2, 1]), {"confidence": 95}, "confidence is 95"),
        (([1, 2],), {}, "second is missing"),
    ],
)
def test_bad_input_is_named(arguments, options, words):
    with pytest.raises(ValueError, match=words):
        es.ranking(*arguments, **options)


@pytest.mark.parametrize("dtype", ["object", "string", "category"])
def test_pandas_columns_work_as_they_are(dtype):
    _, i, j, y, z = games(6, 200, effects=[1, 2], ties=0.3)
    names, z = np.array(list("uvwxyz")), np.c_[z[:, 0], z[:, 1] > 0]
    winner = np.select([y == 1, y == 0], ["model_a", "model_b"], "tie (bothbad)")
    frame = pd.DataFrame({"model_a": names[i], "model_b": names[j], "winner": winner}, dtype=dtype)
    frame.index += 1000
    extra = pd.DataFrame({"length": z[:, 0], "bold": z[:, 1] > 0}).convert_dtypes()
    plain = es.ranking(i, j, y, covariates=z)
    for given_as in ((frame,), (frame.model_a, frame.model_b, frame.winner)):
        found = es.ranking(*given_as, covariates=extra)
        assert found.items.tolist() == names[plain.items].tolist()
        assert_allclose(found.scores, plain.scores)
        chances = found.predict(frame.model_a, frame.model_b, extra[["bold", "length"]])
        assert_allclose(chances, plain.predict(i, j, z))


def test_the_football_results_match_the_reference(data):
    table = pd.read_csv(data / FOOTBALL).query("home_score != away_score")
    ends, names = pd.factorize(np.r_[table.home_team, table.away_team])
    ends = np.where(
        table.home_score > table.away_score, ends.reshape(2, -1), ends.reshape(2, -1)[::-1]
    )
    labels = connected_components(
        coo_array((ends[0] >= 0, ends), (len(names),) * 2), connection="strong"
    )[1]
    found = es.ranking(*names[ends[:, (labels[ends] == np.bincount(labels).argmax()).all(axis=0)]])
    best = json.loads((data / "reference.json").read_text())["results"][FOOTBALL][
        "bradley_terry_top10"
    ]
    assert found.items[:10].tolist() == [name for name, _ in best]
    assert_allclose(found.scores[:10], [score for _, score in best], atol=1e-9)


@pytest.mark.parametrize(("has_home", "most"), [(False, 0.586), (True, 0.563)])
def test_held_out_football_is_predicted(data, has_home, most):
    table = pd.read_csv(data / FOOTBALL)
    known, held = table[table.index % 10 != 9], table[9::10]
    found = es.ranking(known if has_home else known.drop(columns="neutral"))
    p = found.predict(held.home_team, held.away_team, ~held.neutral if has_home else None)
    y = (1 + np.sign(held.home_score - held.away_score)) / 2
    assert -(y * np.log(p) + (1 - y) * np.log(1 - p)).mean() <= most
