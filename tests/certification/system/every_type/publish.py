"""A publisher with no ledger, which reads one file of its own."""
import json
import sqlite3
import sys

with open(sys.argv[1], "rb") as file:
    records = [json.loads(line) for line in file]
with sqlite3.connect("shop.db") as db:
    db.execute("create table if not exists price_log (sku, lsn, price, weight, sold, stock, seen, unique (sku, lsn))")
    db.executemany("insert or ignore into price_log values (:sku, :lsn, :price, :weight, :sold, :stock, :seen)",
                   records)
