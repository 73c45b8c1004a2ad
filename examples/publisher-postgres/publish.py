"""Publishes one attempt to PostgreSQL under the publisher contract. Usage: publish.py DSN BATCH ATTEMPT_FOLDER

The numbers in comments are the clauses of docs/vendors/contract.md.
"""
import fcntl
import hashlib
import itertools
import json
import os
import sys
from typing import Any

import psycopg2

EXIT_INVALID = 65
EXIT_CONFLICT = 73
RECORDS_PER_STATEMENT = 1000
OUTBOX = "outbox"

# Each dataset's table, key, and the columns that a newer version replaces.
DATASETS = {
    "orders": ("sale", "order_id", ["customer_id", "order_date", "total_cents", "coupon", "updated_at"]),
    "customers": ("buyer", "customer_id", ["name", "country", "updated_at"]),
}

# History (6), facts (5) and the watermark (7). Each part gives the same result in any order of arrival.
LOAD = """
with incoming as (select * from json_populate_recordset(null::{table}_version, %(records)s)),
history as (insert into {table}_version select * from incoming on conflict do nothing),
facts as (
  insert into {table} select distinct on ({key}) * from incoming order by {key}, updated_at desc
  on conflict ({key}) do update set {updates} where excluded.updated_at > {table}.updated_at)
insert into progress select %(dataset)s, max(updated_at) from incoming
on conflict (feed) do update set reached = greatest(progress.reached, excluded.reached)
"""

Entry = dict[str, Any]


class Invalid(Exception):
    """The attempt cannot be trusted."""


class Conflict(Exception):
    """The id is published with other content."""


def check_file(attempt: str, entry: Entry) -> None:
    path = entry["path"]
    if not path.startswith(entry["dataset"] + "/") or ".." in path:
        raise Invalid(f"{path} is not under its dataset's folder")
    digest, size, rows = hashlib.sha256(), 0, 0
    with open(os.path.join(attempt, path), "rb") as file:
        while chunk := file.read(1 << 16):
            digest.update(chunk)
            size += len(chunk)
            rows += chunk.count(b"\n")
    for member, found in ("bytes", size), ("rows", rows), ("sha256", digest.hexdigest()):
        if entry[member] != found:
            raise Invalid(f"{path}: {member} is {found}, but the manifest says {entry[member]}")


def validated_files(attempt: str) -> list[Entry]:
    """The manifest alone says what the batch is (1), and all of it is checked before any write (2)."""
    try:
        with open(os.path.join(attempt, "manifest.json"), "rb") as file:
            manifest = json.load(file)
        if manifest["version"] != 1:
            raise Invalid(f"the manifest has version {manifest['version']}, not 1")
        entries: list[Entry] = manifest["files"]
        if {entry["dataset"] for entry in entries} != set(DATASETS):
            raise Invalid("the manifest must list the datasets " + " and ".join(DATASETS))
        for entry in entries:
            check_file(attempt, entry)
        return entries
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise Invalid(f"{attempt}: {error!r}") from error


def load_file(cursor: Any, attempt: str, entry: Entry) -> None:
    table, key, columns = DATASETS[entry["dataset"]]
    statement = LOAD.format(table=table, key=key, updates=", ".join(f"{name} = excluded.{name}" for name in columns))
    # As bytes, so that only a line feed ends a line.
    with open(os.path.join(attempt, entry["path"]), "rb") as file:
        while lines := list(itertools.islice(file, RECORDS_PER_STATEMENT)):
            try:
                records = "[" + b",".join(lines).decode() + "]"
                cursor.execute(statement, {"dataset": entry["dataset"], "records": records})
            except (UnicodeDecodeError, psycopg2.DataError, psycopg2.IntegrityError) as error:
                raise Invalid(f"{entry['path']}: {error}") from error


def publish(dsn: str, batch: str, attempt: str) -> bool:
    """Whether this run published the batch. Everything happens in one transaction (9)."""
    entries = validated_files(attempt)
    content = hashlib.sha256(json.dumps(sorted([e["dataset"], e["sha256"]] for e in entries)).encode()).hexdigest()
    with psycopg2.connect(dsn, client_encoding="utf8") as connection, connection.cursor() as cursor:
        # Runs take turns (13), on a lock that ends with the transaction, even a killed one (10).
        cursor.execute("lock table load in exclusive mode; select content from load where load_id = %s", [batch])
        if known := cursor.fetchone():
            if known[0] != content:
                raise Conflict(f"batch {batch} is published with other content; a correction needs a new id")  # (4)
            return False  # (3)
        for entry in entries:
            load_file(cursor, attempt, entry)
        cursor.execute("insert into load values (%s, %s)", [batch, content])
    return True


def notify(batch: str) -> None:
    """After the commit (11). A retry sends what a failed run did not, and a replay finds it sent."""
    os.makedirs(OUTBOX, exist_ok=True)
    fcntl.flock(os.open(OUTBOX, os.O_RDONLY), fcntl.LOCK_EX)
    notice = os.path.join(OUTBOX, hashlib.sha256(batch.encode()).hexdigest()[:16] + ".json")
    if not os.path.exists(notice):
        with open(notice + ".tmp", "w", encoding="utf-8") as file:
            json.dump({"published": batch}, file)
        os.rename(notice + ".tmp", notice)


def main() -> int:
    if len(sys.argv) != 4:
        print(__doc__, file=sys.stderr)
        return 2
    dsn, batch, attempt = sys.argv[1:]
    try:
        is_new = publish(dsn, batch, attempt)
    except (Invalid, Conflict) as error:
        print(error, file=sys.stderr)
        return EXIT_INVALID if isinstance(error, Invalid) else EXIT_CONFLICT
    notify(batch)  # Any other error ends the run with a failure (12).
    print("loaded" if is_new else "nothing to do")
    return 0


if __name__ == "__main__":
    sys.exit(main())
