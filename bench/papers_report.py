"""The configuration and plotting that the papers' experiments share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

Array = Any
QUERY_BUDGET = 1000
STRATEGIES = ["auto", "metam", "mw", "overlap", "uniform", "iarda", "join-all"]
LEGEND = {"frameon": False, "fontsize": 7, "loc": "upper center", "bbox_to_anchor": (0.5, -0.22)}
STYLE = {
    "svg.fonttype": "none",  # text stays text, which keeps the file small
    "svg.hashsalt": "lakelift",
    "font.family": "sans-serif",
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@dataclass(frozen=True)
class Panel:
    """One plot. Each line has its x and its y values."""

    title: str
    lines: Mapping[str, tuple[Array, Array]]
    x_label: str = "queries"
    y_label: str = "utility"
    log_y: bool = False


@dataclass(frozen=True)
class Config:
    lake: Path | None
    index: Path
    build: Path
    output: Path
    temp_dir: Path
    quick: bool

    def save_plot(self, name: str, panels: Sequence[Panel]) -> None:
        column_count = 2 if len(panels) == 4 else min(len(panels), 3)
        row_count = -(-len(panels) // column_count)
        with rc_context(STYLE):
            figure = Figure(figsize=(3.1 * column_count, 3 * row_count), layout="constrained")
            for index, panel in enumerate(panels, 1):
                axes = figure.add_subplot(
                    row_count, column_count, index, xscale="log", title=panel.title
                )
                axes.set(
                    xlabel=panel.x_label,
                    ylabel=panel.y_label,
                    yscale="log" if panel.log_y else "linear",
                )
                for label, (x, y) in panel.lines.items():
                    axes.plot(x, y, label=label, linewidth=1.2, **get_line_style(label, panel))
                axes.minorticks_off()
                axes.legend(**LEGEND, ncols=3 if max(map(len, panel.lines)) < 10 else 2)
            figure.savefig(self.output / f"papers-{name}.svg", metadata={"Date": None})


def get_line_style(label: str, panel: Panel) -> dict[str, Any]:
    """Give a strategy a fixed colour in panels of strategies. `auto` is dashed, above `metam`."""
    if not set(panel.lines) <= set(STRATEGIES):
        return {}
    dashes = {"linestyle": "--", "zorder": 3} if label == "auto" else {}
    return {"color": f"C{STRATEGIES.index(label)}", **dashes}


def compute_running_max(scores: Sequence[float], budget: int = QUERY_BUDGET) -> Array:
    """Return the running maximum of `scores`, padded to `budget` queries."""
    return np.maximum.accumulate(np.pad(scores, (0, budget - len(scores)), mode="edge"))


def compute_mean_curve(
    traces: Iterable[Sequence[float]], budget: int = QUERY_BUDGET
) -> tuple[Array, Array]:
    queries = np.unique(np.geomspace(1, budget, 60).round().astype(int))
    return queries, np.mean([compute_running_max(trace, budget) for trace in traces], axis=0)[
        queries - 1
    ]


def count_queries_to_reach(theta: float, scores: Sequence[float]) -> float:
    reached = np.flatnonzero(np.array(scores) >= theta)
    return float(reached[0] + 1) if len(reached) else np.inf


def format_query_count(query_count: float, budget: int = QUERY_BUDGET) -> str:
    return f"{query_count:g}" if query_count <= budget else f"over {budget:,}"
