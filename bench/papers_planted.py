"""METAM's experiments on instances with planted columns, which papers_instance.h describes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from harness import print_table, run_process
from papers_report import (
    QUERY_BUDGET,
    Config,
    Panel,
    compute_mean_curve,
    compute_running_max,
    count_queries_to_reach,
    format_query_count,
)
from papers_tables import load_key_tables

THETA = 0.95  # of the planted columns' gain
DEFAULT_PROFILES = "cimop"  # the letters of the profiles; see papers_bench.cpp
FIRST_SEED = 1000  # the search was tuned on lower ones
MAX_REAL_CANDIDATES = 5000  # per instance


@dataclass(frozen=True)
class SearchConfig:
    strategy: str = "metam"
    profiles: str = DEFAULT_PROFILES
    epsilon: float = 0.05
    tau: int = 0


@dataclass(frozen=True)
class InstanceConfig:
    goal: str = "r2"
    count: int = 20
    planted_count: int = 5
    lake: Path | None = None  # if set, candidates come from this lake instead of being generated
    row_count: int = 400
    irrelevant_count: int = 1500
    erroneous_count: int = 500


@dataclass(frozen=True)
class Outcome:
    seconds: float  # of CPU, for the search
    trace: list[float]

    def count_queries_to_theta(self) -> float:
        return count_queries_to_reach(THETA, self.trace)


Outcomes = dict[str, list[Outcome]]

STRATEGIES = {
    "metam": SearchConfig(),
    "mw": SearchConfig("experts"),
    "overlap": SearchConfig("experts", "o"),
    "uniform": SearchConfig("experts", "u"),
    "iarda": SearchConfig("experts", "a"),
    "join-all": SearchConfig("join-all"),
}


def select_strategies(*names: str) -> dict[str, SearchConfig]:
    return {name: STRATEGIES[name] for name in names}


def list_candidate_sources(config: Config, instances: InstanceConfig) -> list[tuple[object, ...]]:
    """Return papers_bench's arguments for each candidate source. Sources split the instances."""
    if not instances.lake:
        sizes = instances.row_count, instances.irrelevant_count, instances.erroneous_count
        return [("generated", *sizes)]
    sources: list[tuple[object, ...]] = []
    for index, table in enumerate(load_key_tables(instances.lake)):
        table.to_csv(file := config.temp_dir / f"keys{index}.csv", index=False)
        sources.append(("real", MAX_REAL_CANDIDATES, instances.lake, config.index, file))
    return sources


def run_searches(
    config: Config, instances: InstanceConfig, searches: Mapping[str, SearchConfig]
) -> Outcomes:
    search_arguments = " ".join(
        str(value) for search in searches.values() for value in vars(search).values()
    )
    sources = list_candidate_sources(config, instances)
    instances_per_source = max(1, instances.count // len(sources) // (10 if config.quick else 1))
    outcomes = []
    for index, source in enumerate(sources):
        first_seed = FIRST_SEED + index * instances_per_source
        arguments = instances.goal, first_seed, instances_per_source, instances.planted_count
        process = run_process(
            config.build / "bench" / "papers_bench", *arguments, *source, search_arguments
        )
        for seconds, *trace in map(str.split, process.stdout.splitlines()):
            outcomes.append(Outcome(float(seconds), [float(score) for score in trace]))
    return {name: outcomes[i :: len(searches)] for i, name in enumerate(searches)}


def compute_median_queries(outcomes: list[Outcome]) -> float:
    return float(np.median([outcome.count_queries_to_theta() for outcome in outcomes]))


def format_summary_row(outcomes: list[Outcome], baseline: list[Outcome]) -> list[str]:
    queries, baseline_queries = (
        np.array([o.count_queries_to_theta() for o in side]) for side in (outcomes, baseline)
    )
    wins_and_losses = f"{np.sum(queries < baseline_queries)}, {np.sum(queries > baseline_queries)}"
    curves = [compute_running_max(outcome.trace) for outcome in outcomes]
    return [
        f"{np.sum(queries <= QUERY_BUDGET)} of {len(outcomes)}",
        format_query_count(compute_median_queries(outcomes)),
        "" if outcomes is baseline else wins_and_losses,
        *(f"{np.mean([curve[q] for curve in curves]):.2f}" for q in (9, 99, -1)),
    ]


def compare_searches(
    config: Config, title: str, instances: InstanceConfig, searches: Mapping[str, SearchConfig]
) -> Panel:
    """Print each search's queries to theta, also against the first's, and return their curves."""
    results = run_searches(config, instances, searches)
    first = next(iter(results.values()))
    print_table(
        [title, "Reach θ", "Median queries", "Sooner, later", "Utility at 10", "100", "1,000"],
        ([name, *format_summary_row(outcomes, first)] for name, outcomes in results.items()),
    )
    return Panel(
        title, {name: compute_mean_curve(o.trace for o in results[name]) for name in results}
    )


def run_planted_experiment(config: Config) -> None:
    """Figure 5: 100 instances with five planted columns, among real and generated candidates."""
    real = InstanceConfig(count=100, lake=config.lake)
    kinds = {
        "Classification, real": replace(real, goal="f1"),
        "How-to, real": replace(real, goal="identified"),
    }
    kinds = (kinds if config.lake else {}) | {
        "Classification, generated": InstanceConfig("f1", count=100),
        "Regression, generated": InstanceConfig("r2", count=100),
    }
    config.save_plot(
        "planted", [compare_searches(config, t, i, STRATEGIES) for t, i in kinds.items()]
    )


def run_noise_experiment(config: Config) -> None:
    """Figure 8: one planted column among irrelevant and erroneous ones."""
    counts = [100, 1_000, 10_000]
    searches = select_strategies("metam", "mw", "overlap", "uniform")
    base = InstanceConfig(count=10, planted_count=1, irrelevant_count=100, erroneous_count=100)
    panels = []
    for kind, sizes in {
        "irrelevant": [replace(base, irrelevant_count=count) for count in counts],
        "erroneous": [replace(base, erroneous_count=count) for count in counts],
    }.items():
        results = [run_searches(config, instances, searches) for instances in sizes]
        medians = {name: [compute_median_queries(r[name]) for r in results] for name in searches}
        print_table(
            [f"Median queries, by {kind} candidates", *(f"{count:,}" for count in counts)],
            ([name, *map(format_query_count, row)] for name, row in medians.items()),
        )
        lines = {name: (counts, np.minimum(row, QUERY_BUDGET)) for name, row in medians.items()}
        panels.append(Panel("", lines, f"{kind} candidates", "queries to θ, up to 1,000", True))
    config.save_plot("noise", panels)


def make_hardest_instances(config: Config) -> InstanceConfig:
    """Return instances with real candidates: every configuration finds generated ones at once."""
    return InstanceConfig("f1", count=40, lake=config.lake)


def run_profile_experiments(config: Config) -> None:
    """Figures 7, 9 and 10: ARDA's profile added, random ones added, and profiles removed."""
    with_arda = {
        **select_strategies("metam", "mw"),
        "metam with ARDA": SearchConfig(profiles="a" + DEFAULT_PROFILES),
        "mw with ARDA": SearchConfig("experts", "a" + DEFAULT_PROFILES),
    }
    added = {
        f"{count} random": SearchConfig(profiles="r" * count + DEFAULT_PROFILES)
        for count in (0, 2, 4, 8)
    }
    removed = {
        "all five": SearchConfig(),
        "no metadata, overlap": SearchConfig(profiles="cip"),
        "measured only once": SearchConfig(profiles="cimos"),
        "no partial correlation": SearchConfig(profiles="cimo"),
        "metadata, overlap only": SearchConfig(profiles="mo"),
        "random only": SearchConfig(profiles="rrrr"),
        **select_strategies("uniform"),
    }
    experiments = {"ARDA's profile": with_arda, "Profiles added": added, "Profiles left": removed}
    panels = [
        compare_searches(config, t, make_hardest_instances(config), s)
        for t, s in experiments.items()
    ]
    config.save_plot("profiles", panels)


def run_ablation_experiments(config: Config) -> None:
    """Figure 11: epsilon, tau, and METAM's variants."""
    experiments = {
        "ε": {str(epsilon): SearchConfig(epsilon=epsilon) for epsilon in (0.05, 0.01, 0.1, 0.2)},
        "τ": {str(tau or "default"): SearchConfig(tau=tau) for tau in (0, 1, 10, 60)},
        "Variant": {name: SearchConfig(name) for name in ("metam", "Eq", "Nc", "NcEq")},
    }
    panels = [
        compare_searches(config, t, make_hardest_instances(config), s)
        for t, s in experiments.items()
    ]
    config.save_plot("ablations", panels)
