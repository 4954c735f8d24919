"""Ratios of time as a chart."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from .outcome import Outcome


def chart(panels: Mapping[str, Mapping[str, Outcome]]) -> Figure:
    """The bars grow from one on a logarithmic axis, so a loss is as long as an equal win."""
    longest = max(map(len, panels.values()))
    figure = Figure(figsize=(3 + 3.5 * len(panels), 1.5 + 0.34 * longest), layout="constrained")
    row = figure.subplots(1, len(panels), sharex=True, squeeze=False)[0]
    for axes, (title, outcomes) in zip(row, panels.items(), strict=True):
        places = np.arange(len(outcomes))
        for offset, certify, label in ((-0.2, True, "default"), (0.2, False, "certify=False")):
            ratios = np.array([outcome.ratio(certify) for outcome in outcomes.values()])
            is_timed = np.isfinite(ratios) & (ratios > 0)
            lengths = np.log2(np.where(is_timed, ratios, 1))
            bars = axes.barh(places + offset, lengths, height=0.4, label=label)
            labels = [f"{r:.2f}" if t else "–" for r, t in zip(ratios, is_timed, strict=True)]
            axes.bar_label(bars, labels, padding=2, fontsize=8)
        axes.axvline(0, color="black", linewidth=1)
        axes.set_yticks(places, list(outcomes), parse_math=False)
        axes.set(title=title, ylim=(len(outcomes) - 0.4, -0.6), xmargin=0.12)
        axes.use_sticky_edges = False
        axes.locator_params("x", integer=True)
        axes.xaxis.set_major_formatter(lambda power, _: f"{2**power:g}")
    figure.supxlabel("the fastest tuned peer's time over eigenscape's", fontsize="medium")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
