"""Publishes one day of orders to a Delta table: load.py append|overwrite DAY FILE [TABLE]."""

import csv
import sys

from arro3.core import Array, DataType, Table
from deltalake import write_deltalake


def read_orders(file: str) -> Table:
    with open(file, newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    types = {
        "order_id": DataType.int64(),
        "order_date": DataType.date32(),
        "region": DataType.string(),
        "total_cents": DataType.int64(),
    }
    return Table.from_pydict(
        {name: Array([row[name] for row in rows], DataType.string()).cast(kind) for name, kind in types.items()}
    )


def main(mode: str, day: str, file: str, table: str = "orders") -> None:
    orders = read_orders(file)
    if mode == "append":
        # The commit is atomic, but nothing tells a rerun that it has already happened.
        write_deltalake(table, orders, partition_by=["order_date"], mode="append")
    else:
        predicate = "order_date = '{}'".format(day.replace("'", "''"))
        write_deltalake(table, orders, partition_by=["order_date"], mode="overwrite", predicate=predicate)


if __name__ == "__main__":
    main(*sys.argv[1:])
