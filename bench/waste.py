"""The rows of bench/run that give the processor time which the harness adds, and how that grows with the pipeline."""
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import workloads
from growth import python_with
from measure import ROOT, Checked, Cost, check, cost_of, medians
from table import not_measured, row

MOST_FOR_A_RUN = 1.15
MOST_FOR_TENFOLD = 12
MOST_FOR_THE_SAME = 1.1  # Two turns of one command differ by about so much.
BARE_RUNS = 4
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


def by_cpu(cost: Cost) -> float:
    return cost.cpu


def beside_bare(name: str, options: str, command: str, folder: Path) -> None:
    """All of the harness's work counts, shared among its runs. The bare ones are a first run and its replays."""
    def bare() -> Cost:
        with tempfile.TemporaryDirectory() as parent:
            copy = shutil.copytree(folder, Path(parent, "copy"))
            return cost_of(" && ".join([command] * BARE_RUNS), copy, env=NO_TELEMETRY)

    bare()  # Leaves the libraries' bytecode, and their files in memory.
    arguments = f"--jobs 1 --only replay,recovery {options}"
    whole, plain = medians(3, partial(check, arguments, folder, env=NO_TELEMETRY), bare, key=by_cpu)
    assert isinstance(whole, Checked)
    runs = whole.coverage("pipeline_runs")
    each, alone = whole.cpu / runs, plain.cpu / BARE_RUNS
    row(f"processor time for each of {runs} runs of {name}",
        f"{each:.2f} s, of which {whole.own_cpu / runs:.2f} is the harness's", f"a bare run: {alone:.2f} s",
        f"{each / alone:.2f} times", f"at most {MOST_FOR_A_RUN}", each / alone <= MOST_FOR_A_RUN)


def python_job(name: str, module: str, target: str, arguments: str, folder: Path) -> None:
    python = python_with(module)
    if python is None:
        return not_measured(f"processor time for each run of {name}", f"no Python on the PATH can import `{module}`")
    command = f"{shlex.quote(str(python))} {arguments}"
    beside_bare(name, f"--target {target} -- {command}", command, folder)


def pandas_run(folder: Path) -> None:
    (folder / "load.py").write_text(workloads.PANDAS_JOB)
    python_job("pandas", "pandas", "app.db", "load.py", folder)


def iceberg_run(folder: Path) -> None:
    shutil.copytree(ROOT / "examples/iceberg", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.yaml"))
    python_job("PyIceberg", "pyiceberg", "iceberg:catalog.db", "load.py overwrite 2026-03-01 data/2026-03-01.csv",
               folder)


def dbt_run(folder: Path) -> None:
    if not shutil.which("dbt"):
        return not_measured("processor time for each run of dbt", "`dbt` is not on the PATH")
    shutil.copytree(ROOT / "examples/dbt", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.yaml"))
    command = "MODELS=lookback/fixed dbt run"
    # DuckDB does not create its file atomically, so that is done beforehand.
    cost_of("mkdir landing && cp data/* landing && MODELS=lookback/fixed dbt compile", folder, env=NO_TELEMETRY)
    (folder / "rerunproof.yaml").write_text("run: dbt run\nenv: {MODELS: lookback/fixed}\n"
                                            "scratch: [logs/, target/]\ntargets: [{duckdb: warehouse.duckdb}]\n")
    beside_bare("dbt", "", command, folder)


def spark_run(folder: Path) -> None:
    what = "processor time of a Spark run, with the JVM options that `init` writes"
    python = python_with("pyspark")
    if python is None:
        return not_measured(what, "no Python on the PATH can import `pyspark`")
    command = f"{shlex.quote(str(python))} {workloads.partitioned_job(folder, workloads.SPARK_JOB)}"
    env = {"PATH": f"{python.parent}:{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}
    cost_of(f"rerunproof init -- {command}", folder, env=env)
    written = re.search(r"JAVA_TOOL_OPTIONS: \"?([^\"\n,}]*)", (folder / "rerunproof.yaml").read_text())
    options = written[1] if written else ""
    # Python does not wait for its JVM, whose time would then be in no sum.
    script = f"python3 {shlex.quote(str(ROOT / 'bench/with_orphans.py'))} {command}"
    tuned, default = medians(3, *(partial(cost_of, script, folder, env=env | {"JAVA_TOOL_OPTIONS": each})
                                  for each in (options, "")), key=by_cpu)
    row(what, f"{tuned.cpu:.1f} s", f"default options: {default.cpu:.1f} s", f"{tuned.cpu / default.cpu:.2f} times",
        "at most 0.5", tuned.cpu <= default.cpu / 2)


def tenfold(what: str, size: int, options: str, make: Callable[[Path, int], str], folder: Path) -> None:
    measures = []
    for count in (size, 10 * size):
        (folder / str(count)).mkdir()
        command = make(folder / str(count), count)
        measures.append(partial(check, f"--jobs 1 {options} -- {command}", folder / str(count)))
    small, large = medians(3, *measures, key=by_cpu)
    row(f"processor time for {10 * size:,} {what}", f"{large.cpu:.2f} s in {large.coverage('pipeline_runs')} runs",
        f"for {size:,}: {small.cpu:.2f} s in {small.coverage('pipeline_runs')} runs",
        f"{large.cpu / small.cpu:.1f} times", f"at most {MOST_FOR_TENFOLD}", large.cpu <= MOST_FOR_TENFOLD * small.cpu)


def tenfold_files(folder: Path) -> None:
    tenfold("output files", 50, "--only recovery --target out/", workloads.output_files, folder)


def tenfold_commits(folder: Path) -> None:
    tenfold("commits", 30, "--only recovery --target app.db", workloads.commit_for_each_row, folder)


def tenfold_tables(folder: Path) -> None:
    tenfold("tables", 20, "--only recovery --target app.db", workloads.commit_for_each_table, folder)


def tenfold_temporary(folder: Path) -> None:
    for number, name in enumerate((".orders.tmp", "orders.csv.tmp")):
        (folder / str(number)).mkdir()
        tenfold(f"rows written to `out/{name}` and renamed", 40_000, "--only atomicity --target out/",
                partial(workloads.written_aside, name), folder / str(number))


def hard_link(folder: Path, count: int = 30_000) -> None:
    measures = []
    for own in (folder / "linked", folder / "plain"):
        workloads.untouched_files(own, count)
        arguments = f"--jobs 1 --only recovery,interrupt --target app.db -- {workloads.commit_for_each_row(own, 1)}"
        measures.append(partial(check, arguments, own))
    os.link(folder / "linked/library/0/0.txt", folder / "linked/library/1/linked.txt")
    linked, plain = (replace(cost, seconds=cost.cpu) for cost in medians(3, *measures, key=by_cpu))
    row(f"processor time with one hard link among {count:,} untouched files", str(linked), f"without it: {plain}",
        f"{linked.cpu / plain.cpu:.2f} times", "the same", linked.cpu <= MOST_FOR_THE_SAME * plain.cpu)
