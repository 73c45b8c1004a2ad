"""A terse publisher of one dataset with a two-column key. Any exception means an invalid attempt."""
import hashlib
import json
import sqlite3
import sys

batch, attempt = sys.argv[1:]
with open(f"{attempt}/manifest.json", "rb") as file:
    manifest = json.load(file)
assert manifest["version"] == 1 and manifest["files"]
records = []
for entry in manifest["files"]:
    assert entry["path"].startswith("readings/") and ".." not in entry["path"]
    with open(f"{attempt}/{entry['path']}", "rb") as file:
        data = file.read()
    assert (len(data), data.count(b"\n")) == (entry["bytes"], entry["rows"])
    assert hashlib.sha256(data).hexdigest() == entry["sha256"]
    records += [json.loads(line) for line in data.splitlines()]
content = " ".join(sorted(entry["sha256"] for entry in manifest["files"]))

db = sqlite3.connect("warehouse.db", isolation_level=None)
db.execute("begin immediate")
db.execute("create table if not exists load (load_id, content)")
db.execute("create table if not exists reading_log (site not null, probe, day, amount, seen_at,"
           " unique (site, probe, seen_at))")
if known := db.execute("select content from load where load_id = ?", [batch]).fetchone():
    print("nothing to do")
    sys.exit(0 if known[0] == content else 73)
db.executemany("insert into reading_log values (:site, :probe, :day, :value, :seen_at) on conflict do nothing", records)
db.execute("insert into load values (?, ?)", [batch, content])
db.execute("commit")
