"""Timing commands, and the harness's own runs."""
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

MEGABYTE = 1_000_000
ROOT = Path(__file__).resolve().parent.parent
LONGEST_REPEATED_SECONDS = 60


class Failed(Exception):
    def __init__(self, script: str, status: int, output: str) -> None:
        super().__init__(f"{script} exited {status}:\n{output}")
        self.status = status


@dataclass
class Cost:
    seconds: float
    memory_mb: float = 0
    own_cpu: float = 0  # Seconds, of the process itself, in all its threads.
    children_cpu: float = 0
    turns: int = 1  # Of how many this is the median.

    @property
    def cpu(self) -> float:
        return self.own_cpu + self.children_cpu

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds >= 0.1 else 3}f} s" + (" (timed once)" if self.turns == 1 else "")


AnyCost = TypeVar("AnyCost", bound=Cost)


def own_cpu_at_exit(pid: int) -> float:
    """Reaping a process gives its time and its children's as one sum. Until then, /proc has them apart."""
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def cost_of(script: str, folder: Path, ok: tuple[int, ...] = (0,), env: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        child = subprocess.Popen(script, shell=True, cwd=folder, stdout=output, stderr=output,
                                 env=os.environ | (env or {}))
        own_cpu = own_cpu_at_exit(child.pid)
        seconds = time.monotonic() - start
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in ok:
            output.seek(0)
            raise Failed(script, child.returncode, output.read().decode(errors="replace"))
    return Cost(seconds, usage.ru_maxrss * 1024 / MEGABYTE, own_cpu, usage.ru_utime + usage.ru_stime - own_cpu)


def medians(times: int, *measures: Callable[[], AnyCost],
            key: Callable[[Cost], float] = lambda cost: cost.seconds) -> list[AnyCost]:
    """Each measure's median turn. They take turns, so that a busy spell falls on all of them alike.

    One whose first turn takes over a minute gets no second.
    """
    columns = [[measure()] for measure in measures]
    for _ in range(times - 1):
        for measure, column in zip(measures, columns):
            if column[0].seconds <= LONGEST_REPEATED_SECONDS:
                column.append(measure())
    return [replace(sorted(column, key=key)[len(column) // 2], turns=len(column)) for column in columns]


def disk_use_mb(folder: Path) -> float:
    listing = subprocess.run(["du", "-s", "-B1", str(folder)], capture_output=True, text=True, check=False).stdout
    return int(listing.split()[0]) / MEGABYTE if listing else 0


@dataclass
class Checked(Cost):
    report: dict[str, Any] = field(default_factory=dict)
    scratch_mb: float = 0

    def verdicts(self) -> dict[str, str]:
        return {check["id"]: check["status"] for check in self.report["checks"]}

    def coverage(self, name: str) -> int:
        return int(self.report["coverage"][name])


def check(arguments: str, folder: Path, watch_scratch: bool = False, may_be_in_doubt: bool = False,
          env: dict[str, str] | None = None) -> Checked:
    """One `rerunproof run`, with no saved case to start from."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o711)  # Under root a throwaway server runs as another user, and may read files here.
        sizes = [0.0]
        done = threading.Event()

        def watch() -> None:
            while watch_scratch and not done.wait(0.25):
                sizes.append(disk_use_mb(Path(scratch)))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            cost = cost_of(f"exec rerunproof run --out {out} {arguments}", folder,
                           (0, 1, 3) if may_be_in_doubt else (0, 1), {"TMPDIR": scratch} | (env or {}))
        finally:
            done.set()
            watcher.join()
        return Checked(**vars(cost), report=json.loads(Path(out, "report.json").read_text()), scratch_mb=max(sizes))
