"""Checks that the sweep and --exhaustive agree, on each verdict and at each point. Start it with bench/agree."""
import argparse
import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from growth import python_with
from measure import ROOT, Checked, Failed, check

QUICK_STACKS = ("sql", "duckdb", "delta", "psql", "mysql", "mongodb", "redis", "s3", "api")
MODULES = {"mysql": "pymysql", "mongodb": "pymongo", "redis": "redis", "s3": "boto3"}  # No one Python has them all.
CONFIG = "rerunproof.yaml"
POINTS_NAMED = 3

Outcome = tuple[str, str]  # What a reader saw, and how the retry ended.


def twins(folder: Path) -> Iterator[tuple[str, Path]]:
    original = ROOT / "reference_pipeline"
    shutil.copytree(original / "batches", folder / "batches")
    config = folder / CONFIG
    usage = subprocess.check_output(["reference-pipeline-broken", "--help"], text=True)
    for name in [""] + [line.split()[0] for line in usage.splitlines() if line.startswith("  ")]:
        program = f"[reference-pipeline-broken, {name}," if name else "[reference-pipeline,"
        config.write_text((original / config.name).read_text().replace("[reference-pipeline,", program))
        yield name or "reference-pipeline", config


def projects_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """A subfolder with no config is given too, so that it is named as left out."""
    if (folder / CONFIG).exists():
        yield str(folder), folder / CONFIG
        return
    for each in sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith(".")):
        yield from projects_in(each) if any(each.rglob(CONFIG)) else [(str(each), each / CONFIG)]


def pipelines(names: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    for name in names or ["twins", "examples"]:
        if name == "twins":
            yield from twins(folder)
        elif name == "examples":
            configs = (config for stack in QUICK_STACKS for config in sorted(ROOT.glob(f"examples/{stack}/*.yaml")))
            yield from ((str(config.relative_to(ROOT)), config) for config in configs)
        elif Path(name).is_dir():
            yield from projects_in(Path(name))
        elif Path(name).exists():
            yield name, Path(name)
        else:
            raise SystemExit(f"{name}: no such file or folder")


def use_python_for(config: Path, path: str) -> None:
    os.environ["PATH"] = path
    module = MODULES.get(config.parent.name)
    if module and (python := python_with(module)):
        os.environ["PATH"] = f"{path.split(':')[0]}:{python.parent}:{path}"


def causes(checked: Checked) -> dict[str, list[str]]:
    return {each["id"]: sorted(finding["key"] for finding in each["findings"]) for each in checked.report["checks"]}


def outcomes_along(timeline: dict[str, Any]) -> list[Outcome]:
    outcomes = [("untested", "untested")] * int(timeline["points"])
    for stretch in timeline["stretches"]:
        for point in range(stretch["first"], stretch["last"] + 1):
            outcomes[point - 1] = stretch["seen"], stretch["retry"]
    return outcomes


def outcomes_by_run(checked: Checked) -> dict[str, list[Outcome]]:
    return {f"{each['run']} ({each['batch']})": outcomes_along(each) for each in checked.report["timelines"]}


def without_repeats(outcomes: list[Outcome]) -> list[Outcome]:
    return [outcome for outcome, _ in itertools.groupby(outcomes)]


def difference_along(swept: list[Outcome], killed: list[Outcome]) -> str:
    if len(swept) != len(killed):
        return "" if without_repeats(swept) == without_repeats(killed) else "the sequence of outcomes"
    points = [f"point {point} is {'/'.join(one)}, not {'/'.join(other)}"
              for point, (one, other) in enumerate(zip(swept, killed), 1) if one != other]
    more = [f"{len(points) - POINTS_NAMED} more"] if len(points) > POINTS_NAMED else []
    return ", ".join(points[:POINTS_NAMED] + more)


def compare(swept: Checked, killed: Checked) -> tuple[str, list[str]]:
    """How the points were compared, and the differences."""
    differences = [view.__name__ for view in (Checked.verdicts, causes) if view(swept) != view(killed)]
    ours, theirs = outcomes_by_run(swept), outcomes_by_run(killed)
    by_point = 0
    by_sequence = []
    for run in sorted(ours.keys() | theirs.keys()):
        if run not in ours or run not in theirs:
            differences.append(f"{run}: only one of the two struck it")
            continue
        if len(ours[run]) == len(theirs[run]):
            by_point += len(ours[run])
        else:
            by_sequence.append(f"{run} only as a sequence, since its points vary ({len(ours[run])} and "
                               f"{len(theirs[run])})")
        if difference := difference_along(ours[run], theirs[run]):
            differences.append(f"{run}: {difference}")
    return "; ".join([f"{by_point} points", *by_sequence]), differences


class LeftOut(Exception):
    """Why a pipeline could not be compared."""


def agrees(name: str, config: Path, limit: str | None) -> bool:
    if not config.exists():
        raise LeftOut(f"it has no {CONFIG}")
    arguments = f"{shlex.quote(str(config))} --only atomicity,recovery --depth full"
    budget = f"--budget {shlex.quote(limit)}" if limit else ""
    try:
        killed = check(f"{arguments} --exhaustive {budget}", Path.cwd(), may_be_in_doubt=True)
    except Failed as failure:
        if failure.status != 2:
            raise
        raise LeftOut(f"it was refused: {str(failure).splitlines()[-1]}") from failure
    if killed.coverage("cut_short"):
        raise LeftOut(f"--exhaustive takes over {limit}")
    swept = check(arguments, Path.cwd(), may_be_in_doubt=True)
    compared, differences = compare(swept, killed)
    if not differences and not killed.coverage("points_covered"):
        raise LeftOut(f"no point was struck: {killed.report.get('reason') or killed.report['verdict']}")
    print(f"| {name} | {swept.report['verdict']} | {compared} | {swept.coverage('pipeline_runs')} "
          f"| {killed.coverage('pipeline_runs')} | {'**' + '; '.join(differences) + '**' if differences else 'none'} |",
          flush=True)
    return not differences


def main() -> int:
    path = os.environ["PATH"]
    parser = argparse.ArgumentParser(prog="bench/agree", description="Compares the sweep with --exhaustive.")
    parser.add_argument("pipelines", nargs="*", metavar="PIPELINE",
                        help="a config, a folder of projects, `twins` or `examples`; by default the last two")
    parser.add_argument("--limit", metavar="DURATION",
                        help="leave out, and name, each pipeline whose --exhaustive takes longer, such as 90s")
    parser.add_argument("--skip", action="append", default=[], metavar="NAME",
                        help="leave out the pipeline with this name, or whose path ends in it; may be repeated")
    options = parser.parse_intermixed_args()
    print("| pipeline | verdict | compared | runs | runs, exhaustive | differences |\n|---|---|---|---|---|---|")
    results = []
    left_out = []
    with tempfile.TemporaryDirectory() as folder:
        for name, config in pipelines(options.pipelines, Path(folder)):
            try:
                if any(f"/{name}".endswith(f"/{skipped}") for skipped in options.skip):
                    raise LeftOut("--skip names it")
                use_python_for(config, path)
                results.append(agrees(name, config, options.limit))
            except LeftOut as why:
                left_out.append(f"Left out {name}: {why}")
            except Failed as failure:
                print(f"| {name} | | | | | **exit status {failure.status}** |", flush=True)
                print(failure, file=sys.stderr)
                results.append(False)
    print(f"\n{sum(results)} of {len(results)} agree", *left_out, sep="\n")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
