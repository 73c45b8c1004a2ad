"""Adds a day's orders to each shop's total. One script marks and counts them, and Redis runs it as a whole."""
import csv
import sys

import redis  # type: ignore[import]

COUNT_ONCE = """
for i = 1, #ARGV, 3 do
  if redis.call('sadd', KEYS[1], ARGV[i]) == 1 then redis.call('hincrby', KEYS[2], ARGV[i + 1], ARGV[i + 2]) end
end
"""

cache = redis.Redis(host="cache", port=6379)
with open(sys.argv[1], newline="") as file:
    cells = [order[name] for order in csv.DictReader(file) for name in ("id", "shop", "cents")]
cache.register_script(COUNT_ONCE)(keys=["seen", "totals"], args=cells)
