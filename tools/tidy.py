"""Run clang-tidy on the translation units of a configured build."""

import json
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def _group_units_by_module(build_dir: Path) -> dict[str, list[str]]:
    """Return the translation units of each module and its tests; benchmarks are module "bench"."""
    units = defaultdict(list)
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        target = next(part for part in reversed(Path(entry["output"]).parts) if ".dir" in part)
        name = target.removesuffix(".dir").removeprefix("lakelift_").removesuffix("_test")
        units["bench" if name.endswith("_bench") else name].append(entry["file"])
    return units


def run_clang_tidy(program: Path, build_dir: Path, modules: list[str], job_count: int) -> None:
    """Print the findings in `modules`, or in all if none is named, and exit if there are any."""
    units_by_module = _group_units_by_module(build_dir)
    if unknown := [module for module in modules if module not in units_by_module]:
        sys.exit(f'no module "{unknown[0]}"; there are: {", ".join(units_by_module)}')
    units = [unit for module in modules or units_by_module for unit in units_by_module[module]]

    def check_unit(unit: str) -> bool:
        command = (program, "--quiet", "-p", build_dir, unit)
        process = subprocess.run(command, check=False, capture_output=True, text=True)
        if process.returncode != 0:
            print(process.stdout or process.stderr, end="", flush=True)
        return process.returncode == 0

    with ThreadPoolExecutor(job_count) as pool:
        failure_count = list(pool.map(check_unit, units)).count(False)
    if failure_count:
        sys.exit(f"clang-tidy rejected {failure_count} of {len(units)} translation units")
