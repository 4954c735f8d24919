"""Cells and genes, in each layout of 10x Genomics and AnnData."""

import gzip
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from eigenscape._files.cells.read import read_cells
from eigenscape._files.reading import Reading, Unclear

COUNTS = np.array([[1, 90, 0, 4], [0, 70, 2, 0], [3, 0, 1, 1]])
CELLS, FEATURES = ("AA", "AC", "AG"), ("Actb", "CD3", "Gad1", "Sox2")
GENE, ANTIBODY = "Gene Expression", "Antibody Capture"
TYPES = (GENE, ANTIBODY, GENE, GENE)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, **options):
    return read_cells(Path(name), Path(name).suffix, Reading(**options))


def check(found, columns, scale=1):
    assert_array_equal(sp.csr_array(found.matrix).toarray(), scale * COUNTS[:, columns])
    assert (found.row_labels, found.column_labels) == (CELLS, tuple(FEATURES[j] for j in columns))


def fixed(words):
    return np.array(words, "S")


def parts(file, name, stored):
    group = file.create_group(name)
    group.update({"data": stored.data, "indices": stored.indices, "indptr": stored.indptr})
    return group


def folder(types=TYPES, encoding="utf-8"):
    Path("cells").mkdir()
    scipy.io.mmwrite("cells/matrix.mtx", sp.coo_array(COUNTS.T))
    Path("cells/barcodes.tsv").write_text("\n".join(CELLS))
    lines = "".join(f"id\t{name}\t{kind}\r\n" for name, kind in zip(FEATURES, types, strict=True))
    Path("cells/features.tsv.gz").write_bytes(gzip.compress(lines.encode(encoding)))
    return "cells"


def cell_ranger(types=TYPES):
    with h5py.File("cells.h5", "w") as file:
        group = parts(file, "matrix", sp.csc_array(COUNTS.T))
        group.update({"shape": COUNTS.T.shape, "barcodes": fixed(CELLS)})
        group.update({"features/name": fixed(FEATURES), "features/feature_type": fixed(types)})
        group["features/genome"] = fixed(["hg19", "", "mm10", "mm10"])
    return "cells.h5"


def frame(file, name, index, column, words, is_old):
    levels = sorted(set(words) - {""})
    codes = [levels.index(word) if word else -1 for word in words]
    group = file.create_group(name)
    group["_index"] = list(index)
    if is_old:
        group.update({column: codes, f"__categories/{column}": levels})
    else:
        group.update({f"{column}/codes": codes, f"{column}/categories": levels})
    group.attrs.update({"_index": "_index", "column-order": [column]})


def anndata(types=TYPES, is_old=False):
    """Its raw has the features in reverse."""
    with h5py.File("cells.h5ad", "w") as file:
        stored = parts(file, "X", sp.csc_array(COUNTS))
        stored.attrs.update({"encoding-type": "csc_matrix", "shape": COUNTS.shape})
        file["raw/X"] = 2 * COUNTS[:, ::-1]
        frame(file, "obs", CELLS, "kind", ("T", "", "B"), is_old)
        frame(file, "var", FEATURES, "feature_types", types, is_old)
        frame(file, "raw/var", FEATURES[::-1], "feature_types", types[::-1], is_old)
    return "cells.h5ad"


def anndata_07():
    return anndata(is_old=True)


def seurat_disk():
    with h5py.File(name := anndata_07(), "a") as file:
        del file["raw/var"].attrs["column-order"]
        file["obs/kind"][1] = -(2**31)
    return name


def anndata_06():
    with h5py.File("cells.h5ad", "w") as file:
        for name, counts in (("X", COUNTS), ("raw.X", 2 * COUNTS[:, ::-1])):
            stored = parts(file, name, sp.csr_array(counts))
            stored.attrs.update({"h5sparse_format": b"csr", "h5sparse_shape": COUNTS.shape})
        file["obs"] = np.rec.fromarrays([fixed(CELLS), [1, -1, 0], [7, 8, 9]], names="index,kind,n")
        file["var"] = np.rec.fromarrays(
            [fixed(FEATURES), fixed(TYPES)], names="index,feature_types"
        )
        columns = [fixed(FEATURES[::-1]), [1, 1, 0, 1]]
        file["raw.var"] = np.rec.fromarrays(columns, names="index,feature_types")
        file["uns/kind_categories"] = fixed(["B", "T"])
        file["raw.cat/feature_types_categories"] = fixed([ANTIBODY, GENE])
    return "cells.h5ad"


@pytest.mark.parametrize("write", [folder, cell_ranger, anndata, anndata_07, anndata_06])
def test_only_genes_are_read_unless_others_are_asked_for(write):
    found = read(name := write())
    check(found, [0, 2, 3])
    assert found.description.endswith("3 cells of 3 genes")
    assert "left out 1 feature: 1 of type 'Antibody Capture'" in found.notices[-1]
    check(read(name, feature_type="antibody capture"), [1])
    check(read(name, feature_type="All"), [0, 1, 2, 3])
    with pytest.raises(Unclear, match="'Antibody Capture' for 1 feature"):
        read(name, feature_type="Peaks")


@pytest.mark.parametrize("write", [folder, cell_ranger, anndata])
def test_a_single_type_is_read_whole(write):
    found = read(write(["Peaks"] * 4))
    check(found, [0, 1, 2, 3])
    assert found.description.endswith("4 features ('Peaks')")


@pytest.mark.parametrize("write", [folder, cell_ranger, anndata])
@pytest.mark.parametrize("types", [("GEX", "ADT", "GEX", "GEX"), (GENE, "", GENE, GENE)])
def test_types_that_do_not_say_which_are_genes_are_a_question(write, types):
    with pytest.raises(Unclear, match="or --feature-type all"):
        read(write(types))


@pytest.mark.parametrize("write", [anndata, anndata_07, anndata_06, seurat_disk])
def test_raw_has_its_own_features(write):
    found = read(write(), key="raw")
    check(found, [3, 2, 0], 2)
    assert found.annotations == {"kind": ("T", "", "B")}


def test_a_layer_hides_neither_raw_nor_x():
    with h5py.File(name := anndata(), "a") as file:
        file.update({"layers/raw": 3 * COUNTS, "layers/X": 4 * COUNTS})
    for key, scale in ((None, 1), ("raw", 3), ("layers/X", 4)):
        check(read(name, key=key), [0, 2, 3], scale)
    check(read(name, key="raw.X"), [3, 2, 0], 2)


def test_a_key_picks_a_genome():
    with h5py.File("old.h5", "w") as file:
        for scale, genome in enumerate(("hg19", "mm10"), 1):
            group = parts(file, genome, sp.csc_array(scale * COUNTS.T))
            group.update({"shape": (4, 3), "barcodes": fixed(CELLS), "gene_names": fixed(FEATURES)})
    check(read("old.h5", key="mm10"), [0, 1, 2, 3], 2)
    with pytest.raises(Unclear, match="--key hg19, or --key mm10"):
        read("old.h5")
    check(read(cell_ranger(), key="mm10"), [2, 3])
    with pytest.raises(ValueError, match="only 'hg19', 'mm10'"):
        read("cells.h5", key="rn6")


def test_peaks_are_named_by_their_places():
    Path(folder(), "features.tsv.gz").unlink()
    Path("cells/peaks.bed").write_text("".join(f"chr1\t{i}00\t{i}50\n" for i in range(1, 5)))
    found = read("cells")
    assert (found.matrix.shape, found.column_labels[1]) == ((3, 4), "chr1:200-250")


@pytest.mark.parametrize(("written", "said"), [("utf-16", None), ("cp1251", "cp1251")])
def test_names_are_decoded(written, said):
    name = folder((GENE, "Белки", GENE, GENE), written)
    check(read(name, encoding=said, feature_type="белки"), [1])


def test_types_in_another_dialect_are_not_overlooked():
    path = Path(folder(), "features.tsv.gz")
    path.write_bytes(gzip.decompress(path.read_bytes()).replace(b"\t", b","))
    with pytest.raises(ValueError, match="by tabs"):
        read("cells")


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        ("barcodes", fixed(CELLS[:2]), "disagree in size"),
        ("features/feature_type", fixed(TYPES[:3]), "disagree in size"),
        ("indptr", [0, 3, 5, 7], "8 entries, but offsets for 7"),
        ("indices", [0, 1, 3, 1, 2, 0, 2, 4], "damaged"),
        ("indices", [0, 1, 3, 1, 2, 0, 2, 2.5], "no whole number"),
        ("data", None, "the matrix needs"),
        ("barcodes", None, "its list of names needs"),
    ],
)
def test_an_inconsistent_or_vast_file_is_refused(place, value, words):
    with h5py.File(name := cell_ranger(), "a") as file:
        del file["matrix"][place]
        vast = {"shape": (10**15,), "dtype": "i4", "chunks": (1000,)}
        file["matrix"].create_dataset(place, **(vast if value is None else {"data": value}))
    with pytest.raises(ValueError, match=words):
        read(name)


def test_other_files_are_named_or_left_to_other_readers():
    with h5py.File("model.hdf5", "w") as file:
        file["weights"] = COUNTS
    with pytest.raises(ValueError, match="an HDF5 file that holds 'weights'"):
        read("model.hdf5")
    assert read("table.csv") is None
    check(read(Path(anndata()).rename("anndata.h5")), [0, 2, 3])


def test_a_matrix_is_also_known_by_its_place():
    with h5py.File(name := anndata(), "a") as file:
        file["layers/counts"] = 3 * COUNTS
    check(read(name, key="layers/counts"), [0, 2, 3], 3)
    check(read(name, key="raw/X"), [3, 2, 0], 2)


@pytest.mark.parametrize(
    ("types", "kept"), [(TYPES, [0, 2, 3]), (("lncRNA", "protein_coding") * 2, [0, 1, 2, 3])]
)
def test_another_column_gives_the_types_if_it_names_genes(types, kept):
    with h5py.File(name := anndata(types), "a") as file:
        file.move("var/feature_types", "var/feature_type")
    check(read(name), kept)


def test_raw_without_types_takes_those_of_x():
    with h5py.File(name := anndata(), "a") as file:
        del file["raw/var/feature_types"]
    check(read(name, key="raw"), [3, 2, 0], 2)


def test_anndata_needs_no_tables_or_attributes():
    with h5py.File("cells.h5ad", "w") as file:
        file["X"] = COUNTS
    assert_array_equal(read("cells.h5ad").matrix, COUNTS)
    with h5py.File("cells.h5ad", "a") as file:
        file.update({"obs/_index": fixed(CELLS), "var/index": fixed(FEATURES)})
    check(read("cells.h5ad"), [0, 1, 2, 3])


def test_features_without_names_go_by_their_ids():
    with h5py.File(name := cell_ranger(), "a") as file:
        file.move("matrix/features/name", "matrix/features/id")
    check(read(name), [0, 2, 3])


def test_a_zarr_store_is_named():
    Path("cells.zarr").mkdir()
    Path("cells.zarr/.zgroup").write_text("{}")
    with pytest.raises(ValueError, match="Zarr"):
        read("cells.zarr")
