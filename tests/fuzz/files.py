"""Feeds mutated files to the Python readers: files.py SECONDS FOLDER [SEED [SUFFIX...]].

A reader must return a sound result, or raise a ValueError in our own words, with no warning and
within two seconds of processor time, and one more for each 20 kB. The first file with each other
outcome is kept in the folder. Suffixes such as .csv or .gml choose the kinds of file.
"""

import gzip
import io
import random
import re
import resource
import signal
import sys
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
import scipy.sparse as sp
import seeds_cells
import seeds_exports
import seeds_graphs

import eigenscape as es
from eigenscape._files import archive
from eigenscape._files.binary import map_matrix
from eigenscape._files.converted import save_matrix
from eigenscape._files.images.read import IMAGE_SUFFIXES
from eigenscape._files.matrix_file import MatrixFile
from eigenscape._files.ratings import Ratings, Vocabulary, read_ratings
from eigenscape._files.read import read_array, read_matrix
from eigenscape._files.reading import Purpose, Reading
from eigenscape._files.saved import read_vectors

TABLES = [
    "1,2,3,4\n2,5,6,7\n3,6,8,9\n4,7,9,1\n",
    ",a,b,Total\nb,1,2,3\na,2,1,3\nTotal,3,3,6\n",
    "Title\n# note\nx;y;z;w\n1,5;2;3;4\n2;1+2i;3;4\n",
    "source,target,weight\na,b,1\nb,c,2.5\nc,a,1\nc,c,1\n",
    "0 1\n1 2\n2 0\n3 0 # note\n",
    "a b {'weight': 2}\nb c {'weight': 3}\n",
    '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n',
    "row\tcol\tvalue\n1\t1\t2\n2\t1\t-1\n3\t3\t4\n",
    "user,item,rating,time\n1,a,5,9\n2,a,3,9\n2,b,4,9\n",
    "1::10::5::0\n2::10::3::0\n2::11::1::0\n",
    'id,kind,x,y,z\ns1,"u, v",1,NA,3\ns2,"w\nw",2,5,\ns3,u,4,1,2\nsum,,7,6,5\n',
    "0,1,2\n0,1,2\n1,2,3\n",
    "1\n2\n3\n",
    "% bip weighted\n% 3 2 2\n1 1 2 1300000000\n1 2 3 1300000001\n2 1 1 1300000002\n",
    "# Directed graph\n# From\tTo\n1\t2\n2\t1\n2\t3\n",
    '!Series_title\t"x"\n!series_matrix_table_begin\nID_REF\tGSM1\na\t1\n!series_matrix_table_end\n',
    "1 1 2\n1 2 -1\n2 2 2\n3 3 2\n3 4 1\n4 4 5\n",
    "from,to\n#a,b\nb,#c\n#c,#a\n",
    'name,2001,2002,2003\n,(kg),(kg),(kg)\na,"1,200.5",5%,$3\nb,2,6%,$4\nc,,7%,$1\n',
    "Geneid\tChr\tStart\tEnd\ts1\ts2\ng\t1\t5\t9\t3\t4\nh\tX\t7\t8\t0\t1\n",
    "a b c\nx 1 2 3\ny 4 5 6\nz 7 8 9\n",
    "".join(f"{i // 3},{i * 7 % 11},{i % 4}\n" for i in range(30)),
]
WORDS = [
    *("", " ", "\t", ",", ";", "|", '"', '""', "\n", "\r", "#", " # ", "%", "::", "{}", "\x0c"),
    *("0", "1", "2", "-1", "007", "3.0", "1,5", "1,000", "1e5", "1.000e+00", "1_0", "(3)", "2i"),
    *("1e308", "-1e308", "1e999", "1e-320", "nan", "inf", "NA", "-", "−2", "²", "٣", "\xa0"),
    *("2147483648", "9223372036854775807", "9" * 30, "9" * 400, "\x1c", "\x85", "\u2028", "\ufeff"),
    *("a", "A", "id", "index", "Total", "source", "target", "weight", "row", "col", "user"),
]
OTHERS = seeds_cells.SEEDS + seeds_exports.SEEDS + seeds_graphs.SEEDS
TYPES = [
    *("?", "i1", "u1", "i4", ">i4", "u8", "i8", "f2", "f4", ">f8", "g", "c8", "G", "S3", "U3"),
    "m8[s]",
]
SIZES = [0, 1, 2, 3, 4, -1, 2**31, 2**40, 2**63 - 1]


def mutated_bytes(rng, contents):
    changed = bytearray(contents)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(changed))
        new = rng.choice([b"", b"\0", b"\xff\xff\xff\x7f", rng.randbytes(1)])
        changed[at : at + (len(new) or rng.choice([1, len(changed)]))] = new
    return bytes(changed)


def mutated_text(rng, text):
    for _ in range(rng.randint(1, 4)):
        parts = re.split(rng.choice([r"([,;\s])", r"([,;\s])", r"(\W)", r"(?<=\n)"]), text)
        at, other = rng.randrange(len(parts)), rng.choice(parts)
        word = rng.choice(WORDS)
        if rng.random() < 0.002 and len(text) < 1000:
            # Work that is quadratic in a run's length shows as a hang.
            parts[at] += (word + rng.choice(["", ",", " "]))[:4] * 30_000
        elif rng.random() < 0.2 and len(text) < 1000:
            parts = [word if part == other else part for part in parts]
        else:
            parts[at] = rng.choice([word, word, "", other, parts[at] + word, parts[at] + other])
        text = "".join(parts)
    contents = text.encode(rng.choice(["utf-8"] * 18 + ["utf-16", "cp1252"]), "replace")
    contents = gzip.compress(contents, mtime=0) if rng.random() < 0.03 else contents
    return mutated_bytes(rng, contents) if rng.random() < 0.05 else contents


def sound_archives(folder):
    A = np.array([[2.0, 1, 0], [1, 0, 3], [0, 3, 1]])
    names = ("a", "b", "c")
    paths = [folder / f"seed-{number}.npz" for number in range(8)]
    for path, matrix in zip(paths, (A, sp.csr_array(A)), strict=False):
        save_matrix(path, MatrixFile(matrix, "", (), names, names, {"kind": names}))
    for path, form in zip(paths[2:], ("csr", "csc", "coo", "dia", "bsr"), strict=False):
        sp.save_npz(path, sp.coo_array(A).asformat(form))
    np.savez(paths[7], vectors=A, labels=names, near=1.0, format_version=1)
    return [dict(np.load(path)) for path in paths]


def mutated_member(rng, array):
    array = array.copy()
    kind = rng.randrange(5)
    if kind == 0 and array.dtype.kind in "if" and array.size:
        array.flat[rng.randrange(array.size)] = np.array(rng.choice(SIZES)).astype(array.dtype)
    elif kind == 1:
        array = (array if array.dtype.kind in "bif" else np.ones(3)).astype(rng.choice(TYPES))
    elif kind == 2:
        array = np.resize(array, [rng.randint(0, 4) for _ in range(rng.randint(0, 3))])
    header = np.lib.format.header_data_from_array_1_0(array)
    if kind == 3:
        header["shape"] = tuple(rng.choices(SIZES, k=rng.randint(0, 3)))
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, header)
    contents = file.getvalue() + array.tobytes()
    return mutated_bytes(rng, contents) if kind == 4 else contents


def mutated_archive(rng, arrays):
    """Members are changed before they are packed, or a checksum would catch nearly every change."""
    file = io.BytesIO()
    changed = rng.choices(list(arrays), k=rng.randint(1, 2))
    packing = rng.choice([zipfile.ZIP_STORED] * 3 + [zipfile.ZIP_DEFLATED])
    with zipfile.ZipFile(file, "w", packing) as members:
        for name, array in arrays.items():
            if name not in changed:
                with members.open(f"{name}.npy", "w") as member:
                    np.save(member, array)
            elif rng.random() < 0.9:
                members.writestr(f"{name}.npy", mutated_member(rng, array))
    return mutated_bytes(rng, file.getvalue()) if rng.random() < 0.15 else file.getvalue()


def mutated_file(rng, contents):
    is_text = b"\0" not in contents and rng.random() < 0.9
    return (
        mutated_text(rng, contents.decode("latin-1")) if is_text else mutated_bytes(rng, contents)
    )


def text_call(rng):
    choices = {
        "format": ["dense", "edges", "bipartite", "triplets", "samples", "samples"],
        "header": [True, False],
        "columns": [["1", "2", "3"], ["user", "item", "rating"], ["x", "2-3"], ["2-"], ["1", "2"]],
        "symmetric": [True, False],
        "repeats": ["sum", "mean"],
        "comments": [True, False],
        "decimal": ["point", "comma"],
        "percent": ["fraction"],
        "length": [3],
    }
    said = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.15}
    reading = Reading(**said, purpose=rng.choice(get_args(Purpose)))
    if reading.purpose in ("ratings", "pairs"):
        known = Vocabulary(("1", "2"), ("a",), ("user", "item", "rating"))
        said["format"] = rng.choice([None, None, None, "dense", "triplets"])
        return (
            read_ratings,
            (Reading(**said, purpose=reading.purpose), rng.choice([None, known])),
            {},
        )
    graph = rng.choice(["adjacency"] * 6 + ["normalised", "laplacian"])
    return read_matrix, (reading, graph, rng.random() < 0.1), {}


def archive_call(rng):
    graph = rng.choice(["adjacency", "adjacency", "normalised", "laplacian"])
    return rng.choice(
        [(es.read, (), {"graph": graph, "largest_component": rng.random() < 0.2})] * 3
        + [(map_matrix, (None, True), {}), (read_ratings, (Reading(purpose="ratings"),), {})]
        + [(read_vectors, (MatrixFile(np.eye(3), "", (), ("c", "b", "a")), Reading()), {})]
    )


def check_result(found, is_checked):
    if isinstance(found, Ratings):
        for places, count in zip((found.rows, found.cols), found.shape, strict=True):
            assert ((places >= 0) & (places < count)).all()
        assert len(found.values) in (0, len(found.rows))
    elif isinstance(found, MatrixFile):
        rows, cols = found.matrix.shape[-2:]
        assert found.matrix.dtype.kind in "biufc"
        assert found.row_labels is None or len(found.row_labels) == rows
        assert found.column_labels is None or len(found.column_labels) == cols
        assert all(len(words) == rows for words in found.annotations.values())
        if is_checked and sp.issparse(found.matrix):
            A = found.matrix
            assert (np.diff(A.indptr) >= 0).all()
            assert ((A.indices[: A.nnz] >= 0) & (A.indices[: A.nnz] < cols)).all()


class Hang(BaseException):
    """No reader's `except Exception` may catch it."""


def hang(*_):
    raise Hang


def outcome_of(function, path, arguments, options):
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 + path.stat().st_size / 20_000)
    try:
        # The core checks the arrays of a mapped matrix.
        check_result(function(path, *arguments, **options), function is not map_matrix)
        return "read"
    except (Exception, Hang) as error:
        if isinstance(error, ValueError) and is_ours(error):
            return "refused"
        while isinstance(error, ValueError) and isinstance(error.__context__, ValueError):
            error = error.__context__
        frames = traceback.extract_tb(error.__traceback__)
        frame = [f for f in frames if is_in_package(f) or f.name == "check_result"][-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_in_package(frame):
    return Path(es.__file__).parent in Path(frame.filename).parents


def is_ours(error):
    """Built-in functions raise from our frames too, but do not write whole sentences."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if frame.name == "naming":
        return is_ours(error.__context__)
    return is_in_package(frame) and str(error).endswith(".")


def main(seconds, folder, seed, suffixes):
    folder.mkdir(parents=True, exist_ok=True)
    archives = sound_archives(folder)
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    signal.signal(signal.SIGVTALRM, hang)
    warnings.simplefilter("error")
    rng, outcomes = random.Random(seed), Counter()
    seeds = [(".csv", text) for text in TABLES * 3] + [(".npz", None)] * 20 + OTHERS
    seeds = [seed for seed in seeds if not suffixes or seed[0] in suffixes]
    while time.process_time() < seconds:
        suffix, contents = rng.choice(seeds)
        path, call = folder / f"current{suffix}", text_call(rng)
        if isinstance(contents, str):
            contents = mutated_text(rng, contents)
        elif contents:
            contents = mutated_file(rng, contents)
            call = (read_array, (Reading(),), {}) if suffix in IMAGE_SUFFIXES else call
        else:
            contents = mutated_archive(rng, rng.choice(archives))
            call = archive_call(rng)
            archive.MAPPED_FROM = rng.choice([1, 10**8])
        path.write_bytes(contents)
        function, arguments, options = call
        outcome = outcome_of(function, path, arguments, options)
        outcomes[outcome] += 1
        if outcome not in ("read", "refused") and outcomes[outcome] == 1:
            kept = path.replace(folder / f"fault-{len(outcomes)}{path.suffix}")
            print(f"{outcome}: {function.__name__} on {kept} with {arguments or options}")
    print(f"files: {outcomes.total()} inputs in {seconds} s: {dict(outcomes)}")
    return 0 if set(outcomes) == {"read", "refused"} else 1


if __name__ == "__main__":
    sys.exit(
        main(
            int(sys.argv[1]),
            Path(sys.argv[2]),
            int(sys.argv[3]) if sys.argv[3:] else 0,
            sys.argv[4:],
        )
    )
