"""Measures each speed goal beside its baseline, and prints a Markdown table. Start it with bench/run."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import growth
import spending
import waste
import workloads
from measure import MEGABYTE, ROOT, Cost, Failed, check, cost_of, medians
from servers import servers
from table import at_most, faster, not_measured, row

SWEEP = "--only atomicity,recovery --jobs 1"
CALLS = "pwrite64,fdatasync,fsync,unlink"
REFERENCE = ROOT / "reference_pipeline"


@contextmanager
def copy_in_memory(folder: Path) -> Iterator[Path]:
    """The harness skips real syncs, so a baseline runs where they cost nothing either."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as parent:
        yield shutil.copytree(folder, Path(parent, "copy"))


def beside_exhaustive(what: str, command: str, folder: Path, goal: float) -> None:
    swept, killed = medians(3, partial(check, f"{SWEEP} --target app.db -- {command}", folder),
                            partial(check, f"{SWEEP} --exhaustive --target app.db -- {command}", folder))
    if swept.verdicts() != killed.verdicts():
        raise SystemExit(f"{what}: the sweep and --exhaustive disagree")
    size = f"{swept.coverage('points')} points, {swept.coverage('distinct_states')} states"
    faster(f"{what} ({size})", swept, "`--exhaustive`", killed, goal)
    row("the same, in processor time", f"{swept.cpu:.2f} s in {swept.coverage('pipeline_runs')} runs",
        f"{killed.cpu:.2f} s in {killed.coverage('pipeline_runs')} runs", f"{killed.cpu / swept.cpu:.1f} times faster")


def upsert(folder: Path) -> None:
    beside_exhaustive("sweep of `sqlite-utils upsert`, 2,000 rows", workloads.upsert(folder, 2000), folder, 16)


def transaction(folder: Path) -> None:
    beside_exhaustive("sweep of one transaction, 50,000 rows", workloads.one_transaction(folder, 50_000), folder, 50)


@dataclass
class Loop(Cost):
    kills: int = 0


def strace_loop(command: str, folder: Path) -> Loop:
    """A kill, a look, a retry and a look at each call, for the first run and a replay."""
    look = "sqlite3 app.db .sha3sum"
    start = time.monotonic()
    kills = 0
    for reset in ("rm -f app.db*", "rm -f app.db* && cp loaded app.db"):
        cost_of(f"{reset}; strace -f -o calls -e trace={CALLS} {command} && cp app.db loaded", folder)
        counts = Counter(re.findall(r"^\d+ +(\w+)\(", (folder / "calls").read_text(), re.MULTILINE))
        for call, nth in ((call, nth + 1) for call, count in counts.items() for nth in range(count)):
            inject = f"strace -f -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={nth}"
            look_at_copy = f"cp app.db* look/; (cd look && {look}; rm app.db*)"
            cost_of(f"{reset}; {inject} {command}; {look_at_copy}; {command} && {look}", folder)
            kills += 1
    return Loop(time.monotonic() - start, kills=kills)


def strace(folder: Path) -> None:
    command = workloads.one_transaction(folder, 10_000)
    (folder / "look").mkdir()
    (killed,) = medians(3, partial(check, f"{SWEEP} --exhaustive --target app.db -- {command}", folder))
    with copy_in_memory(folder) as copy:
        (loop,) = medians(3, partial(strace_loop, command, copy))
    at_most(f"`--exhaustive`, {killed.coverage('points')} points", killed,
            f"an `strace --inject` loop, {loop.kills} points", loop, 1)


def lacks(program: str, what: str) -> bool:
    if shutil.which(program):
        return False
    not_measured(what, f"`{program}` is not on the PATH")
    return True


def tracing(folder: Path) -> None:
    what = "a traced run of `sqlite-utils` that keeps the files at each point"
    if lacks("traced-run", what):
        return
    command = workloads.upsert(folder, 2000)

    def supervised(how: str) -> Cost:
        script = f"TMPDIR=/dev/shm traced-run {how} 1 app.db {command}"
        return Cost(float(subprocess.check_output(script, shell=True, cwd=folder)))

    with copy_in_memory(folder) as copy:
        def plain() -> Cost:
            (copy / "app.db").unlink(missing_ok=True)
            return cost_of(f"exec {command}", copy)

        recorded, traced, untraced = medians(15, partial(supervised, "recorded"), partial(supervised, "traced"), plain)
    at_most(what, recorded, "untraced", untraced, 1.1)
    row("the same, keeping nothing", str(traced), f"untraced: {untraced}",
        f"{traced.seconds / untraced.seconds:.2f} times")


def checksum(folder: Path) -> None:
    what = "`checksum` of 2 million rows, one thread"
    if lacks("bare-scan", what):
        return
    workloads.orders(folder / "app.db", 2_000_000)
    scripts = ["rerunproof checksum app.db --jobs 1", "bare-scan app.db", "rerunproof checksum app.db",
               "sqlite3 app.db 'select * from orders order by id' | md5sum", "sqlite3 app.db .sha3sum"]
    one, bare, many, md5, sha3 = medians(7, *(partial(cost_of, script, folder) for script in scripts))
    at_most(what, one, "a bare scan", bare, 1.1)
    faster("the same, all cores", many, "ordered select into `md5sum`", md5, 4)
    faster("the same, all cores", many, "`.sha3sum`", sha3, 4)


def jobs(folder: Path) -> None:
    arguments = f"--target app.db -- {workloads.upsert(folder, 250)}"
    one, two = medians(3, *(partial(check, f"--jobs {count} {arguments}", folder) for count in (1, 2)))
    faster("every check on `sqlite-utils`, `--jobs 2`", two, "`--jobs 1`", one, 1.7)


def large_target(folder: Path) -> None:
    command = workloads.five_commits(folder)
    size = (folder / "app.db").stat().st_size / MEGABYTE
    (swept,) = medians(3, partial(check, f"{SWEEP} --target app.db -- {command}", folder, watch_scratch=True))

    def retry_and_scan() -> Cost:
        with copy_in_memory(folder) as copy:
            return cost_of(f"{command} && rerunproof checksum app.db --jobs 1", copy)

    (each,) = medians(3, retry_and_scan)
    states = swept.coverage("distinct_states")
    at_most(f"sweep of five commits into {size:.0f} MB ({swept.coverage('points')} points)", swept,
            f"a scan and a retry for each of {states} states", replace(each, seconds=each.seconds * states), 2)
    row("its memory", f"{swept.memory_mb:.0f} MB", goal="under 200 MB", met=swept.memory_mb < 200)
    copies = swept.scratch_mb / size
    row("its scratch space", f"{swept.scratch_mb:.0f} MB", f"the data: {size:.0f} MB", f"{copies:.1f} copies",
        "under 4", copies < 4)


def scaling(folder: Path) -> None:
    commands = (workloads.one_transaction(folder, rows, "replace") for rows in (50_000, 500_000))
    small, large = medians(3, *(partial(check, f"{SWEEP} --target app.db -- {each}", folder) for each in commands))
    at_most(f"sweep of a transaction with {large.coverage('points')} points", large,
            f"one with {small.coverage('points')}", small, 12)


def reference(folder: Path) -> None:
    shutil.copytree(REFERENCE / "batches", folder / "batches")
    shutil.copy(REFERENCE / "rerunproof.yaml", folder)
    (every,) = medians(3, partial(check, "", folder))
    batches = """for day in $(ls batches); do
        reference-pipeline extract --batch $day --source batches/$day --raw raw/$day &&
        reference-pipeline publish --batch $day --raw raw/$day || exit; done"""

    def clean() -> Cost:
        with copy_in_memory(folder) as copy:
            return cost_of(batches, copy)

    def demo() -> Cost:
        with tempfile.TemporaryDirectory() as empty:
            return cost_of("rerunproof demo", Path(empty))

    (once,) = medians(9, clean)
    row(f"every check on the reference pipeline ({every.coverage('pipeline_runs')} runs)", str(every),
        f"one clean run: {once}", f"{every.seconds / once.seconds:.0f} times")
    row("`rerunproof demo`", str(medians(3, demo)[0]))


def diff(folder: Path) -> None:
    workloads.orders(folder / "old.db", 10_000_000)
    cost_of("cp old.db new.db && sqlite3 new.db 'update orders set cents = -1 where id in (7, 5000000); "
            "delete from orders where id = 9000000'", folder)
    (cost,) = medians(3, partial(cost_of, "exec rerunproof diff old.db new.db", folder, ok=(1,)))
    row("`diff` of 10 million rows, 3 differing", f"{cost}, {cost.memory_mb:.0f} MB", goal="under 200 MB",
        met=cost.memory_mb < 200)


def dbt(folder: Path) -> None:
    what = "every check on the dbt example"
    if lacks("dbt", what):
        return
    shutil.copytree(ROOT / "examples/dbt", folder, dirs_exist_ok=True)
    (every,) = medians(3, partial(check, "lookback.fixed.yaml", folder))
    with copy_in_memory(folder) as copy:
        cost_of("mkdir landing && cp data/* landing", copy)
        (once,) = medians(5, partial(cost_of, "MODELS=lookback/fixed dbt run", copy))
    at_most(f"{what} ({every.coverage('pipeline_runs')} runs)", every, "one `dbt run`", once, 60)


def cold_demo(folder: Path) -> None:
    """Of the last commit, with whatever packages this machine has."""
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))[:2]]

    def build_and_run() -> Cost:
        with tempfile.TemporaryDirectory(dir=folder) as clone:
            subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
            return cost_of(f"taskset -c {','.join(cores)} ci/demo", Path(clone),
                           env={"CCACHE_DISABLE": "1", "RERUNPROOF_BUILD_JOBS": str(len(cores))})

    (cost,) = medians(3, build_and_run)
    row(f"a cold `ci/demo` on {len(cores)} cores", str(cost), goal="at most 180 s", met=cost.seconds <= 180)


def main() -> int:
    usual: list[Callable[[Path], None]] = [
        upsert, transaction, strace, tracing, checksum, jobs, large_target, scaling, reference, diff, dbt, growth.spark,
        growth.luigi, growth.output_files, growth.commits, growth.untouched_files, growth.rebatch, servers,
        waste.pandas_run, waste.iceberg_run, waste.dbt_run, waste.spark_run, waste.tenfold_files, waste.tenfold_commits,
        waste.tenfold_tables, waste.tenfold_temporary, waste.hard_link, spending.quick, spending.cache,
        spending.postgres_commits]
    goals = {goal.__name__: goal for goal in [*usual, cold_demo]}
    names = sys.argv[1:] or [goal.__name__ for goal in usual]
    if unknown := set(names) - set(goals):
        raise SystemExit(f"no such row: {', '.join(unknown)}; the rows are {', '.join(goals)}")
    print(f"{len(os.sched_getaffinity(0))} cores, {os.uname().machine}\n")
    print("| what | measured | beside | ratio | goal | met |\n|---|---|---|---|---|---|", flush=True)
    status = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            try:
                goals[name](Path(folder))
            except Failed as failure:
                row(f"`{name}`", f"a command exited {failure.status}", met=False)
                print(failure, file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
