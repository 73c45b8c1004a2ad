"""The rows of bench/run that show how the work grows with a pipeline's files, commits and samples."""
import os
import shlex
import subprocess
from functools import partial
from pathlib import Path

import workloads
from measure import Checked, check, medians
from table import not_measured, row

MOST_RUNS = 40


def python_with(module: str) -> Path | None:
    """The first on the PATH that can import it."""
    pythons = (Path(folder, name) for folder in os.get_exec_path() for name in ("python3", "python"))
    for python in pythons:
        command = [str(python), "-c", f"import {module}"]
        if os.access(python, os.X_OK) and subprocess.run(command, capture_output=True, check=False).returncode == 0:
            return python
    return None


def is_complete(checked: Checked) -> bool:
    return (0 < checked.coverage("points") == checked.coverage("points_covered")
            and "inconclusive" not in checked.verdicts().values() and not checked.coverage("cut_short"))


def extent(checked: Checked) -> str:
    ending = "" if is_complete(checked) else ", unfinished"
    return (f"{checked.coverage('points_covered')} of {checked.coverage('points')} points, "
            f"{checked.coverage('distinct_states')} states, {checked}{ending}")


def partitioned_job(name: str, module: str, script: str, budget: str, folder: Path) -> None:
    """Its goal is a count, so one turn is enough. The budget only ends a run that is far from it."""
    what = f"`replay,atomicity,recovery` on {name}"
    python = python_with(module)
    if python is None:
        not_measured(what, f"no Python on the PATH can import `{module}`")
        return
    command = f"{shlex.quote(str(python))} {workloads.partitioned_job(folder, script)}"
    checked = check(f"--only replay,atomicity,recovery --budget {budget} --target lake/orders/ -- {command}", folder,
                    may_be_in_doubt=True,
                    env={"PATH": f"{python.parent}:{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"})
    runs = checked.coverage("pipeline_runs")
    row(what, f"{runs} runs", extent(checked), goal=f"every point, in at most {MOST_RUNS} runs",
        met=is_complete(checked) and runs <= MOST_RUNS)


def spark(folder: Path) -> None:
    partitioned_job("PySpark", "pyspark", workloads.SPARK_JOB, "10m", folder)


def luigi(folder: Path) -> None:
    partitioned_job("luigi", "luigi", workloads.LUIGI_JOB, "3m", folder)


def output_files(folder: Path, count: int = 200) -> None:
    checked = check(f"--only recovery --budget 5m --target out/ -- {workloads.output_files(folder, count)}", folder,
                    may_be_in_doubt=True)
    runs = checked.coverage("pipeline_runs")
    each = runs / max(checked.coverage("distinct_states"), 1)
    row(f"`recovery`, {count} output files", f"{runs} runs", extent(checked), f"{each:.1f} runs a state", "at most 3",
        is_complete(checked) and each <= 3)


def commits(folder: Path, few: int = 30, many: int = 100) -> None:
    commands = (workloads.commit_for_each_row(folder, rows) for rows in (few, many))
    small, large = medians(3, *(partial(check, f"--only recovery --jobs 1 --target app.db -- {command}", folder)
                                for command in commands), key=lambda cost: cost.own_cpu)
    own, runs = large.own_cpu / small.own_cpu, large.children_cpu / small.children_cpu
    once = " (timed once)" if large.turns == 1 else ""
    row(f"`recovery`, one commit a row, {few} and {many} rows",
        f"the harness's CPU: {small.own_cpu:.2f} and {large.own_cpu:.2f} s{once}",
        f"the runs' CPU: {small.children_cpu:.2f} and {large.children_cpu:.2f} s", f"grows {own:.1f} times",
        f"at most the runs' {runs:.1f}", own <= runs)


def untouched_files(folder: Path, count: int = 20_000) -> None:
    """The goal is held against the whole, in which the runs share the cost of starting."""
    workloads.untouched_files(folder, count)
    arguments = f"--jobs 1 --depth full --target app.db -- {workloads.commit_for_each_row(folder, 2)}"
    every, start = medians(3, partial(check, arguments, folder),
                           partial(check, f"--only determinism {arguments}", folder), key=lambda cost: cost.own_cpu)
    runs = every.coverage("pipeline_runs")
    each = 1000 * every.own_cpu / runs
    further = 1000 * (every.own_cpu - start.own_cpu) / (runs - start.coverage("pipeline_runs"))
    row(f"the harness's CPU for each run, with {count:,} untouched files", f"{each:.1f} ms; {runs} runs in {every}",
        f"without the start and the clean runs: {further:.1f} ms", goal="at most 10 ms", met=each <= 10)


def rebatch(folder: Path, rows: int = 100_000) -> None:
    config = workloads.merge_of_samples(folder, rows)
    (checked,) = medians(3, partial(check, f"{config} --only rebatch --depth full", folder))
    row(f"`rebatch` on two samples of {rows:,} rows ({checked.report['verdict']})",
        f"{checked}, {checked.memory_mb:.0f} MB", goal="at most 10 s and 200 MB",
        met=checked.seconds <= 10 and checked.memory_mb <= 200)
