"""Whichever day runs last wins, so a backfill of an old day undoes newer changes."""

from airflow.sdk import DAG, task
from warehouse import changes_of, transaction

UPSERT = """
insert into orders values (:order_id, :total_cents, :updated_at)
on conflict (order_id) do update set total_cents = excluded.total_cents, updated_at = excluded.updated_at
"""


def load(ds: str) -> None:
    with transaction() as database:
        database.executemany(UPSERT, changes_of(ds))


with DAG("orders", schedule=None):
    task(load)()
