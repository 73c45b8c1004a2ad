"""The pipelines and data that are measured. Each function fills a folder, and returns the command to run in it."""
import json
import sqlite3
from contextlib import closing
from pathlib import Path

ONE_TRANSACTION = """
import sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None)
db.execute("begin")
db.execute("create table if not exists orders (id integer primary key, customer, cents)")
rows = ((n, f"customer number {n}", n * 7 % 10000) for n in range(int(sys.argv[1])))
db.executemany(f"insert or {sys.argv[2]} into orders values (?, ?, ?)", rows)
db.execute("commit")
"""

FIVE_COMMITS = """
import sqlite3
db = sqlite3.connect("app.db")
for part in range(5):
    with db:
        db.executemany("insert or ignore into orders (id, note) values (?, ?)",
                       ((-1 - part * 2000 - n, f"new row {n:090}") for n in range(2000)))
"""

OUTPUT_FILES = """
import os, sys
os.makedirs("out", exist_ok=True)
for part in range(int(sys.argv[1])):
    with open(f"out/.{part}.tmp", "w") as file:
        file.write(f"id\\n{part}\\n")
    os.rename(f"out/.{part}.tmp", f"out/{part}.csv")
"""

PANDAS_JOB = """
import sqlite3, pandas
orders = pandas.DataFrame({"id": range(200), "cents": range(0, 1400, 7)})
with sqlite3.connect("app.db") as db:
    db.execute("create table if not exists orders (id integer primary key, cents integer)")
    db.executemany("insert or replace into orders values (?, ?)", orders.values.tolist())
"""

LUIGI_JOB = """
import csv, sys, luigi

class Partition(luigi.Task):
    day = luigi.Parameter()

    def output(self):
        return luigi.LocalTarget(f"lake/orders/day={self.day}/part-0.csv")

    def run(self):
        with open("orders.csv") as source, self.output().open("w") as part:
            part.write("id,cents\\n")
            for order in csv.DictReader(source):
                if order["day"] == self.day:
                    part.write(f"{order['id']},{order['cents']}\\n")

sys.exit(not luigi.build([Partition("2026-03-01"), Partition("2026-03-02")], local_scheduler=True))
"""

SPARK_JOB = """
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
         .config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
         .config("spark.sql.sources.partitionOverwriteMode", "dynamic").getOrCreate())
orders = spark.read.csv("orders.csv", header=True, schema="id long, day string, cents long")
orders.write.mode("overwrite").partitionBy("day").csv("lake/orders", header=True)
spark.stop()
"""

MERGE = """
create table if not exists orders (id integer primary key, customer text, cents integer, updated_at text);
insert into orders select id, customer, cents, updated_at from temp.incoming where true
on conflict (id) do update set customer = excluded.customer, cents = excluded.cents, updated_at = excluded.updated_at
where excluded.updated_at > updated_at;
"""

MERGE_CONFIG = """
run: [sqlite3, -bail, app.db, ".import --csv --schema temp {input} incoming", .read merge.sql]
targets: [{sqlite: app.db}]
batches: [{id: "1", input: 1.csv}, {id: "2", input: 2.csv}]
records: {key: [id], version: updated_at}
"""


def upsert(folder: Path, rows: int) -> str:
    lines = (json.dumps({"id": n, "customer": f"customer {n}", "cents": n * 7 % 10000}) + "\n" for n in range(rows))
    (folder / "rows.jsonl").write_text("".join(lines))
    return "sqlite-utils upsert app.db orders rows.jsonl --nl --pk id"


def one_transaction(folder: Path, rows: int, on_conflict: str = "ignore") -> str:
    """With "replace", a replay rewrites every page, and so fills a journal as large as the data."""
    (folder / "load.py").write_text(ONE_TRANSACTION)
    return f"python3 load.py {rows} {on_conflict}"


def orders(file: Path, rows: int, note_width: int = 12) -> None:
    with closing(sqlite3.connect(file)) as db:
        db.executescript(f"""
            pragma journal_mode = off;
            create table orders (id integer primary key, customer text, day text, cents int, rate real, note text);
            with recursive n(i) as (select 1 union all select i + 1 from n where i < {rows})
            insert into orders select i, 'customer ' || i % 5000, date(2461000 + i % 365), i * 7 % 10000, i / 64.0,
                                      printf('%0{note_width}d', i) from n;""")


def five_commits(folder: Path) -> str:
    orders(folder / "app.db", 2_000_000, note_width=65)
    (folder / "load.py").write_text(FIVE_COMMITS)
    return "python3 load.py"


def output_files(folder: Path, count: int) -> str:
    (folder / "export.py").write_text(OUTPUT_FILES)
    return f"python3 export.py {count}"


def commit_for_each_row(folder: Path, rows: int) -> str:
    inserts = "".join(f"insert or ignore into orders values ({n}, {n * 7});\n" for n in range(rows))
    schema = "create table if not exists orders (id integer primary key, cents);\n"
    (folder / f"{rows}.sql").write_text(schema + inserts)
    return f"sqlite3 -bail app.db '.read {rows}.sql'"


def commit_for_each_table(folder: Path, tables: int) -> str:
    (folder / "tables.sql").write_text("".join(f"create table if not exists t{n} as select {n} as id;\n"
                                               for n in range(tables)))
    return "sqlite3 -bail app.db '.read tables.sql'"


def written_aside(temporary: str, folder: Path, rows: int) -> str:
    """Beside a data file that is there already, which every state has too."""
    lines = "id,updated_at,cents\n" + "".join(f"{n},2026-03-01 08:00,{n % 997}\n" for n in range(rows))
    (folder / "out").mkdir()
    for name in ("orders.csv", "out/earlier.csv"):
        (folder / name).write_text(lines)
    (folder / "load.sh").write_text(f"grep -v ',0$' orders.csv > out/{temporary}\nmv out/{temporary} out/orders.csv\n")
    return "sh -e load.sh"


def partitioned_job(folder: Path, script: str) -> str:
    """The job writes two days' orders to lake/orders. Returns what follows `python`."""
    lines = "".join(f"{n},2026-03-0{1 + n % 2},{n * 700}\n" for n in range(6))
    (folder / "orders.csv").write_text(f"id,day,cents\n{lines}")
    (folder / "job.py").write_text(script)
    return "job.py"


def untouched_files(folder: Path, count: int) -> None:
    for n in range(count):
        file = folder / f"library/{n // 100}/{n}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"file {n}\n")


def merge_of_samples(folder: Path, rows: int) -> str:
    """Two samples of so many rows each. Half of the second's are updates. Returns the config."""
    for day in (1, 2):
        first = (day - 1) * rows // 2
        with (folder / f"{day}.csv").open("w") as sample:
            sample.write("id,customer,cents,updated_at\n")
            sample.writelines(f"{n},customer {n % 5000},{n * day % 10000},2026-03-0{day} {n % 24:02}:{n % 60:02}:00\n"
                              for n in range(first, first + rows))
    (folder / "merge.sql").write_text(MERGE)
    (folder / "rerunproof.yaml").write_text(MERGE_CONFIG)
    return "rerunproof.yaml"
