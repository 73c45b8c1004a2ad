"""Certifies each mutant of a sound publisher, and exits 1 if one keeps the top level with no explanation.

Start it with bench/mutants. Most mutants are caught by a cheap part of the certification, so those parts go first.
Each is a subset of the scenarios that the top level needs, so a violation there loses that level too.
"""
import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutations import Mutant, mutants_of

PUBLISHER = Path(__file__).parent / "mutated_publisher"
CLEAN_RUN_FAILS = "its clean run fails"

SMALL_MODEL = ["--only", "model", "--cases", "1", "--level", "none"]
WHOLE_MODEL = ["--only", "model", "--level", "none"]
QUICK_FAULTS = ["--only", "recovery,side-effect,io-error,power-loss", "--level", "none"]
EVERYTHING = ["--level", "hardened"]

# Why the contract allows what these do.
EXPLAINED = {
    "drop a statement: file.write(batch_id + '\\n')": "the contract does not say what a notice holds",
    "drop a statement: if os.path.exists(f'outbox/{name}'):":
        "a notice that replaces itself, under the same name and with the same bytes, is still one notice",
}


def why_not_certified(folder: Path, options: list[str]) -> str | None:
    command = ["rerunproof", "certify", "certify.yaml", "--out", "out", "--fail-fast", "--jobs", "1", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode == 0:
        return None
    if done.returncode not in (1, 3) or not (folder / "out/certificate.json").exists():
        raise RuntimeError(f"rerunproof exited {done.returncode}: {done.stderr}")
    report = json.loads((folder / "out/report.json").read_text())
    payload = json.loads((folder / "out/certificate.json").read_text())["payload"]
    clauses = json.loads(base64.b64decode(payload))["predicate"]["clauses"]
    if broken := [str(clause["number"]) for clause in clauses if clause["status"] == "fail"]:
        return "clause " + ", ".join(broken)
    if "clean run" in (report.get("reason") or ""):
        return CLEAN_RUN_FAILS
    doubts = [f"{check['id']}: {check['reason']}" for check in report["checks"] if check["status"] == "inconclusive"]
    return "in doubt, " + (report.get("reason") or "; ".join(doubts))


def stages_for(mutant: Mutant) -> list[list[str]]:
    return [SMALL_MODEL, WHOLE_MODEL if mutant.kind == "cap a size" else QUICK_FAULTS, EVERYTHING]


def fate_of(mutant: Mutant, stages: list[list[str]]) -> str | None:
    """Why it loses the top level, or None if it keeps it."""
    with tempfile.TemporaryDirectory(prefix="mutant-") as scratch:
        folder = Path(shutil.copytree(PUBLISHER, Path(scratch) / "publisher"))
        (folder / "publish.py").write_text(mutant.source)
        for options in stages:
            if why := why_not_certified(folder, options):
                return why
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/mutants", description=__doc__)
    parser.add_argument("words", nargs="*", help="try only the mutants with one of these in their name")
    parser.add_argument("--list", action="store_true", help="name the mutants, and run nothing")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many mutants at once")
    given = parser.parse_args()
    source = (PUBLISHER / "publish.py").read_text()
    mutants = [one for one in mutants_of(source) if not given.words or any(word in one.name for word in given.words)]
    if not mutants:
        parser.error("no mutant has any of those words in its name")
    if given.list:
        print("\n".join(mutant.name for mutant in mutants))
        return 0

    fates: list[str | None] = []
    # To keep the top level takes the whole certification, so those known to keep it are tried only when named.
    tried = [mutant for mutant in mutants if given.words or mutant.name not in EXPLAINED]
    with ThreadPoolExecutor(given.jobs) as pool:
        control = None if given.words else pool.submit(fate_of, Mutant("unchanged", "", source), [EVERYTHING])
        results = pool.map(lambda mutant: fate_of(mutant, stages_for(mutant)), tried)
        for mutant in mutants:
            fates.append(next(results) if mutant in tried else None)
            excuse = f"allowed, since {EXPLAINED[mutant.name]}" if mutant.name in EXPLAINED else "SURVIVED"
            print(f"{mutant.name}\n    {fates[-1] or excuse}", flush=True)
    if control and (why := control.result()):
        print(f"The unchanged publisher is not hardened ({why}), so the score means nothing.")
        return 1
    unexplained = sum(fate is None and mutant.name not in EXPLAINED for mutant, fate in zip(mutants, fates))
    by_clause = sum(fate is not None and fate.startswith("clause") for fate in fates)
    seconds = os.times().children_user + os.times().children_system
    print(f"\n{len(fates) - fates.count(None)} of {len(fates)} mutants lose the top level: {by_clause} by a broken "
          f"clause, {fates.count(CLEAN_RUN_FAILS)} in the clean run, and the rest by doubt.\n"
          f"{fates.count(None)} keep it, {unexplained} with no explanation. It took {seconds:.0f} CPU seconds.")
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
