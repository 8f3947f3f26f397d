"""Draws how many times faster than its peer each workload is, from table.py's results.

usage: chart.py RESULTS.jsonl CHART.svg
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from table import CPU_PARTS, latest

PEERS = {"times_pyfai": "pyFAI", "times_boost": "boost-histogram", "times_cupy": "CuPy"}
TITLES = {"curve": "Curves", "cake": "Cakes", "clip": "Clipped curves", "spectrum": "Event spectrum", "jobs": "10,000 small jobs"}
# These can be read on a light page and on a dark one.
GPU, CPU, INK = "#2f81d6", "#d9822b", "#7d8590"


def draw(results: Path, chart: Path) -> None:
    bars = [
        (f"{TITLES[workload]}, {'CPU' if part in CPU_PARTS else 'GPU'}", result[key], peer, CPU if part in CPU_PARTS else GPU)
        for (part, workload), result in latest(results).items()
        for key, peer in PEERS.items()
        if workload in TITLES and key in result
    ]
    names, ratios, peers, colours = zip(*bars, strict=True)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "chart", "text.color": INK, "ytick.labelcolor": INK, "font.size": 11})
    figure, axes = plt.subplots(figsize=(7.5, 0.5 + 0.36 * len(bars)), layout="constrained")
    labels = [f"{ratio:.{int(ratio < 10)}f} × {peer}" for ratio, peer in zip(ratios, peers, strict=True)]
    axes.bar_label(axes.barh(names, ratios, color=colours, height=0.65), labels, padding=5)
    axes.set(xlim=(0, 1.22 * max(ratios)), xticks=[], frame_on=False)
    axes.set_title("Speed from file to table, beside the peer on the same machine", loc="left", fontsize=11)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    figure.savefig(chart, transparent=True, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
