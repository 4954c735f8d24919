"""`synchronise` against planted truths, closed forms, brute force and a dense certificate."""

import itertools
import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from motions import chain_with, costs, measured, poses, turns
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import eigenscape as es

GRAPHS = {"intel.g2o": (0.02407154, 52.348227), "parking-garage.g2o.gz": (0.002583678, 1.2625244)}


def problem(group, d, nodes, more, noise, seed=0):
    rng, draw = np.random.default_rng(seed), poses if group == "pose" else turns
    truth, edges = draw(rng, nodes, d), chain_with(rng, nodes, more)
    weights = rng.uniform(0.5, 2, (len(edges), 2) if group == "pose" else len(edges))
    relative = measured(truth, edges, draw(rng, len(edges), d, noise))
    return np.linalg.inv(truth[0]) @ truth, edges, relative, weights


def least_of_dual(solution, edges, relative, weights):
    """The least eigenvalue of Q − Λ, and tr Λ."""
    n, side = solution.shape[:2]
    d = side - (weights.ndim == 2)
    A = np.zeros((len(edges), side, n, side))
    A[np.arange(len(edges)), :, edges[:, 1]] = np.eye(side)
    A[np.arange(len(edges)), :, edges[:, 0]] -= relative.transpose(0, 2, 1)
    roots = np.sqrt(weights.reshape(len(edges), -1))[:, [0] * d + [1] * (side - d)]
    A = (A * roots[:, :, None, None]).reshape(-1, n, side)
    turned, moved = A[:, :, :d].reshape(len(A), -1), A[:, 1:, d:].reshape(len(A), -1)
    basis = np.linalg.qr(moved)[0]
    Q = turned.T @ (turned - basis @ (basis.T @ turned))
    X = solution[:, :d, :d].transpose(0, 2, 1)
    blocks = (Q @ X.reshape(-1, d)).reshape(n, d, d) @ X.transpose(0, 2, 1)
    for node, block in enumerate(blocks):
        Q[node * d : node * d + d, node * d : node * d + d] -= (block + block.T) / 2
    return np.linalg.eigvalsh(Q)[0] * n * d, np.trace(blocks, axis1=1, axis2=2).sum()


@settings(max_examples=40)
@given(
    st.sampled_from(["rotation", "pose"]),
    st.sampled_from([2, 3]),
    st.integers(2, 30),
    st.integers(0, 60),
    st.sampled_from([0, 1e-3, 0.1, 0.5, 2]),
    st.integers(0, 99),
)
def test_every_claim_holds_against_a_dense_certificate(group, d, nodes, more, noise, seed):
    truth, edges, relative, weights = problem(group, d, nodes, more, noise, seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if noise > 0.1 else "error")
        found = es.synchronise(edges, relative, group, weights=weights)
    R = found.solution[:, :d, :d]
    assert_allclose(R @ R.transpose(0, 2, 1), np.tile(np.eye(d), (nodes, 1, 1)), atol=1e-12)
    assert (np.linalg.det(R) > 0).all()
    assert_array_equal(found.solution[0], np.eye(len(truth[0])))
    assert_allclose(found.residuals, costs(found.solution, edges, relative, weights), atol=1e-10)
    assert found.cost == pytest.approx(found.residuals.sum())
    assert found.lower_bound <= min(
        found.cost, costs(truth, edges, relative, weights).sum() + 1e-20
    )
    gap, trace = least_of_dual(found.solution, edges, relative, weights)
    assert found.ok == found.optimal
    if found.optimal:  # A gap of 1e-5 in the cost may come with a larger one here.
        assert trace + gap >= 0.99 * found.cost - 1e-9
    else:
        assert gap < -1e-5 * found.cost
    if noise == 0:
        assert_allclose(found.solution, truth, atol=1e-8)


@pytest.mark.parametrize("n", [3, 5000])
@pytest.mark.parametrize("excess", [0.5, 3.0])
def test_a_ring_of_angles_shares_its_excess(n, excess):
    edges, steps = (
        np.c_[np.arange(n), np.arange(1, n + 1) % n],
        np.full(n, (2 * np.pi + excess) / n),
    )
    found = es.synchronise(edges, steps, "angle")
    assert found.optimal
    assert found.cost == pytest.approx(n * (2 * np.sin(excess / n / 2)) ** 2)
    assert_allclose(np.exp(1j * found.solution), np.exp(2j * np.pi * np.arange(n) / n), atol=1e-7)
    assert es.synchronise([(0, 1), (0, 2)], [np.pi, -np.pi], "angle").solution[1:] == pytest.approx(
        np.pi
    )


def test_pure_noise_is_never_called_optimal_wrongly():
    verdicts = set()
    for seed in range(25):
        rng = np.random.default_rng(seed)
        edges = chain_with(rng, 10, 25)
        y = rng.uniform(-np.pi, np.pi, len(edges))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = es.synchronise(edges, y, "angle")

        def cost(x, edges=edges, y=y):
            errors = x[edges[:, 1]] - x[edges[:, 0]] - y
            pull = 2 * np.sin(errors)
            return (2 - 2 * np.cos(errors)).sum(), np.bincount(
                edges.ravel(), np.c_[-pull, pull].ravel()
            )

        least = min(minimize(cost, x, jac=True).fun for x in rng.uniform(-3, 3, (8, 10)))
        assert found.lower_bound <= least
        assert found.cost <= least * (1 + 1e-5) or not found.optimal
        assert found.ok == found.optimal == (not caught)
        verdicts.add(found.optimal)
    assert verdicts == {True, False}


@pytest.mark.parametrize(("group", "d"), [("rotation", 2), ("rotation", 3), ("pose", 3)])
def test_a_well_knit_graph_is_certified_without_factors(group, d):
    truth, edges, relative, weights = problem(group, d, 2500, 12_000, 0.05)
    found = es.synchronise(edges, relative, group, weights=weights)
    assert found.optimal
    assert found.report.products > 100
    assert 0.7 < found.cost / costs(truth, edges, relative, weights).sum() < 0.9


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-5, 1e-4])
def test_nearly_exact_data_on_a_well_knit_graph_need_no_factors(noise):
    found = es.synchronise(*problem("rotation", 3, 3000, 15_000, noise)[1:3], "rotation")
    assert (found.optimal, found.spectral.report.method) == (True, "lanczos")
    assert_allclose(found.spectral.values, 0, atol=1e-6)


@pytest.mark.parametrize("length", [1e6, 1e8])
def test_rounding_excuses_no_cost_that_the_edges_can_show(length):
    causes = set()
    for seed in range(20):
        truth, edges, _, w = problem("pose", 3, 20, 10, 0, seed)
        truth[:, :3, 3] *= length
        G = measured(truth, edges, poses(np.random.default_rng(seed), len(edges), 3, 0.02))
        with pytest.warns(es.ConvergenceWarning, match="not proved"):
            causes.add(
                "Rounding hides" in es.synchronise(edges, G, "pose", weights=w).report.message
            )
    assert True in causes or length > 1e6


def test_poses_that_are_exact_to_six_digits_are_optimal():
    _, edges, G, _ = problem("pose", 3, 300, 20, 0)
    assert es.synchronise(edges, G.astype(np.float32), "pose", weights=(100, 10)).optimal


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_units_do_not_matter(unit):
    _, edges, G, w = problem("pose", 3, 20, 20, 0.05)
    plain, far = es.synchronise(edges, G, "pose", weights=w), G.copy()
    far[:, :3, 3] *= unit
    found = es.synchronise(edges, far, "pose", weights=w * [unit, 1 / unit])
    assert found.cost == pytest.approx(plain.cost * unit)
    assert_allclose(found.solution[:, :3, 3] / unit, plain.solution[:, :3, 3], atol=1e-7)


def test_components_repeats_loops_and_bridges():
    edges = [("b", "a"), ("a", "b"), ("x", "y"), ("y", "z"), ("q", "q"), ("a", "x")]
    found = es.synchronise(edges, [-0.1, 0.3, 1, 1, 2, 2], "angle", weights=[1, 1, 1, 1, 1, 0])
    assert found.nodes.tolist() == list("abqxyz")
    assert found.nodes[found.ends].tolist() == [list(edge) for edge in edges]
    assert found.components.tolist() == [1, 1, 2, 0, 0, 0]
    assert_allclose(found.solution, [0, 0.2, 0, 0, 1, 2])
    for words in ("1 self-loop", "3 components", "no cycle checks 2 edges"):
        assert words in str(found.report)


def test_false_rotations_are_dropped():
    for false, most in ((0.3, 0.04), (0.5, 0.04)):
        truth, edges, R, _ = problem("rotation", 3, 100, 1400, 0.03)
        rng = np.random.default_rng(1)
        is_false = rng.random(len(R)) < false
        R[is_false] = turns(rng, is_false.sum(), 3)
        found = es.synchronise(edges, R, "rotation", robust=True)
        assert (found.outliers != is_false).mean() < 0.01
        assert found.cost == pytest.approx(found.residuals[~found.outliers].sum())
        assert np.quantile(np.square(found.solution - truth).sum(axis=(1, 2)) / 2, 0.9) < most**2


@pytest.mark.parametrize("d", [2, 3])
def test_true_closures_after_a_long_drift_are_kept(d):
    rng, n = np.random.default_rng(0), 1200
    step = np.eye(d + 1)
    step[:2, :2], step[0, d] = np.array([[1, -0.0063], [0.0063, 1]]) / np.hypot(1, 0.0063), 1
    truth = np.array(list(itertools.accumulate([step] * n, np.matmul)))
    edges = np.vstack([chain_with(rng, n, 0), np.c_[np.arange(0, 200, 20), np.arange(1000, n, 20)]])
    G = measured(truth, edges, poses(rng, len(edges), d, 0.003))
    false = np.c_[rng.integers(400, size=10), rng.integers(500, 900, size=10)]
    edges, G = np.vstack([edges, false]), np.concatenate([G, poses(rng, 10, d)])
    weights, trusted = np.tile([0.5, 1], (len(G), 1)) / 0.003**2, np.ptp(edges, axis=1) == 1
    found = es.synchronise(edges, G, "pose", weights=weights, robust=True, trusted=trusted)
    assert_array_equal(np.flatnonzero(found.outliers), np.arange(len(G) - 10, len(G)))


def test_exact_data_lose_only_their_false_edge_unless_it_is_trusted():
    truth, edges, R, _ = problem("rotation", 3, 20, 80, 0)
    R[5] = R[5].T
    found = es.synchronise(edges, R, "rotation", robust=True)
    assert np.flatnonzero(found.outliers).tolist() == [5]
    assert_allclose(found.solution, truth, atol=1e-9)
    trusted = np.arange(len(R)) == 5
    assert not es.synchronise(edges, R, "rotation", robust=True, trusted=trusted).outliers[5]


def test_a_node_that_a_false_edge_has_caught_is_freed():
    rng, grid = np.random.default_rng(0), np.arange(225).reshape(15, 15)
    edges = np.vstack([np.c_[g[:-1].ravel(), g[1:].ravel()] for g in (grid, grid.T)])
    for _ in range(5):
        R = measured(turns(rng, 225, 3), edges, np.eye(3))
        is_false = np.isin(edges[:, 0], grid[2:12:3, 2:13:3]) & (np.ptp(edges, axis=1) == 15)
        R[is_false] = turns(rng, is_false.sum(), 3)
        assert_array_equal(es.synchronise(edges, R, "rotation", robust=True).outliers, is_false)


def shifts(rng, edges, modulus, false):
    x = rng.integers(modulus, size=edges.max() + 1)
    y = np.where(
        rng.random(len(edges)) < false,
        rng.integers(modulus, size=len(edges)),
        np.diff(x[edges])[:, 0],
    )
    return (x - x[0]) % modulus, y


def permutations(rng, edges, k, false):
    g = np.argsort(rng.random((edges.max() + 1, k)))
    p = np.take_along_axis(np.argsort(g)[edges[:, 0]], g[edges[:, 1]], 1)
    return np.argsort(g[0])[g], np.where(
        rng.random((len(p), 1)) < false, np.argsort(rng.random(p.shape)), p
    )


@pytest.mark.parametrize(
    ("group", "nodes", "chance", "false"),
    [("cyclic", 500, 0.2, 0.75), ("permutation", 100, 0.3, 0.5)],
)
def test_votes_overcome_false_edges(group, nodes, chance, false):
    exact = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        edges = np.argwhere(np.triu(rng.random((nodes, nodes)) < chance, 1))
        truth, y = (shifts if group == "cyclic" else permutations)(rng, edges, 10, false)
        found = es.synchronise(edges, y, group, modulus=10 if group == "cyclic" else None)
        exact += np.array_equal(found.solution, truth)
    assert exact >= 9


@pytest.mark.parametrize("modulus", [2, 12, 10**15, None])
def test_exact_discrete_data_on_a_long_chain_are_recovered(modulus):
    rng = np.random.default_rng(0)
    edges = chain_with(rng, 3000, 3)
    truth, y = shifts(rng, edges, modulus, 0) if modulus else permutations(rng, edges, 4, 0)
    found = es.synchronise(edges, y, "cyclic" if modulus else "permutation", modulus=modulus)
    assert_array_equal(found.solution, truth)
    assert (found.cost, found.optimal) == (0, True)


@settings(max_examples=25)
@given(st.booleans(), st.integers(2, 4), st.integers(0, 999))
def test_margins_are_what_one_change_would_cost(is_cyclic, k, seed):
    rng = np.random.default_rng(seed)
    edges = chain_with(rng, 6, 10)
    y, w = (shifts if is_cyclic else permutations)(rng, edges, k, 0.6)[1], rng.random(len(edges))
    group, modulus = ("cyclic", k) if is_cyclic else ("permutation", None)
    found = es.synchronise(edges, y, group, modulus=modulus, weights=w)

    def cost(g):
        own, other = g[edges[:, 0]], g[edges[:, 1]]
        if is_cyclic:
            return w @ ((other - own - y) % k != 0)
        return w @ (np.take_along_axis(own, y, 1) != other).sum(axis=1)

    assert found.cost == pytest.approx(cost(found.solution))
    for node in range(6):
        changed, rises = found.solution.copy(), []
        for element in range(k) if is_cyclic else itertools.permutations(range(k)):
            changed[node] = element
            rises.append(cost(changed) - found.cost)
        assert_allclose(sorted(rises)[:2], [0, found.margins[node]], atol=1e-12)


@pytest.mark.parametrize("group", ["pose", "cyclic"])
@pytest.mark.parametrize(
    ("limit", "status"),
    [
        *(({"max_products": count}, "product_limit") for count in (1, 14, 30)),
        ({"time_limit": 1e-9}, "time_limit"),
        ({"callback": lambda _: True}, "stopped"),
    ],
)
def test_a_spent_budget_is_a_status(group, limit, status):
    _, edges, G, _ = problem("pose", 2, 300, 200, 0.1)
    given_as = (G, "pose") if group == "pose" else (np.arange(len(G)), "cyclic")
    with pytest.warns(es.ConvergenceWarning, match="cut short"):
        found = es.synchronise(edges, *given_as, modulus=7 if group == "cyclic" else None, **limit)
    assert (found.report.status, found.optimal) == (status, False)
    assert found.report.products <= limit.get("max_products", np.inf)
    assert found.cost == pytest.approx(found.residuals.sum())


def test_without_certify_nothing_is_claimed():
    _, edges, R, _ = problem("rotation", 3, 20, 20, 0.05)
    found = es.synchronise(edges, R, "rotation", certify=False)
    assert (found.ok, found.optimal, found.lower_bound) == (True, False, 0)


EDGE = [(0, 1)]


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((EDGE, [np.diag([1, 1, -1])], "rotation"), {}, "reflection"),
        ((EDGE, [1.1 * np.eye(2)], "rotation"), {}, "no rotation"),
        ((EDGE, [np.eye(4)], "rotation"), {}, "16 numbers"),
        ((EDGE, [np.eye(3) + np.eye(3, k=-2)], "pose"), {}, "last row"),
        ((EDGE, [np.eye(3)], "pose"), {"weights": [[1, 0]]}, "not determined"),
        ((EDGE, [np.nan], "angle"), {}, "measures nan"),
        ((EDGE, [1, 2], "angle"), {}, "2 entries for 1 edges"),
        ((EDGE, [1], "angle"), {"weights": [-1]}, "weight -1"),
        ((EDGE, [1], "angle"), {"modulus": 3}, "only the cyclic"),
        ((EDGE, [1], "angle"), {"trusted": [2]}, "no mask"),
        ((EDGE, [1], "cyclic"), {}, "needs a modulus"),
        ((EDGE, [1.5], "cyclic"), {"modulus": 3}, "whole numbers"),
        ((EDGE, [[1, 2]], "permutation"), {}, "0 to 1 once"),
        ((EDGE, [[1, 1]], "permutation"), {}, "twice"),
        ((EDGE, [1], "turn"), {}, "group is 'turn'"),
        (([(0, 0)], [1], "angle"), {}, "two different nodes"),
        ((np.zeros((2, 3)), [1, 1], "angle"), {}, r"shape \(2, 3\)"),
    ],
)
def test_bad_input_is_named(arguments, options, words):
    with pytest.raises(ValueError, match=words):
        es.synchronise(*arguments, **options)


@pytest.mark.parametrize("name", GRAPHS)
def test_real_graphs_reach_their_known_costs(data, name):
    graph = es.read_pose_graph(data / "posegraphs" / name)
    R = graph.relative[:, :-1, :-1]
    rotations = es.synchronise(graph.edges, R, "rotation")
    whole = es.synchronise(graph.edges, graph.relative, "pose", weights=graph.weights)
    assert_allclose([rotations.cost, whole.cost], GRAPHS[name], 1e-7)
    assert min(each.lower_bound / each.cost for each in (rotations, whole)) > 1 - 1e-5
    known = json.loads((data / "reference.json").read_text())["results"][f"posegraphs/{name}"]
    start = es.synchronise(graph.edges, R, "rotation", refine=False)
    top = known["normalised_connection_eigenvalues"]["values"][: R.shape[1]]
    assert_allclose(1 - start.spectral.values, top, 1e-12)
    assert start.cost == pytest.approx(known["spectral_rounding_chordal_cost"], 1e-8)


@pytest.mark.parametrize("name", GRAPHS)
def test_real_graphs_lose_exactly_their_false_closures(data, name):
    graph, rng = es.read_pose_graph(data / "posegraphs" / name), np.random.default_rng(0)
    false = rng.integers(graph.edges.max(), size=(100, 2))
    edges = np.vstack([graph.edges, false])
    G = np.concatenate([graph.relative, poses(rng, 100, graph.relative.shape[1] - 1)])
    weights = np.vstack([graph.weights, [np.median(graph.weights, axis=0)] * 100])
    trusted = np.ptp(edges, axis=1) == 1
    found = es.synchronise(edges, G, "pose", weights=weights, robust=True, trusted=trusted)
    assert_array_equal(found.outliers, np.arange(len(G)) >= len(graph.edges))
    assert found.cost == pytest.approx(GRAPHS[name][1], 1e-7)
