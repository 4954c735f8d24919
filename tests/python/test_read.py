import gzip
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import eigenscape as es

M = np.array([[2, 1.5, 0, 0], [1.5, 3, 1, 0], [0, 1, 4, -2.25], [0, 0, -2.25, 5]])
PATH = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]


@pytest.fixture
def read(tmp_path):
    def written(contents, name="table.csv", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return es.read(tmp_path / name, **options)

    return written


def dense(found):
    return found.matrix.toarray() if sp.issparse(found.matrix) else found.matrix


def table(separator=",", before=("",) * 4):
    return "".join(
        f"{lead}{separator.join(map(str, row))}\n" for lead, row in zip(before, M, strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table("\t"),
        table("   "),
        table(", "),
        table(";").replace(".", ","),
        table(" ").replace(".", ","),
        table().replace("\n", ",\r\n\r\n"),
        table().replace("\n", "\r"),
        "\ufeff" + table(),
        table().encode("utf-16"),
        gzip.compress(table().encode(), mtime=0),
        "Stiffness, in N/m\n,,,\n# a note\n" + table(),
        "0,1,2,3\n" + table(),
        ",0,1,2,3\n" + table(before=["0,", "1,", "2,", "3,"]),
    ],
)
def test_a_dense_table_however_saved(read, text):
    np.testing.assert_array_equal(dense(read(text)), M)


@pytest.mark.parametrize(
    "header", [",a,b,c,é", "name,a,b,c,é", '"a","b","c","é"', "Title\n,a,b,c,é"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_labels_stay_with_the_vectors(read, header, encoding):
    found = read(f"{header}\n{table(before=['a,', 'b,', 'c,', 'é,'])}".encode(encoding))
    np.testing.assert_array_equal(found.matrix, M)
    assert es.eigenpairs(found, 1).labels == ("a", "b", "c", "é")


def test_labelled_columns_take_the_order_of_the_rows(read):
    np.testing.assert_array_equal(read(",b,a\na,1,2\nb,3,1\n").matrix, [[2, 1], [1, 3]])


def test_complex_cells(read):
    found = read("1,2+1i\n(2-1j),3\n", format="dense")
    np.testing.assert_array_equal(found.matrix, [[1, 2 + 1j], [2 - 1j, 3]])


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n3 4\n",
        "# comment\n1\t2\n2 3 # why\n\n3\t4\n4\t3\n2\t2",
        "My graph\nFrom To\n10 20\n20 30\n30 400\n",
        "u;v\n1;2\n2;3\n3;4\n",
        "1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n3.0e+00 4.0e+00\n",
        "1 2 {}\n2 3 {}\n3 4 {}\n",
        "a,b\nb,c\nc,d\n",
        'Source,Target\nAnn Lee,"Bo, Jr"\n"Bo, Jr",NA\nNA,null\n',
        ",source,target\n0,a,b\n1,b,c\n2,c,d\n",
        "Source,Target,Type,Weight\na,b,Undirected,1\nb,c,Undirected,1\nc,d,Undirected,1\n",
        "007 07\n07 7\n7 x\n",
        "9007199254740992 9007199254740993\n9007199254740993 9007199254740994\n"
        "9007199254740994 9007199254740995\n",
    ],
)
def test_an_edge_list_however_saved(read, text):
    np.testing.assert_array_equal(dense(read(text)), PATH)


def test_weighted_repeats_add_up_and_loops_are_dropped_with_notices(read):
    found = read("who,whom,strength\na,b,1.5\nb,a,2\nc,c,9\n")
    np.testing.assert_array_equal(dense(found), [[0, 3.5, 0], [3.5, 0, 0], [0, 0, 0]])
    assert {"dropped 1 self-loop", "1 repeated edge added up"} < set(found.notices)


def test_graph_matrices_match_closed_forms(read):
    text = "a b\nb c\nc d\nx y\n"
    laplacian = read(text, graph="laplacian", largest_component=True)
    assert laplacian.row_labels == ("a", "b", "c", "d")
    np.testing.assert_allclose(
        np.linalg.eigvalsh(dense(laplacian)), 2 - 2 * np.cos(np.pi * np.arange(4) / 4), atol=1e-14
    )
    normalised = np.linalg.eigvalsh(dense(read(text + "z z\n", graph="normalised")))
    np.testing.assert_allclose(normalised, [-1, -1, -0.5, 0, 0.5, 1, 1], atol=1e-14)


@pytest.mark.parametrize("base", [0, 1])
def test_triplets(read, base):
    text = "".join(f"{i + base},{j + base},{M[i, j]}\n" for i, j in np.argwhere(M))
    np.testing.assert_array_equal(dense(read(text, format="triplets")), M)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no data"),
        ("1,2\n2,1\n", "--format dense, or --format edges"),
        ("1 2 3\n2 1 3\n3 3 1\n", "--format dense, or --format edges"),
        ("1 2\n2 3\n3 4\n4", "line 4 has 1 cell"),
        (table().replace("3.0", "x"), "line 2, column 2: 'x' is not a number"),
        (table().replace("3.0", ""), "line 2, column 2: '' is not a number"),
        (table().replace("3.0", "NaN"), "line 2, column 2: 'NaN' is NaN"),
        ("a;b;1,250\nb;c;2\n", "decimal comma or a thousands separator"),
        ("gene1 gene2\na b\nb c\n", "--header or --no-header"),
        (gzip.compress(table().encode(), mtime=0)[:-12], "truncated"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_bad_table_is_refused_by_cause(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text)


SAVERS = {
    "a.npy": lambda path: np.save(path, M),
    "a.npz": lambda path: np.savez(path, A=M, note="text", size=4),
    "sparse.npz": lambda path: sp.save_npz(path, sp.coo_array(M)),
    "a.mat": lambda path: scipy.io.savemat(path, {"A": M}),
    "struct.mat": lambda path: scipy.io.savemat(path, {"Problem": {"A": sp.csc_array(M), "id": 7}}),
    "a.mtx": lambda path: scipy.io.mmwrite(path, sp.coo_array(M)),
}


@pytest.mark.parametrize("name", SAVERS)
def test_saved_matrices_read_whole_and_are_refused_truncated(tmp_path, name):
    path = tmp_path / name
    SAVERS[name](path)
    np.testing.assert_array_equal(dense(es.read(path)), M)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ValueError, match="truncated"):
        es.read(path)


def test_key_picks_among_several_arrays(tmp_path):
    np.savez(tmp_path / "two.npz", K=M, mass=np.eye(4))
    with pytest.raises(ValueError, match="several arrays: K, mass"):
        es.read(tmp_path / "two.npz")
    np.testing.assert_array_equal(es.read(tmp_path / "two.npz", key="K").matrix, M)


def test_mat_7_3_is_refused_by_name(read):
    with pytest.raises(ValueError, match=r"v7\.3"):
        read(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "a.mat")


def test_headers_that_promise_too_much_are_refused(read):
    with pytest.raises(ValueError, match="memory"):
        read("%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 1\n1 1 1\n")
    with pytest.raises(ValueError, match="memory"):
        read("1 99999999999999 1\n", format="triplets")


@pytest.mark.parametrize(
    "text",
    [
        ",gene1,gene2\n0,a,b\n1,b,c\n2,c,d\n",
        "Unnamed: 0,u,v\n0,5,6\n1,6,7\n2,7,8\n3,8,7\n",
        ",0,1\n0,5,6\n1,6,7\n2,7,8\n3,8,7\n",
        '"","V1","V2"\n"1",5,6\n"2",6,7\n"3",7,8\n"4",8,7\n',
        '"from" "to"\n"1" 5 6\n"2" 6 7\n"3" 7 8\n',
        "0,1\na,b\nb,c\nc,d\n",
        "Source,Target,Id\n5,6,0\n6,7,1\n7,8,2\n",
        "Id,Source,Target\n0,5,6\n1,6,7\n2,7,8\n",
        "source,target,year\n5,6,1999\n6,7,2003\n7,8,2010\n",
    ],
)
def test_row_numbers_and_ids_are_neither_nodes_nor_weights(read, text):
    np.testing.assert_array_equal(dense(read(text)), PATH)


def test_the_weight_column_is_named_and_others_are_reported(read):
    found = read("source,target,type,score,rank\na,b,x,2,1\nb,c,y,2,2\nc,d,x,2,3\n")
    np.testing.assert_array_equal(dense(found), 2 * np.array(PATH))
    assert "'score'" in found.description
    assert any("ignored 'type', 'rank'" in notice for notice in found.notices)


def test_a_header_of_row_and_column_means_triplets(read):
    entries = "".join(f"{i},{j},{M[i, j]}\n" for i, j in np.argwhere(M))
    np.testing.assert_array_equal(dense(read("row,col,value\n" + entries)), M)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,2\n0,1,4\n1,2,5\n2,3,1\n", "header or an edge"),
        ("from to\n1 5 6\n2 6 7\n3 7 8\n", "names 2 of 3 columns"),
        ("n/a" + table()[3:], "line 1, column 1: 'n/a' is not a number"),
        (table()[3:], "may be a header or a row"),
        (table().replace("-2.25", "(2.25)"), "in brackets"),
    ],
)
def test_doubtful_tables_are_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_matrix_market_cut_inside_its_last_number_gets_a_notice(read):
    text = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 9.5E-1\n"
    assert read(text, "a.mtx").notices == ()
    assert "cut short" in read(text[:-4], "a.mtx").notices[0]


def test_names_that_look_alike_are_merged_or_reported(read):
    assert read("Zo\u00eb,a\nZoe\u0308,b\n").row_labels == ("Zo\u00eb", "a", "b")
    assert "'ANA' and 'Ana' are two names" in read("Ana,b\nANA,b\n").notices[0]


def test_totals_are_left_out_only_if_they_are_sums(read):
    found = read(",a,b,Total\nx,1,2,3\ny,3,4.5,7.5\nz,0,1,1\nGrand total,4,7.5,11.5\n")
    assert found.matrix.tolist() == [[1, 2], [3, 4.5], [0, 1]]
    assert (found.row_labels, found.column_labels) == (("x", "y", "z"), ("a", "b"))
    assert sum("sums the others" in notice for notice in found.notices) == 2
    assert read(",a,b,c,d\nx,1,2,0,0\ny,3,4,0,0\ntotal cost,9,1,0,0\n").matrix.shape == (3, 4)


def test_short_utf8_with_one_symbol_is_read_as_utf8(read):
    found = read("row,col,value\n1,1,2.5\n1,3,\u22121.25\n2,2,4\n3,1,0.5\n4,3,7.75\n5,2,1.5\n")
    assert found.matrix[0, 2] == -1.25


@pytest.mark.parametrize("blank", ["\f", "\u3000", "\x1c,", "| # note"])
def test_a_row_with_no_data_is_skipped(read, blank):
    np.testing.assert_array_equal(read(f"{blank}\n{table(' ')}{blank}\n").matrix, M)


def test_an_open_quote_in_a_short_row_is_refused(read):
    with pytest.raises(ValueError, match="line 2 opens a quote"):
        read('x;y;z;w\n"1;2;3;4\n2;1;3;4\n', format="samples", header=True)


def test_samples_may_have_very_many_empty_columns_and_labels(read):
    found = read(("1," + "a,," * 10_000 + "2\n") * 2, format="samples", header=False)
    assert found.matrix.shape == (2, 2)
    assert len(found.annotations) == 10_000


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"indptr": [0, 2, 3, 0]}, "its offsets fall"),
        ({"indptr": [0, 9, 9, 0], "format": "csc"}, "its offsets fall"),
        ({"row_labels": [["a"], ["b"], ["c"]]}, "row_labels does not have 3 entries"),
    ],
)
def test_an_archive_with_broken_parts_is_refused(tmp_path, changes, cause):
    arrays = {"indptr": np.arange(4), "indices": np.arange(3), "data": np.ones(3), "shape": (3, 3)}
    arrays |= {"format": "csr", "format_version": 1, "model": "matrix"}
    np.savez(tmp_path / "A.npz", **arrays | changes)
    with pytest.raises(ValueError, match=cause):
        es.read(tmp_path / "A.npz")


def test_an_archive_may_hold_other_files(tmp_path):
    np.savez(tmp_path / "A.npz", M)
    with zipfile.ZipFile(tmp_path / "A.npz", "a") as archive:
        archive.writestr("notes.txt", "no array")
    np.testing.assert_array_equal(es.read(tmp_path / "A.npz").matrix, M)


def test_degrees_that_overflow_are_refused(read):
    with pytest.raises(ValueError, match="add up to infinity"):
        read("a,b,1e308\nb,c,1e308\n", graph="laplacian")


@pytest.mark.parametrize("labels", [list("abca"), np.empty((2**40, 0), "U1")])
def test_labels_that_do_not_fit_saved_vectors_are_left_out(run, labels):
    Path("A.csv").write_text(",a,b,c\na,3,0,0\nb,0,2,0\nc,0,0,1\n")
    np.savez("V.npz", vectors=np.eye(3, 1), labels=labels)
    assert run("certify A.csv V.npz")[0] == 0
