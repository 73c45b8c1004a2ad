"""Merges changed orders into DuckDB with dlt: load.py broken|fixed FILE."""

import csv
import sys
import tempfile

import dlt


def main(twin: str, file: str) -> None:
    with open(file, newline="", encoding="utf-8") as lines:
        orders = dlt.resource(list(csv.DictReader(lines)), name="orders", write_disposition="merge")
    # With no key, a merge appends, and says nothing. The default strategy commits its delete before its insert.
    if twin == "fixed":
        orders.apply_hints(primary_key="order_id", incremental=dlt.sources.incremental("updated_at"),
                           write_disposition={"disposition": "merge", "strategy": "upsert"})
    # dlt fetches its cursor from the destination, so a killed run's half-made packages need not be kept.
    with tempfile.TemporaryDirectory() as working_folder:
        dlt.pipeline("shop", working_folder, destination=dlt.destinations.duckdb("warehouse.duckdb"),
                     dataset_name="sales").run(orders)


if __name__ == "__main__":
    main(*sys.argv[1:])
