"""The task appends, then writes a receipt. If the receipt fails, Airflow retries the task, and it appends again."""

from datetime import timedelta
from pathlib import Path

from airflow.sdk import DAG, task
from warehouse import append, changes_of, transaction


def load(ds: str) -> None:
    with transaction() as database:
        append(database, changes_of(ds))
    Path(f"{ds}.loaded").touch()


with DAG("orders", schedule=None):
    task(load, retries=1, retry_delay=timedelta(0))()
