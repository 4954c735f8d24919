"""Tables as people have them: each gives the right matrix, or a question that a flag answers."""

import gzip
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.linalg as la
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import eigenscape as es

RNG = np.random.default_rng(7)
X = RNG.normal(20, 6, (9, 4)).round(2)
COUNTS = RNG.poisson(40, (9, 4))
ROWS = [f"s{i}" for i in range(9)]
K = np.diag([4.0, 5, 6, 7, 8]) - np.eye(5, k=1) - np.eye(5, k=-1)
G = nx.gnm_random_graph(12, 30, seed=1)
A = nx.to_numpy_array(G)
UPPER = np.triu(A) * RNG.integers(2, 9, A.shape)
W = UPPER + UPPER.T
B = RNG.integers(1, 6, (9, 6)) * (RNG.random((9, 6)) < 0.7)


def text(*parts, separator=","):
    """Each part is a line, or rows of cells."""
    lines = ([p] if isinstance(p, str) else [separator.join(map(str, r)) for r in p] for p in parts)
    return "".join(f"{line}\n" for part in lines for line in part)


def named(names, table):
    return [[name, *row] for name, row in zip(names, np.array(table, object), strict=True)]


def entries(M, base=1):
    return [[i + base, j + base, M[i, j]] for i, j in np.argwhere(M)]


def spelled(table, pattern, column=3):
    return [
        [*row[:column], pattern.format(row[column]), *row[column + 1 :]] for row in table.tolist()
    ]


def timed(rows, place):
    return [[*row[:place], 1_300_000_000 + 4001 * t, *row[place:]] for t, row in enumerate(rows)]


def largest(command, M):
    if command == "eig":
        return la.eigvalsh(M)[::-1][:2]
    return la.svdvals(M - M.mean(axis=0) if command == "pca" else M)[:2]


def both_sides(M):
    return sp.block_array([[None, sp.coo_array(M)], [sp.coo_array(M.T), None]]).toarray()


PAIRS = [row[:2] for row in entries(UPPER)]
THOUSANDS = X * [1, 1, 1, 100]
HASHTAGS = [[f"#t{i}" if i % 2 else f"n{i}" for i in pair] for pair in PAIRS]
WORDS = [[chr(96 + i) * 3 for i in pair] for pair in PAIRS]
GENES = [f"g{i}\t{i % 3 + 1}\t{500 * i + 1}\t{600 * i + 90}\t+\t{100 * i + 90}" for i in range(9)]

READ = {
    "R's row names": ("pca", text("a\tb\tc\td", named(range(900, 0, -100), X), separator="\t"), X),
    "pandas' numbers above counts": ("svd", text("0,1,2,3", COUNTS), COUNTS),
    "two levels of titles": ("svd", text(",a,a,b,b", ",2001,2002,2001,2002", named(ROWS, X)), X),
    "two levels of index": (
        "svd",
        text(",,a,b,c,d", named([f"{i // 3},{i}" for i in range(9)], X)),
        X,
    ),
    "a stacked matrix": ("svd", text(",,0", [[f"v{i}", f"v{j}", x] for i, j, x in entries(K)]), K),
    "counts of cases": (
        "pca",
        text("cases,Yes,No,d", COUNTS * [10, 1, 1, 1] + np.eye(9, 4, dtype=int)),
        COUNTS * [10, 1, 1, 1] + np.eye(9, 4),
    ),
    "sodium": ("pca", text("Na,K", X[:, :2]), X[:, :2]),
    "an instrument's settings": ("pca", text("Model,Z5", "Rate,100", "x,y", X[:, :2]), X[:, :2]),
    "Markdown": (
        "svd",
        text("|a|b|c|d|", "|---|:-:|---|---|", [["", *r, ""] for r in X], separator="|"),
        X,
    ),
    "rows that end in semicolons": ("eig", text(K, separator=" ").replace("\n", ";\n"), K),
    "an edge's id": ("eig", text("id,user1,user2", named(range(101, 131), PAIRS)), A),
    "tuples as nodes": ("eig", text(*(f"(0, {i}) (0, {j}) {{}}" for i, j in PAIRS)), A),
    "fractions as nodes": ("eig", text("from,to", [[f"{i}.5", f"{j}.5"] for i, j in PAIRS]), A),
    "pandas' numbers": ("svd", text("0,1,2,3", X), X),
    "years under a familiar corner": (
        "svd",
        text("country,2001,2002,2003,2004", named(ROWS, X)),
        X,
    ),
    "years beside two names": (
        "pca",
        text("Country Name,Code,2001,2002,2003,2004", named([f"{r},{r}x" for r in ROWS], COUNTS)),
        COUNTS,
    ),
    "ids": ("svd", text("id,a,b,c,d", named(range(101, 110), X)), X),
    "ids in the last column": ("svd", text("a,b,c,d,Sample ID", [[*r, 7] for r in X]), X),
    "numbered subjects": ("pca", text("Subject,a,b,c,d", named(range(9, 0, -1), X)), X),
    "a header that starts with #": ("pca", text("#,a,b,c,d", named(range(1, 10), X)), X),
    "a header in a comment": ("svd", text("# id,a,b,c,d", named(range(1, 10), X)), X),
    "units": ("pca", text("id,a,b,c,d", ",cm,kg,s,s", named(range(9), X)), X),
    "export details": ("pca", text("Report", "Rows:,9", "", "name,a,b,c,d", named(ROWS, X)), X),
    "a first row of NA": ("pca", text("name,a,b,c,d", "x,NA,NA,NA,NA", named(ROWS, X)), X),
    "a first cell of #N/A": ("pca", text("a,b,c,d", "#N/A,1,2,3", X), X),
    "# inside a name": ("svd", text(",a,b,c,d", named([f"No # {r}" for r in ROWS], X)), X),
    "thousands": ("pca", text("a,b,c,d", spelled(THOUSANDS, '"{:,.2f}"')), THOUSANDS),
    "thousands in first rows": (
        "svd",
        text("name,a,b", 'p,"1,000.5","2,000.5"', 'q,"3,000.5","1,500.5"', "r,1,2.5", "s,3,1.5"),
        np.array([[1000.5, 2000.5], [3000.5, 1500.5], [1, 2.5], [3, 1.5]]),
    ),
    "thousands points": (
        "svd",
        text("a;b", "1.200,5;3", "2.000;4,5", "7;1.000.000"),
        np.array([[1200.5, 3], [2000, 4.5], [7, 1e6]]),
    ),
    "dollars": ("pca", text("a,b,c,price", spelled(X, "${}")), X),
    "featureCounts": (
        "pca --transpose",
        text(
            '# Program:featureCounts; Command:"featureCounts" "-a"',
            "Geneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\tb.bam\tc.bam\td.bam",
            named(GENES, COUNTS),
            separator="\t",
        ),
        COUNTS.T,
    ),
    "a GEO series": (
        "pca --transpose",
        text(
            '!Series_title\t"A, B"\n\n!Sample_title\t"1"\t"2"\t"3"\t"4"',
            "!series_matrix_table_begin",
            '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"',
            named(range(7892501, 7892510), X),
            "!series_matrix_table_end",
            separator="\t",
        ),
        X.T,
    ),
    "a full GEO data set": (
        "pca --transpose",
        text(
            "^DATABASE = Geo\n#ID_REF = Probe\n!dataset_table_begin",
            "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGSM3\tGSM4\tGene title\tGene ID\tGI",
            [[f"{i}_at", "A1", *row, "5' end", 780 + i, 1753221 + i] for i, row in enumerate(X)],
            "!dataset_table_end",
            separator="\t",
        ),
        X.T,
    ),
    "hashtags": ("eig", text("source,target", HASHTAGS), A),
    "hashtags between spaces": ("eig", text(HASHTAGS, separator=" "), A),
    "paired titles": ("eig", text("protein1,protein2", WORDS), A),
    "a title above decimal commas": (
        "svd",
        text("Title", named(ROWS[:3], X[:3]), separator="\t").replace(".", ","),
        X[:3],
    ),
    "a path of three edges": (
        "eig",
        text("0 1", "1 2", "2 3"),
        nx.to_numpy_array(nx.path_graph(4)),
    ),
    "bars inside names": ("eig", text(*(f"sp|P{i}|X sp|P{j}|X" for i, j in PAIRS)), A),
    "booleans": ("svd", text(",a,b,c,d", named(range(9), X > 20)), 1.0 * (X > 20)),
    "an empty first label": ("svd", text(",a,b,c,d", named(["", *ROWS[1:]], X)), X),
    "sides in a comment": (
        "svd",
        text("# user item", [r[:2] for r in entries(B)], separator=" "),
        1.0 * (B > 0),
    ),
    "both directions": ("eig", text("from,to,weight", entries(W)), W),
    "one odd last weight": (
        "eig",
        text("from,to,sum", "a,b,7.5", "b,c,2.5", 'a,c,"1,200.50"'),
        np.array([[0, 7.5, 1200.5], [7.5, 0, 2.5], [1200.5, 2.5, 0]]),
    ),
    "times beside weights": ("eig", text(timed(entries(UPPER), 2), separator=" "), W),
    "times after weights": ("eig", text(timed(entries(UPPER), 3), separator=" "), W),
    "titled times": ("eig", text("when_at,u,v", timed(PAIRS, 0)), A),
    "triplets": ("eig", text(entries(K), separator=" "), K),
    "triplets for svd": ("svd", text(entries(K + np.eye(5, k=2), 0)), K + np.eye(5, k=2)),
    "one triangle": ("eig", text(entries(np.tril(K)), separator=" "), K),
    "a melted matrix": (
        "eig",
        text("Var1,Var2,r", [[f"v{i}", f"v{j}", x] for i, j, x in entries(K)]),
        K,
    ),
    "users and items": ("eig", text("userId,movieId,rating", entries(B)), both_sides(B)),
    "users and items for svd": ("svd", text("user,item,stars,timestamp", timed(entries(B), 3)), B),
    "KONECT, two sides": (
        "eig",
        text("% bip weighted", timed(entries(B), 3), separator=" "),
        both_sides(B),
    ),
    "KONECT, two sides for svd": (
        "svd --format edges",
        text("% bip positive", entries(B), separator="\t"),
        B,
    ),
    "KONECT, undirected": ("svd", text("% sym unweighted\n% 30 12 12", PAIRS, separator=" "), A),
    "KONECT, directed": ("svd", text("% asym posweighted", entries(UPPER), separator=" "), UPPER),
    "attributes": (
        "eig",
        text(
            *(
                f"{i} {j} {{'kind': 'a, b', 'weight': np.float64({x})}}"
                for i, j, x in entries(UPPER)
            )
        ),
        W,
    ),
    "a directed list": (
        "svd",
        text("source,target", PAIRS, "1,1", [PAIRS[0][::-1]]),
        (UPPER > 0)
        + 1.0 * sp.coo_array(([1, 1], ([0, PAIRS[0][1] - 1], [0, 0])), A.shape).toarray(),
    ),
}

ASKED = {
    "a slip in a name": (
        "eig",
        text("from,to", "a,bob", "bob,c", "c,Bob"),
        "one name or two",
        {
            "--lookalikes same": nx.to_numpy_array(nx.path_graph(3)),
            "--lookalikes apart": nx.to_numpy_array(nx.path_graph(4)),
        },
    ),
    "times with a gap": (
        "eig",
        text("from,to,seen", timed(PAIRS, 2)[:-1], [[*PAIRS[-1], 0]]),
        "times",
        {"--columns 1,2": A},
    ),
    "wavelengths": ("pca", text("nm,450,550,650,800", named(ROWS, X)), "header", {"--header": X}),
    "bare years": ("svd", text("2001,2002,2003,2004", COUNTS), "header", {"--header": COUNTS}),
    "numbered samples": (
        "pca",
        text("x,7031,1022,5004,3019", named(ROWS, COUNTS)),
        "header",
        {"--header": COUNTS},
    ),
    "pandas' numbers above small counts": (
        "svd",
        text("0,1,2", COUNTS[:, :3] % 3),
        "header",
        {"--header": COUNTS[:, :3] % 3, "--no-header": np.vstack([range(3), COUNTS[:, :3] % 3])},
    ),
    "hours": (
        "svd",
        text("0,6,12,24,48", np.c_[COUNTS, COUNTS[:, 0]]),
        "header",
        {"--header": np.c_[COUNTS, COUNTS[:, 0]]},
    ),
    "postcodes": ("pca", text("zip,a,b,c,d", named(["02134"] * 9, X)), "ids", {"--columns 2-5": X}),
    "a line of sizes": ("eig", text("5,5,13", entries(K)), "header", {"--header": K}),
    "points beside semicolons": (
        "svd",
        text("a;b", "1.250;980", "12.400;2.100", "7;3"),
        "thousands",
        {"--decimal comma": np.array([[1250, 980], [12400, 2100], [7, 3]])},
    ),
    "the weight first": (
        "eig",
        text("calls,caller,callee", [[2, *pair] for pair in WORDS]),
        "ids",
        {"--columns 2,3,1": 2 * A},
    ),
    "untitled row numbers": (
        "svd",
        text(named(range(9), X)),
        "ids",
        {"--columns 2-5": X, "--columns 1-5": np.c_[range(9), X]},
    ),
    "lengths of genes": (
        "pca --transpose",
        text("gene_id,Length,a,b,c,d", named(ROWS, np.c_[range(900, 909), COUNTS])),
        "positions",
        {"--columns 3-6": COUNTS.T},
    ),
    "percent": (
        "pca",
        text("a,b,c,d", spelled(X, "{}%")),
        "scale",
        {"--percent points": X, "--percent fraction": X / [1, 1, 1, 100]},
    ),
    "either mark": (
        "svd",
        text("a;b", "1,250;2", "3;4,500", "5;1"),
        "thousands",
        {
            "--decimal point": np.array([[1250, 2], [3, 4500], [5, 1]]),
            "--decimal comma": np.array([[1.25, 2], [3, 4.5], [5, 1]]),
        },
    ),
    "a row behind #": (
        "svd",
        text(",a,b,c,d", named(["#s0", *ROWS[1:]], X)),
        "comment",
        {"--comments": X[1:], "--no-comments": X},
    ),
    "unfamiliar titles": ("eig", text("Boss,Clerk", WORDS), "header", {"--header": A}),
    "times": ("eig", text(timed(PAIRS, 2), separator=" "), "times", {"--columns 1,2": A}),
    "times first": ("eig", text(timed(PAIRS, 0), separator=" "), "ids", {"--columns 2,3": A}),
    "two kinds of weight": (
        "eig",
        text("from,to,km,lanes", [[*row, 1] for row in entries(UPPER)]),
        "several columns",
        {"--columns 1,2,3": W, "--columns 1,2,4": A},
    ),
    "a relation in the middle": (
        "eig",
        text([[a, "pp", b] for a, b in WORDS], separator="\t"),
        "ids",
        {"--columns 1,3": A},
    ),
    "some edges both ways": (
        "eig",
        text("from,to,weight", "a,b,2", "b,a,2", "b,c,3"),
        "both directions",
        {
            "--repeats mean": np.array([[0, 2, 0], [2, 0, 3], [0, 3, 0]]),
            "--repeats sum": np.array([[0, 4, 0], [4, 0, 3], [0, 3, 0]]),
        },
    ),
    "part of a diagonal": (
        "eig",
        text(entries(W), "1,1,9"),
        "diagonal",
        {"--format edges": W, "--format triplets": W + np.diag([9] + [0] * 11)},
    ),
    "two numberings": (
        "eig",
        text([row[:2] for row in entries(B)], separator=" "),
        "two different sets",
        {"--format bipartite": both_sides(1.0 * (B > 0))},
    ),
    "edges for svd": (
        "svd",
        text(PAIRS, separator=" "),
        "ids",
        {"--format dense": np.array(PAIRS), "--format edges --symmetric": A},
    ),
    "each edge once for svd": (
        "svd",
        text("source,target,weight", entries(UPPER)),
        "directed",
        {"--symmetric": W, "--no-symmetric": UPPER},
    ),
    "a triangle for svd": (
        "svd",
        text(entries(np.triu(K))),
        "triangle",
        {"--symmetric": K, "--no-symmetric": np.triu(K)},
    ),
}

REFUSED = {
    "a first row below limits": (
        "svd",
        text(",a,b,c,d", "x,<1,<2,<5,ND", named(ROWS, X)),
        "line 2",
    ),
    "names with spaces": (
        "eig",
        text("Ann Lee E1 {}", "Ann Lee E2 {}", "Bo Ray E1 {}"),
        "told apart",
    ),
    "several words for a limit": (
        "svd",
        text("a,Pb", "1,ND", "5,<LOD", "3,0.7", "2,BDL", "8,0.3"),
        "'ND'",
    ),
    "a first weight of NA": (
        "eig",
        text("x,y,score", "a,b,NA", "b,c,2", "c,a,3"),
        "line 2, column 3",
    ),
    "a last weight of NA": ("eig", text("x,y,km", "a,b,1", "b,c,2", "c,a,NA"), "line 4, column 3"),
    "a first edge without its weight": (
        "eig",
        text("a b", "b c 2", "c a 3", "a d 1"),
        "line 1",
    ),
    "a first row of NA": ("svd", text(",a,b,c,d", "x,NA,NA,NA,NA", named(ROWS, X)), "line 2"),
    "a first row of words": ("pca", text(",a,b,c,d", "x,lo,hi,lo,lo", named(ROWS, X)), "line 2"),
    "a short first row": ("svd", text("x,1.5,2.5", named(ROWS, X)), "line 1 has 3"),
    "units in the cells": ("pca", text("a,b,c,d", spelled(X, "{} kg")), "not a number"),
    "mostly below a limit": ("pca", text("a,b", *["1,ND"] * 9, "2,0.5", "3,0.7"), "'ND' is not"),
    "two currencies": ("pca", text("a,b", "1,$5", "2,€6", "4,$2"), "mixes"),
    "two decimal marks": ("svd", text("a;b", "1,5;2.5", "2;3", "4;1"), "Write all numbers alike"),
    "joined files": ("eig", text("from,to", WORDS, "from,to", WORDS), "line 32 repeats the header"),
    "an open quote": ("eig", text("a,b", 'b,"c', "c,d", 'd,"e', "e,a"), "line 2 opens a quote"),
    "a bar before a remark": ("eig", text("| # b # 1", "d # a # 1", "c # c # 1"), "line 1 starts"),
    "cut KONECT": ("eig", text("% sym unweighted\n% 31 12 12", PAIRS, separator=" "), "truncated"),
    "cut GEO": (
        "pca",
        text("^DATASET = GDS1\n!dataset_table_begin\nID_REF\tGSM1\nx\t1"),
        "truncated",
    ),
}


def values_of(run, command, flags=""):
    status, out, errors = run(f"{command} t.txt -k 2 --json {flags}")
    assert status == 0, errors
    document = json.loads(out)
    return document.get("singular_values") or document["values"]


@pytest.mark.parametrize("name", READ)
def test_it_is_read(run, name):
    command, contents, M = READ[name]
    Path("t.txt").write_text(contents, "utf-8")
    assert_allclose(values_of(run, command), largest(command[:3], M), rtol=1e-7)


@pytest.mark.parametrize("name", ASKED)
def test_it_is_asked_about_and_each_flag_gives_its_reading(run, name):
    command, contents, cause, readings = ASKED[name]
    Path("t.txt").write_text(contents, "utf-8")
    status, _, question = run(f"{command} t.txt")
    assert (status, cause in question) == (2, True), question
    for flags, M in readings.items():
        assert flags.split()[0] in question
        assert_allclose(values_of(run, command, flags), largest(command[:3], M), 1e-7, 1e-12)


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_by_its_cause(run, name):
    command, contents, cause = REFUSED[name]
    Path("t.txt").write_text(contents, "utf-8")
    status, _, errors = run(f"{command} t.txt")
    assert (status, cause in errors) == (2, True), errors


@pytest.mark.parametrize(("stiffness", "mass"), [("a.sti", "a.mas"), ("K.txt.gz", "M.txt")])
def test_stiffness_and_mass_are_one_triangle_each(run, stiffness, mass):
    M = np.diag([0, 2.0, 2, 2, 0]) + np.diag([0, 0.5, 0.5, 0], 1)
    Path(stiffness).write_bytes(gzip.compress(text(entries(np.triu(K)), separator=" ").encode()))
    Path(mass).write_text(text(entries(M), separator=" "))
    status, out, errors = run(f"eig {stiffness} --mass {mass} --which smallest -k 2 --json")
    assert status == 0, errors
    expected = 1 / la.eigvalsh(M + np.triu(M, 1).T, K)[::-1][:2]
    assert_allclose(json.loads(out)["values"], expected, rtol=1e-7)


TASTES = np.outer(np.arange(12) % 5 + 2, [1.0, 2, 3, 4, 5, 6])
SEEN = [[f"u{i}", f"f{j}", x] for (i, j), x in np.ndenumerate(TASTES) if (i + j) % 5]
GRID = np.where(
    np.add.outer(range(12), range(6)) % 5 + (np.arange(6) < 3), TASTES.astype(int).astype(str), ""
)


@pytest.mark.parametrize(
    "contents",
    [
        text("q1,q2,q3,q4,q5,q6", GRID),
        text(GRID),
        text("who,a,b,c,d,e,f", named([f"p{i}" for i in range(12)], GRID)),
        text("user,item,timestamp,liking", timed(entries(TASTES)[1:], 2)),
        text(timed(entries(TASTES)[1:], 2), separator="\t"),
        text("country,year,gdp", [[i, 2000 + j, x] for i, j, x in entries(TASTES)[1:]]),
        text("sample,dose,response", [[i, j / 10, x] for i, j, x in entries(TASTES)[1:]]),
        text("user,age,film,rating", [[i, 20 + i % 3, j, x] for i, j, x in entries(TASTES)[1:]]),
    ],
)
def test_complete_finds_the_values(run, contents):
    Path("t.csv").write_text(contents)
    status, _, errors = run("complete t.csv --rank 1 -o whole.npy")
    assert status == 0, errors
    assert_allclose(np.sort(np.load("whole.npy"), axis=0), np.sort(TASTES, axis=0), rtol=1e-5)


@pytest.mark.parametrize(
    ("top", "count"),
    [("u99,f99", 3), ("who,film", 2), ("User,Movie", 2), ("u99,f1", 3), ("who_id,film_id", 2)],
)
def test_every_pair_gets_a_prediction(run, top, count):
    Path("seen.csv").write_text(text("who,film,stars", SEEN))
    Path("pairs.csv").write_text(text(top, "u1,f4", "u2,f3"))
    found = json.loads(run("complete seen.csv --rank 1 --predict pairs.csv --json")[1])
    assert len(found["predictions"]) == count
    assert found["predictions"][-1]["prediction"] == pytest.approx(TASTES[2, 3], rel=1e-5)


def test_the_encoding_is_named_and_can_be_given(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(text("source,target", [["Лев", "Мила"]]), "cp1251")
    assert "cp1252; pass --encoding" in es.read(path).notices[0]
    assert es.read(path, encoding="cp1251").row_labels == ("Лев", "Мила")
    with pytest.raises(ValueError, match="cannot be decoded"):
        es.read(path, encoding="utf-8")
    for name in ("µ", "−", "✅", "×", "²", "Ø"):
        path.write_text(f"{name},a\na,b\n", "utf-8")
        assert (es.read(path).row_labels[-1], es.read(path).notices) == (name, ())


def test_a_remark_after_an_empty_cell_is_a_comment(tmp_path):
    (path := tmp_path / "t.txt").write_text(text("a b", "b c", '"" # d', "c a"))
    assert_array_equal(es.read(path).matrix.toarray(), 1 - np.eye(3))


def test_keywords_answer_as_flags_do(tmp_path):
    (path := tmp_path / "t.txt").write_text(text(timed(entries(UPPER), 2), separator=" "))
    assert_array_equal(es.read(path, format="edges", columns=[1, 2]).matrix.toarray(), A)
    found = es.read(path, format="edges", columns=[1, 2, 4], symmetric=False)
    assert_array_equal(found.matrix.toarray(), UPPER)


def test_svd_takes_a_public_directed_list_as_it_is(data, run):
    path = data / "graphs" / "email-Eu-core.txt"
    assert "--format edges" in run(f"svd {path}")[2]
    ends = np.loadtxt(path, int).T
    expected = la.norm(sp.coo_array((np.ones(ends.shape[1]), tuple(ends))).toarray(), 2)
    found = json.loads(run(f"svd {path} --format edges -k 1 --json")[1])
    assert found["values"] == pytest.approx([expected])


@pytest.mark.parametrize("name", ["K.mtx", "K.npy", "K.csv"])
def test_symmetric_mirrors_a_triangle_in_any_format(run, name):
    scipy.io.mmwrite("K.mtx", sp.coo_array(np.triu(K)))
    np.save("K.npy", np.tril(K))
    np.savetxt("K.csv", np.tril(K))
    found = json.loads(run(f"eig {name} --symmetric -k 2 --json")[1])
    assert_allclose(found["values"], largest("eig", K))
    np.save("X.npy", X[:4])
    assert "nor one triangle" in run("svd X.npy --symmetric")[2]


def test_the_matrix_is_not_taken_for_its_own_mass(run):
    scipy.io.savemat("both.mat", {"K": K, "m": np.ones(5)})
    assert "--mass-key" in run("eig both.mat --mass both.mat")[2]


@pytest.mark.parametrize("write", [nx.write_adjlist, nx.write_edgelist, nx.write_weighted_edgelist])
def test_networkx_writes_a_lattice_with_tuples_as_nodes(run, write):
    write(nx.grid_2d_graph(3, 4), "t.txt")
    assert values_of(run, "eig")[0] == pytest.approx(2 * np.cos(np.pi / 4) + 2 * np.cos(np.pi / 5))
