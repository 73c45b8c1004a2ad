"""Publishes one day of orders as a partition of a CSV folder."""

import os
from pathlib import Path

import luigi


class Broken(luigi.Task):  # type: ignore[misc]
    """LocalTarget writes part-0.csv-luigi-tmp-N beside its file. After a kill that stays, and Spark reads it."""

    day = luigi.Parameter()

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(f"orders/day={self.day}/part-0.csv")

    def rows(self) -> str:
        return Path(f"data/{self.day}.csv").read_text(encoding="utf-8")

    def run(self) -> None:
        with self.output().open("w") as part:
            part.write(self.rows())


class Fixed(Broken):
    """Readers pass over a name that starts with a dot."""

    def run(self) -> None:
        self.output().makedirs()
        hidden = Path(self.output().path).with_name(".next")
        hidden.write_text(self.rows(), encoding="utf-8")
        os.replace(hidden, self.output().path)
