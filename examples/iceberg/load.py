"""Publishes one day of orders to an Iceberg table: load.py append|overwrite DAY FILE."""

import sys
from pathlib import Path

from pyarrow import csv
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions import EqualTo


def main(mode: str, day: str, file: str) -> None:
    orders = csv.read_csv(file)
    catalog = SqlCatalog("local", uri="sqlite:///catalog.db", warehouse=Path("warehouse").absolute().as_uri())
    catalog.create_namespace_if_not_exists("sales")
    table = catalog.create_table_if_not_exists("sales.orders", schema=orders.schema)
    if mode == "append":
        # The commit is atomic, but nothing tells a rerun that it has already happened.
        table.append(orders)
    else:
        table.overwrite(orders, overwrite_filter=EqualTo("order_date", day))


if __name__ == "__main__":
    main(*sys.argv[1:])
