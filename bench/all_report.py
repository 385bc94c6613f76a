"""The speed-up targets of all.py, and its table and plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from harness import Timing, format_speedup, print_table
from matplotlib import rc_context
from matplotlib.figure import Figure
from papers_report import STYLE

SCORE_TOLERANCE = 0.01  # a score at most this far below the peer's counts as equal
PASS_COLOR, FAIL_COLOR = "#1f77b4", "#d95f02"


@dataclass(frozen=True)
class Target:
    workload: str
    peer: str
    min_speedup: int
    uses_mean: bool = False  # test the cases' geometric mean, not every case


SPEEDUP_TARGETS = {
    "spearman": Target("Spearman, 200 to 100,000 rows", "Polars", 20),
    "large spearman": Target("Spearman, 1,000,000 rows", "Polars", 10),
    "rank-biserial": Target("Rank-biserial", "Polars", 5),
    "coefficients": Target("Top-10 enrichment, coefficients", "`cocoa-system`", 500),
    "enrichment": Target("Top-10 enrichment, whole process", "`cocoa-system`", 500),
    "correlate": Target("`correlate`, whole process", "`top-correlated`", 3, uses_mean=True),
    "open correlate": Target("`correlate`, index open", "`top-correlated`", 10, uses_mean=True),
    "exact discover": Target(
        "`discover`, one exact key", "6 runs of `top-importance`", 2, uses_mean=True
    ),
    "discover": Target("`discover`, defaults", "Loading, then `top-importance`", 5, uses_mean=True),
    "learner": Target("A query of boosted trees", "LightGBM", 2),
    "forest": Target("A query of a forest", "scikit-learn", 10),
    "index": Target("Cold `index`", "Loading in Polars", 2),
    "apply": Target("`apply`, 1,000,000 rows", "DuckDB, Polars", 2),
}


@dataclass(frozen=True)
class TargetSummary:
    target: Target
    timings: Sequence[Timing]

    @property
    def mean_speedup(self) -> float:
        return geometric_mean(timing.speedup for timing in self.timings)

    @property
    def worst_timing(self) -> Timing:
        return min(self.timings, key=lambda timing: timing.speedup)

    @property
    def status(self) -> str:
        speedup = self.mean_speedup if self.target.uses_mean else self.worst_timing.speedup
        if speedup < self.target.min_speedup:
            return "no"
        scores = (timing.scores for timing in self.timings if timing.scores)
        is_as_accurate = all(score >= peer_score - SCORE_TOLERANCE for score, peer_score in scores)
        return "yes" if is_as_accurate else "no: less accurate"

    def format_row(self) -> list[str]:
        target_cells = [self.target.workload, self.target.peer, f"{self.target.min_speedup}x"]
        if not self.timings:
            return [*target_cells, "", "", "not run"]
        worst = self.worst_timing
        worst_case = (
            f"{format_speedup(worst.speedup)} ({worst.case})" if len(self.timings) > 1 else ""
        )
        return [*target_cells, format_speedup(self.mean_speedup), worst_case, self.status]


def print_summaries(summaries: Sequence[TargetSummary]) -> None:
    header = ("Work", "Peer", "Target", "Speed-up", "Worst case", "Met")
    print_table(header, (summary.format_row() for summary in summaries), label_count=2)


def plot_summaries(summaries: Sequence[TargetSummary], file: Path) -> None:
    """Plot a row per target: a line from the worst case to the best, and a dot at the mean."""
    measured = [summary for summary in summaries if summary.timings]
    with rc_context(STYLE):
        figure = Figure(figsize=(7.5, 0.9 + 0.26 * len(measured)), layout="constrained")
        axes = figure.add_subplot(xscale="log", xlabel="times as fast as the peer")
        for row, summary in enumerate(measured):
            ratios = [timing.speedup for timing in summary.timings]
            color = PASS_COLOR if summary.status == "yes" else FAIL_COLOR
            ratio_range = [min(ratios), max(ratios)]
            (range_line,) = axes.plot(
                ratio_range, [row, row], lw=4, c=color, alpha=0.3, solid_capstyle="butt"
            )
            (mean_marker,) = axes.plot(summary.mean_speedup, row, "o", c=color, markersize=5)
            (target_marker,) = axes.plot(
                summary.target.min_speedup, row, "k|", markersize=11, markeredgewidth=1.4
            )
            label = f"  {format_speedup(summary.mean_speedup)}" + (
                "" if color == PASS_COLOR else ", missed"
            )
            axes.text(1, row, label, va="center", c=color, transform=axes.get_yaxis_transform())
            if row == 0:
                names = ["geometric mean", "worst to best case", "target"]
                handles = [mean_marker, range_line, target_marker]
                figure.legend(handles, names, loc="outside upper right", ncols=3, frameon=False)
        labels = [f"{s.target.workload} ({s.target.peer})".replace("`", "") for s in measured]
        axes.set_yticks(range(len(measured)), labels)
        axes.set_ylim(len(measured) - 0.4, -0.6)
        axes.set_xlim(left=min([1.0, *(s.worst_timing.speedup for s in measured)]))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", color="0.9")
        figure.savefig(file, metadata={"Date": None})
