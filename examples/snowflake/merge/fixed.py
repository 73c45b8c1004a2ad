"""Merges changed orders. Only a newer version replaces a row."""
import sys

from warehouse import connect, rows_in

with connect() as connection:
    cursor = connection.cursor()
    cursor.execute("create temporary table arrived as select * from orders where false")
    cursor.executemany("insert into arrived values (%s, %s, %s, %s, %s)", rows_in(sys.argv[1]))
    cursor.execute("""
        merge into orders using arrived on orders.order_id = arrived.order_id
        when matched and arrived.updated_at > orders.updated_at then
          update set status = arrived.status, total_cents = arrived.total_cents, updated_at = arrived.updated_at
        when not matched then
          insert values (arrived.order_id, arrived.order_date, arrived.status, arrived.total_cents, arrived.updated_at)
    """)
