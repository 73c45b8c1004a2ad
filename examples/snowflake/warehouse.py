"""What the loaders share. Run by itself, it creates the table."""
import csv
import os
from typing import Any

import snowflake.connector


def connect() -> Any:
    return snowflake.connector.connect(account=os.environ.get("SNOWFLAKE_ACCOUNT"), database="SHOP", schema="SALES")


def rows_in(path: str) -> list[list[str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


if __name__ == "__main__":
    with connect() as connection:
        connection.cursor().execute("create table orders (order_id number, order_date date, status varchar, "
                                    "total_cents number, updated_at timestamp_ntz)")
