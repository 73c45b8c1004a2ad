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
from pathlib import Path

import workloads
from measure import MEGABYTE, ROOT, check, cost_of, fastest

SWEEP = "--only atomicity,recovery --jobs 1"
CALLS = "pwrite64,fdatasync,fsync,unlink"
REFERENCE = ROOT / "reference_pipeline"


def row(what: str, measured: str, beside: str, ratio: str, goal: str, met: bool | None) -> None:
    outcome = "" if met is None else "yes" if met else "**no**"
    print(f"| {what} | {measured} | {beside} | {ratio} | {goal} | {outcome} |", flush=True)


def faster(what: str, seconds: float, beside: str, baseline: float, goal: float) -> None:
    ratio = baseline / seconds
    row(what, f"{seconds:.2f} s", f"{beside}: {baseline:.2f} s", f"{ratio:.1f} times faster", f"{goal:g}",
        ratio >= goal)


def at_most(what: str, seconds: float, beside: str, baseline: float, goal: float) -> None:
    ratio = seconds / baseline
    row(what, f"{seconds:.2f} s", f"{beside}: {baseline:.2f} s", f"{ratio:.2f} times", f"at most {goal:g}",
        ratio <= goal)


@contextmanager
def copy_in_memory(folder: Path) -> Iterator[Path]:
    """The harness skips real syncs, so a baseline runs where they cost nothing either."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as parent:
        yield shutil.copytree(folder, Path(parent, "copy"))


def beside_exhaustive(what: str, command: str, folder: Path, goal: float) -> None:
    swept = check(f"{SWEEP} --target app.db -- {command}", folder)
    killed = check(f"{SWEEP} --exhaustive --target app.db -- {command}", folder)
    if swept.verdicts() != killed.verdicts():
        raise SystemExit(f"{what}: the sweep and --exhaustive disagree")
    size = f"{swept.coverage('points')} points, {swept.coverage('distinct_states')} states"
    faster(f"{what} ({size})", swept.cost.seconds, "`--exhaustive`", killed.cost.seconds, goal)


def upsert(folder: Path) -> None:
    beside_exhaustive("sweep of `sqlite-utils upsert`, 2,000 rows", workloads.upsert(folder, 2000), folder, 25)


def transaction(folder: Path) -> None:
    beside_exhaustive("sweep of one transaction, 50,000 rows", workloads.one_transaction(folder, 50_000), folder, 50)


def strace_loop(command: str, folder: Path) -> tuple[float, int]:
    """A kill, a look, a retry and a look at each call, for the first run and a replay. Also gives how many kills."""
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
    return time.monotonic() - start, kills


def strace(folder: Path) -> None:
    command = workloads.one_transaction(folder, 10_000)
    (folder / "look").mkdir()
    killed = check(f"{SWEEP} --exhaustive --target app.db -- {command}", folder)
    with copy_in_memory(folder) as copy:
        seconds, kills = strace_loop(command, copy)
    at_most(f"`--exhaustive`, {killed.coverage('points')} points", killed.cost.seconds,
            f"an `strace --inject` loop, {kills} points", seconds, 1)


def tracing(folder: Path) -> None:
    command = workloads.upsert(folder, 2000)

    def supervised(how: str) -> Callable[[], float]:
        script = f"TMPDIR=/dev/shm traced-run {how} 1 app.db {command}"
        return lambda: float(subprocess.check_output(script, shell=True, cwd=folder))

    with copy_in_memory(folder) as copy:
        def plain() -> float:
            (copy / "app.db").unlink(missing_ok=True)
            return cost_of(f"exec {command}", copy).seconds

        traced, recorded, untraced = fastest(15, supervised("traced"), supervised("recorded"), plain)
    at_most("a traced run of `sqlite-utils`", traced, "untraced", untraced, 1.1)
    row("the same, also keeping the files at each point", f"{recorded:.2f} s", f"untraced: {untraced:.2f} s",
        f"{recorded / untraced:.2f} times", "", None)


def checksum(folder: Path) -> None:
    workloads.orders(folder / "app.db", 2_000_000)
    scripts = ["rerunproof checksum app.db --jobs 1", "bare-scan app.db", "rerunproof checksum app.db",
               "sqlite3 app.db 'select * from orders order by id' | md5sum", "sqlite3 app.db .sha3sum"]

    def timer(script: str) -> Callable[[], float]:
        return lambda: cost_of(script, folder).seconds

    one, bare, many, md5, sha3 = fastest(7, *map(timer, scripts))
    at_most("`checksum` of 2 million rows, one thread", one, "a bare scan", bare, 1.1)
    faster("the same, all cores", many, "ordered select into `md5sum`", md5, 4)
    faster("the same, all cores", many, "`.sha3sum`", sha3, 4)


def jobs(folder: Path) -> None:
    arguments = f"--target app.db -- {workloads.upsert(folder, 250)}"

    def timer(count: int) -> Callable[[], float]:
        return lambda: check(f"--jobs {count} {arguments}", folder).cost.seconds

    one, two = fastest(3, timer(1), timer(2))
    faster("every check on `sqlite-utils`, `--jobs 2`", two, "`--jobs 1`", one, 1.7)


def large_target(folder: Path) -> None:
    command = workloads.five_commits(folder)
    size = (folder / "app.db").stat().st_size / MEGABYTE
    swept = check(f"{SWEEP} --target app.db -- {command}", folder, watch_scratch=True)

    def retry_and_scan() -> float:
        with copy_in_memory(folder) as copy:
            return cost_of(f"{command} && rerunproof checksum app.db --jobs 1", copy).seconds

    (each,) = fastest(3, retry_and_scan)
    states = swept.coverage("distinct_states")
    at_most(f"sweep of five commits into {size:.0f} MB ({swept.coverage('points')} points)", swept.cost.seconds,
            f"a scan and a retry for each of {states} states", each * states, 2)
    row("its memory", f"{swept.cost.memory_mb:.0f} MB", "", "", "under 200 MB", swept.cost.memory_mb < 200)
    copies = swept.scratch_mb / size
    row("its scratch space", f"{swept.scratch_mb:.0f} MB", f"the data: {size:.0f} MB", f"{copies:.1f} copies",
        "under 4", copies < 4)


def scaling(folder: Path) -> None:
    commands = (workloads.one_transaction(folder, rows, "replace") for rows in (50_000, 500_000))
    small, large = (check(f"{SWEEP} --target app.db -- {command}", folder) for command in commands)
    at_most(f"sweep of a transaction with {large.coverage('points')} points", large.cost.seconds,
            f"one with {small.coverage('points')}", small.cost.seconds, 12)


def reference(folder: Path) -> None:
    shutil.copytree(REFERENCE / "batches", folder / "batches")
    shutil.copy(REFERENCE / "rerunproof.yaml", folder)
    every = check("", folder)
    batches = """for day in $(ls batches); do
        reference-pipeline extract --batch $day --source batches/$day --raw raw/$day &&
        reference-pipeline publish --batch $day --raw raw/$day || exit; done"""

    def clean() -> float:
        with copy_in_memory(folder) as copy:
            return cost_of(batches, copy).seconds

    (once,) = fastest(9, clean)
    row(f"every check on the reference pipeline ({every.coverage('pipeline_runs')} runs)",
        f"{every.cost.seconds:.1f} s", f"one clean run: {once:.3f} s", f"{every.cost.seconds / once:.0f} times", "",
        None)
    row("`rerunproof demo`", f"{cost_of('rerunproof demo', folder).seconds:.1f} s", "", "", "", None)


def diff(folder: Path) -> None:
    workloads.orders(folder / "old.db", 10_000_000)
    cost_of("cp old.db new.db && sqlite3 new.db 'update orders set cents = -1 where id in (7, 5000000); "
            "delete from orders where id = 9000000'", folder)
    cost = cost_of("exec rerunproof diff old.db new.db", folder, ok=(1,))
    row("`diff` of 10 million rows, 3 differing", f"{cost.seconds:.1f} s, {cost.memory_mb:.0f} MB", "", "",
        "under 200 MB", cost.memory_mb < 200)


def dbt(folder: Path) -> None:
    what = "every check on the dbt example"
    if not shutil.which("dbt"):
        row(what, "not measured: `dbt` is not on the PATH", "", "", "", None)
        return
    shutil.copytree(ROOT / "examples/dbt", folder, dirs_exist_ok=True)
    every = check("lookback.fixed.yaml", folder)
    with copy_in_memory(folder) as copy:
        cost_of("mkdir landing && cp data/* landing", copy)
        (once,) = fastest(5, lambda: cost_of("MODELS=lookback/fixed dbt run", copy).seconds)
    at_most(f"{what} ({every.coverage('pipeline_runs')} runs)", every.cost.seconds, "one `dbt run`", once, 60)


def main() -> None:
    goals = {goal.__name__: goal for goal in (upsert, transaction, strace, tracing, checksum, jobs, large_target,
                                              scaling, reference, diff, dbt)}
    names = sys.argv[1:] or list(goals)
    if unknown := set(names) - set(goals):
        raise SystemExit(f"no such row: {', '.join(unknown)}; the rows are {', '.join(goals)}")
    print(f"{len(os.sched_getaffinity(0))} cores, {os.uname().machine}\n")
    print("| what | measured | beside | ratio | goal | met |\n|---|---|---|---|---|---|", flush=True)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            goals[name](Path(folder))


if __name__ == "__main__":
    main()
