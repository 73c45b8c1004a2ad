"""What the DAGs share. Paths are relative to the folder that `airflow` is started in."""

import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager


def changes_of(day: str) -> list[dict[str, str]]:
    with open(f"data/{day}.csv", newline="", encoding="utf-8") as lines:
        return [row | {"day": day} for row in csv.DictReader(lines)]


def append(database: sqlite3.Connection, changes: list[dict[str, str]]) -> None:
    database.executemany("insert into changes values (:day, :order_id, :total_cents, :updated_at)", changes)


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect("warehouse.db", isolation_level=None)) as database, database:
        database.execute("begin immediate")
        yield database
