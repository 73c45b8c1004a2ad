"""Stands in for a shop's API: mock_api.py PORT. /orders?page=N gives two of the orders in served/, and the next URL."""

import csv
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

PAGE_SIZE = 2


class Orders(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        files = sorted(Path("served").glob("*.csv"))
        orders = [row for file in files for row in csv.DictReader(file.read_text(encoding="utf-8").splitlines())]
        page = int(self.path.partition("page=")[2] or 0)
        end = (page + 1) * PAGE_SIZE
        following = f"http://127.0.0.1:{sys.argv[1]}/orders?page={page + 1}" if end < len(orders) else None
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"orders": orders[end - PAGE_SIZE:end], "next": following}).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Orders).serve_forever()
