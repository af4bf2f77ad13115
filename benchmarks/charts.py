"""Draws the manual's charts: `python -m benchmarks.charts RESULTS FOLDER`, from `python -m benchmarks all --json`."""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

BLUE, GREY = "#2563eb", "#374151"
STYLE = {"axes.spines.top": False, "axes.spines.right": False, "svg.fonttype": "none", "svg.hashsalt": "hushfilter"}
#: What is measured, the way to its ratio in the results, and the goal.
RATIOS = (
    ("Kafka, one message a record", "pipeline one_a_record", 3),
    ("Kafka, 100 a record", "pipeline hundred_a_record", 6),
    ("Scoring, English", "scoring english", 10),
    ("Scoring, Chinese", "scoring chinese", 10),
    ("One message a call", "single", 3),
    ("Learning from Kafka", "learning", 1),
    ("Round, 10 members", "round 10_members", 3),
    ("Round, 50 members", "round 50_members", 10),
    ("classify, a million rows", "classify", 5),
)


def speed(results: dict[str, Any]) -> Figure:
    figure = Figure((8, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, path, goal in reversed(RATIOS):
        result = results
        for key in path.split():
            result = result[key]
        axes.bar_label(axes.barh(name, result["ratio"], 0.6, color=BLUE), fmt="%.1f×", padding=8)
        (mark,) = axes.plot(goal, name, "|", color="black", markersize=20, markeredgewidth=2)
    axes.legend([mark], ["goal"], frameon=False, loc="lower right")
    axes.set_xlabel("Work for each CPU-second, over the best peer's")
    axes.margins(x=0.1)
    return figure


def growth(results: dict[str, Any]) -> Figure:
    figure = Figure((8, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    rounds, soak = results["growth"]["members"], results["soak"]
    for role, colour in (("party", BLUE), ("aggregator", GREY)):
        seconds = [each[f"{role}_cpu_seconds"] for each in rounds.values()]
        left.plot(list(map(int, rounds)), seconds, "o-", color=colour, label=role)
    left.set(xlabel="Members", ylabel="CPU-seconds a round", ylim=0)
    for role, colour in (("party", BLUE), ("aggregator", GREY), ("filter", "#d97706")):
        memory = soak[role]["memory_mb"]
        minutes = [soak["seconds"] / 60 * (n + 1) / len(memory) for n in range(len(memory))]
        right.plot(minutes, memory, "o-", color=colour, label=role)
    right.set(xlabel="Minutes under load", ylabel="Resident memory, MB", ylim=0)
    figure.legend(*right.get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=3)
    return figure


def main(results: str, folder: str) -> None:
    with mpl.rc_context(STYLE):
        for chart in (speed, growth):
            figure = chart(json.loads(Path(results).read_bytes()))
            figure.savefig(Path(folder, f"{chart.__name__}.svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
