"""Replaces the price list with that of a CSV file."""
import csv
import sys

import pymysql  # type: ignore[import]


def load(path: str) -> None:
    with open(path, newline="", encoding="utf-8") as file:
        prices = [(row["sku"], row["cents"]) for row in csv.DictReader(file)]
    with pymysql.connect(host="db", user="loader", password="example", database="shop") as connection:
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM prices")
            cursor.executemany("INSERT INTO prices (sku, cents) VALUES (%s, %s)", prices)
        connection.commit()


if __name__ == "__main__":
    load(sys.argv[1])
