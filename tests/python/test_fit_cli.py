"""`phase`, `sense` and `complete`."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from bench.applications.optics import MICROSCOPE, amplitude_misfit, microscope
from bench.problems.measurements import distance
from PIL import Image

TASTES = {f"user {i}": 1 + i / 4 for i in range(12)}
FILMS = {name: 1.0 + j for j, name in enumerate(("=SUM(1)", "Dr. No, uncut", "007", *"abcdef"))}
ENTRIES = [(user, film, a * b) for user, a in TASTES.items() for film, b in FILMS.items()]
SEEN = [entry for i, entry in enumerate(ENTRIES) if i % 4]
HELD = ENTRIES[::4]


def write(name, rows, **dialect):
    with open(name, "w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


@pytest.fixture
def ratings(run):
    write("seen.csv", [("who", "film", "stars"), *SEEN])
    write("held.csv", [("who", "film", "stars"), *HELD])
    write("pairs.csv", [entry[:2] for entry in HELD])


def answer(run, line):
    status, out, errors = run(f"{line} --json")
    assert status == 0, errors
    return json.loads(out)


def assert_predicts_held(predictions):
    assert [(each["row"], each["column"]) for each in predictions] == [e[:2] for e in HELD]
    found = [each["prediction"] for each in predictions]
    np.testing.assert_allclose(found, [entry[2] for entry in HELD], rtol=1e-6)


def test_a_saved_fit_predicts_without_the_table(run, ratings):
    first = answer(run, "complete seen.csv --rank 1 --test held.csv --top 2 -o fit.npz")
    assert first["report"]["recovered"]
    assert first["test"]["rmse"] < 1e-5
    assert [each["column"] for each in first["top"][:2]] == ["f", "b"]
    Path("seen.csv").unlink()
    assert_predicts_held(answer(run, "complete fit.npz --predict pairs.csv")["predictions"])
    assert answer(run, "complete fit.npz --top 2")["top"] == first["top"]


def test_a_fit_of_format_version_1_opens(run, ratings):
    stored = Path(__file__).parent / "saved" / "completion-version-1.npz"
    Path("old.npz").write_bytes(stored.read_bytes())
    assert_predicts_held(answer(run, "complete old.npz --predict pairs.csv")["predictions"])


@pytest.mark.parametrize(
    ("rows", "dialect", "flags"),
    [
        (SEEN, {}, ""),
        ([("Ratings of 2026",), (), ("who", "film", "stars"), *SEEN, ()], {"delimiter": "\t"}, ""),
        ([(u, f, str(x).replace(".", ",")) for u, f, x in SEEN], {"delimiter": ";"}, ""),
        ([("", "who", "film", "stars"), *((i, *e) for i, e in enumerate(SEEN))], {}, ""),
        ([("Stars", "Film", "Who"), *(e[::-1] for e in SEEN)], {}, "--columns who,film,stars"),
        ([(f, "a, b, 1", x, u) for u, f, x in SEEN], {}, "--columns 4,1,3"),
    ],
)
def test_a_table_is_read_as_users_save_it(run, ratings, rows, dialect, flags):
    write("theirs.csv", rows, **dialect)
    found = answer(run, f"complete theirs.csv --rank 1 --predict pairs.csv {flags}")
    assert_predicts_held(found["predictions"])


def test_a_quoted_separator_shifts_no_column(run):
    write("ids.csv", [(i, j, "3,4,5", (i + 1) * (j + 2)) for i in range(8) for j in range(7)])
    assert run("complete ids.csv --columns 1,2,4 --rank 1 -o whole.npy")[0] == 0
    np.testing.assert_allclose(np.load("whole.npy"), np.outer(range(1, 9), range(2, 9)), rtol=1e-6)


@pytest.mark.parametrize("value", ["n/a", "", "about 3"])
@pytest.mark.parametrize("top", [[], [("who", "film", "stars")]])
def test_a_bad_first_value_is_not_taken_for_a_title(run, top, value):
    write("t.csv", [*top, (*SEEN[0][:2], value), *SEEN[1:]])
    status, _, errors = run("complete t.csv")
    assert status == 2
    assert f"line {len(top) + 1}" in errors


def test_ids_stay_text_in_a_spreadsheet(run, ratings):
    assert run("complete seen.csv --rank 1 --predict pairs.csv -o out.csv")[0] == 0
    titles, first, *_ = csv.reader(Path("out.csv").read_text().splitlines())
    assert (titles, first[:2]) == (
        ["who", "film", "prediction", "lower", "upper"],
        ["user 0", "'=SUM(1)"],
    )


def test_a_test_file_is_matched_by_the_titles_of_its_ids(run, ratings):
    write("swapped.csv", [("film", "who", "rating"), *((f, u, x) for u, f, x in HELD)])
    assert answer(run, "complete seen.csv --rank 1 --test swapped.csv")["test"]["rmse"] < 1e-5


def test_an_unseen_id_gets_the_average(run, ratings):
    write("new.csv", [("who", "film", "stars"), ("nobody", "a", 0)])
    score = answer(run, "complete seen.csv --rank 1 --test new.csv")["test"]
    assert score["unseen"] == 1
    assert score["rmse"] == pytest.approx(np.mean(list(TASTES.values())) * FILMS["a"])


def test_a_symmetric_table_shares_its_ids(run):
    write("t.csv", [(f"n{i}", f"n{j}", i * j) for i in range(1, 10) for j in range(i + 1, 10)])
    write("pairs.csv", [("n9", "n1"), ("n3", "n3")])
    found = answer(run, "complete t.csv --symmetric --rank 1 --predict pairs.csv")["predictions"]
    assert [each["prediction"] for each in found] == pytest.approx([9, 9], rel=1e-5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("complete seen.csv --columns who,film,score", "no column 'score'"),
        ("complete pairs.csv", "Each line needs"),
        ("complete seen.csv --rank 10", "the rank is 10"),
        ("complete seen.csv --top 0", "--top is 0"),
        ("complete seen.csv --predict pairs.csv -o pairs.csv", "it is an input"),
        ("phase seen.csv", "--wavelength"),
    ],
)
def test_bad_requests_are_refused(run, ratings, line, words):
    status, _, errors = run(line)
    assert status == 2
    assert words in errors


def test_a_picture_is_recovered_from_a_stack_of_images(run):
    rng = np.random.default_rng(0)
    picture, masks = rng.random((12, 16)), 1j ** rng.integers(4, size=(6, 12, 16))
    y = np.fft.fftshift(abs(np.fft.fft2(masks * picture, norm="ortho")) ** 2, (1, 2))
    first, *others = (Image.fromarray(page.astype(np.float32)) for page in y)
    first.save("y.tif", save_all=True, append_images=others)
    np.save("masks.npy", masks)
    assert run("phase masks.npy y.tif --centred -o x.tif --plot both.png")[0] == 0
    with Image.open("x.tif") as found:
        np.testing.assert_allclose(found, picture, atol=1e-5)
    assert Path("both.png").stat().st_size > 0


def test_a_saved_signal_is_a_start_and_a_stall_sets_the_status(run):
    rng = np.random.default_rng(0)
    A, x = rng.standard_normal((500, 128)), rng.standard_normal(128)
    np.savez("data.npz", A=A, y=(A @ x) ** 2, few=A[:140], their=(A[:140] @ x) ** 2)
    assert run("phase data.npz data.npz --key A --y-key y --shape 8,16 -o fit.npz")[0] == 0
    assert distance(np.load("fit.npz")["solution"], x.reshape(8, 16)) < 1e-6
    scarce = "phase data.npz data.npz --key few --y-key their"
    assert run(scarce)[0] == 3
    assert answer(run, f"{scarce} --start fit.npz")["report"]["misfit"] < 1e-6


@pytest.mark.parametrize("is_linear", [False, True])
def test_sense_tells_the_model_from_the_design(run, is_linear):
    rng = np.random.default_rng(0)
    F = np.linalg.qr(rng.standard_normal((8, 2)))[0]
    A = rng.standard_normal((900, 8, 8) if is_linear else (900, 8))
    np.save("A.npy", A)
    np.savetxt("y.csv", np.tensordot(A, F @ F.T) if is_linear else ((A @ F) ** 2).sum(axis=1))
    assert answer(run, "sense A.npy y.csv -o M.npy --plot fit.png")["rank"] == 2
    np.testing.assert_allclose(np.load("M.npy"), F @ F.T, atol=1e-6)


def test_a_measured_pupil_fits_as_well_as_gerchberg_saxton(run, data):
    optics = "--wavelength 0.52 --pixel 0.13 --aperture 0.85 --step 0.3 --no-error-bar --no-certify"
    line = f"phase {data / MICROSCOPE} {optics} --crop 128 --background median -o pupil.npy"
    report = answer(run, line)["report"]
    A, y = microscope(data)
    pupil = np.load("pupil.npy")[A.image(np.ones(A.shape[1], bool))]
    assert not report["recovered"]
    assert report["misfit"] == pytest.approx(amplitude_misfit(A, pupil, y))
    assert report["misfit"] <= 0.311


@pytest.fixture
def stars(run):
    rng = np.random.default_rng(0)
    tastes = rng.standard_normal((90, 2)) @ rng.standard_normal((2, 50))
    table = np.clip(np.rint(3 + tastes + 0.5 * rng.standard_normal(tastes.shape)), 1, 5)
    is_rated = rng.random(table.shape) < np.where(np.arange(50) < 5, 0.06, 0.6)
    header = [("who", "film", "stars")]
    for name, places in (("stars.csv", is_rated), ("rest.csv", ~is_rated)):
        write(name, header + [(f"u{i}", f"f{j}", table[i, j]) for i, j in np.argwhere(places)])
    return table, is_rated


def test_ratings_are_predicted_within_their_scale_and_their_intervals(run, stars):
    table, is_rated = stars
    status, out, _ = run("complete stars.csv -o fit.npz --plot ranks.png")
    assert status == 0
    assert re.fullmatch(r"Completed, with a typical error of 0\.\d+ stars\.", out.splitlines()[0])
    found = answer(run, "complete fit.npz --predict rest.csv")["predictions"]
    lower, middle, upper = ([each[k] for each in found] for k in ("lower", "prediction", "upper"))
    assert (min(lower), min(middle), max(middle), max(upper)) == (1, 1, 5, 5)
    assert 0.92 < np.mean((lower <= table[~is_rated]) & (table[~is_rated] <= upper)) < 0.98
    free = answer(run, "complete fit.npz --predict rest.csv --no-clip")["predictions"]
    assert max(each["prediction"] for each in free) > 5


def test_a_measured_quantity_is_not_clipped(run):
    rng = np.random.default_rng(0)
    M = np.outer(np.arange(1, 41), np.arange(1, 21)) + 0.1 * rng.standard_normal((40, 20))
    write("t.csv", [(f"r{i}", f"c{j}", x) for (i, j), x in np.ndenumerate(M) if x < 700])
    assert run("complete t.csv --rank 1 -o whole.npy")[0] == 0
    assert np.load("whole.npy").max() == pytest.approx(800, abs=1)


def test_the_best_columns_can_need_a_least_count(run, stars):
    rare = {f"f{j}" for j in np.nonzero(stars[1].sum(axis=0) < 20)[0]}
    for flags, has_rare in (("", True), ("--min-count 20", False)):
        found = answer(run, f"complete stars.csv --rank 2 --top 5 {flags}")["top"]
        assert bool(rare & {each["column"] for each in found}) == has_rare


def test_loose_blocks_are_named_by_their_ids(run):
    rng = np.random.default_rng(0)
    M = rng.standard_normal((18, 2)) @ rng.standard_normal((2, 18))
    is_seen = (np.arange(18)[:, None] < 12) == (np.arange(18) < 12)
    is_seen[0, 15] = is_seen[14, 3] = True
    write("t.csv", [(f"r{i}", f"c{j}", M[i, j]) for i, j in np.argwhere(is_seen)])
    status, out, _ = run("complete t.csv --rank 2")
    assert status == 3
    assert out.startswith("Not recovered")
    assert f"Loose rows: {', '.join(f'r{i}' for i in range(12, 18))}." in out


@pytest.fixture
def phase_object(run):
    rng = np.random.default_rng(0)
    phase = np.where(np.arange(16) < 8, 0.1, -0.1) * np.ones((12, 1))
    masks = 1j ** rng.integers(4, size=(6, 12, 16))
    np.save("masks.npy", masks)
    np.save("y.npy", abs(np.fft.fft2(masks * np.exp(1j * phase), norm="ortho")) ** 2)
    return phase


def test_a_picture_keeps_its_phase(run, phase_object):
    for name in ("x.png", "x.tif"):
        assert run(f"phase masks.npy y.npy -o {name}")[1].startswith("Recovered exactly.")
    with Image.open("x.png") as picture:
        red, _, blue = np.asarray(picture, int).transpose(2, 0, 1)
    assert (np.sign(phase_object) * (red - blue) > 100).all()
    np.testing.assert_allclose(tifffile.imread("x.tif", key=1), phase_object, atol=1e-5)
    again = answer(run, "phase masks.npy y.npy --start x.tif --no-refine")
    assert again["report"]["misfit"] < 1e-5


def test_a_mask_marks_missing_pixels(run, phase_object):
    stop = np.zeros((12, 16), np.uint8)
    stop[:2, :2] = 255
    Image.fromarray(stop).save("stop.png")
    np.save("y.npy", np.where(stop, 0, np.load("y.npy")))
    assert answer(run, "phase masks.npy y.npy --missing stop.png")["report"]["recovered"]
    Image.fromarray(stop[1:]).save("stop.png")
    assert "Give a mask for all" in run("phase masks.npy y.npy --missing stop.png")[2]


def test_the_first_line_bounds_a_noisy_answer(run, phase_object):
    np.save("y.npy", np.random.default_rng(0).poisson(400 * np.load("y.npy")))
    out = run("phase masks.npy y.npy -o x.npy")[1]
    percent = float(re.match(r"Recovered, to about ([\d.]+)%", out)[1])
    assert 0.6 < 100 * distance(np.load("x.npy"), 20 * np.exp(1j * phase_object)) / percent < 1
    assert "warm start" not in out
    assert answer(run, "phase masks.npy y.npy")["error_bar"]["bound"] is None
    assert answer(run, "phase masks.npy y.npy --error-bar")["error_bar"]["bound"] > 0
