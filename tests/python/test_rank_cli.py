"""Tables of games as people write them, and what `rank` makes of them."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eigenscape as es

rng = np.random.default_rng(0)
NAMES = np.array(["Åland", "São Tomé", "=Chad", "Peru"])
FIRST, SECOND = NAMES[np.array([rng.permutation(4)[:2] for _ in range(60)]).T]
GOALS, AGAINST = rng.poisson([[1.6], [1.1]], (2, 60))
Y = (1 + np.sign(GOALS - AGAINST)) / 2
NEUTRAL = rng.random(60) < 0.3


def said(won, lost, tied):
    return np.select([Y == 1, Y == 0], [won, lost], tied)


def write(header, *columns, separator=",", above=""):
    rows = [header.split(","), *zip(*columns, strict=True)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    Path("games.csv").write_text(above + text.lstrip("\n"), "utf-8")


def assert_fits(run, flags="", outcome=Y, **options):
    status, out, _ = run(f"rank games.csv --json {flags}")
    found, expected = json.loads(out), es.ranking(FIRST, SECOND, outcome, **options)
    assert (status, found["items"]) == (0, expected.items.tolist())
    for name in ("scores", "errors", "coefficients"):
        assert_allclose(found[name], getattr(expected, name), atol=1e-9)


TABLES = {
    "model_a,model_b,winner": (FIRST, SECOND, said("model_a", "model_b", "tie (bothbad)")),
    "Winner,Right,Left": (said("left", "right", "tie"), SECOND, FIRST),
    "player1,player2,winner": (FIRST, SECOND, said(FIRST, SECOND, "Draw")),
    "team1,team2,winner": (FIRST, SECOND, said("1", "2", "X")),
    "White,Black,Result": (FIRST, SECOND, said("1-0", "0-1", "1/2-1/2")),
    "HomeTeam,AwayTeam,FTR": (FIRST, SECOND, said("H", "A", "D")),
    "a,b,result": (FIRST, SECOND, said("A", "B", "=")),
    "first,second,outcome": (FIRST, SECOND, Y),
    "team_a,team_b,result": (FIRST, SECOND, said("W", "L", "T")),
    "Visitor,Home,Visitor Pts,Home Pts": (SECOND, FIRST, AGAINST, GOALS),
    "visitor,home,result": (
        FIRST,
        SECOND,
        [f"{a}-{b}" for a, b in zip(GOALS, AGAINST, strict=True)],
    ),
    "away,home,outcome": (FIRST, SECOND, Y),
    "away,home,home_win": (FIRST, SECOND, 1 - Y),
    "Away,Home,FTR": (FIRST, SECOND, said("A", "H", "D")),
    "winner,loser,result": (
        said(FIRST, SECOND, FIRST),
        said(SECOND, FIRST, SECOND),
        said("W", "W", "Draw"),
    ),
    "winner,loser,winner_score,loser_score,draw": (
        *(said(FIRST, SECOND, FIRST), said(SECOND, FIRST, SECOND)),
        *(np.maximum(GOALS, AGAINST), np.minimum(GOALS, AGAINST), [64] * 60),
    ),
    "home,away,home_score,away_score,winner": (
        FIRST,
        SECOND,
        GOALS,
        AGAINST,
        said(FIRST, SECOND, ""),
    ),
    "home,away,home_score,away_score,result": (FIRST, SECOND, GOALS, AGAINST, GOALS - AGAINST),
    "white,black,result,white_points,black_points": (
        FIRST,
        SECOND,
        said("1-0", "0-1", "½-½"),
        AGAINST,
        GOALS,
    ),
    "player1,player2,home_score,away_score,score1,score2": (
        FIRST,
        SECOND,
        AGAINST,
        GOALS,
        GOALS,
        AGAINST,
    ),
    "HOME_TEAM,AWAY_TEAM,HOME_SCORE,AWAY_SCORE": (FIRST, SECOND, GOALS, AGAINST),
    "HomeTeam,AwayTeam,FTHG,FTAG": (FIRST, SECOND, GOALS, AGAINST),
    "model_a,model_b,winner_model_a,winner_model_b": (FIRST, SECOND, 1 * (Y == 1), 1 * (Y == 0)),
    "loser_id,loser_name,winner_id,winner_name,draw": (
        *(GOALS, said(SECOND, FIRST, SECOND), GOALS, said(FIRST, SECOND, FIRST)),
        Y == 0.5,
    ),
}


@pytest.mark.parametrize("header", TABLES)
def test_a_familiar_table_needs_no_flag(run, header):
    write(header, *TABLES[header], separator=";", above="Season 2020\n\n")
    assert_fits(run)
    write(header, *TABLES[header])
    assert_fits(run)
    assert_allclose(
        es.ranking(pd.read_csv("games.csv")).scores, es.ranking(FIRST, SECOND, Y).scores
    )


def test_columns_are_chosen_in_any_order(run):
    write("home,away,ftr,x,y", FIRST, SECOND, said("H", "A", "D"), GOALS, AGAINST)
    for columns in ("home,away,ftr", "away,home,FTR", "2,1,5,4"):
        assert_fits(run, f"--columns {columns}")
    assert_fits(run, "--columns home,away", outcome=None)
    write("", FIRST, SECOND)
    assert_fits(run, outcome=None)


def test_neutral_venues_covariates_and_weights(run):
    header = "home_team,away_team,home_score,away_score,neutral,rest,count"
    rest, counts = rng.standard_normal(60), rng.integers(1, 4, 60)
    write(header, FIRST, SECOND, GOALS, AGAINST, np.char.upper(NEUTRAL.astype(str)), rest, counts)
    assert_fits(run, covariates=~NEUTRAL, weights=counts)
    assert_fits(run, "--no-home", weights=counts)
    assert_fits(run, "--covariates rest", covariates=np.c_[~NEUTRAL, rest], weights=counts)
    assert_fits(run, "--columns 2,1,4,3", covariates=~NEUTRAL, weights=counts)
    write("home,away,outcome", FIRST, SECOND, Y)
    assert_fits(run, "--home", covariates=np.ones(60))
    write("home,away,outcome,neutral", FIRST, SECOND, Y, [True] * 60)
    assert_fits(run)


def test_games_without_a_result_are_left_out(run):
    write(
        "team1,team2,score1,score2", [*FIRST, "X"], [*SECOND, "Y"], [*GOALS, "NA"], [*AGAINST, ""]
    )
    assert_fits(run)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y,z\na,b,1\nb,a,1\n", "--columns"),
        ("player1,player2,round\na,b,1\nb,a,2\n", "does not say who won"),
        ("model_a,model_b,winner\na,b,0\nb,a,1\n", "may number the winner's side"),
        ("team1,team2,winner\nx,y,x\ny,x,z\n", "line 3, column 3: 'z' names neither side"),
        ("team1,team2,score1,score2\nx,y,1,2\ny,x,1,\n", "line 3, column 4"),
        ("winner,loser\na,b\nwinner,loser\nb,a\n", "line 3 repeats the header"),
        ("winner,loser,count\na,b,1\nb,a,-1\n", "line 3 has a negative weight"),
        ("winner,loser\n", "no data"),
        ("response_a,response_b,choice\np,q,0\nq,p,1\n", "may number the winner's side"),
        ("team1,team2,winner\nD,E,D\nE,F,F\nE,F,D\n", "line 4, column 3: 'D' names neither side"),
        ("home,away,outcome,neutral\np,q,1,2\n", "neither true nor false"),
        ("home,away,outcome\np,q,NA\n", "no game has a result"),
        ("model_b,winner\np,model_b\nq,tie\n", "does not say who won"),
    ],
)
def test_an_unclear_table_is_refused_and_nothing_is_lost(run, text, words):
    Path("games.csv").write_text(text)
    Path("table.csv").write_text("earlier")
    status, _, err = run("rank games.csv -o table.csv")
    assert (status, Path("table.csv").read_text()) == (2, "earlier")
    assert words in err


def test_the_outputs_hold_the_whole_table(run):
    write("first,second,outcome", FIRST, SECOND, Y)
    expected = es.ranking(FIRST, SECOND, Y)
    status, out, _ = run("rank games.csv --top 2 --elo -o table.csv --plot table.svg")
    with Path("table.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert (status, "2 more" in out, Path("table.svg").exists()) == (0, True, True)
    assert [row["item"] for row in rows] == [name.replace("=", "'=") for name in expected.items]
    assert_allclose([float(row["upper"]) for row in rows], 1000 + 400 * expected.upper / np.log(10))
    run("rank games.csv -o table.npz")
    with np.load("table.npz") as saved:
        assert (saved["model"], saved["items"].tolist()) == ("ranking", expected.items.tolist())
        assert_allclose(saved["scores"], expected.scores)
    assert run("rank games.csv --max-products 1 -o table.npz")[0] == 3
    assert Path("table.not-ok.npz").exists()
