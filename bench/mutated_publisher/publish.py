"""A sound publisher under version 2 of the contract, with every capability. bench/mutants breaks it in many ways."""
import hashlib
import json
import os
import sqlite3
import sys
from datetime import datetime, timezone


def require(holds: bool, flaw: str) -> None:
    if not holds:
        raise ValueError(flaw)


def whole(value: int) -> int:
    require(type(value) is int, "not an integer")
    return value


def text(value: str) -> str:
    require(type(value) is str, "not text")
    return value


def instant(value: str) -> str:
    """In a form that sorts as text."""
    return datetime.fromisoformat(value).astimezone(timezone.utc).isoformat(timespec="microseconds")


def row_of(dataset: str, line: bytes) -> list[object]:
    """The key, the version and the value."""
    record = json.loads(line)
    if dataset == "orders":
        return [whole(record["id"]), instant(record["seen"]), text(record["note"])]
    return [text(record["sku"]), whole(record["lsn"]), whole(record["units"])]


def read_attempt(folder: str) -> tuple[dict[str, list[list[object]]], str]:
    with open(f"{folder}/manifest.json", "rb") as file:
        manifest = json.load(file)
    entries = manifest["files"]
    require(manifest["version"] == 1, "another version")
    require({entry["dataset"] for entry in entries} >= {"orders", "stock"}, "a dataset has no file")
    require(len({entry["path"] for entry in entries}) == len(entries), "a path is listed twice")
    batch: dict[str, list[list[object]]] = {}
    for entry in entries:
        require(entry["dataset"] in ("orders", "stock"), "an unknown dataset")
        require(entry["path"].startswith(entry["dataset"] + "/"), "a path outside its dataset")
        require(".." not in entry["path"], "a path outside the attempt")
        with open(f"{folder}/{entry['path']}", "rb") as file:
            data = file.read()
        require(len(data) == entry["bytes"], "another size")
        require(data.count(b"\n") == entry["rows"], "another row count")
        require(hashlib.sha256(data).hexdigest() == entry["sha256"], "another digest")
        for line in data.splitlines():
            batch.setdefault(entry["dataset"], []).append(row_of(entry["dataset"], line))
    return batch, json.dumps(sorted([entry["dataset"], entry["sha256"]] for entry in entries))


def store(db: sqlite3.Connection, dataset: str, rows: list[list[object]]) -> None:
    db.executemany(f"insert or ignore into {dataset}_log values (?, ?, ?)", rows)
    db.executemany(f"insert into {dataset} values (?, ?, ?) on conflict do update set version = excluded.version, "
                   f"value = excluded.value where excluded.version > {dataset}.version", rows)
    db.execute(f"insert or replace into marks select ?, max(version) from {dataset}", [dataset])


def notify(batch_id: str) -> None:
    """A retry sends what a failed run did not, and a replay finds it sent."""
    name = hashlib.sha256(batch_id.encode()).hexdigest()
    if os.path.exists(f"outbox/{name}"):
        return
    os.makedirs("outbox", exist_ok=True)
    with open(f"outbox/.{name}.tmp", "w", encoding="utf-8") as file:
        file.write(batch_id + "\n")
        # Or a power cut could leave the notice empty, and a retry would take it for sent.
        file.flush()
        os.fsync(file.fileno())
    os.rename(f"outbox/.{name}.tmp", f"outbox/{name}")


def main(batch_id: str, folder: str) -> int:
    try:
        batch, content = read_attempt(folder)
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return 65
    db = sqlite3.connect("warehouse.db", isolation_level=None)
    db.execute("pragma synchronous = extra")
    db.execute("begin immediate")
    known = db.execute("select content from loads where batch_id = ?", [batch_id]).fetchone()
    if known and known[0] != content:
        return 73
    if known:
        print("seen before")
    else:
        db.execute("insert into loads values (?, ?)", [batch_id, content])
        for dataset, rows in batch.items():
            store(db, dataset, rows)
    db.execute("commit")
    notify(batch_id)
    return 0


sys.exit(main(*sys.argv[1:]))
