"""Replaces one day of orders, in one transaction."""
import sys

from warehouse import connect, rows_in

day, path = sys.argv[1:]
with connect() as connection:
    cursor = connection.cursor()
    cursor.execute("begin")
    cursor.execute("delete from orders where order_date = %s", (day,))
    cursor.executemany("insert into orders values (%s, %s, %s, %s, %s)", rows_in(path))
    cursor.execute("commit")
