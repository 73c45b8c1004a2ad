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
