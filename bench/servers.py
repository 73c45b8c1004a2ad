"""The rows of bench/run that give the harness's own time for each run, on each kind of server."""
import json
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from growth import python_with
from measure import check, cost_of, medians
from table import not_measured, row

GOAL_MS = 100
COMMITS = 5
ROWS = 200


class Job(NamedTuple):
    program: str  # Without it the row is left out.
    target: str
    client: str  # Starts the client and does nothing, which is the part of a run that is not the harness's.
    command: str


def rows_of(part: int) -> list[tuple[int, str]]:
    return [(number, f"customer {number}") for number in range(part * ROWS, (part + 1) * ROWS)]


def sql(insert: str) -> str:
    inserts = (insert.format(", ".join(map(str, rows_of(part)))) for part in range(COMMITS))
    return ";\n".join(["create table if not exists orders (id int primary key, customer text)", *inserts, ""])


def jobs_in(folder: Path) -> dict[str, Job]:
    """Each loads 1,000 rows in five commits, and is safe to rerun."""
    (folder / "postgres.sql").write_text(sql("insert into orders values {} on conflict do nothing"))
    (folder / "mysql.sql").write_text(sql("insert ignore into orders values {}"))
    (folder / "hashes.py").write_text("""import json, redis
cache = redis.Redis()
for rows in json.load(open("rows.json")):
    cache.hset("orders", mapping=dict(rows))
""")
    (folder / "rows.json").write_text(json.dumps([rows_of(part) for part in range(COMMITS)]))
    (folder / "mongodb.py").write_text("""import json, os, pymongo
orders = pymongo.MongoClient(os.environ["RERUNPROOF_DSN"]).shop.orders
for rows in json.load(open("rows.json")):
    orders.bulk_write([pymongo.ReplaceOne({"_id": key}, {"customer": value}, True) for key, value in rows])
""")
    python = python_with("pymongo, redis") or "python3"
    return {
        "PostgreSQL": Job("psql", "postgres", "psql -V", "psql -Xqf postgres.sql"),
        "MariaDB": Job("mariadb", "mysql", "mariadb -V", "mariadb -h 127.0.0.1 -u shop shop < mysql.sql"),
        "MongoDB": Job("mongod", "mongodb", f"{python} -c 'import pymongo'", f"{python} mongodb.py"),
        "Redis": Job("redis-server", "redis", f"{python} -c 'import redis'", f"{python} hashes.py"),
    }


def servers(folder: Path) -> None:
    """The goal is held against the whole, in which the runs share the cost of making the server."""
    for name, job in jobs_in(folder).items():
        what = f"the harness's own time for each run on {name}"
        if not shutil.which(job.program):
            not_measured(what, f"`{job.program}` is not on the PATH")
            continue
        config = {"run": job.command, "targets": [{job.target: "throwaway"}]}
        (folder / "rerunproof.yaml").write_text(json.dumps(config))
        every, start = medians(3, partial(check, "--jobs 1 --depth full --skip atomicity", folder),
                               partial(check, "--jobs 1 --only determinism", folder))
        (client,) = medians(9, partial(cost_of, job.client, folder))
        runs = every.coverage("pipeline_runs")
        each = 1000 * (every.seconds / runs - client.seconds)
        further = 1000 * ((every.seconds - start.seconds) / (runs - start.coverage("pipeline_runs")) - client.seconds)
        row(what, f"{each:.0f} ms; {runs} runs in {every}", f"without the start and the clean runs: {further:.0f} ms",
            goal=f"at most {GOAL_MS} ms", met=each <= GOAL_MS)
