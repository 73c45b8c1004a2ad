"""Adds a day's orders to each shop's total. The mistake: an order is marked as seen before it is counted."""
import csv
import sys

import redis  # type: ignore[import]

cache = redis.Redis(host="cache", port=6379)
with open(sys.argv[1], newline="") as file:
    for order in csv.DictReader(file):
        if cache.sadd("seen", order["id"]):
            cache.hincrby("totals", order["shop"], int(order["cents"]))
