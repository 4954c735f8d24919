"""Writes the stored results into the README, the page on performance and its chart.

As a program, it measures nothing: python -m bench.publishing.pages
"""

import hashlib
import math
import re
import statistics
import textwrap
from collections.abc import Iterable
from pathlib import Path

from ..harness.chart import chart
from ..harness.folders import ROOT
from ..harness.outcome import Outcome
from ..harness.tables import markdown, milliseconds
from ..problems.variants import CONVERSIONS
from .results import Results

PAGES = ("README.md", "docs/performance.md")
CHART = "docs/speed.png"
MARKED = re.compile(r"(<!-- bench:(\S+) -->\n).*?(<!-- /bench -->)", re.DOTALL)

HEADLINE = {"large": "large problems", "public": "public matrices"}
TITLES = HEADLINE | {
    "variants": "variants",
    "modes": "modes and bands",
    "drop-in": "`eigsh` and `svds`",
    "patched": "other libraries, patched",
    "applications": "applications",
    "pairs": "ranking and synchronisation",
    "arrays": "scans and tensors",
}
DESCRIPTIONS = {
    "large": {
        "spikes": "ten large eigenvalues on dense noise, n = 5,000",
        "decay": "dense, eigenvalues i^−0.1, n = 5,000",
        "graph": "normalised adjacency of 50 communities, 200,000 nodes, 3.1 million edges, k = 16",
        "mesh": "Laplacian of a 60³ grid, with triple eigenvalues",
        "ratings": "SVD of 70,000×10,000, 5.5 million entries, k = 20",
        "gram1": "phase retrieval's AᵀDA, with A 16,000×2,000, k = 1",
        "gram4": "quadratic sensing's, k = 4",
        "batch": "2,000 spiked matrices, n = 100, k = 2",
    },
    "public": {
        "football": "games",
        "email-Eu-core": "messages",
        "polblogs": "links",
        "cora": "citations",
        "facebook": "likes",
        "email-Enron": "messages",
        "mhd1280b": "plasma, complex",
        "bcsstk13": "stiffness",
        "bcspwr10": "a power grid",
        "bcsstk25": "stiffness",
        "bfly": "a butterfly graph",
    },
    "variants": {
        "decay-k1": "k = 1",
        "graph-k1": "k = 1",
        "tokens-gram": "inner products of 6,105 token embeddings of all-MiniLM-L6-v2, k = 20",
        "tokens-svd": "SVD of all of them, 30,522×384, k = 20",
        **dict.fromkeys(CONVERSIONS, ""),
    },
    "modes": {
        "clamped": "an elastic block with a lumped mass, 65,550 unknowns, the lowest 20",
        "free": "the same without supports",
        "consistent": "clamped, with a consistent mass",
        "200-modes": "clamped",
        "band-2d": "300 values inside the spectrum of a 300×280 grid",
        "band-3d": "of a 47×44×41 grid",
    },
    "drop-in": {
        "spikes": "",
        "graph": "",
        "ratings": "",
        "shift-invert": "a membrane, 84,000 nodes",
        "spikes callback": "a Python `matvec`",
    },
    "patched": {
        "scanpy PCA, spots": "2,898 measured spots, 2,000 genes, k = 50",
        "scanpy PCA, cells": "30,000 simulated",
        "diffusion map": "scanpy's, of the spots",
        "UMAP's start": "a swiss roll of 30,000 points",
        "KernelPCA": "1,797 digits, k = 8",
        "TruncatedSVD": "MovieLens with `arpack`, k = 50",
        "SpectralEmbedding": "that roll, k = 4",
        "LocallyLinearEmbedding": "one of 5,000 points",
        "Fiedler, Lanczos": "networkx's, of facebook",
        "Fiedler, LOBPCG": "",
        "spectral layout": "of cora",
        "HITS": "of email-Enron",
    },
    "applications": {
        "MovieLens": "GroupLens's 100,000 ratings, rank 20",
        "trust regions": "decay, n = 2,000, k = 5",
        "dense PCA": "100,000×1,000, k = 50",
        "microscope": "a measured focal stack",
        "diffraction": "512² pixels, 6 masks",
        "communities": "16 in the graph",
        "sparse PCA": "200,000×20,000 counts, k = 50",
    },
    "pairs": {
        "football results": "304 teams, 38,169 wins",
        "many games": "200 items, 2 million games",
        "intel, rotations": "1,728 in the plane",
        "garage, rotations": "1,661 in space",
        "intel, poses": "",
        "garage, poses": "",
        "false closures": "100 added to intel",
    },
    "arrays": {
        "coil maps": "a brain, 8 coils of 230×180",
        "picture": "the same, with its maps",
        "swamp": "CP of 50³, rank 5, cosines of 0.9, 1% noise",
        "Kinetic": "CP of 64×12×10×60 with holes, rank 4",
        "Indian Pines": "Tucker of 145×145×200, to 20×20×10",
    },
}


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 105, subsequent_indent=indent, break_on_hyphens=False)


def _is_measured(ratio: float) -> bool:
    return 0 < ratio < math.inf


def _ratio(outcome: Outcome, certify: bool) -> str:
    ratio = outcome.ratio(certify)
    return f"{ratio:.2f}" if _is_measured(ratio) else "–"


def _time(seconds: float | None) -> str:
    return milliseconds(seconds) if seconds else "fails"


def _medians(outcome: Outcome) -> str:
    if not outcome.medians:
        return "–"
    ours, theirs = outcome.medians
    return f"{milliseconds(ours)}, {milliseconds(theirs)}: {theirs / ours:.2f}"


def _label(section: str, name: str) -> str:
    description = DESCRIPTIONS.get(section, {}).get(name)
    return f"**{name}**: {description}" if description else name


def _setup(results: Results) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in results.versions.items())
    sentences = [f"Measured on {results.setting()}, beside {versions}."]
    for setting in dict.fromkeys(results.earlier.values()):
        titles = ", ".join(TITLES[name] for name, its in results.earlier.items() if its == setting)
        sentences.append(f"The tables of {titles} were measured on {setting}.")
    return _wrapped(" ".join(sentences))


def _beside_peers(section: str, outcomes: dict[str, Outcome]) -> str:
    header = ["problem", "default", "uncertified", "fastest peer", "ratios"]
    is_application = section in ("applications", "pairs", "arrays")
    rows = [
        [
            _label(section, name),
            _time(found.default),
            _time(found.uncertified),
            f"{found.peer} {_time(found.peer_seconds)}".strip(),
            f"{_ratio(found, True)}, {_ratio(found, False)}",
            found.quality if is_application else _medians(found),
        ]
        for name, found in outcomes.items()
    ]
    table = markdown([*header, "ours, peer's" if is_application else "medians"], rows)
    wrong = "; ".join(
        f"{', '.join(found.wrong_peers)} on {name}"
        for name, found in outcomes.items()
        if found.wrong_peers
    )
    note = _wrapped(f"A wrong set of values at every setting tried: {wrong}.")
    return f"{table}\n\n{note}" if wrong else table


def _ours_and_scipys(section: str, outcomes: dict[str, Outcome]) -> list[list[str]]:
    return [
        [_label(section, name), _time(o.default), _time(o.peer_seconds), _ratio(o, True), o.quality]
        for name, o in outcomes.items()
    ]


def _beside_scipy(section: str, outcomes: dict[str, Outcome]) -> str:
    header = ["problem", "eigenscape", "SciPy", "ratio", "error"]
    return markdown(header, _ours_and_scipys(section, outcomes))


def _patched(section: str, outcomes: dict[str, Outcome]) -> str:
    header = ["job", "solver, patched", "SciPy's", "ratio", "whole job: patched, not", "sine"]
    table = markdown(header, _ours_and_scipys(section, outcomes))
    return f"{table}\n\nThe solvers' ratio in geometric mean is {_score(outcomes.values(), True)}."


def _beside_factors(section: str, outcomes: dict[str, Outcome]) -> str:
    rows = (
        [
            _label(section, name),
            _time(o.default),
            f"{o.peer} {_time(o.peer_seconds)}",
            _ratio(o, True),
            o.quality,
        ]
        for name, o in outcomes.items()
    )
    return markdown(
        ["problem", "default", "fastest peer", "ratio", "megabytes: ours, peer's"], rows
    )


def _score(outcomes: Iterable[Outcome], certify: bool) -> str:
    """Ratios count as they are printed, so 1.00 is neither a win nor a loss."""
    ratios = [outcome.ratio(certify) for outcome in outcomes]
    measured = list(filter(_is_measured, ratios))
    mean = f"{statistics.geometric_mean(measured):.2f}" if measured else "–"
    wins, losses = sum(round(r, 2) > 1 for r in ratios), sum(round(r, 2) < 1 for r in ratios)
    return f"{mean}: wins {wins}, loses {losses}"


def _panels(results: Results) -> dict[str, dict[str, Outcome]]:
    return {title: results.sections[s] for s, title in HEADLINE.items() if s in results.sections}


def _summary(results: Results) -> str:
    rows = (
        [f"{len(found)} {title}", _score(found.values(), True), _score(found.values(), False)]
        for title, found in _panels(results).items()
    )
    settings = " and ".join(dict.fromkeys(map(results.setting, HEADLINE)))
    caption = (
        "The fastest tuned peer's time over eigenscape's, in geometric mean; below 1, the peers "
        f"are faster. Measured on {settings}."
    )
    table = markdown(["problems", "default, certified", "`certify=False`"], rows)
    return f"{_wrapped(caption)}\n\n{table}"


def _losses(results: Results) -> str:
    lines = []
    for section, outcomes in results.sections.items():
        names = [
            name + "†" * (bool(found.uncertified) and round(found.ratio(False), 2) >= 1)
            for name, found in outcomes.items()
            if round(found.ratio(True), 2) < 1
        ]
        line = (
            f"- {TITLES[section]}, {len(names)} of {len(outcomes)}: {', '.join(names) or 'none'}."
        )
        lines.append(_wrapped(line, "  "))
    return "\n".join(lines)


def _block(name: str, results: Results) -> str:
    if name not in TITLES:
        return {"setup": _setup, "summary": _summary, "losses": _losses}[name](results)
    if name not in results.sections:
        return "Not measured at this commit."
    table = {"drop-in": _beside_scipy, "modes": _beside_factors, "patched": _patched}
    return table.get(name, _beside_peers)(name, results.sections[name])


def filled(page: str, results: Results) -> str:
    """The page's text, with what lies between each pair of markers written afresh."""
    return MARKED.sub(lambda m: f"{m[1]}{_block(m[2], results)}\n\n{m[3]}", page)


def chart_digest(results: Results) -> str:
    """Kept in the picture, whose pixels depend on Matplotlib's version."""
    bars = [
        (title, name, _ratio(found, True), _ratio(found, False))
        for title, outcomes in _panels(results).items()
        for name, found in outcomes.items()
    ]
    return hashlib.sha256(repr(bars).encode()).hexdigest()


def write_pages(root: Path, results: Results) -> None:
    for page in PAGES:
        (root / page).write_text(filled((root / page).read_text("utf-8"), results), "utf-8")
    panels = _panels(results) or {"not measured at this commit": {}}
    chart(panels).savefig(root / CHART, dpi=100, metadata={"Comment": chart_digest(results)})


if __name__ == "__main__":
    write_pages(ROOT, Results.load(ROOT))
