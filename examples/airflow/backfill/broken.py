"""Whichever day runs last wins, so a backfill of an old day undoes newer changes."""

from airflow.sdk import DAG, task
from warehouse import append, changes_of, transaction


def load(ds: str) -> None:
    with transaction() as database:
        database.execute("delete from changes where day = ?", [ds])
        append(database, changes_of(ds))
        database.execute("delete from orders where order_id not in (select order_id from changes)")
        database.execute("replace into orders select order_id, total_cents, updated_at from changes where day=?", [ds])


with DAG("orders", schedule=None):
    task(load)()
