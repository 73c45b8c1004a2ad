"""The task replaces its day, so that a second try changes nothing."""

from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, task
from warehouse import append, changes_of, transaction


def load(ds: str) -> None:
    with transaction() as database:
        database.execute("delete from changes where day = ?", [ds])
        append(database, changes_of(ds))
    Path(f"{ds}.loaded").touch()


with DAG("orders", schedule=None):
    task(load, retries=1, retry_delay=timedelta(0))()
