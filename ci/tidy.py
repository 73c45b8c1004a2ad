"""Runs clang-tidy on each unit that compiles one of the given files, unless it has passed before with the same content.

A pass is recorded under a hash of the tool's version, its config, the compiler's arguments and every file that the
source includes. The checkout's own path is left out, so that another checkout finds the same records.
"""
import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Not parsing the bodies of templates that are never instantiated saves two fifths of the time.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-fdelayed-template-parsing"]


@dataclass
class Compilation:
    folder: Path
    arguments: list[str]  # Without the output file.


def read_compilations(build: Path) -> dict[Path, Compilation]:
    compilations = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        arguments = shlex.split(entry["command"])
        output = arguments.index("-o")
        del arguments[output:output + 2]
        compilations[Path(entry["file"]).resolve()] = Compilation(Path(entry["directory"]), arguments)
    return compilations


def units_by_source(units: list[Path]) -> dict[Path, Path]:
    """A unit is a source, or a file by which CMake compiles several together."""
    return {source: unit for unit in units
            for source in [unit, *map(Path, re.findall(r'^#include "(/.*)"$', unit.read_text(), re.MULTILINE))]}


@functools.cache
def content_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


@functools.cache
def tool_version() -> str:
    lines = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()
    return " ".join(line for line in lines if "version" in line)


def key_of(source: Path, compilation: Compilation) -> str:
    rule = subprocess.check_output([*compilation.arguments, "-M"], cwd=compilation.folder, text=True)
    included = [compilation.folder / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    configs = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
    contents = [f"{file} {content_hash(file)}" for file in [*configs, *included] if file.exists()]
    text = "\n".join([tool_version(), *TIDY, *compilation.arguments, *contents])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def check(source: Path, compilation: Compilation | None, build: Path, cache: Path) -> str:
    if compilation is None:
        print(f"{source}: no target compiles this file", flush=True)
        return "failed"
    try:
        record = cache / key_of(source, compilation)
    except subprocess.CalledProcessError:
        return "failed"
    if record.exists():
        return "cached"
    result = subprocess.run([*TIDY, "-p", str(build), str(source)], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
        return "failed"
    record.touch()
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="the folder where passes are recorded")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    compilations = read_compilations(options.build)
    unit_of = units_by_source(list(compilations))
    units = sorted({unit_of.get(source.resolve(), source) for source in options.sources})
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(lambda unit: check(unit, compilations.get(unit), options.build, options.cache), units))
    print("clang-tidy: " + ", ".join(f"{outcomes.count(kind)} {kind}" for kind in ("passed", "cached", "failed")))
    return 1 if "failed" in outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
