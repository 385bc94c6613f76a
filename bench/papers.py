"""Rerun the experiments of the METAM and COCOA papers: print their tables, and write their plots.

The docs compare the results with the papers' claims. Times are CPU time.
"""

import argparse
import tempfile
from pathlib import Path

from harness import BUILD
from papers_cocoa import run_cocoa_experiments
from papers_lake import run_goal_experiments
from papers_planted import (
    run_ablation_experiments,
    run_noise_experiment,
    run_planted_experiment,
    run_profile_experiments,
)
from papers_report import Config
from papers_scale import run_million_experiment, run_scale_experiment
from papers_tasks import (
    run_auto_experiment,
    run_automl_and_union_experiments,
    run_other_goal_experiments,
)

EXPERIMENTS = {
    "goals": run_goal_experiments,
    "automl_and_unions": run_automl_and_union_experiments,
    "others": run_other_goal_experiments,
    "planted": run_planted_experiment,
    "auto": run_auto_experiment,
    "noise": run_noise_experiment,
    "profiles": run_profile_experiments,
    "ablations": run_ablation_experiments,
    "scale": run_scale_experiment,
    "million": run_million_experiment,
    "cocoa": run_cocoa_experiments,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path, nargs="?", help="the benchmark lake's directory")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--quick", action="store_true", help="at a tenth of the size")
    parser.add_argument("--output", type=Path, default=BUILD / "papers", help="for the plots")
    parser.add_argument("--index", type=Path, help="where to keep the lake's index between runs")
    parser.add_argument("--build", type=Path, default=BUILD, help="the build directory")
    options = parser.parse_args()

    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        temp_dir = Path(directory)
        index = options.index or temp_dir / "index"
        config = Config(options.lake, index, options.build, options.output, temp_dir, options.quick)
        for name in options.only:
            print(f"## {name}\n\n{EXPERIMENTS[name].__doc__}\n", flush=True)
            EXPERIMENTS[name](config)


if __name__ == "__main__":
    main()
