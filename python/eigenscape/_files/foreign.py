"""Names the formats that are not read, and says how to convert each."""

import codecs
import json
import re

START_BYTES = 4096
"""Enough for a tar header, a zip's first names, and some rows after the comments."""
NETWORKX_STAMP = rb"#[^\n]*\n# GMT [\w :]{24}\r?\n#[^\n]*\n"
"""Begins its adjacency lists, but not its edge lists."""

_CSV = "Save the table as CSV"
_NPY = "Load it in Python, and save the matrix with numpy.save or scipy.sparse.save_npz"
_MTX = "Export the matrix as Matrix Market"
_GRAPH = "Save the graph as GraphML or an edge list"
_POSES = "Solve it with the command synchronise"
_UNPACK = "Unpack it first"
_R = "In R, save the matrix with write.csv or Matrix::writeMM"
_H5AD = "Save it as .h5ad, with anndata"
_IMAGE = "Only phase and sense read images, by their extension. Save the pixels as .npy"
_SVM = "Load it with scikit-learn's load_svmlight_file, and save it with scipy.sparse.save_npz"

_ZIP = rb"PK\x03\x04.{26}"
_COMMENTS = rb"\s*(?:(?:[%#]|//)[^\n]*\n\s*|/\*(?:[^*]|\*(?!/))*\*/\s*)*"
_SPARSE_ROW = rb"[-+\d.,e]+(?: qid:\d+)?(?: +(?:0|[1-9]\d*):[-+\d.e]+)"
_NO_TIME = rb"(?=[^\n]*:(?!\d\d\s)[-\d])"

# What it is, its first bytes, its suffixes, and the remedy. Many formats are zip or HDF5 inside, so
# a suffix goes first; but it counts only if the file is not text, as tables get any name.
# fmt: off
_FORMATS: tuple[tuple[str, bytes | None, str, str], ...] = (
    ("a Git LFS pointer", rb"version https://git-lfs\.", "", "Fetch the data with git lfs pull"),
    ("a git-annex pointer", rb"(?:\.\./)*(?:\.git)?/annex/objects/\S+\s*\Z", "",
     "Fetch the data with git annex get"),
    ("an Excel workbook", _ZIP + rb".*xl/(?:work|_rels|theme)", ".xls .xlsx .xlsm .xlsb", _CSV),
    ("an Office document", rb"\xd0\xcf\x11\xe0|" + _ZIP + rb"\[Content_Types", ".docx", _CSV),
    ("an OpenDocument file", _ZIP + rb"mimetypeapplication/vnd\.oasis", ".ods", _CSV),
    ("a Numbers spreadsheet", None, ".numbers", _CSV),
    ("a Parquet file", rb"PAR1\x15", ".parquet", f"{_CSV}, with pandas"),
    ("an Arrow or Feather file", rb"ARROW1\0|FEA1\0", ".arrow .feather", f"{_CSV}, with pandas"),
    ("a PyTorch file", _ZIP + rb"[^\0]*/data\.pkl", ".pt .pth .ckpt", _NPY),
    ("a safetensors file", rb'.{4}\0{4}\{"', ".safetensors", _NPY),
    ("a pickle", rb"\x80[\x02-\x05]", ".pkl .pickle .joblib .gpickle", _NPY),
    ("an R data file", rb"RD[ABX][23]\n[ABX]\n|X\n\0{3}[\x02\x03]", ".rds .rda .rdata", _R),
    ("a loom file", None, ".loom", _H5AD),
    ("a Seurat or MuData file", None, ".h5seurat .h5mu", _H5AD),
    ("a NetCDF file", rb"CDF[\x01\x02\x05]", ".nc .nc4", _NPY),
    ("a Gephi or Cytoscape project", None, ".gephi .cys", _GRAPH),
    ("a misnamed NumPy array", rb"\x93NUMPY\x01\0", "", "End its name in .npy"),
    ("a misnamed NumPy archive", _ZIP + rb"[^\0]*\.npy\x01\0", "", "End its name in .npz"),
    ("a misnamed MATLAB file", rb"MATLAB \d\.\d MAT-file.{105}[\0-\x02]", "",
     "End its name in .mat"),
    ("an HDF5 file", rb"\x89HDF\r\n", "", _NPY),
    ("an SQLite database", rb"SQLite format 3\0", "", _CSV),
    ("a Stata file", rb"<stata_dta><|[\x71-\x73][\x01\x02]\x01\0", ".dta", _CSV),
    ("an SPSS file", rb"\$FL[23]@\(#\)", ".sav .zsav", _CSV),
    ("a SAS file", rb"HEADER RECORD\*{7}LIB", ".sas7bdat", _CSV),
    ("a FITS file", rb"SIMPLE  = {20}T", ".fits", _NPY),
    ("a PETSc binary file", rb"(?:\0{4})?\0\x12\x7b[\x4e\x50]", ".petsc", _MTX),
    ("a Nastran OP2 or OP4 file", rb"(?:[ \d-]{7}\d){4}[\w ]{8}1P,\d[ED]\d", ".op2 .op4", _MTX),
    ("a Nastran punch file", rb"\$TITLE   =|(?:\$[^\n]*\n)*DMIG {4}[\w ]{8} {7}0 {7}\d", "", _MTX),
    ("an Ansys binary file", None, ".full .emat .sub .rst", f"{_MTX}, with *EXPORT and MMF"),
    ("a VTK or Gmsh mesh", rb"# vtk DataFile Version|\$MeshFormat\s", "", _MTX),
    ("a VCF file", rb"##fileformat=VCF", "", "Save the genotypes as a table of numbers"),
    ("a zip archive", rb"PK\x03\x04|PK\x05\x06", "", _UNPACK),
    ("a tar archive", rb".{257}ustar(?:  )?\0", ".tar", _UNPACK),
    ("compressed with bzip2", rb"BZh\d1AY&SY", "", _UNPACK),
    ("compressed with xz", rb"\xfd7zXZ\0", "", _UNPACK),
    ("compressed with zstd", rb"\x28\xb5\x2f\xfd", "", _UNPACK),
    ("a 7z or RAR archive", rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07", "", _UNPACK),
    ("a PDF document", rb"%PDF-\d\.\d\s.*\d 0 obj", ".pdf", _CSV),
    ("an RTF document", rb"\{\\rtf1\\", "", "Save it as plain text"),
    ("an image", rb"\x89PNG\r\n|\xff\xd8\xff[\xc0-\xfe]\0|II[*+]\0|MM\0[*+]|GIF8[79]a.{0,7}\0"
     rb"|BM.{4}\0{4}.{5}\0{3}", ".jpg .jpeg .gif .webp .pgm .ppm", _IMAGE),
    ("a web page", rb"(?i)\s*(?:<!doctype html|<(?:html|table)[\s>].*</\w+>)", "",
     f"{_CSV}, or download the raw file"),
    ("XML, but not GraphML or GEXF", rb"\s*<\?xml\s+version", "", f"{_CSV}, or a graph as GraphML"),
    ("JSON Lines", rb'(?:\{"[^\n\t]*":[^\n\t]*\}\r?\n){2}', "", f"{_CSV}, with pandas"),
    ("a printed NumPy array", rb"\[\[[-+\d.e\s]+\]\r?\n \[", "", "Save it with numpy.save"),
    ("a DOT graph", _COMMENTS + rb'(?i:strict\s+)?(?i:di)?(?i:graph)\s*(?:\b[\w.]+\s*|"[^"]*"\s*)?'
     rb"\{(?:\r?\n|[^}]*(?:->|--|=))", "", _GRAPH),
    ("a DIMACS file", rb"(?:(?:c[^\n]*|\r)?\n)*p +[a-z]+ +\d+ +\d+[ \t\r]*\n\s*[acen]\s", "",
     _GRAPH),
    ("a multi-line adjacency list", NETWORKX_STAMP + rb"(?:[^\n{]*\d\r?\n)+[^\n{]*\{", "", _GRAPH),
    ("a LEDA graph", _COMMENTS + rb"LEDA\.GRAPH\r?\n", "", _GRAPH),
    ("a GUESS graph", rb"nodedef> ?name\b", "", _GRAPH),
    ("a UCINET DL file", rb"(?i)\s*dl[\s,]+n[rc]? *= *\d", "", _GRAPH),
    ("a graph6 file", rb">>(?:graph6|sparse6|digraph6)<<", "", _GRAPH),
    ("an ARFF file", _COMMENTS + rb"(?i:@relation\s.*\n\s*@attribute\s+\S+\s+[{a-z])", "", _CSV),
    ("a libsvm file", _COMMENTS + _NO_TIME + _SPARSE_ROW + rb"{3}", "", _SVM),
)

# Text that a table could begin with, and so needs its suffix as well.
_TEXT_FORMATS = (
    ("JSON", rb"\s*[\[{]", ".json .jsonl .ndjson .geojson .cyjs", _NPY),
    ("XML, but not GraphML or GEXF", rb"\s*<.*(?:</|/>)", ".xml .gml .xgmml", _CSV),
    ("a DIMACS file", rb"(?:.*\n)?p\s+[a-z]+\s+\d+ +\d", ".col .clq .gr .dimacs", _GRAPH),
    ("a graph6 file", rb"[:&]?[?-{}~][?-~]*\r?(?:\n|\Z)", ".g6 .s6 .d6", _GRAPH),
    ("an LGL graph", rb"# ", ".lgl", _GRAPH),
    ("an Abaqus or CalculiX model", rb"(?i)(?:.*\n)?\*(?:heading|node)\b", ".inp", _MTX),
    ("a g2o pose graph", _COMMENTS + rb"(?:VERTEX|EDGE|PARAMS)_", ".g2o", _POSES),
    ("an ARFF file", rb"(?:\s*%[^\n]*\n)*\s*(?:%[^\n]*)?\Z", ".arff", _CSV),
    ("a libsvm file", _COMMENTS + _SPARSE_ROW, ".svm .libsvm .svmlight", _SVM),
    ("a Nastran punch file", rb"(?:\$[^\n]*\n)*DMIG", ".pch .bdf", _MTX),
    ("an image", rb"P[1-6]\s", ".pbm .pgm .ppm", _IMAGE),
)
# fmt: on


def refuse_foreign(start: bytes, suffix: str) -> None:
    """`start` is the file's first START_BYTES or more, unpacked if it is gzipped."""
    if found := _identified(start[:START_BYTES], suffix):
        raise ValueError(f"it is {found[0]}, which is not read. {found[1]}.")


def _identified(start: bytes, suffix: str) -> tuple[str, str] | None:
    is_cut = len(start) == START_BYTES
    start = start.removeprefix(codecs.BOM_UTF8)
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide and re.search(rb"[\0-\x08]", start):
        for what, _, suffixes, remedy in _FORMATS:
            if suffix in suffixes.split():
                return what, remedy
    named = [row for row in _TEXT_FORMATS if suffix in row[2].split()]
    for what, opening, _, remedy in (*_FORMATS, *named):
        if start and opening and re.match(opening, start, re.DOTALL):
            return what, remedy
    if _is_json(start, is_cut):
        return "JSON", _NPY
    if suffix in (".graph", ".metis") and _is_metis(start, is_cut):
        return "a METIS graph", _GRAPH
    return None


def _is_json(start: bytes, is_cut: bool) -> bool:
    """Whether it is one list or object, as far as it goes."""
    text = start.decode("latin-1")
    try:
        return bool(re.match(r"\s*[\[{]", text) and json.loads(text))
    except json.JSONDecodeError as error:
        is_at_end = error.msg.startswith("Unterminated") or error.pos > len(text) - len("-Infinity")
        return is_cut and is_at_end and error.msg != "Extra data"
    except (RecursionError, ValueError):
        return False


def _is_metis(start: bytes, is_cut: bool) -> bool:
    """Its first line counts the nodes and edges, and each later one lists a node's neighbours."""
    rows = [line.split() for line in start.splitlines()[: -1 if is_cut else None]]
    rows = [row for row in rows if not row or not row[0].startswith(b"%")]
    if not rows or not 2 <= len(rows[0]) <= 4:
        return False
    if not all(word.isdigit() and len(word) < 20 for row in rows for word in row):
        return False
    nodes, edges = map(int, rows[0][:2])
    widths = [len(row) for row in rows[1:]]
    if len(widths) == nodes and sum(widths) == 2 * edges > 0 and len(rows[0]) == 2:
        neighbours = [(i, int(word)) for i, row in enumerate(rows[1:], 1) for word in row]
        return set(neighbours) == {(j, i) for i, j in neighbours if i != j}
    # An edge list has two to four columns, and a dense table's rows are all as long.
    return len(set(widths) - {0}) > 1 and max(widths) > 4
