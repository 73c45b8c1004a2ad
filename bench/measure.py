"""Timing commands, and the harness's own runs."""
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MEGABYTE = 1_000_000
ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Cost:
    seconds: float
    memory_mb: float


def cost_of(script: str, folder: Path, ok: tuple[int, ...] = (0,), env: dict[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        child = subprocess.Popen(script, shell=True, cwd=folder, stdout=output, stderr=output,
                                 env=os.environ | (env or {}))
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in ok:
            output.seek(0)
            raise SystemExit(f"{script} exited {child.returncode}:\n{output.read().decode(errors='replace')}")
    return Cost(seconds, usage.ru_maxrss * 1024 / MEGABYTE)


def fastest(times: int, *measures: Callable[[], float]) -> list[float]:
    """A busy machine only ever adds time. The measures take turns, so that a busy spell falls on all of them alike."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [min(column) for column in zip(*rounds)]


def disk_use_mb(folder: Path) -> float:
    listing = subprocess.run(["du", "-s", "-B1", str(folder)], capture_output=True, text=True, check=False).stdout
    return int(listing.split()[0]) / MEGABYTE if listing else 0


@dataclass
class Checked:
    cost: Cost
    report: dict[str, Any]
    scratch_mb: float

    def verdicts(self) -> dict[str, str]:
        return {check["id"]: check["status"] for check in self.report["checks"]}

    def coverage(self, name: str) -> int:
        return int(self.report["coverage"][name])


def check(arguments: str, folder: Path, watch_scratch: bool = False) -> Checked:
    """One `rerunproof run` that reaches a verdict, with no saved case to start from."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as scratch:
        sizes = [0.0]
        done = threading.Event()

        def watch() -> None:
            while watch_scratch and not done.wait(0.25):
                sizes.append(disk_use_mb(Path(scratch)))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            cost = cost_of(f"exec rerunproof run --out {out} {arguments}", folder, (0, 1), {"TMPDIR": scratch})
        finally:
            done.set()
            watcher.join()
        return Checked(cost, json.loads(Path(out, "report.json").read_text()), max(sizes))
