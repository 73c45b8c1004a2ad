"""The rows of bench/run that show how few runs an answer takes."""
import shutil
import tempfile
from pathlib import Path

from measure import ROOT, check, medians
from table import not_measured, row
from waste import NO_TELEMETRY

MOST_QUICK_RUNS = 40
MOST_RUNS_FOR_A_LOOP = 60


def quick(folder: Path) -> None:
    """Its goals are counts, so one turn is enough."""
    configs = {"reference_pipeline": {"rerunproof.yaml": "pass"},
               "examples/dbt": {"lookback.fixed.yaml": "pass", "lookback.broken.yaml": "fail",
                                "schema-change.broken.yaml": "fail"}}
    for project, verdicts in configs.items():
        if "dbt" in project and not shutil.which("dbt"):
            not_measured(f"`--depth quick` on `{project}`", "`dbt` is not on the PATH")
            continue
        copy = shutil.copytree(ROOT / project, folder / project)
        for config, expected in verdicts.items():
            checked = check(f"{config} --depth quick", copy, may_be_in_doubt=True, env=NO_TELEMETRY)
            runs, verdict = checked.coverage("pipeline_runs"), checked.report["verdict"]
            is_sound = expected == "pass"
            row(f"`--depth quick` on `{project}/{config}`", f"{verdict} in {runs} runs, {checked}",
                goal=f"pass in at most {MOST_QUICK_RUNS} runs" if is_sound else "fail",
                met=verdict == expected and (not is_sound or runs <= MOST_QUICK_RUNS))


def cache(folder: Path) -> None:
    shutil.copytree(ROOT / "reference_pipeline", folder, dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as scratch:
        # The environment is part of a verdict's key, so it must be the same each time.
        arguments, env = f"--cache {kept}", {"TMPDIR": scratch}
        first = check(arguments, folder, env=env)
        (again,) = medians(3, lambda: check(arguments, folder, env=env))
    runs = again.coverage("pipeline_runs")
    row("the unchanged reference pipeline, with `--cache`", f"{runs} runs, {again}",
        f"at first: {first.coverage('pipeline_runs')} runs, {first}", goal="no run, and under 1 s",
        met=runs == 0 and again.seconds < 1 and again.verdicts() == first.verdicts())


def postgres_commits(folder: Path, rows: int = 300) -> None:
    """The budget only ends a run that is far from the goal."""
    what = f"`recovery` on {rows} rows, committed one by one to PostgreSQL"
    if not shutil.which("psql"):
        return not_measured(what, "`psql` is not on the PATH")
    inserts = "".join(f"insert into orders values ({n}, 100) on conflict do nothing;\n" for n in range(rows))
    (folder / "load.sql").write_text("create table if not exists orders (id int primary key, cents int);\n" + inserts)
    checked = check("--jobs 1 --only recovery --budget 2m --target postgres:throwaway -- "
                    "psql -qX -v ON_ERROR_STOP=1 -f load.sql", folder, may_be_in_doubt=True)
    runs, verdict = checked.coverage("pipeline_runs"), checked.report["verdict"]
    row(what, f"{verdict} in {runs} runs, {checked}", goal=f"pass in at most {MOST_RUNS_FOR_A_LOOP} runs",
        met=verdict == "pass" and runs <= MOST_RUNS_FOR_A_LOOP)
