"""Checks that the sweep and --exhaustive agree, on each verdict and at each point. Start it with bench/agree."""
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Checked, check

QUICK_STACKS = ("sql", "duckdb", "delta", "psql")


def twins(folder: Path) -> Iterator[tuple[str, Path]]:
    original = ROOT / "reference_pipeline"
    shutil.copytree(original / "batches", folder / "batches")
    config = folder / "rerunproof.yaml"
    usage = subprocess.check_output(["reference-pipeline-broken", "--help"], text=True)
    for name in [""] + [line.split()[0] for line in usage.splitlines() if line.startswith("  ")]:
        program = f"[reference-pipeline-broken, {name}," if name else "[reference-pipeline,"
        config.write_text((original / config.name).read_text().replace("[reference-pipeline,", program))
        yield name or "reference-pipeline", config


def pipelines(names: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    for name in names or ["twins", "examples"]:
        if name == "twins":
            yield from twins(folder)
        elif name == "examples":
            configs = (config for stack in QUICK_STACKS for config in sorted(ROOT.glob(f"examples/{stack}/*.yaml")))
            yield from ((str(config.relative_to(ROOT)), config) for config in configs)
        else:
            yield name, Path(name)


def causes(checked: Checked) -> dict[str, list[str]]:
    return {each["id"]: sorted(finding["key"] for finding in each["findings"]) for each in checked.report["checks"]}


def outcomes(checked: Checked) -> list[tuple[str, str, str]]:
    """What a reader saw and how the retry ended, along each run. Threads make the number of points vary."""
    steps = [(timeline["run"], stretch["seen"], stretch["retry"])
             for timeline in checked.report["timelines"] for stretch in timeline["stretches"]]
    return [step for step, before in zip(steps, [None, *steps]) if step != before]


def agrees(name: str, config: Path) -> bool:
    arguments = f"{shlex.quote(str(config))} --only atomicity,recovery"
    swept, killed = check(arguments, Path.cwd()), check(f"{arguments} --exhaustive", Path.cwd())
    differing = [view.__name__ for view in (Checked.verdicts, causes, outcomes) if view(swept) != view(killed)]
    print(f"| {name} | {swept.report['verdict']} | {swept.coverage('points')} | {swept.coverage('pipeline_runs')} "
          f"| {killed.coverage('pipeline_runs')} | {'**' + ', '.join(differing) + '**' if differing else 'none'} |",
          flush=True)
    return not differing


def main() -> int:
    print("| pipeline | verdict | points | runs | runs, exhaustive | differences |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        results = [agrees(name, config) for name, config in pipelines(sys.argv[1:], Path(folder))]
    print(f"\n{sum(results)} of {len(results)} agree")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
