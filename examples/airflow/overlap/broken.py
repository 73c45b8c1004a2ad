"""All runs stage in one file, so of two that overlap, one may publish the other's rows."""

import json
from pathlib import Path

from airflow.sdk import DAG, task
from warehouse import append, changes_of, transaction

STAGING = Path("staging.json")


def load(ds: str) -> None:
    STAGING.write_text(json.dumps(changes_of(ds)), encoding="utf-8")
    with transaction() as database:
        database.execute("delete from changes where day = ?", [ds])
        append(database, json.loads(STAGING.read_text(encoding="utf-8")))


with DAG("orders", schedule=None):
    task(load)()
