"""What pandas, NumPy, networkx and csv write comes back as the same matrix, or as a question.

Under a library's defaults there is no question. EIGENSCAPE_DRAWS sets the number of draws.
"""

import csv
import os
import random
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from eigenscape._files.ratings import read_ratings
from eigenscape._files.read import read_matrix
from eigenscape._files.reading import Reading

DRAWS = int(os.environ.get("EIGENSCAPE_DRAWS", "300"))
WORDS = ["ash", "birch", "cedar", "elm", "fir", "gum", "hazel", "ivy", "juniper", "kauri", "larch"]
WORDS += ["maple", "oak", "pine", "quince"]
AWKWARD = ["Zoë", "Ann Lee", "Bo, Jr", 'the "one"', "Room # 5", "a;b", "x|y", "5th", "Иван", "it's"]
PANDAS_OPTIONS = {
    "index": [False],
    "header": [False],
    "sep": ["\t", ";", " ", "|"],
    "quoting": [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC],
    "lineterminator": ["\r\n"],
    "encoding": ["utf-8-sig", "utf-16"],
    "na_rep": ["NA"],
    "float_format": ["%.17g", "%.16e"],
    "index_label": ["id", "index", "name"],
    "decimal": [","],
}
NUMPY_OPTIONS = {"delimiter": [",", "\t", ";"], "fmt": ["%.17g"], "header": ["made by a script"]}
CSV_OPTIONS = {"delimiter": ["\t", ";"], "quoting": [csv.QUOTE_ALL], "lineterminator": ["\n"]}


def options_from(rng, choices):
    names = rng.sample(sorted(choices), rng.choice([0, 0, 1, 1, 2, 3]))
    options = {name: rng.choice(choices[name]) for name in names}
    return options | {"sep": ";"} if "decimal" in options else options


def names(rng, count, kinds=("numbered", "words", "awkward")):
    kind = rng.choice(kinds)
    pool = {"words": WORDS, "awkward": WORDS + AWKWARD}.get(kind, [])
    made = [a + b for a in WORDS for b in WORDS] if pool else [f"n{i}" for i in range(count)]
    return rng.sample(pool, count) if count <= len(pool) else rng.sample(made, count)


def numbers(rng, shape):
    draw = np.random.default_rng(rng.getrandbits(32))
    return rng.choice(
        [
            lambda: draw.standard_normal(shape),
            lambda: draw.normal(50, 9, shape).round(1),
            lambda: draw.lognormal(0, 2, shape) * 10 ** draw.uniform(-3, 5, shape[1]),
            lambda: draw.poisson(rng.choice([2, 8, 300]), shape),
            lambda: draw.integers(-20, 100, shape),
        ]
    )()


def write_csv(rng, path, rows):
    options = options_from(rng, CSV_OPTIONS)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **options).writerows(rows)
    return options


def write_frame(rng, path, frame):
    frame.to_csv(path, **(options := options_from(rng, PANDAS_OPTIONS)))
    return options


def write_array(rng, path, array):
    np.savetxt(path, array, **(options := options_from(rng, NUMPY_OPTIONS)))
    return options


def table(rng, path):
    reading = rng.choice(
        [Reading(purpose="rectangular"), Reading("samples"), Reading(purpose="square")]
    )
    rows, cols = rng.randint(4, 40), rng.randint(2, 12)
    X = numbers(rng, (rows, rows if reading.is_square else cols))
    X = X + X.T if reading.is_square else X
    rows, cols = X.shape
    writer = rng.choice(["pandas", "pandas", "numpy", "csv"])
    years = 1990 + np.arange(cols)
    titles = rng.choice(
        [None, names(rng, cols), names(rng, cols), years, 400 + 12.5 * (years % 1990)]
    )
    index = titles if reading.is_square else rng.choice([None, names(rng, rows)])
    if writer == "numpy":
        options = write_array(rng, path, X)
    elif writer == "pandas":
        options = write_frame(rng, path, pd.DataFrame(X, index, titles))
    else:
        options = write_csv(rng, path, [names(rng, cols)] * rng.randint(0, 1) + X.tolist())
    return options, lambda: np.testing.assert_array_equal(read_matrix(path, reading).matrix, X)


def graph(rng, path):
    size, seed = rng.randint(6, 60), rng.getrandbits(32)
    G = rng.choice(
        [nx.gnm_random_graph(size, 3 * size, seed), nx.barabasi_albert_graph(size, 2, seed)]
    )
    G.remove_nodes_from(list(nx.isolates(G)))
    writer = rng.choice(["networkx", "networkx", "pandas", "pandas", "numpy", "csv"])
    kinds = ("numbered", "words") + ("awkward",) * (writer != "networkx")
    nodes = rng.choice([range(size), range(1, size + 1), rng.sample(range(10**6), size)])
    nodes = nodes if writer == "numpy" else rng.choice([nodes, names(rng, size, kinds)])
    G = nx.relabel_nodes(G, dict(enumerate(nodes)))
    weigh = rng.choice([None, rng.random, lambda: rng.randint(1, 9)])
    for *_, data in G.edges(data=True) if weigh else ():
        data["weight"] = weigh()
    lines = [[u, v, *data.values()] for u, v, data in G.edges(data=True)]
    if rng.random() < 0.3:
        lines += [[v, u, *rest] for u, v, *rest in lines]
    titles = rng.choice(
        [["source", "target", "weight"], ["gene1", "gene2", "score"], ["a", "b", "km"]]
    )
    titles = titles[: len(lines[0])]
    if writer == "networkx":
        options = options_from(
            rng, {"delimiter": [",", "\t"], "encoding": ["utf-8"], "comments": ["%"]}
        )
        write = rng.choice([nx.write_edgelist, nx.write_weighted_edgelist])
        write(G.to_directed() if rng.random() < 0.3 else G, path, **options)
    elif writer == "pandas":
        options = write_frame(rng, path, pd.DataFrame(lines, columns=titles))
    elif writer == "numpy":
        options = write_array(rng, path, lines)
    else:
        options = write_csv(
            rng, path, [["source", "target", "weight"][: len(titles)]] * rng.randint(0, 1) + lines
        )

    def check():
        found = read_matrix(path, Reading(purpose="square"))
        assert sp.issparse(found.matrix)
        node = {str(node): node for node in G}
        assert set(found.row_labels) == set(node)
        expected = nx.to_numpy_array(G, [node[name] for name in found.row_labels])
        np.testing.assert_array_equal(found.matrix.toarray(), expected)

    return options, check


def ratings(rng, path):
    rows, cols = rng.randint(8, 40), rng.randint(5, 14)
    users, items = (rng.choice([range(n), range(1, n + 1), names(rng, n)]) for n in (rows, cols))
    rate = rng.choice([rng.random, lambda: rng.randint(1, 5), lambda: rng.randint(1, 10) / 2])
    seen = {
        (u, i): rate()
        for k, u in enumerate(users)
        for j, i in enumerate(items)
        if rng.random() < 0.6 or j == k % cols or k == j % rows
    }
    lines = [[*pair, value] for pair, value in seen.items()]
    titles = rng.choice([["user", "item", "rating"], ["who", "what", "liking"]])
    if rng.random() < 0.5:
        rng.shuffle(lines)
    if at := rng.choice([0, 0, 2, 3]):
        titles.insert(at, "timestamp")
        for line in lines:
            line.insert(at, rng.randint(10**9, 16 * 10**8))
    writer, places = rng.choice(["pandas", "csv", "grid"]), None
    if writer == "grid":
        grid = [[seen.get((u, i)) for i in items] for u in users]
        options = write_frame(rng, path, pd.DataFrame(grid, users, items))
        places = [range(rows) if options.get("index") is False else users]
        places += [range(cols) if options.get("header") is False else items]
        place = [dict(zip(*pair, strict=True)) for pair in zip((users, items), places, strict=True)]
        seen = {(place[0][u], place[1][i]): value for (u, i), value in seen.items()}
    elif writer == "pandas":
        options = write_frame(rng, path, pd.DataFrame(lines, columns=titles))
    else:
        options = write_csv(rng, path, [titles] * rng.randint(0, 1) + lines)

    def check():
        found = read_ratings(path, Reading(purpose="ratings"))
        entries = zip(found.rows, found.cols, found.values, strict=True)
        read = {(found.names.row_ids[u], found.names.column_ids[i]): x for u, i, x in entries}
        assert read == {(str(u), str(i)): value for (u, i), value in seen.items()}

    return options, check


@pytest.mark.parametrize("write", [table, graph, ratings])
def test_a_written_file_is_read_back_or_asked_about(tmp_path, write):
    faults, questions = [], 0
    for seed in range(DRAWS):
        options, check = write(random.Random(seed), tmp_path / "written.csv")
        try:
            check()
        except AssertionError:
            faults.append((seed, options, "another matrix"))
        except ValueError as error:
            questions += 1
            if not options or not re.search(r"--\w+|cells? where|names 2 of 3", str(error)):
                faults.append((seed, options, str(error)))
    assert faults == []
    assert questions < DRAWS / 8
